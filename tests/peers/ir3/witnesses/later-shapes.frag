// For a420 a530 a630
layout(binding = 1) uniform highp sampler2DMS resolved;
layout(binding = 2) uniform highp samplerCubeArray cubes;
layout(binding = 3) uniform highp samplerBuffer row;
layout(location = 0) in vec4 a;
layout(location = 0) out vec4 one_sample;
layout(location = 1) out vec4 others;
void main() {
    one_sample = texelFetch(resolved, ivec2(abs(a.xy)), int(abs(a.z) * 2.0));
    others = texture(cubes, a) + texelFetch(row, int(abs(a.w) * 8.0)) + float(textureSize(row));
}
