#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(constant_id = 0) const float SINGLE = 1.0;
layout(constant_id = 1) const float16_t HALF = 1.0hf;
layout(constant_id = 2) const double DOUBLE = 1.0lf;
layout(constant_id = 3) const bool FLAG = false;
layout(location = 0) out vec4 color;

void main() { color = vec4(SINGLE, HALF, DOUBLE * gl_FragCoord.x, FLAG); }
