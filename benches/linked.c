/* Times kshade as a driver calls it: from C, in the object that `scripts/build linux` makes. mesa.py builds and runs this.
 * Usage: linked TARGET WAVE SHADER...
 * Prints a row of TSV for each shader that compiles. */
#include "linked.h"

/* Only the pages that are touched cost anything. */
static unsigned char source[16 << 20], arena[256 << 20], output[16 << 20];
static struct kshade_result result = { .size = sizeof result };

/* The nanoseconds of the fastest call, or -1 if the shader is refused. */
static int64_t time_compile(const struct kshade_request *request)
{
    int64_t best = INT64_MAX;

    for (int run = 0; run < TIMED_RUNS; run++) {
        int64_t start = cpu_nanoseconds();
        kshade_error_code code = kshade_compile(request, arena, sizeof arena, output, sizeof output, &result);
        int64_t spent = cpu_nanoseconds() - start;

        if (code != KSHADE_OK) return -1;
        if (spent < best) best = spent;
    }
    return best;
}

int main(int argc, char **argv)
{
    if (argc < 4) errx(2, "usage: linked TARGET WAVE SHADER...");
    struct kshade_request request = {
        .size = sizeof request,
        .target = target_named(argv[1]),
        .source = { .bytes = source },
        .state = { .wave_size = atoi(argv[2]) },
        .grants = { .scratch_bytes = UINT32_MAX },
    };

    puts("shader\tinstructions\tcode_bytes\tcpu_us");
    for (char **path = argv + 3; *path; path++) {
        request.source.length = read_source(*path, source, sizeof source);
        int64_t nanoseconds = time_compile(&request);

        if (nanoseconds >= 0)
            printf("%s\t%u\t%u\t%.3f\n", *path, result.compiled.statistics.instructions,
                   result.compiled.summary.code_bytes, nanoseconds / 1000.0);
    }
    return 0;
}
