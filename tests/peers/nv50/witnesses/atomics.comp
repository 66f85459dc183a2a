#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Unsigned { uint u[8]; };
layout(binding = 1) buffer Signed { int s[2]; };
layout(binding = 2) buffer Old { uint old[]; };

void main() {
    old[0] = atomicAdd(u[0], 5u);
    old[1] = atomicMin(u[1], 4294967295u);
    old[2] = atomicMax(u[2], 4294967295u);
    old[3] = atomicAnd(u[3], 6u);
    old[4] = atomicOr(u[4], 6u);
    old[5] = atomicXor(u[5], 6u);
    old[6] = atomicExchange(u[6], 6u);
    old[7] = atomicCompSwap(u[7], 12u, 3u);
    old[8] = uint(atomicMin(s[0], -1));
    old[9] = uint(atomicMax(s[1], -1));
}

/* runs
[{"groups": [1, 1, 1],
  "buffers": {"0.0": [12, 12, 12, 12, 12, 12, 12, 12], "0.1": [7, 7], "0.2": [0, 0, 0, 0, 0, 0, 0, 0, 0, 0]},
  "expect": {"buffers": {"0.0": {"type": "u32", "words": [17, 12, -1, 4, 14, 10, 6, 3]},
                         "0.1": {"type": "i32", "words": [-1, 7]},
                         "0.2": {"type": "u32", "words": [12, 12, 12, 12, 12, 12, 12, 12, 7, 7]}}}}]
*/
