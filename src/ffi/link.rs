//! The link call, for C.

use super::span::{Span, Writable};
use super::{CError, CResult, ErrorCode, Fault, claim, invalid_request};
use crate::api::Linkage;

/// What linking gives back. Like a result, it holds no pointer and no unwritten byte. Keep it off a kernel stack.
#[repr(C)]
pub struct CLinkResult {
    /// Set this to the size of the struct before the call. The call writes all the rest.
    pub size: u32,
    pub error: CError,
    pub linkage: Linkage,
}

/// Gives the register writes that join two stages, or says why they do not fit. The pairs are the neighbours among
/// the results of a draw. An input that nothing writes reads as zero.
///
/// If `linked` is null, misaligned or too small, or overlaps a result, it is not written.
///
/// # Safety
/// Each result is null or as `kshade_compile` left it, and `linked` is null or valid for its size. Nothing else changes
/// that memory during the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_link(
    earlier: *const CResult,
    later: *const CResult,
    linked: *mut CLinkResult,
) -> ErrorCode {
    const BAD_POINTER: &str = "a result is null or misaligned";
    // SAFETY: the caller's promise.
    let Some(size) = (unsafe { super::size_of_sized(linked) }) else { return ErrorCode::InvalidRequest };
    let writable = Writable { result: Span::new(linked, size), ..Writable::default() };
    // SAFETY: the caller's promise.
    let stages = [earlier, later].map(|result| unsafe { writable.borrow(result, 1, BAD_POINTER) });
    if stages.iter().any(|stage| matches!(stage, Err(Fault::UnderResult))) {
        return ErrorCode::InvalidRequest;
    }
    // SAFETY: nothing else borrows it, and zero is a value of each of its fields.
    let linked = unsafe { claim(linked, size) };
    let outcome = match stages {
        [Ok([earlier]), Ok([later])] => crate::link(&earlier.compiled, &later.compiled, &mut linked.linkage),
        _ => Err(invalid_request(BAD_POINTER)),
    };
    if let Err(error) = outcome {
        linked.error.set(&error);
    }
    linked.error.code
}
