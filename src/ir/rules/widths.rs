//! Rules for what gives or reads another type than a word or a boolean.
//!
//! Most such arithmetic is lowered to words, where all the rules see it, so these are few: chiefly, a value that is taken
//! apart and put together again is itself. They also run after lowering, and so make no op that the chip lacks, and
//! carry no value out of its scope that was not so already.

use super::{Found, Operand, Subject};
use crate::ir::eval::{evaluate_double, evaluate_typed, to_half};
use crate::ir::format::HALF_SIGN;
use crate::ir::{Builder, Inst, Op, Traits, Type};

/// Folds, orders the operands, and tries the identities.
#[inline(never)]
pub(super) fn find(b: &Builder, inst: &mut Inst) -> Option<Found> {
    let [x, y, z] = inst.args.map(|value| if value.is_none() { Some(0) } else { b.program.wide_constant(value) });
    let (from, is_float64) = (b.program.operand_type(inst), b.program.is_float64(inst));
    if is_float64 {
        b.require_float64();
    }
    if let (Some(x), Some(y), Some(z)) = (x, y, z) {
        let bits = match is_float64 {
            true if !cfg!(feature = "float64") => None,
            true => evaluate_double(inst.op, inst.ty(), from, [x, y, z]),
            false => Some(evaluate_typed(inst.op, inst.ty(), from, [x, y, z])),
        };
        return bits.map(Found::Constant);
    }
    if inst.op.is(Traits::COMMUTES) && (x.is_some(), inst.args[0]) > (y.is_some(), inst.args[1]) {
        inst.args.swap(0, 1);
    }
    let [x, y, z] = inst.args.map(|value| Operand::new(&b.program, value));
    let is_half = inst.ty() == Type::Half;
    let inner = |place: usize| {
        let value = x.inst.args.get(place).copied()?;
        (b.program[value].ty() == inst.ty() && b.is_visible(value)).then_some(value)
    };
    let found = match (inst.op, x.inst.op) {
        (Op::Select, Op::Const) => Some(if x.is(0) { z.value } else { y.value }),
        (Op::Select, _) if y.value == z.value => Some(y.value),
        (Op::Truncate, Op::ZeroExtend | Op::SignExtend | Op::Pack) | (Op::Bitcast, Op::Bitcast) => inner(0),
        (Op::High, Op::Pack) => inner(1),
        (Op::Pack, Op::Truncate) if y.is_of(Op::High, x.inst.args[0]) => inner(0),
        (Op::FConvert, Op::FConvert) if is_half => inner(0),
        (Op::FNeg, Op::FNeg) | (Op::Not, Op::Not) => inner(0),
        (Op::FAbs, Op::FAbs) | (Op::FSat, Op::FSat) => Some(x.value),
        (Op::FAdd, _) if is_half && (y.is(HALF_SIGN) || y.is(0) && !inst.is_exact()) => Some(x.value),
        (Op::FMul, _) if is_half && y.is(to_half(1.0)) => Some(x.value),
        (Op::IAdd | Op::ISub | Op::Or | Op::Xor | Op::Shl | Op::UShr | Op::IShr, _) if y.is(0) => Some(x.value),
        (Op::IMul, _) if y.is(1) && inst.ty() != Type::HalfPair => Some(x.value),
        _ => None,
    };
    found.map(Found::Value)
}

#[inline(never)]
pub(super) fn rewrite(b: &mut Builder, s: &Subject) -> Option<Inst> {
    let (op, ty, [x, y, z]) = (s.inst.op, s.inst.ty(), s.inst.args);
    let [inner, second, _] = s.x.args;
    if !s.x.op.is(Traits::ALU) || !b.is_visible(inner) {
        return None;
    }
    let (inner_type, constant, widths) = (b.program[inner].ty(), b.program.constant(second), b.capabilities.widths);
    let is_within_word = ty == Type::Word && inner_type == Type::Word;
    match (op, s.x.op) {
        (Op::Select, Op::Not) => s.to(op, [inner, z, y]),
        (Op::ZeroExtend, Op::Truncate) if is_within_word => s.to_with(b, Op::And, inner, s.x.ty().mask() as u32),
        (Op::ZeroExtend, Op::High) if is_within_word => s.to_with(b, Op::UShr, inner, 16),
        (Op::Truncate, Op::And) if constant.is_some_and(|mask| ty.mask() & !u64::from(mask) == 0) => s.to(op, [inner]),
        (Op::Truncate, Op::UShr) if (ty, inner_type, constant) == (Type::Half, Type::Word, Some(16)) => {
            s.to(Op::High, [inner]).filter(|_| widths.holds_halves())
        }
        (Op::Truncate | Op::High, Op::Bitcast) if ty == Type::Half => s.to(op, [inner]),
        (Op::Bitcast, Op::Pack) => s.to(Op::Pack, [inner, second]),
        (Op::Pack, Op::Truncate) if inner_type != ty && inner_type.bits() == ty.bits() => {
            s.to(Op::Bitcast, [inner]).filter(|_| s.y.op == Op::High && s.y.args[0] == inner)
        }
        (Op::FAbs, Op::FNeg) => s.to(op, [inner]),
        (Op::FMin, Op::FMax) if ty == Type::Half && constant == Some(0) && s.y.constant() == Some(to_half(1.0)) => {
            s.to(Op::FSat, [x]).filter(|_| widths.has(Op::FSat, ty))
        }
        (Op::FSat, Op::FMax) if constant == Some(0) => s.to(op, [inner]),
        _ => None,
    }
}
