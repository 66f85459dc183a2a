#version 450
// `record fill 7`
layout(local_size_x = 64) in;
layout(push_constant) uniform Job { uint count; };
layout(binding = 0) buffer Target { uint words[]; };

void main() {
    if (gl_GlobalInvocationID.x < count)
        words[gl_GlobalInvocationID.x] = 7;
}
