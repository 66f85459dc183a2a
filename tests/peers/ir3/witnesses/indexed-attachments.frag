// For turnip
#version 450
// Only here does Mesa put a texture's slot in a register beside another number for the sampler, which shows their order.
layout(input_attachment_index = 0, binding = 1) uniform highp subpassInput attachments[3];
layout(location = 0) out vec4 loaded;
void main() {
    loaded = subpassLoad(attachments[indices[0].x]);
}
