// For a420 a530 a630
layout(local_size_x = 8) in;
layout(binding = 1, std430) buffer Results { uint results[]; };
shared uint words[64];
shared int numbers[16];
shared uvec4 vectors[8];
void main() {
    uint id = gl_GlobalInvocationID.x, own = gl_LocalInvocationID.x, n = results[id], at = 8u * own, old = ~n;
    for (uint word = 0u; word < 8u; word++) words[at + word] = word == 7u ? old : results[128u + at + word];
    numbers[own] = numbers[own + 8u] = int(results[256u + id]);
    vectors[own] = uvec4(id, n, at, old);
    memoryBarrierShared();
    barrier();
    results[id] = atomicAdd(words[at], n) ^ atomicAnd(words[at + 1u], n);
    results[id + 16u] = atomicOr(words[at + 2u], n) + atomicXor(words[at + 3u], n);
    results[id + 32u] = atomicMin(words[at + 4u], n) - atomicMax(words[at + 5u], n);
    results[id + 48u] = atomicExchange(words[at + 6u], n) + atomicCompSwap(words[at + 7u], (id & 1u) == 0u ? old : n, id);
    results[id + 64u] = uint(atomicMin(numbers[own], int(n)) - atomicMax(numbers[own + 8u], int(n)));
    memoryBarrier();
    barrier();
    uvec4 vector = vectors[own ^ 1u];
    results[id + 80u] = vector.x + vector.y * vector.z - vector.w + uint(numbers[own ^ 1u] - 3 * numbers[own ^ 9u]);
    for (uint word = 0u; word < 8u; word++) results[512u + 8u * id + word] = words[(at ^ 8u) + word];
}
