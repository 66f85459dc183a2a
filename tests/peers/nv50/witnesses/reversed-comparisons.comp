#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Words { int a; uint u; int r[]; };
layout(binding = 1) uniform Given { int b, c; uint v, w; };

// Only the second operand can be in `c[]`, so Mesa turns these comparisons around.
void main() {
    r[0] = -int(b >= a);
    r[1] = -int(c < a);
    r[2] = -int(v >= u);
    r[3] = -int(w < u);
}

/* runs
[{"groups": [1, 1, 1], "buffers": {"0.0": [-1, -1, 9, 9, 9, 9], "0.1": [2, 2, 2, 2]},
  "expect": {"buffers": {"0.0": {"type": "i32", "words": [-1, -1, -1, 0, 0, -1]}}}},
 {"groups": [1, 1, 1], "buffers": {"0.0": [2, 2, 9, 9, 9, 9], "0.1": [2, 2, 2, 2]},
  "expect": {"buffers": {"0.0": {"type": "i32", "words": [2, 2, -1, 0, -1, 0]}}}},
 {"groups": [1, 1, 1], "buffers": {"0.0": [3, 1, 9, 9, 9, 9], "0.1": [2, 2, 2, 2]},
  "expect": {"buffers": {"0.0": {"type": "i32", "words": [3, 1, 0, -1, -1, 0]}}}}]
*/
