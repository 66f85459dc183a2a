// For a530 a630
layout(location = 0) flat in ivec4 m;
layout(location = 0) out ivec4 numbers;
layout(location = 1) out uvec4 words;
layout(location = 2) out ivec4 compared;
void main() {
    mediump ivec4 p = m >> 28, q = m << 29 >> 29, x = p + q, y = p - q.yzwx;
    mediump uvec4 r = uvec4(m) >> 26, u = r + r.wzyx;
    numbers = ivec4(x.x * y.x, min(x.y, y.y), max(x.z, y.z), (x.w << 2) >> (y.w & 1));
    words = uvec4(min(u.x, u.y), max(u.z, u.w), (u.x | u.z) ^ (u.y & u.w), u.y >> 1);
    compared = ivec4(x.x < y.x, x.y >= y.y, x.z == y.z, x.w != y.w) + 2 * ivec4(u.x < u.y, u.z >= u.w, 0, 0);
}
