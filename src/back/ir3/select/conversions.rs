//! Conversions between floats and integers, and between words and halves.
//!
//! Each is a `cov`, unless the arithmetic that made its operand can write the other width itself. That arithmetic is
//! then done again, and the first dies unless it has other users.

use super::super::isa::{self, Form, OTHER_WIDTH, Type};
use super::super::operand::*;
use super::reuse::Derived;
use super::{Selector, class_of};
use crate::arena::{Fixed, Result};
use crate::back::machine::Operand;
use crate::back::select::Select;
use crate::ir::Type::{Byte, Half, Word};
use crate::ir::{self, Op, Value, float_ops, integer_ops, logic_ops, other_ops, word_ops};

const HALF_BITS: u32 = Half.bits();
const HALF_MASK: u32 = Half.mask() as u32;

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn conversion(&mut self, inst: &ir::Inst) -> Result<Operand> {
        let ([first, second, _], from, to) = (inst.args, self.program.operand_type(inst), inst.ty());
        let source = self.values[first];
        Ok(match inst.op {
            Op::FToI | Op::FToU => match self.pixel_number(first).filter(|_| to == Word) {
                Some(whole) => whole,
                None => self.convert(Type::float(from), Type::integer(to, inst.op == Op::FToI), source),
            },
            Op::IToF | Op::UToF => self.convert(Type::integer(from, inst.op == Op::IToF), Type::float(to), source),
            Op::FToHalfBits => {
                let half = self.convert(Type::F32, Type::F16, source);
                self.convert(Type::U16, Type::U32, half)
            }
            Op::HalfBitsToF => {
                let half = self.narrow(source);
                self.convert(Type::F16, Type::F32, half)
            }
            Op::FConvert
                if to == Word && !inst.is_exact() && !self.program[first].is_exact() && !source.is(MODIFIERS) =>
            {
                self.widen(first, Type::F16, Type::F32)
            }
            // Rounding to nearest treats both signs alike, so the modifiers can wait for the user.
            Op::FConvert => {
                let plain = self.convert(Type::float(from), Type::float(to), source.without(MODIFIERS));
                plain.with(source.constraints & MODIFIERS)
            }
            // A `cov` would extend the byte's sign.
            Op::ZeroExtend if from == Byte => {
                let widening = if to == Word { OTHER_WIDTH } else { 0 };
                self.compute(
                    isa::at_width(isa::AND_B, Half) | widening,
                    [source, Operand::constant(Byte.mask() as u32)],
                )
            }
            Op::ZeroExtend => self.widen(first, Type::U16, Type::U32),
            Op::SignExtend if from == Half => self.widen(first, Type::S16, Type::S32),
            Op::Truncate if from == Word => self.narrow(source),
            Op::Truncate => source,
            Op::High => self.compute(isa::SHR_B | OTHER_WIDTH, [source, Operand::constant(HALF_BITS)]),
            Op::Pack => {
                let [low, high] = [first, second].map(|half| self.widen(half, Type::U16, Type::U32));
                self.multiply((high, HALF_MASK), (Operand::constant(1 << HALF_BITS), 1 << HALF_BITS), low)
            }
            Op::SignExtend | Op::Bitcast => return Err(self.unselectable()),
            float_ops!() | integer_ops!() | word_ops!() | ir::dot_ops!() | logic_ops!() | other_ops!() => {
                return Err(self.unselectable());
            }
        })
    }

    /// A `cov`, which rounds to nearest where a float cannot hold its source.
    pub(super) fn convert(&mut self, from: Type, to: Type, source: Operand) -> Operand {
        let source = if source.is(MODIFIERS) { self.register(source) } else { source };
        let rounds = to == Type::F16 || to == Type::F32 && !from.is_half();
        let bits = isa::convert(from, to) | if rounds { isa::ROUND_EVEN } else { 0 };
        self.pure(Form::Move, bits, if to.is_half() { HALF } else { WORD }, &[source])
    }

    /// A half as a word of the same kind.
    fn widen(&mut self, half: Value, from: Type, to: Type) -> Operand {
        let source = self.values[half];
        if to == Type::U32 && source.bits().is_some() {
            return source;
        }
        let is_private = self.shader.has_one_use(half);
        self.at_other_width(source, Word, |bits| {
            is_private && isa::reads_halves(bits) && isa::converts_as(bits) == Some(to)
        })
        .unwrap_or_else(|| self.convert(from, to, source))
    }

    /// The low half of a word, in a half register.
    pub(super) fn narrow(&mut self, word: Operand) -> Operand {
        if let Some(bits) = word.bits() {
            return self.copy_as(Half, Operand::constant(bits & HALF_MASK));
        }
        let word = if word.is_constant_word() && !word.is(MODIFIERS) { word } else { self.register(word) };
        if let Some((bits, &[half])) = self.producer(word)
            && bits == isa::convert(Type::U16, Type::U32)
        {
            return half;
        }
        self.once((word, Derived::Half), |this| {
            this.at_other_width(word, Half, |bits| matches!(isa::converts_as(bits), Some(Type::U32 | Type::S32)))
                .unwrap_or_else(|| this.convert(Type::U32, Type::U16, word))
        })
    }

    /// Repeats the arithmetic that made `operand`, with a result of `width`, if `may_fold` accepts its word.
    fn at_other_width(&mut self, operand: Operand, width: ir::Type, may_fold: impl Fn(u64) -> bool) -> Option<Operand> {
        let (bits, uses) =
            self.producer(operand).filter(|_| self.chip.folds_conversions() && !operand.is(MODIFIERS))?;
        let form = if isa::category(bits) == 2 { Form::Binary } else { Form::Ternary };
        let mut sources = Fixed([Operand::NONE; 3]);
        sources.0.iter_mut().zip(uses).for_each(|(source, used)| *source = *used);
        may_fold(bits).then(|| self.pure(form, bits ^ OTHER_WIDTH, class_of(width), super::present(&sources.0)))
    }
}
