// For a330 a420 a530 a630
// The uniforms are LARGE, so they are loaded from memory.
layout(location = 0) in ivec4 m;
layout(location = 0) out vec4 element;
void main() {
    element = reals[m.x & 511] + reals[(m.y & 511) + 5].z;
    gl_Position = reals[m.z & 511].yzwx + float(indices[0].x) + reals[m.w & 511].w;
}
