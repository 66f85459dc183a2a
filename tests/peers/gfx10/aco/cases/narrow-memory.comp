#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#include "results.glsl"

//: {"buffers": {"0.0": [0], "0.3": [0, 0, 0, 0], "0x7f0000": [0, 0, 0, 0]}}
struct Narrow { uint8_t bytes[4]; uint16_t halves[4]; };
layout(binding = 3) coherent buffer Bound { Narrow bound; };
layout(buffer_reference) coherent buffer Raw { Narrow it; };
shared Narrow tile;

// The last store is of a high half.
#define COPY(place) \
    place.bytes[v(1u)] = uint8_t(v(0x1f1u)); place.halves[v(0u)] = uint16_t(v(0x1f234u)); \
    place.halves[v(3u)] = unpackUint2x16(v(0x87650001u)).y; \
    memoryBarrier(); barrier(); \
    put(uint(place.bytes[v(5u) - 4u])); put(uint(place.halves[v(6u) - 6u])); put(uint(place.halves[v(7u) - 4u]));

void main() {
    COPY(bound) // = 0xf1, 0xf234, 0x8765
    COPY(Raw(uvec2(v(0x7f0000u), 0)).it) // = 0xf1, 0xf234, 0x8765
    COPY(tile) // = 0xf1, 0xf234, 0x8765
}
