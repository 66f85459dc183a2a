//! What each arithmetic op computes, at each width. The folder and the IR interpreter share it; the simulators have
//! their own.

mod doubles;
mod floats;

pub use super::format::{LAST_EXACT_INTEGER, SIGN};
pub use doubles::evaluate_double;
pub use floats::{from_half, to_half};

use super::{Op, Type, conversion_ops, dot_ops, float_ops, other_ops};

/// The result of an ALU op on words or booleans. Unused operands are ignored; a boolean is 0 or 1.
pub fn evaluate(op: Op, ty: Type, operands: [u32; 3]) -> u32 {
    of_scalars(op, ty, Type::Word, operands.map(u64::from)) as u32
}

/// The result, of type `to`, of an ALU op whose first operand is of type `from`. It is not for 64-bit floats.
pub fn evaluate_typed(op: Op, to: Type, from: Type, operands: [u64; 3]) -> u64 {
    if to != Type::HalfPair || !op.keeps_type() {
        return of_scalars(op, to, from, operands);
    }
    let lane =
        |shift: u32| of_scalars(op, Type::Half, Type::Half, operands.map(|bits| bits >> shift & 0xffff)) << shift;
    lane(0) | lane(16)
}

#[inline(never)]
fn of_scalars(op: Op, to: Type, from: Type, operands: [u64; 3]) -> u64 {
    let [a, b, c] = operands;
    let (signed_a, signed_b) = (from.signed(a), from.signed(b));
    let [count, width] = [b, c].map(|count| count as u32 & (from.bits() - 1));
    let negate_if = |negative: bool, value: u64| if negative { value.wrapping_neg() } else { value };
    let magnitudes = (signed_a.unsigned_abs(), signed_b.unsigned_abs());
    let result = match op {
        float_ops!() | conversion_ops!() | Op::FConvert => floats::evaluate(op, to, from, operands),
        Op::ZeroExtend | Op::Truncate | Op::Bitcast => a,
        Op::SignExtend => signed_a as u64,
        Op::High => a >> (from.bits() / 2),
        Op::Pack => b << (to.bits() / 2) | a,
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b).unwrap_or(u64::MAX),
        Op::URem => a.checked_rem(b).unwrap_or(u64::MAX),
        Op::IDiv => negate_if(signed_a ^ signed_b < 0, magnitudes.0.checked_div(magnitudes.1).unwrap_or(u64::MAX)),
        Op::IRem => negate_if(signed_a < 0, magnitudes.0.checked_rem(magnitudes.1).unwrap_or(u64::MAX)),
        Op::IAbs => magnitudes.0,
        Op::IMin => signed_a.min(signed_b) as u64,
        Op::IMax => signed_a.max(signed_b) as u64,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::Shl => a << count,
        Op::UShr => a >> count,
        Op::IShr => (signed_a >> count) as u64,
        Op::IEq => (a == b).into(),
        Op::INe => (a != b).into(),
        Op::ILt => (signed_a < signed_b).into(),
        Op::IGe => (signed_a >= signed_b).into(),
        Op::ULt => (a < b).into(),
        Op::UGe => (a >= b).into(),
        Op::UMulHigh | Op::IMulHigh => multiply_high(from, [a, b], op == Op::IMulHigh),
        Op::UBitField => a >> count & !(u64::MAX << width),
        Op::IBitField if width == 0 => 0,
        Op::IBitField => (signed_a >> count << (64 - width) >> (64 - width)) as u64,
        Op::BitCount => a.count_ones().into(),
        Op::BitReverse => a.reverse_bits() >> (64 - from.bits()),
        Op::FindLsb if a == 0 => u64::MAX,
        Op::FindLsb => a.trailing_zeros().into(),
        Op::FindMsb => a.checked_ilog2().unwrap_or(u32::MAX).into(),
        dot_ops!() => dot(op, [a, b, c].map(|operand| operand as u32)).into(),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Select if a != 0 => b,
        Op::Select => c,
        other_ops!() => 0,
    };
    result & to.mask()
}

#[inline(never)]
fn dot(op: Op, [a, b, addend]: [u32; 3]) -> u32 {
    use Op::*;
    let ty = if matches!(op, UDot2 | IDot2 | MixedDot2) { Type::Half } else { Type::Byte };
    let (is_signed, is_mixed) = (!matches!(op, UDot4 | UDot4Sat | UDot2), matches!(op, MixedDot4 | MixedDot2));
    let read =
        |bits: u32, is_signed| if is_signed { ty.signed(bits.into()) } else { i64::from(bits & ty.mask() as u32) };
    let (mut sum, mut shift) = (0u32, 0);
    while shift < u32::BITS {
        sum =
            sum.wrapping_add(read(a >> shift, is_signed).wrapping_mul(read(b >> shift, is_signed && !is_mixed)) as u32);
        shift += ty.bits();
    }
    match op {
        UDot4Sat => sum.saturating_add(addend),
        IDot4Sat => (sum as i32).saturating_add(addend as i32) as u32,
        _ => sum.wrapping_add(addend),
    }
}

/// Whether every chip, in every mode, gives `result`. Chips differ on NaN, denormals, the sign of zero, rounding and fusing, so a float
/// operation must meet none of those: its numbers are ordinary, and its result needs no rounding.
pub fn is_exact_on_every_chip(op: Op, [a, b, _]: [u32; 3], result: u32) -> bool {
    use Op::*;
    let [x, y, z] = [a, b, result].map(f32::from_bits);
    let is_ordinary = |number: f32| number.is_normal() || number.to_bits() == 0;
    let all_ordinary = is_ordinary(x) && is_ordinary(y) && is_ordinary(z);
    match op {
        IAdd | ISub | IMul | IAbs | IMin | IMax | UMin | UMax | Shl | UShr | IShr | UBitField | IBitField => true,
        And | Or | Xor | Not | Select | IEq | INe | ILt | IGe | ULt | UGe => true,
        ZeroExtend | SignExtend | Truncate | High | Pack | Bitcast => true,
        UDiv | URem | IDiv | IRem => b != 0,
        FLt | FGe | FEq | FNe => is_ordinary(x) && is_ordinary(y),
        FNeg | FAbs | FMin | FMax | FSat | Floor | Ceil | Trunc => all_ordinary,
        FAdd => all_ordinary && z - x == y && z - y == x,
        FMul => all_ordinary && f64::from(x) * f64::from(y) == f64::from(z),
        IToF | UToF => a <= LAST_EXACT_INTEGER,
        FToI | FToU => is_ordinary(x) && x >= 0.0 && result <= LAST_EXACT_INTEGER,
        _ => false,
    }
}

/// The upper half of the product of two integers of `ty`.
#[inline(never)]
fn multiply_high(ty: Type, [a, b]: [u64; 2], is_signed: bool) -> u64 {
    let high = if ty == Type::Double {
        ((u128::from(a) * u128::from(b)) >> 64) as u64
    } else {
        a.wrapping_mul(b) >> ty.bits()
    };
    // Read as unsigned, a negative factor adds the other to the upper half.
    let excess = |factor: u64, other: u64| if is_signed && ty.signed(factor) < 0 { other } else { 0 };
    high.wrapping_sub(excess(a, b)).wrapping_sub(excess(b, a))
}
