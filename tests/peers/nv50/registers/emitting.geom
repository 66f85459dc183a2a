#version 450
// The geometry stage of the draws in registers.toml, between draw.vert and draw.frag.
layout(INPUT) in;
layout(OUTPUT) out;
layout(location = 0) in vec4 given[];
#ifdef CAPTURE
layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out vec4 tint;
#else
layout(location = 0) out vec4 tint;
#endif
#ifdef DISTANCES
out float gl_ClipDistance[DISTANCES];
#endif
#ifdef BOUND
layout(binding = 0) uniform Scale { vec4 scale; };
layout(binding = 1) uniform sampler2D heights;
#endif

void main() {
    for (int at = 0; at < gl_in.length(); at++) {
        gl_Position = gl_in[at].gl_Position;
        tint = given[at];
#ifdef BOUND
        tint *= textureLod(heights, scale.xy, 1.0);
#endif
#ifdef LAYERED
        gl_Layer = at;
        gl_ViewportIndex = gl_PrimitiveIDIn;
#endif
#ifdef NUMBERED
        gl_PrimitiveID = gl_PrimitiveIDIn + 1;
#endif
#ifdef DISTANCES
        for (int i = 0; i < DISTANCES; i++) gl_ClipDistance[i] = tint.x + float(i + 1);
#endif
#ifdef SIZED
        gl_PointSize = tint.z;
#endif
        EmitVertex();
    }
}
