#![no_main]

use kshade_fuzz::SPIRV_BYTES as TARGET;

libfuzzer_sys::fuzz_target!(|input: &[u8]| (TARGET.check)(input).unwrap());
