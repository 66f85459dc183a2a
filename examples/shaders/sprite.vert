#version 450
// sprite.frag does not read `shade`, so --next drops it.

layout(set = 0, binding = 0) uniform Camera { mat4 transform; };

layout(location = 0) in vec4 position;
layout(location = 1) in vec2 corner;
layout(location = 0) out vec2 uv;
layout(location = 1) out float shade;

void main() {
    gl_Position = transform * position;
    uv = corner;
    shade = exp(-length(gl_Position.xyz));
}
