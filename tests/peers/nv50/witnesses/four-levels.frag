#version 450
layout(binding = 0) uniform sampler2D levels;
layout(location = 0) in float level;
layout(location = 0) out float sampled;

// Each lane of the quad has a level of its own, and each texel holds its level plus one.
void main() {
    sampled = textureLod(levels, vec2(0.5), level).x;
}

/* runs
[{"varyings": {"0": [1.0, 0, 0, 0, 2.0, 0, 0, 0, 3.0, 0, 0, 0]},
  "barycentrics": {"perspective": {"dx": [1, 0], "dy": [0, 1]}},
  "textures": {"0.0": {"dim": "2D", "type": "f32", "size": [4, 1, 1],
    "texels": [1.0, 0, 0, 0, 1.0, 0, 0, 0, 1.0, 0, 0, 0, 1.0, 0, 0, 0], "mips": [[2.0, 0, 0, 0, 2.0, 0, 0, 0], [3.0, 0, 0, 0]]}},
  "expect": {"outputs": {"0": {"words": [2.0]}}}}]
*/
