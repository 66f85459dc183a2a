// For a330 a420 a530 a630
layout(location = 0) in vec4 a;
layout(location = 1) flat in uvec4 n;
layout(location = 0) out uvec4 counted;
layout(location = 1) out ivec4 converted;
layout(location = 2) out vec4 reals_again;
layout(location = 3) out uvec4 others;
void main() {
    counted = uvec4(bitCount(n.x), findMSB(n.y >> (n.x & 31u)), findLSB(n.z & 6u), bitfieldReverse(n.w));
    converted = ivec4(a.x * 9.0, uint(abs(a.y) * 9.0), ~n.x, (n.y & 1u) != (n.z & 1u));
    reals_again = vec4(float(n.x), float(int(n.y)), float(n.z >> 8), float(n.w & 255u));
    others = uvec4(a.z < a.w, gl_FrontFacing, 5u, indices[1].x);
}
