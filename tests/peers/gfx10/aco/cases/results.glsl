// What the cases share. `s` hides a constant in a value that the lanes have in common, and `v` in one that may differ.
layout(binding = 0) readonly buffer Zero { uint zero; };
layout(binding = 1) writeonly buffer Words { uint result_words[]; };
layout(binding = 2) writeonly buffer Floats { float result_floats[]; };

#ifndef LANE
layout(local_size_x = 2) in;
#define LANE gl_LocalInvocationIndex
#endif

uint s(uint x) { return x ^ zero; }
int s(int x) { return int(s(uint(x))); }
float s(float x) { return uintBitsToFloat(s(floatBitsToUint(x))); }
uint v(uint x) { return x ^ LANE * zero; }
int v(int x) { return int(v(uint(x))); }
float v(float x) { return uintBitsToFloat(v(floatBitsToUint(x))); }

uint words_put = 0u, floats_put = 0u;
void put(uint x) { result_words[words_put++] = x; }
void put(int x) { put(uint(x)); }
void put(bool x) { put(x ? 1u : 0u); }
void put(uvec2 x) { put(x.x); put(x.y); }
void put(uvec3 x) { put(x.xy); put(x.z); }
void put(uvec4 x) { put(x.xy); put(x.zw); }
void put(float x) { result_floats[floats_put++] = x; }
void put(vec2 x) { put(x.x); put(x.y); }
void put(vec4 x) { put(x.xy); put(x.zw); }
