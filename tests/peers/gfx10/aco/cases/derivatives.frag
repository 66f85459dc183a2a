#version 460
#extension GL_GOOGLE_include_directive : require
#define LANE uint(gl_FragCoord.x)
#include "results.glsl"

//: {"buffers": {"0.0": [0]}, "builtins": {"FragCoord": [3.5, 5.5, 0.5, 1.0]}}

void main() {
    float product = gl_FragCoord.x * gl_FragCoord.y;
    put(vec2(dFdxFine(product), dFdyFine(product))); // = 5.5, 3.5
    put(vec2(dFdxCoarse(3.0 * gl_FragCoord.x), dFdyCoarse(-2.0 * gl_FragCoord.y))); // = 3.0, -2.0
}
