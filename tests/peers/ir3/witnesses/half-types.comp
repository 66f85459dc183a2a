// For turnip
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int16 : require
#extension GL_EXT_spirv_intrinsics : require
// RoundingModeRTE for 16 bits.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4467], 4462, 16);
layout(local_size_x = 8) in;
layout(binding = 1, std430) buffer Words { uvec4 words[]; };
layout(binding = 2, std430) buffer Reals { vec4 numbers[]; };
void main() {
    uint at = 4u * gl_GlobalInvocationID.x;
    u16vec4 n = u16vec4(words[at]);
    i16vec4 m = i16vec4(words[at + 1u]);
    words[at] = uvec4(u16vec4(n.x + n.y, n.z - n.w, n.x * n.z, min(n.x, n.w) ^ max(n.y, n.z)));
    words[at + 1u] = uvec4(u16vec4(min(m.x, m.y), max(m.z, m.w), m.x >> 3, (n.x << 2) | (n.y >> 5 & n.z)));
    words[at + 2u] = uvec4(n.x < n.y, n.z >= n.w, m.x < m.y, m.z >= m.w);
    words[at + 3u] = uvec4(n.x >> 15 == n.y >> 15, n.z >> 15 != n.w >> 15, m.x < m.z ? n.x : n.y, n.z << (n.w & uint16_t(7)));
    f16vec4 x = f16vec4(numbers[at]), y = f16vec4(numbers[at + 1u]);
    numbers[at] = vec4(f16vec4(x.x + y.x, x.y * y.y, x.z * y.z + x.w, min(x.x, y.w) - max(x.y, y.z)));
    numbers[at + 1u] = vec4(f16vec4(exp2(x.x), log2(abs(y.x)), inversesqrt(abs(x.y)), sqrt(abs(y.y))));
    numbers[at + 2u] = vec4(f16vec4(floor(x.x), ceil(x.y), trunc(x.z), roundEven(x.w)));
    numbers[at + 3u] = vec4(x.x < y.x, x.y >= y.y, floor(x.z) == floor(y.z), floor(x.w) != floor(y.w));
    numbers[at + 64u] = vec4(f16vec4(-abs(x.x), float16_t(1) / y.x, clamp(y.y, float16_t(0), float16_t(1)), -y.z));
}
