#version 450
// `record copy 4 0`
layout(local_size_x = 64) in;
layout(binding = 0) buffer From { uvec4 from[]; };
layout(binding = 1) buffer To { uvec4 to[]; };

void main() {
    uint count = min(uint(from.length()), uint(to.length()));
    for (uint index = gl_GlobalInvocationID.x; index < count; index += gl_NumWorkGroups.x * 64)
        to[index] = from[index];
}
