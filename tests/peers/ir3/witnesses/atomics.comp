// For a420 a530 a630
layout(local_size_x = 8) in;
layout(binding = 1, std430) buffer Results { uint results[]; };
void main() {
    uint id = gl_GlobalInvocationID.x, n = results[id], at = 128u + 8u * id, old = results[at + 7u];
    results[id] = atomicAdd(results[at], n) ^ atomicAnd(results[at + 1u], n);
    results[id + 16u] = atomicOr(results[at + 2u], n) + atomicXor(results[at + 3u], n);
    results[id + 32u] = atomicMin(results[at + 4u], n) - atomicMax(results[at + 5u], n);
    results[id + 48u] = atomicExchange(results[at + 6u], n) + atomicCompSwap(results[at + 7u], (id & 1u) == 0u ? old : n, id);
}
