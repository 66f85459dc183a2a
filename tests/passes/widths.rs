//! Values of 8, 16 and 64 bits mean the same after lowering, whatever widths the chip has.

use crate::bench::*;
use kshade::api::ResourceKind;
use kshade::internals::ir::eval::{from_half, to_half};
use kshade::internals::ir::{Op::*, *};

pub const RICH: Widths = Widths {
    half: OpSet::of(&[FAdd, FMul, FMad, FMin, FMax, FNeg, FSat, FLt, IAdd, IMul, Shl, UShr, ULt, IEq]),
    half_pair: OpSet::of(&[FAdd, FMul, FMad, FNeg, IAdd]),
    double: OpSet::of(&[IAdd, ISub, Shl, UShr, IShr, IEq, INe, ULt, UGe, ILt, IGe]),
    narrow_memory: Modes::BUFFER.union(Modes::SHARED),
    ..Widths::WORDS_ONLY
};
const MEMORY_ONLY: Widths = Widths { narrow_memory: Modes::BUFFER, ..Widths::WORDS_ONLY };
const CHIPS: [&Widths; 3] = [&Widths::WORDS_ONLY, &MEMORY_ONLY, &RICH];
const BIT_OPS: [Op; 6] = [UMulHigh, IMulHigh, BitCount, BitReverse, FindLsb, FindMsb];
const INTEGERS: [Type; 3] = [Type::Byte, Type::Half, Type::Double];

fn chip(widths: &'static Widths) -> Capabilities {
    Capabilities { widths, ..capabilities() }
}

/// Six rows of words, many of them at the edge of some width.
pub fn edge_words(random: &mut Random) -> Vec<u32> {
    let edges = [0, 0, 1, 2, 7, 32, 63, 0x7f, 0x80, 0xff, 0x7fff, 0x8000, 0xffff, 1 << 31, !0 >> 1, !0, !0, !1];
    let mut word = || match random.below(3) {
        0 => random.word(),
        1 => random.word() >> random.below(32),
        _ => random.pick(&edges),
    };
    (0..6 * LANES).map(|_| word()).collect()
}

pub fn operand(b: &mut Builder, place: u32, ty: Type) -> Value {
    let words = [input(b, 2 * place), input(b, 2 * place + 1)];
    if ty == Type::Double { b.pack(ty, words) } else { b.resize(words[0], ty, false) }
}

/// Takes two rows.
pub fn report(b: &mut Builder, place: u32, value: Value) {
    let words = match b.program[value].ty() {
        Type::Double => b.unpack(value),
        Type::Bool => [value; 2],
        _ => [b.resize(value, Type::Word, false), b.resize(value, Type::Word, true)],
    };
    (2 * place..).zip(words).for_each(|(row, word)| output(b, row, word));
}

/// The 64 bits that `operand` reads at a place, or that `report` writes there.
pub fn wide(words: &[u32], place: u32, lane: u32) -> u64 {
    let word = |row: u32| u64::from(words[(row * LANES + lane) as usize]);
    word(2 * place + 1) << 32 | word(2 * place)
}

fn on_each_chip(rounds: u64, build: impl Fn(&mut Builder, &mut Flow, &mut Random)) {
    for (widths, seed) in CHIPS.into_iter().flat_map(|widths| (0..rounds).map(move |seed| (widths, seed))) {
        let random = &mut Random::new(seed);
        check(chip(widths), &edge_words(random), |b, flow| build(b, flow, random));
    }
}

#[test]
fn integers_of_each_width_keep_their_meaning() {
    let ops = [IAdd, ISub, IMul, UDiv, URem, IDiv, IRem, IAbs, IMin, IMax, UMin, UMax, Shl, UShr, IShr];
    for op in ops.into_iter().chain([IEq, INe, ILt, IGe, ULt, UGe, And, Or, Xor, Not]).chain(BIT_OPS) {
        on_each_chip(12, |b, _, random| {
            for (place, ty) in (0..).zip(INTEGERS) {
                let second_type = if op.takes_count() { Type::Word } else { ty };
                let bits = u64::from(random.pick(&[0u32, 1, 3, 16, 40, 255, 1000, !0])) << random.pick(&[0, 0, 29]);
                let (x, y) = (operand(b, 0, ty), operand(b, 1, second_type));
                for (place, y) in [(place, y), (place + 3, b.wide_constant(second_type, bits & second_type.mask()))] {
                    let result = b.binary(op, x, if op.arity() == 2 { y } else { Value::NONE });
                    report(b, place, result);
                }
            }
        });
    }
}

#[test]
fn bit_fields_of_each_width_keep_their_meaning() {
    for op in [UBitField, IBitField] {
        on_each_chip(12, |b, _, _| {
            let (offset, width) = (input(b, 2), input(b, 3));
            for (place, ty) in (0..).zip(INTEGERS) {
                let x = operand(b, 0, ty);
                let field = b.ternary(op, x, offset, width);
                report(b, place, field);
            }
        });
    }
}

