// For a330 a420 a530 a630
layout(binding = 1) uniform highp sampler2D flat_one;
layout(binding = 2) uniform highp sampler2DArray layered;
layout(binding = 3) uniform highp sampler3D solid;
layout(binding = 4) uniform highp samplerCube cube;
layout(binding = 5) uniform highp sampler2DShadow depths;
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 plain;
layout(location = 1) out vec4 levels;
layout(location = 2) out vec4 shapes;
layout(location = 3) out vec4 others;
void main() {
    plain = texture(flat_one, a.xy + b.zw) + texture(flat_one, a.zw, b.x);
    levels = textureLod(flat_one, b.xy, a.w) + textureGrad(flat_one, a.xy, b.xy * 0.2, b.zw * 0.2);
    shapes = texture(layered, a.xyz) + texture(solid, b.xyz) + texture(cube, a.yzw);
    others = textureLodOffset(flat_one, a.xy, b.w, ivec2(1, -2)) + texture(depths, vec3(b.xy, abs(a.z) * 0.4));
}
