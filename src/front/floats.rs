//! The float formulas that the source languages share. Each says what it gives for a NaN, and gives that on every chip.

use crate::ir::{Builder, Op, Value};

/// What `build` makes, with each of its float operations exact.
#[inline]
pub fn exactly<T>(b: &mut Builder, build: impl FnOnce(&mut Builder) -> T) -> T {
    let was_exact = core::mem::replace(&mut b.exact, true);
    let built = build(b);
    b.exact = was_exact;
    built
}

/// A comparison. Every language says what one makes of a NaN, and `isnan` is written with them, so it is exact.
pub fn compare(b: &mut Builder, op: Op, x: Value, y: Value) -> Value {
    exactly(b, |b| b.binary(op, x, y))
}

/// One with the sign of `x`. A zero or a NaN gives zero.
pub fn sign(b: &mut Builder, x: Value) -> Value {
    let [zero, one, minus_one] = [0.0, 1.0, -1.0].map(|constant| b.float_like(x, constant));
    let (is_negative, is_positive) = (compare(b, Op::FLt, x, zero), compare(b, Op::FLt, zero, x));
    let unless_negative = b.select(is_positive, one, zero);
    b.select(is_negative, minus_one, unless_negative)
}

/// A NaN gives `least`.
pub fn clamp(b: &mut Builder, x: Value, least: f32, most: f32) -> Value {
    let raised = b.with_float(Op::FMax, x, least);
    b.with_float(Op::FMin, raised, most)
}

/// A format that packs several floats into a word, the first lowest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    Unorm8,
    Snorm8,
    Unorm16,
    Snorm16,
    Half,
}

impl Packing {
    pub fn fields(self) -> u32 {
        if matches!(self, Self::Unorm8 | Self::Snorm8) { 4 } else { 2 }
    }

    fn bits(self) -> u32 {
        if self.fields() == 4 { 8 } else { 16 }
    }

    fn is_signed(self) -> bool {
        matches!(self, Self::Snorm8 | Self::Snorm16)
    }

    fn mask(self) -> u32 {
        (1 << self.bits()) - 1
    }

    /// The field that stands for one.
    fn scale(self) -> f32 {
        (self.mask() >> u32::from(self.is_signed())) as f32
    }

    /// `x` in its place in the word. A fixed-point format takes a NaN for its lowest value.
    pub fn pack(self, b: &mut Builder, x: Value, field: u32) -> Value {
        let bits = if self == Self::Half {
            b.unary(Op::FToHalfBits, x)
        } else {
            let clamped = if self.is_signed() { clamp(b, x, -1.0, 1.0) } else { b.unary(Op::FSat, x) };
            let scaled = b.with_float(Op::FMul, clamped, self.scale());
            let rounded = b.unary(Op::RoundEven, scaled);
            let integer = b.unary(Op::FToI, rounded);
            if self.is_signed() { b.with_word(Op::And, integer, self.mask()) } else { integer }
        };
        b.with_word(Op::Shl, bits, field * self.bits())
    }

    pub fn unpack(self, b: &mut Builder, word: Value, field: u32) -> Value {
        if self == Self::Half {
            let half = b.with_word(Op::UShr, word, field * self.bits());
            return b.unary(Op::HalfBitsToF, half);
        }
        let (offset, width) = (b.word(field * self.bits()), b.word(self.bits()));
        let integer = b.ternary(if self.is_signed() { Op::IBitField } else { Op::UBitField }, word, offset, width);
        let (steps, scale) = (b.unary(Op::IToF, integer), b.float(self.scale()));
        let scaled = b.fdiv(steps, scale);
        if self.is_signed() { b.with_float(Op::FMax, scaled, -1.0) } else { scaled }
    }
}
