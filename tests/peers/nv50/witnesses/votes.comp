#version 450
#extension GL_ARB_shader_group_vote : require
layout(local_size_x = 2) in;
layout(binding = 0) buffer Words { uint w[]; };

void main() {
    uint lane = gl_LocalInvocationID.x;
    bool holds = w[lane] != 0u;
    w[lane] = (anyInvocationARB(holds) ? 1u : 0u) + (allInvocationsARB(holds) ? 2u : 0u);
}

/* runs
[{"groups": [1, 1, 1], "buffers": {"0.0": [0, 0]}, "expect": {"buffers": {"0.0": {"type": "u32", "words": [0, 0]}}}},
 {"groups": [1, 1, 1], "buffers": {"0.0": [0, 5]}, "expect": {"buffers": {"0.0": {"type": "u32", "words": [1, 1]}}}},
 {"groups": [1, 1, 1], "buffers": {"0.0": [5, 5]}, "expect": {"buffers": {"0.0": {"type": "u32", "words": [3, 3]}}}}]
*/
