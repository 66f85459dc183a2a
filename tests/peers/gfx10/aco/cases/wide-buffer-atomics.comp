#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_atomic_float2 : require
#include "results.glsl"

//: {"buffers": {"0.0": [0], "0.3": [7, 0, 7, 0, 0, 2.0, 2.0]}}
layout(binding = 3) buffer Data { uint64_t words[1]; int64_t integers[1]; double doubles[1]; float singles[]; };

#define ATOMIC(name) atomic##name
#define UNSIGNED words[v(0u)]
#define SIGNED integers[v(0u)]
#define DOUBLE doubles[v(0u)]
#define SINGLE singles[v(0u)]
#include "wide-atomics.glsl"
#include "float-atomics.glsl"

void main() {
    wide_atomics();
    float_atomics();
}
