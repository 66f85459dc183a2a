#version 460
#extension GL_GOOGLE_include_directive : require
#include "results.glsl"

//: {"buffers": {"0.0": [0]}, "images": {
//:     "0.3": {"dim": "2D", "type": "u32", "size": [2, 1, 1], "texels": [0, 0, 0, 1, 7, 0, 0, 1]},
//:     "0.4": {"dim": "2D", "type": "i32", "size": [2, 1, 1], "texels": [0, 0, 0, 1, 7, 0, 0, 1]}}}
layout(binding = 3, r32ui) uniform uimage2D words;
layout(binding = 4, r32i) uniform iimage2D integers;

#define ATOMIC(name) imageAtomic##name
#define UNSIGNED words, ivec2(v(1), 0)
#define SIGNED integers, ivec2(v(1), 0)
#include "atomics.glsl"

void main() {
    atomics();
}
