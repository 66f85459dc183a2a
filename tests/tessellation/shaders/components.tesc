#version 450
// Each invocation writes one component of a patch output, and one level. Build: glslang -V -o components.tesc.spv
layout(vertices = 2) out;
layout(location = 0) in uvec4 chosen[];
layout(location = 0) patch out uvec4 gathered;

void main() {
    gathered[chosen[gl_InvocationID].x] = chosen[gl_InvocationID].y;
    gl_TessLevelOuter[gl_InvocationID] = float(chosen[gl_InvocationID].z);
}
