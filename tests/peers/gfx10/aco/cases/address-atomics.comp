#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#include "results.glsl"

//: {"buffers": {"0.0": [0], "0x7f0000": [7, 7]}}
layout(buffer_reference) buffer Data { uint word; int integer; };

#define ATOMIC(name) atomic##name
#define UNSIGNED Data(uvec2(v(0x7f0000u), v(0u))).word
#define SIGNED Data(uvec2(v(0x7f0000u), v(0u))).integer
#include "atomics.glsl"

void main() {
    atomics();
}
