#version 450
// The fragment stage of the draws in pipelines.toml, whose macros choose the features.
#ifdef STENCIL
#extension GL_ARB_shader_stencil_export : require
#endif
#ifndef QUALIFIER
#define QUALIFIER
#endif
#ifndef COLOR
#define COLOR vec4
#endif

#ifdef NO_VARYINGS
const vec4 tint = vec4(0.25, 0.5, 0.75, 1.0);
#else
layout(location = 0) QUALIFIER in vec4 tint;
#endif
#ifdef SECOND
layout(location = 1) SECOND in vec4 second;
#endif
#ifdef MANY_VARYINGS
layout(location = 1) in vec4 many[10];
#endif
#ifdef SPARSE_VARYINGS
layout(location = 2) in float narrow;
layout(location = 7) in vec3 far;
#endif
#ifdef READ_CLIP
in float gl_ClipDistance[CLIP];
#endif

#ifndef NO_COLOR
layout(location = 0) out COLOR first_target;
#endif
#ifdef MORE_TARGETS
layout(location = 1) out vec2 narrow_target;
layout(location = 3) out vec4 far_target;
#endif
#ifdef DUAL_SOURCE
layout(location = 0, index = 1) out vec4 second_source;
#endif
#ifdef DEPTH_LAYOUT
layout(DEPTH_LAYOUT) out float gl_FragDepth;
#endif
#ifdef EARLY_TESTS
layout(early_fragment_tests) in;
#endif

#ifdef UNIFORMS
layout(binding = 2) uniform Material { vec4 base; vec4 lights[16]; };
#endif
#if defined(TEXTURE) || defined(FETCH)
layout(binding = 3) uniform sampler2D picture;
#endif
#ifdef TEXTURE
layout(binding = 4) uniform sampler2D detail;
#endif
#ifdef STORE
layout(binding = 5, std430) buffer Log { vec4 entries[]; };
#endif

void main() {
    vec4 color = tint;
#ifdef SECOND
    color *= second;
#endif
#ifdef MANY_VARYINGS
    for (int i = 0; i < 10; i++) color = color.yzwx * many[i];
#endif
#ifdef SPARSE_VARYINGS
    color *= vec4(far, narrow);
#endif
#ifdef INTERPOLATE_AT
    color += interpolateAtOffset(tint, color.xy) + interpolateAtSample(tint, 1) + interpolateAtCentroid(tint);
#endif
#ifdef READ
    color *= vec4(READ);
#endif
#ifdef READ_CLIP
    color *= gl_ClipDistance[1];
#endif
#ifdef POINTS
    color.xy *= gl_PointCoord;
#endif
#ifdef UNIFORMS
    color = color * base + lights[int(color.w) & 15];
#endif
#ifdef TEXTURE
    color = texture(detail, texture(picture, tint.xy).xy);
#endif
#ifdef FETCH
    color = texelFetch(picture, ivec2(color.xy), 0);
#endif
#ifdef LOOPS
    for (int round = 0; round < int(tint.w); round++) {
        if (color.x > 8.0) break;
        color = color.yzwx * 1.5;
    }
#endif
#ifdef SCRATCH
    float history[400];
    for (int i = 0; i < int(tint.w); i++) history[i] = color.x * float(i);
    color.x = history[int(tint.z)];
#endif
#ifdef DISCARD
    if (color.a < 0.5) discard;
#endif

#ifdef STORE
    entries[int(color.x)] = color;
#endif
#ifdef DEPTH
    gl_FragDepth = color.z;
#endif
#ifdef STENCIL
    gl_FragStencilRefARB = int(color.y);
#endif
#ifdef SAMPLE_MASK
    gl_SampleMask[0] = int(color.x);
#endif
#ifndef NO_COLOR
    first_target = COLOR(color);
#endif
#ifdef MORE_TARGETS
    narrow_target = color.zw * 2.0;
    far_target = color * 3.0;
#endif
#ifdef DUAL_SOURCE
    second_source = color * 2.0;
#endif
}
