// For a420 a530 a630
layout(local_size_x = 8) in;
layout(binding = 1, std430) buffer Numbers { int numbers[]; };
void main() {
    uint id = gl_GlobalInvocationID.x;
    numbers[id] = atomicMin(numbers[id + 16u], numbers[id]) - atomicMax(numbers[id + 32u], numbers[id]);
}
