//! Rewrites of float arithmetic and comparisons.

use super::{Subject, build, with_constant};
use crate::ir::eval::{SIGN, evaluate};
use crate::ir::format::{MANTISSA_BITS, ONE};
use crate::ir::{Builder, Inst, Op, Program, Type, Value};

/// Adding a constant this large is how shaders round to a whole number, so it is not merged with another.
const ROUNDING_CONSTANT: f32 = (1 << 20) as f32;

fn is_zero(bits: u32) -> bool {
    bits & !SIGN == 0
}

fn fold(op: Op, a: u32, b: u32) -> u32 {
    evaluate(op, Type::Word, [a, b, 0])
}

/// Whether a sum with `large` would keep less than half of the bits of `small`.
fn is_tiny_beside(small: u32, large: u32) -> bool {
    (small & !SIGN) + ((MANTISSA_BITS / 2) << MANTISSA_BITS) < large & !SIGN
}

/// Sums and products are most of a shader, and most have no operand that any rule looks for. This tells those at once.
#[inline]
pub(super) fn is_plain(program: &Program, inst: &Inst) -> bool {
    let is_sought = |value| {
        let op = program.insts.get(value).map(|operand| operand.op);
        matches!(op, Some(Op::Const | Op::FNeg | Op::FAbs | Op::Sqrt | Op::Select))
    };
    let [x, y, z] = inst.args;
    matches!(inst.op, Op::FAdd | Op::FMul | Op::FMad)
        && inst.ty() != Type::Double
        && !is_sought(x)
        && !is_sought(y)
        && !is_sought(z)
}

#[inline]
pub(super) fn rewrite(b: &mut Builder, s: &Subject) -> Option<Inst> {
    match s.inst.op {
        Op::FAdd => sum(b, s),
        Op::FMul | Op::FMad | Op::FMulLegacy => product(b, s),
        Op::FMin | Op::FMax | Op::FSat => clamp(b, s),
        Op::FLt | Op::FGe | Op::FEq | Op::FNe => comparison(b, s),
        _ => function(b, s),
    }
}

/// Whether the instruction and the one that defines its operand may be rounded as one.
fn merges(s: &Subject, operand: &Inst, op: Op) -> bool {
    operand.op == op && !s.inst.is_exact() && !operand.is_exact()
}

#[inline]
fn sum(b: &mut Builder, s: &Subject) -> Option<Inst> {
    let x = s.inst.args[0];
    if let Some(outer) = s.y.constant() {
        let (op, place) = if s.x.op == Op::FMad { (Op::FMad, 2) } else { (Op::FAdd, 1) };
        let inner = b.program.constant(*s.x.args.get(place)?).filter(|_| merges(s, &s.x, op))?;
        // A tiny constant that keeps a divisor from zero would be lost in a larger one.
        let total = fold(Op::FAdd, inner, outer);
        let is_absorbed = fold(Op::FAdd, total, inner ^ SIGN) != outer && is_tiny_beside(outer, inner);
        if inner & !SIGN >= ROUNDING_CONSTANT.to_bits() || is_absorbed {
            return None;
        }
        let total = b.word(total);
        return if op == Op::FMad {
            s.to(op, [s.x.args[0], s.x.args[1], total])
        } else {
            s.to(op, [s.x.args[0], total])
        };
    }
    if s.y.op == Op::FNeg && b.has(Op::Fract) {
        let subtrahend = &b.program[s.y.args[0]];
        if merges(s, subtrahend, Op::Floor) && subtrahend.args[0] == x {
            return s.to(Op::Fract, [x]);
        }
    }
    None
}

#[inline]
fn product(b: &mut Builder, s: &Subject) -> Option<Inst> {
    let (op, [x, y, addend]) = (s.inst.op, s.inst.args);
    if op == Op::FMad && b.program.constant(addend).is_some_and(|bits| bits == SIGN || bits == 0 && !s.inst.is_exact())
    {
        return s.to(Op::FMul, [x, y]);
    }
    let Some(factor) = s.y.constant() else {
        let signs_cancel = s.x.op == Op::FNeg && s.y.op == Op::FNeg || s.x.op == Op::FAbs && x == y;
        return s.to(op, [s.x.args[0], s.y.args[0], addend]).filter(|_| signs_cancel);
    };
    match op {
        Op::FMulLegacy => s.to(Op::FMul, [x, y]).filter(|_| f32::from_bits(factor).is_normal() && !s.inst.is_exact()),
        Op::FMad if s.x.op == Op::Const && !s.inst.is_exact() => {
            s.to_with(b, Op::FAdd, addend, fold(Op::FMul, s.x.bits(), factor))
        }
        Op::FMad if factor == ONE => s.to(Op::FAdd, [x, addend]),
        Op::FMad if factor == ONE | SIGN => s.to(Op::FAdd, [build(b, Op::FNeg, x, Value::NONE), addend]),
        Op::FMul if factor == ONE | SIGN => s.to(Op::FNeg, [x]),
        _ if s.x.op == Op::FNeg => s.to(op, [s.x.args[0], b.word(factor ^ SIGN), addend]),
        _ => {
            let (value, inner) = with_constant(b, &s.x, Op::FMul).filter(|_| merges(s, &s.x, Op::FMul))?;
            let total = Some(fold(Op::FMul, inner, factor)).filter(|&total| f32::from_bits(total).is_normal())?;
            s.to(op, [value, b.word(total), addend])
        }
    }
}

