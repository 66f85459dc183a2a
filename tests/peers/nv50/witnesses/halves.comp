#version 450
layout(local_size_x = 1) in;
layout(binding = 0, rgba16f) uniform image2D halves;
layout(binding = 1) uniform Given { ivec2 from, to; };

void main() {
    imageStore(halves, to, imageLoad(halves, from).wzyx * 3.0);
}

/* runs
[{"groups": [1, 1, 1], "buffers": {"0.1": [0, 0, 1, 0]},
  "images": {"0.0": {"dim": "2D", "type": "f32", "size": [2, 1, 1], "texels": [0.25, -2.5, 100.0, 1.0, 0, 0, 0, 0]}},
  "expect": {"images": {"0.0": {"words": [0.25, -2.5, 100.0, 1.0, 3.0, 300.0, -7.5, 0.75]}}}}]
*/
