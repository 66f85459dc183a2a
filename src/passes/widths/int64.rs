//! 64-bit integers as pairs of words. Each operation uses the chip's own where it has one.

use super::Lowering;
use super::narrow::Reading;
use crate::ir::{Builder, Inst, Op, Type, Value};
use crate::passes::rebuild::Rebuild;

const TWO_TO_THE_32: f32 = (1u64 << 32) as f32;
/// 2^64, less enough that a reciprocal scaled by it stays an estimate from below, however a chip rounds on the way.
const RECIPROCAL_SCALE: f32 = TWO_TO_THE_32 * TWO_TO_THE_32 * (1.0 - 1.0 / (1 << 20) as f32);

#[derive(Clone, Copy, Default)]
pub(in crate::passes) struct Words {
    pub low: Value,
    pub high: Value,
}

impl Lowering<'_> {
    #[inline(never)]
    pub(super) fn int64_arithmetic(&mut self, r: &mut Rebuild, at: Value) {
        let (old, inst) = (r.old, &r.old[at]);
        let [x, y, z] = inst.args.map(|operand| match old.insts.get(operand).map(Inst::ty) {
            Some(Type::Double) => self.words(r, operand),
            _ => Words { low: self.widened(r, operand, Reading::of_operands(inst.op)), high: Value::NONE },
        });
        if inst.ty() == Type::Double {
            let words = giving_double(&mut r.b, inst.op, x, y, z);
            return self.define_words(r, at, words);
        }
        let word = match inst.op {
            Op::Truncate => x.low,
            Op::High => x.high,
            Op::IToF | Op::UToF => x.to_float(&mut r.b, inst.op.is_signed()),
            Op::BitCount | Op::FindLsb | Op::FindMsb => x.search(&mut r.b, inst.op),
            test => x.compare(&mut r.b, test, y),
        };
        let value = self.narrowed(&mut r.b, word, inst.ty(), Reading::of_result(inst.op));
        r.define(at, value);
    }
}

/// An operand that is not of 64 bits is the low word of its place.
fn giving_double(b: &mut Builder, op: Op, x: Words, y: Words, z: Words) -> Words {
    match op {
        Op::Pack => Words { low: x.low, high: y.low },
        Op::ZeroExtend | Op::SignExtend => Words::extend(b, x.low, op.is_signed()),
        Op::FToI | Op::FToU => Words::from_float(b, x.low, op == Op::FToI),
        Op::IAdd => x.plus(b, y),
        Op::ISub => x.minus(b, y),
        Op::IMul => x.times(b, y),
        Op::UDiv | Op::URem => x.divide(b, y, op == Op::URem),
        Op::IDiv | Op::IRem => {
            let sign = if op == Op::IRem { x.high } else { b.xor(x.high, y.high) };
            let (dividend, divisor) = (x.magnitude(b), y.magnitude(b));
            dividend.divide(b, divisor, op == Op::IRem).with_sign_of(b, sign)
        }
        Op::IAbs => x.magnitude(b),
        Op::IMin | Op::UMin | Op::IMax | Op::UMax => {
            let is_less = x.compare(b, if op.is_signed() { Op::ILt } else { Op::ULt }, y);
            let (then, otherwise) = if matches!(op, Op::IMin | Op::UMin) { (x, y) } else { (y, x) };
            Words::select(b, is_less, then, otherwise)
        }
        Op::Shl | Op::UShr | Op::IShr => x.shift(b, op, y.low),
        Op::UMulHigh | Op::IMulHigh => x.multiply_high(b, y, op.is_signed()),
        Op::UBitField | Op::IBitField => x.field(b, y.low, z.low, op.is_signed()),
        Op::BitReverse => Words { low: x.high, high: x.low }.wordwise(b, op, Words::default()),
        Op::Select => Words::select(b, x.low, y, z),
        Op::And | Op::Or | Op::Xor => x.wordwise(b, op, y),
        Op::Not | Op::ReadFirst => x.wordwise(b, op, Words::default()),
        _ => {
            b.cx.internal("an operation has no form for 64 bits");
            x
        }
    }
}

