// For turnip
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
layout(local_size_x = 16) in;
layout(binding = 1, std430) buffer Vectors { uvec4 vectors[]; };
void main() {
    uint id = gl_GlobalInvocationID.x, lane = gl_SubgroupInvocationID, n = vectors[id].x;
    uint step = uint(indices[0].x) + 1u;
    uvec4 below = uvec4(subgroupShuffleUp(n, 3u), subgroupShuffleUp(n, step), 0, 0);
    uvec4 above = uvec4(subgroupShuffleDown(n, 2u), subgroupShuffleDown(n, step), 0, 0);
    vectors[id] = uvec4(subgroupShuffleXor(n, 5u), subgroupShuffleXor(n, step), subgroupShuffle(n, n & 15u), subgroupBroadcast(n, 9u));
    if (lane >= 3u) vectors[id + 32u] = below;
    if (lane < 13u) vectors[id + 64u] = above;
}
