#version 450
// A vertex stage for draw.frag, whose outputs go to CAPTURE buffers.
layout(location = 0) in vec4 position;
#if CAPTURE == 1
layout(location = 0, xfb_buffer = 0, xfb_offset = 12, xfb_stride = STRIDE) out vec4 tint;
layout(location = 1, xfb_buffer = 0, xfb_offset = 0) out vec3 unread;
#else
layout(location = 0, xfb_buffer = 1, xfb_offset = 0) out vec4 tint;
layout(location = 1, xfb_buffer = 0, xfb_offset = 0) out vec3 unread;
#endif

void main() {
    gl_Position = position;
    tint = position * 0.5;
    unread = position.zyx * 3.0;
}
