//! 64-bit integers and raw addresses. No chip here has 64-bit arithmetic worth the name, so such a value is a pair of
//! words from the start, and the rest of the compiler never hears of it.

use crate::arena::{Grant, Result};
use crate::ir::{Addresses, Builder, Op, Value};

/// Refuses a shader that has raw addresses, unless the chip has them too and the request allows them.
pub fn require_addresses(b: &Builder) -> Result {
    match b.capabilities.addresses {
        Addresses::Allowed => Ok(()),
        Addresses::Present => Err(b.cx.not_granted(Grant::RawAddresses, 1)),
        Addresses::Absent => Err(b.cx.unsupported("raw addresses on this chip")),
    }
}

const TWO_TO_THE_32: f32 = (1u64 << 32) as f32;

#[derive(Clone, Copy, Default)]
pub struct Wide {
    pub low: Value,
    pub high: Value,
}

impl Wide {
    pub fn constant(b: &mut Builder, bits: u64) -> Self {
        Self { low: b.word(bits as u32), high: b.word((bits >> 32) as u32) }
    }

    pub fn extend(b: &mut Builder, low: Value, is_signed: bool) -> Self {
        Self { low, high: if is_signed { b.with_word(Op::IShr, low, 31) } else { b.word(0) } }
    }

    /// `And`, `Or` or `Xor`.
    pub fn bitwise(self, b: &mut Builder, op: Op, other: Self) -> Self {
        Self { low: b.binary(op, self.low, other.low), high: b.binary(op, self.high, other.high) }
    }

    pub fn select(b: &mut Builder, condition: Value, then: Self, otherwise: Self) -> Self {
        Self { low: b.select(condition, then.low, otherwise.low), high: b.select(condition, then.high, otherwise.high) }
    }

    #[inline(never)]
    pub fn plus(self, b: &mut Builder, other: Self) -> Self {
        let sum = self.bitwise(b, Op::IAdd, other);
        let wrapped = b.binary(Op::ULt, sum.low, self.low);
        let carry = b.select_words(wrapped, 1, 0);
        Self { high: b.iadd(sum.high, carry), ..sum }
    }

    #[inline(never)]
    pub fn minus(self, b: &mut Builder, other: Self) -> Self {
        let (difference, wraps) = (self.bitwise(b, Op::ISub, other), b.binary(Op::ULt, self.low, other.low));
        let borrow = b.select_words(wraps, 1, 0);
        Self { high: b.isub(difference.high, borrow), ..difference }
    }

    #[inline(never)]
    pub fn times(self, b: &mut Builder, other: Self) -> Self {
        let (low, carried) = (b.imul(self.low, other.low), b.binary(Op::UMulHigh, self.low, other.low));
        let (first, second) = (b.imul(self.low, other.high), b.imul(self.high, other.low));
        let crossed = b.iadd(first, second);
        Self { low, high: b.iadd(carried, crossed) }
    }

    /// `Shl`, `UShr` or `IShr`, by `count` modulo 64.
    #[inline(never)]
    pub fn shift(self, b: &mut Builder, op: Op, count: Value) -> Self {
        // Bits leave the `source` word for the other.
        let (source, target, along, against) = match op {
            Op::Shl => (self.low, self.high, Op::Shl, Op::UShr),
            _ => (self.high, self.low, Op::UShr, Op::Shl),
        };
        // Going back by 32 less the count takes two steps, since a shift by 32 is none.
        let (first_step, rest) = (b.with_word(against, source, 1), b.not(count));
        let (crossing, kept) = (b.binary(against, first_step, rest), b.binary(along, target, count));
        let (joined, shifted) = (b.or(kept, crossing), b.binary(op, source, count));
        let (filler, whole_words) = (Self::extend(b, source, op == Op::IShr).high, b.with_word(Op::And, count, 32));
        let is_far = b.with_word(Op::INe, whole_words, 0);
        let (source, target) = (b.select(is_far, filler, shifted), b.select(is_far, shifted, joined));
        if op == Op::Shl { Self { low: source, high: target } } else { Self { low: target, high: source } }
    }

    #[inline(never)]
    pub fn equals(self, b: &mut Builder, other: Self) -> Value {
        let same = self.bitwise(b, Op::IEq, other);
        b.and(same.low, same.high)
    }

