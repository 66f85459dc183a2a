#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
#include "results.glsl"

//: {"buffers": {"0.0": [0]}}

void main() {
    uint mine = v(10u) + LANE;
    put(subgroupBroadcastFirst(mine)); // = 10
    put(subgroupBallot(gl_SubgroupInvocationID == 1u).x); // = 2
    put(subgroupBallot(mine == 10u).x); // = 1
    put(subgroupAll(mine > 10u)); // = 0
    put(subgroupAny(mine > 10u || v(3u) > 4u)); // = 1
}
