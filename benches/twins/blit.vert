#version 450
// `record blit-vertex 0`
layout(push_constant) uniform Job { vec4 rectangle; };
layout(location = 0) out vec2 where;

void main() {
    vec2 corner = vec2(uvec2(gl_VertexIndex << 1, gl_VertexIndex) & 2);
    gl_Position = vec4(corner * 2 - 1, 0, 1);
    where = corner * rectangle.zw + rectangle.xy;
}
