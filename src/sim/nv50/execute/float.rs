//! Single-precision arithmetic and conversions for one lane.
//!
//! Denormals are zero on the way in and out, and every NaN result is the same NaN. Each operation is computed in
//! double precision, where a product of two floats is exact, and then rounded as the hardware does.

use std::f64::consts::FRAC_PI_2;

use half::f16;

use super::super::flags::{SIGN, ZERO};
use super::super::instruction::*;
use super::integer;
use super::warp::Value;

const SIGN_BIT: u32 = 1 << 31;
const NAN: u32 = 0x7fff_ffff;
const HALF_NAN: u32 = 0x7fff;

/// `presin` and `preex2` give a sign and a magnitude with 23 fractional bits, or one of two marks.
const FIXED_ONE: f64 = (1 << 23) as f64;
const FIXED_NAN: u32 = 0x4000_0000;
const FIXED_INFINITY: u32 = 0x4080_0000;
/// 2/π to the 24 bits that the hardware has.
const QUADRANTS_PER_RADIAN: f64 = 0xa2_f983 as f64 / (1 << 24) as f64;

pub fn handles(op: Op) -> bool {
    match op {
        Op::Compare(_, of) | Op::Min(of) | Op::Max(of) => of.kind == Kind::Float,
        _ => matches!(
            op,
            Op::FloatAdd(..)
                | Op::FloatMultiply(..)
                | Op::FloatMultiplyAdd
                | Op::Select
                | Op::Function(_)
                | Op::Convert(_)
        ),
    }
}

fn flush(number: f32) -> f32 {
    if number.is_subnormal() { 0f32.copysign(number) } else { number }
}

pub fn number(word: u32) -> f64 {
    flush(f32::from_bits(word)).into()
}

pub fn modified(number: f64, source: &Source) -> f64 {
    let number = if source.absolute { number.abs() } else { number };
    if source.negate { -number } else { number }
}

/// Whether `nearest` must move one step towards `exact` to be rounded in the direction asked for.
fn overshoots(nearest: f64, exact: f64, rounding: Rounding) -> bool {
    match rounding {
        Rounding::Nearest => false,
        Rounding::Down => nearest > exact,
        Rounding::Up => nearest < exact,
        Rounding::Zero => nearest.abs() > exact.abs(),
    }
}

/// Floats of one sign are ordered as their bits are, so a step is one more or one less.
fn directed(bits: u32, nearest: f64, exact: f64, rounding: Rounding) -> u32 {
    match overshoots(nearest, exact, rounding) {
        false => bits,
        true if nearest.abs() > exact.abs() => bits - 1,
        true => bits + 1,
    }
}

fn flags(number: f64) -> u8 {
    u8::from(number == 0.0 || number.is_nan()) * ZERO + u8::from(number < 0.0 || number.is_nan()) * SIGN
}

pub fn rounded(exact: f64, rounding: Rounding) -> Value {
    let nearest = exact as f32;
    let result = flush(f32::from_bits(directed(nearest.to_bits(), nearest.into(), exact, rounding)));
    Value { word: if exact.is_nan() { NAN } else { result.to_bits() }, flags: flags(result.into()) }
}

fn rounded_half(exact: f64, rounding: Rounding) -> Value {
    let nearest = f16::from_f64(exact);
    let bits = directed(nearest.to_bits().into(), nearest.into(), exact, rounding);
    Value { word: if exact.is_nan() { HALF_NAN } else { bits }, flags: flags(f16::from_bits(bits as u16).into()) }
}

/// A NaN stays a NaN.
fn saturated(number: f64, saturate: bool) -> f64 {
    if saturate { number.clamp(0.0, 1.0) + 0.0 } else { number }
}

/// A sum that rounds to single precision as the exact one would. Only rounding to zero can tell that double precision
/// lost a far smaller term.
fn sum(a: f64, b: f64, rounding: Rounding) -> f64 {
    let (large, small) = if a.abs() < b.abs() { (b, a) } else { (a, b) };
    let lost = a + b == large && large.is_finite() && large * small < 0.0;
    if lost && rounding == Rounding::Zero { f64::from_bits(large.to_bits() - 1) } else { a + b }
}

/// The product is cut to 24 bits before the addition, unless there is nothing to add.
fn multiply_add(product: f64, addend: f64) -> f64 {
    const EXTRA_BITS: u64 = (1 << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS)) - 1;
    addend
        + if addend == 0.0 {
            number(rounded(product, Rounding::Nearest).word)
        } else {
            f64::from_bits(product.to_bits() & !EXTRA_BITS)
        }
}

/// The lesser or greater, where a NaN loses to any number and -0 is less than +0.
fn extreme(a: f64, b: f64, greater: bool) -> f64 {
    if a.is_nan() || !b.is_nan() && a.total_cmp(&b).is_lt() == greater { b } else { a }
}

