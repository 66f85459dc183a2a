#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_ARB_sparse_texture_clamp : require
#define LANE uint(gl_FragCoord.x)
#include "results.glsl"

//: {"buffers": {"0.0": [0]}, "textures": {"0.3": {"dim": "2D", "type": "f32", "size": [4, 1, 1],
//:     "texels": [0.1, 0, 0, 0, 0.2, 0, 0, 0, 0.3, 0, 0, 0, 0.4, 0, 0, 0],
//:     "mips": [[0.5, 0, 0, 0, 0.6, 0, 0, 0], [0.7, 0, 0, 0]]}}}
layout(binding = 3) uniform sampler2DShadow depths;

// The comparison passes just below `texel`, and fails just above.
#define READS(texel, lookup) { \
    vec3 place = vec3(at, texel - 0.05); float below = lookup; place.z += 0.1; put(below - lookup); }

void main() {
    // In the first texel, and half a texel from the next pixel's: the level is -1.
    vec2 at = vec2(gl_FragCoord.x / 8.0, 0.5), half_way = vec2(v(0.5), 0.0), still = vec2(0.0);
    float one = v(1.0);
    const ivec2 RIGHT = ivec2(1, 0);
    READS(0.1, texture(depths, place)) // = 1.0
    READS(0.5, textureClampARB(depths, place, one)) // = 1.0
    READS(0.5, texture(depths, place, v(2.0))) // = 1.0
    READS(0.5, textureClampARB(depths, place, one, v(0.25))) // = 1.0
    READS(0.5, textureLod(depths, place, one)) // = 1.0
    READS(0.1, textureLod(depths, place, 0.0)) // = 1.0
    READS(0.5, textureGrad(depths, place, half_way, still)) // = 1.0
    READS(0.5, textureGradClampARB(depths, place, half_way / 2.0, still, one)) // = 1.0
    READS(0.2, textureOffset(depths, place, RIGHT)) // = 1.0
    READS(0.6, textureOffsetClampARB(depths, place, RIGHT, one)) // = 1.0
    READS(0.6, textureOffset(depths, place, RIGHT, v(2.0))) // = 1.0
    READS(0.6, textureOffsetClampARB(depths, place, RIGHT, one, v(0.25))) // = 1.0
    READS(0.6, textureLodOffset(depths, place, one, RIGHT)) // = 1.0
    READS(0.2, textureLodOffset(depths, place, 0.0, RIGHT)) // = 1.0
    READS(0.6, textureGradOffset(depths, place, half_way, still, RIGHT)) // = 1.0
    READS(0.6, textureGradOffsetClampARB(depths, place, half_way / 2.0, still, RIGHT, one)) // = 1.0
}
