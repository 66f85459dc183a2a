#version 460
#extension GL_GOOGLE_include_directive : require
#include "results.glsl"

//: {"buffers": {"0.0": [0]}}
shared uint words[2];
shared int integers[2];

#define ATOMIC(name) atomic##name
#define UNSIGNED words[v(0u)]
#define SIGNED integers[v(0u)]
#include "atomics.glsl"

void main() {
    words[LANE] = 7u;
    integers[LANE] = 7;
    barrier();
    atomics();
}