fn clamp(b: &mut Builder, s: &Subject) -> Option<Inst> {
    let (x, is_inexact, limit) = (s.inst.args[0], !s.inst.is_exact(), s.y.constant());
    let is_raised = with_constant(b, &s.x, Op::FMax).is_some_and(|(_, bits)| bits == 0);
    let capped =
        with_constant(b, &s.x, Op::FMin).filter(|&(_, bits)| is_inexact && bits == ONE).map(|(value, _)| value);
    match s.inst.op {
        // The cap makes a NaN one, where saturation alone would make it zero.
        Op::FSat if is_raised || capped.is_some_and(|value| b.known(value).is_number) => s.to(Op::FSat, [s.x.args[0]]),
        Op::FMax if is_inexact && s.y.op == Op::FNeg && s.y.args[0] == x => s.to(Op::FAbs, [x]),
        Op::FMin | Op::FMax if s.x.op == s.inst.op => {
            let ((value, inner), outer) = (with_constant(b, &s.x, s.x.op)?, limit?);
            s.to_with(b, s.x.op, value, fold(s.x.op, inner, outer))
        }
        _ if !b.has(Op::FSat) => None,
        Op::FMin if limit == Some(ONE) && (is_raised || is_inexact && b.known(x).is_at_least_zero()) => {
            s.to(Op::FSat, [x])
        }
        Op::FMax if limit == Some(0) && (capped.is_some() || is_inexact && b.known(x).is_within_one) => {
            s.to(Op::FSat, [x])
        }
        _ => None,
    }
}

#[inline(never)]
fn comparison(b: &mut Builder, s: &Subject) -> Option<Inst> {
    let (op, [x, y, _]) = (s.inst.op, s.inst.args);
    let is_negated = |operand: &Inst| matches!(operand.op, Op::FNeg | Op::Const);
    if is_negated(&s.x) && is_negated(&s.y) {
        return s.to(op, [build(b, Op::FNeg, y, Value::NONE), build(b, Op::FNeg, x, Value::NONE)]);
    }
    let zero_is_second = s.y.constant().is_some_and(is_zero);
    let other = if zero_is_second { &s.x } else { s.x.constant().filter(|&bits| is_zero(bits)).map(|_| &s.y)? };
    if other.op == Op::FAbs && matches!(op, Op::FEq | Op::FNe) {
        return s.to(op, [other.args[0], y]);
    }
    if !merges(s, other, Op::FAdd) {
        return None;
    }
    // A difference against zero is one term against the other.
    let [first, second, _] = other.args;
    let (kept, moved) = if b.program[first].op == Op::FNeg { (second, first) } else { (first, second) };
    // Two infinities have no difference, though they are equal.
    let is_finite = b.program.constant(moved).is_some_and(|bits| f32::from_bits(bits).is_finite());
    if !is_negated(&b.program[moved]) || op != Op::FLt && !is_finite {
        return None;
    }
    let moved = build(b, Op::FNeg, moved, Value::NONE);
    s.to(op, if zero_is_second { [kept, moved] } else { [moved, kept] })
}

#[inline]
fn function(b: &mut Builder, s: &Subject) -> Option<Inst> {
    let inner = s.x.args[0];
    match (s.inst.op, s.x.op) {
        (Op::FAbs | Op::Cos | Op::CosTurns, Op::FNeg | Op::FAbs)
        | (Op::FToI | Op::FToU, Op::Trunc)
        | (Op::FToU, Op::Floor) => s.to(s.inst.op, [inner]),
        (Op::Sqrt, Op::FMul) if merges(s, &s.x, Op::FMul) && inner == s.x.args[1] => s.to(Op::FAbs, [inner]),
        (Op::FToI, Op::Floor) if b.known(inner).is_not_negative && !s.inst.is_exact() => s.to(Op::FToI, [inner]),
        (Op::Rcp, Op::Sqrt) if merges(s, &s.x, Op::Sqrt) => s.to(Op::Rsq, [inner]),
        (Op::Sqrt, Op::Rcp) if merges(s, &s.x, Op::Rcp) && b.known(inner).is_not_negative => s.to(Op::Rsq, [inner]),
        (Op::Rcp, Op::Rsq) if merges(s, &s.x, Op::Rsq) && b.has(Op::Sqrt) => s.to(Op::Sqrt, [inner]),
        (Op::Rcp, Op::Exp2) if merges(s, &s.x, Op::Exp2) => s.to(Op::Exp2, [build(b, Op::FNeg, inner, Value::NONE)]),
        (Op::FToHalfBits, Op::HalfBitsToF) => s.to_with(b, Op::And, inner, 0xffff),
        (Op::Exp2, Op::FMul) if merges(s, &s.x, Op::FMul) => power(b, s),
        _ => None,
    }
}

/// `exp2(log2(x) * n)` for the small `n` where multiplying is no longer.
#[inline(never)]
fn power(b: &mut Builder, s: &Subject) -> Option<Inst> {
    let (logarithm, exponent) = with_constant(b, &s.x, Op::FMul)?;
    let base = Some(&b.program[logarithm]).filter(|inst| merges(s, inst, Op::Log2))?.args[0];
    let exponent = f32::from_bits(exponent);
    if exponent == 0.5 && b.has(Op::Sqrt) {
        return s.to(Op::Sqrt, [base]);
    }
    let whole = Some(exponent as u32).filter(|&whole| whole as f32 == exponent && matches!(whole, 2..=6 | 8))?;
    let square = if whole > 2 { build(b, Op::FMul, base, base) } else { base };
    let fourth = if whole > 4 { build(b, Op::FMul, square, square) } else { square };
    let other = match whole {
        3 | 5 => base,
        6 => square,
        _ => fourth,
    };
    s.to(Op::FMul, [fourth, other])
}
