/* Shaders that a driver generates for itself, each specialised when it is needed. They use no floats, and no libc. */
#ifndef SHADERS_H
#define SHADERS_H

#include "kshade.h"

/* Enough for any of them. */
#define SHADER_RECORD_BYTES (128 * KSHADE_CALL_BYTES)
/* The invocations in a workgroup of the fill and the copy. */
#define SHADER_GROUP_SIZE 64
/* The pixels each way in a workgroup of the conversion. */
#define SHADER_TILE_SIZE 8

/* Repeats a pattern of one to four words in buffer 0.0, as many times as push constant 0 says. */
struct kshade_source build_fill(void *record, const uint32_t *pattern, uint32_t words);

/* Copies buffer 0.0 to 0.1, as far as both reach, in elements of one to four words. Any number of groups will do. */
struct kshade_source build_copy(void *record, uint32_t words, bool swap_bytes);

/* Draw three vertices. The push constants are the source rectangle in texture coordinates: x, y, width and height. */
struct kshade_source build_blit_vertex(void *record, bool flip);

/* Samples texture 0.0. Each channel of the target is one of "rgba01", so "bgr1" swaps red and blue and is opaque. */
struct kshade_source build_blit_fragment(void *record, const char swizzle[4]);

struct nv12_layout {
    uint32_t width, height;
    /* In bytes: from one row to the next in both planes, and from the luma plane to the chroma plane. Both are even. */
    uint32_t pitch, chroma_offset;
    bool bt709, full_range;
};

/* Converts the frame in buffer 0.0 to RGBA in storage image 0.1. */
struct kshade_source build_nv12_to_rgba(void *record, const struct nv12_layout *frame);

#endif
