//! The builder's mistakes: each gets a cause and the number of its call, and no series of calls breaks the compiler.

use kshade::api::{Grants, Stage, slot};
use kshade::builder::{
    AtomicOp, Builder, CALL_BYTES, Conversion, Interpolation, Op, Shape, Shuffle, SystemValue, Type, Value,
};
use kshade::internals::arena::Subject;
use kshade::internals::sim::check::{self, Options};
use kshade::{Error, ErrorCode, Request, Target, host};

use crate::{record, request, targets};

fn refusal(bytes: &[u8]) -> Error {
    host::compile(&request(Target::Gfx1010, bytes)).unwrap_err()
}

/// The last call of `build` is the first mistake. Later ones must not hide it.
#[track_caller]
fn refused(stage: Stage, cause: &str, build: impl FnOnce(&Builder)) {
    let mut last = 0;
    let error = refusal(&record(stage, |b| {
        build(b);
        last = b.word(0).call - 1;
        b.end_loop();
    }));
    assert!(error.cause.contains(cause), "{error}");
    assert!(error.to_string().starts_with(&format!("call {last}: ")), "{error}");
    assert!(matches!(error.code, ErrorCode::InvalidSource | ErrorCode::Limit), "{error}");
}

fn ignore(_: Value) {}

#[test]
fn a_value_serves_only_its_own_record() {
    let mut foreign = Value::default();
    record(Stage::Compute, |b| foreign = b.word(1));
    for value in [foreign, Value::default(), Value { call: 1000, ..foreign }] {
        refused(Stage::Compute, "not from this record", |b| ignore(b.binary(Op::Iadd, b.word(2), value)));
    }

    // The buffer still holds the call that made the stale value.
    let mut buffer = [0; 256];
    let b = Builder::new(&mut buffer, Stage::Compute);
    let stale = b.unary(Op::Not, b.word(1));
    let b = Builder::new(&mut buffer, Stage::Compute);
    b.variable(stale);
    assert!(refusal(b.finish().bytes).cause.contains("not from this record"));
}

#[test]
fn a_value_ends_with_its_arm() {
    let ends: [fn(&Builder); 3] = [|b| b.end_loop(), |b| b.end_if(), |b| b.begin_else()];
    for (index, end) in ends.into_iter().enumerate() {
        refused(Stage::Compute, "has ended", |b| {
            let yes = b.boolean(true);
            if index == 0 {
                b.begin_loop()
            } else {
                b.begin_if(yes)
            }
            let inner = b.word(1);
            end(b);
            b.begin_if(yes);
            b.variable(inner);
        });
    }
}

#[test]
fn constructs_must_balance() {
    use Stage::Compute;
    refused(Compute, "an if is ended", |b| b.end_if());
    refused(Compute, "a loop is ended", |b| b.end_loop());
    refused(Compute, "outside any loop", |b| b.break_if(b.boolean(true)));
    refused(Compute, "an if is ended", |b| {
        b.begin_loop();
        b.end_if();
    });
    refused(Compute, "an else does not follow", |b| {
        b.begin_if(b.boolean(true));
        b.begin_else();
        b.begin_else();
    });
    refused(Compute, "outside any loop", |b| {
        b.begin_loop();
        b.end_loop();
        b.continue_if(b.boolean(true));
    });
    let error = refusal(&record(Compute, |b| {
        b.begin_loop();
        b.word(0);
    }));
    assert_eq!((error.position.line, error.cause), (1, "an arm or a loop is never ended"));
    assert_eq!(refusal(&record(Compute, |b| (0..300).for_each(|_| b.begin_loop()))).code, ErrorCode::Limit);
}