    #[inline(never)]
    pub fn is_less(self, b: &mut Builder, other: Self, is_signed: bool) -> Value {
        let by_high = b.binary(if is_signed { Op::ILt } else { Op::ULt }, self.high, other.high);
        let (is_tied, by_low) = (b.ieq(self.high, other.high), b.binary(Op::ULt, self.low, other.low));
        b.select(is_tied, by_low, by_high)
    }

    /// Negated if the word `sign` is negative.
    #[inline(never)]
    pub fn with_sign_of(self, b: &mut Builder, sign: Value) -> Self {
        let ones = b.with_word(Op::IShr, sign, 31);
        let mask = Self { low: ones, high: ones };
        self.bitwise(b, Op::Xor, mask).minus(b, mask)
    }

    pub fn magnitude(self, b: &mut Builder) -> Self {
        self.with_sign_of(b, self.high)
    }

    /// The unsigned quotient and remainder, by long division. What is not used of it is dead code.
    #[inline(never)]
    pub fn divide(self, b: &mut Builder, divisor: Self) -> [Self; 2] {
        let (zero, one) = (Self::constant(b, 0), b.word(1));
        let known = |value| b.program.constant(value).map(u64::from);
        if let Some(bits) = known(divisor.low).zip(known(divisor.high)).map(|(low, high)| high << 32 | low)
            && bits.is_power_of_two()
        {
            let (count, mask) = (b.word(bits.trailing_zeros()), Self::constant(b, bits - 1));
            return [self.shift(b, Op::UShr, count), self.bitwise(b, Op::And, mask)];
        }
        // The dividend is shifted out into the remainder, and the quotient follows it in. Before the last step the
        // remainder has at most 63 bits, so it cannot overflow.
        let (mut quotient, mut remainder) = (self, zero);
        for _ in 0..u64::BITS {
            let next_bit = b.with_word(Op::UShr, quotient.high, 31);
            (quotient, remainder) = (quotient.shift(b, Op::Shl, one), remainder.shift(b, Op::Shl, one));
            remainder.low = b.or(remainder.low, next_bit);
            let (is_short, reduced) = (remainder.is_less(b, divisor, false), remainder.minus(b, divisor));
            let digit = b.select_words(is_short, 0, 1);
            (quotient.low, remainder) = (b.or(quotient.low, digit), Self::select(b, is_short, remainder, reduced));
        }
        [quotient, remainder]
    }

    /// The quotient toward zero, and the remainder with the dividend's sign.
    pub fn divide_signed(self, b: &mut Builder, divisor: Self) -> [Self; 2] {
        let (dividend, by, signs) = (self.magnitude(b), divisor.magnitude(b), b.xor(self.high, divisor.high));
        let [quotient, remainder] = dividend.divide(b, by);
        [quotient.with_sign_of(b, signs), remainder.with_sign_of(b, self.high)]
    }

    /// The nearest float. The top 32 bits are converted, with their lowest set if any bit below them is.
    #[inline(never)]
    pub fn to_float(self, b: &mut Builder, is_signed: bool) -> Value {
        const EXPONENT_SHIFT: u32 = f32::MANTISSA_DIGITS - 1;
        let size = if is_signed { self.magnitude(b) } else { self };
        let highest = b.unary(Op::FindMsb, size.high);
        let excess = b.with_word(Op::IAdd, highest, 1);
        let top = size.shift(b, Op::UShr, excess);
        let restored = top.shift(b, Op::Shl, excess);
        let is_whole = b.ieq(restored.low, size.low);
        let (sticky, exponent) = (b.select_words(is_whole, 0, 1), b.with_word(Op::Shl, excess, EXPONENT_SHIFT));
        let marked = b.or(top.low, sticky);
        let rounded = b.unary(Op::UToF, marked);
        let sign = b.with_word(Op::And, self.high, u32::from(is_signed) << 31);
        let scaled = b.iadd(rounded, exponent);
        b.or(scaled, sign)
    }

    /// Toward zero.
    #[inline(never)]
    pub fn from_float(b: &mut Builder, float: Value, is_signed: bool) -> Self {
        let size = if is_signed { b.fabs(float) } else { float };
        let scaled = b.with_float(Op::FMul, size, 1.0 / TWO_TO_THE_32);
        let high = b.unary(Op::FToU, scaled);
        let (whole, unit) = (b.unary(Op::UToF, high), b.float(-TWO_TO_THE_32));
        let rest = b.multiply_add(whole, unit, size);
        let size = Self { low: b.unary(Op::FToU, rest), high };
        if is_signed { size.with_sign_of(b, float) } else { size }
    }
}
