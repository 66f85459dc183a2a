#version 460
#extension GL_GOOGLE_include_directive : require
#include "results.glsl"

//: {"buffers": {"0.0": [0]}, "images": {
//:     "0.3": {"dim": "Buffer", "type": "u32", "size": [2, 1, 1], "texels": [1, 2, 3, 4, 5, 6, 7, 8]},
//:     "0.4": {"dim": "2D", "type": "u32", "size": [1, 2, 1], "texels": [1, 2, 3, 4, 5, 6, 7, 8]}}}
layout(binding = 3, rgba32ui) coherent uniform uimageBuffer row;
layout(binding = 4, rgba32ui) coherent uniform uimage2D canvas;

void main() {
    put(imageLoad(row, v(1)).x); // = 5
    put(imageLoad(row, v(0)).xy); // = 1, 2
    put(imageLoad(row, v(3) - 2).xyz); // = 5, 6, 7
    memoryBarrier();
    imageStore(row, v(1), uvec4(90000, 10, 11, 12));
    imageStore(canvas, ivec2(0, v(1)), uvec4(130000, 14, 15, 16));
    memoryBarrier();
    put(imageLoad(row, v(1))); // = 90000, 10, 11, 12
    put(imageLoad(canvas, ivec2(0, v(1)))); // = 130000, 14, 15, 16
    put(uvec2(imageSize(canvas))); // = 1, 2
}
