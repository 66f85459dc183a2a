#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Given { int a, b; uint u, v; };
layout(binding = 1) buffer Results { int r[]; };

void main() {
    r[0] = min(a, b);
    r[1] = max(a, b);
    r[2] = int(min(u, v));
    r[3] = int(max(u, v));
    r[4] = abs(a);
    r[5] = a >> b;
    r[6] = int(u >> v);
    r[7] = a << b;
    r[8] = a * b;
    r[9] = a - b;
    r[10] = 100 - a;
    r[11] = (a ^ b) | (~a & 64);
    r[12] = -int(a < b);
    r[13] = -int(a >= b);
    r[14] = -int(u < v);
    r[15] = -int(u >= v);
    r[16] = -int(a == b);
    r[17] = -int(u != v);
    r[18] = -int(a > 2);
    r[19] = -int(a <= 3);
    r[20] = -int(u > 4u);
    r[21] = -int(u <= 5u);
}

/* runs
[{"groups": [1, 1, 1],
  "buffers": {"0.0": [-20, 3, 4294967280, 4], "0.1": [9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9]},
  "expect": {"buffers": {"0.1": {"type": "i32", "words":
    [-20, 3, 4, -16, 20, -3, 268435455, -160, -60, -23, 120, -17, -1, 0, 0, -1, 0, -1, 0, -1, -1, 0]}}}},
 {"groups": [1, 1, 1],
  "buffers": {"0.0": [5, 5, 2, 2], "0.1": [9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9]},
  "expect": {"buffers": {"0.1": {"type": "i32", "words":
    [5, 5, 2, 2, 5, 0, 0, 160, 25, 0, 95, 64, 0, -1, 0, -1, -1, 0, -1, 0, 0, -1]}}}}]
*/
