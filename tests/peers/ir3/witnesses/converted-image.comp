// For a420 a530 a630
layout(local_size_x = 2, local_size_y = 4) in;
layout(binding = 1, std430) buffer Results { vec4 results[]; };
layout(binding = 2, rgba32f) uniform readonly restrict highp image2D picture;
void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    results[at.x + 4 * at.y] = imageLoad(picture, at);
}
