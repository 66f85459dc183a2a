//! The float controls: flushing denormals, rounding in a chosen direction, and keeping zeros, infinities and NaNs.
//!
//! Every chip's 32-bit arithmetic flushes denormals, but a negation does not, and `x * 1` is no arithmetic once it is
//! simplified. So under `DenormFlushToZero` each result is flushed by a select. The next float operation takes the value
//! from before that select, which leaves it dead except where a result is stored or read as bits.

use super::ids::{Marks, Vector};
use super::types::{Number, TypeId};
use super::{Translator, transcendentals as real};
use crate::arena::Result;
use crate::front::floats::{compare, exactly};
use crate::ir::{Builder, Op, Type, Value};
use core::ops::Range;
use spirv::GlslStd450Op as Glsl;

pub(super) const LEAST_NORMAL_HALF: f32 = 1.0 / (1 << 14) as f32;

/// What the execution modes ask for.
#[derive(Clone, Copy, Default)]
pub(super) struct FloatControls {
    pub flushes_halves: bool,
    pub flushes_words: bool,
    /// `SignedZeroInfNanPreserve`, for any width.
    pub preserves: bool,
}

/// `x`, or the zero of its sign if its magnitude is below `least`.
pub(super) fn flush(b: &mut Builder, x: Value, least: f32) -> Value {
    exactly(b, |b| {
        let (magnitude, zero) = (b.fabs(x), real::sign_bit(b, x));
        let is_tiny = b.with_float(Op::FLt, magnitude, least);
        b.select(is_tiny, zero, x)
    })
}

/// The word `x` as a half, rounded in the direction that `marks` names. That is the nearest one or its neighbour.
pub(super) fn round_directed(b: &mut Builder, x: Value, marks: Marks) -> Value {
    exactly(b, |b| {
        let bits = b.unary(Op::FToHalfBits, x);
        let nearest = b.unary(Op::HalfBitsToF, bits);
        let (wanted, got) = (b.fabs(x), b.fabs(nearest));
        let (is_short, is_long) = (b.flt(got, wanted), b.flt(wanted, got));
        let (outwards, inwards) = (b.select_words(is_short, 1, 0), b.select_words(is_long, u32::MAX, 0));
        let goes_outwards = match (marks.contains(Marks::ROUNDS_UP), marks.contains(Marks::ROUNDS_DOWN)) {
            (true, _) => b.with_word(Op::IGe, x, 0),
            (_, true) => b.with_word(Op::ILt, x, 0),
            _ => b.boolean(false),
        };
        let step = b.select(goes_outwards, outwards, inwards);
        let moved = b.iadd(bits, step);
        b.resize(moved, Type::Half, false)
    })
}

/// Mends `result` of a function of `x` and `y` where its approximation loses a zero's sign, an infinity or a NaN.
pub(super) fn preserve(b: &mut Builder, function: Glsl, x: Value, y: Value, result: Value) -> Value {
    use Glsl::*;
    match function {
        // Each of these is its own operand at a zero and at a NaN.
        Sin | Tan | Asin | Atan | Sinh | Tanh | Asinh | Atanh => {
            let (zero, magnitude) = (b.word(0), b.fabs(x));
            let is_ordinary = compare(b, Op::FLt, zero, magnitude);
            b.select(is_ordinary, result, x)
        }
        Atan2 => {
            let (height, width, one) = (b.fabs(x), b.fabs(y), b.float(1.0));
            let shorter = b.fmin(height, width);
            let is_diagonal = b.with_float(Op::FEq, shorter, f32::INFINITY);
            let [up, across] = [x, y].map(|side| real::with_sign_of(b, one, side));
            let diagonal = real::atan2(b, up, across);
            let (angle, sum) = (b.select(is_diagonal, diagonal, result), b.fadd(height, width));
            let is_nan = compare(b, Op::FNe, sum, sum);
            b.select(is_nan, sum, angle)
        }
        _ => result,
    }
}

impl Translator<'_, '_, '_> {
    /// Checks that `scalars` are results of type `ty`, and flushes them if the execution modes say so.
    pub(super) fn check_and_flush(&mut self, scalars: Range<u32>, ty: TypeId) -> Result {
        let (info, controls) = (&self.types[ty], self.entry.floats);
        let least = match (info.number, info.scalar) {
            (Number::Float, Type::Half) if controls.flushes_halves => Some(LEAST_NORMAL_HALF),
            (Number::Float, Type::Word) if controls.flushes_words => Some(f32::MIN_POSITIVE),
            _ => None,
        };
        for index in scalars {
            let value = self.checked(self.scalars[index], info.scalar)?;
            self.scalars[index] = least.map_or(value, |least| flush(self.b, value, least));
        }
        Ok(())
    }

    /// Takes the flushes off `vector`, which is operand `index` of arithmetic that flushes its operands itself.
    #[inline]
    pub(super) fn skip_flushes(&mut self, index: u32, vector: &mut Vector) {
        if self.entry.floats.flushes_words {
            *vector = self.unflushed(index, vector);
        }
    }

    #[inline(never)]
    fn unflushed(&mut self, index: u32, vector: &Vector) -> Vector {
        let is_float =
            self.types.get(self.definition(self.word(index)).ty).is_some_and(|ty| ty.number == Number::Float);
        vector.map(|value| {
            let (inst, b) = (self.b.program[value], &mut *self.b);
            let is_select = is_float && inst.op == Op::Select && inst.ty() == Type::Word;
            let [_, _, unflushed] = inst.args;
            // Value numbering gives the same select again.
            if is_select && flush(b, unflushed, f32::MIN_POSITIVE) == value { unflushed } else { value }
        })
    }
}
