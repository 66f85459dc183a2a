// For a420 a530 a630
layout(local_size_x = 3, local_size_y = 5) in;
layout(binding = 1, std430) buffer Words { uint words[]; };
void main() {
    uint at = 6u * gl_LocalInvocationIndex + 90u * gl_WorkGroupID.x;
    words[at] = gl_WorkGroupID.x;
    words[at + 2u] *= gl_WorkGroupID.x;
    words[at + 4u] = (words[at + 4u] & 1u) == 0u ? gl_WorkGroupID.x : gl_LocalInvocationID.y;
}
