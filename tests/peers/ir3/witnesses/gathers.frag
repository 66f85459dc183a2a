// For a530 a630
layout(binding = 1) uniform highp sampler2D picture;
layout(location = 0) in vec4 a;
layout(location = 0) out vec4 gathered;
void main() {
    gathered = textureGather(picture, a.xy, 1) + 2.0 * textureGather(picture, a.zw, 2) - textureGather(picture, a.yx, 3);
}
