//! Source lines, for C.

use super::span::Writable;
use crate::api::SourceLine;
use crate::arena::Position;
use core::ffi::c_void;

/// The line of `source` at `position`, which is an error's or a source map's. For SPIR-V it is the line of high-level
/// source that `OpLine` or `DebugLine` names. It is as safe on any bytes as a compile is, and needs no arena.
///
/// # Safety
/// `source` is null or valid for `source_bytes`, and does not change during the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_locate(source: *const c_void, source_bytes: usize, position: Position) -> SourceLine {
    // SAFETY: the caller's promise.
    let source = unsafe { Writable::default().borrow(source.cast::<u8>(), source_bytes, "the source is null") };
    source.map(|source| crate::locate(source, position)).unwrap_or_default()
}
