//! A request as C writes it, and its conversion to the Rust one.

use super::Fault;
use super::span::Writable;
use crate::api::{
    Binding, Feedback, Grants, MAX_BINDINGS, PipelineState, Place, ResourceKind, Specialization, Stage, State,
};
use crate::{Poll, Request, Source, Target};
use core::ffi::{c_char, c_int, c_void};
use core::mem::{MaybeUninit, offset_of};

/// One shader.
#[repr(C)]
pub struct CSource {
    /// SPIR-V in either byte order or a builder's record, as its magic number tells; or else TGSI text. Any alignment.
    pub bytes: *const c_void,
    pub length: usize,
    /// The SPIR-V entry point, without a NUL. None means the only one of `stage`, or else `main`.
    pub entry_point: *const c_char,
    pub entry_point_length: usize,
    pub specializations: *const Specialization,
    pub specialization_count: usize,
    /// A [`Stage`].
    pub stage: u32,
    /// Must be zero.
    pub reserved: u32,
}

/// What to compile, and how. Zero it first: zero is a safe default for every field but `size`, `target` and `source`.
#[repr(C)]
pub struct CRequest {
    /// The size of the struct. Fields past it count as zero, and fields that the library does not know must be zero.
    pub size: u32,
    /// A [`Target`].
    pub target: u32,
    pub source: CSource,
    /// The stage before a control or a geometry shader, unless its `bytes` is null; see docs/stages.md.
    pub previous: CSource,
    /// Where the resources are. With a map, a resource that it lacks is an error. If this is null, the compiler chooses
    /// and the result tells.
    pub bindings: *const Binding,
    pub binding_count: usize,
    pub state: State,
    /// Room for `state` to grow into. Must be zero.
    pub state_reserved: [u32; 14],
    pub grants: Grants,
    /// Room for `grants` to grow into. Must be zero.
    pub grants_reserved: [u32; 6],
    /// Called at short intervals with `poll_data`. It may sleep. It returns zero to go on, anything else to cancel.
    pub poll: Option<unsafe extern "C" fn(data: *mut c_void) -> c_int>,
    pub poll_data: *mut c_void,
    /// The formats of the attributes and the colour targets, and the YCbCr conversions, or null. It adds to `state`.
    pub pipeline: *const PipelineState,
    /// What transform feedback captures, or null. It takes the place of SPIR-V's decorations.
    pub feedback: *const Feedback,
}

/// No request will grow past this, so a larger size is garbage and is not followed.
const MAX_REQUEST_BYTES: usize = 4096;

/// Out of line, so that its copy of the request leaves the stack before the compiler needs the room.
///
/// # Safety
/// As for [`kshade_compile`](super::kshade_compile).
#[inline(never)]
pub(super) unsafe fn convert<'a>(request: *const CRequest, writable: &Writable) -> Result<Request<'a>, Fault> {
    // SAFETY: the caller's promise covers the request and all that it points to.
    unsafe {
        let mut copy = MaybeUninit::zeroed();
        let request = read_sized(request, writable, &mut copy)?;
        let source = convert_source(&request.source, writable)?;
        let previous = convert_source(&request.previous, writable)?;
        let bindings = borrow_bindings(request, writable)?;
        let given = usize::from(!request.pipeline.is_null());
        let pipeline = writable.borrow(request.pipeline, given, "the pipeline's state is misaligned")?.first();
        let given = usize::from(!request.feedback.is_null());
        let feedback = writable.borrow(request.feedback, given, "the feedback table is misaligned")?.first();
        Ok(Request {
            target: if request.target == 0 { Target::None } else { super::target_numbered(request.target)? },
            source,
            previous: (!request.previous.bytes.is_null()).then_some(previous),
            bindings: (!request.bindings.is_null()).then_some(bindings),
            state: request.state,
            pipeline,
            feedback,
            grants: request.grants,
            poll: request.poll.map(|function| Poll::from_raw(function, request.poll_data)),
        })
    }
}

/// Reads a request that was built against an older or a newer header into `zeroed`. Returning it by value would
/// put it in the frame twice.
unsafe fn read_sized<'c>(
    request: *const CRequest,
    writable: &Writable,
    zeroed: &'c mut MaybeUninit<CRequest>,
) -> Result<&'c CRequest, Fault> {
    const BAD_POINTER: &str = "the request is null or misaligned";
    // SAFETY: the size comes first, and the caller vouches for that many bytes. Any bits are a value of any field.
    unsafe {
        let size = writable.borrow(request.cast::<u32>(), 1, BAD_POINTER)?.first().map_or(0, |&size| size as usize);
        if size == 0 || size > MAX_REQUEST_BYTES || !size.is_multiple_of(size_of::<usize>()) {
            return Err("request.size is not the size of a request".into());
        }
        let bytes = writable.borrow(request.cast::<u8>(), size, BAD_POINTER)?;
        let reserved = [
            offset_of!(CRequest, state_reserved)..offset_of!(CRequest, grants),
            offset_of!(CRequest, grants_reserved)..offset_of!(CRequest, poll),
            size_of::<CRequest>()..size,
        ];
        if reserved.into_iter().any(|range| bytes.iter().take(range.end).skip(range.start).any(|&byte| byte != 0)) {
            return Err("the request sets a field that this library does not know".into());
        }
        zeroed.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(request.cast(), size.min(size_of::<CRequest>()));
        Ok(zeroed.assume_init_ref())
    }
}

unsafe fn convert_source<'a>(source: &CSource, writable: &Writable) -> Result<Source<'a>, Fault> {
    const BAD_BYTES: &str = "a source's bytes are null, or impossibly long";
    const BAD_NAME: &str = "a source's entry point is null, or impossibly long";
    const BAD_CONSTANTS: &str = "a source's specialisation constants are null, misaligned or impossibly many";
    // SAFETY: the caller's promise.
    let (bytes, entry_point, specializations) = unsafe {
        (
            writable.borrow(source.bytes.cast(), source.length, BAD_BYTES)?,
            writable.borrow(source.entry_point.cast(), source.entry_point_length, BAD_NAME)?,
            writable.borrow(source.specializations, source.specialization_count, BAD_CONSTANTS)?,
        )
    };
    if source.reserved != 0 {
        return Err("a source's reserved field is not zero".into());
    }
    let stage =
        Stage::ALL.into_iter().find(|&stage| stage as u32 == source.stage).ok_or("a source's stage is unknown")?;
    Ok(Source { bytes, entry_point, stage, specializations })
}

unsafe fn borrow_bindings<'a>(request: &CRequest, writable: &Writable) -> Result<&'a [Binding], Fault> {
    const BAD_POINTER: &str = "the binding map is null, misaligned or impossibly long";
    writable.admit(request.bindings, request.binding_count, BAD_POINTER)?;
    if request.binding_count > MAX_BINDINGS as usize {
        return Err("the binding map has too many entries".into());
    }
    // SAFETY: the entries are there, and their enums are read as plain numbers until they are known to be in range.
    unsafe {
        for entry in (0..request.binding_count).map(|index| request.bindings.add(index)) {
            let (kind, place) = ((&raw const (*entry).kind).cast::<u32>(), (&raw const (*entry).place).cast::<u32>());
            if ResourceKind::from_repr(*kind).is_none() || Place::from_repr(*place).is_none() {
                return Err("a binding's kind or place is unknown".into());
            }
        }
        writable.borrow(request.bindings, request.binding_count, BAD_POINTER)
    }
}
