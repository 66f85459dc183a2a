#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_ARB_sparse_texture_clamp : require
#define LANE uint(gl_FragCoord.x)
#include "results.glsl"

//: {"buffers": {"0.0": [0]}, "textures": {"0.3": {"dim": "2D", "type": "f32", "size": [4, 1, 1],
//:     "texels": [0.1, 0, 0, 0, 0.2, 0, 0, 0, 0.3, 0, 0, 0, 0.4, 0, 0, 0],
//:     "mips": [[0.5, 0, 0, 0, 0.6, 0, 0, 0], [0.7, 0, 0, 0]]}}}
layout(binding = 3) uniform sampler2D picture;

void main() {
    // In the first texel, and half a texel from the next pixel's: the level is -1.
    vec2 at = vec2(gl_FragCoord.x / 8.0, 0.5), half_way = vec2(v(0.5), 0.0), still = vec2(0.0);
    float one = v(1.0);
    const ivec2 RIGHT = ivec2(1, 0);
    put(texture(picture, at).x); // = 0.1
    put(textureClampARB(picture, at, one).x); // = 0.5
    put(texture(picture, at, v(2.0)).x); // = 0.5
    put(textureClampARB(picture, at, one, v(0.25)).x); // = 0.5
    put(textureLod(picture, at, one).x); // = 0.5
    put(textureLod(picture, at, 0.0).x); // = 0.1
    put(textureGrad(picture, at, half_way, still).x); // = 0.5
    put(textureGradClampARB(picture, at, half_way / 2.0, still, one).x); // = 0.5
    put(textureOffset(picture, at, RIGHT).x); // = 0.2
    put(textureOffsetClampARB(picture, at, RIGHT, one).x); // = 0.6
    put(textureOffset(picture, at, RIGHT, v(2.0)).x); // = 0.6
    put(textureOffsetClampARB(picture, at, RIGHT, one, v(0.25)).x); // = 0.6
    put(textureLodOffset(picture, at, one, RIGHT).x); // = 0.6
    put(textureLodOffset(picture, at, 0.0, RIGHT).x); // = 0.2
    put(textureGradOffset(picture, at, half_way, still, RIGHT).x); // = 0.6
    put(textureGradOffsetClampARB(picture, at, half_way / 2.0, still, RIGHT, one).x); // = 0.6
    put(texelFetch(picture, ivec2(1, 0), v(1)).x); // = 0.6
    put(textureQueryLod(picture, 4.0 * at).x); // = 1.0
}
