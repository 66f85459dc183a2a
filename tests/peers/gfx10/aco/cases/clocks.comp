#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_ARB_shader_clock : require
#extension GL_EXT_shader_realtime_clock : require
#include "results.glsl"

//: {"buffers": {"0.0": [0]}}

// The shortest counter has 20 bits.
bool is_soon_after(uvec2 start, uvec2 end) { return ((end.x - start.x) & 0xfffffu) < 0x10000u; }

void main() {
    uvec2 cycles = clock2x32ARB(), time = clockRealtime2x32EXT();
    put(v(3u)); // = 3
    put(is_soon_after(cycles, clock2x32ARB())); // = 1
    put(is_soon_after(time, clockRealtime2x32EXT())); // = 1
}
