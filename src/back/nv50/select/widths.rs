//! Values that are not 32 bits wide.
//!
//! A byte or a half is the low bits of a word. A load clears the upper bits, `Truncate` leaves them as they were, and a
//! store ignores them. 64 bits are two words, which only sums, differences and atomics see together.

use super::super::isa::{Flag, Op};
use super::super::operand::*;
use super::{Selector, pure_traits};
use crate::arena::Fixed;
use crate::back::machine::{Operand, Traits};
use crate::ir::{self, Value};

impl Selector<'_, '_> {
    pub(super) fn zero_extend(&mut self, narrow: Value) -> Operand {
        let (source, word) = (&self.program[narrow], self.values[narrow]);
        let is_zero_extended = matches!(source.op, ir::Op::Const | ir::Op::LoadBuffer | ir::Op::LoadShared);
        if is_zero_extended { word } else { self.masked(word, source.ty().mask() as u32) }
    }

    /// The low and the high word of 64 bits.
    pub(super) fn both_words(&self, double: Value) -> [Operand; 2] {
        let inst = &self.program[double];
        if let Some(bits) = inst.constant() {
            [bits, 0].map(Operand::constant)
        } else if inst.op == ir::Op::Pack {
            [inst.args[0], inst.args[1]].map(|word| self.values[word])
        } else {
            [0, 1].map(|index| self.result_word(double, index))
        }
    }

    /// A subtraction adds the complement and one, and its carry means the same. So its high word adds the complement.
    #[inline(never)]
    pub(super) fn int64_sum(&mut self, inst: &ir::Inst) -> Operand {
        let [mut b_low, mut b_high] = self.both_words(inst.args[1]);
        if inst.op == ir::Op::ISub {
            b_low = b_low.with(MINUS);
            b_high = match b_high.bits() {
                Some(bits) => Operand::constant(!bits),
                None => self.modified(b_high, INVERT),
            };
        }
        let [low, high] = self.add_with_carry(self.both_words(inst.args[0]), [b_low, b_high]);
        self.several_results(Fixed([low, high, Operand::NONE, Operand::NONE]))
    }

    pub(super) fn add_with_carry(
        &mut self,
        [a_low, a_high]: [Operand; 2],
        [b_low, b_high]: [Operand; 2],
    ) -> [Operand; 2] {
        let low = self.compute(Op::IAdd, Flag::Guard.written(), [a_low, b_low]);
        self.out.function.insts.top().traits = Traits::empty();
        let high = self.compute(Op::AddCarry, Flag::Guard.carried(), [a_high, b_high]);
        self.out.function.insts.top().traits = pure_traits(true);
        [low, high]
    }
}