#[test]
fn high_products_of_64_bits_agree_with_the_host() {
    for seed in 0..50 {
        let inputs = edge_words(&mut Random::new(seed));
        let report = check(chip(CHIPS[seed as usize % 3]), &inputs, |b, _| {
            let (x, y) = (operand(b, 0, Type::Double), operand(b, 1, Type::Double));
            for (place, op) in (0..).zip([UMulHigh, IMulHigh]) {
                let high = b.binary(op, x, y);
                report(b, place, high);
            }
        });
        for lane in 0..LANES {
            let (x, y) = (wide(&inputs, 0, lane), wide(&inputs, 1, lane));
            assert_eq!(wide(&report.after, 0, lane), ((u128::from(x) * u128::from(y)) >> 64) as u64);
            assert_eq!(wide(&report.after, 1, lane), ((i128::from(x as i64) * i128::from(y as i64)) >> 64) as u64);
        }
    }
}

#[test]
fn division_of_64_bits_agrees_with_the_host() {
    for seed in 0..300 {
        let random = &mut Random::new(seed);
        let mut inputs = edge_words(random);
        // Small divisors too, whose reciprocal needs every bit.
        inputs[3 * LANES as usize..][..4].fill(0);
        let report = check(chip(CHIPS[seed as usize % 3]), &inputs, |b, _| {
            let (x, y) = (operand(b, 0, Type::Double), operand(b, 1, Type::Double));
            let quotient = b.binary(UDiv, x, y);
            report(b, 0, quotient);
        });
        for lane in 0..LANES {
            let expected = wide(&inputs, 0, lane).checked_div(wide(&inputs, 1, lane));
            assert_eq!(wide(&report.after, 0, lane), expected.unwrap_or(u64::MAX));
        }
    }
}

#[test]
fn half_floats_keep_their_meaning() {
    let ops = [
        FAdd, FMul, FMad, FMin, FMax, FNeg, FAbs, FSat, Fract, Floor, Ceil, Trunc, RoundEven, Rcp, Exp2, FLt, FGe, FEq,
        FNe,
    ];
    for op in ops {
        on_each_chip(8, |b, _, _| {
            b.exact = true;
            let [x, y, z] = [0, 1, 2].map(|at| if at < op.arity() { operand(b, at, Type::Half) } else { Value::NONE });
            let result = b.ternary(op, x, y, z);
            report(b, 0, result);
        });
    }
}

#[test]
fn the_fraction_of_a_half_stays_below_one() {
    let report = check(chip(&Widths::WORDS_ONLY), &[to_half(-1e-7); 16], |b, _| {
        let x = operand(b, 0, Type::Half);
        let fraction = b.unary(Fract, x);
        report(b, 0, fraction);
    });
    assert_eq!(from_half(report.row(0)[0]), 1.0 - 1.0 / 2048.0);
}

#[test]
fn a_test_that_is_negated_after_its_loop_stays_one_that_the_chip_has() {
    for ty in INTEGERS {
        on_each_chip(2, |b, flow, _| {
            let (x, y, rounds) = (operand(b, 0, ty), operand(b, 1, ty), lane(b));
            let is_less = b.variable(Variable { ty: Type::Bool, width: 1, length: 1, source_id: 0 });
            let label = flow.begin_loop(b);
            let (test, always) = (b.binary(ULt, x, y), b.binary(UGe, rounds, rounds));
            b.store_variable(is_less, 0, Value::NONE, test);
            flow.leave_if(b, always, label);
            flow.end(b);
            let held = b.load_variable(is_less, 0, Value::NONE);
            let failed = b.not(held);
            report(b, 0, failed);
        });
    }
}

#[test]
fn conversions_keep_their_meaning() {
    let all = [Type::Byte, Type::Half, Type::Word, Type::Double];
    for from in all {
        on_each_chip(8, |b, _, random| {
            let x = operand(b, 0, from);
            let is_signed = random.below(2) == 0;
            for (place, to) in (0..).zip(all) {
                let resized = b.resize(x, to, is_signed);
                report(b, place, resized);
            }
            for (place, to) in [(4, Type::Half), (5, Type::Word)] {
                let float = b.convert(if is_signed { IToF } else { UToF }, to, x);
                report(b, place, float);
            }
        });
    }
    for (float, to) in [Type::Half, Type::Word].into_iter().flat_map(|float| all.map(|to| (float, to))) {
        on_each_chip(4, |b, _, _| {
            let byte = operand(b, 0, Type::Byte);
            let whole = b.convert(IToF, float, byte);
            let number = b.with_float(FMul, whole, 0.75);
            let integer = b.convert(FToI, to, number);
            report(b, 0, integer);
        });
    }
}

#[test]
fn variables_of_each_width_cross_loops_and_take_indices() {
    for ty in INTEGERS {
        on_each_chip(4, |b, flow, random| {
            let length = random.pick(&[1, 3, 40]);
            let array = b.variable(Variable { ty, width: 3, length, source_id: 0 });
            let (x, rounds) = (operand(b, 0, ty), input(b, 2));
            let rounds = b.with_word(And, rounds, 7);
            count_to(b, flow, rounds, |b, _, _, count| {
                let element = b.with_word(URem, count, length);
                for component in 0..3 {
                    let before = b.load_variable(array, (component + 1) % 3, Value::NONE);
                    let sum = b.iadd(before, x);
                    b.store_variable(array, component, element, sum);
                }
            });
            for component in 0..3 {
                let value = b.load_variable(array, (length - 1) * 4 + component, Value::NONE);
                report(b, component, value);
            }
        });
    }
}

