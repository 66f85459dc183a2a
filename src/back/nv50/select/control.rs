//! Conditions, the markers of control flow with their phis, discards, votes and barriers.

use super::super::isa::{self, Flag, Op, test};
use super::super::layout::orders_device;
use super::super::operand::*;
use super::{Selector, constant};
use crate::api::Stage;
use crate::arena::Result;
use crate::back::edges::live_phis;
use crate::back::machine::{Constraints, Inst, Kind, Operand, Traits};
use crate::ir::{self, Fence};

/// The predicate that always holds.
const ALWAYS: u64 = 0;

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn control(&mut self, inst: &ir::Inst) -> Result<Operand> {
        use ir::Op::*;
        match inst.op {
            If => self.cross(Kind::If, inst),
            Else => self.cross(Kind::Else, inst),
            EndIf => self.cross(Kind::EndIf, inst),
            Loop => self.cross(Kind::Loop, inst),
            BreakIf => self.cross(Kind::BreakIf, inst),
            EndLoop => self.cross(Kind::EndLoop, inst),
            Demote => {
                let predicate = self.predicate(self.values[inst.args[0]]);
                self.effect(Op::Discard, predicate, &[], &[]);
            }
            Barrier => self.barrier(Fence::from_bits_retain(inst.imm)),
            Any | All => return self.vote(if inst.op == Any { Op::VoteAny } else { Op::VoteAll }, inst),
            IsHelper => return Err(self.cx.unsupported("the chip cannot tell a helper invocation")),
            Ballot | Elect | ReadFirst => {
                return Err(self.cx.unsupported("the chip has no subgroup operations beyond votes"));
            }
            _ => return Err(self.cx.internal("an operation cannot be selected")),
        }
        Ok(Operand::NONE)
    }

    /// The warps of a block see each other's accesses in order.
    fn barrier(&mut self, fence: Fence) {
        if orders_device(fence) {
            self.fence();
        }
        if fence.contains(Fence::EXECUTION) && self.stage() == Stage::Compute {
            self.out.function.push(Op::Barrier.inst(0, Traits::FENCE), &[], &[]);
        }
    }

    /// Brings a boolean to the condition register for the next instruction, and returns the predicate that tests it.
    pub(super) fn predicate(&mut self, condition: Operand) -> u64 {
        let (word, written) = (condition.without(INVERT), Flag::Condition.written());
        if let Some(bits) = word.bits() {
            return if bits != 0 { ALWAYS } else { isa::opposite(ALWAYS) };
        }
        let sets_flags = |&position: &u32| {
            let op = Op::of(&self.out.function.insts[position]);
            position >= self.condition_free_from && matches!(op, Op::FSet | Op::ISet | Op::And | Op::Or | Op::Xor)
        };
        let position = self.amendable(word).filter(sets_flags).unwrap_or_else(|| {
            self.compute(Op::Or, 0, [word, ZERO]);
            self.out.function.insts.len().wrapping_sub(1)
        });
        let producer = &mut self.out.function.insts[position];
        isa::flip_bits(producer, written);
        producer.traits.remove(Traits::PURE);
        self.condition_free_from = self.out.function.insts.len();
        let holds = Flag::Condition.is_true();
        if condition.is(INVERT) { isa::opposite(holds) } else { holds }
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
        if source.bits().is_some() { source } else { self.register(source) }.with(Constraints::EDGE)
    }

    fn cross(&mut self, kind: Kind, inst: &ir::Inst) {
        let (shader, at) = (self.shader, self.at);
        self.list.clear();
        if kind != Kind::If {
            for (_, value) in self.edges.cross(shader, at) {
                // A phi's constant may stand after its edge.
                let source = &self.program[value];
                let operand = self.edge(if source.op == ir::Op::Const { constant(source) } else { self.values[value] });
                self.list.push(operand);
            }
        }
        let predicate = match kind {
            Kind::If | Kind::BreakIf => self.predicate(self.values[inst.args[0]]),
            Kind::EndLoop if !self.program.repeats(at) => isa::opposite(ALWAYS),
            _ => ALWAYS,
        };
        let uses = self.list.len();
        if matches!(kind, Kind::EndIf | Kind::Loop | Kind::EndLoop) {
            for phi in live_phis(shader, at) {
                self.values[phi] = self.phi();
            }
        }
        self.marker(kind, predicate, self.shader.is_divergent(at), uses);
    }

    /// A phi for the next marker to define.
    pub(super) fn phi(&mut self) -> Operand {
        let phi = self.temp();
        self.list.push(phi.with(Constraints::EDGE));
        phi
    }

    /// Adds a marker. Its operands are taken from the list: `uses` edge values, then the phis. The predicate tells when
    /// an `If` takes its first arm, a `BreakIf` leaves, or an `EndLoop` goes round.
    pub(super) fn marker(&mut self, kind: Kind, predicate: u64, is_divergent: bool, uses: u32) {
        let mut marker = Inst::new(kind, 0, if is_divergent { Traits::DIVERGENT } else { Traits::empty() });
        isa::flip_bits(&mut marker, predicate);
        let (uses, defs) = (self.list.slice(0..uses), self.list.slice(uses..self.list.len()));
        self.condition_free_from = self.out.function.push(marker, defs, uses) + 1;
        self.list.clear();
        if matches!(kind, Kind::Else | Kind::EndIf | Kind::EndLoop) {
            let (loaded, steps) = self.scopes.pop().unwrap_or_default();
            self.loaded.truncate(loaded);
            self.steps.truncate(steps);
        }
        if matches!(kind, Kind::If | Kind::Else | Kind::Loop) {
            self.scopes.push((self.loaded.len(), self.steps.len()));
        }
        if !matches!(kind, Kind::If | Kind::BreakIf) {
            self.addresses.forget();
        }
    }

    fn vote(&mut self, op: Op, inst: &ir::Inst) -> Result<Operand> {
        self.require_gt215("the G80 has no votes")?;
        let predicate = self.predicate(self.values[inst.args[0]]);
        self.effect(op, predicate | Flag::Guard.written(), &[], &[]);
        let no = self.copy(ZERO);
        Ok(self.overwrite(no, Flag::Guard.when(test::LESS | test::GREATER), Operand::constant(u32::MAX)))
    }

    /// `old`, except that the lanes which `bits` choose get `new`.
    pub(super) fn overwrite(&mut self, old: Operand, bits: u64, new: Operand) -> Operand {
        let result = self.temp();
        self.effect(Op::Move, bits, &[result.with(Constraints::TIED)], &[new, old.with(Constraints::TIED)]);
        result
    }
}
