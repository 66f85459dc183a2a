//! A `no_std`, allocation-bounded GPU shader compiler.
#![cfg_attr(not(feature = "std"), no_std)]

pub mod api;
pub mod arena;
pub mod ffi;
pub mod front;
#[cfg(feature = "std")]
pub mod host;
pub mod ir;
pub mod machine;
pub mod passes;
pub mod regalloc;
#[cfg(feature = "std")]
pub mod sim;
pub mod target;

pub use api::{Compiled, Request, Source, Target};
pub use arena::{Error, ErrorCode, Poll};

use arena::{Boxed, Context};
use core::mem::MaybeUninit;
use passes::Shader;
use target::Observer;

/// Compiles one shader into `output` and `result`, using no memory but `arena` and a little stack.
///
/// After an error `output` holds no code, and `result` only the work and the arena used.
pub fn compile(
    request: &Request,
    arena: &mut [MaybeUninit<u8>],
    output: &mut [u8],
    result: &mut Compiled,
) -> Result<(), Error> {
    compile_observed(request, arena, output, result, &mut ())
}

/// [`compile`], showing `observer` the program after each step.
pub fn compile_observed(
    request: &Request,
    arena: &mut [MaybeUninit<u8>],
    output: &mut [u8],
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> Result<(), Error> {
    let cx = Context::new(arena, request.grants.work_budget(), request.poll);
    result.clear();
    if pipeline(&cx, request, output, result, observer).and_then(|()| cx.check()).is_err() {
        output.iter_mut().take(result.summary.output_bytes as usize).for_each(|byte| *byte = 0);
        result.clear();
        cx.internal("a step failed without saying why");
    }
    result.statistics.work = cx.work_spent();
    result.statistics.arena_bytes = cx.arena_peak() as u32;
    cx.error().map_or(Ok(()), Err)
}

fn pipeline<'a>(
    cx: &'a Context<'a>,
    request: &Request,
    output: &mut [u8],
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> arena::Result {
    request.validate(cx)?;
    let mut capabilities = target::capabilities(cx, request)?;
    if request.grants.shared_bytes != 0 {
        capabilities.shared_bytes = capabilities.shared_bytes().min(request.grants.shared_bytes);
    }
    let shader = &mut *Boxed::new(cx, || Shader::new(cx, capabilities))?;
    front::translate(cx, &capabilities, &request.source, &request.state, &mut shader.interface, &mut shader.program)?;
    observer.after_pass("front end", &shader.interface, &shader.program);
    passes::optimize(shader, result, observer)?;
    (result.summary.target, result.summary.stage) = (request.target, shader.interface.stage);
    target::generate(shader, request, output, result, observer)
}
