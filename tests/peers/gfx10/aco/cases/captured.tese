#version 450
// The offset into the off-chip ring comes after stream-out's SGPRs.
//: {"patch_vertices": 2, "inputs": {"0": [1, 2, 3, 4, 5, 6, 7, 8]},
//:  "buffers": {"FEEDBACK[0]": [9, 9, 9], "FEEDBACK[2]": [9, 9]},
//:  "expect": {"buffers": {"FEEDBACK[0]": {"type": "u32", "words": [5, 6, 9]},
//:                         "FEEDBACK[2]": {"type": "u32", "words": [4, 9]}}}}
layout(quads, point_mode) in;
layout(location = 0) in vec4 given[];
layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out vec2 second;
layout(location = 1, xfb_buffer = 2, xfb_offset = 0) out float first;

void main() {
    second = given[1].xy;
    first = given[0].w;
}
