//! The Tesla simulator on small hand-written programs. Their words come from envyas, not from our encoder.
#![cfg(all(feature = "std", feature = "nv50"))]

mod arithmetic;
mod control;
mod failures;
mod fragments;
mod geometry;
mod memory;

use anyhow::Result;
use kshade::internals::sim::nv50::methods::compute::*;
use kshade::internals::sim::nv50::{Chip, Global, Gpu, ProgramKind, decode};

const POISON: u32 = 0xdead_beef;

/// The code of a listing. Each line has the words, two spaces, and the text that they must disassemble to.
fn assemble(kind: ProgramKind, listing: &str) -> Vec<u8> {
    let mut code = Vec::new();
    for line in listing.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (hex, text) = line.split_once("  ").unwrap();
        let words: Vec<u32> = hex.split(' ').map(|word| u32::from_str_radix(word, 16).unwrap()).collect();
        assert_eq!(decode(&words, kind).unwrap().to_string(), text.trim());
        code.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    }
    code
}

/// One block with 8 registers, 4 stack entries, 16 bytes of `l[]`, 64 of `s[]`, and `words` in `g0[]`.
fn block<'a>(code: &'a [u8], threads: u32, words: &[u32]) -> Gpu<'a> {
    let mut gpu = Gpu::new(Chip::Gt215, code, 0, POISON);
    let sizes = [(CP_REG_ALLOC_TEMP, 8), (STACK_SIZE_LOG, 3), (LOCAL_SIZE_LOG, 1), (SHARED_SIZE, 64)];
    let shape =
        [(BLOCKDIM_XY, 1 << 16 | threads), (BLOCKDIM_Z, 1), (BLOCK_ALLOC, 1 << 16 | threads), (BLOCKDIM_LATCH, 1)];
    let launch = [(CP_START_ID, 0), (USER_PARAM_COUNT, 0), (GRIDDIM, 1 << 16 | 1)];
    for (method, value) in sizes.into_iter().chain(shape).chain(launch) {
        gpu.methods.write(method, value);
    }
    gpu.globals[0] = Some(Global::linear(words.to_vec()));
    gpu.step_limit = 10_000;
    gpu
}

/// Runs a [`block`] and gives what it leaves in `g0[]`.
fn compute(listing: &str, threads: u32, words: &[u32]) -> Result<Vec<u32>> {
    let code = assemble(ProgramKind::Compute, listing);
    let mut gpu = block(&code, threads, words);
    gpu.launch()?;
    Ok(gpu.globals[0].take().unwrap().words)
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, cause: &str) {
    let message = format!("{:#}", result.err().expect("the run should fail"));
    assert!(message.contains(cause), "{message}");
}
