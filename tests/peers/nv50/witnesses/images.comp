#version 450
layout(local_size_x = 1) in;
layout(binding = 0, rgba8) uniform image2D bytes;
layout(binding = 1, r8ui) uniform uimage2D byte;
layout(binding = 2, r16ui) uniform uimage2D shorts;
layout(binding = 3, rg32f) uniform image2D pairs;
layout(binding = 4) uniform Given { int z; };

// For a constant zero, Mesa reads half of a register that it has not allocated, which the simulator refuses. There
// is no array, because Mesa's code takes the step between layers from a register that it has not written.
void main() {
    imageStore(bytes, ivec2(1, z), imageLoad(bytes, ivec2(z, 1)).wzyx);
    imageStore(byte, ivec2(z, 1), imageLoad(byte, ivec2(1, z)) + 1u);
    imageStore(shorts, ivec2(z, z), imageLoad(shorts, ivec2(1, z)) + 1u);
    imageStore(pairs, ivec2(1, z), imageLoad(pairs, ivec2(z, z)).yxzw);
}

/* runs
[{"groups": [1, 1, 1], "buffers": {"0.4": [0]},
  "images": {
    "0.0": {"dim": "2D", "type": "f32", "size": [2, 2, 1], "texels": [0, 0, 0, 0, 0, 0, 0, 0, 0.2, 0.4, 0.6, 1.0, 0, 0, 0, 0]},
    "0.1": {"dim": "2D", "type": "u32", "size": [2, 2, 1], "texels": [1, 0, 0, 1, 200, 0, 0, 1, 3, 0, 0, 1, 4, 0, 0, 1]},
    "0.2": {"dim": "2D", "type": "u32", "size": [2, 1, 1], "texels": [1, 0, 0, 1, 40000, 0, 0, 1]},
    "0.3": {"dim": "2D", "type": "f32", "size": [2, 1, 1], "texels": [1.5, 2.5, 0, 1.0, 0, 0, 0, 1.0]}},
  "expect": {"images": {
    "0.0": {"words": [0, 0, 0, 0, 1.0, 0.6, 0.4, 0.2, 0.2, 0.4, 0.6, 1.0, 0, 0, 0, 0]},
    "0.1": {"type": "u32", "words": [1, 0, 0, 1, 200, 0, 0, 1, 201, 0, 0, 1, 4, 0, 0, 1]},
    "0.2": {"type": "u32", "words": [40001, 0, 0, 1, 40000, 0, 0, 1]},
    "0.3": {"words": [1.5, 2.5, 0, 1.0, 2.5, 1.5, 0, 1.0]}}}}]
*/
