//! What each arithmetic op computes. The folder and the IR interpreter share it; the simulators have their own.
//!
//! Results must not depend on the host: denormals are flushed as the chips flush them, every NaN becomes the same one,
//! and the functions come from `libm`, not from the host's library.

use super::{Op, Type};
use core::f32::consts::TAU;

pub const SIGN: u32 = 1 << 31;
/// Every integer up to this is a float too.
pub const LAST_EXACT_INTEGER: u32 = 1 << 24;
const EXPONENT: u32 = 0x7f80_0000;
const QUIET_NAN: u32 = 0x7fc0_0000;

fn flush(bits: u32) -> u32 {
    if bits & EXPONENT == 0 { bits & SIGN } else { bits }
}

fn float(value: f32) -> u32 {
    if value.is_nan() { QUIET_NAN } else { flush(value.to_bits()) }
}

/// The result of an ALU op of type `ty`. Unused operands are ignored; a boolean is 0 or 1.
#[inline(never)]
pub fn evaluate(op: Op, ty: Type, [a, b, c]: [u32; 3]) -> u32 {
    let [x, y, z] = [a, b, c].map(|bits| f32::from_bits(flush(bits)));
    let (signed_a, signed_b) = (a as i32, b as i32);
    let negate_if = |negative: bool, value: u32| if negative { value.wrapping_neg() } else { value };
    let magnitudes = (signed_a.unsigned_abs(), signed_b.unsigned_abs());
    match op {
        Op::FAdd => float(x + y),
        Op::FMulLegacy if x == 0.0 || y == 0.0 => 0,
        Op::FMul | Op::FMulLegacy => float(x * y),
        Op::FMad => float(libm::fmaf(x, y, z)),
        Op::FMin => float(if y < x || x.is_nan() || x == y && b & SIGN != 0 { y } else { x }),
        Op::FMax => float(if y > x || x.is_nan() || x == y && b & SIGN == 0 { y } else { x }),
        Op::FNeg => a ^ SIGN,
        Op::FAbs => a & !SIGN,
        Op::FSat if x > 1.0 => float(1.0),
        Op::FSat if x > 0.0 => a,
        Op::FSat => 0,
        Op::Floor => float(libm::floorf(x)),
        Op::Ceil => float(libm::ceilf(x)),
        Op::Trunc => float(libm::truncf(x)),
        Op::RoundEven => float(libm::roundevenf(x)),
        Op::Fract => float(fract(x)),
        Op::Rcp => float(1.0 / x),
        Op::Rsq => float(1.0 / libm::sqrtf(x)),
        Op::Sqrt => float(libm::sqrtf(x)),
        Op::Exp2 => float(libm::exp2f(x)),
        Op::Log2 => float(libm::log2f(x)),
        Op::Sin => float(sine(f64::from(x) / core::f64::consts::TAU)),
        Op::Cos => float(sine(f64::from(x) / core::f64::consts::TAU + 0.25)),
        Op::SinTurns => float(sine(f64::from(x))),
        Op::CosTurns => float(sine(f64::from(x) + 0.25)),
        Op::Ldexp => float(libm::ldexpf(x, signed_b)),
        Op::FrexpMantissa => frexp(x).0,
        Op::FrexpExponent => frexp(x).1,
        Op::FLt => (x < y).into(),
        Op::FGe => (x >= y).into(),
        Op::FEq => (x == y).into(),
        Op::FNe => (x != y).into(),
        Op::FToI => x as i32 as u32,
        Op::FToU => x as u32,
        Op::IToF => float(signed_a as f32),
        Op::UToF => float(a as f32),
        Op::FToHalfBits => to_half(x),
        Op::HalfBitsToF => float(from_half(a)),
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UMulHigh => ((u64::from(a) * u64::from(b)) >> 32) as u32,
        Op::IMulHigh => ((i64::from(signed_a) * i64::from(signed_b)) >> 32) as u32,
        Op::UDiv => a.checked_div(b).unwrap_or(u32::MAX),
        Op::URem => a.checked_rem(b).unwrap_or(u32::MAX),
        Op::IDiv => negate_if((a ^ b) & SIGN != 0, magnitudes.0.checked_div(magnitudes.1).unwrap_or(u32::MAX)),
        Op::IRem => negate_if(a & SIGN != 0, magnitudes.0.checked_rem(magnitudes.1).unwrap_or(u32::MAX)),
        Op::IAbs => magnitudes.0,
        Op::IMin => signed_a.min(signed_b) as u32,
        Op::IMax => signed_a.max(signed_b) as u32,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::Shl => a.wrapping_shl(b),
        Op::UShr => a.wrapping_shr(b),
        Op::IShr => signed_a.wrapping_shr(b) as u32,
        Op::UBitField => a.wrapping_shr(b) & !u32::MAX.wrapping_shl(c),
        Op::IBitField if c % 32 == 0 => 0,
        Op::IBitField => (signed_a.wrapping_shr(b) << (32 - c % 32) >> (32 - c % 32)) as u32,
        Op::BitCount => a.count_ones(),
        Op::BitReverse => a.reverse_bits(),
        Op::FindLsb if a == 0 => u32::MAX,
        Op::FindLsb => a.trailing_zeros(),
        Op::FindMsb => a.checked_ilog2().unwrap_or(u32::MAX),
        Op::IEq => (a == b).into(),
        Op::INe => (a != b).into(),
        Op::ILt => (signed_a < signed_b).into(),
        Op::IGe => (signed_a >= signed_b).into(),
        Op::ULt => (a < b).into(),
        Op::UGe => (a >= b).into(),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not if ty == Type::Bool => a ^ 1,
        Op::Not => !a,
        Op::Select if a != 0 => b,
        Op::Select => c,
        _ => 0,
    }
}

