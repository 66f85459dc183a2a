#version 460
#extension GL_GOOGLE_include_directive : require
#include "results.glsl"

//: {"buffers": {"0.0": [0]}}
shared bool flags[2];

void main() {
    flags[LANE] = LANE == s(1u);
    barrier();
    put(uvec2(flags[v(0u)], flags[v(1u)])); // = 0, 1
    put(uvec2(flags[s(0u)], flags[s(1u)])); // = 0, 1
}
