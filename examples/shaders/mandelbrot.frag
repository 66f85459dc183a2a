#version 450
// A loop that lanes leave at different times.

layout(constant_id = 0) const int ROUNDS = 48;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec2 c = uv * 3.0 - vec2(2.2, 1.5);
    vec2 z = vec2(0.0);
    int rounds = 0;
    while (rounds < ROUNDS && dot(z, z) < 4.0) {
        z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
        rounds++;
    }
    float heat = rounds == ROUNDS ? 0.0 : sqrt(float(rounds) / float(ROUNDS));
    color = vec4(heat, heat * heat, 0.6 * heat * (1.0 - heat), 1.0);
}
