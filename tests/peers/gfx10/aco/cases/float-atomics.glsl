// The least and the greatest, on SINGLE and DOUBLE, which both start as 2.
void float_atomics() {
    if (LANE != 0u) return;
    put(atomicMin(SINGLE, v(-3.0))); // = 2.0
    put(atomicMin(SINGLE, v(-1.0))); // = -3.0
    put(atomicMax(SINGLE, v(-2.5))); // = -3.0
    put(atomicMax(SINGLE, v(-4.0))); // = -2.5
    put(float(atomicMin(DOUBLE, double(v(-3.0))))); // = 2.0
    put(float(atomicMax(DOUBLE, double(v(-2.5))))); // = -3.0

    // Without a result.
    atomicMax(DOUBLE, double(v(8.0)));
    atomicMin(DOUBLE, double(v(6.5)));
    put(float(atomicMax(DOUBLE, double(v(0.0))))); // = 6.5
}
