// For a330 a420 a530 a630
layout(location = 0) in vec4 a;
layout(location = 0) out ivec4 compared;
layout(location = 1) out vec4 chosen;
void main() {
    // About half of these are NaN.
    vec4 roots = sqrt(a), whole = floor(a);
    compared = ivec4(a.x < a.y, a.z >= reals[0].x, whole.x == whole.y, whole.z != whole.w) + 2 * ivec4(isnan(roots));
    chosen = vec4(max(roots.x, a.y), min(roots.y, a.z), clamp(roots.z, 0.0, 1.0), a.x < 0.5 ? a.w : reals[1].y);
}
