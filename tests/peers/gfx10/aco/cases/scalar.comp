#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#include "results.glsl"

//: {"buffers": {"0.0": [0]}}

void main() {
    put(abs(s(-9))); // = 9
    put(~s(0xf0u)); // = 0xffffff0f
    put(bitfieldReverse(s(6u))); // = 0x60000000
    put(bitCount(s(0x707u))); // = 6
    put(findLSB(s(0x50u))); // = 4
    put(s(-64) >> s(3)); // = -8
    put(s(0xf0000000u) >> s(8u)); // = 0xf00000
    put(bitfieldExtract(s(0xabcdu), 4, 8)); // = 0xbc
    put(min(s(-3), s(2))); // = -3
    put(max(s(-3), s(2))); // = 2
    put(min(s(~2u), s(2u))); // = 2
    put(max(s(~2u), s(2u))); // = -3
    put((s(3u) << 1) + s(100u)); // = 106
    put((s(4u) << 2) + s(100u)); // = 116
    put((s(5u) << 3) + s(100u)); // = 140
    put((s(6u) << 4) + s(100u)); // = 196
    put(s(0xffu) & ~s(0x11u)); // = 0xee
    put(s(1u) | ~s(0x13u)); // = 0xffffffed

    uint high, low;
    umulExtended(s(0x80000001u), s(6u), high, low);
    put(uvec2(high, low)); // = 3, 6
    int signed_high, signed_low;
    imulExtended(s(-0x40000000), s(12), signed_high, signed_low);
    put(signed_high); // = -3
    put(unpack32(pack64(uvec2(s(~0u), s(1u))) + pack64(uvec2(s(2u), s(5u))))); // = 1, 7
    put(unpack32(pack64(uvec2(s(1u), s(9u))) - pack64(uvec2(s(2u), s(5u))))); // = -1, 3

    put(s(-1) < s(1)); // = 1
    put(s(-2) >= s(1)); // = 0
    put(s(~0u) < s(1u)); // = 0
    put(s(~1u) >= s(1u)); // = 1
}
