// For turnip
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(local_size_x = 8) in;
layout(binding = 1, std430) buffer Words { uint words[]; };
layout(buffer_reference, std430) buffer Far { uint first; uvec4 rows[]; };
void main() {
    uint id = gl_GlobalInvocationID.x;
    uvec2 start = uvec2(FAR_LOW, FAR_HIGH);
    Far common_rows = Far(start), own_rows = Far(start + uvec2(32u * id, 0));
    uvec4 row = own_rows.rows[2];
    words[id] = row.x - row.y ^ row.z + row.w;
    words[id + 16u] = common_rows.rows[words[id + 32u] & 63u].y;
    own_rows.rows[128] = row.wzyx + id;
    own_rows.rows[129].z = id;
}
