// For a630
layout(location = 0) in vec4 a;
layout(location = 0) out vec4 sum;
// A loop keeps its branch.
void stir(int rounds) {
    for (int round = 0; round <= rounds; round++) sum = sum.yzwx * 0.5 + 1.0;
}
void main() {
    bvec4 is = greaterThan(a, reals[0]), other = lessThan(a, reals[1]);
    sum = a;
    if (any(is.xy)) stir(indices[0].x);
    if (all(is.zw)) stir(indices[0].y);
    if (!any(other.xy)) stir(indices[0].z);
    if (all(bvec3(any(is.xz), any(other.zw), any(is.yw)))) stir(indices[0].w);
    if (any(bvec2(all(is.xw), all(other.yz)))) stir(indices[1].x);
    for (int round = 0; round < indices[1].y + 3; round++) {
        if (sum.x > 1.9 && sum.y < 1.9) break;
        if (sum.z < 0.0 || sum.y > 0.5) {
            for (int inner = 0; inner != indices[1].z; inner++) sum = sum.yzwx * 0.5 + 0.25;
        } else {
            for (uint inner = 0u; inner < uint(indices[1].w); inner++) sum += sum.wxyz;
        }
    }
}
