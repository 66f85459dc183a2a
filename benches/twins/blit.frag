#version 450
// `record blit-fragment bgr1`
layout(binding = 0) uniform sampler2D source;
layout(location = 0) noperspective in vec2 where;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(texture(source, where).bgr, 1);
}
