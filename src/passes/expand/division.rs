//! Exact integer division, and the multiply-high that it rests on.
//!
//! By a constant it is a multiplication by a scaled reciprocal (Granlund and Montgomery, 1994). By a variable, a float
//! reciprocal is refined by one Newton step in fixed point, after which the quotient is at most two short (Rodeheffer,
//! "Software Integer Division", 2008).

use super::{bits, constant_if};
use crate::ir::{Builder, Op, Type, Value, long_reciprocal};

/// 2^32 less two units in the last place, so that a reciprocal that errs upwards still gives an estimate from below.
const RECIPROCAL_SCALE: f32 = 4_294_966_784.0;
/// Rounding toward zero shortens the divisor too, which takes more room.
const TRUNCATED_RECIPROCAL_SCALE: f32 = 4_294_965_248.0;

pub(super) fn multiply_high(b: &mut Builder, x: Value, y: Value) -> Value {
    if b.has(Op::UMulHigh) {
        return b.binary(Op::UMulHigh, x, y);
    }
    let (x_low, x_high) = (b.with_word(Op::And, x, 0xffff), b.with_word(Op::UShr, x, 16));
    let (y_low, y_high) = (b.with_word(Op::And, y, 0xffff), b.with_word(Op::UShr, y, 16));
    // Long multiplication in halves; no partial sum can overflow.
    let lowest = b.imul(x_low, y_low);
    let carry = b.with_word(Op::UShr, lowest, 16);
    let first = multiply_add(b, x_high, y_low, carry);
    let (first_low, first_high) = (b.with_word(Op::And, first, 0xffff), b.with_word(Op::UShr, first, 16));
    let second = multiply_add(b, x_low, y_high, first_low);
    let second_high = b.with_word(Op::UShr, second, 16);
    let highest = multiply_add(b, x_high, y_high, first_high);
    b.iadd(highest, second_high)
}

fn multiply_add(b: &mut Builder, x: Value, y: Value, addend: Value) -> Value {
    let product = b.imul(x, y);
    b.iadd(product, addend)
}

pub(super) fn signed_multiply_high(b: &mut Builder, x: Value, y: Value) -> Value {
    if b.has(Op::IMulHigh) {
        return b.binary(Op::IMulHigh, x, y);
    }
    // Read as unsigned, a negative factor is 2^32 too large, which adds the other factor to the high word.
    let mut high = multiply_high(b, x, y);
    for (factor, other) in [(x, y), (y, x)] {
        let sign = b.with_word(Op::IShr, factor, 31);
        let excess = b.and(sign, other);
        high = b.isub(high, excess);
    }
    high
}

fn remainder(b: &mut Builder, dividend: Value, quotient: Value, divisor: Value) -> Value {
    let product = b.imul(quotient, divisor);
    b.isub(dividend, product)
}

pub(super) fn unsigned(b: &mut Builder, dividend: Value, divisor: Value, wants_remainder: bool) -> Value {
    match b.program.constant(divisor) {
        Some(0) => b.word(u32::MAX),
        Some(constant) => {
            let quotient = unsigned_by_constant(b, dividend, constant);
            if wants_remainder { remainder(b, dividend, quotient, divisor) } else { quotient }
        }
        None => unsigned_by_variable(b, dividend, divisor, wants_remainder),
    }
}

/// 2^`shift` / `divisor` rounded up, if that gives the right quotient for every dividend up to `largest`.
fn reciprocal(divisor: u32, shift: u32, largest: u32) -> Option<u32> {
    let factor = u32::try_from((1u64 << shift).checked_div(divisor.into())? + 1).ok()?;
    let excess = u64::from(factor) * u64::from(divisor) - (1 << shift);
    (excess * u64::from(largest) < 1 << shift).then_some(factor)
}

