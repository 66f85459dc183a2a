//! Rewrites of booleans and selects. Source languages keep turning booleans into numbers and back; these rules undo it.

use super::{Subject, build, negated};
use crate::ir::eval::{SIGN, evaluate};
use crate::ir::format::ONE;
use crate::ir::{Builder, Inst, Op, Traits, Type, Value};

fn not(b: &mut Builder, condition: Value) -> Value {
    build(b, Op::Not, condition, Value::NONE)
}

#[inline(never)]
pub(super) fn rewrite_boolean(b: &mut Builder, s: &Subject) -> Option<Inst> {
    let (op, [x, y, _]) = (s.inst.op, s.inst.args);
    let dual = if op == Op::And { Op::Or } else { Op::And };
    match op {
        Op::Not => negated(b, &s.x),
        Op::Xor => s.to(Op::Not, [x]).filter(|_| s.y.op == Op::Const),
        _ if s.x.op == Op::Not && s.y.op == Op::Not => s.to(Op::Not, [build(b, dual, s.x.args[0], s.y.args[0])]),
        // In `a | (!a & b)`, the `!a` says nothing.
        _ if s.y.op == dual && b.program.are_opposite(x, s.y.args[0]) => s.to(op, [x, s.y.args[1]]),
        _ if s.y.op == dual && b.program.are_opposite(x, s.y.args[1]) => s.to(op, [x, s.y.args[0]]),
        _ if s.x.op == dual && b.program.are_opposite(y, s.x.args[0]) => s.to(op, [y, s.x.args[1]]),
        _ if s.x.op == dual && b.program.are_opposite(y, s.x.args[1]) => s.to(op, [y, s.x.args[0]]),
        _ => None,
    }
}

#[inline(never)]
pub(super) fn rewrite_select(b: &mut Builder, s: &Subject) -> Option<Inst> {
    let [condition, then, otherwise] = s.inst.args;
    let z = b.program[otherwise];
    if s.x.op == Op::Not {
        return s.to(Op::Select, [s.x.args[0], otherwise, then]);
    }
    // What an inner select gives is known where it tests the same thing.
    for (inner, is_then) in [(&s.y, true), (&z, false)] {
        let is_same = inner.args[0] == condition;
        if inner.op == Op::Select && (is_same || b.program.are_opposite(inner.args[0], condition)) {
            let taken = if is_same == is_then { inner.args[1] } else { inner.args[2] };
            return s.to(Op::Select, if is_then { [condition, taken, otherwise] } else { [condition, then, taken] });
        }
    }
    if s.inst.ty() == Type::Bool {
        let truth = |inst: &Inst, value, is_then| {
            let is_known = value == condition || b.program.are_opposite(value, condition);
            if is_known { Some(is_then == (value == condition)) } else { inst.constant().map(|bit| bit != 0) }
        };
        return match (truth(&s.y, then, true), truth(&z, otherwise, false)) {
            (Some(true), _) => s.to(Op::Or, [condition, otherwise]),
            (_, Some(false)) => s.to(Op::And, [condition, then]),
            (Some(false), _) => s.to(Op::And, [not(b, condition), otherwise]),
            (_, Some(true)) => s.to(Op::Or, [not(b, condition), then]),
            (None, None) => None,
        };
    }
    if s.y.op == Op::Select
        && s.y.args[2] == otherwise
        && z.op == Op::Const
        && b.program.constant(s.y.args[1]).is_some()
    {
        return s.to(Op::Select, [build(b, Op::And, condition, s.y.args[0]), s.y.args[1], otherwise]);
    }
    let is_straight = [s.x.args[0], s.x.args[1]] == [then, otherwise];
    let (first, second) = match s.x.op {
        _ if !is_straight && [s.x.args[1], s.x.args[0]] != [then, otherwise] => return None,
        Op::ILt => (Op::IMin, Op::IMax),
        Op::IGe => (Op::IMax, Op::IMin),
        Op::ULt => (Op::UMin, Op::UMax),
        Op::UGe => (Op::UMax, Op::UMin),
        // A NaN fails the test, and is passed on if it is `otherwise`. A minimum or a maximum would drop it.
        Op::FLt | Op::FGe if s.x.is_exact() || !b.known(otherwise).is_number => return None,
        Op::FLt => (Op::FMin, Op::FMax),
        Op::FGe => (Op::FMax, Op::FMin),
        _ => return None,
    };
    Some(if is_straight { first } else { second }).filter(|&op| b.has(op)).and_then(|op| s.to(op, [then, otherwise]))
}

