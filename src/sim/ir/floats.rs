//! The float arithmetic that folding leaves alone: that on 64 bits, and that under a shader's float modes.
//!
//! A result is worked out as the nearest 64-bit float and the sign of what that misses by, and is then rounded once.

use crate::ir::{FloatModes, Op, Type, eval};

/// The bits that the interpreter's estimates lack, so that what refines them is put to the test.
const ESTIMATE_LOSS: u64 = (1 << 31) - 1;

/// The result of an ALU op, as [`eval::evaluate_typed`] takes it.
pub(super) fn evaluate(modes: FloatModes, op: Op, to: Type, from: Type, operands: [u64; 3]) -> u64 {
    if to == Type::HalfPair && op.keeps_type() {
        let half = |shift: u32| evaluate(modes, op, Type::Half, Type::Half, operands.map(|it| it >> shift & 0xffff));
        return half(0) | half(16) << 16;
    }
    let is_own = op.is_float64(to, from) || !modes.suit_folding();
    let own = if is_own { compute(modes, op, to, from, operands) } else { None };
    own.unwrap_or_else(|| eval::evaluate_typed(op, to, from, operands)) & to.mask()
}

fn read(modes: FloatModes, ty: Type, bits: u64) -> f64 {
    match ty {
        Type::Double => f64::from_bits(bits),
        Type::Half => eval::from_half(bits as u32).into(),
        _ => flushed(modes, f32::from_bits(bits as u32)).into(),
    }
}

fn flushed(modes: FloatModes, word: f32) -> f32 {
    if word.is_subnormal() && !modes.contains(FloatModes::KEEPS_WORD_DENORMALS) { 0f32.copysign(word) } else { word }
}

fn compute(modes: FloatModes, op: Op, to: Type, from: Type, operands @ [a, b, _]: [u64; 3]) -> Option<u64> {
    let [x, y, z] = operands.map(|bits| read(modes, from, bits));
    let (sign, exact) = (1 << (from.bits() - 1), |value: f64| (value, 0.0));
    let of_integer = |integer: i128| (integer as f64, (integer - integer as f64 as i128) as f64);
    let (nearest, error) = match op {
        Op::FAdd => sum(x, y),
        Op::FMul => (x * y, x.mul_add(y, -(x * y))),
        Op::FMad => multiply_add(x, y, z),
        Op::FMin if y < x || x.is_nan() || x == y && y.is_sign_negative() => exact(y),
        Op::FMax if y > x || x.is_nan() || x == y && y.is_sign_positive() => exact(y),
        Op::FMin | Op::FMax | Op::FConvert => exact(x),
        Op::FNeg => return Some(a ^ sign),
        Op::FAbs => return Some(a & !sign),
        Op::FSat => exact(if x > 0.0 { x.min(1.0) } else { 0.0 }),
        Op::Floor => exact(x.floor()),
        Op::Ceil => exact(x.ceil()),
        Op::Trunc => exact(x.trunc()),
        Op::RoundEven => exact(x.round_ties_even()),
        Op::Fract if to == Type::Double => exact((x - x.floor()).clamp(0.0, 1f64.next_down())),
        Op::FDiv => exact(x / y),
        Op::Rcp => exact(1.0 / x),
        Op::Rsq => exact(1.0 / x.sqrt()),
        Op::Sqrt => exact(x.sqrt()),
        Op::RcpEstimate => exact(f64::from_bits((1.0 / x).to_bits() & !ESTIMATE_LOSS)),
        Op::RsqEstimate => exact(f64::from_bits((1.0 / x.sqrt()).to_bits() & !ESTIMATE_LOSS)),
        Op::Ldexp => exact(libm::ldexp(x, b as i32)),
        Op::FrexpMantissa => exact(libm::frexp(x).0),
        Op::FrexpExponent => return Some(libm::frexp(x).1 as u64),
        Op::FLt => return Some((x < y).into()),
        Op::FGe => return Some((x >= y).into()),
        Op::FEq => return Some((x == y).into()),
        Op::FNe => return Some((x != y).into()),
        Op::FToI => return Some(if to == Type::Double { x as i64 as u64 } else { x as i32 as u64 }),
        Op::FToU => return Some(if to == Type::Double { x as u64 } else { (x as u32).into() }),
        Op::IToF => of_integer(from.signed(a).into()),
        Op::UToF => of_integer(a.into()),
        Op::FToHalfBits => return Some(write(modes, Type::Half, x, 0.0)),
        _ => return None,
    };
    let has_overflowed = nearest.is_infinite() && matches!(op, Op::FAdd | Op::FMul | Op::FMad);
    let error = if has_overflowed && [x, y, z].iter().all(|it| it.is_finite()) { -nearest } else { error };
    Some(write(modes, to, nearest, if error.is_nan() { 0.0 } else { error }))
}

/// The rounded sum, and exactly what it lacks (Knuth).
fn sum(x: f64, y: f64) -> (f64, f64) {
    let total = x + y;
    let of_y = total - x;
    (total, (x - (total - of_y)) + (y - of_y))
}

/// The same of a fused multiply-add (Boldo and Muller, 2011).
fn multiply_add(x: f64, y: f64, z: f64) -> (f64, f64) {
    let (fused, product) = (x.mul_add(y, z), x * y);
    let (small, smallest) = sum(z, x.mul_add(y, -product));
    let (large, rest) = sum(product, small);
    (fused, (large - fused) + rest + smallest)
}

/// The bits of `nearest + error`, rounded to `ty` as the modes say.
fn write(modes: FloatModes, ty: Type, nearest: f64, error: f64) -> u64 {
    let is_too_long = error != 0.0 && nearest != 0.0 && error.is_sign_negative() != nearest.is_sign_negative();
    let truncated = nearest.to_bits() - u64::from(is_too_long);
    if ty == Type::Double {
        return match modes.truncates(ty) {
            _ if nearest.is_nan() => f64::NAN.to_bits(),
            true => truncated,
            false => nearest.to_bits(),
        };
    }
    // Rounded to odd, it still shows which side of a narrower float it lies on.
    let odd = f64::from_bits(truncated | u64::from(error != 0.0));
    let (digits, least_exponent, largest) =
        if ty == Type::Half { (11, -13, 65504.0) } else { (24, f32::MIN_EXP, f32::MAX.into()) };
    let quantum = libm::ldexp(1.0, libm::frexp(odd).1.max(least_exponent) - digits);
    let rounded = match modes.truncates(ty) && odd.is_finite() {
        true => ((odd / quantum).trunc() * quantum).clamp(-largest, largest),
        false => (odd / quantum).round_ties_even() * quantum,
    };
    let word = if rounded.is_nan() { f32::NAN } else { rounded as f32 };
    if ty == Type::Half { eval::to_half(word) } else { flushed(modes, word).to_bits() }.into()
}
