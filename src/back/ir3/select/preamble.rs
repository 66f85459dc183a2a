//! The preamble, which one thread of a draw runs before all others, and whose results go to the constant file.
//!
//! To the scheduler and the allocator it is a divergent `If` at the start. Its branch is `shps`.

use super::super::isa::memory::{self, STC_REACH};
use super::super::isa::{self, Form};
use super::super::operand::*;
use super::control::Branch;
use super::{Selector, Words, present};
use crate::arena::Result;
use crate::back::machine::{Kind, Operand, Traits};
use crate::back::select::Select;
use crate::ir::{self, Value};

/// One `stc` stores this many words.
const WORDS_A_STORE: u32 = 4;

impl Selector<'_, '_> {
    #[inline(always)]
    pub(super) fn preamble(&mut self) -> Result {
        let (start, count) = (self.survey.preamble.start, self.survey.preamble.results.len());
        if count == 0 {
            return Ok(());
        }
        self.marker(Kind::If, Branch::plain(isa::SHPS), true);
        let mut stored = 0;
        for at in (start.0..self.program.insts.len()).map(Value) {
            self.cx.spend(1)?;
            self.walk.at = at;
            self.values[at] = self.select(&self.program[at])?;
            let end = (stored + WORDS_A_STORE).min(count);
            if stored < end && self.survey.preamble.results[end - 1] == at {
                self.store_results(core::mem::replace(&mut stored, end)..end);
            }
        }
        self.function.push(Form::Flow.inst(isa::SHPE, Traits::empty()), &[], &[]);
        [Kind::Else, Kind::EndIf].into_iter().for_each(|kind| self.marker(kind, Branch::plain(isa::NOP), true));
        self.main_end = start;
        Ok(())
    }

    #[inline(never)]
    fn store_results(&mut self, indices: core::ops::Range<u32>) {
        let (word, mut data) = (self.survey.ranges.place_of_result(indices.start), Words::default());
        for (place, index) in (0..).zip(indices.clone()) {
            let result = self.survey.preamble.results[index];
            data[place] = match self.values[result] {
                half if self.program[result].ty().is_narrow() => self.convert(isa::Type::U16, isa::Type::U32, half),
                word => word,
            };
        }
        self.add_vector(present(&data.0), Field::Bit1);
        let mut bits = memory::STC | memory::storing(word % STC_REACH, indices.len() as u32);
        if word >= STC_REACH {
            let a1 = self.set_state(A1, Form::Move, isa::MOV_HALF, &[Operand::constant(word - word % STC_REACH)]);
            self.list.push(a1);
            bits |= memory::STC_RELATIVE;
        }
        self.issue(Form::Local, bits, Traits::empty(), 0);
    }

    pub(super) fn precomputed(&mut self, inst: &ir::Inst) -> Operand {
        let word = self.survey.ranges.place_of_result(inst.index());
        self.popularity[word] = self.shader.analysis.uses[self.walk.at];
        let constant = indexed(CONSTANT_FILE, word);
        if inst.ty().is_narrow() { self.narrow(constant) } else { constant }
    }
}
