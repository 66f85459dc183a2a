#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Given { vec4 x; vec4 y; int i; uint u; uint halves; };
layout(binding = 1) buffer Floats { float f[]; };
layout(binding = 2) buffer Integers { int n[]; };

void main() {
    f[0] = floor(x.x);
    f[1] = ceil(x.x);
    f[2] = trunc(x.x);
    f[3] = roundEven(x.y);
    f[4] = float(i);
    f[5] = float(u);
    f[6] = unpackHalf2x16(halves).x;
    f[7] = unpackHalf2x16(halves).y;
    f[8] = clamp(x.y, 0.0, 1.0);
    f[9] = clamp(x.x + x.z, 0.0, 1.0);
    f[10] = clamp(x.y * x.z, 0.0, 1.0);
    f[11] = clamp(x.x * x.w + x.z, 0.0, 1.0);
    f[12] = clamp(exp2(x.w), 0.0, 1.0);
    f[13] = -abs(x.y);
    n[0] = int(x.x);
    n[1] = int(uint(x.y));
    n[2] = int(floor(y.x));
    n[3] = int(ceil(y.y));
    n[4] = int(roundEven(y.z));
    n[5] = int(uint(roundEven(y.w)));
    n[6] = int(packHalf2x16(x.xy));
}

/* runs
[{"groups": [1, 1, 1],
  "buffers": {"0.0": [-1.75, 2.5, 0.75, 3.0, -1.25, 1.25, -3.5, 5.5, -7, 4026531840, 3238016000],
              "0.1": [9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9], "0.2": [9, 9, 9, 9, 9, 9, 9]},
  "expect": {"buffers": {
    "0.1": {"words": [-2.0, -1.0, -1.0, 2.0, -7.0, 4026531840.0, 0.25, -2.5, 1.0, 0.0, 1.0, 0.0, 1.0, -2.5]},
    "0.2": {"type": "i32", "words": [-1, 2, -2, 2, -4, 6, 1090567936]}}}}]
*/
