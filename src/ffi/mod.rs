//! The C ABI. `include/kshade.h` is generated from here and from [`crate::api`], whose result types C shares.
//!
//! C can pass what Rust's types rule out: a short struct, a number that names no enumerant, buffers that overlap. All
//! of that is checked on raw pointers, before any reference is made.
#![allow(unsafe_code)]

#[cfg(feature = "builder")]
mod builder;
mod cache;
mod features;
#[cfg(feature = "gfx10")]
mod gfx10;
#[cfg(feature = "launch")]
mod launch;
mod link;
#[cfg(feature = "source-map")]
mod locate;
#[cfg(feature = "nv50")]
mod nv50;
#[cfg(feature = "reflect")]
mod reflect;
mod request;
#[cfg(all(feature = "rt", not(feature = "std")))]
mod rt;
mod span;

#[cfg(feature = "builder")]
pub use builder::*;
pub use cache::*;
pub use features::*;
#[cfg(feature = "gfx10")]
pub use gfx10::*;
#[cfg(feature = "launch")]
pub use launch::*;
pub use link::*;
#[cfg(feature = "source-map")]
pub use locate::*;
#[cfg(feature = "nv50")]
pub use nv50::*;
#[cfg(feature = "reflect")]
pub use reflect::*;
pub use request::{CRequest, CSource};

use crate::arena::{Grant, Position, Subject};
use crate::{Compiled, Error, ErrorCode, Request, Target};
use core::ffi::{c_char, c_void};
use core::mem::offset_of;
use span::{Span, Writable};

/// The version of the structs' layout. A struct grows only into its reserved words or at its end, which keeps the
/// version.
pub const VERSION: u32 = 2;

/// The room for an error's cause, with its NUL.
pub const CAUSE_BYTES: usize = 128;

/// Why a call failed. All zero after a success.
#[repr(C)]
pub struct CError {
    pub code: ErrorCode,
    /// What `number` counts or names.
    pub subject: Subject,
    pub number: u32,
    pub position: Position,
    /// A sentence in English, ended by a NUL. It quotes nothing from the source.
    pub cause: [c_char; CAUSE_BYTES],
    /// With [`ErrorCode::NotGranted`]: the grant that must be raised to `number`.
    pub grant: Grant,
    /// Room to grow into. It is zero.
    pub reserved: [u32; 8],
}

/// What a call gives back. It holds no pointer and no unwritten byte, so it may be copied to user space. It is tens of
/// kilobytes long, so keep it off a kernel stack.
#[repr(C)]
pub struct CResult {
    /// Set this to the size of the struct before the call. The call writes all the rest.
    pub size: u32,
    pub error: CError,
    /// The call keeps its copy of the request here, and not on the stack. It is zero afterwards.
    pub reserved: [u64; 48],
    pub compiled: Compiled,
}

const _: () = assert!(size_of::<Request>() <= offset_of!(CResult, compiled) - offset_of!(CResult, reserved));
const _: () = assert!(align_of::<Request>() <= align_of::<u64>());

/// Why a request is malformed.
type Refusal = &'static str;

/// Compiles one shader, with no memory but `arena` and under 4 KiB of stack. Calls may run at the same time.
///
/// `arena` and `output` may have any alignment and contents. After an error `output` holds no code, and the result
/// only the error, the work spent and the arena used. If `result` is null, misaligned or too small, or overlaps the
/// request or what that points to, it is not written, and only the return value tells.
///
/// # Safety
/// Each pointer, here and in the request, is null or valid for the length that goes with it. Nothing else changes
/// that memory during the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_compile(
    request: *const CRequest,
    arena: *mut c_void,
    arena_bytes: usize,
    output: *mut c_void,
    output_bytes: usize,
    result: *mut CResult,
) -> ErrorCode {
    // SAFETY: the caller's promise.
    unsafe { compile(request, arena, arena_bytes, output, output_bytes, result, None) }
}

/// The [`VERSION`] that the library was built with. A program whose header has another must be compiled again.
#[unsafe(no_mangle)]
pub extern "C" fn kshade_version() -> u32 {
    VERSION
}

/// An arena for a first try, from the bytes of the source and of any previous stage. It serves unless the shader
/// grows many times over: by inlining, or by a long array on a chip without scratch memory.
#[unsafe(no_mangle)]
pub extern "C" fn kshade_usual_arena_bytes(source_bytes: usize) -> usize {
    crate::usual_arena_bytes(source_bytes)
}

/// An arena that has served every shader tried, on every target. It adds up to 12 MiB for such growth. No length
/// bounds that of a hostile shader, so even this can be too small, which is an error like any other.
#[unsafe(no_mangle)]
pub extern "C" fn kshade_suggested_arena_bytes(source_bytes: usize) -> usize {
    crate::suggested_arena_bytes(source_bytes)
}