impl Words {
    pub fn of(b: &mut Builder, whole: Value) -> Self {
        let [low, high] = b.unpack(whole);
        Self { low, high }
    }

    pub fn packed(self, b: &mut Builder) -> Value {
        b.pack(Type::Double, [self.low, self.high])
    }

    /// By an integer op of two operands.
    pub fn combined(self, b: &mut Builder, op: Op, other: Self) -> Self {
        giving_double(b, op, self, other, Self::default())
    }

    /// `BitCount`, `FindLsb` or `FindMsb`. All ones, for no bit, lose both to an unsigned minimum and a signed maximum.
    pub fn search(self, b: &mut Builder, op: Op) -> Value {
        let Self { low, high } = self.wordwise(b, op, Self::default());
        if op == Op::BitCount {
            return b.iadd(low, high);
        }
        let high = b.with_word(Op::Or, high, 32);
        b.binary(if op == Op::FindLsb { Op::UMin } else { Op::IMax }, low, high)
    }

    /// Moves the field to the top, and down again with zeros or its sign.
    #[inline(never)]
    fn field(self, b: &mut Builder, offset: Value, width: Value, is_signed: bool) -> Self {
        let (down, spare) = (if is_signed { Op::IShr } else { Op::UShr }, b.ineg(width));
        let field = self.shift(b, down, offset).shift(b, Op::Shl, spare).shift(b, down, spare);
        let width = b.with_word(Op::And, width, 63);
        let (is_empty, zero) = (b.with_word(Op::IEq, width, 0), Self::constant(b, 0));
        Self::select(b, is_empty, zero, field)
    }

    /// Read as unsigned, a negative factor adds the other to the upper half of the product.
    #[inline(never)]
    fn multiply_high(self, b: &mut Builder, other: Self, is_signed: bool) -> Self {
        let mut high = self.times_high(b, other);
        for (factor, other) in [(self, other), (other, self)].into_iter().filter(|_| is_signed) {
            let ones = b.with_word(Op::IShr, factor.high, 31);
            let excess = other.wordwise(b, Op::And, Self { low: ones, high: ones });
            high = high.minus(b, excess);
        }
        high
    }

    fn constant(b: &mut Builder, bits: u64) -> Self {
        Self { low: b.word(bits as u32), high: b.word((bits >> 32) as u32) }
    }

    fn extend(b: &mut Builder, low: Value, is_signed: bool) -> Self {
        Self { low, high: if is_signed { b.with_word(Op::IShr, low, 31) } else { b.word(0) } }
    }

    pub fn wordwise(self, b: &mut Builder, op: Op, other: Self) -> Self {
        Self { low: b.binary(op, self.low, other.low), high: b.binary(op, self.high, other.high) }
    }

    fn select(b: &mut Builder, condition: Value, then: Self, otherwise: Self) -> Self {
        Self { low: b.select(condition, then.low, otherwise.low), high: b.select(condition, then.high, otherwise.high) }
    }

    /// The chip's own `op`, if it has it. For a shift, `other` has only a low word.
    fn native(self, b: &mut Builder, op: Op, other: Self) -> Option<Value> {
        if !b.capabilities.widths.has(op, Type::Double) {
            return None;
        }
        let first = self.packed(b);
        let second = if op.takes_count() { other.low } else { other.packed(b) };
        Some(b.binary(op, first, second))
    }

    fn native_words(self, b: &mut Builder, op: Op, other: Self) -> Option<Self> {
        self.native(b, op, other).map(|result| Self::of(b, result))
    }

