#version 450
// The control stage of the tessellated draws in pipelines.toml.
layout(vertices = VERTICES) out;
layout(location = 0) in vec4 given[];
layout(location = 0) out vec4 passed[];
layout(location = 1) patch out vec4 whole;

void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    passed[gl_InvocationID] = given[gl_InvocationID] + given[0];
#ifdef EXCHANGE
    barrier();
    whole = passed[1] * float(gl_PrimitiveID);
#else
    whole = given[1];
#endif
    for (int i = 0; i < 4; i++) gl_TessLevelOuter[i] = given[0][i];
    for (int i = 0; i < 2; i++) gl_TessLevelInner[i] = given[1][i];
}
