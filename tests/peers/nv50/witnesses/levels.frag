#version 450
layout(binding = 0) uniform sampler2D levels;
layout(binding = 1) uniform Given { float level; float bias; vec2 gradient; };
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 sampled;
layout(location = 1) out vec4 queried;

// The place moves two texels of the first level a pixel, and each texel holds its level plus one.
void main() {
    sampled.x = texture(levels, place).x;
    sampled.y = texture(levels, place, bias).x;
    sampled.z = textureLod(levels, place, level).x;
    sampled.w = textureGrad(levels, place, gradient, gradient.yx).x;
    queried = vec4(textureQueryLod(levels, place).y, textureSize(levels, 1).x, dFdx(place.x), abs(dFdy(place.y)));
}

/* runs
[{"buffers": {"0.1": [0.0, 1.0, 1.0, 0.0]},
  "varyings": {"0": [0.25, 0.25, 0, 0, 0.75, 0.25, 0, 0, 0.25, 0.75, 0, 0]},
  "barycentrics": {"perspective": {"dx": [1, 0], "dy": [0, 1]}},
  "textures": {"0.0": {"dim": "2D", "type": "f32", "size": [4, 1, 1],
    "texels": [1.0, 0, 0, 0, 1.0, 0, 0, 0, 1.0, 0, 0, 0, 1.0, 0, 0, 0], "mips": [[2.0, 0, 0, 0, 2.0, 0, 0, 0], [3.0, 0, 0, 0]]}},
  "expect": {"outputs": {"0": {"words": [2.0, 3.0, 1.0, 3.0]}, "1": {"words": [1.0, 2.0, 0.5, 0.5], "abs": 1e-5}}}}]
*/
