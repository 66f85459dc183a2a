//! Tesla's relocations, for C.

use super::span::{self, Span, Writable};
use super::{CResult, ErrorCode};
use crate::back::nv50;
use core::ffi::c_void;

/// Copies the instructions of a Tesla result from its `output` to `placed`, with their branch targets as they must be
/// at byte `address` of the code segment, which is a multiple of 8. `placed` takes `summary.code_bytes`, and may not
/// overlap the others. `output` stays as it is, so a shader can be placed again. After an error nothing is written.
/// The segment has 16 MiB, and the hardware reads ahead, so 4 KiB of it must follow the code.
///
/// # Safety
/// `result` is null or as `kshade_compile` left it. Each buffer is null or valid for its length. Nothing else changes
/// that memory during the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_nv50_place_code(
    result: *const CResult,
    output: *const c_void,
    output_bytes: usize,
    address: u32,
    placed: *mut c_void,
    placed_bytes: usize,
) -> ErrorCode {
    let writable = Writable { output: Span::new(placed, placed_bytes), ..Writable::default() };
    // SAFETY: the caller's promise.
    let inputs = unsafe { (writable.borrow(result, 1, ""), writable.borrow(output.cast::<u8>(), output_bytes, "")) };
    let ((Ok([result]), Ok(output)), Ok(())) = (inputs, writable.check()) else { return ErrorCode::InvalidRequest };
    // SAFETY: the buffer is valid, and apart from what is read. It is only written.
    let placed = unsafe { span::lend(placed, placed_bytes) };
    nv50::place_code(&result.compiled.summary, output, address, placed).err().unwrap_or(ErrorCode::Ok)
}
