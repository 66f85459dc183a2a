#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_KHR_shader_subgroup_vote : require
#include "results.glsl"

//: {"buffers": {"0.0": [0]}, "textures": {
//:     "0.3[0]": {"dim": "2D", "type": "f32", "size": [1, 1, 1], "texels": [0.1, 0, 0, 0]},
//:     "0.3[1]": {"dim": "2D", "type": "f32", "size": [1, 1, 1], "texels": [0.2, 0, 0, 0]},
//:     "0.3[2]": {"dim": "2D", "type": "f32", "size": [1, 1, 1], "texels": [0.3, 0, 0, 0]}}}
layout(binding = 3) uniform sampler2D pictures[3];

void main() {
    put(textureLod(pictures[s(2u)], vec2(0.5), 0.0).x); // = 0.3
    float own = textureLod(pictures[nonuniformEXT(LANE)], vec2(0.5), 0.0).x;
    put(subgroupAll(own == (LANE == 0u ? 0.1 : 0.2))); // = 1
}
