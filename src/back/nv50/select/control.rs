//! Conditions, discards and barriers.

use super::super::isa::{self, Flag, Op};
use super::super::operand::*;
use super::super::survey::orders_device;
use super::Selector;
use crate::api::Stage;
use crate::back::machine::{Constraints, Operand, Traits};
use crate::ir::{self, Fence};

/// The predicate that always holds.
pub(super) const ALWAYS: u64 = 0;

impl Selector<'_, '_> {
    pub(super) fn discard(&mut self, inst: &ir::Inst) -> Operand {
        let predicate = self.predicate(self.values[inst.condition()]);
        self.effect(Op::Discard, predicate, &[], &[]);
        Operand::NONE
    }

    /// The warps of a block see each other's accesses in order.
    pub(super) fn barrier(&mut self, fence: Fence) -> Operand {
        if orders_device(fence) {
            self.fence();
        }
        if fence.contains(Fence::EXECUTION) && self.stage() == Stage::Compute {
            self.out.function.push(Op::Barrier.inst(0, Traits::FENCE), &[], &[]);
        }
        Operand::NONE
    }

    /// Brings a boolean to the condition register for the next instruction, and returns the predicate that tests it.
    pub(super) fn predicate(&mut self, condition: Operand) -> u64 {
        let word = condition.without(INVERT);
        if let Some(bits) = word.bits() {
            return if bits != 0 { ALWAYS } else { isa::opposite(ALWAYS) };
        }
        if self.condition.is_none_or(|(held, _)| held != word) {
            self.set_condition(word);
        }
        self.condition_free_from = self.out.function.insts.len();
        let holds = Flag::Condition.is_true();
        if condition.is(INVERT) { isa::opposite(holds) } else { holds }
    }

    /// By the instruction that computes `word`, if that can.
    fn set_condition(&mut self, word: Operand) {
        let sets_flags = |&position: &u32| {
            let op = Op::of(&self.out.function.insts[position]);
            position >= self.condition_free_from && matches!(op, Op::FSet | Op::ISet | Op::And | Op::Or | Op::Xor)
        };
        let position = self.amendable(word).filter(sets_flags).unwrap_or_else(|| {
            self.compute(Op::Or, 0, [word, ZERO]);
            self.out.function.insts.len().wrapping_sub(1)
        });
        let producer = &mut self.out.function.insts[position];
        isa::flip_bits(producer, Flag::Condition.written());
        producer.traits.remove(Traits::PURE);
        self.condition = Some((word, self.walk.scope_start()));
    }

    /// Makes the last instruction set the guard register, and returns the predicate that its result is true.
    pub(super) fn guard_on_last(&mut self) -> u64 {
        let last = self.out.function.insts.top();
        isa::flip_bits(last, Flag::Guard.written());
        last.traits.remove(Traits::PURE);
        Flag::Guard.is_true()
    }

    /// `source` as a value on its way to a phi.
    pub(super) fn edge(&mut self, source: Operand) -> Operand {
        if source.bits().is_some() { source } else { self.register(source) }
    }

    /// `old`, except that the lanes which `bits` choose get `new`.
    pub(super) fn overwrite(&mut self, old: Operand, bits: u64, new: Operand) -> Operand {
        let result = self.temp();
        self.effect(Op::Move, bits, &[result.with(Constraints::TIED)], &[new, old.with(Constraints::TIED)]);
        result
    }
}
