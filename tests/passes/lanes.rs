//! Subgroup operations mean the same after lowering, whatever the chip has of them, and whichever lanes are active.
#![cfg(feature = "subgroups")]

use crate::bench::*;
use kshade::api::{ResourceKind, shader_flag};
use kshade::internals::ir::{Op::*, *};
use kshade::internals::passes::Uniformity;

/// More than a wave, and no multiple of one.
const GROUP: u32 = 76;
const TYPES: [Type; 5] = [Type::Bool, Type::Byte, Type::Half, Type::Word, Type::Double];

/// One with every op, one with shuffles, and one that only reads a lane; at each size of wave.
fn chips() -> impl Iterator<Item = Capabilities> {
    let without_shuffles = OpSet::of(&[Swizzle, QuadSwizzle, Reduce, InclusiveScan, ExclusiveScan]);
    let sets = [OpSet::EMPTY, without_shuffles, without_shuffles.union(OpSet::of(&[Shuffle]))];
    sets.into_iter()
        .flat_map(|missing| [32, 64, 128].map(|wave_size| Capabilities { missing, wave_size, ..capabilities() }))
}

fn scrambled(b: &mut Builder, x: Value, salt: u32) -> Value {
    let salted = b.with_word(IAdd, x, salt);
    let product = b.with_word(IMul, salted, 0x9e37_79b9);
    let high = b.with_word(UShr, product, 15);
    b.xor(product, high)
}

/// A float is a small power of two, so that the order of sums and products hardly matters.
fn value_of(b: &mut Builder, ty: Type, is_float: bool, seed: Value) -> Value {
    let words = [scrambled(b, seed, 1), scrambled(b, seed, 2)];
    match ty {
        _ if is_float => {
            let is_large = b.with_word(ULt, words[0], 1 << 28);
            let magnitude = b.select_words(is_large, 2f32.to_bits(), 1f32.to_bits());
            let sign = b.with_word(And, words[1], 1 << 31);
            let word = b.or(magnitude, sign);
            b.resize_float(word, ty)
        }
        Type::Bool => b.with_word(ULt, words[0], 7 << 29),
        Type::Double => b.pack(ty, words),
        _ => b.resize(words[0], ty, false),
    }
}

/// Runs `operation` in the lanes that are active, and stores a word of what it gives in each.
fn run(chip: Capabilities, has_gaps: bool, operation: impl FnOnce(&mut Builder, Value) -> Value) -> Report {
    check(chip, &[5], |b, _| {
        b.interface.workgroup_size = [GROUP, 1, 1];
        let lane = lane(b);
        let luck = scrambled(b, lane, 3);
        let is_active = b.with_word(UGe, luck, if has_gaps { 3 << 29 } else { 0 });
        b.begin_if(is_active);
        let result = operation(b, lane);
        let word = match b.program[result].ty() {
            Type::Bool => b.select_words(result, 1, 2),
            Type::Double => {
                let [low, high] = b.unpack(result);
                let high = scrambled(b, high, 4);
                b.xor(low, high)
            }
            _ => b.resize(result, Type::Word, false),
        };
        let (buffer, address) = (b.resource(ResourceKind::StorageBuffer, 0, 1, 1), b.with_word(Shl, lane, 2));
        b.emit(Inst::new(StoreBuffer, [address, Value::NONE, word]).with_resource(buffer));
        b.end_if();
    })
}

#[test]
fn reductions_and_scans_keep_their_meaning() {
    let combinations = Reduction::OPS.into_iter().flat_map(|op| TYPES.map(|ty| (op, ty)));
    let is_valid = |&(op, ty): &(Op, Type)| match ty {
        Type::Bool => matches!(op, And | Or | Xor),
        Type::Byte => !op.is(Traits::FLOAT),
        _ => cfg!(feature = "float64") || !op.is(Traits::FLOAT),
    };
    let random = &mut Random::new(1);
    for (op, ty) in combinations.filter(is_valid) {
        for (chip, form) in chips().flat_map(|chip| (0..4).map(move |form| (chip, form))) {
            let (is_uniform, cluster) = (random.below(4) == 0, random.pick(&[2, 4, 16, 32]));
            let report = run(chip, random.below(4) != 0, |b, lane| {
                let seed = if is_uniform { uniform(b, 0) } else { lane };
                let value = value_of(b, ty, op.is(Traits::FLOAT), seed);
                match form {
                    0 => b.reduce(op, value, 0),
                    1 => b.reduce(op, value, cluster),
                    _ => b.scan(op, value, form == 2),
                }
            });
            assert_ne!(report.result.summary.flags & shader_flag::BOUNDED, 0, "{}", report.listings);
        }
    }
}

