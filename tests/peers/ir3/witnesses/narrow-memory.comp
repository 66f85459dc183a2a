// For turnip
#extension GL_EXT_shader_explicit_arithmetic_types_int16 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
layout(local_size_x = 8) in;
layout(binding = 1, std430) buffer Words { uvec4 words[]; };
shared uint16_t halves[8];
shared uint8_t bytes[8];
void main() {
    uint own = gl_LocalInvocationID.x, at = gl_GlobalInvocationID.x;
    halves[own] = uint16_t(words[at].x);
    bytes[own] = uint8_t(words[at].y);
    uint16_t kept[256];
    for (int i = 0; i < 256 + indices[0].x; i++) kept[i & 255] = uint16_t(at * uint(i));
    words[at + 64u].x = uint(kept[words[at].z & 255u]);
    barrier();
    words[at] = uvec4(halves[7u - own], bytes[7u - own], int16_t(halves[own ^ 1u]), int8_t(bytes[own ^ 2u]));
}
