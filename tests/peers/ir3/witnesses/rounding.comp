// For turnip
#extension GL_EXT_spirv_intrinsics : require
// RoundingModeRTE for 32 bits.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4467], 4462, 32);
layout(local_size_x = 8) in;
layout(binding = 1, std430) buffer Words { uvec2 words[]; };
void main() {
    uvec2 n = words[gl_GlobalInvocationID.x];
    words[gl_GlobalInvocationID.x] = floatBitsToUint(vec2(n.x, int(n.y)));
}
