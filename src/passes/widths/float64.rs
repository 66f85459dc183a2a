//! 64-bit floats, on a chip that has them: each operation is packed from words and taken apart again.
//!
//! Division and the roots refine the chip's estimate by Newton's method. They work on mantissas, so that no step can
//! overflow, and scale the result at the end. Conversions go by way of words.

use super::Lowering;
use super::int64::Words;
use super::narrow::Reading;
use crate::ir::format::{DOUBLE_INFINITY, SIGN};
use crate::ir::{Builder, Inst, Op, Type, Value};
use crate::passes::rebuild::Rebuild;

const MANTISSA_BITS: u32 = f64::MANTISSA_DIGITS - 1;
/// The exponent field of the numbers from a half up to one.
const FRACTION_FIELD: u32 = 1022;
const TWO_TO_THE_32: f32 = (1u64 << 32) as f32;

impl Lowering<'_> {
    #[inline(never)]
    pub(super) fn float64_arithmetic(&mut self, r: &mut Rebuild, at: Value) {
        let inst = &r.old[at];
        let operands = inst.args.map(|operand| self.whole(r, operand, Reading::of_operands(inst.op)));
        let result = arithmetic(&mut r.b, inst, operands);
        self.define_whole(r, at, result, Reading::of_result(inst.op));
    }
}

/// A result that is to be narrower than a word is given as a word.
fn arithmetic(b: &mut Builder, inst: &Inst, [x, y, z]: [Value; 3]) -> Value {
    let (op, to, from) = (inst.op, inst.ty(), b.program[x].ty());
    match op {
        Op::IToF | Op::UToF if from == Type::Double => from_int64(b, op, x),
        Op::FToI | Op::FToU if to == Type::Double => to_int64(b, op, x),
        Op::FConvert if to == Type::Half => to_odd_word(b, x),
        Op::FConvert | Op::IToF | Op::UToF | Op::FToI | Op::FToU => {
            b.convert(op, if to.is_narrow() { Type::Word } else { to }, x)
        }
        _ if b.capabilities.widths.has(op, Type::Double) => b.ternary(op, x, y, z),
        Op::FNeg | Op::FAbs => change_sign(b, op, x),
        Op::FSat => {
            let positive = b.with_float(Op::FMax, x, 0.0);
            b.with_float(Op::FMin, positive, 1.0)
        }
        Op::FDiv => quotient(b, x, y),
        Op::Rcp => {
            let one = b.float_like(x, 1.0);
            quotient(b, one, x)
        }
        Op::Sqrt | Op::Rsq => root(b, x, op == Op::Rsq),
        _ => {
            b.cx.internal("an operation has no form for 64-bit floats");
            x
        }
    }
}

/// `FNeg` or `FAbs`.
fn change_sign(b: &mut Builder, op: Op, x: Value) -> Value {
    if b.capabilities.widths.has(op, Type::Double) {
        return b.unary(op, x);
    }
    let [low, high] = b.unpack(x);
    let high = if op == Op::FNeg { b.with_word(Op::Xor, high, SIGN) } else { b.with_word(Op::And, high, !SIGN) };
    b.pack(Type::Double, [low, high])
}

/// `c + x * y`, fused.
fn plus_product(b: &mut Builder, c: Value, x: Value, y: Value) -> Value {
    b.ternary(Op::FMad, x, y, c)
}

/// `c - x * y`, fused.
fn less_product(b: &mut Builder, c: Value, x: Value, y: Value) -> Value {
    let negated = change_sign(b, Op::FNeg, x);
    plus_product(b, c, negated, y)
}

/// The mantissa and the exponent.
fn split(b: &mut Builder, x: Value) -> (Value, Value) {
    let Some(bits) = b.program.wide_constant(x).filter(|&bits| f64::from_bits(bits).is_normal()) else {
        return (b.unary(Op::FrexpMantissa, x), b.unary(Op::FrexpExponent, x));
    };
    let mantissa = bits & !DOUBLE_INFINITY | u64::from(FRACTION_FIELD) << MANTISSA_BITS;
    let field = ((bits & DOUBLE_INFINITY) >> MANTISSA_BITS) as u32;
    (b.wide_constant(Type::Double, mantissa), b.word(field.wrapping_sub(FRACTION_FIELD)))
}

