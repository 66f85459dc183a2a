//! Calls the builder, the cache and the link call as C might, mistakes included.

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use kshade::api::{CacheCounts, Stage, Target, slot};
use kshade::builder::{AtomicOp, Builder, Interpolation, Op, Shape, SystemValue, Value};
use kshade::ffi::*;
use kshade::{ErrorCode, Linkage};

fn sized<T>() -> Box<T> {
    let mut zeroed: Box<T> = unsafe { Box::new_zeroed().assume_init() };
    unsafe { (&raw mut *zeroed).cast::<u32>().write(size_of::<T>() as u32) };
    zeroed
}

fn cause(error: &CError) -> &str {
    unsafe { CStr::from_ptr(error.cause.as_ptr()) }.to_str().unwrap()
}

fn request(source: CSource) -> Box<CRequest> {
    let mut request = sized::<CRequest>();
    (request.target, request.source) = (Target::Gfx1010 as u32, source);
    request
}

fn compile(cache: *mut CCache, request: &CRequest, arena: *mut [u8]) -> (Box<CResult>, [u8; 4096]) {
    let (mut result, mut output) = (sized::<CResult>(), [0; 4096]);
    unsafe {
        kshade_compile_cached(cache, request, arena.cast(), arena.len(), output.as_mut_ptr().cast(), 4096, &mut *result)
    };
    (result, output)
}

fn built(stage: u32, build: impl FnOnce(*mut CBuilder)) -> Box<CResult> {
    let mut record = [0u8; 1024];
    let b = &mut unsafe { kshade_begin(record.as_mut_ptr().cast(), record.len(), stage) };
    build(b);
    compile(null_mut(), &request(unsafe { kshade_finish(b) }), &mut vec![0; 1 << 16][..]).0
}

#[test]
fn reflection_needs_no_target_and_writes_nothing_over_its_input() {
    let text = "COMP\nDCL BUFFER[3]\nEND";
    let mut request = sized::<CRequest>();
    (request.source.bytes, request.source.length) = (text.as_ptr().cast(), text.len());
    let (mut arena, mut result) = (vec![0u8; 1 << 14], sized::<CReflectResult>());
    let arena = arena.as_mut_ptr();
    let reflect = |request: &CRequest, bytes, result| unsafe { kshade_reflect(request, arena.cast(), bytes, result) };
    assert_eq!(reflect(&request, 1 << 14, &raw mut *result), ErrorCode::Ok);
    assert_eq!(result.reflection.resources[0].binding, 3);
    assert_eq!(reflect(&request, 8, &raw mut *result), ErrorCode::ArenaTooSmall);
    assert!(result.reflection.resources.is_empty() && cause(&result.error).contains("arena"));
    assert_eq!(reflect(&request, 1 << 14, null_mut()), ErrorCode::InvalidRequest);

    request.source.bytes = (&raw const result.reflection).cast();
    assert_eq!(reflect(&request, 1 << 14, &raw mut *result), ErrorCode::InvalidRequest);
    assert_eq!(result.error.code, ErrorCode::ArenaTooSmall);
}

/// The calls that C spells out for itself, because it passes their enumerants as numbers.
#[test]
fn c_and_rust_write_the_same_record() {
    let (mut ours, mut theirs) = ([0u8; 512], [0u8; 512]);
    let rust = Builder::new(&mut ours, Stage::Fragment);
    let [x, y, z] = [rust.system(SystemValue::FragCoord), rust.input(3, 2, Interpolation::Linear), rust.word(5)];
    rust.texture(1, 2, Shape::Cube, true);
    rust.atomic(AtomicOp::Umin, rust.storage_image(3, 4, Shape::Image2d, false), y, z);
    rust.ternary(Op::Select, rust.binary(Op::Ult, x, y), rust.unary(Op::Not, z), x);
    unsafe {
        let b = &mut kshade_begin(theirs.as_mut_ptr().cast(), 512, Stage::Fragment as u32);
        let x = kshade_system(b, SystemValue::FragCoord as u32);
        let [y, z] = [kshade_input(b, 3, 2, Interpolation::Linear as u32), kshade_word(b, 5)];
        kshade_texture(b, 1, 2, Shape::Cube as u32, true);
        kshade_atomic(b, AtomicOp::Umin as u32, kshade_storage_image(b, 3, 4, Shape::Image2d as u32, false), y, z);
        kshade_ternary(
            b,
            Op::Select as u32,
            kshade_binary(b, Op::Ult as u32, x, y),
            kshade_unary(b, Op::Not as u32, z),
            x,
        );
    }
    assert_eq!(ours, theirs);
}

#[test]
fn numbers_that_name_nothing_are_refused() {
    let compute = Stage::Compute as u32;
    for number in [200, 1 << 24, u32::MAX] {
        let results = unsafe {
            [
                built(compute, |b| _ = kshade_unary(b, number, kshade_word(b, 0))),
                built(compute, |b| _ = kshade_system(b, number)),
                built(compute, |b| _ = kshade_texture(b, 0, 0, number, false)),
                built(compute, |b| {
                    _ = kshade_atomic(b, number, kshade_shared(b, 1, 1), kshade_word(b, 0), kshade_word(b, 0))
                }),
                built(Stage::Fragment as u32, |b| _ = kshade_input(b, 0, 1, number)),
            ]
        };
        results.iter().for_each(|result| assert!(cause(&result.error).contains("unknown"), "{}", cause(&result.error)));
        assert_eq!(built(number, |_| {}).error.code, ErrorCode::InvalidSource);
    }
}

