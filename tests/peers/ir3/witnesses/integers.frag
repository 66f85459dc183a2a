// For a330 a420 a530 a630
layout(location = 0) flat in ivec4 m;
layout(location = 1) flat in uvec4 n;
layout(location = 0) out ivec4 sums;
layout(location = 1) out ivec4 extremes;
layout(location = 2) out ivec4 bits;
layout(location = 3) out ivec4 compared;
void main() {
    sums = ivec4(m.x + m.y, m.z - m.w, m.x * m.z, abs(m.y) + 7) + indices[0];
    extremes = ivec4(min(m.x, m.y), max(m.z, m.w), min(n.x, n.y), max(n.z, n.w));
    bits = ivec4(m.x << (m.y & 31), m.z >> (m.w & 31), n.x >> (n.y & 31u), (n.z | n.w) ^ (n.x & n.y));
    compared = ivec4(m.x < m.y, m.z >= m.w, n.x < n.y, n.z >= n.w) + 2 * ivec4(equal(m & 1, ivec4(n & 1u)));
}
