#![no_main]

use kshade_fuzz::TGSI as TARGET;

libfuzzer_sys::fuzz_target!(|input: &[u8]| (TARGET.check)(input).unwrap());

libfuzzer_sys::fuzz_mutator!(|input: &mut [u8], size: usize, limit: usize, seed: u32| {
    TARGET.mutate_in_place(input, size, limit, seed, libfuzzer_sys::fuzzer_mutate)
});