    fn plus(self, b: &mut Builder, other: Self) -> Self {
        if b.known(self.low).bound.checked_add(b.known(other.low).bound).is_some() {
            return self.wordwise(b, Op::IAdd, other);
        }
        self.native_words(b, Op::IAdd, other).unwrap_or_else(|| {
            let sum = self.wordwise(b, Op::IAdd, other);
            let wrapped = b.binary(Op::ULt, sum.low, self.low);
            let carry = b.select_words(wrapped, 1, 0);
            Self { high: b.iadd(sum.high, carry), ..sum }
        })
    }

    fn minus(self, b: &mut Builder, other: Self) -> Self {
        self.native_words(b, Op::ISub, other).unwrap_or_else(|| {
            let (difference, wraps) = (self.wordwise(b, Op::ISub, other), b.binary(Op::ULt, self.low, other.low));
            let borrow = b.select_words(wraps, 1, 0);
            Self { high: b.isub(difference.high, borrow), ..difference }
        })
    }

    fn product_of_words(b: &mut Builder, x: Value, y: Value) -> Self {
        Self { low: b.imul(x, y), high: b.binary(Op::UMulHigh, x, y) }
    }

    fn times(self, b: &mut Builder, other: Self) -> Self {
        let lowest = Self::product_of_words(b, self.low, other.low);
        let (first, second) = (b.imul(self.low, other.high), b.imul(self.high, other.low));
        let crossed = b.iadd(first, second);
        Self { high: b.iadd(lowest.high, crossed), ..lowest }
    }

    /// The upper 64 bits of the product, by long multiplication. No partial sum can overflow.
    fn times_high(self, b: &mut Builder, other: Self) -> Self {
        let plus_word = |b: &mut Builder, sum: Self, word: Value| {
            let addend = Self::extend(b, word, false);
            sum.plus(b, addend)
        };
        let multiply_add = |b: &mut Builder, x: Value, y: Value, word: Value| {
            let product = Self::product_of_words(b, x, y);
            plus_word(b, product, word)
        };
        let carried = b.binary(Op::UMulHigh, self.low, other.low);
        let first = multiply_add(b, self.low, other.high, carried);
        let second = multiply_add(b, self.high, other.low, first.low);
        let highest = multiply_add(b, self.high, other.high, first.high);
        plus_word(b, highest, second.high)
    }

    /// `Shl`, `UShr` or `IShr`, by `count` modulo 64.
    fn shift(self, b: &mut Builder, op: Op, count: Value) -> Self {
        let whole_words = b.with_word(Op::And, count, 32);
        let is_far = b.with_word(Op::INe, whole_words, 0);
        // A shift that surely crosses a whole word is a shift of one word.
        if b.program.constant(is_far) != Some(1)
            && let Some(shifted) = self.native_words(b, op, Self { low: count, high: Value::NONE })
        {
            return shifted;
        }
        // Bits leave the `source` word for the other.
        let (source, target, along, against) = match op {
            Op::Shl => (self.low, self.high, Op::Shl, Op::UShr),
            _ => (self.high, self.low, Op::UShr, Op::Shl),
        };
        // Going back by 32 less the count takes two steps, since a shift by 32 is none.
        let (first_step, rest) = (b.with_word(against, source, 1), b.not(count));
        let (crossing, kept) = (b.binary(against, first_step, rest), b.binary(along, target, count));
        let (joined, shifted) = (b.or(kept, crossing), b.binary(op, source, count));
        let filler = Self::extend(b, source, op == Op::IShr).high;
        let (source, target) = (b.select(is_far, filler, shifted), b.select(is_far, shifted, joined));
        if op == Op::Shl { Self { low: source, high: target } } else { Self { low: target, high: source } }
    }

    fn compare(self, b: &mut Builder, test: Op, other: Self) -> Value {
        // With equal high words, as of two extended words, the rest folds away.
        let native = if self.high == other.high { None } else { self.native(b, test, other) };
        native.unwrap_or_else(|| {
            let unsigned = match test {
                Op::ILt => Op::ULt,
                Op::IGe => Op::UGe,
                _ => test,
            };
            let (by_low, by_high) = (b.binary(unsigned, self.low, other.low), b.binary(test, self.high, other.high));
            let is_tied = b.ieq(self.high, other.high);
            b.select(is_tied, by_low, by_high)
        })
    }

