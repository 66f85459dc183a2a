// Each atomic, on the words UNSIGNED and SIGNED, which both start as 7. ATOMIC(Add) names the function.
void atomics() {
    if (LANE != 0u) return;
    put(ATOMIC(Exchange)(UNSIGNED, 12u)); // = 7
    put(ATOMIC(Add)(UNSIGNED, 3u)); // = 12
    put(ATOMIC(And)(UNSIGNED, 0x1du)); // = 15
    put(ATOMIC(Or)(UNSIGNED, 0x31u)); // = 13
    put(ATOMIC(Xor)(UNSIGNED, 0x0fu)); // = 0x3d
    put(ATOMIC(Max)(UNSIGNED, ~0u)); // = 0x32
    put(ATOMIC(Min)(UNSIGNED, 20u)); // = -1
    put(ATOMIC(CompSwap)(UNSIGNED, 21u, 5u)); // = 20
    put(ATOMIC(CompSwap)(UNSIGNED, 20u, 6u)); // = 20
    put(ATOMIC(Min)(SIGNED, -4)); // = 7
    put(ATOMIC(Max)(SIGNED, 2)); // = -4

    // Without a result.
    ATOMIC(Add)(UNSIGNED, 3u);
    ATOMIC(And)(UNSIGNED, 0x1du);
    ATOMIC(Or)(UNSIGNED, 0x31u);
    ATOMIC(Xor)(UNSIGNED, 0x0fu);
    ATOMIC(Max)(UNSIGNED, 0x35u);
    ATOMIC(Min)(UNSIGNED, ~0u);
    ATOMIC(CompSwap)(UNSIGNED, 0x36u, 8u);
    ATOMIC(Min)(SIGNED, -4);
    ATOMIC(Max)(SIGNED, -9);
    put(ATOMIC(Add)(UNSIGNED, 2u)); // = 8
    put(ATOMIC(Add)(SIGNED, 2)); // = -4
}
