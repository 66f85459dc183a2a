//! The operations on 64-bit floats that are folded: those that need no library, whose code and stack a kernel would carry.

use crate::ir::format::{DOUBLE_SIGN, EXPONENT, QUIET_NAN, SIGN};
use crate::ir::{Op, Type};

const DOUBLE_NAN: u64 = 0x7ff8 << 48;

/// The result of an op for which [`Program::is_float64`](crate::ir::Program::is_float64) holds, if it is one that folds.
#[inline(never)]
pub fn evaluate_double(op: Op, to: Type, from: Type, [a, b, _]: [u64; 3]) -> Option<u64> {
    let (x, y) = (f64::from_bits(a), f64::from_bits(b));
    let is_denormal = |word: u32| word & EXPONENT == 0 && word & !SIGN != 0;
    let value = match op {
        Op::FAdd => x + y,
        Op::FMul => x * y,
        Op::FDiv => x / y,
        Op::Rcp => 1.0 / x,
        Op::FNeg => return Some(a ^ DOUBLE_SIGN),
        Op::FAbs => return Some(a & !DOUBLE_SIGN),
        Op::FLt => return Some((x < y).into()),
        Op::FGe => return Some((x >= y).into()),
        Op::FEq => return Some((x == y).into()),
        Op::FNe => return Some((x != y).into()),
        Op::FConvert if to == Type::Word => {
            let word = if x.is_nan() { QUIET_NAN } else { (x as f32).to_bits() };
            return (!is_denormal(word)).then_some(word.into());
        }
        Op::FConvert if from == Type::Word && !is_denormal(a as u32) => f32::from_bits(a as u32).into(),
        Op::IToF if from == Type::Word => (a as i32).into(),
        Op::UToF if from == Type::Word => (a as u32).into(),
        Op::FToI if to == Type::Word => return Some((x as i32 as u32).into()),
        Op::FToU if to == Type::Word => return Some((x as u32).into()),
        _ => return None,
    };
    Some(if value.is_nan() { DOUBLE_NAN } else { value.to_bits() })
}
