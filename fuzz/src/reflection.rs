//! `kshade_reflect` and `kshade_locate` on any bytes. They must end cleanly, and reflection must list all that a compile of
//! the same source asks a driver for.

use std::ffi::CStr;

use anyhow::{Result, ensure};
use kshade::api::{NO_BINDING, Reflection, ResourceKind};
use kshade::ffi::{CReflectResult, kshade_locate, kshade_reflect};
use kshade::{Compiled, Error, ErrorCode, Position, Request};

use crate::{abi, checked};

/// Small enough that a good share of the inputs run out of it.
const TIGHT_ARENA_BYTES: usize = 8 << 10;

/// The outer error is a fault of the compiler, and the inner one a refusal.
pub fn reflect(request: &Request) -> Result<Result<Box<Reflection>, Error>> {
    let mut reflection = Box::default();
    let expected = checked::with_arena(|arena| kshade::reflect(request, arena, &mut reflection)).map(|()| reflection);
    if let Err(error) = &expected {
        checked::check_refusal(error, request)?;
        ensure!(!error.to_string().contains("the chip"), "reflection is for no chip, but says: {error}");
    }
    check_lines(request.source.bytes)?;
    let (mut arena, mut room) = (vec![0xa5u8; TIGHT_ARENA_BYTES], vec![u32::MAX; size_of::<CReflectResult>() / 4]);
    room[0] = size_of::<CReflectResult>() as u32;
    let result = room.as_mut_ptr().cast::<CReflectResult>();
    // SAFETY: the buffers are as long as they are said to be, and the call writes all of the result.
    let (code, result) =
        unsafe { (kshade_reflect(&abi::c_request(request), arena.as_mut_ptr().cast(), arena.len(), result), &*result) };
    // SAFETY: a cause ends with a NUL.
    let cause = unsafe { CStr::from_ptr(result.error.cause.as_ptr()) };
    match &expected {
        Ok(reflection) if code == ErrorCode::Ok => ensure!(**reflection == result.reflection, "C gets another list"),
        _ => {
            let is_alike = expected.as_ref().is_err_and(|error| error.code == code);
            ensure!(is_alike || code == ErrorCode::ArenaTooSmall, "C gets {code}: {cause:?}");
            ensure!(result.reflection == Reflection::default(), "a failed reflection left a list");
        }
    }
    Ok(expected)
}

/// What `kshade_locate` names must lie in the source.
fn check_lines(source: &[u8]) -> Result<()> {
    for eighths in [0, 3, 6, 7, 9] {
        let position = Position { word: source.len() as u32 / 4 * eighths / 8, line: 2 * eighths, column: 1 };
        // SAFETY: the source is as long as it is said to be.
        let line = unsafe { kshade_locate(source.as_ptr().cast(), source.len(), position) };
        for part in [line.file, line.text] {
            ensure!(part.offset as usize + part.bytes as usize <= source.len(), "{line:?} is outside the source");
        }
    }
    Ok(())
}

/// TGSI is left out: its instructions can imply resources, and an indexed run of them is one entry in a result.
pub fn check_covers(request: &Request, reflection: Result<Box<Reflection>, Error>, result: &Compiled) -> Result<()> {
    let (true, Ok(reflection)) = (crate::is_spirv(request.source.bytes), reflection) else { return Ok(()) };
    ensure!(
        result.summary.push_constant_bytes.div_ceil(4) <= reflection.push_constant_bytes.div_ceil(4),
        "push constants"
    );
    for resource in result.resources.iter() {
        let wanted = resource.binding;
        if wanted.set == NO_BINDING || wanted.kind as u32 >= ResourceKind::VertexBuffer as u32 {
            continue;
        }
        // A chip may fetch from an image through a sampler of the same binding, or read it as another kind.
        let mut declared =
            reflection.resources.iter().filter(|it| (it.set, it.binding) == (wanted.set, wanted.binding));
        let is_long_enough = |bytes: u32, stride| stride != 0 || resource.bytes <= bytes.saturating_add(3) & !3;
        ensure!(declared.any(|it| is_long_enough(it.bytes, it.element_bytes)), "{resource:?} is not declared");
    }
    Ok(())
}
