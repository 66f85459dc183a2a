#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Given { uvec4 four; uvec2 two; uint i, j; };
layout(binding = 1) buffer Results { uvec4 quad; uvec2 pair; uint word; };

void main() {
    uvec4 quads[40];
    uvec2 pairs[40];
    uint words[80];
    quads[i] = four;
    quads[j] = four.wzyx;
    pairs[i] = two;
    pairs[j] = two.yx;
    words[i] = 11u;
    words[j] = 12u;
    uint k = four.x;
    quad = quads[k];
    pair = pairs[k];
    word = words[k];
}

/* runs
[{"groups": [1, 1, 1], "buffers": {"0.0": [30, 2, 3, 4, 5, 6, 7, 30], "0.1": [0, 0, 0, 0, 0, 0, 0]},
  "expect": {"buffers": {"0.1": {"type": "u32", "words": [4, 3, 2, 30, 6, 5, 12]}}}},
 {"groups": [1, 1, 1], "buffers": {"0.0": [7, 2, 3, 4, 5, 6, 7, 30], "0.1": [0, 0, 0, 0, 0, 0, 0]},
  "expect": {"buffers": {"0.1": {"type": "u32", "words": [7, 2, 3, 4, 5, 6, 11]}}}}]
*/
