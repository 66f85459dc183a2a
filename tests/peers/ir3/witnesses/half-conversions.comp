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
    uint at = 2u * gl_GlobalInvocationID.x;
    uvec4 w = words[at];
    vec4 f = numbers[at] * 100.0;
    u16vec4 n = u16vec4(words[at + 1u]);
    f16vec4 h = f16vec4(numbers[at + 1u]) * float16_t(3);
    f16vec4 whole = f16vec4(float16_t(n.x >> 1), float16_t(int16_t(n.y)), float16_t(w.x >> 17), float16_t(int(w.y) >> 17));
    numbers[at] = vec4(max(whole, h));
    numbers[at + 1u] = vec4(float(n.z), float(int16_t(n.w)), float(h.x + h.y), float(h.z * h.w + h.x));
    words[at] = uvec4(int(h.x), uint(abs(h.y)), int(int16_t(h.z)), uint(uint16_t(abs(h.w))));
    words[at + 1u] = uvec4(int(int16_t(f.x)), uint(uint16_t(abs(f.y))), uint(~n.x), int(abs(int16_t(n.y))));
}
