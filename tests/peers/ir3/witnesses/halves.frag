// For a530 a630
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 sums;
layout(location = 1) out vec4 functions;
layout(location = 2) out vec4 rounded;
layout(location = 3) out vec4 compared;
void main() {
    // Mesa widens an operation again unless its sources were computed as halves. These are exact.
    mediump vec4 p = floor(a * 8.0), q = floor(b * 2.0), x = p * 0.25, y = q + x.wzyx;
    sums = vec4(x.x + y.x, x.y * y.y, x.z * y.z + x.w, min(x.x, y.w) - max(x.y, y.z));
    functions = vec4(exp2(x.x), log2(abs(y.x) + 1.0), inversesqrt(abs(x.y) + 1.0), sqrt(abs(y.y)) + 1.0 / (x.z + 5.0));
    rounded = vec4(floor(x.x), ceil(x.y), trunc(x.z), roundEven(x.w));
    compared = vec4(x.x < y.x, x.y >= y.y, x.z == y.z, x.w != y.w);
    if (b.x > 0.0) compared = -abs(y);
}