fn unsigned_by_constant(b: &mut Builder, dividend: Value, divisor: u32) -> Value {
    let (log, largest) = (divisor.checked_ilog2().unwrap_or(0), b.known(dividend).bound);
    if divisor.is_power_of_two() {
        return b.with_word(Op::UShr, dividend, log);
    }
    let smallest = (log..=32 + log).find_map(|shift| Some((shift, reciprocal(divisor, shift, largest)?)));
    if let Some((shift, factor)) = smallest {
        if shift < 32 && largest.checked_mul(factor).is_some() {
            let product = b.with_word(Op::IMul, dividend, factor);
            return b.with_word(Op::UShr, product, shift);
        }
        let factor = b.word(reciprocal(divisor, shift.max(32), largest).unwrap_or(factor));
        let high = multiply_high(b, dividend, factor);
        return b.with_word(Op::UShr, high, shift.saturating_sub(32));
    }
    let factor = b.word(long_reciprocal(divisor));
    let high = multiply_high(b, dividend, factor);
    let difference = b.isub(dividend, high);
    let half = b.with_word(Op::UShr, difference, 1);
    let sum = b.iadd(half, high);
    b.with_word(Op::UShr, sum, log)
}

fn unsigned_by_variable(b: &mut Builder, dividend: Value, divisor: Value, wants_remainder: bool) -> Value {
    let as_float = b.unary(Op::UToF, divisor);
    let inverse = b.unary(Op::Rcp, as_float);
    let is_truncated = b.interface.float_modes.truncates(Type::Word);
    let scaled =
        b.with_float(Op::FMul, inverse, if is_truncated { TRUNCATED_RECIPROCAL_SCALE } else { RECIPROCAL_SCALE });
    let estimate = b.unary(Op::FToU, scaled);
    let negated = b.ineg(divisor);
    let error = b.imul(estimate, negated);
    let correction = multiply_high(b, estimate, error);
    let refined = b.iadd(estimate, correction);
    let mut quotient = multiply_high(b, dividend, refined);
    let mut rest = remainder(b, dividend, quotient, divisor);
    for _ in 0..2 {
        let is_short = b.binary(Op::UGe, rest, divisor);
        let (more, less) = (b.with_word(Op::IAdd, quotient, 1), b.isub(rest, divisor));
        // Where the subtraction wraps, it gives the larger number.
        (quotient, rest) = (b.select(is_short, more, quotient), b.binary(Op::UMin, rest, less));
    }
    let is_zero = b.with_word(Op::IEq, divisor, 0);
    constant_if(b, is_zero, u32::MAX, if wants_remainder { rest } else { quotient })
}

pub(super) fn signed(b: &mut Builder, dividend: Value, divisor: Value, wants_remainder: bool) -> Value {
    let may_be_negative = b.known(dividend).bound > i32::MAX as u32;
    if let Some(constant) = b.program.constant(divisor).filter(|&constant| constant != 0 && may_be_negative) {
        let mut quotient = signed_by_constant(b, dividend, (constant as i32).unsigned_abs());
        if (constant as i32) < 0 {
            quotient = b.ineg(quotient);
        }
        return if wants_remainder { remainder(b, dividend, quotient, divisor) } else { quotient };
    }
    let (top, bottom) = (bits::magnitude(b, dividend), bits::magnitude(b, divisor));
    let magnitude = unsigned(b, top, bottom, wants_remainder);
    let signs = if wants_remainder { dividend } else { b.binary(Op::Xor, dividend, divisor) };
    let sign = b.with_word(Op::IShr, signs, 31);
    let flipped = b.binary(Op::Xor, magnitude, sign);
    b.isub(flipped, sign)
}

fn signed_by_constant(b: &mut Builder, dividend: Value, divisor: u32) -> Value {
    let (log, sign) = (divisor.checked_ilog2().unwrap_or(0), b.with_word(Op::IShr, dividend, 31));
    if divisor.is_power_of_two() {
        let bias = b.with_word(Op::And, sign, divisor - 1);
        let biased = b.iadd(dividend, bias);
        return b.with_word(Op::IShr, biased, log);
    }
    // With a dividend of 31 bits, the last shift always serves.
    let found = (32..=32 + log).find_map(|shift| Some((shift, reciprocal(divisor, shift, 1 << 31)?)));
    let (shift, factor) = found.unwrap_or((32, 0));
    let constant = b.word(factor);
    let mut high = signed_multiply_high(b, dividend, constant);
    if (factor as i32) < 0 {
        high = b.iadd(high, dividend);
    }
    let rounded_down = b.with_word(Op::IShr, high, shift - 32);
    b.isub(rounded_down, sign)
}