/// `refined` times two to the `exponent`. Refining loses a zero's sign and makes an infinity NaN, and there `rough` is right.
fn scaled(b: &mut Builder, refined: Value, rough: Value, exponent: Value) -> Value {
    let (zero, magnitude) = (b.constant(Type::Double, 0), change_sign(b, Op::FAbs, refined));
    let is_ordinary = b.flt(zero, magnitude);
    let mantissa = b.select_by_words(is_ordinary, refined, rough);
    b.binary(Op::Ldexp, mantissa, exponent)
}

#[inline(never)]
fn quotient(b: &mut Builder, dividend: Value, divisor: Value) -> Value {
    b.exact = true;
    let ((top, top_exponent), (bottom, bottom_exponent)) = (split(b, dividend), split(b, divisor));
    let (estimate, inverse) = reciprocal(b, bottom);
    let first = b.fmul(top, inverse);
    let remainder = less_product(b, top, bottom, first);
    let (refined, rough) = (plus_product(b, first, remainder, inverse), b.fmul(top, estimate));
    let exponent = b.isub(top_exponent, bottom_exponent);
    scaled(b, refined, rough, exponent)
}

/// The estimate, and what two steps make of it.
fn reciprocal(b: &mut Builder, x: Value) -> (Value, Value) {
    if let Some(bits) = b.program.wide_constant(x) {
        let inverse = b.wide_constant(Type::Double, (1.0 / f64::from_bits(bits)).to_bits());
        return (inverse, inverse);
    }
    let (estimate, one) = (b.unary(Op::RcpEstimate, x), b.float_like(x, 1.0));
    let refined = (0..2).fold(estimate, |inverse, _| {
        let error = less_product(b, one, x, inverse);
        plus_product(b, inverse, inverse, error)
    });
    (estimate, refined)
}

/// The square root or its reciprocal. One step of Goldschmidt's refines both, and the wanted one takes more.
#[inline(never)]
fn root(b: &mut Builder, x: Value, is_inverse: bool) -> Value {
    b.exact = true;
    let exponent = b.unary(Op::FrexpExponent, x);
    let halved = b.with_word(Op::IShr, exponent, 1);
    let inverse_exponent = b.ineg(halved);
    let undoing = b.with_word(Op::Shl, inverse_exponent, 1);
    let (square, half) = (b.binary(Op::Ldexp, x, undoing), b.float_like(x, 0.5));
    let estimate = b.unary(Op::RsqEstimate, square);
    let (mut root, mut half_inverse) = (b.fmul(square, estimate), b.fmul(estimate, half));
    let error = less_product(b, half, half_inverse, root);
    (root, half_inverse) = (plus_product(b, root, root, error), plus_product(b, half_inverse, half_inverse, error));
    if is_inverse {
        let inverse = b.fadd(half_inverse, half_inverse);
        let root = b.fmul(square, inverse);
        let error = less_product(b, half, half_inverse, root);
        let refined = plus_product(b, inverse, inverse, error);
        return scaled(b, refined, estimate, inverse_exponent);
    }
    for _ in 0..2 {
        let remainder = less_product(b, square, root, root);
        root = plus_product(b, root, remainder, half_inverse);
    }
    let rough = b.unary(Op::RcpEstimate, estimate);
    scaled(b, root, rough, halved)
}

/// The word toward zero, with its last bit set if any was lost. Rounding that to a half is as good as rounding once.
fn to_odd_word(b: &mut Builder, x: Value) -> Value {
    const LOST: u32 = (1 << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS)) - 1;
    let [low, high] = b.unpack(x);
    let lost = b.with_word(Op::And, low, LOST);
    let carried = b.with_word(Op::IAdd, lost, LOST);
    let marked = b.or(low, carried);
    let low = b.with_word(Op::And, marked, !LOST);
    let shortened = b.pack(Type::Double, [low, high]);
    b.resize_float(shortened, Type::Word)
}

fn from_int64(b: &mut Builder, op: Op, x: Value) -> Value {
    b.exact = true;
    let [low, high] = b.unpack(x);
    let (low, high) = (b.convert(Op::UToF, Type::Double, low), b.convert(op, Type::Double, high));
    let unit = b.float_like(x, TWO_TO_THE_32);
    plus_product(b, low, high, unit)
}

fn to_int64(b: &mut Builder, op: Op, x: Value) -> Value {
    b.exact = true;
    let (whole, unit) = (b.unary(Op::Trunc, x), b.float_like(x, -TWO_TO_THE_32));
    let shifted = b.with_float(Op::FMul, whole, 1.0 / TWO_TO_THE_32);
    let high = b.unary(Op::Floor, shifted);
    let low = plus_product(b, whole, high, unit);
    Words { low: b.unary(Op::FToU, low), high: b.unary(op, high) }.packed(b)
}