#[test]
fn shuffles_keep_their_meaning() {
    use LanePattern::*;
    let patterns =
        [Xor(1), Xor(37), Rotate { by: 3, cluster: 8 }, Rotate { by: 50, cluster: 0 }, QuadBroadcast(2), QuadSwap(3)];
    for (chip, ty, has_gaps) in
        chips().flat_map(|chip| TYPES.into_iter().flat_map(move |ty| [(chip, ty, false), (chip, ty, true)]))
    {
        for pattern in patterns {
            run(chip, has_gaps, |b, lane| {
                let value = value_of(b, ty, false, lane);
                b.swizzle(value, pattern)
            });
        }
        for form in 0..3 {
            run(chip, has_gaps, |b, lane| {
                let (value, seed) = (value_of(b, ty, false, lane), if form == 0 { lane } else { uniform(b, 0) });
                let source = scrambled(b, seed, 9);
                if form == 2 { b.read_lane(value, source) } else { b.shuffle(value, source) }
            });
        }
    }
}

#[test]
fn a_scan_agrees_with_the_host() {
    for chip in chips() {
        let report = run(chip, false, |b, lane| b.scan(IAdd, lane, false));
        let sums: Vec<u32> = (0..GROUP).map(|lane| (lane - lane % chip.wave_size..lane).sum()).collect();
        assert_eq!(report.after[..GROUP as usize], sums);
    }
}

#[test]
fn full_waves_are_scanned_by_swizzles_unless_lanes_may_be_missing() {
    let chip =
        Capabilities { missing: OpSet::of(&[Reduce, InclusiveScan, ExclusiveScan]), wave_size: 32, ..capabilities() };
    for (group, has_gaps, swizzles) in [(64, false, 5), (64, true, 0), (48, false, 0)] {
        let report = check(chip, &[5], |b, _| {
            b.interface.workgroup_size = [group, 1, 1];
            let lane = lane(b);
            let is_active = b.with_word(UGe, lane, if has_gaps { 3 } else { 0 });
            b.begin_if(is_active);
            let sum = b.scan(IAdd, lane, true);
            let (buffer, address) = (b.resource(ResourceKind::StorageBuffer, 0, 1, 1), b.with_word(Shl, lane, 2));
            b.emit(Inst::new(StoreBuffer, [address, Value::NONE, sum]).with_resource(buffer));
            b.end_if();
        });
        assert_eq!(report.count(Swizzle), swizzles, "{}", report.listings);
    }
}

#[test]
fn a_shuffle_takes_the_cheapest_form() {
    let report = run(capabilities(), false, |b, lane| {
        let (own, fixed) = (b.system(SystemValue::LaneId, 0), uniform(b, 0));
        let partner = b.with_word(Xor, own, 4);
        let (swapped, read, same) = (b.shuffle(lane, partner), b.shuffle(lane, fixed), b.shuffle(fixed, lane));
        let sum = b.iadd(swapped, read);
        b.iadd(sum, same)
    });
    assert_eq!([Shuffle, Swizzle, ReadLane].map(|op| report.count(op)), [0, 1, 1]);
}

#[test]
fn only_a_reduction_of_the_whole_wave_is_uniform() {
    for (cluster, expected) in [(0, Uniformity::Uniform), (64, Uniformity::Uniform), (32, Uniformity::Divergent)] {
        let report = run(capabilities(), false, |b, lane| b.reduce(UMax, lane, cluster));
        assert_eq!(report.live.iter().find(|(inst, _)| inst.op == Reduce).unwrap().1, expected);
    }
}

#[test]
fn a_chip_that_cannot_read_a_lane_refuses_by_name() {
    let cause = refusal(Capabilities { missing: OpSet::LANES, ..capabilities() }, |b| {
        let lane = lane(b);
        b.reduce(IAdd, lane, 0);
    });
    assert_eq!(cause, "the chip has no subgroup shuffles or arithmetic");
}
