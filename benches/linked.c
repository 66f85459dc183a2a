/* Times kshade as a driver calls it: from C, in the object that `scripts/build linux` makes. mesa.py builds and runs this.
 * Usage: linked TARGET WAVE SHADER...
 * Prints a row of TSV for each shader that compiles. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "kshade.h"

/* The object imports the kernel's thunks. These are what a kernel without mitigations makes of them. */
__asm__(".pushsection .text\n"
        ".globl __x86_return_thunk, __x86_indirect_thunk_r11\n"
        "__x86_return_thunk: ret\n"
        "__x86_indirect_thunk_r11: jmp *%r11\n"
        ".popsection");

/* The runs and the clock are those of aco/driver.c. */
enum { TIMED_RUNS = 9 };

static int64_t cpu_nanoseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* Only the pages that are touched cost anything. */
static unsigned char source[16 << 20], arena[256 << 20], output[16 << 20];
static struct kshade_result result = { .size = sizeof result };

static uint32_t target_named(const char *name)
{
    if (!strcmp(name, "gfx1010")) return KSHADE_TARGET_GFX1010;
    if (!strcmp(name, "a630")) return KSHADE_TARGET_A630;
    if (!strcmp(name, "nva3")) return KSHADE_TARGET_NVA3;
    errx(2, "the targets are gfx1010, a630 and nva3");
}

static size_t read_source(const char *path)
{
    FILE *file = fopen(path, "rb");
    size_t bytes = file ? fread(source, 1, sizeof source, file) : 0;

    if (!file || !feof(file)) errx(2, "cannot read all of %s", path);
    fclose(file);
    return bytes;
}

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
        request.source.length = read_source(*path);
        int64_t nanoseconds = time_compile(&request);

        if (nanoseconds >= 0)
            printf("%s\t%u\t%u\t%.3f\n", *path, result.compiled.statistics.instructions,
                   result.compiled.summary.code_bytes, nanoseconds / 1000.0);
    }
    return 0;
}
