// For a330 a420 a530 a630
layout(location = 0) in vec4 a;
layout(location = 0) out vec4 kept;
void main() {
    if (fract(a.x * 8.0) > 0.5) discard;
    kept = a;
}