/// A select between two constants, as its condition and their bits.
fn as_choice(b: &Builder, inst: &Inst) -> Option<(Value, u32, u32)> {
    let [condition, then, otherwise] = Some(inst).filter(|inst| inst.op == Op::Select)?.args;
    Some((condition, b.program.constant(then)?, b.program.constant(otherwise)?))
}

/// Moves an operation on a boolean that was made a number into the select that made it.
#[inline(never)]
pub(super) fn through_select(b: &mut Builder, s: &Subject) -> Option<Inst> {
    let (op, ty, [x, y, z]) = (s.inst.op, s.inst.ty(), s.inst.args);
    if op == Op::Select || z.is_some() {
        return None;
    }
    let fold = |x, y| evaluate(op, ty, [x, y, 0]);
    let (condition, then, otherwise) = match (as_choice(b, &s.x), as_choice(b, &s.y)) {
        (Some((first, x1, x0)), Some((second, y1, y0))) => {
            return of_two_choices(b, s, first, second, [fold(x0, y0), fold(x0, y1), fold(x1, y0), fold(x1, y1)]);
        }
        (Some((condition, x1, x0)), None) if y.is_none() || s.y.op == Op::Const => {
            (condition, fold(x1, s.y.bits()), fold(x0, s.y.bits()))
        }
        (None, Some((condition, y1, y0))) if s.x.op == Op::Const => {
            (condition, fold(s.x.bits(), y1), fold(s.x.bits(), y0))
        }
        (Some(choice), None) => return masking(b, s, choice, y),
        (None, Some(choice)) => return masking(b, s, choice, x),
        (None, None) => return None,
    };
    // Two constants that are both not zero may each cost a move.
    if !op.is(Traits::TEST) && then & !SIGN != 0 && otherwise & !SIGN != 0 {
        return None;
    }
    s.to(Op::Select, [condition, b.constant(ty, then), b.constant(ty, otherwise)])
}

/// An operation that keeps `other` or gives zero, depending on the choice.
fn masking(
    b: &mut Builder,
    s: &Subject,
    (condition, then, otherwise): (Value, u32, u32),
    other: Value,
) -> Option<Inst> {
    let neutral = match s.inst.op {
        Op::And => u32::MAX,
        Op::IMul => 1,
        Op::FMul | Op::FMulLegacy if !s.inst.is_exact() => ONE,
        _ => return None,
    };
    match (then, otherwise) {
        (_, 0) if then == neutral => s.to(Op::Select, [condition, other, b.word(0)]),
        (0, _) if otherwise == neutral => s.to(Op::Select, [condition, b.word(0), other]),
        _ => None,
    }
}

/// `results` is indexed by the two conditions, as a two-bit number.
fn of_two_choices(b: &mut Builder, s: &Subject, first: Value, second: Value, results: [u32; 4]) -> Option<Inst> {
    let [neither, second_only, first_only, both] = results;
    let (condition, then, otherwise) = if second_only == first_only && neither == both {
        (build(b, Op::Xor, first, second), first_only, both)
    } else {
        let count = |result| results.iter().filter(|&&other| other == result).count();
        let usual = results.into_iter().find(|&result| count(result) == 3)?;
        let (odd, &result) = results.iter().enumerate().find(|&(_, &result)| result != usual)?;
        if result == neither {
            (build(b, Op::Or, first, second), usual, result)
        } else {
            let first = if odd & 2 != 0 { first } else { not(b, first) };
            let second = if odd & 1 != 0 { second } else { not(b, second) };
            (build(b, Op::And, first, second), result, usual)
        }
    };
    s.to(Op::Select, [condition, b.constant(s.inst.ty(), then), b.constant(s.inst.ty(), otherwise)])
}
