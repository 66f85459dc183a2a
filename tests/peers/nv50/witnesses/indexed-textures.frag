#version 450
layout(binding = 0) uniform sampler2D pictures[3];
layout(binding = 1) uniform Given { int which; };
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 picked;
layout(location = 1) out vec4 gathered;

// A slot is a field of the instruction, so kshade makes this choice of an index that varies.
void main() {
    picked.x = which == 0 ? texture(pictures[0], place).x : texture(pictures[1], place).x;
    picked.y = texelFetch(pictures[2], ivec2(1, 0), 0).x;
    picked.z = textureOffset(pictures[2], place, ivec2(-1, 1)).x;
    picked.w = 0.0;
    gathered = textureGather(pictures[2], place - 0.125);
}

/* runs
[{"buffers": {"0.1": [1]}, "inputs": {"0": [0.625, 0.375, 0, 0]},
  "textures": {"0.0[0]": {"dim": "2D", "type": "f32", "size": [1, 1, 1], "texels": [10.0, 0, 0, 0]},
               "0.0[1]": {"dim": "2D", "type": "f32", "size": [1, 1, 1], "texels": [20.0, 0, 0, 0]},
               "0.0[2]": {"dim": "2D", "type": "f32", "size": [2, 2, 1],
                          "texels": [1.0, 0, 0, 0, 2.0, 0, 0, 0, 3.0, 0, 0, 0, 4.0, 0, 0, 0]}},
  "expect": {"outputs": {"0": {"words": [20.0, 2.0, 3.0]}, "1": {"words": [3.0, 4.0, 2.0, 1.0]}}}}]
*/
