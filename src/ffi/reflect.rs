//! Reflection, for C.

use super::span::{self, Span, Writable};
use super::{CError, CRequest, ErrorCode, Fault, claim, invalid_request, request, size_of_sized};
use crate::api::Reflection;
use core::ffi::c_void;

/// What reflection gives back. Like a result, it holds no pointer and no unwritten byte. Keep it off a kernel stack.
#[repr(C)]
pub struct CReflectResult {
    /// Set this to the size of the struct before the call. The call writes all the rest.
    pub size: u32,
    pub error: CError,
    pub reflection: Reflection,
}

/// Tells what the request's source declares. It is as safe on any bytes as a compile is, and an arena that serves a
/// compile serves it. Of the request, only the source, the state, the budget and the poll function count, and `target`
/// may be zero.
///
/// If `result` is null, misaligned or too small, or overlaps the request or what that points to, it is not written.
///
/// # Safety
/// As for `kshade_compile`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_reflect(
    request: *const CRequest,
    arena: *mut c_void,
    arena_bytes: usize,
    result: *mut CReflectResult,
) -> ErrorCode {
    // SAFETY: the caller's promise.
    let Some(size) = (unsafe { size_of_sized(result) }) else { return ErrorCode::InvalidRequest };
    let writable =
        Writable { arena: Span::new(arena, arena_bytes), result: Span::new(result, size), ..Writable::default() };
    // SAFETY: the caller's promise.
    let request = unsafe { request::convert(request, &writable) };
    if matches!(request, Err(Fault::UnderResult)) {
        return ErrorCode::InvalidRequest;
    }
    // SAFETY: nothing else borrows the result, and zero is a value of each of its fields.
    let result = unsafe { claim(result, size) };
    let outcome = match (&request, writable.check()) {
        (&Err(Fault::Refused(cause)), _) | (_, Err(cause)) => Err(invalid_request(cause)),
        (Err(Fault::UnderResult), _) => Ok(()),
        // SAFETY: the arena is valid, and apart from all else.
        (Ok(request), Ok(())) => {
            crate::reflect(request, unsafe { span::lend(arena, arena_bytes) }, &mut result.reflection)
        }
    };
    if let Err(error) = outcome {
        result.error.set(&error);
    }
    result.error.code
}
