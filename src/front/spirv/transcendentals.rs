//! The functions that no chip has, from those that all have. The polynomials are from Abramowitz and Stegun's
//! *Handbook of Mathematical Functions*, and are well within the 4096 ULP that Vulkan allows.

use crate::ir::{Builder, Op, Value};
use core::f32::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

/// The coefficients run from the highest power down.
fn polynomial(b: &mut Builder, x: Value, coefficients: &[f32]) -> Value {
    coefficients.iter().fold(Value::NONE, |sum, &coefficient| {
        let coefficient = b.float(coefficient);
        if sum.is_none() { coefficient } else { b.multiply_add(sum, x, coefficient) }
    })
}

fn subtract_from(b: &mut Builder, constant: f32, x: Value) -> Value {
    let constant = b.float(constant);
    b.fsub(constant, x)
}

/// `constant - x` where `condition` holds, and `x` elsewhere.
fn reflect_if(b: &mut Builder, condition: Value, constant: f32, x: Value) -> Value {
    let reflected = subtract_from(b, constant, x);
    b.select(condition, reflected, x)
}

/// The zero that has the sign of `x`.
pub(super) fn sign_bit(b: &mut Builder, x: Value) -> Value {
    let ty = b.program[x].ty();
    let sign = b.wide_constant(ty, 1 << (ty.bits() - 1));
    b.and(x, sign)
}

/// `magnitude`, which is not negative, with the sign of `x`.
pub(super) fn with_sign_of(b: &mut Builder, magnitude: Value, x: Value) -> Value {
    let sign = sign_bit(b, x);
    b.or(magnitude, sign)
}

pub(super) fn exp(b: &mut Builder, x: Value) -> Value {
    let scaled = b.with_float(Op::FMul, x, LOG2_E);
    b.unary(Op::Exp2, scaled)
}

pub(super) fn log(b: &mut Builder, x: Value) -> Value {
    let binary = b.unary(Op::Log2, x);
    b.with_float(Op::FMul, binary, LN_2)
}

pub(super) fn tan(b: &mut Builder, x: Value) -> Value {
    let (sine, cosine) = (b.sin(x), b.cos(x));
    b.fdiv(sine, cosine)
}

/// Formula 4.4.45.
fn acos_of_magnitude(b: &mut Builder, magnitude: Value) -> Value {
    let rest = subtract_from(b, 1.0, magnitude);
    let root = b.unary(Op::Sqrt, rest);
    let factor = polynomial(b, magnitude, &[-0.018_729_3, 0.074_261, -0.212_114_4, 1.570_728_8]);
    b.fmul(root, factor)
}

pub(super) fn acos(b: &mut Builder, x: Value) -> Value {
    let (magnitude, is_negative) = (b.fabs(x), b.with_float(Op::FLt, x, 0.0));
    let angle = acos_of_magnitude(b, magnitude);
    reflect_if(b, is_negative, PI, angle)
}

/// Near zero, the difference from a right angle would lose all precision; there the Taylor series serves.
pub(super) fn asin(b: &mut Builder, x: Value) -> Value {
    let (magnitude, square) = (b.fabs(x), b.fmul(x, x));
    let complement = acos_of_magnitude(b, magnitude);
    let far = subtract_from(b, FRAC_PI_2, complement);
    let series = polynomial(b, square, &[15.0 / 336.0, 3.0 / 40.0, 1.0 / 6.0, 1.0]);
    let (near, is_near) = (b.fmul(magnitude, series), b.with_float(Op::FLt, magnitude, 0.45));
    let angle = b.select(is_near, near, far);
    with_sign_of(b, angle, x)
}

/// Formula 4.4.47 gives the first octant, and reflections the others.
pub(super) fn atan2(b: &mut Builder, y: Value, x: Value) -> Value {
    let (height, width) = (b.fabs(y), b.fabs(x));
    let floor = b.with_float(Op::FMax, width, f32::MIN_POSITIVE);
    let (shorter, longer) = (b.fmin(height, width), b.fmax(height, floor));
    let ratio = b.fdiv(shorter, longer);
    let square = b.fmul(ratio, ratio);
    let series = polynomial(b, square, &[0.020_835_1, -0.085_133, 0.180_141, -0.330_299_5, 0.999_866]);
    let (octant, is_steep, is_left) = (b.fmul(ratio, series), b.flt(width, height), b.with_float(Op::FLt, x, 0.0));
    let quadrant = reflect_if(b, is_steep, FRAC_PI_2, octant);
    let half = reflect_if(b, is_left, PI, quadrant);
    with_sign_of(b, half, y)
}

/// The hyperbolic cosine with a `sign` of one, and the sine with minus one.
pub(super) fn hyperbolic(b: &mut Builder, x: Value, sign: f32) -> Value {
    let rising = exp(b, x);
    let (falling, sign) = (b.unary(Op::Rcp, rising), b.float(sign));
    let sum = b.multiply_add(falling, sign, rising);
    b.with_float(Op::FMul, sum, 0.5)
}

pub(super) fn tanh(b: &mut Builder, x: Value) -> Value {
    // From ten on the result is one, and the exponential would soon overflow.
    let bounded = b.with_float(Op::FMin, x, 10.0);
    let doubled = b.with_float(Op::FMul, bounded, 2.0 * LOG2_E);
    let power = b.unary(Op::Exp2, doubled);
    let (less, more) = (b.with_float(Op::FAdd, power, -1.0), b.with_float(Op::FAdd, power, 1.0));
    b.fdiv(less, more)
}

/// `log(x + sqrt(x * x + addend))`.
fn log_of_hypotenuse(b: &mut Builder, x: Value, addend: f32) -> Value {
    let addend = b.float(addend);
    let square = b.multiply_add(x, x, addend);
    let root = b.unary(Op::Sqrt, square);
    let sum = b.fadd(x, root);
    log(b, sum)
}

pub(super) fn asinh(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.fabs(x);
    let result = log_of_hypotenuse(b, magnitude, 1.0);
    with_sign_of(b, result, x)
}

pub(super) fn acosh(b: &mut Builder, x: Value) -> Value {
    log_of_hypotenuse(b, x, -1.0)
}

pub(super) fn atanh(b: &mut Builder, x: Value) -> Value {
    let (more, less) = (b.with_float(Op::FAdd, x, 1.0), subtract_from(b, 1.0, x));
    let ratio = b.fdiv(more, less);
    let binary = b.unary(Op::Log2, ratio);
    b.with_float(Op::FMul, binary, 0.5 * LN_2)
}
