#version 460
#extension GL_GOOGLE_include_directive : require
#include "results.glsl"

//: {"buffers": {"0.0": [0], "0.3": [7, 7]}}
layout(binding = 3) buffer Data { uint words[1]; int integers[]; };

#define ATOMIC(name) atomic##name
#define UNSIGNED words[v(0u)]
#define SIGNED integers[v(0u)]
#include "atomics.glsl"

void main() {
    atomics();
}
