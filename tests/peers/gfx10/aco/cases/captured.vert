#version 450
// Two feedback buffers that are not the first two, with gaps.
//: {"inputs": {"0": [1, 2, 3, 4]},
//:  "buffers": {"FEEDBACK[1]": [9, 9, 9, 9, 9, 9, 9], "FEEDBACK[3]": [9, 9, 9, 9, 9]},
//:  "expect": {"buffers": {"FEEDBACK[1]": {"type": "u32", "words": [9, 1, 2, 3, 4, 9, 9]},
//:                         "FEEDBACK[3]": {"type": "u32", "words": [5, 9, 4, 3, 9]}}}}
layout(location = 0) in uvec4 given;
layout(location = 0, xfb_buffer = 1, xfb_stride = 24, xfb_offset = 4) out uvec4 whole;
layout(location = 1, xfb_buffer = 3, xfb_offset = 0) out uint sum;
layout(location = 2, xfb_buffer = 3, xfb_offset = 8) out uvec2 reversed;

void main() {
    whole = given;
    sum = given.x + given.w;
    reversed = given.wz;
}
