#version 450
// The evaluation stage of the tessellated draws in pipelines.toml.
layout(MODES) in;
layout(location = 0) in vec4 passed[];
layout(location = 1) patch in vec4 whole;
layout(location = 0) out vec4 tint;

void main() {
    gl_Position = mix(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_TessCoord.x);
    tint = mix(passed[0], passed[1], gl_TessCoord.y) + whole;
#ifdef EXCHANGE
    tint *= float(gl_PrimitiveID) + gl_TessLevelOuter[0];
#endif
}
