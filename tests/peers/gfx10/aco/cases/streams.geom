#version 450
// Three streams with vertices of three sizes, from more invocations than the ring interleaves. The last buffer fills up.
//: {"inputs": {"0": [1, 2, 3, 4]},
//:  "buffers": {"FEEDBACK[0]": [9, 9, 9, 9, 9], "FEEDBACK[1]": [9, 9, 9, 9, 9, 9, 9], "FEEDBACK[2]": [9, 9, 9, 9, 9, 9, 9]},
//:  "expect": {"buffers": {"FEEDBACK[0]": {"type": "u32", "words": [1, 101, 18, 118, 9]},
//:                         "FEEDBACK[1]": {"type": "u32", "words": [2, 3, 4, 19, 20, 21, 9]},
//:                         "FEEDBACK[2]": {"type": "u32", "words": [4, 3, 3, 4, 21, 20, 9]}}}}
layout(points, invocations = 18) in;
layout(points, max_vertices = 6) out;
layout(location = 0) in vec4 given[];
layout(location = 0, stream = 0, xfb_buffer = 0, xfb_offset = 0) out uint one;
layout(location = 1, stream = 1, xfb_buffer = 1, xfb_offset = 0) out uvec3 three;
layout(location = 2, stream = 3, xfb_buffer = 2, xfb_offset = 0) out uvec2 two;

void main() {
    if (gl_InvocationID % 17 != 0)
        return;
    uvec4 own = floatBitsToUint(given[0]) + gl_InvocationID;
    one = own.x;
    EmitStreamVertex(0);
    two = own.wz;
    EmitStreamVertex(3);
    three = own.yzw;
    EmitStreamVertex(1);
    one = own.x + 100;
    EmitStreamVertex(0);
    two = own.zw;
    EmitStreamVertex(3);
}
