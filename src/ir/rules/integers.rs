//! Rewrites of integer arithmetic, bit operations and comparisons. All are exact.

use super::{Subject, build, with_constant};
use crate::ir::eval::evaluate;
use crate::ir::format::HALF_SIGN;
use crate::ir::{Builder, Inst, Op, Type, Value, dot_ops};

#[inline(never)]
pub(super) fn rewrite(b: &mut Builder, s: &Subject) -> Option<Inst> {
    let (op, [x, y, _]) = (s.inst.op, s.inst.args);
    let is_negation = |inst: &Inst| inst.op == Op::ISub && b.program.constant(inst.args[0]) == Some(0);
    let are_natural = || b.known(x).is_natural() && b.known(y).is_natural();
    match op {
        Op::IAdd if is_negation(&s.y) => s.to(Op::ISub, [x, s.y.args[1]]),
        Op::IAdd if is_negation(&s.x) => s.to(Op::ISub, [y, s.x.args[1]]),
        Op::IAdd if is_bare_dot(b, &s.x) => s.to(s.x.op, [s.x.args[0], s.x.args[1], y]),
        Op::IAdd if is_bare_dot(b, &s.y) => s.to(s.y.op, [s.y.args[0], s.y.args[1], x]),
        Op::IAdd if s.x.op == Op::Shl && s.y.op == Op::Shl => {
            rejoined(b, s, &s.x, &s.y).or_else(|| rejoined(b, s, &s.y, &s.x))
        }
        Op::ISub if is_negation(&s.y) => s.to(Op::IAdd, [x, s.y.args[1]]),
        Op::ISub if s.y.op == Op::And && s.y.args[0] == x => {
            let mask = b.program.constant(s.y.args[1])?;
            s.to_with(b, Op::And, x, !mask)
        }
        Op::IAbs if is_negation(&s.x) => s.to(op, [s.x.args[1]]),
        Op::IDiv if are_natural() && has_both(b, Op::IDiv, Op::UDiv) => s.to(Op::UDiv, [x, y]),
        Op::IRem if are_natural() && has_both(b, Op::IRem, Op::URem) => s.to(Op::URem, [x, y]),
        Op::IMin if are_natural() => s.to(Op::UMin, [x, y]),
        Op::IShr if b.known(x).is_natural() => s.to(Op::UShr, [x, y]),
        Op::Shl | Op::UShr | Op::IShr if s.y.op == Op::And => {
            let (count, _) = with_constant(b, &s.y, Op::And).filter(|(_, mask)| mask & 31 == 31)?;
            s.to(op, [x, count])
        }
        // As a float's, the sign costs nothing.
        Op::HalfBitsToF => match with_constant(b, &s.x, s.x.op)? {
            (bits, HALF_SIGN) if s.x.op == Op::Xor => s.to(Op::FNeg, [build(b, op, bits, Value::NONE)]),
            (bits, mask) if s.x.op == Op::And && mask == HALF_SIGN - 1 => {
                s.to(Op::FAbs, [build(b, op, bits, Value::NONE)])
            }
            _ => None,
        },
        _ => by_constant(b, s, s.y.constant()?),
    }
}

/// The address of `vectors[i / 4][i % 4]`, where the vectors have no gaps, is a multiple of `i`.
fn rejoined(b: &Builder, s: &Subject, outer: &Inst, inner: &Inst) -> Option<Inst> {
    let (quotient, outer_shift) = with_constant(b, outer, Op::Shl)?;
    let (remainder, inner_shift) = with_constant(b, inner, Op::Shl)?;
    let (index, log) = with_constant(b, &b.program[quotient], Op::UShr)?;
    let is_remainder = with_constant(b, &b.program[remainder], Op::And) == Some((index, !(u32::MAX << (log % 32))));
    s.to(Op::Shl, [index, inner.args[1]]).filter(|_| is_remainder && outer_shift % 32 == inner_shift % 32 + log % 32)
}

/// Whether `inst` is one of the chip's dot products, with room for an addend.
#[inline]
fn is_bare_dot(b: &Builder, inst: &Inst) -> bool {
    let wraps = matches!(inst.op, dot_ops!()) && !matches!(inst.op, Op::UDot4Sat | Op::IDot4Sat);
    wraps && b.has(inst.op) && b.program.constant(inst.args[2]) == Some(0)
}

/// Whether `new` is no less available than `old`.
fn has_both(b: &Builder, old: Op, new: Op) -> bool {
    b.has(new) || !b.has(old)
}

