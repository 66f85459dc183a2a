//! Descriptors and command streams, for C.

use super::span::{Span, Writable};
use super::{CError, CLinkResult, CResult, ErrorCode, Fault, Refusal, claim, invalid_request, target_numbered};
use crate::Error;
use crate::api::{
    Bound, Descriptor, FeedbackBuffer, ImageLayout, Launch, MAX_STAGES, ResourceKind, Sampler, Stage, Stream, Target,
    Uploaded, View, Work, Written,
};
use core::ffi::c_void;

/// A compiled stage whose upload is in GPU memory.
#[repr(C)]
pub struct CUploaded {
    /// Where the GPU sees a copy of the upload, at a multiple of [`UPLOAD_ALIGNMENT`](crate::api::UPLOAD_ALIGNMENT).
    pub address: u64,
    pub result: *const CResult,
    /// The compiler's output buffer, or at least its upload.
    pub output: *const c_void,
    pub output_bytes: usize,
    /// What joins it to the stage before it. Null for the first stage.
    pub linked: *const CLinkResult,
}

/// A dispatch or a draw, and the memory that it is written to. Zero it first.
#[repr(C)]
pub struct CLaunch {
    /// The size of the struct.
    pub size: u32,
    /// Must be zero.
    pub reserved: u32,
    /// Where the GPU sees `data`, at a multiple of [`UPLOAD_ALIGNMENT`](crate::api::UPLOAD_ALIGNMENT).
    pub data_address: u64,
    pub work: Work,
    /// Room for `work` to grow into. Must be zero.
    pub work_reserved: [u32; 16],
    /// A compute shader, or the stages of a draw in their order. A draw needs no fragment stage.
    pub stages: *const CUploaded,
    pub stage_count: usize,
    /// In any order, though that of the results is fastest. An unsized array ends with its last element here.
    pub resources: *const Bound,
    pub resource_count: usize,
    pub push_constants: *const c_void,
    pub push_constant_bytes: usize,
    pub commands: *mut u32,
    pub command_words: usize,
    /// For descriptor tables and constants. The GPU reads it while the launch runs, and no shader may write it.
    pub data: *mut u32,
    pub data_words: usize,
    /// By their numbers, up to the last that is in use. With none, a draw captures nothing.
    pub feedback: *const FeedbackBuffer,
    pub feedback_count: usize,
}

/// What a launch gives back.
#[repr(C)]
pub struct CLaunchResult {
    /// Set this to the size of the struct before the call. The call writes all the rest.
    pub size: u32,
    pub error: CError,
    /// The least that `work.workspace` must have. It is set once the stages are known to make a pipeline.
    pub workspace_bytes: u64,
    pub written: Written,
}

/// Writes the commands of a dispatch or a draw, and the descriptor tables and constants that they refer to.
///
/// After an error the buffers hold no part of the launch. If `result` is null, misaligned or too small, or overlaps
/// the launch or what that points to, it is not written.
///
/// # Safety
/// Each pointer, here and in the launch, is null or valid for the length that goes with it. Each result is as
/// `kshade_compile` or `kshade_link` left it. Nothing else changes that memory during the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_launch(launch: *const CLaunch, result: *mut CLaunchResult) -> ErrorCode {
    // SAFETY: the caller's promise.
    unsafe {
        with_launch(launch, result, |launch, stream, result| {
            result.workspace_bytes = crate::workspace_bytes(launch.stages, &launch.work)?;
            crate::launch(launch, stream, &mut result.written)
        })
    }
}

/// Sets only `workspace_bytes` in `result`, for the stages and the work of `launch`.
///
/// # Safety
/// As for `kshade_launch`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_workspace_bytes(launch: *const CLaunch, result: *mut CLaunchResult) -> ErrorCode {
    // SAFETY: the caller's promise.
    unsafe {
        with_launch(launch, result, |launch, _, result| {
            crate::workspace_bytes(launch.stages, &launch.work).map(|bytes| result.workspace_bytes = bytes)
        })
    }
}

