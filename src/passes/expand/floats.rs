//! Float operations from simpler ones, and from the bits of the format. Every target has `Floor`.

use super::constant_if;
use crate::ir::format::*;
use crate::ir::{Builder, Inst, Op, Type, Value};
use core::f32::consts::TAU;

/// From here on every float is whole, so adding it rounds to the nearest even integer.
const FIRST_WHOLE: f32 = (1 << MANTISSA_BITS) as f32;

pub(super) fn expand(b: &mut Builder, inst: &Inst) -> Option<Value> {
    let [x, y, z] = inst.args;
    Some(match inst.op {
        Op::Sin if b.has(Op::SinTurns) => of_scaled(b, Op::SinTurns, x, 1.0 / TAU),
        Op::Cos if b.has(Op::CosTurns) => of_scaled(b, Op::CosTurns, x, 1.0 / TAU),
        Op::SinTurns if b.has(Op::Sin) => of_scaled(b, Op::Sin, x, TAU),
        Op::CosTurns if b.has(Op::Cos) => of_scaled(b, Op::Cos, x, TAU),
        Op::Sqrt => {
            // Unlike `x * rsq(x)`, this is right at zero and infinity.
            let inverse = b.unary(Op::Rsq, x);
            b.unary(Op::Rcp, inverse)
        }
        Op::FMad => {
            let product = b.fmul(x, y);
            b.fadd(product, z)
        }
        Op::FMulLegacy => {
            // A minimum passes over a NaN, and some selects take a comparison with zero for free.
            let (x_size, y_size, zero) = (b.fabs(x), b.fabs(y), b.word(0));
            let least = b.fmin(x_size, y_size);
            let (has_zero, product) = (b.fge(zero, least), b.fmul(x, y));
            constant_if(b, has_zero, 0, product)
        }
        Op::FSat => {
            let positive = b.with_float(Op::FMax, x, 0.0);
            b.with_float(Op::FMin, positive, 1.0)
        }
        Op::Fract => {
            let whole = b.unary(Op::Floor, x);
            let negated = b.fneg(whole);
            let fraction = b.fadd(x, negated);
            b.below_one(fraction, Type::Word, inst.is_exact())
        }
        Op::Ceil => {
            let negated = b.fneg(x);
            let whole = b.unary(Op::Floor, negated);
            b.fneg(whole)
        }
        Op::Trunc => {
            let magnitude = b.fabs(x);
            let whole = b.unary(Op::Floor, magnitude);
            with_sign_of(b, whole, x)
        }
        Op::RoundEven => round_even(b, x),
        Op::Ldexp => scale(b, x, y),
        Op::FrexpMantissa | Op::FrexpExponent => split(b, x, inst.op == Op::FrexpExponent),
        Op::FToHalfBits => to_half(b, x),
        Op::HalfBitsToF => from_half(b, x),
        _ => return None,
    })
}

fn of_scaled(b: &mut Builder, op: Op, x: Value, factor: f32) -> Value {
    let scaled = b.with_float(Op::FMul, x, factor);
    b.unary(op, scaled)
}

fn with_sign_of(b: &mut Builder, magnitude: Value, x: Value) -> Value {
    let sign = b.with_word(Op::And, x, SIGN);
    b.or(magnitude, sign)
}

fn round_even(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.fabs(x);
    let raised = b.with_float(Op::FAdd, magnitude, FIRST_WHOLE);
    let whole = b.with_float(Op::FAdd, raised, -FIRST_WHOLE);
    let (rounded, has_fraction) = (with_sign_of(b, whole, x), b.with_float(Op::FLt, magnitude, FIRST_WHOLE));
    b.select(has_fraction, rounded, x)
}

/// In two steps, since one float cannot hold every factor that leaves the product in range.
fn scale(b: &mut Builder, mut x: Value, exponent: Value) -> Value {
    let exponent = b.with_word(Op::IMax, exponent, (2 * (BIAS - 1)).wrapping_neg());
    let exponent = b.with_word(Op::IMin, exponent, 2 * BIAS);
    let half = b.with_word(Op::IShr, exponent, 1);
    for part in [half, b.isub(exponent, half)] {
        let biased = b.with_word(Op::IAdd, part, BIAS);
        let factor = b.with_word(Op::Shl, biased, MANTISSA_BITS);
        x = b.fmul(x, factor);
    }
    x
}

fn split(b: &mut Builder, x: Value, wants_exponent: bool) -> Value {
    let field = b.with_word(Op::And, x, EXPONENT);
    let is_zero = b.with_word(Op::IEq, field, 0);
    if wants_exponent {
        let biased = b.with_word(Op::UShr, field, MANTISSA_BITS);
        let exponent = b.with_word(Op::IAdd, biased, (BIAS - 1).wrapping_neg());
        return constant_if(b, is_zero, 0, exponent);
    }
    let (rest, sign) = (b.with_word(Op::And, x, !EXPONENT), b.with_word(Op::And, x, SIGN));
    let mantissa = b.with_word(Op::Or, rest, 0.5f32.to_bits());
    b.select(is_zero, sign, mantissa)
}

fn to_half(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.with_word(Op::And, x, !SIGN);
    // A small number is rounded by the adder, a normal one by adding just under half a unit, or half if it is odd.
    let aligned = b.with_float(Op::FAdd, magnitude, 0.5);
    let small = b.with_word(Op::IAdd, aligned, 0.5f32.to_bits().wrapping_neg());
    let kept = b.with_word(Op::UShr, magnitude, HALF_SHIFT);
    let odd = b.with_word(Op::And, kept, 1);
    let nudged = b.iadd(magnitude, odd);
    let rebiased = b.with_word(Op::IAdd, nudged, ((1u32 << (HALF_SHIFT - 1)) - 1).wrapping_sub(HALF_REBIAS));
    let rounded = b.with_word(Op::UShr, rebiased, HALF_SHIFT);
    let normal = b.with_word(Op::UMin, rounded, HALF_INFINITY);
    let is_small = b.with_word(Op::ULt, magnitude, (HALF_FIRST_NORMAL << HALF_SHIFT) + HALF_REBIAS);
    let number = b.select(is_small, small, normal);
    let high = b.with_word(Op::UShr, x, 16);
    let sign = b.with_word(Op::And, high, HALF_SIGN);
    let (signed, is_nan) = (b.or(number, sign), b.with_word(Op::UGe, magnitude, EXPONENT + 1));
    constant_if(b, is_nan, HALF_NAN, signed)
}

fn from_half(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.with_word(Op::And, x, HALF_SIGN - 1);
    let quanta = b.unary(Op::UToF, magnitude);
    let small = b.with_float(Op::FMul, quanta, HALF_QUANTUM);
    let widened = b.with_word(Op::Shl, magnitude, HALF_SHIFT);
    let (normal, special) = (b.with_word(Op::IAdd, widened, HALF_REBIAS), b.with_word(Op::Or, widened, EXPONENT));
    let is_finite = b.with_word(Op::ULt, magnitude, HALF_INFINITY);
    let large = b.select(is_finite, normal, special);
    let is_small = b.with_word(Op::ULt, magnitude, HALF_FIRST_NORMAL);
    let (number, raised) = (b.select(is_small, small, large), b.with_word(Op::Shl, x, 16));
    with_sign_of(b, number, raised)
}