fn by_constant(b: &mut Builder, s: &Subject, constant: u32) -> Option<Inst> {
    let (op, x) = (s.inst.op, s.inst.args[0]);
    let (is_power, log) = (constant.is_power_of_two(), constant.trailing_zeros());
    let inner = with_constant(b, &s.x, s.x.op).filter(|_| s.x.op.arity() == 2);
    match (op, inner) {
        (Op::ISub, _) => s.to_with(b, Op::IAdd, x, constant.wrapping_neg()),
        (Op::IMul, _) if constant == u32::MAX => s.to(Op::ISub, [b.word(0), x]),
        (Op::IMul, _) if is_power => s.to_with(b, Op::Shl, x, log),
        (Op::UDiv, _) if is_power => s.to_with(b, Op::UShr, x, log),
        (Op::URem, _) if is_power => s.to_with(b, Op::And, x, constant - 1),
        (Op::Xor, _) if constant == u32::MAX => s.to(Op::Not, [x]),
        (Op::UBitField, _) if constant.is_multiple_of(32) => {
            let width = b.program.constant(s.inst.args[2])?;
            s.to_with(b, Op::And, x, !(u32::MAX << (width % 32)))
        }
        (Op::IEq | Op::INe, _) if constant == 0 && matches!(s.x.op, Op::ISub | Op::Xor) => {
            s.to(op, [s.x.args[0], s.x.args[1]])
        }
        (Op::UBitField | Op::IBitField, _) => field_within(b, s, constant % 32),
        (_, Some((value, inner))) => of_two_constants(b, s, value, inner, constant),
        _ => None,
    }
}

/// A field of what a mask, a shift or another field has taken from a word is a field of that word.
fn field_within(b: &mut Builder, s: &Subject, offset: u32) -> Option<Inst> {
    let (width, (word, inner)) = (b.program.constant(s.inst.args[2])? % 32, with_constant(b, &s.x, s.x.op)?);
    let (shift, taken) = match s.x.op {
        Op::And => (0, inner.trailing_ones()),
        Op::UShr | Op::IShr => (inner % 32, 32),
        Op::UBitField | Op::IBitField => (inner % 32, b.program.constant(s.x.args[2])? % 32),
        _ => return None,
    };
    if offset + width > taken.min(32 - shift) {
        return None;
    }
    s.to(s.inst.op, [word, b.word(shift + offset), s.inst.args[2]])
}

/// `(value inner_op inner) op outer`.
fn of_two_constants(b: &mut Builder, s: &Subject, value: Value, inner: u32, outer: u32) -> Option<Inst> {
    let op = s.inst.op;
    let (first_shift, second_shift) = (inner % 32, outer % 32);
    match (s.x.op, op) {
        (Op::IAdd | Op::IMul | Op::And | Op::Or | Op::Xor | Op::IMin | Op::IMax | Op::UMin | Op::UMax, _)
            if s.x.op == op =>
        {
            s.to_with(b, op, value, evaluate(op, Type::Word, [inner, outer, 0]))
        }
        (Op::Shl | Op::UShr | Op::IShr, _) if s.x.op == op && first_shift + second_shift < 32 => {
            s.to_with(b, op, value, first_shift + second_shift)
        }
        (Op::Shl, Op::IMul) => s.to_with(b, Op::IMul, value, outer << first_shift),
        (Op::IMul, Op::Shl) => s.to_with(b, Op::IMul, value, inner << second_shift),
        (Op::Shl, Op::UShr) if first_shift == second_shift => s.to_with(b, Op::And, value, u32::MAX >> first_shift),
        (Op::UShr | Op::IShr, Op::Shl) if first_shift == second_shift => {
            s.to_with(b, Op::And, value, u32::MAX << first_shift)
        }
        (Op::UShr | Op::IShr, Op::And) if b.has(Op::UBitField) && outer.wrapping_add(1).is_power_of_two() => {
            let width = Some(outer.count_ones()).filter(|width| first_shift + width <= 32)?;
            s.to(Op::UBitField, [value, b.word(first_shift), b.word(width)])
        }
        (Op::And, Op::UShr) if b.has(Op::UBitField) && (inner >> second_shift).wrapping_add(1).is_power_of_two() => {
            s.to(Op::UBitField, [value, b.word(second_shift), b.word((inner >> second_shift).count_ones())])
        }
        // Testing a counter before its step would keep both values alive.
        (Op::IAdd, Op::IEq | Op::INe) if b.program[value].op != Op::LoopPhi => {
            s.to_with(b, op, value, outer.wrapping_sub(inner))
        }
        (Op::Or, Op::And) if inner & outer == 0 => s.to_with(b, Op::And, value, outer),
        _ => None,
    }
}