#[inline(always)]
unsafe fn with_launch(
    launch: *const CLaunch,
    result: *mut CLaunchResult,
    call: impl FnOnce(&Launch, &mut Stream, &mut CLaunchResult) -> Result<(), Error>,
) -> ErrorCode {
    // SAFETY: the caller's promise.
    let Some(size) = (unsafe { super::size_of_sized(result) }) else { return ErrorCode::InvalidRequest };
    let mut stages = heapless::Vec::new();
    // SAFETY: the caller's promise.
    let converted = match unsafe { convert(launch, Span::new(result, size), &mut stages) } {
        Err(Fault::UnderResult) => return ErrorCode::InvalidRequest,
        Err(Fault::Refused(cause)) => Err(invalid_request(cause)),
        Ok(both) => Ok(both),
    };
    // SAFETY: nothing else borrows it, and zero is a value of each of its fields.
    let result = unsafe { claim(result, size) };
    if let Err(error) = converted.and_then(|(launch, mut stream)| call(&launch, &mut stream, result)) {
        result.error.set(&error);
    }
    result.error.code
}

#[inline(never)]
unsafe fn convert<'a: 's, 's>(
    pointer: *const CLaunch,
    result: Span,
    stages: &'s mut heapless::Vec<Uploaded<'a>, MAX_STAGES>,
) -> Result<(Launch<'s>, Stream<'a>), Fault> {
    const BAD_LAUNCH: &str = "the launch is null or misaligned";
    const BAD_BUFFER: &str = "the commands or the data are null, misaligned or impossibly long";
    let mut writable = Writable { result, ..Writable::default() };
    // SAFETY: the caller's promise covers the launch and all that it points to. Any bits are a value of its fields.
    unsafe {
        if writable.borrow(pointer.cast::<u32>(), 1, BAD_LAUNCH)? != [size_of::<CLaunch>() as u32] {
            return Err("launch.size is not the size of a launch".into());
        }
        let launch = writable.borrow_one(pointer, BAD_LAUNCH)?;
        if launch.reserved != 0 || launch.work_reserved.iter().any(|&word| word != 0) {
            return Err("the launch sets a field that this library does not know".into());
        }
        writable.arena = writable.admit(launch.commands, launch.command_words, BAD_BUFFER)?;
        writable.output = writable.admit(launch.data, launch.data_words, BAD_BUFFER)?;
        writable.admit(pointer, 1, BAD_LAUNCH)?;
        for stage in writable.borrow(launch.stages, launch.stage_count, "the stages are null or misaligned")? {
            stages.push(convert_stage(stage, &writable)?).map_err(|_| "a launch has too many stages")?;
        }
        let (pushed, bytes) = (launch.push_constants.cast(), launch.push_constant_bytes);
        let push_constants = writable.borrow(pushed, bytes, "the push constants are null, or impossibly long")?;
        let resources = borrow_resources(launch, &writable)?;
        let feedback =
            writable.borrow(launch.feedback, launch.feedback_count, "the feedback buffers are null or misaligned")?;
        let commands = super::span::lend(launch.commands.cast(), launch.command_words);
        let data = super::span::lend(launch.data.cast(), launch.data_words);
        let stream = Stream { commands, data, data_address: launch.data_address };
        Ok((Launch { stages, resources, push_constants, feedback, work: launch.work }, stream))
    }
}

unsafe fn convert_stage<'a>(stage: &CUploaded, writable: &Writable) -> Result<Uploaded<'a>, Fault> {
    // SAFETY: the caller's promise.
    unsafe {
        let result = writable.borrow_one(stage.result, "a stage's result is null or misaligned")?;
        let output = writable.borrow(stage.output.cast(), stage.output_bytes, "a stage's output is null")?;
        let linked = writable.borrow(stage.linked, (!stage.linked.is_null()).into(), "a stage's link is misaligned")?;
        let linkage = linked.first().map(|linked| &linked.linkage);
        Ok(Uploaded { result: &result.compiled, output, address: stage.address, linkage })
    }
}

unsafe fn borrow_resources<'a>(launch: &CLaunch, writable: &Writable) -> Result<&'a [Bound], Fault> {
    const BAD_POINTER: &str = "the resources are null, misaligned or impossibly many";
    writable.admit(launch.resources, launch.resource_count, BAD_POINTER)?;
    // SAFETY: the entries are there, and their enums are read as plain numbers until they are known to be in range.
    unsafe {
        for bound in (0..launch.resource_count).map(|index| launch.resources.add(index)) {
            let stage = (&raw const (*bound).stage).cast::<u32>().read();
            let target = (&raw const (*bound).descriptor.target).cast::<u32>().read();
            let has_target = target == Target::None as u32 || target_numbered(target).is_ok();
            if Stage::from_repr(stage).is_none() || !has_target || !has_kind(&raw const (*bound).descriptor.view) {
                return Err("a resource's stage, target or kind is unknown".into());
            }
        }
        writable.borrow(launch.resources, launch.resource_count, BAD_POINTER)
    }
}

