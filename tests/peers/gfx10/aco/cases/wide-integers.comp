#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#include "results.glsl"

//: {"buffers": {"0.0": [0]}}

#define U(unit, low, high) pack64(uvec2(unit(low), unit(high)))
#define I(unit, low, high) int64_t(U(unit, low, high))
void put64(uint64_t x) { put(unpack32(x)); }

void main() {
    put64(U(s, ~0u, 1u) + U(s, 2u, 5u)); // = 1, 7
    put64(U(s, 1u, 9u) - U(s, 3u, 4u)); // = -2, 4
    put64(U(s, 0xf0000001u, 2u) << s(4u)); // = 0x10, 0x2f
    put64(U(s, 0x100u, 0x80000003u) >> s(8u)); // = 0x3000001, 0x800000
    put64(uint64_t(I(s, 7u, 0x80000000u) >> s(36u))); // = 0xf8000000, -1
    put(U(s, 10u, 11u) == U(s, 10u, 12u)); // = 0
    put(U(s, 13u, 14u) != U(s, 13u, 15u)); // = 1
    put(U(s, 17u, 16u) < U(s, 16u, ~16u)); // = 1
    put(U(s, 19u, 18u) >= U(s, 18u, ~18u)); // = 0
    put(I(s, 21u, 20u) < I(s, 20u, ~20u)); // = 0
    put(I(s, 23u, 22u) >= I(s, 22u, ~22u)); // = 1

    put64(U(v, ~0u, 1u) + U(v, 2u, 5u)); // = 1, 7
    put64(U(v, 1u, 9u) - U(v, 3u, 4u)); // = -2, 4
    put64(U(v, 0xf0000001u, 2u) << v(4u)); // = 0x10, 0x2f
    put64(U(v, 0x100u, 0x80000003u) >> v(8u)); // = 0x3000001, 0x800000
    put64(uint64_t(I(v, 7u, 0x80000000u) >> v(36u))); // = 0xf8000000, -1
    put(U(v, 10u, 11u) == U(v, 10u, 12u)); // = 0
    put(U(v, 13u, 14u) != U(v, 13u, 15u)); // = 1
    put(U(v, 17u, 16u) < U(v, 16u, ~16u)); // = 1
    put(U(v, 19u, 18u) >= U(v, 18u, ~18u)); // = 0
    put(I(v, 21u, 20u) < I(v, 20u, ~20u)); // = 0
    put(I(v, 23u, 22u) >= I(v, 22u, ~22u)); // = 1
}
