#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Results { uint r[]; };
shared uint words[16];

// Mesa puts shared variables over the launch header, so the first words stay unused.
void main() {
    uint lane = gl_LocalInvocationID.x;
    words[8u + lane] = 10u * lane + 1u;
    words[12] = 0u;
    barrier();
    atomicAdd(words[12], words[11u - lane]);
    barrier();
    r[lane] = words[12] + words[8u + (lane ^ 1u)];
}

/* runs
[{"groups": [1, 1, 1], "buffers": {"0.0": [0, 0, 0, 0]},
  "expect": {"buffers": {"0.0": {"type": "u32", "words": [75, 65, 95, 85]}}}}]
*/
