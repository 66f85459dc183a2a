#version 460
#extension GL_GOOGLE_include_directive : require
#include "results.glsl"

//: {"buffers": {"0.0": [0]}, "push": [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20]}
layout(push_constant) uniform Push { uvec4 rows[5]; uint last; };

void main() {
    uint first = s(1u) & 1u;
    put(rows[first] + rows[first + 1u] + rows[first + 2u] + rows[first + 3u]); // = 40, 44, 48, 52
    put(last); // = 20
}
