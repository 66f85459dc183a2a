//! The three helpers of an accurate division, which keep its Newton-Raphson steps clear of denormals and overflow.
//!
//! AMD's manuals give factors that do not cancel: 2^64 after 2^128, and a huge denominator scaled up. These are the
//! ones with which LLVM's sequence gives the quotient.

use super::Type;
use super::rounding::Precision;

/// The exponent by which a term is scaled.
fn step(ty: Type) -> i32 {
    if ty == Type::F64 { 128 } else { 64 }
}

/// The exponent field.
fn biased_exponent(ty: Type, value: f64) -> i32 {
    (ty.encode(value.abs()) >> ty.fraction_bits()) as i32
}

/// `v_div_scale`: `value`, which is one of the two terms, scaled; and whether that changes the quotient.
pub fn scale(precision: Precision, value: f64, denominator: f64, numerator: f64) -> (f64, bool) {
    if numerator == 0.0 || denominator == 0.0 {
        return (f64::NAN, false);
    }
    let (ty, step) = (precision.ty, step(precision.ty));
    let is_tiny = |value: f64| value.abs() < ty.smallest_normal();
    let only = |term: f64, exponent| (if value == term { precision.scale(value, exponent) } else { value }, true);
    let both = |exponent| (precision.scale(value, exponent), false);
    let is_huge = biased_exponent(ty, numerator) - biased_exponent(ty, denominator) >= (ty.max_exponent() + 1) / 4 * 3;
    match (is_tiny(denominator.recip()), is_tiny(numerator / denominator)) {
        _ if is_huge => only(denominator, step),
        _ if is_tiny(denominator) => both(step),
        (true, true) => only(denominator, -step),
        (true, false) => both(-step),
        (false, true) => only(numerator, step),
        _ if biased_exponent(ty, numerator) <= ty.fraction_bits() + i32::from(ty == Type::F64) => both(step),
        _ => (value, false),
    }
}

/// `v_div_fmas`: the last step, which undoes the scaling. The size of the quotient so far tells which way that went.
pub fn last_step(precision: Precision, [a, b, quotient, was_scaled]: [f64; 4]) -> f64 {
    let direction = if quotient.abs() >= 1.0 { 1 } else { -1 };
    precision.scaled_fma(a, b, quotient, was_scaled as i32 * direction * step(precision.ty))
}

/// `v_div_fixup`: gives the quotient its sign, and replaces it where the terms are special.
pub fn fix_up(precision: Precision, [quotient, denominator, numerator, _]: [f64; 4]) -> f64 {
    let ordinary = |value: f64| value != 0.0 && value.is_finite();
    if !ordinary(numerator) || !ordinary(denominator) {
        return numerator / denominator;
    }
    let (ty, sign) = (precision.ty, numerator.signum() * denominator.signum());
    if biased_exponent(ty, denominator) - biased_exponent(ty, numerator) > ty.max_exponent() + ty.fraction_bits() {
        return precision.scale(sign, i32::MIN);
    }
    if quotient.is_finite() { quotient.copysign(sign) } else { precision.scale(sign, i32::MAX) }
}
