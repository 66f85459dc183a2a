// For a330 a420 a530 a630
layout(binding = 1) uniform highp sampler2D picture;
layout(location = 0) in vec4 a;
void main() {
    gl_Position = textureGrad(picture, a.xy, a.zw * 0.2, a.wz * 0.2);
}
