// For turnip
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 16) in;
layout(binding = 1, std430) buffer Vectors { uvec4 vectors[]; };
void main() {
    uint id = gl_GlobalInvocationID.x, n = vectors[id].x;
    if ((n & 3u) != 0u) vectors[id] = uvec4(subgroupAdd(n), subgroupInclusiveMax(n), subgroupExclusiveXor(n), subgroupMin(n));
}
