// For a330 a420 a530 a630
layout(location = 0) in vec4 a;
layout(location = 1) in ivec4 m;
layout(location = 0) out vec4 element;
void main() {
    float own[12];
    for (int at = 0; at < 12; at++) own[at] = a[at & 3] + float(at);
    own[m.x & 7] = a.y;
    element = vec4(own[m.y & 7], own[(m.z & 7) + 3], own[m.w & 3], a.x * reals[m.x & 15].x);
    gl_Position = reals[m.y & 15] * a.z + reals[(m.z & 3) * 3 + indices[0].x] + (reals[m.w & 7] + a.w);
}
