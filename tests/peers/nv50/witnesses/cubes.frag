#version 450
layout(binding = 0) uniform samplerCube cube;
layout(binding = 1) uniform samplerCubeArray cubes;
layout(binding = 2) uniform sampler2DShadow depths;
layout(binding = 3) uniform Given { float level; };
layout(location = 0) in vec4 direction;
layout(location = 0) out vec4 faces;
layout(location = 1) out vec2 passed;

void main() {
    faces.x = texture(cube, direction.xyz).x;
    faces.y = textureLod(cube, direction.yzx, level).x;
    faces.z = texture(cube, direction.zxy, level).x;
    faces.w = textureLod(cubes, direction, level).x;
    passed = vec2(texture(depths, direction.xyz), texture(depths, direction.xzy));
}

/* runs
[{"buffers": {"0.3": [0.0]}, "inputs": {"0": [0.5, -4.0, 1.0, 1.0]},
  "textures": {
    "0.0": {"dim": "Cube", "type": "f32", "size": [1, 1, 6],
            "texels": [1.0, 0, 0, 0, 2.0, 0, 0, 0, 3.0, 0, 0, 0, 4.0, 0, 0, 0, 5.0, 0, 0, 0, 6.0, 0, 0, 0]},
    "0.1": {"dim": "CubeArray", "type": "f32", "size": [1, 1, 12],
            "texels": [1.0, 0, 0, 0, 2.0, 0, 0, 0, 3.0, 0, 0, 0, 4.0, 0, 0, 0, 5.0, 0, 0, 0, 6.0, 0, 0, 0,
                       7.0, 0, 0, 0, 8.0, 0, 0, 0, 9.0, 0, 0, 0, 10.0, 0, 0, 0, 11.0, 0, 0, 0, 12.0, 0, 0, 0]},
    "0.2": {"dim": "2D", "type": "f32", "size": [1, 1, 1], "texels": [0.5, 0, 0, 0]}},
  "expect": {"outputs": {"0": {"words": [4.0, 2.0, 6.0, 10.0]}, "1": {"words": [0.0, 1.0]}}}}]
*/
