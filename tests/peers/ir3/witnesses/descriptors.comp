// For turnip
#version 460
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 8) in;
layout(binding = 1, std430) buffer Words { uint words[]; } buffers[3];
layout(binding = 3, std140) uniform Table { uvec4 rows[256]; } tables[3];
layout(binding = 2, r32ui) uniform highp uimage3D solid;
void main() {
    uint id = gl_GlobalInvocationID.x;
    buffers[nonuniformEXT(id & 1u)].words[id] = buffers[indices[0].x].words[id + 16u] + uint(imageSize(solid).z);
    imageStore(solid, ivec3(id & 3u, id >> 2, 0), tables[indices[0].y].rows[id]);
}
