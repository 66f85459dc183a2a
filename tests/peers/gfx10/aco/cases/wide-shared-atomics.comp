#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_atomic_float2 : require
#include "results.glsl"

//: {"buffers": {"0.0": [0]}}
shared uint64_t words[2];
shared int64_t integers[2];
shared double doubles[2];
shared float singles[2];

#define ATOMIC(name) atomic##name
#define UNSIGNED words[v(0u)]
#define SIGNED integers[v(0u)]
#define DOUBLE doubles[v(0u)]
#define SINGLE singles[v(0u)]
#include "wide-atomics.glsl"
#include "float-atomics.glsl"

void main() {
    words[LANE] = 7ul;
    integers[LANE] = 7l;
    doubles[LANE] = 2.0lf;
    singles[LANE] = 2.0;
    barrier();
    wide_atomics();
    float_atomics();
}
