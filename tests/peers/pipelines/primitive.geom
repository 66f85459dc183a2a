#version 450
// The geometry stage of the draws in a family's registers.toml.
layout(INPUT) in;
layout(OUTPUT) out;
layout(location = 0) in vec4 given[];
layout(location = 0) out vec4 tint;

void main() {
    for (int at = 0; at < gl_in.length(); at++) {
        gl_Position = gl_in[at].gl_Position;
        tint = given[at];
#ifdef LAYERED
        gl_Layer = gl_InvocationID;
        gl_ViewportIndex = gl_PrimitiveIDIn;
#endif
        EmitVertex();
    }
}
