#version 450
// A texture with cut-out edges.

layout(set = 0, binding = 1) uniform sampler2D picture;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    color = texture(picture, uv);
    if (color.a < 0.5)
        discard;
}
