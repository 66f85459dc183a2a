//! What the encoders' property tests share.

use crate::arena::{self, Context};
use core::mem::MaybeUninit;
use proptest::test_runner::{Config, RngSeed};

pub fn seeded() -> Config {
    Config { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// What `write` puts in a vector of an arena.
pub fn words_from<W: Copy + Default>(write: impl FnOnce(&mut arena::Vec<W>)) -> Vec<W> {
    let mut memory = [MaybeUninit::uninit(); 4096];
    let cx = Context::new(&mut memory, u64::MAX, None);
    let mut words = arena::Vec::new(&cx);
    write(&mut words);
    assert_eq!(cx.error(), None);
    words.iter().copied().collect()
}
