// For a630
layout(location = 0) in vec4 a;
layout(location = 1) flat in uvec4 n;
layout(location = 0) out uvec4 fields;
layout(location = 1) out uvec4 joined;
void main() {
    fields = uvec4(n.x >> 11 & 31u, n.y << 3 & 2047u, n.z >> (n.x & 7u) & n.w, a.x < a.y);
    joined = uvec4(n.x >> 5 | n.y, n.z << 9 | n.w, n.y & 1023u | n.x, a.z < a.w);
}