#[test]
fn operands_must_fit() {
    use Stage::*;
    let pair = |b: &Builder| b.join(b.word(1), b.word(2));
    refused(Compute, "not booleans", |b| ignore(b.unary(Op::Fneg, b.boolean(true))));
    refused(Compute, "a number is given for a boolean", |b| ignore(b.binary(Op::And, b.boolean(true), b.word(1))));
    refused(Compute, "takes fewer operands", |b| ignore(b.binary(Op::Not, b.word(1), b.word(1))));
    refused(Compute, "operand is missing", |b| ignore(b.unary(Op::Iadd, b.word(1))));
    refused(Compute, "differ in their", |b| ignore(b.binary(Op::Iadd, pair(b), b.system(SystemValue::LocalId))));
    refused(Compute, "more than four", |b| ignore(b.join(pair(b), b.system(SystemValue::LocalId))));
    refused(Compute, "no such components", |b| ignore(b.slice(pair(b), u32::MAX, 2)));
    refused(Compute, "not numbers or booleans", |b| ignore(b.unary(Op::Not, b.array(1, 1))));
    refused(Compute, "denominator is zero", |b| ignore(b.ratio(1, 0)));
    refused(Compute, "not a place", |b| ignore(b.get(b.word(1))));
    refused(Compute, "its place's type", |b| b.set(b.variable(b.word(1)), pair(b)));
    refused(Compute, "is written", |b| b.set(b.push_constants(1, 1), b.word(1)));
    refused(Compute, "one to four numbers", |b| ignore(b.storage_buffer(0, 0, 5)));
    refused(Compute, "no elements", |b| ignore(b.shared(1, 0)));
    refused(Compute, "too many bytes", |b| ignore(b.shared(4, 1 << 28)));
    refused(Compute, "too many elements", |b| ignore(b.array(4, u32::MAX)));
    refused(Compute, "single words", |b| ignore(b.atomic(AtomicOp::Add, b.array(1, 1), b.word(0), b.word(1))));
    refused(Compute, "wrong number of", |b| ignore(b.load(b.texture(0, 0, Shape::Image3d, false), pair(b))));
    refused(Compute, "does not allow", |b| b.store(b.texture(0, 0, Shape::Image2d, false), pair(b), pair(b)));
    refused(Compute, "too large", |b| b.workgroup_size([1 << 16, 1 << 16, 1]));
    refused(Compute, "after a system value", |b| {
        b.system(SystemValue::GlobalId);
        b.workgroup_size([2, 1, 1]);
    });
    refused(Fragment, "in two ways", |b| {
        b.input(0, 1, Interpolation::Flat);
        b.input(0, 2, Interpolation::Smooth);
    });
}

#[test]
fn types_and_clusters_must_fit() {
    use {Conversion::*, Stage::Compute, Type::*};
    refused(Compute, "too few bits", |b| ignore(b.binary(Op::Iadd, b.word(1), b.constant(Bits16, 1))));
    refused(Compute, "too few bits", |b| ignore(b.binary(Op::Shl, b.constant(Bits64, 1), b.constant(Bits64, 1))));
    refused(Compute, "too few bits", |b| ignore(b.load(b.array(1, 1), b.constant(Bits8, 0))));
    refused(Compute, "mixes types", |b| ignore(b.join(b.word(1), b.constant(Bits8, 1))));
    refused(Compute, "of this type", |b| ignore(b.unary(Op::Fneg, b.constant(Bits8, 1))));
    refused(Compute, "of this type", |b| ignore(b.unary(Op::Sin, b.constant(Bits64, 1))));
    refused(Compute, "of this type", |b| ignore(b.unary(Op::Any, b.word(1))));
    refused(Compute, "no float has 8", |b| ignore(b.convert(IntToFloat, Bits8, b.word(1))));
    refused(Compute, "cannot be converted", |b| ignore(b.convert(UintToUint, Bits8, b.boolean(true))));
    refused(Compute, "do not make", |b| ignore(b.convert(Bitcast, Bits64, b.word(1))));
    refused(Compute, "do not make", |b| ignore(b.convert(Bitcast, Bits8, b.constant(Bits64, 1))));
    refused(Compute, "unknown type", |b| ignore(b.shared(0x401, 1)));
    refused(Compute, "its place's type", |b| b.set(b.shared(Bits16.times(1), 1), b.word(1)));
    refused(Compute, "single words", |b| {
        ignore(b.atomic(AtomicOp::Add, b.shared(Bits16.times(1), 1), b.word(0), b.constant(Bits16, 1)))
    });
    refused(Compute, "does not suit", |b| {
        ignore(b.atomic(AtomicOp::Add, b.storage_image(0, 0, Shape::Image1d, false), b.word(0), b.word(1)))
    });
    refused(Compute, "power of two", |b| ignore(b.shuffle(Shuffle::Xor, b.word(1), b.word(1), 6)));
    refused(Compute, "cannot combine", |b| ignore(b.reduce(Op::Fsub, b.word(1), 0)));
    refused(Compute, "not booleans", |b| ignore(b.scan(Op::Iadd, b.boolean(true), true)));
    refused(Compute, "not one boolean", |b| ignore(b.ballot(b.word(1))));
}

#[test]
fn calls_must_suit_the_stage() {
    use Stage::*;
    refused(Vertex, "this stage", |b| b.barrier());
    refused(Vertex, "this stage", |b| b.discard_if(b.boolean(true)));
    refused(Fragment, "this stage", |b| ignore(b.system(SystemValue::GlobalId)));
    refused(Compute, "this stage", |b| ignore(b.unary(Op::Ddx, b.word(0))));
    refused(Vertex, "this stage", |b| {
        ignore(b.sample(b.texture(0, 0, Shape::Image1d, false), b.sampler(0, 0), b.word(0)))
    });
    refused(Fragment, "no such output", |b| b.output(slot::POSITION, b.word(0)));
    refused(Vertex, "no such input", |b| ignore(b.input(slot::ATTRIBUTE_COUNT, 1, Interpolation::Smooth)));
    assert_eq!(refusal(&record(TessControl, |_| {})).code, ErrorCode::Unsupported);
    assert_eq!(refusal(&record(Any, |_| {})).code, ErrorCode::InvalidSource);
}

