//! The arithmetic of categories 1 to 4, on one thread's bits.
//!
//! 32-bit denormals are flushed to zero, `mad` rounds its product, and a conversion rounds towards zero unless told
//! otherwise.

use std::cmp::Ordering;

use half::f16;

use crate::sim::ir3::isa::{Alu, AluOp, Condition, Conversion, Domain, Rounding, Type};

/// Beyond ±π `sin` and `cos` go wrong. They are held at this argument, so that a missing reduction shows.
const TRIG_LIMIT: f32 = 3.15;

pub fn flush(value: f32) -> f32 {
    if value.is_subnormal() { 0.0f32.copysign(value) } else { value }
}

pub fn float(bits: u32, half: bool) -> f32 {
    if half { f16::from_bits(bits as u16).to_f32() } else { flush(f32::from_bits(bits)) }
}

/// A float's bits as a half's, rounded to nearest.
pub fn narrow(bits: u32) -> u32 {
    f16::from_f32(f32::from_bits(bits)).to_bits().into()
}

pub fn convert(Conversion { from, to, rounding }: Conversion, bits: u32) -> u32 {
    if from == to {
        return bits;
    }
    if from.is_float() {
        return from_real(f64::from(float(bits, from.is_half())), to, rounding);
    }
    // Despite its name, a `u8` has its sign extended.
    let value = if from.is_byte() { (bits as i8).into() } else { integer(bits, from.is_half(), from.is_signed()) };
    if to.is_float() { from_real(value as f64, to, rounding) } else { value as u32 }
}

fn integer(bits: u32, half: bool, signed: bool) -> i64 {
    match (half, signed) {
        (true, true) => (bits as i16).into(),
        (true, false) => (bits as u16).into(),
        (false, true) => (bits as i32).into(),
        (false, false) => bits.into(),
    }
}

fn from_real(value: f64, to: Type, rounding: Rounding) -> u32 {
    let whole = || match rounding {
        Rounding::Zero => value.trunc(),
        Rounding::Even => value.round_ties_even(),
        Rounding::Up => value.ceil(),
        Rounding::Down => value.floor(),
    };
    let (bits, nearest) = match to {
        Type::F16 => (f16::from_f64(value).to_bits().into(), f16::from_f64(value).to_f64()),
        Type::F32 => ((value as f32).to_bits(), f64::from(value as f32)),
        Type::S16 => return whole() as i16 as u32,
        Type::S32 => return whole() as i32 as u32,
        Type::U32 => return whole() as u32,
        _ => return (whole() as u16).into(),
    };
    // The bits of a float count its magnitude, so its neighbours are one above and one below.
    let outwards = match rounding {
        Rounding::Even => return bits,
        Rounding::Zero => false,
        Rounding::Up => value > 0.0,
        Rounding::Down => value < 0.0,
    };
    match nearest.abs().partial_cmp(&value.abs()) {
        Some(Ordering::Less) if outwards => bits + 1,
        Some(Ordering::Greater) if !outwards => bits - 1,
        _ => bits,
    }
}

/// The result of an operation on the raw bits of its sources.
#[inline]
pub fn compute(alu: &Alu, bits: [u32; 3]) -> u32 {
    if alu.op.domain() == Domain::Float { compute_float(alu, bits) } else { compute_integer(alu, bits) }
}

fn holds(condition: Option<Condition>, order: Option<Ordering>) -> bool {
    match condition {
        Some(Condition::Lt) => order.is_some_and(Ordering::is_lt),
        Some(Condition::Le) => order.is_some_and(Ordering::is_le),
        Some(Condition::Gt) => order.is_some_and(Ordering::is_gt),
        Some(Condition::Ge) => order.is_some_and(Ordering::is_ge),
        Some(Condition::Eq) => order.is_some_and(Ordering::is_eq),
        _ => order.is_none_or(Ordering::is_ne),
    }
}

