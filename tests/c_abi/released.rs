//! The C examples of version 1 still work. They are still in the tree, where the other tests here and
//! `scripts/test-kernel` build and run them, so this only makes sure that their text stays the released one.

/// Each with its FNV-1a hash. `fill_pm4.c` has moved, and its opening comment says so.
const EXAMPLES: [(&str, u32); 8] = [
    ("examples/c/compile.c", 0x9b99_e942),
    ("examples/c/record.c", 0x1e57_2bef),
    ("examples/c/shaders.c", 0xe6d9_65ef),
    ("examples/c/shaders.h", 0xd882_b605),
    ("examples/linux-module/client.c", 0xae21_4bc4),
    ("examples/linux-module/device.c", 0x9e32_db7b),
    ("examples/linux-module/device.h", 0x156e_0b4d),
    ("tests/c_abi/fill_pm4.c", 0xf074_9528),
];

#[test]
fn the_examples_under_test_are_the_released_ones() {
    for (path, released) in EXAMPLES {
        let bytes = std::fs::read(path).unwrap();
        let hash = bytes.iter().fold(0x811c_9dc5_u32, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
        assert_eq!(hash, released, "before {path} changes, keep a copy of it under test, and name that copy here");
    }
}
