//! The builder's subgroup operations, in 24 lanes, which are one subgroup on every chip.

use kshade::Target;
use kshade::api::{Stage, State};
use kshade::builder::{Builder, Conversion, Op, Shuffle, SystemValue, Type, Value};
use kshade::internals::sim::check::Engine;
use serde_json::json;

use crate::building::{first_of, shader};
use crate::common::{GFX10, exact};
use crate::numbers::packed;

const LANES: u64 = 24;

fn number(lane: u64) -> u64 {
    (lane + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Each lane replaces its [`number`], unless it is `left_out`. `build` gets that, and a five that is no constant.
#[track_caller]
fn gives(ty: Type, left_out: u64, expected: impl Fn(u64) -> u64, build: impl FnOnce(&Builder, Value, Value) -> Value) {
    let built = shader(Stage::Compute, |b| {
        b.workgroup_size([LANES as u32, 1, 1]);
        let (id, buffer) = (first_of(b, SystemValue::LocalId), b.storage_buffer(0, 0, ty.times(1)));
        b.begin_if(b.binary(Op::Ine, id, b.word(left_out as u32)));
        b.store(buffer, id, build(b, b.load(buffer, id), b.get(b.push_constants(1, 1))));
        b.end_if();
    });
    let after = Vec::from_iter((0..LANES).map(|lane| if lane == left_out { number(lane) } else { expected(lane) }));
    let (before, after) = (packed(ty, &Vec::from_iter((0..LANES).map(number))), exact(packed(ty, &after)));
    let run = json!({"buffers": {"0.0": before}, "push": [5], "expect": {"buffers": {"0.0": after}}});
    built.may_refuse(&[Target::A420, Target::A530, Target::Nv50]).run(run).check();
}

fn is_odd(b: &Builder, word: Value) -> Value {
    b.binary(Op::Ine, b.binary(Op::And, word, b.word(1)), b.word(0))
}

fn as_word(b: &Builder, condition: Value) -> Value {
    b.ternary(Op::Select, condition, b.word(1), b.word(0))
}

#[test]
fn votes_and_ballots_count_the_active_lanes() {
    let word = Type::Bits32;
    gives(word, 0, |lane| lane, |b, _, _| b.system(SystemValue::LaneId));
    gives(word, 0, |lane| (lane == 1).into(), |b, _, _| as_word(b, b.elect()));
    gives(Type::Bits64, 0, |_| number(1), |b, x, _| b.unary(Op::ReadFirst, x));
    for left_out in [0, 5] {
        let is_five = |b: &Builder, five| b.binary(Op::Ieq, b.system(SystemValue::LaneId), five);
        gives(word, left_out, |_| (left_out != 5).into(), |b, _, five| as_word(b, b.unary(Op::Any, is_five(b, five))));
        gives(
            word,
            left_out,
            |_| (left_out == 5).into(),
            |b, _, five| as_word(b, b.unary(Op::All, b.unary(Op::Not, is_five(b, five)))),
        );
        let first = u64::from(left_out == 0);
        gives(word, left_out, |_| number(first) & 1, |b, x, _| as_word(b, b.unary(Op::ReadFirst, is_odd(b, x))));
    }
    let odd: u64 = (1..LANES).map(|lane| (number(lane) & 1) << lane).sum();
    gives(
        Type::Bits64,
        0,
        |_| odd,
        |b, x, _| {
            let ballot = b.ballot(is_odd(b, b.convert(Conversion::UintToUint, word, x)));
            b.convert(Conversion::Bitcast, Type::Bits64, b.binary(Op::Or, b.slice(ballot, 0, 2), b.slice(ballot, 2, 2)))
        },
    );
}

#[test]
fn the_size_is_that_of_the_request() {
    for wave_size in [32, 64] {
        let built = shader(Stage::Compute, |b| b.set(b.storage_buffer(0, 0, 1), b.system(SystemValue::SubgroupSize)));
        let run = json!({"buffers": {"0.0": [0]}, "expect": {"buffers": {"0.0": exact([wave_size])}}});
        let engines = Vec::from_iter(GFX10.iter().copied().map(Engine::Chip));
        built.state(State { wave_size, ..State::default() }).run(run).check_on(&engines);
    }
}

#[test]
fn shuffles_stay_in_their_cluster() {
    use Shuffle::*;
    for (ty, cluster) in [(Type::Bits32, 4), (Type::Bits64, 8), (Type::Bits8, 2), (Type::Bits16, 0)] {
        for how in [Index, Broadcast, Xor, Rotate] {
            // A rotation of the whole subgroup would read lanes that are not there.
            if (how, cluster) == (Rotate, 0) {
                continue;
            }
            let within = u64::from(cluster).wrapping_sub(1);
            let source = |lane: u64| match how {
                Index | Broadcast => 5,
                Xor => lane ^ 5,
                Rotate => lane + 5,
            };
            let expected = |lane| number(lane & !within | source(lane) & within);
            gives(ty, LANES, expected, |b, x, five| b.shuffle(how, x, five, cluster));
            gives(ty, LANES, expected, |b, x, _| b.shuffle(how, x, b.word(5), cluster));
        }
    }
    gives(
        Type::Bits32,
        LANES,
        |lane| number(23 - lane),
        |b, x, _| b.shuffle(Index, x, b.binary(Op::Isub, b.word(23), b.system(SystemValue::LaneId)), 0),
    );
    // The last lane would read one that is not there.
    gives(
        Type::Bits32,
        LANES,
        |lane| number((lane + 1).min(23)),
        |b, x, _| {
            let is_last = b.binary(Op::Ieq, b.system(SystemValue::LaneId), b.word(23));
            b.ternary(Op::Select, is_last, x, b.shuffle(Rotate, x, b.word(1), 0))
        },
    );
}

#[test]
fn reductions_and_scans_leave_out_inactive_lanes() {
    let active = |counts: &dyn Fn(u64) -> bool| Vec::from_iter((0..LANES).filter(|&lane| lane != 3 && counts(lane)));
    let sum = |lanes: Vec<u64>| lanes.into_iter().map(number).fold(0, u64::wrapping_add);
    for ty in [Type::Bits8, Type::Bits32, Type::Bits64] {
        gives(ty, 3, |_| sum(active(&|_| true)), |b, x, _| b.reduce(Op::Iadd, x, 0));
        gives(ty, 3, |own| sum(active(&|lane| lane / 8 == own / 8)), |b, x, _| b.reduce(Op::Iadd, x, 8));
        gives(ty, 3, |own| sum(active(&|lane| lane <= own)), |b, x, _| b.scan(Op::Iadd, x, true));
        gives(ty, 3, |own| sum(active(&|lane| lane < own)), |b, x, _| b.scan(Op::Iadd, x, false));
    }
    let words = |own| active(&|lane| lane < own).into_iter().map(|lane| number(lane) as u32);
    gives(Type::Bits32, 3, |own| words(own).fold(u32::MAX, u32::min).into(), |b, x, _| b.scan(Op::Umin, x, false));
    gives(
        Type::Bits32,
        3,
        |own| (words(own).fold(0, |all, x| all ^ x) & 1).into(),
        |b, x, _| as_word(b, b.scan(Op::Xor, is_odd(b, x), false)),
    );
    let total = active(&|_| true).into_iter().sum::<u64>() as f32;
    gives(
        Type::Bits32,
        3,
        |_| total.to_bits().into(),
        |b, _, _| b.reduce(Op::Fadd, b.unary(Op::UintToFloat, b.system(SystemValue::LaneId)), 0),
    );
}