/// # Safety
/// As for [`kshade_compile`].
#[inline(never)]
unsafe fn compile(
    request: *const CRequest,
    arena: *mut c_void,
    arena_bytes: usize,
    output: *mut c_void,
    output_bytes: usize,
    result: *mut CResult,
    cache: Option<&CCache>,
) -> ErrorCode {
    // SAFETY: the caller's promise.
    if let Err(code) =
        unsafe { accept(request, Span::new(arena, arena_bytes), Span::new(output, output_bytes), result, cache) }
    {
        return code;
    }
    // SAFETY: the result holds the request. It and both buffers are valid, and apart from each other and from all else.
    // The compiler only writes to the output, or reads what it wrote.
    unsafe {
        let (arena, output) = (span::lend(arena, arena_bytes), span::lend(output, output_bytes));
        let (held, cache) = (&raw mut (*result).reserved, cache.map(|it| &it.cache));
        if let Err(error) = crate::cache::compile_through(cache, &*held.cast(), arena, output, &mut (*result).compiled)
        {
            (*result).error.set(&error);
        }
        held.write_bytes(0, 1);
        (*result).error.code
    }
}

/// Checks the arguments of a compile, clears the result, and leaves a [`Request`] in its reserved words.
///
/// # Safety
/// As for [`kshade_compile`].
#[inline(never)]
unsafe fn accept(
    request: *const CRequest,
    arena: Span,
    output: Span,
    result: *mut CResult,
    cache: Option<&CCache>,
) -> Result<(), ErrorCode> {
    // SAFETY: the caller's promise.
    let size = unsafe { size_of_sized(result) }.ok_or(ErrorCode::InvalidRequest)?;
    let cache = cache.map_or(Span::default(), |cache| cache.memory);
    let writable = Writable { arena, output, result: Span::new(result, size), cache };
    // SAFETY: the caller's promise.
    let request = match unsafe { request::convert(request, &writable) } {
        Err(Fault::UnderResult) => return Err(ErrorCode::InvalidRequest),
        _ if writable.result.overlaps(cache) => return Err(ErrorCode::InvalidRequest),
        Err(Fault::Refused(cause)) => Err(cause),
        Ok(request) => writable.check().map(|()| request),
    };
    // SAFETY: nothing else borrows the result, and zero is a value of each of its fields.
    let result = unsafe { claim(result, size) };
    let request = request.map_err(|cause| {
        result.error.set(&invalid_request(cause));
        result.error.code
    })?;
    // SAFETY: the words are enough for a request, and aligned for one.
    unsafe { (&raw mut result.reserved).cast::<Request>().write(request) };
    Ok(())
}

/// The size that a struct to be written starts with, if that is enough for this library.
///
/// # Safety
/// Unless it is null, `sized` points to that size.
unsafe fn size_of_sized<T>(sized: *const T) -> Option<usize> {
    // SAFETY: the caller's promise.
    let size = (!sized.is_null() && sized.is_aligned()).then(|| unsafe { sized.cast::<u32>().read() })? as usize;
    (size >= size_of::<T>()).then_some(size)
}

/// Zeroes all of a struct but its size.
///
/// # Safety
/// `size` is from [`size_of_sized`], nothing else borrows those bytes, and zero is a value of each field.
unsafe fn claim<'a, T>(sized: *mut T, size: usize) -> &'a mut T {
    // SAFETY: the caller's promise.
    unsafe {
        sized.cast::<u32>().add(1).cast::<u8>().write_bytes(0, size - size_of::<u32>());
        &mut *sized
    }
}

enum Fault {
    Refused(Refusal),
    /// The result lies over the input, so writing the error there would destroy the input.
    UnderResult,
}

impl From<Refusal> for Fault {
    fn from(cause: Refusal) -> Self {
        Fault::Refused(cause)
    }
}

fn target_numbered(number: u32) -> Result<Target, Refusal> {
    let target = Target::ALL.into_iter().find(|&target| target as u32 == number);
    target.ok_or("the request names no target that this library knows")
}

/// Gives the code of `outcome`, and writes all of it to `error` unless that is null.
///
/// # Safety
/// `error` is null, or valid, aligned and not borrowed.
#[cfg(feature = "launch")]
unsafe fn report(outcome: Result<(), Error>, error: *mut CError) -> ErrorCode {
    if !error.is_null() {
        // SAFETY: the caller's promise, and zero is a value of each field.
        unsafe {
            error.write_bytes(0, 1);
            if let Err(cause) = &outcome {
                (*error).set(cause);
            }
        }
    }
    outcome.map_or_else(|error| error.code, |()| ErrorCode::Ok)
}

fn invalid_request(cause: Refusal) -> Error {
    Error::new(ErrorCode::InvalidRequest, cause)
}

impl CError {
    /// The cause must be zero beforehand.
    #[inline(never)]
    fn set(&mut self, error: &Error) {
        (self.code, self.subject, self.number, self.position, self.grant) =
            (error.code, error.subject, error.number, error.position, error.grant);
        for (letter, byte) in self.cause.iter_mut().take(CAUSE_BYTES - 1).zip(error.cause.bytes()) {
            *letter = byte as c_char;
        }
    }
}
