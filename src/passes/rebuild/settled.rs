//! Spares a copy the rules and the inference that it has been through before.
//!
//! A pass changes a small part of a program. The rules look at an instruction's operands and at theirs, so where those
//! two levels have come through the copy as they were, the rules have nothing new to say, and the old facts hold.

use super::Rebuild;
use crate::ir::{Inst, Op, Traits, Value};

/// How many levels of operands the rules see.
const SETTLED: u32 = 2;
const DEPTH_SHIFT: u32 = 30;

/// The new value that an old one was copied to, and how many levels from it down are as they were, with the same
/// facts. It lapses by itself when the map leads elsewhere.
#[derive(Clone, Copy, Default)]
pub(super) struct Copied(u32);

impl Copied {
    pub fn whole(new: Value) -> Self {
        Self::new(new, SETTLED)
    }

    fn new(new: Value, depth: u32) -> Self {
        Self(new.0 | depth << DEPTH_SHIFT)
    }

    fn depth_as(self, new: Value) -> u32 {
        if (self.0 ^ new.0) << (u32::BITS - DEPTH_SHIFT) == 0 { self.0 >> DEPTH_SHIFT } else { 0 }
    }
}

impl Rebuild<'_, '_> {
    /// Adds `inst`, which is the old instruction at `at` with new operands.
    #[inline]
    pub(super) fn emit_copy(&mut self, at: Value, old: &Inst, inst: Inst) -> Value {
        let depth_of =
            |place: usize| self.copied.get(old.args[place]).map_or(SETTLED, |it| it.depth_as(inst.args[place]));
        let (is_alu, known, fresh) = (inst.op.is(Traits::ALU), self.old.known(at), self.b.program.insts.next_key());
        let below = if is_alu { depth_of(0).min(depth_of(1)).min(depth_of(2)) } else { SETTLED };
        if is_alu && below == SETTLED {
            let value = self.b.emit_settled(inst, known);
            self.copied[at] = if value == fresh { Copied::whole(value) } else { Copied::default() };
            return value;
        }
        let value = self.b.emit(inst);
        let is_same = |made: &Inst| made.op == inst.op && made.op != Op::Const && self.b.known(value) == known;
        let is_as_it_was = value == fresh && self.b.program.insts.get(value).is_some_and(is_same);
        self.copied[at] = if is_as_it_was { Copied::new(value, SETTLED.min(below + 1)) } else { Copied::default() };
        value
    }
}
