#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#include "results.glsl"

//: {"buffers": {"0.0": [0], "0.3": [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0],
//:     "0x7f0000": [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]}}
struct Widths { uvec4 four; uvec3 three; uint gap; uvec2 two; uvec2 wide_gap; uint one; };
layout(binding = 3) coherent buffer Bound { Widths bound[]; };
layout(buffer_reference, buffer_reference_align = 16) coherent buffer Raw { Widths it; };
shared uvec4 tile[4];

// Both arguments name one place.
#define COPY(to, from) \
    to.four = uvec4(1, 2, 3, 4); to.three = uvec3(5, 6, 7); to.two = uvec2(8, 9); to.one = 10u; \
    memoryBarrier(); barrier(); \
    put(from.four); put(from.three); put(from.two); put(from.one);

void main() {
    COPY(bound[v(0u)], bound[v(0u) * 3u]) // = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
    COPY(Raw(uvec2(v(0x7f0000u), 0)).it, Raw(uvec2(v(0x3f8000u) * 2u, 0)).it) // = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
    Widths own[40];
    COPY(own[v(21u)], own[v(7u) * 3u]) // = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10

    tile[v(0u)] = uvec4(1, 2, 3, 4);
    tile[v(1u)].xyz = uvec3(5, 6, 7);
    tile[v(2u)].xy = uvec2(8, 9);
    barrier();
    put(tile[v(4u) - 4u]); // = 1, 2, 3, 4
    put(tile[v(5u) - 4u].xyz); // = 5, 6, 7
    put(tile[v(6u) - 4u].xy); // = 8, 9
}
