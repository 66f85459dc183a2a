//! The float controls: flushing denormals, rounding in a chosen direction, and keeping zeros, infinities and NaNs.
//!
//! Unless it is asked to keep them, every chip's 32-bit arithmetic flushes denormals, but a negation does not, and `x * 1` is no arithmetic once it is
//! simplified. So under `DenormFlushToZero` each result is flushed by a select. The next float operation takes the value
//! from before that select, which leaves it dead except where a result is stored or read as bits.

use super::ids::{Marks, Vector};
use super::types::{Number, TypeId};
use super::{Translator, transcendentals as real};
use crate::arena::Result;
use crate::front::floats::{compare, exactly};
use crate::ir::{Builder, FloatModes, Op, Type, Value};
use core::ops::Range;
use spirv::{ExecutionMode, FPFastMathMode, GlslStd450Op as Glsl};

pub(super) const LEAST_NORMAL_HALF: f32 = 1.0 / (1 << 14) as f32;
const LEAST_NORMAL_HALF_BITS: u32 = 1 << 10;

/// What the execution modes ask for.
#[derive(Clone, Copy, Default)]
pub(super) struct FloatControls {
    pub flushes_halves: bool,
    pub flushes_words: bool,
    pub flushes_doubles: bool,
    /// Exact functions keep signed zeros, infinities and NaNs, at any width.
    pub preserves: bool,
}

/// `x`, or the zero of its sign if its magnitude is below `least`.
pub(super) fn flush(b: &mut Builder, x: Value, least: f32) -> Value {
    let least = b.float_like(x, least);
    flush_below(b, x, least)
}

fn flush_below(b: &mut Builder, x: Value, least: Value) -> Value {
    exactly(b, |b| {
        let (magnitude, zero) = (b.fabs(x), real::sign_bit(b, x));
        let is_tiny = b.flt(magnitude, least);
        b.select(is_tiny, zero, x)
    })
}

/// The magnitude of the float `narrow`, at the width of `wide`.
fn magnitude_like(b: &mut Builder, narrow: Value, wide: Value) -> Value {
    let widened = b.resize_float(narrow, b.program[wide].ty());
    b.fabs(widened)
}

/// `x` as the narrower float `to`, rounded in the direction that `marks` names. That is what the chip's own rounding
/// gives, or its neighbour.
#[inline(never)]
pub(super) fn round_directed(b: &mut Builder, x: Value, to: Type, marks: Marks) -> Value {
    exactly(b, |b| {
        let near = b.resize_float(x, to);
        let (wanted, got) = (b.fabs(x), magnitude_like(b, near, x));
        let (is_short, is_long) = (b.flt(got, wanted), b.flt(wanted, got));
        let (outwards, inwards) = (b.select_words(is_short, 1, 0), b.select_words(is_long, u32::MAX, 0));
        let goes_outwards = match (marks.contains(Marks::ROUNDS_UP), marks.contains(Marks::ROUNDS_DOWN)) {
            (true, _) => b.with_word(Op::IGe, x, 0),
            (_, true) => b.with_word(Op::ILt, x, 0),
            _ => b.boolean(false),
        };
        let step = b.select(goes_outwards, outwards, inwards);
        let step = b.resize(step, to, true);
        b.iadd(near, step)
    })
}

/// `x` as the nearest float of the narrower type `to`, in a shader whose conversions to that round toward zero.
#[inline(never)]
pub(super) fn round_to_even(b: &mut Builder, x: Value, to: Type) -> Value {
    exactly(b, |b| {
        let truncated = b.resize_float(x, to);
        // An even float and the odd one after it have one exponent, so they are a step apart, also at the top.
        let (even, odd) = (b.with_word(Op::And, truncated, !1), b.with_word(Op::Or, truncated, 1));
        let [lower, upper, got] = [even, odd, truncated].map(|narrow| magnitude_like(b, narrow, x));
        let (step, wanted) = (b.fsub(upper, lower), b.fabs(x));
        let (half_step, rest) = (b.with_float(Op::FMul, step, 0.5), b.fsub(wanted, got));
        let (is_past_half, is_half, is_odd) = (b.flt(half_step, rest), b.fge(rest, half_step), b.ieq(truncated, odd));
        let breaks_tie = b.and(is_half, is_odd);
        let (rounds_up, next) = (b.or(is_past_half, breaks_tie), b.with_word(Op::IAdd, truncated, 1));
        b.select(rounds_up, next, truncated)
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
    /// The execution modes that name a width of floats.
    #[inline(never)]
    pub(super) fn float_mode(&mut self, mode: ExecutionMode, width: u32) -> Result {
        use FloatModes as M;
        let controls = &mut self.entry.floats;
        let (flushes, keeps, truncates) = match width {
            16 => (&mut controls.flushes_halves, M::KEEPS_HALF_DENORMALS, M::TRUNCATES_HALVES),
            32 => (&mut controls.flushes_words, M::KEEPS_WORD_DENORMALS, M::TRUNCATES_WORDS),
            64 => (&mut controls.flushes_doubles, M::KEEPS_DOUBLE_DENORMALS, M::TRUNCATES_DOUBLES),
            _ => return Err(self.cx.invalid("no float has the width that the execution mode names")),
        };
        match mode {
            ExecutionMode::DenormFlushToZero => *flushes = true,
            ExecutionMode::DenormPreserve => self.b.require_float_modes(keeps),
            ExecutionMode::RoundingModeRTZ => self.b.require_float_modes(truncates),
            // Only a multiply-add can round otherwise, and exact code has none. A product of halves loses no bit.
            ExecutionMode::RoundingModeRTE => self.entry.exact |= width == 32 && self.b.capabilities.truncates_products,
            _ => (self.entry.exact, controls.preserves) = (true, true),
        }
        self.cx.check()
    }

    /// Whether code under these `FPFastMathMode` flags must be exact. The IR takes all the liberties or none.
    pub(super) fn is_exact_under(&mut self, flags: u32) -> Result<bool> {
        use FPFastMathMode as Fast;
        let flags = self.mask(flags, Fast::all(), "an unknown fast-math flag")?;
        let flags = if flags.contains(Fast::FAST) { Fast::all() } else { flags | Fast::FAST };
        self.entry.floats.preserves |= !flags.contains(Fast::NOT_NAN | Fast::NOT_INF | Fast::NSZ);
        Ok(!flags.is_all())
    }

    /// Checks that `scalars` are results of type `ty`, and flushes them if the execution modes say so.
    pub(super) fn check_and_flush(&mut self, scalars: Range<u32>, ty: TypeId) -> Result {
        let (info, controls) = (&self.types[ty], self.entry.floats);
        let least = match (info.number, info.scalar) {
            (Number::Float, Type::Half) if controls.flushes_halves => {
                self.b.constant(Type::Half, LEAST_NORMAL_HALF_BITS)
            }
            (Number::Float, Type::Word) if controls.flushes_words => self.b.float(f32::MIN_POSITIVE),
            (Number::Float, Type::Double) if controls.flushes_doubles => {
                self.b.wide_constant(Type::Double, f64::MIN_POSITIVE.to_bits())
            }
            _ => Value::NONE,
        };
        for index in scalars {
            let value = self.checked(self.scalars[index], info.scalar)?;
            self.scalars[index] = if least.is_some() { flush_below(self.b, value, least) } else { value };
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
