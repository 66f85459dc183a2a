// For a420 a530
#version 450
layout(binding = 1) uniform sampler2D picture;
layout(location = 0) in vec4 a;
layout(location = 0) out vec4 answers;
void main() {
    answers = vec4(floor(textureQueryLod(picture, a.xy).y), textureQueryLevels(picture), a.zw);
}
