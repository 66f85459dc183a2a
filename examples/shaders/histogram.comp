#version 450
// Shared memory, barriers, atomics, and an array that each lane indexes in its own way.

layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Values { uint values[]; };
layout(set = 0, binding = 1) buffer Bins { uint bins[16]; };

shared uint group_bins[16];

void main() {
    uint lane = gl_LocalInvocationIndex;
    if (lane < 16)
        group_bins[lane] = 0;
    barrier();

    uint own[16];
    for (uint bin = 0; bin < 16; bin++)
        own[bin] = 0;
    for (uint i = gl_GlobalInvocationID.x; i < values.length(); i += 64 * gl_NumWorkGroups.x)
        own[values[i] % 16]++;
    for (uint bin = 0; bin < 16; bin++)
        atomicAdd(group_bins[bin], own[bin]);
    barrier();

    if (lane < 16)
        atomicAdd(bins[lane], group_bins[lane]);
}
