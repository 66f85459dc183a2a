// For a330 a420 a530 a630
layout(location = 0) in ivec4 m;
void main() {
    // A stride of three vectors takes a 24-bit multiply.
    gl_Position = vec4(turns[m.x & 3][1].xy, turns[m.y & 3][m.z & 1].z, turns[m.w & 3][2].x);
}
