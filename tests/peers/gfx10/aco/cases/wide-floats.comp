#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#include "results.glsl"

//: {"buffers": {"0.0": [0]}}

double d(float x) { return double(v(x)); }

void main() {
    put(float(sqrt(d(6.25)))); // = 2.5
    put(float(inversesqrt(d(0.16)))); // = 2.5
    put(float(d(1.0) / d(3.0))); // = 0.333333
    double nan = d(uintBitsToFloat(0x7fc00000u));
    precise bool is_not_less_or_equal = !(nan <= d(1.0)), is_not_greater = !(d(2.0) > d(3.0));
    put(is_not_less_or_equal); // = 1
    put(is_not_greater); // = 1
    precise bool is_double_under = !(d(3.0) >= 4.0lf), is_single_under = !(v(5.0) >= s(6.0));
    put(is_double_under); // = 1
    put(is_single_under); // = 1
}
