// For a530 a630
layout(local_size_x = 8) in;
layout(binding = 1, std430) buffer Numbers { ivec4 numbers[]; };
shared mediump int tile[8];
void main() {
    uint own = gl_LocalInvocationID.x, at = gl_GlobalInvocationID.x;
    mediump ivec4 p = numbers[at] >> 26, x = p + p.yzwx;
    tile[own] = x.x + x.y;
    barrier();
    mediump int other = tile[7u - own] + x.z;
    mediump int chosen = x.x < x.y ? other : x.w;
    mediump float scaled = float(other) * 0.25;
    mediump int whole = int(scaled * scaled);
    numbers[at] = ivec4(max(chosen, x.z), max(~other, x.x), max(abs(other), x.y), max(whole >> 8, x.w));
}
