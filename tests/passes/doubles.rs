//! 64-bit floats against the host's. The interpreter's estimates have only 21 bits.
#![cfg(feature = "float64")]

use crate::bench::*;
use crate::widths::{edge_words, operand, report, wide};
use kshade::internals::ir::eval::to_half;
use kshade::internals::ir::{Op::*, *};

/// Three places of numbers of every size, and of special ones.
fn numbers(seed: u64) -> Vec<u32> {
    let random = &mut Random::new(seed);
    let special =
        [0.0, -0.0, 1.0, -3.0, 4.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, f64::MAX, f64::MIN_POSITIVE, 5e-324];
    let mut number = || match random.below(4) {
        0 => random.pick(&special).to_bits(),
        1 => (f64::from(random.word() as i32) / 1e5).to_bits(),
        _ => (u64::from(random.word()) << 32 | u64::from(random.word())) >> random.pick(&[0, 0, 1, 14]),
    };
    let place = |_| {
        let bits = [(); LANES as usize].map(|()| number());
        [0, 32].into_iter().flat_map(move |shift| bits.map(|bits| (bits >> shift) as u32))
    };
    (0..3).flat_map(place).collect()
}

#[test]
fn quotients_and_roots_are_right_to_the_last_bit_or_two() {
    for seed in 0..400 {
        let inputs = numbers(seed);
        let build = |b: &mut Builder, _: &mut Flow| {
            let (x, y) = (operand(b, 0, Type::Double), operand(b, 1, Type::Double));
            let results =
                [b.fdiv(x, y), b.with_float(FDiv, x, 7.0), b.unary(Rcp, x), b.unary(Sqrt, x), b.unary(Rsq, x)];
            (0..).zip(results).for_each(|(place, result)| report(b, place, result));
        };
        let after = optimize(capabilities(), &inputs, build, |_| {}).after;
        for lane in 0..LANES {
            let [x, y] = [0, 1].map(|place| f64::from_bits(wide(&inputs, place, lane)));
            for (place, expected) in (0..).zip([x / y, x / 7.0, 1.0 / x, x.sqrt(), 1.0 / x.sqrt()]) {
                let found = f64::from_bits(wide(&after, place, lane));
                // A denormal is rounded twice, and so is the host's reciprocal root. A mantissa of all ones is the one
                // divisor whose reciprocal Newton's method leaves a bit short.
                let is_hard = expected.is_subnormal() || [x, y].contains(&f64::MAX);
                let allowed = if place == 4 && expected.is_normal() { 2 } else { is_hard.into() };
                let is_right =
                    found.to_bits().abs_diff(expected.to_bits()) <= allowed || found.is_nan() && expected.is_nan();
                assert!(is_right, "result {place} of {x:e} and {y:e} is {found:e}, not {expected:e}");
            }
        }
    }
}

#[test]
fn the_other_operations_keep_their_meaning() {
    let ops = [
        FAdd,
        FMul,
        FMad,
        FMin,
        FMax,
        FNeg,
        FAbs,
        FSat,
        Floor,
        Fract,
        FrexpMantissa,
        FrexpExponent,
        FLt,
        FGe,
        FEq,
        FNe,
    ];
    for (op, seed) in ops.into_iter().flat_map(|op| (0..10).map(move |seed| (op, seed))) {
        check(capabilities(), &numbers(seed), |b, _| {
            let [x, y, z] =
                [0, 1, 2].map(|at| if at < op.arity() { operand(b, at, Type::Double) } else { Value::NONE });
            let constants = [x, y, z].map(|it| if it.is_some() { b.float_like(x, seed as f32 - 2.5) } else { it });
            for (place, [x, y, z]) in (0..).zip([[x, y, z], constants]) {
                let result = b.ternary(op, x, y, z);
                report(b, place, result);
            }
        });
    }
}

#[test]
fn conversions_keep_their_meaning() {
    let integers = [Type::Byte, Type::Half, Type::Word, Type::Double];
    for (seed, ty) in (0..40).zip(integers.into_iter().cycle()) {
        check(capabilities(), &edge_words(&mut Random::new(seed)), |b, _| {
            let integer = operand(b, 0, ty);
            for (place, (there, back)) in [(0, (IToF, FToI)), (2, (UToF, FToU))] {
                let float = b.convert(there, Type::Double, integer);
                let smaller = b.with_float(FMul, float, 0.7);
                let integer = b.convert(back, ty, smaller);
                report(b, place, float);
                report(b, place + 1, integer);
            }
        });
        check(capabilities(), &numbers(seed), |b, _| {
            for (place, ty) in [(0, Type::Half), (2, Type::Word)] {
                let x = operand(b, 0, Type::Double);
                let narrowed = b.resize_float(x, ty);
                let widened = b.resize_float(narrowed, Type::Double);
                report(b, place, narrowed);
                report(b, place + 1, widened);
            }
        });
    }
}

#[test]
fn a_half_is_rounded_once() {
    let just_past_a_tie = (1.0 + 1.0 / 2048.0f64).next_up().to_bits();
    let inputs = [0, 32].map(|shift| [(just_past_a_tie >> shift) as u32; LANES as usize]).concat();
    let report = check(capabilities(), &inputs, |b, _| {
        let x = operand(b, 0, Type::Double);
        let half = b.resize_float(x, Type::Half);
        report(b, 0, half);
    });
    assert_eq!(report.row(0)[0], to_half(1.0) + 1);
}

#[test]
fn a_chip_without_them_moves_them_but_refuses_arithmetic() {
    let chip = Capabilities { widths: &Widths::WORDS_ONLY, ..capabilities() };
    check(chip, &numbers(1), |b, _| {
        let x = operand(b, 0, Type::Double);
        report(b, 0, x);
    });
    for op in [FAdd, FLt] {
        let cause = refusal(chip, |b| {
            let x = operand(b, 0, Type::Double);
            b.binary(op, x, x);
        });
        assert_eq!(cause, "the chip has no 64-bit floats");
    }
}