fn compute_float(alu: &Alu, bits: [u32; 3]) -> u32 {
    use AluOp::*;
    let half = alu.sources[0].half;
    let mut values = [0.0; 3];
    for ((value, source), bits) in values.iter_mut().zip(&alu.sources).zip(bits) {
        let magnitude = if source.absolute { float(bits, half).abs() } else { float(bits, half) };
        *value = if source.negate { -magnitude } else { magnitude };
    }
    let [a, b, c] = values;
    let round = |value: f32| if half { f16::from_f32(value).to_f32() } else { flush(value) };
    let exact = f64::from(a);
    let result = round(match alu.op {
        CmpsF => return holds(alu.condition, a.partial_cmp(&b)).into(),
        AddF => a + b,
        MulF => a * b,
        MadF16 | MadF32 => round(a * b) + c,
        // A NaN loses, and -0 is below +0.
        MinF | MaxF if a.is_nan() => b,
        MinF | MaxF if b.is_nan() => a,
        MinF => std::cmp::min_by(a, b, f32::total_cmp),
        MaxF => std::cmp::max_by(a, b, f32::total_cmp),
        SignF => f32::from(i8::from(a > 0.0) - i8::from(a < 0.0)),
        Floor => a.floor(),
        Ceil => a.ceil(),
        RoundEven => a.round_ties_even(),
        RoundAway => a.round(),
        Trunc => a.trunc(),
        Rcp => a.recip(),
        Rsq | HalfRsq => exact.sqrt().recip() as f32,
        Sqrt => a.sqrt(),
        Log2 | HalfLog2 => exact.log2() as f32,
        Exp2 | HalfExp2 => exact.exp2() as f32,
        Sin => f64::from(a.clamp(-TRIG_LIMIT, TRIG_LIMIT)).sin() as f32,
        Cos => f64::from(a.clamp(-TRIG_LIMIT, TRIG_LIMIT)).cos() as f32,
        _ => a,
    });
    let result = match alu.saturate {
        true if result > 0.0 => result.min(1.0),
        true => 0.0,
        false => result,
    };
    if alu.destination.half { from_real(result.into(), Type::F16, Rounding::Zero) } else { result.to_bits() }
}

fn compute_integer(alu: &Alu, bits: [u32; 3]) -> u32 {
    use AluOp::*;
    let (half, signed) = (alu.sources[0].half, alu.op.domain() == Domain::Signed);
    let width = if half { 16 } else { 32 };
    let mut values = [0; 3];
    for ((value, source), bits) in values.iter_mut().zip(&alu.sources).zip(bits) {
        let plain = integer(if source.negate && !signed { !bits } else { bits }, half, signed);
        let magnitude = if source.absolute { plain.abs() } else { plain };
        *value = if source.negate && signed { -magnitude } else { magnitude };
    }
    let [a, b, c] = values;
    let low_24 = |value: i64| if signed { value << 40 >> 40 } else { value & 0xff_ffff };
    let distance = |value: i64| value as u32 % width;
    let leading_zeros = |value: i64| if value == 0 { -1 } else { i64::from(width - 1 - value.ilog2()) };
    let result = match alu.op {
        AddU | AddS => a + b,
        SubU | SubS => a - b,
        CmpsU | CmpsS => holds(alu.condition, Some(a.cmp(&b))).into(),
        MinU | MinS => a.min(b),
        MaxU | MaxS => a.max(b),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Not => !a,
        // These give all 32 bits of the product, even of halves.
        MulU24 | MulS24 | MadU24 | MadS24 => return (low_24(a) * low_24(b) + c) as u32,
        MulLow => (a & 0xffff) * (b & 0xffff),
        MadshM16 => (((a & 0xffff) * (b >> 16)) << 16) + c,
        BitReverse => ((a as u32).reverse_bits() >> (32 - width)).into(),
        ClzB => leading_zeros(a),
        ClzS => leading_zeros(if a < 0 { !a } else { a }),
        CountBits => a.count_ones().into(),
        Shl => a << distance(b),
        Shr => a >> distance(b),
        Ashr => integer(a as u32, half, true) >> distance(b),
        Shrm => b >> distance(a) & c,
        Shlm => b << distance(a) & c,
        Shrg => b >> distance(a) | c,
        Shlg => b << distance(a) | c,
        Andg => b & a | c,
        SelB16 | SelB32 if b == 0 => c,
        _ => a,
    };
    let least = if signed { -1 << (width - 1) } else { 0 };
    let result = if alu.saturate { result.clamp(least, least + (1 << width) - 1) } else { result };
    integer(result as u32, half, signed) as u32
}
