#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_image_int64 : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_atomic_float2 : require
#include "results.glsl"

//: {"buffers": {"0.0": [0]}, "images": {
//:     "0.3": {"dim": "2D", "type": "u32", "size": [2, 1, 1], "texels": [0, 0, 0, 1, 7, 0, 0, 1]},
//:     "0.4": {"dim": "2D", "type": "i32", "size": [2, 1, 1], "texels": [0, 0, 0, 1, 7, 0, 0, 1]},
//:     "0.5": {"dim": "2D", "type": "f32", "size": [1, 1, 1], "texels": [2.0, 0, 0, 1.0]}}}
layout(binding = 3, r64ui) uniform u64image2D words;
layout(binding = 4, r64i) uniform i64image2D integers;
layout(binding = 5, r32f) uniform image2D singles;

#define ATOMIC(name) imageAtomic##name
#define UNSIGNED words, ivec2(v(1), 0)
#define SIGNED integers, ivec2(v(1), 0)
#include "wide-atomics.glsl"

void main() {
    wide_atomics();
    if (LANE != 0u) return;
    put(imageAtomicMin(singles, ivec2(v(0)), -3.0)); // = 2.0
    put(imageAtomicMax(singles, ivec2(v(0)), -2.5)); // = -3.0
    put(imageAtomicMax(singles, ivec2(v(0)), -4.0)); // = -2.5
}
