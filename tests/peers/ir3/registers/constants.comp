#version 450
// Both compilers keep this table in the constant file, where it needs more than the least room.
layout(local_size_x = 64) in;
layout(binding = 0, std430) buffer Data { uvec4 rows[]; };
layout(binding = 1) uniform Table { uvec4 table[150]; };

void main() {
    rows[gl_LocalInvocationID.x] = table[rows[0].x];
}
