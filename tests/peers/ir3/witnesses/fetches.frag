// For a330 a420 a530 a630
layout(binding = 1) uniform highp usampler2D words;
layout(binding = 2) uniform highp isampler2DArray layered;
layout(binding = 3) uniform highp sampler3D solid;
layout(location = 0) flat in ivec4 m;
layout(location = 0) out uvec4 fetched;
layout(location = 1) out ivec4 layer;
layout(location = 2) out ivec4 sizes;
void main() {
    fetched = texelFetch(words, m.xy & 1, m.z & 1) ^ texelFetch(words, m.zw & 3, 0);
    layer = texelFetch(layered, m.xyz & 1, m.w & 1);
    sizes = ivec4(textureSize(layered, m.x & 1), textureSize(solid, m.y & 1).z);
}
