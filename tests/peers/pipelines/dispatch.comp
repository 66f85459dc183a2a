#version 450
// The dispatches in pipelines.toml, whose macros choose the features.
#ifdef SUBGROUP
#extension GL_ARB_shader_group_vote : require
#endif
#ifndef SIZE
#define SIZE local_size_x = 64
#endif
layout(SIZE) in;

layout(binding = 0, std430) buffer Data { uint words[]; };
#ifdef UNIFORMS
layout(binding = 1) uniform Table { uvec4 rows[200]; };
#endif
#ifdef IMAGE
layout(binding = 2, rgba8) uniform image2D canvas;
#endif
#ifdef TEXTURE
layout(binding = 3) uniform sampler2D picture;
#endif
#ifdef SHARED
shared uint tile[SHARED];
#endif

#define TIMES_8(step) step step step step step step step step

void main() {
    uint index = gl_GlobalInvocationID.x, word = words[index];
#ifdef READ
    uvec3 read = READ;
    word += read.x + 3u * read.y + 5u * read.z;
#endif
#ifdef UNIFORMS
    word += rows[word % 200u].x + rows[199].w;
#endif
#ifdef IMAGE
    imageStore(canvas, ivec2(index, 0), imageLoad(canvas, ivec2(word, 1)));
#endif
#ifdef TEXTURE
    word += uint(textureLod(picture, vec2(word), 0.0).x);
#endif
#ifdef SHARED
    tile[gl_LocalInvocationIndex] = word;
    barrier();
    word = atomicAdd(tile[word % uint(SHARED)], 1u);
#endif
#ifdef SUBGROUP
    word += uint(anyInvocationARB(word > 7u));
#endif
#ifdef SCRATCH
    uint history[300];
    for (uint i = 0u; i < word; i++) history[i] = word * i;
    word = history[index];
#endif
#ifdef LONG
    TIMES_8(TIMES_8(TIMES_8(word = (word ^ word >> 3) + index;)))
#endif
    words[index] = word + 1u;
}
