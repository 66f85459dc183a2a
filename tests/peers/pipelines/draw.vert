#version 450
// The vertex stage of the draws in pipelines.toml, whose macros choose the features.
#if defined(LAYER) || defined(VIEWPORT)
#extension GL_ARB_shader_viewport_layer_array : require
#endif
#ifdef DRAW_PARAMETERS
#extension GL_ARB_shader_draw_parameters : require
#endif
#ifndef VULKAN
#define gl_VertexIndex gl_VertexID
#define gl_InstanceIndex gl_InstanceID
#endif
#ifndef QUALIFIER
#define QUALIFIER
#endif

#ifdef NO_ATTRIBUTES
#define position vec4(gl_VertexIndex & 1, gl_VertexIndex >> 1, 0.5, 1.0)
#else
layout(location = 0) in vec4 position;
#endif
#ifdef MORE_ATTRIBUTES
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 coordinates;
layout(location = 3) in float weight;
layout(location = 4) in mat4 transform;
#endif

#ifndef NO_VARYINGS
layout(location = 0) QUALIFIER out vec4 tint;
#endif
#ifdef SECOND
layout(location = 1) SECOND out vec4 second;
#endif
#ifdef MANY_VARYINGS
layout(location = 1) out vec4 many[10];
#endif
#ifdef SPARSE_VARYINGS
layout(location = 2) out float narrow;
layout(location = 3) out vec4 unread;
layout(location = 7) out vec3 far;
#endif
#ifdef CLIP
out float gl_ClipDistance[CLIP];
#endif
#ifdef CULL
out float gl_CullDistance[CULL];
#endif

#ifdef UNIFORMS
layout(binding = 0) uniform Camera { mat4 view; vec4 bones[32]; };
#endif
#if defined(PUSH_CONSTANTS) && defined(VULKAN)
layout(push_constant) uniform Push { vec4 shift; };
#elif defined(PUSH_CONSTANTS)
uniform vec4 shift;
#endif
#ifdef VERTEX_TEXTURE
layout(binding = 1) uniform sampler2D heights;
#endif

void main() {
    vec4 place = position;
#ifdef MORE_ATTRIBUTES
    place = transform * place + vec4(normal, weight) * coordinates.xyxy;
#endif
#ifdef INDICES
    place.xy += vec2(gl_VertexIndex, gl_InstanceIndex);
#endif
#ifdef DRAW_PARAMETERS
    place.xyz += vec3(gl_BaseVertexARB, gl_BaseInstanceARB, gl_DrawIDARB);
#endif
#ifdef UNIFORMS
    place = view * place + bones[int(place.w) & 31];
#endif
#ifdef PUSH_CONSTANTS
    place += shift;
#endif
#ifdef VERTEX_TEXTURE
    place += textureLod(heights, place.xy, 1.0);
#endif
#ifdef LOOPS
    for (int round = 0; round < int(position.w); round++) {
        if (place.x > 8.0) break;
        place = place.yzwx * 1.5;
    }
#endif
#ifdef SCRATCH
    float history[300];
    for (int i = 0; i < int(position.w); i++) history[i] = place.x * float(i);
    place.x = history[int(position.z)];
#endif
    gl_Position = place;

#ifndef NO_VARYINGS
    tint = place * 0.5;
#endif
#ifdef SECOND
    second = place * 0.25;
#endif
#ifdef MANY_VARYINGS
    for (int i = 0; i < 10; i++) many[i] = place * float(i + 3);
#endif
#ifdef SPARSE_VARYINGS
    narrow = place.x * 3.0;
    unread = place * 5.0;
    far = place.zyx * 7.0;
#endif
#ifdef CLIP
    for (int i = 0; i < CLIP; i++) gl_ClipDistance[i] = place.x + float(i + 1);
#endif
#ifdef CULL
    for (int i = 0; i < CULL; i++) gl_CullDistance[i] = place.y + float(i + 1);
#endif
#ifdef POINTS
    gl_PointSize = place.z + 2.0;
#endif
#ifdef LAYER
    gl_Layer = int(place.z);
#endif
#ifdef VIEWPORT
    gl_ViewportIndex = int(place.w);
#endif
}
