/* Times kshade as a driver calls it: from C, in the object that `scripts/build linux` makes. The scripts here build and run this.
 * Usage: linked warm|cold TARGET WAVE SHADER...
 * Prints a row of TSV for each shader that compiles, with its fastest call. Warm calls repeat one shader. Cold calls go round all of
 * them, so that caches and branch predictors hold the others. */
#include "linked.h"

enum { COLD_ROUNDS = 3 };

struct shader {
    const char *path;
    struct kshade_source source;
    uint32_t instructions, code_bytes;
    /* Zero until a call succeeds. */
    int64_t nanoseconds;
};

/* Only the pages that are touched cost anything. */
static unsigned char sources[256 << 20], arena[256 << 20], output[16 << 20];
static struct kshade_result result = { .size = sizeof result };

static void time_compile(struct kshade_request *request, struct shader *shader)
{
    request->source = shader->source;
    int64_t start = cpu_nanoseconds();
    kshade_error_code code = kshade_compile(request, arena, sizeof arena, output, sizeof output, &result);
    int64_t spent = cpu_nanoseconds() - start;

    if (code == KSHADE_OK && (!shader->nanoseconds || spent < shader->nanoseconds)) shader->nanoseconds = spent;
    shader->instructions = result.compiled.statistics.instructions;
    shader->code_bytes = result.compiled.summary.code_bytes;
}

int main(int argc, char **argv)
{
    if (argc < 5) errx(2, "usage: linked warm|cold TARGET WAVE SHADER...");
    const int is_cold = !strcmp(argv[1], "cold"), count = argc - 4;
    struct shader *shaders = calloc(count, sizeof *shaders);
    struct kshade_request request = {
        .size = sizeof request,
        .target = target_named(argv[2]),
        .state = { .wave_size = atoi(argv[3]) },
        .grants = { .scratch_bytes = UINT32_MAX },
    };

    for (size_t used = 0, i = 0; i < (size_t)count; used += shaders[i++].source.length) {
        shaders[i].path = argv[4 + i];
        shaders[i].source.bytes = sources + used;
        shaders[i].source.length = read_source(shaders[i].path, sources + used, sizeof sources - used);
    }
    for (int round = 0; round < (is_cold ? COLD_ROUNDS : 1); round++)
        for (int i = 0; i < count; i++)
            for (int run = 0; run < (is_cold ? 1 : TIMED_RUNS); run++)
                time_compile(&request, &shaders[i]);

    puts("shader\tinstructions\tcode_bytes\tcpu_us");
    for (const struct shader *it = shaders; it < shaders + count; it++)
        if (it->nanoseconds) printf("%s\t%u\t%u\t%.3f\n", it->path, it->instructions, it->code_bytes, it->nanoseconds / 1000.0);
    return 0;
}