unsafe fn has_kind(view: *const View) -> bool {
    // SAFETY: the caller has checked the pointer.
    ResourceKind::from_repr(unsafe { (&raw const (*view).kind).cast::<u32>().read() }).is_some()
}

/// Makes the descriptor of a buffer or a linear image, for a [`Target`]. After an error it is all zero, which no launch
/// takes. `error` may be null.
///
/// # Safety
/// Each pointer is null or valid. Nothing else changes that memory during the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_describe(
    target: u32,
    view: *const View,
    descriptor: *mut Descriptor,
    error: *mut CError,
) -> ErrorCode {
    // SAFETY: the caller's promise, and zero is a value of each field of a descriptor.
    unsafe { convert_one(target, view, has_kind, descriptor, error, crate::describe) }
}

/// As `kshade_describe`, for a sampler.
///
/// # Safety
/// Each pointer is null or valid. Nothing else changes that memory during the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_describe_sampler(
    target: u32,
    sampler: *const Sampler,
    descriptor: *mut Descriptor,
    error: *mut CError,
) -> ErrorCode {
    // SAFETY: the caller's promise. Any bits are a sampler, and zero is a value of each field of a descriptor.
    unsafe { convert_one(target, sampler, |_| true, descriptor, error, crate::describe_sampler) }
}

/// Tells how much memory an image needs, and where its texels go. The view's address and bytes do not matter.
///
/// # Safety
/// Each pointer is null or valid. Nothing else changes that memory during the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_lay_out_image(
    target: u32,
    view: *const View,
    layout: *mut ImageLayout,
    error: *mut CError,
) -> ErrorCode {
    // SAFETY: the caller's promise, and any bits are a layout.
    unsafe { convert_one(target, view, has_kind, layout, error, crate::lay_out_image) }
}

/// Where a sample of a texel is, in bytes from the image's address. `z` is the slice, layer or face.
///
/// # Safety
/// `layout` is null, which gives zero, or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_texel_offset(
    layout: *const ImageLayout,
    level: u32,
    x: u32,
    y: u32,
    z: u32,
    sample: u32,
) -> u64 {
    // SAFETY: the caller's promise, and any bits are a layout.
    let layout = unsafe { Writable::default().borrow_one(layout, "") };
    layout.map_or(0, |layout| layout.offset_of(level, [x, y, z], sample))
}

/// A call from one struct to another. What overlaps the input is not written.
///
/// # Safety
/// The pointers are null or valid, `is_valid` tells whether the input's bits are an `I`, and zero is an `O`.
unsafe fn convert_one<I, O>(
    target: u32,
    input: *const I,
    is_valid: unsafe fn(*const I) -> bool,
    output: *mut O,
    error: *mut CError,
    call: fn(Target, &I, &mut O) -> Result<(), Error>,
) -> ErrorCode {
    const BAD_POINTER: Refusal = "an argument is null or misaligned, or overlaps another";
    let mut writable = Writable::default();
    let Ok(result) = writable.admit(error, (!error.is_null()).into(), BAD_POINTER) else {
        return ErrorCode::InvalidRequest;
    };
    writable.result = result;
    let admitted = writable.admit(output, 1, BAD_POINTER).and_then(|span| {
        writable.output = span;
        writable.admit(input, 1, BAD_POINTER)
    });
    // SAFETY: the three are apart, and valid by the caller's promise.
    let outcome = unsafe {
        match admitted {
            Err(Fault::UnderResult) => return ErrorCode::InvalidRequest,
            Err(Fault::Refused(_)) => Err(invalid_request(BAD_POINTER)),
            Ok(_) => {
                output.write_bytes(0, 1);
                let known = is_valid(input).then_some(target).ok_or("the view's kind is unknown");
                known.and_then(target_numbered).map_err(invalid_request).and_then(|it| call(it, &*input, &mut *output))
            }
        }
    };
    // SAFETY: it is apart from the rest, and zero is a value of each of its fields.
    unsafe { super::report(outcome, error) }
}
