// Each 64-bit atomic, on UNSIGNED and SIGNED, which both start as 7. ATOMIC(Add) names the function.
uint64_t wide(uint low, uint high) { return pack64(uvec2(low, high)); }
void put64(uint64_t x) { put(unpack32(x)); }

void wide_atomics() {
    if (LANE != 0u) return;
    put64(ATOMIC(Exchange)(UNSIGNED, wide(~0u, 2u))); // = 7, 0
    put64(ATOMIC(Add)(UNSIGNED, wide(16u, 4u))); // = -1, 2
    put64(ATOMIC(And)(UNSIGNED, wide(0x1du, 5u))); // = 15, 7
    put64(ATOMIC(Or)(UNSIGNED, wide(0x31u, 12u))); // = 13, 5
    put64(ATOMIC(Xor)(UNSIGNED, wide(0x0fu, 6u))); // = 0x3d, 13
    put64(ATOMIC(Max)(UNSIGNED, wide(1u, ~0u))); // = 0x32, 11
    put64(ATOMIC(Min)(UNSIGNED, wide(20u, 3u))); // = 1, -1
    put64(ATOMIC(CompSwap)(UNSIGNED, wide(20u, 4u), wide(5u, 5u))); // = 20, 3
    put64(ATOMIC(CompSwap)(UNSIGNED, wide(20u, 3u), wide(6u, 9u))); // = 20, 3
    put64(uint64_t(ATOMIC(Min)(SIGNED, int64_t(wide(9u, ~0u))))); // = 7, 0
    put64(uint64_t(ATOMIC(Max)(SIGNED, int64_t(wide(~0u, 2u))))); // = 9, -1

    // Without a result.
    ATOMIC(CompSwap)(UNSIGNED, wide(6u, 9u), wide(8u, 1u));
    put64(ATOMIC(Add)(UNSIGNED, wide(2u, 0u))); // = 8, 1
    put64(uint64_t(ATOMIC(Add)(SIGNED, 2l))); // = -1, 2
}