/// An access to the lane's sixteen bytes of the output, at an address of which only `alignment` is known.
fn own_bytes(b: &mut Builder, op: Op, alignment: u32) -> Inst {
    let (buffer, lane) = (b.resource(ResourceKind::StorageBuffer, 0, 1, 1), lane(b));
    let (start, any) = (b.with_word(Shl, lane, 4), input(b, 5));
    let skew = b.with_word(And, any, 3 & !(alignment - 1));
    Inst::new(op, [b.iadd(start, skew)]).with_resource(buffer)
}

#[test]
fn narrow_accesses_touch_only_their_own_bytes() {
    on_each_chip(200, |b, _, random| {
        let alignment = random.pick(&[1, 2, 4]);
        let types: Vec<_> = INTEGERS.into_iter().filter(|ty| ty.bytes().min(4) <= alignment).collect();
        let mut loaded = Vec::new();
        for _ in 0..5 {
            let (ty, op) = (random.pick(&types), random.pick(&[LoadBuffer, StoreBuffer, StoreBuffer]));
            let access = own_bytes(b, op, alignment).with_type(ty);
            let values = [0, 1, 2].map(|place| operand(b, place, ty));
            let first = random.below(4);
            for index in first..first + 1 + random.below(4) {
                let access = access.with_offset(index * ty.bytes() % 8);
                match op {
                    StoreBuffer => _ = b.emit(access.storing(random.pick(&values))),
                    _ => loaded.push(b.emit(access)),
                }
            }
        }
        (2..8).zip(loaded).for_each(|(place, value)| report(b, place, value));
    });
}

#[test]
fn a_lone_half_is_one_store_where_the_chip_can() {
    let store_half = |b: &mut Builder, _: &mut Flow| {
        let (store, half) = (own_bytes(b, StoreBuffer, 2), operand(b, 0, Type::Half));
        b.emit(store.storing(half));
    };
    let inputs = edge_words(&mut Random::new(1));
    let [words_only, narrow] =
        [&Widths::WORDS_ONLY, &MEMORY_ONLY].map(|widths| check(chip(widths), &inputs, store_half));
    assert_eq!((words_only.count(AtomicBuffer), words_only.count(StoreBuffer)), (2, 0));
    assert_eq!((narrow.count(AtomicBuffer), narrow.count(StoreBuffer)), (0, 1));
}

#[test]
fn a_vector_of_halves_is_loaded_computed_and_stored_in_pairs() {
    let mut inputs = edge_words(&mut Random::new(2));
    inputs[..LANES as usize].fill(0x3800_3c00);
    let report = check(chip(&RICH), &inputs, |b, flow| {
        let (store, seed) = (own_bytes(b, StoreBuffer, 4), input(b, 0));
        let load = Inst::new(LoadBuffer, [store.address()]).with_resource(store.resource()).with_type(Type::Half);
        [0, 4].into_iter().for_each(|offset| _ = b.emit(store.with_offset(offset).storing(seed)));
        let x = [0, 2, 4, 6].map(|offset| b.emit(load.with_offset(offset)));
        let (sum, rounds) = (b.variable(Variable { ty: Type::Half, width: 4, length: 1, source_id: 0 }), lane(b));
        count_to(b, flow, rounds, |b, _, _, _| {
            for (component, &x) in (0..).zip(&x) {
                let before = b.load_variable(sum, component, Value::NONE);
                let after = b.ternary(FMad, before, x, x);
                let after = b.with_float(FAdd, after, component as f32 + 1.0);
                b.store_variable(sum, component, Value::NONE, after);
            }
        });
        let y = [0, 1, 2, 3].map(|component| b.load_variable(sum, component, Value::NONE));
        (0..).zip(y).for_each(|(component, y)| _ = b.emit(store.with_offset(8 + component * 2).storing(y)));
    });
    let counts = [LoadBuffer, FMad, FAdd, Pack, StoreBuffer].map(|op| report.count(op));
    assert_eq!(counts, [2, 2, 2, 0, 4], "{}", report.listings);
}

#[test]
fn any_arithmetic_on_halves_may_be_paired() {
    on_each_chip(150, |b, _, random| {
        b.exact = true;
        let words = [0, 1, 2].map(|row| input(b, row));
        let mut values: Vec<_> = words.into_iter().flat_map(|word| b.unpack(word)).collect();
        values.push(b.constant(Type::Half, to_half(1.5)));
        for _ in 0..24 {
            let op = random.pick(&[FAdd, FAdd, FMad, IAdd, Xor]);
            let [x, y, z] = [0, 1, 2].map(|place| if place < op.arity() { random.pick(&values) } else { Value::NONE });
            values.push(b.ternary(op, x, y, z));
        }
        (0..8).zip(values.into_iter().rev()).for_each(|(place, value)| report(b, place, value));
    });
}
