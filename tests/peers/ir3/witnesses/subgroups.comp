// For turnip
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 8) in;
layout(binding = 1, std430) buffer Vectors { uvec4 vectors[]; };
void main() {
    uint id = gl_GlobalInvocationID.x, n = vectors[id].x;
    vectors[id] = uvec4(subgroupAny((n & 7u) == 0u), subgroupAll((n & 7u) != 1u), subgroupBallot((n & 1u) == 0u).x, 0);
    if ((n & 2u) == 0u) vectors[id + 16u].xy = uvec2(subgroupElect(), subgroupBroadcastFirst(n));
}
