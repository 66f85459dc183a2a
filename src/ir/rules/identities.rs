//! The rules by which an instruction is not needed at all: its value is a constant, or exists already.

use super::Operand;
use crate::ir::eval::{LAST_EXACT_INTEGER, SIGN};
use crate::ir::format::ONE;
use crate::ir::{Builder, Inst, Op, Traits, Type, Value};

pub(super) enum Found {
    Value(Value),
    Constant(u64),
}

fn same(operand: Operand) -> Option<Found> {
    Some(Found::Value(operand.value))
}

/// The first operand of an operand.
fn inner(operand: Operand) -> Option<Found> {
    Some(Found::Value(operand.inst.args[0]))
}

fn constant(bits: impl Into<u32>) -> Option<Found> {
    Some(Found::Constant(u64::from(bits.into())))
}

#[inline]
pub(super) fn find(b: &Builder, inst: &Inst, x: Operand, y: Operand, z: Operand) -> Option<Found> {
    match inst.op {
        op if op.is(Traits::FLOAT) => of_floats(b, inst, x, y, z),
        Op::Select => of_select(x, y, z, inst.ty()),
        Op::And | Op::Or | Op::Xor | Op::Not => of_bits(b, inst, x, y),
        op if op.is(Traits::TEST) => of_comparison(b, op, x, y),
        op => of_integers(b, op, x, y, z),
    }
}

#[inline]
fn of_floats(b: &Builder, inst: &Inst, x: Operand, y: Operand, z: Operand) -> Option<Found> {
    let (is_inexact, known) = (!inst.is_exact(), || b.program.known(x.value));
    let y_is_zero = y.is(0) || y.is(SIGN);
    let undoes = |op| is_inexact && x.inst.op == op && !x.inst.is_exact();
    let is_whole = || matches!(x.inst.op, Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven | Op::IToF | Op::UToF);
    match inst.op {
        Op::FAdd if y.is(SIGN) || is_inexact && y_is_zero => same(x),
        Op::FMul if y.is(ONE) => same(x),
        Op::FMulLegacy if is_inexact && y.is(ONE) => same(x),
        Op::FMul if is_inexact && y_is_zero => constant(0u32),
        Op::FMulLegacy if y_is_zero => constant(0u32),
        Op::FMad if is_inexact && y_is_zero => same(z),
        Op::FMin | Op::FMax if x.value == y.value || x.partner(inst.op, y.value).is_some() => same(x),
        Op::FMax if is_inexact && y_is_zero && known().is_at_least_zero() => same(x),
        Op::FMin if is_inexact && y.is(ONE) && known().is_small_number() => same(x),
        Op::FNeg if x.inst.op == Op::FNeg => inner(x),
        Op::FAbs | Op::FSat if x.inst.op == inst.op => same(x),
        Op::FAbs if is_inexact && known().is_not_negative => same(x),
        Op::FSat if is_inexact && known().is_at_least_zero() && known().is_within_one => same(x),
        Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven if is_whole() => same(x),
        Op::Fract if is_inexact && is_whole() => constant(0u32),
        Op::Rcp if undoes(Op::Rcp) => inner(x),
        Op::Exp2 if undoes(Op::Log2) => inner(x),
        Op::Log2 if undoes(Op::Exp2) => inner(x),
        Op::FMul if x.value == y.value && undoes(Op::Sqrt) => inner(x),
        Op::FToI | Op::FToU
            if matches!(x.inst.op, Op::IToF | Op::UToF) && b.known(x.inst.args[0]).bound <= LAST_EXACT_INTEGER =>
        {
            inner(x)
        }
        Op::FLt if x.value == y.value => constant(false),
        _ => None,
    }
}

fn of_select(condition: Operand, then: Operand, otherwise: Operand, ty: Type) -> Option<Found> {
    match condition.constant() {
        Some(0) => same(otherwise),
        Some(_) => same(then),
        None if then.value == otherwise.value => same(then),
        None if ty == Type::Bool && then.is(1) && otherwise.is(0) => same(condition),
        None if condition.partner(Op::IEq, then.value) == Some(otherwise.value) => same(otherwise),
        None if condition.partner(Op::INe, then.value) == Some(otherwise.value) => same(then),
        None => None,
    }
}

