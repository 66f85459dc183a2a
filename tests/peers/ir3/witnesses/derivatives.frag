// For a330 a420 a530 a630
layout(location = 0) in vec4 a;
layout(location = 0) out vec4 slopes;
void main() {
    slopes = vec4(dFdx(a.x), dFdy(a.y), dFdx(a.z), dFdy(a.w));
}
