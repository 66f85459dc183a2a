#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#include "results.glsl"

//: {"buffers": {"0.0": [0]}}

void main() {
    put(~v(0xf0u)); // = 0xffffff0f
    put(bitfieldReverse(v(6u))); // = 0x60000000
    put(bitCount(v(0x707u))); // = 6
    put(findLSB(v(0x50u))); // = 4
    put(findMSB(v(0x50u))); // = 6
    put(bitfieldExtract(v(0xabcd), v(4), v(8))); // = -68
    put(bitfieldExtract(v(0xabcdu), v(4), v(8))); // = 0xbc
    put(min(v(-3), v(2))); // = -3
    put(max(v(-3), v(2))); // = 2
    put(min(v(~2u), v(2u))); // = 2
    put(max(v(~2u), v(2u))); // = -3
    put(v(30u) - s(7u)); // = 23
    put(v(3u) + v(4u) << v(2u)); // = 28
    put(v(0x35u) & v(0xfu) | v(0x100u)); // = 0x105
    put(v(0x11u) | v(0x12u) | v(0x14u)); // = 0x17
    put(v(41u) * v(3u) ^ v(17u) * v(5u) ^ v(9u) * v(7u)); // = 17

    uint high, low;
    umulExtended(v(0x80000001u), v(6u), high, low);
    put(uvec2(high, low)); // = 3, 6
    int signed_high, signed_low;
    imulExtended(v(-0x40000000), v(12), signed_high, signed_low);
    put(signed_high); // = -3
    uint64_t wide = pack64(uvec2(v(0x12345678u), v(0x9abcdef0u)));
    put(unpack32(wide << v(8u))); // = 0x34567800, 0xbcdef012
    put(unpack32(wide >> v(8u))); // = 0xf0123456, 0x009abcde
    put(unpack32(uint64_t(int64_t(wide) >> v(8u)))); // = 0xf0123456, 0xff9abcde

    int exponent;
    put(frexp(v(24.0), exponent)); // = 0.75
    put(exponent); // = 5
    put(ldexp(v(0.75), v(3))); // = 6.0
    put(vec4(ceil(v(1.25)), trunc(v(-1.75)), roundEven(v(2.5)), floor(v(-0.5)))); // = 2.0, -1.0, 2.0, -1.0
    put(fract(v(-1.25))); // = 0.75
    put(int(v(-2.75))); // = -2
    put(vec2(float(v(~0u)), uint(v(3e9)))); // = 4294967296.0, 3000000000.0
    put(min(min(v(3.0), v(1.0)), v(2.0))); // = 1.0
    put(max(max(v(4.0), v(6.0)), v(5.0))); // = 6.0
    put(packHalf2x16(vec2(v(1.0), v(-2.0)))); // = 0xc0003c00
    put(unpackHalf2x16(v(0xc0003c00u))); // = 1.0, -2.0
    put(uint(float16BitsToUint16(float16_t(v(0.5))))); // = 0x3800
    float nothing = v(0.0), infinity = uintBitsToFloat(v(0x7f800000u));
    put((infinity == 0.0 ? 0.0 : nothing) * (nothing == 0.0 ? 0.0 : infinity)); // = 0.0
}
