#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_spirv_intrinsics : require
#include "results.glsl"

//: {"buffers": {"0.0": [0]}}

// Halves round toward zero. ACO leaves that mode for OpQuantizeToF16, and must come back to it.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4468], 4463, 16);
spirv_instruction(id = 116) float quantize(float x);

void main() {
    float16_t large = float16_t(quantize(v(1024.0)));
    put(float(large + float16_t(v(0.75)))); // = 1024.0
    put(float(-large - float16_t(v(1.75)))); // = -1025.0
}
