//! What a lane learns of the other lanes of its warp.
//!
//! The GT215 votes, and `quadop` reaches a quad's floats. All else needs `s[]`, and so a compute shader. A warp's lanes
//! run in step, so what each stores there the next instruction can load, with no barrier. The
//! [`Exchange`](super::super::survey::Exchange) has:
//!
//! - a word for each thread, for shuffles. It starts as zero, so an inactive lane shows only what this shader put there;
//! - a byte for each thread, for ballots, which is zero but while one is taken. Lane `8k + j` marks bit `j` of byte `k`
//!   of its warp's word `j`, so that the eight words, ORed, are the mask.

use super::super::chip::WARP_LANES;
use super::super::isa::{self, Flag, Op, shared, test};
use super::super::operand::*;
use super::Selector;
use super::addresses::Address;
use super::control::ALWAYS;
use crate::api::Stage;
use crate::arena::Result;
use crate::back::machine::Operand;
use crate::ir;

pub(super) const LANE_MASK: u32 = WARP_LANES - 1;
const MARK_WORDS: u32 = WARP_LANES / 4;
const TRUE: Operand = Operand::constant(u32::MAX);

impl Selector<'_, '_> {
    /// Each lane clears all marks of its warp, since the last warp may lack lanes.
    #[inline(never)]
    pub(super) fn clear_exchange(&mut self) {
        let exchange = self.survey.exchange;
        if exchange.has_words {
            let own = self.word_of(self.thread);
            self.store_exchanged(own, ALWAYS, ZERO);
        }
        for word in (0..MARK_WORDS).filter(|_| exchange.has_marks) {
            let address = self.marks_of_warp(word);
            self.store_exchanged(address, ALWAYS, ZERO);
        }
    }

    pub(super) fn require_exchange(&self) -> Result {
        if self.stage() == Stage::Compute {
            return Ok(());
        }
        Err(self.cx.unsupported("the chip has no way to pass values across a subgroup outside compute"))
    }

    fn and(&mut self, source: Operand, mask: u32) -> Operand {
        self.step(Op::And, 0, [source, Operand::constant(mask)])
    }

    pub(super) fn first_of_warp(&mut self) -> Operand {
        self.and(self.thread, !LANE_MASK)
    }

    pub(super) fn word_of(&mut self, thread: Operand) -> Address {
        Address::scaled(self.register(thread), 2, self.survey.exchange.words_at)
    }

    fn marks_of_warp(&mut self, word: u32) -> Address {
        Address::scaled(self.first_of_warp(), 0, self.survey.exchange.marks_at + 4 * word)
    }

    /// Stores a word, or from half a register a byte.
    pub(super) fn store_exchanged(&mut self, address: Address, predicate: u64, data: Operand) {
        let bytes = if data.is(HALF) { 1 } else { 4 };
        let bits = self.address_bits(address, bytes) | shared::store(bytes) | predicate;
        self.effect(Op::StoreShared, bits, &[], &[data]);
    }

    pub(super) fn vote(&mut self, op: Op, condition: Operand) -> Result<Operand> {
        if !self.chip.has(op) && self.stage() == Stage::Compute {
            let is_any = op == Op::VoteAny;
            let counted = if is_any { condition } else { self.modified(condition, INVERT) };
            let (mask, test) = (self.mask_where(counted), if is_any { test::GREATER } else { test::EQUAL });
            return Ok(self.compute(Op::ISet, test::bits(test), [mask, ZERO]));
        }
        self.require_op(op, "the G80 has no votes outside compute")?;
        let predicate = self.predicate(condition);
        self.effect(op, predicate | Flag::Guard.written(), &[], &[]);
        let no = self.copy(ZERO);
        Ok(self.overwrite(no, Flag::Guard.when(test::LESS | test::GREATER), TRUE))
    }

    pub(super) fn ballot(&mut self, inst: &ir::Inst) -> Result<Operand> {
        self.require_exchange()?;
        Ok(if inst.index() == 0 { self.mask_where(self.values[inst.condition()]) } else { Operand::constant(0) })
    }

    /// The active lanes in which `condition` holds.
    #[inline(never)]
    fn mask_where(&mut self, condition: Operand) -> Operand {
        if condition == TRUE && !self.active_lanes.is_none() {
            return self.active_lanes;
        }
        let (word, byte) = (self.and(self.thread, MARK_WORDS - 1), self.and(self.thread, 3 * MARK_WORDS));
        let byte = self.step(Op::ShiftRight, isa::shift_count(MARK_WORDS.ilog2()), [byte, Operand::NONE]);
        let word_start = self.step(Op::ShiftLeft, isa::shift_count(2), [word, Operand::NONE]);
        let (in_warp, first) = (self.step(Op::IAdd, 0, [word_start, byte]), self.first_of_warp());
        let own = Address::scaled(self.step(Op::IAdd, 0, [first, in_warp]), 0, self.survey.exchange.marks_at);
        let bit = self.step(Op::ShiftLeft, 0, [Operand::constant(1), word]);
        let mark = if condition == TRUE { bit } else { self.compute(Op::And, 0, [bit, condition]) };
        self.store_mark(own, mark);
        let mut mask = ZERO;
        for word in 0..MARK_WORDS {
            let address = self.marks_of_warp(word);
            let marks = self.memory_operand(place(Space::Shared, 0), address);
            mask = self.compute(Op::Or, 0, [marks, mask]);
        }
        self.store_mark(own, Operand::constant(0));
        if condition == TRUE {
            self.active_lanes = mask;
        }
        mask
    }

    fn store_mark(&mut self, own: Address, mark: Operand) {
        let data = self.low_half(mark);
        self.store_exchanged(own, ALWAYS, data);
    }

    /// Its last instruction is the comparison.
    pub(super) fn elect(&mut self) -> Result<Operand> {
        self.require_exchange()?;
        let (active, lane) = (self.mask_where(TRUE), self.and(self.thread, LANE_MASK));
        let from_own = self.step(Op::ShiftLeft, 0, [TRUE, lane]);
        let below = self.compute(Op::And, 0, [active, from_own.with(INVERT)]);
        Ok(self.compute(Op::ISet, test::bits(test::EQUAL), [below, ZERO]))
    }

    #[inline(never)]
    pub(super) fn read_first(&mut self, source: Operand) -> Result<Operand> {
        self.require_exchange()?;
        let (data, first) = (self.register(source), self.first_of_warp());
        let address = self.word_of(first);
        self.elect()?;
        let is_elected = self.guard_on_last();
        self.store_exchanged(address, is_elected, data);
        Ok(self.read_shared(address, 4))
    }
}