#[test]
fn a_short_buffer_is_told_its_size() {
    let build = |b: &Builder| b.output(slot::POSITION, b.unary(Op::Not, b.word(1)));
    let whole = record(Stage::Vertex, build);
    assert_eq!(whole.len(), 4 * CALL_BYTES);
    for bytes in 0..whole.len() {
        let mut buffer = vec![0; bytes];
        let b = Builder::new(&mut buffer, Stage::Vertex);
        build(&b);
        let error = refusal(b.finish().bytes);
        assert!(error.cause.contains("too small"), "{bytes}: {error}");
        if bytes >= CALL_BYTES {
            assert_eq!((error.subject, error.number as usize), (Subject::Needed, whole.len()));
        }
    }
}

struct Random(u64);

impl Random {
    fn below(&mut self, end: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as u32 % end
    }
}

/// Appends a call as bytes, with no help from the builder.
fn with_call(record: &[u8], words: [u32; 5]) -> Vec<u8> {
    let mut longer: Vec<u8> =
        record.iter().copied().chain([0].iter().chain(&words).flat_map(|it| it.to_le_bytes())).collect();
    let calls = (longer.len() / CALL_BYTES) as u32;
    longer[8..12].copy_from_slice(&calls.to_le_bytes());
    longer
}

fn granted(target: Target, bytes: &[u8]) -> Request<'_> {
    Request {
        grants: Grants { scratch_bytes: u32::MAX, raw_addresses: 1, ..Grants::default() },
        ..request(target, bytes)
    }
}

/// Whether the record is whole, if it is right so far.
fn accepted(bytes: &[u8]) -> Option<bool> {
    let (request, capabilities) = (granted(Target::None, bytes), Options::default().capabilities);
    let Err(error) = check::with_ir(&request, false, capabilities, &mut (), |_, ()| Ok(())) else { return Some(true) };
    let error: Error = error.downcast().unwrap();
    assert_ne!(error.code, ErrorCode::Internal, "{error}: {bytes:?}");
    error.cause.contains("never ended").then_some(false)
}

/// Grows records by random calls, keeping those that the front end accepts. So it tries many wrong calls in every
/// state, and ends with shaders that nobody would write, which every back end must compile or refuse by name.
#[test]
fn whatever_is_accepted_compiles() {
    const KINDS: u32 = 46;
    let seeds = std::env::var("KSHADE_SEEDS").map_or(45, |seeds| seeds.parse().unwrap());
    let (mut compiled, mut kinds) = (0, std::collections::BTreeSet::new());
    let kind_of = |call: fn(&Builder)| u32::from(record(Stage::Compute, call)[CALL_BYTES + 4]);
    let endings = [kind_of(|b| b.end_if()), kind_of(|b| b.end_loop())];
    for seed in 0..seeds {
        let random = &mut Random(seed);
        let (mut bytes, mut is_whole) =
            (record([Stage::Vertex, Stage::Fragment, Stage::Compute][seed as usize % 3], |_| {}), true);
        while bytes.len() < 50 * CALL_BYTES || !is_whole {
            let (calls, kind) = ((bytes.len() / CALL_BYTES) as u32, random.below(KINDS));
            for _ in 0..30 {
                let operands = random.below(5);
                let mut words = [0, 1, 2, 3, 4].map(|place| match random.below(12) {
                    _ if place > operands => 0,
                    0 => [u32::MAX, 1 << 31, 1 << 14, 0x3f80_0000][random.below(4) as usize],
                    1 => random.below(slot::COUNT + 1),
                    2..5 => random.below(6),
                    5 => random.below(4) << 8 | random.below(3),
                    _ => random.below(calls + 1),
                });
                let variants = [10, 80][random.below(2) as usize];
                words[0] = kind | random.below(variants) << 8;
                let longer = with_call(&bytes, words);
                let Some(whole) = accepted(&longer) else { continue };
                // Past its length, a record takes only what ends an arm.
                if calls < 50 || endings.contains(&kind) {
                    (bytes, is_whole) = (longer, whole);
                    kinds.insert(kind);
                }
                break;
            }
        }
        for target in targets() {
            match check::compile_validated(granted(target, &bytes)) {
                Ok(_) => compiled += 1,
                Err(error) => {
                    assert!(
                        error.downcast_ref().is_some_and(check::is_unsupported),
                        "seed {seed} on {target}: {error:#}"
                    );
                }
            }
        }
    }
    assert!(compiled > seeds as usize * targets().count() / 2, "only {compiled} compiled");
    assert!(kinds.len() >= 40, "only {kinds:?} were accepted");
}