pub fn evaluate(instruction: &Instruction, words: [u32; 3], zero_wins: bool) -> Value {
    let operand = |index: usize| modified(number(words[index]), &instruction.sources[index]);
    let (a, b) = (operand(0), operand(1));
    let product = || if zero_wins && (a == 0.0 || b == 0.0) { 0.0 } else { a * b };
    let (exact, rounding) = match instruction.op {
        Op::FloatAdd(rounding, _) => (sum(a, b, rounding), rounding),
        Op::FloatMultiply(rounding, _) => (product(), rounding),
        Op::FloatMultiplyAdd => (multiply_add(product(), operand(2)), Rounding::Nearest),
        Op::Min(_) => (extreme(a, b, false), Rounding::Nearest),
        Op::Max(_) => (extreme(a, b, true), Rounding::Nearest),
        Op::Compare(test, _) => {
            return Value::truth(test >> a.partial_cmp(&b).map_or(3, |order| order as i8 + 1) & 1 == 1, 32);
        }
        Op::Select => {
            let word = if operand(2) >= 0.0 { words[0] } else { words[1] };
            return Value { word, flags: if word & !SIGN_BIT == 0 { ZERO } else { integer::value(word, 32).flags } };
        }
        Op::Function(function @ (Function::PrepareSine | Function::PrepareExp2)) => {
            return Value { word: prepare(function, a), flags: 0 };
        }
        Op::Function(function) => (transcendental(function, a, words[0]), Rounding::Nearest),
        Op::Convert(conversion) => return convert(instruction, conversion, words[0]),
        op => unreachable!("{op:?} is not float arithmetic"),
    };
    rounded(saturated(exact, instruction.saturate), rounding)
}

/// Even `mov2` goes through the adder, so it does not carry integers.
pub fn quad(op: QuadOp, theirs: u32, own: u32) -> Value {
    let (a, b) = (number(theirs), number(own));
    rounded([a + b, b - a, a - b, b + 0.0][op as usize], Rounding::Nearest)
}

fn prepare(function: Function, x: f64) -> u32 {
    let magnitude = match function {
        _ if x.is_nan() => FIXED_NAN,
        Function::PrepareSine if x.is_finite() => (x.abs() * QUADRANTS_PER_RADIAN % 4.0 * FIXED_ONE) as u32,
        Function::PrepareExp2 if x.abs() < 128.0 => (x.abs() * FIXED_ONE) as u32,
        _ => FIXED_INFINITY,
    };
    magnitude | if x.is_sign_negative() { SIGN_BIT } else { 0 }
}

fn prepared(word: u32) -> f64 {
    let magnitude = match word & FIXED_INFINITY {
        FIXED_INFINITY => f64::INFINITY,
        FIXED_NAN => f64::NAN,
        _ => f64::from(word & !SIGN_BIT) / FIXED_ONE,
    };
    if word & SIGN_BIT != 0 { -magnitude } else { magnitude }
}

/// These are correctly rounded, where the hardware's tables are off by an ulp or two.
fn transcendental(function: Function, x: f64, word: u32) -> f64 {
    match function {
        Function::Reciprocal => x.recip(),
        Function::ReciprocalRoot => x.sqrt().recip(),
        Function::Log2 => x.log2(),
        Function::Sine => (prepared(word) * FRAC_PI_2).sin(),
        Function::Cosine => (prepared(word) * FRAC_PI_2).cos(),
        _ => prepared(word).exp2(),
    }
}

/// Every source fits a double exactly. Integer results clamp, and a NaN becomes zero.
fn convert(instruction: &Instruction, Conversion { to, from, rounding, whole }: Conversion, word: u32) -> Value {
    let source = match (from.kind, from.bits) {
        (Kind::Float, 16) => f16::from_bits(word as u16).into(),
        (Kind::Float, _) => number(word),
        _ => from.extend(word) as f64,
    };
    let exact = saturated(modified(source, &instruction.sources[0]), instruction.saturate);
    let rounding = rounding.unwrap_or(Rounding::Nearest);
    let exact = match rounding {
        _ if !whole => exact,
        Rounding::Nearest => exact.round_ties_even(),
        Rounding::Down => exact.floor(),
        Rounding::Up => exact.ceil(),
        Rounding::Zero => exact.trunc(),
    };
    match (to.kind, to.bits) {
        (Kind::Float, 16) => rounded_half(exact, rounding),
        (Kind::Float, _) => rounded(exact, rounding),
        (kind, bits) => {
            let least = if kind == Kind::Signed { -1 << (bits - 1) } else { 0 };
            let clamped = (exact as i64).clamp(least, least + (1 << bits) - 1);
            let half = bits == 16 || matches!(instruction.destination, Operand::Half(_));
            integer::value(clamped as u32, if half { 16 } else { 32 })
        }
    }
}
