// For a420 a530 a630
layout(local_size_x = 8) in;
layout(binding = 1, std430) buffer Vectors { uvec4 vectors[]; };
void main() {
    uint id = gl_GlobalInvocationID.x;
    vectors[id] = vectors[id + 16u].wzyx + vectors[id + 32u].y;
    vectors[id + 48u].z = id * 3u + uint(vectors.length());
}
