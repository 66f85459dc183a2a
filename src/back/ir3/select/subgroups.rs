//! Votes, ballots and broadcasts.
//!
//! Only a branch can look across a wave, and a value passes between its threads in a shared register, which one
//! thread writes and all read.
//!
//! These work in every stage. All else needs a thread's number, which only a compute shader has: `getfiberid` and the quad
//! shuffles start with the a660.

use super::super::isa::{self, Form};
use super::super::operand::*;
use super::super::stages::has_vertices;
use super::control::Branch;
use super::{Selector, Words};
use crate::arena::Result;
use crate::back::machine::{Kind, Operand, Traits};
use crate::back::select::Select;
use crate::ir::{Op, Value};

impl Selector<'_, '_> {
    /// The words of a mask of lanes.
    pub(super) fn mask_words(&self) -> u32 {
        (if has_vertices(self.stage()) { self.chip.single_wave } else { self.lanes() }).div_ceil(u32::BITS)
    }

    pub(super) fn lanes(&self) -> u32 {
        self.shader.capabilities.wave_size
    }

    fn require_subgroups(&self) -> Result {
        self.require(6, "the chip has no subgroup operations")
    }

    pub(super) fn vote(&mut self, op: Op, condition: Operand) -> Branch {
        self.branch_if(condition).of_kind(if op == Op::Any { isa::BRANCH_ANY } else { isa::BRANCH_ALL })
    }

    /// Whether the lanes may disagree, and the only user of their vote is the marker that follows it.
    pub(super) fn is_voted_on_at_once(&self, vote: Value) -> bool {
        let next = self.program.insts.get(vote.next());
        self.shader.has_one_use(vote)
            && self.shader.is_divergent(self.program[vote].condition())
            && next.is_some_and(|next| matches!(next.op, Op::If | Op::BreakIf) && next.condition() == vote)
    }

    pub(super) fn voted(&mut self, op: Op, condition: Operand) -> Result<Operand> {
        self.require_subgroups()?;
        if self.is_voted_on_at_once(self.walk.at) {
            return Ok(ZERO);
        }
        let skip = self.vote(op, condition).opposite();
        Ok(self.is_not_taken(skip, false))
    }

    pub(super) fn elect(&mut self) -> Result<Operand> {
        self.require_subgroups()?;
        Ok(self.is_not_taken(Branch::plain(isa::GET_ONE), true))
    }

    /// True in the threads that `skip` lets through.
    fn is_not_taken(&mut self, skip: Branch, is_divergent: bool) -> Operand {
        let mut boolean = [ZERO];
        self.marker(Kind::If, skip, is_divergent);
        self.join(&[ONE], &mut boolean, WORD, is_divergent, Self::edge);
        boolean[0]
    }

    #[inline(never)]
    pub(super) fn read_first(&mut self, source: Operand) -> Result<Operand> {
        self.require_subgroups()?;
        let source = self.register(source);
        self.post(source);
        Ok(self.posted())
    }

    /// Has the first active thread put `source` where all can read it.
    pub(super) fn post(&mut self, source: Operand) {
        self.unless(Branch::plain(isa::GET_ONE), |this| this.store_element(this.broadcast, Operand::NONE, 0, source));
    }

    pub(super) fn posted(&mut self) -> Operand {
        self.load_element(self.broadcast, Operand::NONE, 0)
    }

    /// One instruction gives all words of the mask, so those that are asked for next are there already.
    #[inline(never)]
    pub(super) fn ballot(&mut self, condition: Operand, word: u32) -> Result<Operand> {
        self.require_subgroups()?;
        if self.last_ballot.0 != condition {
            self.post_mask(condition);
            let mut words = Words::default();
            (0..self.mask_words()).for_each(|at| words[at] = self.load_element(self.broadcast, Operand::NONE, at));
            self.last_ballot = (condition, self.words.push(words));
        }
        Ok(if word < self.mask_words() { self.words[self.last_ballot.1][word] } else { ZERO })
    }

    fn post_mask(&mut self, condition: Operand) {
        let (mask, words) = (self.broadcast, self.mask_words());
        let post_active = |this: &mut Self| {
            this.function.push(Form::StoreElement.inst(isa::movmsk(words), Traits::empty()), &[], &[mask]);
        };
        if condition == ONE {
            return post_active(self);
        }
        self.unless(Branch::plain(isa::GET_ONE), |this| {
            (0..words).for_each(|word| this.store_element(mask, Operand::NONE, word, ZERO));
        });
        let skip = self.branch_if(condition).opposite();
        self.unless(skip, post_active);
    }

    /// Runs what `body` adds in the threads that `skip` lets through.
    pub(super) fn unless(&mut self, skip: Branch, body: impl FnOnce(&mut Self)) {
        self.marker(Kind::If, skip, true);
        body(self);
        self.join(&[], &mut [], WORD, true, Self::edge);
    }
}
