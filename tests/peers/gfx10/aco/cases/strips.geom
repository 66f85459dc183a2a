#version 450
// A strip of two triangles, one that is cut short, and a whole one.
//: {"inputs": {"0": [0, 0, 0, 0]},
//:  "buffers": {"FEEDBACK[0]": [99, 99, 99, 99, 99, 99, 99, 99, 99, 99]},
//:  "expect": {"buffers": {"FEEDBACK[0]": {"type": "u32", "words": [0, 1, 2, 1, 3, 2, 6, 7, 8, 99]}}}}
layout(points) in;
layout(triangle_strip, max_vertices = 9) out;
layout(location = 0) in vec4 given[];
layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out uint number;

void main() {
    for (uint at = floatBitsToUint(given[0].x); at < 9; at++) {
        number = at;
        EmitVertex();
        if (at == 3 || at == 5)
            EndPrimitive();
    }
}
