//! A series of like requests through a small cache, each of which must give what it gives without one. Each result is
//! also linked with the one before.

use std::ptr;

use anyhow::{Result, ensure};
use kshade::ErrorCode;
use kshade::ffi::{CCache, CLinkResult, CRequest, CResult, kshade_cache_create, kshade_compile_cached, kshade_link};

use super::{SHADERS, UNTOUCHED, c_request};
use crate::choices::{Choices, noise};
use crate::settings;

const ARENA_BYTES: usize = 96 << 10;

pub fn compile(cache: *mut CCache, request: &CRequest, output_bytes: usize) -> (Box<CResult>, Vec<u8>) {
    let (mut arena, mut output) = (Box::<[u8]>::new_uninit_slice(ARENA_BYTES), vec![UNTOUCHED; output_bytes]);
    // SAFETY: zero is a value of each field, and each buffer has the length that is passed.
    unsafe {
        let mut result = Box::<CResult>::new_zeroed().assume_init();
        result.size = size_of::<CResult>() as u32;
        let (arena, bytes) = (arena.as_mut_ptr().cast(), output.as_mut_ptr().cast());
        kshade_compile_cached(cache, request, arena, ARENA_BYTES, bytes, output_bytes, &mut *result);
        (result, output)
    }
}

pub fn check(choices: &mut Choices) -> Result<()> {
    let (skew, bytes) = (choices.below(8), choices.pick(&[9000, 20_000, 4000, 300, 40]) + choices.below(256));
    let mut memory = vec![choices.byte(); skew + bytes];
    // SAFETY: the memory outlives the cache, and nothing else uses it.
    let cache = unsafe { kshade_cache_create(memory[skew..].as_mut_ptr().cast(), bytes) };
    let (first, mut earlier) = (settings::plain_request(choices), None);
    for _ in 0..choices.below(12) {
        // There are few variants, so that some come again.
        let mut request = first;
        request.source.bytes = choices.pick(&SHADERS);
        match choices.below(8) {
            7 => request.grants.loop_rounds = 9,
            6 => {
                request.state = settings::pipeline_state(&mut Choices(&noise(choices.up_to(3).into(), 64)), first.state)
            }
            5 => request.bindings = Some(&[]),
            _ => {}
        }
        let (request, room) = (c_request(&request), choices.pick(&[4096, 4096, 4096, 300]));
        let [(cached, output), (plain, expected)] =
            [cache, ptr::null_mut()].map(|cache| compile(cache, &request, room));
        ensure!(cached.error.code == plain.error.code, "the cache changes the outcome");
        ensure!(cached.compiled == plain.compiled && output == expected, "the cache changes the result");
        if let Some(earlier) = earlier.replace(plain) {
            link(&earlier, &cached)?;
        }
    }
    Ok(())
}

fn link(earlier: &CResult, later: &CResult) -> Result<()> {
    // SAFETY: zero is a value of each field, and both results are from the compiler.
    let (code, linked) = unsafe {
        let mut linked = Box::<CLinkResult>::new_zeroed().assume_init();
        linked.size = size_of::<CLinkResult>() as u32;
        (kshade_link(earlier, later, &mut *linked), linked)
    };
    ensure!(code == linked.error.code && code != ErrorCode::Internal, "linking gave {code}");
    let are_shaders = earlier.error.code == ErrorCode::Ok && later.error.code == ErrorCode::Ok;
    ensure!(are_shaders || code != ErrorCode::Ok, "a failed result was linked");
    Ok(())
}
