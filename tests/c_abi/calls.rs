//! Calls `kshade_compile` as C might, mistakes included.

use std::ffi::{CStr, c_int, c_void};
use std::ptr::{null, null_mut};

use kshade::ErrorCode;
use kshade::api::{Specialization, Stage, Target};
use kshade::ffi::{CRequest, CResult, kshade_compile};

const POISON: u8 = 0xa5;

/// A struct with room after it, as a newer header would declare it.
#[repr(C)]
struct Grown<T> {
    known: T,
    newer: [u64; 2],
}

/// The arguments of a call that succeeds, until a test spoils one.
struct Call {
    request: Box<Grown<CRequest>>,
    /// Words, so that the poison need not be a value of the result's types.
    result: Vec<u64>,
    arena: Vec<u8>,
    output: Vec<u8>,
}

impl Call {
    fn new() -> Self {
        let mut request: Box<Grown<CRequest>> = unsafe { Box::new_zeroed().assume_init() };
        let known = &mut request.known;
        (known.size, known.target) = (size_of::<CRequest>() as u32, Target::Gfx1010 as u32);
        (known.source.bytes, known.source.length) = (crate::SHADER.as_ptr().cast(), crate::SHADER.len());
        known.grants.scratch_bytes = 1024;
        let result = vec![u64::from_ne_bytes([POISON; 8]); size_of::<Grown<CResult>>() / 8];
        let mut call = Self { request, result, arena: vec![POISON; 1 << 20], output: vec![0; 1 << 14] };
        call.set_result_size(size_of::<CResult>());
        call
    }

    fn set_result_size(&mut self, size: usize) {
        unsafe { self.result.as_mut_ptr().cast::<u32>().write(size as u32) };
    }

    fn run(&mut self) -> ErrorCode {
        let [arena, output] = [&mut self.arena, &mut self.output].map(|bytes| (bytes.as_mut_ptr(), bytes.len()));
        self.run_in(arena, output)
    }

    fn run_in(&mut self, arena: (*mut u8, usize), output: (*mut u8, usize)) -> ErrorCode {
        let (request, result) = ((&raw const *self.request).cast(), self.result.as_mut_ptr().cast());
        unsafe { kshade_compile(request, arena.0.cast(), arena.1, output.0.cast(), output.1, result) }
    }

    fn result(&self) -> &CResult {
        unsafe { &*self.result.as_ptr().cast() }
    }

    fn cause(&self) -> &str {
        unsafe { CStr::from_ptr(self.result().error.cause.as_ptr()) }.to_str().unwrap()
    }
}

#[track_caller]
fn refused(cause: &str, spoil: impl FnOnce(&mut CRequest)) {
    let mut call = Call::new();
    spoil(&mut call.request.known);
    assert_eq!(call.run(), ErrorCode::InvalidRequest, "{}", call.cause());
    assert_eq!(call.result().error.code, ErrorCode::InvalidRequest);
    assert!(call.cause().contains(cause), "{}", call.cause());
    assert!(call.output.iter().all(|&byte| byte == 0));
}

#[test]
fn a_result_keeps_nothing_of_what_was_in_it() {
    let (mut poisoned, mut clean) = (Call::new(), Call::new());
    clean.result.fill(0);
    for call in [&mut poisoned, &mut clean] {
        call.set_result_size(size_of::<Grown<CResult>>());
        assert_eq!(call.run(), ErrorCode::Ok, "{}", call.cause());
    }
    assert!(poisoned.result == clean.result);
    assert_eq!((clean.cause(), clean.result().compiled.summary.stage), ("", Stage::Compute));
}

#[test]
fn a_request_may_be_older_or_newer_than_the_library() {
    let mut call = Call::new();
    call.request.known.size = size_of::<Grown<CRequest>>() as u32;
    assert_eq!(call.run(), ErrorCode::Ok);
    call.request.newer[1] = 1;
    assert_eq!(call.run(), ErrorCode::InvalidRequest);
    assert!(call.cause().contains("does not know"));

    call.request.known.poll = Some(cancel);
    call.request.known.size = size_of::<CRequest>() as u32;
    assert_eq!(call.run(), ErrorCode::Cancelled);
    call.request.known.size = std::mem::offset_of!(CRequest, poll) as u32;
    assert_eq!(call.run(), ErrorCode::Ok);
}

extern "C" fn cancel(_: *mut c_void) -> c_int {
    1
}