#[inline(never)]
fn of_bits(b: &Builder, inst: &Inst, x: Operand, y: Operand) -> Option<Found> {
    if inst.op == Op::Not {
        return inner(x).filter(|_| x.inst.op == Op::Not);
    }
    let ones = if inst.ty() == Type::Bool { 1 } else { u32::MAX };
    let dual = if inst.op == Op::And { Op::Or } else { Op::And };
    let (x_mask, y_mask) = (b.known(x.value).mask() & ones, y.constant().unwrap_or(b.known(y.value).mask() & ones));
    match inst.op {
        Op::And if x_mask & y_mask == 0 || b.program.are_opposite(x.value, y.value) => constant(0u32),
        Op::And if y.constant().is_some() && x_mask & !y_mask == 0 => same(x),
        _ if y.is(0) => same(x),
        _ if b.program.are_opposite(x.value, y.value) => constant(ones),
        Op::Or if y.is(ones) => same(y),
        Op::Xor if x.value == y.value => constant(0u32),
        Op::Xor => y.partner(Op::Xor, x.value).or(x.partner(Op::Xor, y.value)).map(Found::Value),
        _ if x.value == y.value || y.partner(dual, x.value).is_some() || x.partner(inst.op, y.value).is_some() => {
            same(x)
        }
        _ if y.partner(inst.op, x.value).is_some() => same(y),
        _ => None,
    }
}

#[inline(never)]
fn of_comparison(b: &Builder, op: Op, x: Operand, y: Operand) -> Option<Found> {
    if x.value == y.value {
        return constant(matches!(op, Op::IEq | Op::IGe | Op::UGe));
    }
    let (known_x, known_y) = (b.known(x.value), b.known(y.value));
    if matches!(op, Op::ILt | Op::IGe) && !(known_x.is_natural() && known_y.is_natural()) {
        return None;
    }
    let (lowest_x, lowest_y) = (x.constant().unwrap_or(0), y.constant().unwrap_or(0));
    match op {
        Op::IEq | Op::INe if known_x.bound < lowest_y => constant(op == Op::INe),
        Op::IEq | Op::INe => None,
        _ if known_x.bound < lowest_y => constant(matches!(op, Op::ILt | Op::ULt)),
        _ if lowest_x >= known_y.bound => constant(matches!(op, Op::IGe | Op::UGe)),
        _ => None,
    }
}

#[inline(never)]
fn of_integers(b: &Builder, op: Op, x: Operand, y: Operand, z: Operand) -> Option<Found> {
    let known = b.known(x.value);
    let is_at_most = |limit: Option<u32>| limit.is_some_and(|limit| known.bound <= limit);
    let shift = y.constant().map(|count| count % 32);
    let takes_back = |difference: Operand, value| difference.inst.op == Op::ISub && difference.inst.args[1] == value;
    match op {
        Op::IAdd | Op::ISub | Op::UMax if y.is(0) => same(x),
        Op::IAdd if takes_back(x, y.value) => inner(x),
        Op::IAdd if takes_back(y, x.value) => inner(y),
        Op::ISub if x.value == y.value => constant(0u32),
        Op::ISub if y.is_of(Op::ISub, x.value) => Some(Found::Value(y.inst.args[1])),
        Op::ISub => x.partner(Op::IAdd, y.value).map(Found::Value),
        Op::IMul | Op::UMulHigh | Op::IMulHigh | Op::UMin if y.is(0) => same(y),
        Op::IMul | Op::UDiv | Op::IDiv if y.is(1) => same(x),
        Op::UDiv if is_at_most(y.constant().and_then(|divisor| divisor.checked_sub(1))) => constant(0u32),
        Op::URem if is_at_most(y.constant().and_then(|divisor| divisor.checked_sub(1))) => same(x),
        Op::IMin | Op::IMax | Op::UMin | Op::UMax if x.value == y.value => same(x),
        Op::UMin if is_at_most(y.constant()) => same(x),
        Op::IMax if y.is(0) && known.is_natural() => same(x),
        Op::IAbs if known.is_natural() || x.inst.op == Op::IAbs => same(x),
        Op::Shl | Op::UShr | Op::IShr if shift == Some(0) || x.is(0) => same(x),
        Op::UShr if shift.is_some_and(|shift| known.bound >> shift == 0) => constant(0u32),
        Op::UBitField | Op::IBitField if z.constant().is_some_and(|width| width % 32 == 0) => constant(0u32),
        Op::Ldexp if y.is(0) => same(x),
        _ => None,
    }
}
