#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Given { float a, b; };
layout(binding = 1) buffer Results { int r[]; };

void main() {
    r[0] = -int(a < b);
    r[1] = -int(a >= b);
    r[2] = -int(a == b);
    r[3] = -int(a != b);
    r[4] = -int(a > 1.0);
    r[5] = -int(a <= 2.0);
    r[6] = floatBitsToInt(min(a, b));
    r[7] = floatBitsToInt(max(a, b));
}

/* runs
[{"groups": [1, 1, 1], "buffers": {"0.0": [-3.0, 0.5], "0.1": [9, 9, 9, 9, 9, 9, 9, 9]},
  "expect": {"buffers": {"0.1": {"type": "i32", "words": [-1, 0, 0, -1, 0, -1, -3.0, 0.5]}}}},
 {"groups": [1, 1, 1], "buffers": {"0.0": [2.0, 2.0], "0.1": [9, 9, 9, 9, 9, 9, 9, 9]},
  "expect": {"buffers": {"0.1": {"type": "i32", "words": [0, -1, -1, 0, -1, -1, 2.0, 2.0]}}}},
 {"groups": [1, 1, 1], "buffers": {"0.0": [2143289344, 2.0], "0.1": [9, 9, 9, 9, 9, 9, 9, 9]},
  "expect": {"buffers": {"0.1": {"type": "i32", "words": [0, 0, 0, -1, 0, 0]}}}}]
*/
