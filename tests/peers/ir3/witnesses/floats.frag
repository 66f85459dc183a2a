// For a330 a420 a530 a630
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 rounded;
layout(location = 1) out vec4 functions;
layout(location = 2) out vec4 modified;
layout(location = 3) out vec4 vectors;
void main() {
    rounded = vec4(floor(a.x), ceil(a.y), trunc(a.z), roundEven(a.w));
    functions = vec4(1.0 / a.x + sqrt(abs(a.y)), inversesqrt(abs(b.x)), exp2(-b.y) + log2(abs(b.z)), sin(b.w) - cos(a.z));
    modified = vec4(min(a.x, -b.x) * 4.0, clamp(a.y + b.y, 0.0, 1.0), clamp(a.z * b.z - a.w, 0.0, 1.0), -abs(b.w));
    vectors = max(a, b) * reals[0] + reals[1];
}