/// The mantissa and the exponent of a number that is not denormal. `libm`'s recurses, which the stack proof forbids.
fn frexp(x: f32) -> (u32, u32) {
    const HALF_EXPONENT: u32 = 126;
    match x.to_bits() & EXPONENT {
        0 | EXPONENT => (float(x), 0),
        exponent => (x.to_bits() & !EXPONENT | HALF_EXPONENT << 23, (exponent >> 23).wrapping_sub(HALF_EXPONENT)),
    }
}

/// Below one even where the subtraction would round up to it.
fn fract(x: f32) -> f32 {
    let fraction = x - libm::floorf(x);
    if fraction >= 1.0 { 1.0 - f32::EPSILON / 2.0 } else { fraction }
}

/// A Taylor series on the nearest quarter turn. `libm`'s exact reduction of huge angles needs too much stack, and no
/// chip has it.
fn sine(turns: f64) -> f32 {
    let halves = libm::roundeven(turns * 2.0);
    let angle = (turns - halves / 2.0) as f32 * TAU;
    let series = [156.0, 110.0, 72.0, 42.0, 20.0, 6.0].iter().fold(1.0, |rest, step| 1.0 - angle * angle / step * rest);
    if halves as i64 % 2 == 0 { angle * series } else { -angle * series }
}

/// The weight of the lowest bit of a denormal 16-bit float.
const HALF_QUANTUM: f32 = 1.0 / (1 << 24) as f32;
/// The difference of the two formats' exponent biases, in a 16-bit float's exponent field.
const HALF_REBIAS: u32 = (127 - 15) << 10;

fn to_half(x: f32) -> u32 {
    let (sign, magnitude) = (x.to_bits() >> 16 & 0x8000, x.to_bits() & !SIGN);
    if x.is_nan() {
        0x7e00
    } else if x.abs() < HALF_QUANTUM * 1024.0 {
        sign | libm::roundevenf(x.abs() / HALF_QUANTUM) as u32
    } else {
        let rounded = (magnitude + 0xfff + (magnitude >> 13 & 1)) >> 13;
        sign | (rounded - HALF_REBIAS).min(0x7c00)
    }
}

fn from_half(bits: u32) -> f32 {
    let magnitude = match bits & 0x7fff {
        small @ ..0x400 => (small as f32 * HALF_QUANTUM).to_bits(),
        normal @ ..0x7c00 => (normal + HALF_REBIAS) << 13,
        special => EXPONENT | special << 13,
    };
    f32::from_bits(magnitude | (bits & 0x8000) << 16)
}
