#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_ballot : require
#include "results.glsl"

//: {"buffers": {"0.0": [0]}}

// A hexadecimal digit for the outcome with each `a`: -2, 1, 2 and, among floats, NaN. `b` and `c` are 1, and the
// lanes share `c`, so that the operands change places. They are computed anew on each line,
// so that no comparison is shared.
#define PUT_EACH(type, test, count, last) { \
    type all[] = type[](type(-2), type(1), type(2), last), line = type(__LINE__); \
    type b = v(line + type(1)) - line, c = s(line + type(1)) - line; \
    uint digits = 0u; \
    for (int i = 0; i < count; i++) { type a = v(all[i]); digits = digits << 4 | subgroupBallot(test).x & 1u; } \
    put(digits); \
}
#define PUT_SIGNED(test) PUT_EACH(int, test, 3, 0)
#define PUT_UNSIGNED(test) PUT_EACH(uint, test, 3, 0u)
#define PUT_FLOATS(test) PUT_EACH(float, test, 4, uintBitsToFloat(s(0x7fc00000u)))

void main() {
    PUT_SIGNED(a < b); // = 0x100
    PUT_SIGNED(a >= b); // = 0x011
    PUT_SIGNED(a < c); // = 0x100
    PUT_SIGNED(a >= c); // = 0x011
    PUT_UNSIGNED(a < b); // = 0x000
    PUT_UNSIGNED(a >= b); // = 0x111
    PUT_UNSIGNED(a < c); // = 0x000
    PUT_UNSIGNED(a >= c); // = 0x111
    PUT_UNSIGNED(a != b); // = 0x101

    PUT_FLOATS(a < b); // = 0x1000
    PUT_FLOATS(a >= b); // = 0x0110
    PUT_FLOATS(a < c); // = 0x1000
    PUT_FLOATS(a >= c); // = 0x0110
    PUT_FLOATS(a == b); // = 0x0100
    PUT_FLOATS(a != b); // = 0x1011
    PUT_FLOATS(!(a < b)); // = 0x0111
    PUT_FLOATS(!(a >= b)); // = 0x1001
    PUT_FLOATS(!(a < c)); // = 0x0111
    PUT_FLOATS(!(a >= c)); // = 0x1001
}
