#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_atomic_float2 : require
#include "results.glsl"

//: {"buffers": {"0.0": [0], "0x500001000": [7, 0, 7, 0, 0, 2.0, 2.0]}}
layout(buffer_reference) buffer Data { uint64_t word; int64_t integer; double wide_float; float single; };

#define ATOMIC(name) atomic##name
#define DATA Data(uvec2(v(0x1000u), 5u))
#define UNSIGNED DATA.word
#define SIGNED DATA.integer
#define DOUBLE DATA.wide_float
#define SINGLE DATA.single
#include "wide-atomics.glsl"
#include "float-atomics.glsl"

void main() {
    wide_atomics();
    float_atomics();
}
