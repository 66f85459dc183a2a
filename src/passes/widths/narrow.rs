//! Arithmetic on bytes and halves that the chip lacks: the operands are widened, and the result is narrowed again.

use super::Lowering;
use crate::ir::format::HALF_SIGN;
use crate::ir::{Builder, Inst, Op, Traits, Type, Value, derivative_ops, float_ops, width_ops};
use crate::passes::rebuild::Rebuild;

/// How an op reads the bits of a narrow operand, and so what the word in its place must hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    /// The upper bits of the word do not reach the lower bits of the result.
    LowBits,
    Unsigned,
    Signed,
    Float,
}

impl Reading {
    pub(super) fn of_operands(op: Op) -> Self {
        use Op::*;
        match op {
            _ if matches!(op, FNeg | FAbs) => Self::LowBits,
            IAdd | ISub | IMul | Shl | And | Or | Xor | Not | Select | Truncate | ReadFirst => Self::LowBits,
            float_ops!() | derivative_ops!() | FToI | FToU | FConvert => Self::Float,
            _ if op.is_signed() => Self::Signed,
            _ => Self::Unsigned,
        }
    }

    pub(super) fn of_result(op: Op) -> Self {
        let is_float = matches!(op, float_ops!() | derivative_ops!() | Op::IToF | Op::UToF | Op::FConvert);
        if is_float && !matches!(op, Op::FNeg | Op::FAbs) { Self::Float } else { Self::LowBits }
    }
}

impl Lowering<'_> {
    pub(super) fn narrow_arithmetic(&self, r: &mut Rebuild, at: Value) {
        let (old, inst) = (r.old, &r.old[at]);
        let is_held = self.holds(inst.ty()) && self.holds(old.operand_type(inst));
        let only_moves = matches!(inst.op, width_ops!() | Op::Select);
        if is_held && (only_moves || self.widths.has(inst.op, Type::Half)) {
            return r.copy(at);
        }
        let reading = Reading::of_operands(inst.op);
        let operands = inst.args.map(|operand| self.widened(r, operand, reading));
        let word = on_words(&mut r.b, inst, operands);
        let value = self.narrowed(&mut r.b, word, inst.ty(), Reading::of_result(inst.op));
        r.define(at, value);
    }

    /// An old operand as a word. One that is not narrow, or absent, stays as it is.
    pub(super) fn widened(&self, r: &mut Rebuild, old: Value, reading: Reading) -> Value {
        let (value, b) = (self.lowered(r, old), &mut *r.b);
        let Some(ty) = r.old.insts.get(old).map(Inst::ty).filter(|ty| ty.is_narrow()) else { return value };
        match reading {
            Reading::Float if self.holds(ty) => b.resize_float(value, Type::Word),
            _ if self.holds(ty) => b.resize(value, Type::Word, reading == Reading::Signed),
            Reading::LowBits => value,
            Reading::Unsigned => b.with_word(Op::And, value, ty.mask() as u32),
            Reading::Signed => {
                let (offset, width) = (b.word(0), b.word(ty.bits()));
                b.ternary(Op::IBitField, value, offset, width)
            }
            Reading::Float => b.unary(Op::HalfBitsToF, value),
        }
    }

    /// What stands for a value of `ty` that has been computed as a word.
    pub(super) fn narrowed(&self, b: &mut Builder, word: Value, ty: Type, reading: Reading) -> Value {
        match reading {
            _ if !ty.is_narrow() => word,
            Reading::Float if self.holds(ty) => b.resize_float(word, ty),
            Reading::Float => b.unary(Op::FToHalfBits, word),
            _ if self.holds(ty) => b.resize(word, ty, false),
            _ => word,
        }
    }
}

/// What `inst` gives, as a word or a boolean, from its widened operands.
fn on_words(b: &mut Builder, inst: &Inst, [x, y, z]: [Value; 3]) -> Value {
    match inst.op {
        Op::FConvert | Op::ZeroExtend | Op::SignExtend | Op::Truncate => x,
        Op::FNeg => b.with_word(Op::Xor, x, HALF_SIGN),
        Op::FAbs => b.with_word(Op::And, x, HALF_SIGN - 1),
        Op::High => b.with_word(Op::UShr, x, 16),
        Op::Pack => {
            let raised = b.with_word(Op::Shl, y, 16);
            b.or(x, raised)
        }
        Op::Shl | Op::UShr | Op::IShr => {
            let count = b.with_word(Op::And, y, inst.ty().bits() - 1);
            b.binary(inst.op, x, count)
        }
        Op::UMulHigh | Op::IMulHigh => {
            let product = b.imul(x, y);
            b.with_word(Op::UShr, product, inst.ty().bits())
        }
        Op::UBitField | Op::IBitField => {
            let [offset, width] = [y, z].map(|count| b.with_word(Op::And, count, inst.ty().bits() - 1));
            b.ternary(inst.op, x, offset, width)
        }
        Op::BitReverse => {
            let reversed = b.unary(Op::BitReverse, x);
            b.with_word(Op::UShr, reversed, u32::BITS - inst.ty().bits())
        }
        Op::Fract => {
            let fraction = b.unary(Op::Fract, x);
            b.below_one(fraction, inst.ty(), inst.is_exact())
        }
        op if op.is(Traits::ALU) => b.ternary(op, x, y, z),
        _ => b.emit(inst.with_args([x, y, z]).with_type(Type::Word)),
    }
}
