// For a530 a630
layout(local_size_x = 8) in;
layout(binding = 1, std430) buffer Vectors { uvec4 vectors[]; };
void main() {
    uint id = gl_GlobalInvocationID.x;
    uvec4 own[32];
    uint words[128];
    for (int at = 0; at < 32 + indices[0].x; at++) own[at & 31] = vectors[32 + at] + id;
    for (int at = 0; at < 128 + indices[0].y; at++) words[at & 127] = id * uint(at);
    vectors[id] = own[vectors[id].x & 31u] + words[vectors[id].y & 127u];
}
