#![no_main]

use kshade_fuzz::DIFFERENTIAL as TARGET;

libfuzzer_sys::fuzz_target!(|input: &[u8]| (TARGET.check)(input).unwrap());
