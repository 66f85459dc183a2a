#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#include "results.glsl"

//: {"buffers": {"0.0": [0]}}

// Each gives the low half of a register, or the high one.
float16_t h(float x) { return float16_t(v(x)); }
float16_t high(float x) { return unpackFloat2x16(v(packHalf2x16(vec2(7, x)))).y; }
int16_t i(int x) { return int16_t(v(x)); }
uint16_t u(uint x) { return uint16_t(v(x)); }
f16vec2 h2(float x, float y) { return unpackFloat2x16(v(packHalf2x16(vec2(x, y)))); }
i16vec2 i2(uint x) { return unpackInt2x16(int(v(x))); }
u16vec2 u2(uint x) { return unpackUint2x16(v(x)); }
void put16(float16_t x) { put(float(x)); }
void put_bits(float16_t x) { put(uint(float16BitsToUint16(x))); }

void main() {
    put16(h(1.5) + h(2.25)); // = 3.75
    put16(h(1.25) * h(-3.0)); // = -3.75
    put16(fma(h(0.5), h(5.0), high(1.0))); // = 3.5
    put16(min(h(-1.0), h(2.0))); // = -1.0
    put16(max(h(-1.5), h(2.5))); // = 2.5
    put16(floor(h(-2.5))); // = -3.0
    put16(ceil(h(-3.5))); // = -3.0
    put16(trunc(h(-4.75))); // = -4.0
    put16(roundEven(h(6.5))); // = 6.0
    put16(fract(h(-0.25))); // = 0.75
    put16(sqrt(h(9.0))); // = 3.0
    put16(inversesqrt(h(16.0))); // = 0.25
    put16(exp2(h(3.0))); // = 8.0
    put16(log2(h(32.0))); // = 5.0
    put16(clamp(h(0.75) + h(0.625), 0.0hf, 1.0hf)); // = 1.0
    put16(high(-6.0)); // = -6.0
    put16(h(7.0) - abs(high(-2.0))); // = 5.0
    put16(high(3.0) * h(1.75)); // = 5.25
    put(fma(float(high(1.5)), v(4.0), float(h(0.125)))); // = 6.125
    put16(h(7.5) + high(0.5)); // = 8.0
    put_bits(float16_t(fma(float(high(1.125)), v(2.0), v(0.375)))); // = 0x4140
    put_bits(float16_t(i2(0xfff9u).x)); // = 0xc700
    put_bits(float16_t(u2(40000u).x)); // = 0x78e2
    put(int(int16_t(h2(-8.5, 1).x))); // = -8
    put(uint(uint16_t(h2(40000, 1).x))); // = 40000

    put(h(1.0) < h(10.0)); // = 1
    put(h(11.0) >= h(12.0)); // = 0
    put(h(13.0) == h(14.0)); // = 0
    put(h(15.0) != h(17.0)); // = 1
    put(high(18.0) < h(19.0)); // = 1
    put(i(-1) < i(1)); // = 1
    put(i(-2) >= i(2)); // = 0
    put(u(0xfffdu) < u(3u)); // = 0
    put(u(0xfffcu) >= u(4u)); // = 1
    put(u(0x10005u) == u(5u)); // = 1
    put(u(0x10006u) != u(6u)); // = 0

    put(uint(u(0xfff0u) + u(0x20u))); // = 0x10
    put(uint(u(7u) - u(8u))); // = 0xffff
    put(uint(u(0x101u) * u(0x102u))); // = 0x302
    put(int(min(i(-9), i(9)))); // = -9
    put(int(max(i(-10), i(10)))); // = 10
    put(uint(min(u(0xfff5u), u(11u)))); // = 11
    put(uint(max(u(0xfff4u), u(12u)))); // = 0xfff4
    put(uint(u(0x8421u) << v(4u))); // = 0x4210
    put(uint(u(0x18420u) >> v(5u))); // = 0x421
    put(int(i(-64) >> v(3u))); // = -8
    put(int(int16_t(s(0x18000u)))); // = -32768
    put(packUint2x16(u16vec2(s(0x10021u), s(0x43u)))); // = 0x430021
    put(packUint2x16(u16vec2(u2(0x650000u).y, u2(0x870001u).y))); // = 0x870065

    put(packFloat2x16(h2(1, 2) + h2(0.5, 2).yx)); // = 0x41004200
    put(packFloat2x16(h2(1, 3) * -h2(2, 4))); // = 0xca00c000
    put(packFloat2x16(fma(h2(2, 3), h2(4, 5).xx, f16vec2(1)))); // = 0x4a804880
    put(packFloat2x16(min(h2(1, 4), h2(2, -2)))); // = 0xc0003c00
    put(packFloat2x16(max(h2(1, 5), f16vec2(2, 3)))); // = 0x45004000
    put(packUint2x16(u2(0x1ffffu) + u2(0x20003u))); // = 0x30002
    put(packUint2x16(u2(0x50000u) - u2(0x20001u))); // = 0x3ffff
    put(packUint2x16(u2(0x38000u) * u2(0x40003u))); // = 0xc8000
    put(packInt2x16(min(i2(0x5fff0u), i2(0x30001u)))); // = 0x3fff0
    put(packInt2x16(max(i2(0x6fff0u), i2(0x30002u)))); // = 0x60002
    put(packUint2x16(min(u2(0x7fff0u), u2(0x30004u)))); // = 0x30004
    put(packUint2x16(max(u2(0x8fff0u), u2(0x30005u)))); // = 0x8fff0
}
