// For a330 a420 a530 a630
layout(location = 0) in vec4 a;
layout(location = 0) out vec4 sum;
void main() {
    sum = a;
    for (int round = 0; round < indices[0].x + 3; round++) {
        if (sum.x > 1.0) break;
        if (sum.z < 0.0) {
            for (int inner = 0; inner != indices[0].y; inner++) sum = sum.yzwx * 0.5 + 0.25;
        } else {
            for (uint inner = 0u; inner < uint(indices[0].z); inner++) sum += sum.wxyz;
        }
    }
}
