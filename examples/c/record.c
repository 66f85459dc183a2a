/*
 * Writes the record of one of the shaders in shaders.c, which the command takes like any other source.
 *
 *     cargo rustc --lib --crate-type staticlib --profile embed --no-default-features --features rt,builder,gfx10
 *     cc -Iinclude examples/c/record.c examples/c/shaders.c target/embed/libkshade.a -o record
 *     ./record blit-fragment bgr1 > blit.ksb
 *     kshade compile blit.ksb --target nva3
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shaders.h"

static int usage(void)
{
    fputs("usage: record fill WORD...\n"
          "       record copy WORDS SWAP_BYTES\n"
          "       record blit-vertex FLIP\n"
          "       record blit-fragment SWIZZLE\n"
          "       record nv12 WIDTH HEIGHT PITCH CHROMA_OFFSET BT709 FULL_RANGE\n",
          stderr);
    return 2;
}

int main(int argc, char **argv)
{
    static unsigned char record[SHADER_RECORD_BYTES];
    struct kshade_source source;
    uint32_t n[6];
    int count = argc - 2, i;

    if (count < 1 || count > 6)
        return usage();
    for (i = 0; i < count; i++)
        n[i] = strtoul(argv[i + 2], NULL, 0);

    if (!strcmp(argv[1], "fill")) {
        source = build_fill(record, n, count);
    } else if (!strcmp(argv[1], "copy") && count == 2) {
        source = build_copy(record, n[0], n[1]);
    } else if (!strcmp(argv[1], "blit-vertex") && count == 1) {
        source = build_blit_vertex(record, n[0]);
    } else if (!strcmp(argv[1], "blit-fragment") && count == 1 && strlen(argv[2]) == 4) {
        source = build_blit_fragment(record, argv[2]);
    } else if (!strcmp(argv[1], "nv12") && count == 6) {
        struct nv12_layout frame = {n[0], n[1], n[2], n[3], n[4], n[5]};

        source = build_nv12_to_rgba(record, &frame);
    } else {
        return usage();
    }
    return fwrite(source.bytes, source.length, 1, stdout) != 1 || fflush(stdout) != 0;
}