#[test]
fn a_malformed_request_is_refused_by_name() {
    refused("size", |request| request.size = 0);
    refused("size", |request| request.size -= 1);
    refused("size", |request| request.size = 1 << 30);
    refused("does not know", |request| request.state_reserved[13] = 1);
    refused("does not know", |request| request.grants_reserved[0] = 1);
    refused("target", |request| request.target = 0);
    refused("target", |request| request.target = 10);
    refused("stage", |request| request.source.stage = 7);
    refused("stage", |request| request.previous.stage = 7);
    refused("reserved", |request| request.source.reserved = 1);
    refused("bytes", |request| request.source.bytes = null());
    refused("bytes", |request| request.source.length = usize::MAX);
    refused("bytes", |request| request.previous.length = 4);
    refused("entry point", |request| request.source.entry_point_length = 4);
    refused("specialisation", |request| request.source.specialization_count = 1);
    refused("binding map", |request| request.binding_count = 1);
    let words = [0u32; 4];
    refused("misaligned", |request| {
        request.source.specializations = words.as_ptr().cast::<Specialization>().wrapping_byte_add(1);
        request.source.specialization_count = 1;
    });
}

#[test]
fn state_out_of_range_is_refused_by_name() {
    refused("flags", |request| request.state.flags = 1 << 31);
    refused("wave_size", |request| request.state.wave_size = 16);
    refused("color_count", |request| request.state.color_count = 9);
    refused("half_color_targets", |request| request.state.half_color_targets = 1 << 8);
    refused("samples", |request| request.state.samples = 3);
    refused("samples", |request| request.state.samples = 32);
    refused("patch_vertices", |request| request.state.patch_vertices = 33);
    refused("clip_planes", |request| request.state.clip_planes = 1 << 8);
    refused("alpha_test", |request| request.state.alpha_test = 8);
}

#[test]
fn a_binding_takes_exactly_the_enumerants_of_the_header() {
    let header = include_str!("../../include/kshade.h");
    for (word, prefix) in [(0, "  KSHADE_RESOURCE_KIND_"), (4, "  KSHADE_PLACE_")] {
        let count = header.lines().filter(|line| line.starts_with(prefix)).count() as u32;
        for number in [count - 1, count] {
            let (mut call, mut binding) = (Call::new(), [0u32; 8]);
            binding[word] = number;
            (call.request.known.bindings, call.request.known.binding_count) = (binding.as_ptr().cast(), 1);
            call.run();
            assert_eq!(call.cause().contains("kind or place is unknown"), number == count, "{}", call.cause());
        }
    }
}

#[test]
fn buffers_may_touch_but_not_overlap() {
    let (mut call, mut memory) = (Call::new(), vec![0u8; 2 << 20]);
    let (start, half) = (memory.as_mut_ptr(), 1 << 20);
    assert_eq!(call.run_in((start, half), (start.wrapping_add(half), half)), ErrorCode::Ok);
    assert_eq!(call.run_in((start, half + 1), (start.wrapping_add(half), half)), ErrorCode::InvalidRequest);
    assert!(call.cause().contains("overlap"));
    let result = call.result.as_mut_ptr().cast::<u8>();
    assert_eq!(call.run_in((start, half), (result.wrapping_add(64), 64)), ErrorCode::InvalidRequest);
    assert_eq!(call.run_in((null_mut(), half), (start, half)), ErrorCode::InvalidRequest);
    assert_eq!(call.run_in((null_mut(), 0), (start, half)), ErrorCode::ArenaTooSmall);

    refused_over_source(|call| call.arena.as_ptr());
    refused_over_source(|call| call.output.as_ptr());
}

fn refused_over_source(buffer: fn(&Call) -> *const u8) {
    let mut call = Call::new();
    call.request.known.source.bytes = buffer(&call).wrapping_add(8).cast();
    assert_eq!(call.run(), ErrorCode::InvalidRequest);
    assert!(call.cause().contains("overlap"));
}

#[test]
fn a_result_that_cannot_take_the_error_is_left_alone() {
    let (mut small, mut over_source) = (Call::new(), Call::new());
    small.set_result_size(size_of::<CResult>() - 8);
    over_source.request.known.source.bytes = over_source.result.as_ptr().cast();
    for mut call in [small, over_source] {
        let before = call.result.clone();
        assert_eq!(call.run(), ErrorCode::InvalidRequest);
        assert!(call.result == before);
    }
    assert_eq!(unsafe { kshade_compile(null(), null_mut(), 0, null_mut(), 0, null_mut()) }, ErrorCode::InvalidRequest);
}

#[test]
fn an_error_in_the_source_has_a_cause_and_a_place() {
    let (mut call, mut module) = (Call::new(), crate::SHADER.to_vec());
    // The first instruction claims to have no words.
    module[22..24].fill(0);
    call.request.known.source.bytes = module.as_ptr().cast();
    assert_eq!(call.run(), ErrorCode::InvalidSource);
    assert_eq!(call.result().error.position.word, 5);
    assert!(!call.cause().is_empty());
}
