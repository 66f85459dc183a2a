// For a420 a530 a630
layout(local_size_x = 2, local_size_y = 4) in;
layout(binding = 1, std430) buffer Results { uint results[]; };
layout(binding = 2, r32ui) uniform highp uimage2D counters;
layout(binding = 3, r32i) uniform highp iimage3D solid;
layout(binding = 4, r32ui) uniform highp uimageBuffer row;
void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    int id = at.x + 4 * at.y;
    uint n = results[id];
    results[id] = imageAtomicAdd(counters, at, n) + uint(imageAtomicMin(solid, ivec3(at, 1), int(n)));
    results[id + 16] = imageAtomicXor(row, id, n);
}
