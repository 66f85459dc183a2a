// For a330 a420 a530
#version 450
layout(location = 0) in vec4 a;
layout(location = 0) out vec4 slopes;
void main() {
    slopes = vec4(dFdxFine(a.x * a.y), dFdyFine(a.z * a.w), dFdxCoarse(a.y), dFdyCoarse(a.w));
}