    /// Negated if the word `sign` is negative.
    fn with_sign_of(self, b: &mut Builder, sign: Value) -> Self {
        let ones = b.with_word(Op::IShr, sign, 31);
        let mask = Self { low: ones, high: ones };
        self.wordwise(b, Op::Xor, mask).minus(b, mask)
    }

    fn magnitude(self, b: &mut Builder) -> Self {
        self.with_sign_of(b, self.high)
    }

    /// Less than two short of 2^64 over it. A float gives 19 bits of that, and each Newton step doubles them.
    fn reciprocal(self, b: &mut Builder) -> Self {
        let (low, high, unit) = (b.unary(Op::UToF, self.low), b.unary(Op::UToF, self.high), b.float(TWO_TO_THE_32));
        let as_float = b.ternary(Op::FMad, high, unit, low);
        let inverse = b.unary(Op::Rcp, as_float);
        let scaled = b.with_float(Op::FMul, inverse, RECIPROCAL_SCALE);
        let mut estimate = Self::from_float(b, scaled, false);
        let negated = Self::constant(b, 0).minus(b, self);
        for _ in 0..2 {
            let error = estimate.times(b, negated);
            let correction = estimate.times_high(b, error);
            estimate = estimate.plus(b, correction);
        }
        estimate
    }

    /// Unsigned, by way of the reciprocal, which gives a quotient that is at most two short.
    fn divide(self, b: &mut Builder, divisor: Self, wants_remainder: bool) -> Self {
        let known = |value| b.program.constant(value).map(u64::from);
        if let Some(bits) = known(divisor.low).zip(known(divisor.high)).map(|(low, high)| high << 32 | low)
            && bits.is_power_of_two()
        {
            let (count, mask) = (b.word(bits.trailing_zeros()), Self::constant(b, bits - 1));
            return if wants_remainder { self.wordwise(b, Op::And, mask) } else { self.shift(b, Op::UShr, count) };
        }
        b.exact = true;
        let reciprocal = divisor.reciprocal(b);
        let mut quotient = self.times_high(b, reciprocal);
        let product = quotient.times(b, divisor);
        let mut remainder = self.minus(b, product);
        for _ in 0..2 {
            let (is_short, reduced) = (remainder.compare(b, Op::UGe, divisor), remainder.minus(b, divisor));
            let step = Self { low: b.select_words(is_short, 1, 0), high: b.word(0) };
            (quotient, remainder) = (quotient.plus(b, step), Self::select(b, is_short, reduced, remainder));
        }
        let any_bits = b.or(divisor.low, divisor.high);
        let (is_zero, ones) = (b.with_word(Op::IEq, any_bits, 0), Self::constant(b, u64::MAX));
        Self::select(b, is_zero, ones, if wants_remainder { remainder } else { quotient })
    }

    /// The nearest float. The top 32 bits are converted, with their lowest set if any bit below them is.
    fn to_float(self, b: &mut Builder, is_signed: bool) -> Value {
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
    fn from_float(b: &mut Builder, float: Value, is_signed: bool) -> Self {
        let size = if is_signed { b.fabs(float) } else { float };
        let scaled = b.with_float(Op::FMul, size, 1.0 / TWO_TO_THE_32);
        let high = b.unary(Op::FToU, scaled);
        let (whole, unit) = (b.unary(Op::UToF, high), b.float(-TWO_TO_THE_32));
        let rest = b.multiply_add(whole, unit, size);
        let size = Self { low: b.unary(Op::FToU, rest), high };
        if is_signed { size.with_sign_of(b, float) } else { size }
    }
}