#[test]
fn a_builder_without_a_buffer_fails_when_it_is_compiled() {
    unsafe {
        for b in [null_mut(), &raw mut *Box::leak(Box::new(kshade_begin(null_mut(), 100, Stage::Compute as u32)))] {
            assert_eq!(kshade_word(b, 1), Value::default());
            let (result, _) = compile(null_mut(), &request(kshade_finish(b)), &mut vec![0; 1 << 16][..]);
            assert!(cause(&result.error).contains("too small"));
        }
    }
}

#[test]
fn a_cache_gives_the_same_bytes_and_guards_its_memory() {
    let (mut memory, mut arena) = (vec![0xa5u8; 1 << 14], vec![0; 1 << 18]);
    let memory = &raw mut memory[1..];
    let source = || CSource {
        bytes: crate::SHADER.as_ptr().cast(),
        length: crate::SHADER.len(),
        ..unsafe { std::mem::zeroed() }
    };
    let bytes = |result: &CResult| unsafe {
        std::slice::from_raw_parts((&raw const *result).cast::<u8>(), size_of::<CResult>()).to_vec()
    };
    let cache = unsafe { kshade_cache_create(memory.cast(), memory.len()) };
    let (missed, hit) =
        (compile(cache, &request(source()), &mut arena[..]), compile(cache, &request(source()), &mut []));
    assert_eq!(missed.0.error.code, ErrorCode::Ok, "{}", cause(&missed.0.error));
    assert!((bytes(&missed.0), missed.1) == (bytes(&hit.0), hit.1));

    assert!(cause(&compile(cache, &request(source()), memory).0.error).contains("the cache overlaps"));
    let inside = request(CSource { bytes: memory.cast(), ..source() });
    assert!(cause(&compile(cache, &inside, &mut arena[..]).0.error).contains("the cache overlaps"));
    unsafe {
        assert_eq!(kshade_cache_get_counts(cache), CacheCounts { hits: 1, misses: 1 });
        assert!(
            kshade_cache_create(arena.as_mut_ptr().cast(), 16).is_null()
                && kshade_cache_create(null_mut(), 4096).is_null()
        );
        assert_eq!(kshade_cache_get_counts(null()), CacheCounts::default());
    }
}

#[test]
fn linking_fills_its_struct_or_leaves_it() {
    unsafe {
        let vertex = built(Stage::Vertex as u32, |b| kshade_output(b, 1, kshade_word(b, 1)));
        let mut fragment =
            built(Stage::Fragment as u32, |b| kshade_output(b, slot::COLOR_TARGET, kshade_input(b, 1, 1, 1)));
        let (mut linked, mut expected) = (sized::<CLinkResult>(), Linkage::default());
        kshade::link(&vertex.compiled, &fragment.compiled, &mut expected).unwrap();
        assert_eq!(kshade_link(&*vertex, &*fragment, &mut *linked), ErrorCode::Ok);
        assert!(linked.linkage == expected && !expected.registers.is_empty());

        assert_eq!(kshade_link(&*fragment, &*vertex, &mut *linked), ErrorCode::InvalidRequest);
        assert!(cause(&linked.error).contains("cannot follow") && linked.linkage.registers.is_empty());
        assert_eq!(kshade_link(null(), &*fragment, &mut *linked), ErrorCode::InvalidRequest);
        assert!(cause(&linked.error).contains("null"));
        linked.size = 8;
        assert_eq!(kshade_link(&*vertex, &*fragment, &mut *linked), ErrorCode::InvalidRequest);
        assert_eq!(kshade_link(&*vertex, &*fragment, null_mut()), ErrorCode::InvalidRequest);
        let over = &raw mut *fragment;
        assert_eq!(kshade_link(&*vertex, over, over.cast()), ErrorCode::InvalidRequest);
        assert_eq!(fragment.compiled.summary.stage, Stage::Fragment);
    }
}

#[test]
fn the_features_are_those_of_rust_or_all_zero() {
    let mut result = sized::<CFeaturesResult>();
    for target in Target::ALL {
        let code = unsafe { kshade_features(target as u32, &mut *result) };
        assert_eq!((code, result.features), (ErrorCode::Ok, kshade::features(target).unwrap()));
    }
    for number in [0, 10, u32::MAX] {
        assert_eq!(unsafe { kshade_features(number, &mut *result) }, ErrorCode::InvalidRequest);
        assert!(cause(&result.error).contains("target") && result.features == Default::default());
    }
    result.size -= 1;
    for unfit in [&raw mut *result, null_mut()] {
        assert_eq!(unsafe { kshade_features(Target::A630 as u32, unfit) }, ErrorCode::InvalidRequest);
    }
    assert_eq!(result.features, Default::default());
}
