#version 460
#extension GL_GOOGLE_include_directive : require
#define LANE uint(gl_FragCoord.x)
#include "results.glsl"

//: {"buffers": {"0.0": [0]}, "textures": {
//:     "0.3": {"dim": "2D", "type": "f32", "size": [2, 2, 1],
//:         "texels": [0.1, 0, 0, 0, 0.2, 0, 0, 0, 0.3, 0, 0, 0, 0.4, 0, 0, 0]},
//:     "0.4": {"dim": "2D", "type": "f32", "size": [2, 2, 1],
//:         "texels": [0.1, 0, 0, 0, 0.2, 0, 0, 0, 0.3, 0, 0, 0, 0.4, 0, 0, 0]}}}
layout(binding = 3) uniform sampler2D picture;
layout(binding = 4) uniform sampler2DShadow depths;

void main() {
    vec2 middle = vec2(v(0.5));
    put(textureGather(picture, middle)); // = 0.3, 0.4, 0.2, 0.1
    put(textureGatherOffset(picture, middle, ivec2(v(1), 0))); // = 0.4, 0.3, 0.1, 0.2
    put(textureGather(depths, middle, 0.35)); // = 0.0, 1.0, 0.0, 0.0
    put(textureGatherOffset(depths, middle, 0.35, ivec2(0, v(1)))); // = 0.0, 0.0, 1.0, 0.0
}
