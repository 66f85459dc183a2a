// For a420 a530 a630
layout(local_size_x = 2, local_size_y = 4) in;
layout(binding = 1, r32f) uniform highp image2D red;
layout(binding = 2, rgba32ui) uniform writeonly highp uimage3D solid;
layout(binding = 3, r32i) uniform highp iimage2DArray layered;
layout(binding = 4, r32ui) uniform highp uimageBuffer row;
void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    imageStore(red, at, vec4(imageLoad(red, at + ivec2(0, 4)).x * 2.0));
    imageStore(solid, ivec3(at, 1), uvec4(at, at + 5));
    imageStore(layered, ivec3(at, 2), ivec4(imageLoad(layered, ivec3(at, 1)).x + 1));
    imageStore(row, at.x + 4 * at.y, uvec4(imageLoad(row, at.x + 4 * at.y).x + 1u));
}
