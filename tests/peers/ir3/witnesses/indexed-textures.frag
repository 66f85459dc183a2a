// For a330 a420 a530 a630
layout(binding = 1) uniform highp sampler2D first;
layout(binding = 2) uniform highp sampler2D pictures[3];
layout(location = 0) in vec4 a;
layout(location = 0) out vec4 sampled;
layout(location = 1) out vec4 fetched;
void main() {
    sampled = texture(first, a.xy + a.zw) + texture(pictures[indices[0].x], a.zw);
    fetched = texelFetch(pictures[indices[0].y], ivec2(abs(a.xy)), 0);
}
