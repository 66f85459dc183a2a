/* What the programs that link the object of `scripts/build linux` share. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "kshade.h"

/* The runs and the clock are those of aco/driver.c. */
enum { TIMED_RUNS = 9 };

static inline int64_t cpu_nanoseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static inline uint32_t target_named(const char *name)
{
    if (!strcmp(name, "gfx1010")) return KSHADE_TARGET_GFX1010;
    if (!strcmp(name, "a630")) return KSHADE_TARGET_A630;
    if (!strcmp(name, "nva3")) return KSHADE_TARGET_NVA3;
    errx(2, "the targets are gfx1010, a630 and nva3");
}

static inline size_t read_source(const char *path, unsigned char *source, size_t room)
{
    FILE *file = fopen(path, "rb");
    size_t bytes = file ? fread(source, 1, room, file) : 0;

    if (!file || !feof(file)) errx(2, "cannot read all of %s", path);
    fclose(file);
    return bytes;
}
