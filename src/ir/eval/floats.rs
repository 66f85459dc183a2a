//! Float arithmetic and conversions. A half is computed as the equal word, and rounded.
//!
//! Results must not depend on the host: a word's denormals are flushed as the chips flush them, every NaN becomes the
//! same one, and the functions come from `libm`, not from the host's library.

use crate::ir::format::*;
use crate::ir::{Op, Type, dot_ops, integer_ops, logic_ops, other_ops, word_ops};
use core::f32::consts::TAU;

fn flush(bits: u32) -> u32 {
    if bits & EXPONENT == 0 { bits & SIGN } else { bits }
}

fn read(ty: Type, bits: u64) -> f32 {
    if ty == Type::Half { from_half(bits as u32) } else { f32::from_bits(flush(bits as u32)) }
}

fn write(ty: Type, value: f32) -> u64 {
    u64::from(match ty {
        Type::Half => to_half(value),
        _ if value.is_nan() => QUIET_NAN,
        _ => flush(value.to_bits()),
    })
}

pub(super) fn evaluate(op: Op, to: Type, from: Type, operands @ [a, b, _]: [u64; 3]) -> u64 {
    let [x, y, z] = operands.map(|bits| read(from, bits));
    let sign = 1 << (from.bits() - 1);
    let value = match op {
        Op::FAdd => x + y,
        Op::FMulLegacy if x == 0.0 || y == 0.0 => 0.0,
        Op::FMul | Op::FMulLegacy => x * y,
        Op::FMad => libm::fmaf(x, y, z),
        Op::FMin if y < x || x.is_nan() || x == y && y.is_sign_negative() => y,
        Op::FMax if y > x || x.is_nan() || x == y && y.is_sign_positive() => y,
        Op::FMin | Op::FMax | Op::FConvert => x,
        Op::FNeg => return a ^ sign,
        Op::FAbs => return a & !sign,
        Op::FSat if x > 1.0 => 1.0,
        Op::FSat if x > 0.0 => x,
        Op::FSat => 0.0,
        Op::Floor => libm::floorf(x),
        Op::Ceil => libm::ceilf(x),
        Op::Trunc => libm::truncf(x),
        Op::RoundEven => libm::roundevenf(x),
        Op::Fract => fract(x, to),
        Op::FDiv => x / y,
        Op::Rcp | Op::RcpEstimate => 1.0 / x,
        Op::Rsq | Op::RsqEstimate => 1.0 / libm::sqrtf(x),
        Op::Sqrt => libm::sqrtf(x),
        Op::Exp2 => libm::exp2f(x),
        Op::Log2 => libm::log2f(x),
        Op::Sin => sine(f64::from(x) / core::f64::consts::TAU),
        Op::Cos => sine(f64::from(x) / core::f64::consts::TAU + 0.25),
        Op::SinTurns => sine(f64::from(x)),
        Op::CosTurns => sine(f64::from(x) + 0.25),
        Op::Ldexp => libm::ldexpf(x, b as i32),
        Op::FrexpMantissa => frexp(x).0,
        Op::FrexpExponent => return frexp(x).1.into(),
        Op::FLt => return (x < y).into(),
        Op::FGe => return (x >= y).into(),
        Op::FEq => return (x == y).into(),
        Op::FNe => return (x != y).into(),
        Op::FToI if to == Type::Double => return x as i64 as u64,
        Op::FToU if to == Type::Double => return x as u64,
        Op::FToI => return x as i32 as u64,
        Op::FToU => return (x as u32).into(),
        Op::IToF => from.signed(a) as f32,
        Op::UToF => a as f32,
        Op::FToHalfBits => return to_half(x).into(),
        Op::HalfBitsToF => from_half(a as u32),
        Op::ZeroExtend | Op::SignExtend | Op::Truncate | Op::High | Op::Pack | Op::Bitcast => 0.0,
        integer_ops!() | word_ops!() | dot_ops!() | logic_ops!() | other_ops!() => 0.0,
    };
    write(to, value)
}

/// The mantissa and the exponent of a number that is not denormal. `libm`'s recurses, which the stack proof forbids.
fn frexp(x: f32) -> (f32, u32) {
    const HALF_EXPONENT: u32 = 126;
    match x.to_bits() & EXPONENT {
        0 | EXPONENT => (x, 0),
        exponent => (
            f32::from_bits(x.to_bits() & !EXPONENT | HALF_EXPONENT << 23),
            (exponent >> 23).wrapping_sub(HALF_EXPONENT),
        ),
    }
}

/// Below one even where the subtraction would round up to it.
fn fract(x: f32, ty: Type) -> f32 {
    let (fraction, largest) = (x - libm::floorf(x), ty.largest_fraction());
    if fraction > largest { largest } else { fraction }
}

/// A Taylor series on the nearest quarter turn. `libm`'s exact reduction of huge angles needs too much stack, and no
/// chip has it.
fn sine(turns: f64) -> f32 {
    let halves = libm::roundeven(turns * 2.0);
    let angle = (turns - halves / 2.0) as f32 * TAU;
    let series = [156.0, 110.0, 72.0, 42.0, 20.0, 6.0].iter().fold(1.0, |rest, step| 1.0 - angle * angle / step * rest);
    if halves as i64 % 2 == 0 { angle * series } else { -angle * series }
}

/// The bits of the nearest half.
pub fn to_half(x: f32) -> u32 {
    let (sign, magnitude) = (x.to_bits() >> 16 & HALF_SIGN, x.to_bits() & !SIGN);
    if x.is_nan() {
        HALF_NAN
    } else if x.abs() < HALF_QUANTUM * HALF_FIRST_NORMAL as f32 {
        sign | libm::roundevenf(x.abs() / HALF_QUANTUM) as u32
    } else {
        let (nearly_half_a_unit, odd) = ((1 << (HALF_SHIFT - 1)) - 1, magnitude >> HALF_SHIFT & 1);
        sign | ((magnitude + nearly_half_a_unit + odd - HALF_REBIAS) >> HALF_SHIFT).min(HALF_INFINITY)
    }
}

/// The half in the low bits of `bits`.
pub fn from_half(bits: u32) -> f32 {
    let magnitude = match bits & (HALF_SIGN - 1) {
        small @ ..HALF_FIRST_NORMAL => (small as f32 * HALF_QUANTUM).to_bits(),
        normal @ ..HALF_INFINITY => (normal << HALF_SHIFT) + HALF_REBIAS,
        special => EXPONENT | special << HALF_SHIFT,
    };
    f32::from_bits(magnitude | (bits & HALF_SIGN) << 16)
}
