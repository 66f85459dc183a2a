#version 450
// A geometry stage with three streams, whose vertices have three sizes.
layout(triangles) in;
layout(points, max_vertices = 5) out;
layout(location = 0) in vec4 given[];
layout(location = 0, stream = 0) out vec4 tint;
layout(location = 1, stream = 1, xfb_buffer = 1, xfb_offset = 0) out vec3 three;
layout(location = 2, stream = 3, xfb_buffer = 2, xfb_offset = 4) out vec2 two;

void main() {
    gl_Position = gl_in[0].gl_Position;
    tint = given[0];
    EmitStreamVertex(0);
    three = given[1].xyz;
    EmitStreamVertex(1);
    two = given[2].zw;
    EmitStreamVertex(3);
}
