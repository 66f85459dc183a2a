// For a420 a530 a630
// Until a texture is bound, Mesa takes each channel of an a4xx gather for red.
layout(binding = 1) uniform highp sampler2D picture;
layout(location = 0) in vec4 a;
layout(location = 0) out vec4 gathered;
void main() {
    gathered = textureGather(picture, a.xy + a.zw, 0);
}
