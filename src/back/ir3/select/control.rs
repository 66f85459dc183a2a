//! Predicates, branches, discards and barriers.
//!
//! A marker's word is its branch: for an `If` the one that skips the first arm, for a `BreakIf` the one that leaves,
//! and for an `EndLoop` the one that goes round. A predicated `If` has the word that starts its first arm.
//! A comparison is made again for p0, unless p0 still has it.

use super::super::isa::{self, Form, barrier, by_generation, is_comparison};
use super::super::operand::*;
use super::{Selector, Words};
use crate::api::Stage;
use crate::arena::Fixed;
use crate::back::machine::{Constraints, Operand, Traits};
use crate::back::select::{Select, live_phis};
use crate::ir::{Fence, Op, Value};

/// More copies than this would not fit in the delay of a branch.
const MAX_PRESET_PHIS: usize = 8;

/// No more instructions than this are predicated, since a branch can skip them.
const MAX_PREDICATED: usize = 6;

/// What the empty arm that ends at `marker` gives to `phi`.
#[derive(Clone, Copy, Default)]
pub struct Preset {
    marker: Value,
    phi: Value,
    source: Operand,
}

/// A branch, and the predicates that it reads.
#[derive(Clone, Copy)]
pub struct Branch {
    pub bits: u64,
    pub predicates: [Operand; 2],
}

impl Branch {
    pub const fn plain(bits: u64) -> Self {
        Self { bits, predicates: [Operand::NONE; 2] }
    }

    pub fn opposite(self) -> Self {
        Self { bits: isa::opposite(self.bits).unwrap_or(self.bits), ..self }
    }

    /// The same predicate in another kind of branch.
    pub fn of_kind(self, kind: u64) -> Self {
        Self { bits: kind | self.bits & isa::INVERT_PREDICATE, ..self }
    }
}

impl Selector<'_, '_> {
    /// The branch that is taken where the boolean `condition` holds.
    pub(super) fn branch_if(&mut self, condition: Operand) -> Branch {
        let bits = isa::BRANCH | if condition.is(INVERT) { isa::INVERT_PREDICATE } else { 0 };
        Branch { bits, predicates: [self.predicate(condition.without(INVERT), self.components()), Operand::NONE] }
    }

    /// How many components p0 has.
    fn components(&self) -> u32 {
        if self.chip.is_a6xx() { 4 } else { 1 }
    }

    /// What starts the first arm of the `If`, if predication suits it. That parks no thread, and takes no branch stack;
    /// but every wave issues both arms, so they must be short, and wait for nothing.
    pub(super) fn predication(&mut self, condition: Value) -> Option<Branch> {
        let (shader, end) = (self.shader, self.program[self.program[self.walk.at].arm_end()].arm_end());
        let (test, length) = (&self.program[condition], end.0.wrapping_sub(self.walk.at.0) as usize);
        // A branch can join two comparisons by itself.
        let is_plain = shader.is_divergent(condition) && !matches!(test.op, Op::And | Op::Or);
        if !self.chip.is_a6xx() || !is_plain || length > 4 * MAX_PREDICATED {
            return None;
        }
        let live = (self.walk.at.0 + 1..end.0).map(Value).filter(|&at| shader.analysis.is_live(at));
        let mut work = live.map(|at| shader.program[at].op).filter(|op| !matches!(op, Op::Const | Op::Else));
        let is_short = work.by_ref().take(MAX_PREDICATED).all(|op| op.is(crate::ir::Traits::ALU) || op.is_store());
        let condition = self.values[condition];
        (is_short && work.next().is_none()).then(|| Branch {
            bits: if condition.is(INVERT) { isa::PREDF } else { isa::PREDT },
            predicates: [self.predicate(condition.without(INVERT), 1), Operand::NONE],
        })
    }

    /// `condition` in one of the first `components` of p0.
    fn predicate(&mut self, condition: Operand, components: u32) -> Operand {
        if let Some(component) = (0..components).find(|&component| self.predicates[component].0 == condition) {
            // The next one must not take its place, since a branch may read both.
            self.last_predicate = component;
            return self.predicates[component].1;
        }
        let again = self.binary_producer(condition).filter(|&(bits, _)| {
            is_comparison(bits) || self.chip.is_a6xx() && matches!(bits, isa::AND_B | isa::OR_B | isa::XOR_B)
        });
        let (bits, sources) = again.unwrap_or_else(|| {
            (isa::DIFFERS, [if condition.is_constant_word() { condition } else { self.register(condition) }, ZERO])
        });
        // Taking turns lets the scheduler overlap one comparison with the next.
        let component = (self.last_predicate + 1) & components.wrapping_sub(1);
        let predicate = self.set_state(P0 + component as u16, Form::Binary, bits & !isa::OTHER_WIDTH, &sources);
        (self.predicates[component], self.last_predicate) = ((condition, predicate), component);
        predicate
    }

    /// The same for a marker, whose branch can also join two comparisons, or vote.
    pub(super) fn branch_on(&mut self, mut condition: Value) -> Branch {
        let whole = self.values[condition];
        let is_negated = self.program[condition].op == Op::Not;
        if is_negated {
            condition = self.program[condition].args[0];
        }
        let inst = &self.program[condition];
        let [a, b, _] = self.operands(inst);
        let compares = |side: Operand| self.binary_producer(side).is_some_and(|(bits, _)| is_comparison(bits));
        let branch = match inst.op {
            Op::Const => Branch::plain(if inst.bits() != 0 { isa::JUMP } else { isa::NOP }),
            Op::Any | Op::All if self.is_voted_on_at_once(condition) => self.vote(inst.op, a),
            Op::And | Op::Or if self.chip.is_a6xx() && (compares(a) || compares(b)) => {
                let (first, second) = (self.branch_if(a), self.branch_if(b));
                let kind = if inst.op == Op::And { isa::BRANCH_AND } else { isa::BRANCH_OR };
                let bits = first.of_kind(kind).bits | if b.is(INVERT) { isa::INVERT_SECOND_PREDICATE } else { 0 };
                Branch { bits, predicates: [first.predicates[0], second.predicates[0]] }
            }
            _ => return self.branch_if(whole),
        };
        if is_negated { branch.opposite() } else { branch }
    }

    pub(super) fn kill(&mut self, condition: Operand) -> Operand {
        if !self.helper.is_none() {
            let was_helper = self.load_element(self.helper, Operand::NONE, 0);
            let is_helper = self.logic(Op::Or, was_helper, condition);
            self.store_element(self.helper, Operand::NONE, 0, is_helper);
        }
        // Mesa never inverts the predicate of a `kill`.
        let condition = if condition.is(INVERT) { self.register(condition) } else { condition };
        let predicate = self.predicate(condition, self.components());
        self.function.push(Form::Flow.inst(isa::KILL, Traits::empty()), &[], &[predicate]);
        Operand::NONE
    }

    pub(super) fn barrier(&mut self, fence: Fence) -> Operand {
        let scope = if fence.contains(Fence::MEMORY) { barrier::GLOBAL | barrier::LOCAL } else { 0 };
        let orders = fence.intersects(Fence::SHARED | Fence::MEMORY) && self.chip.generation > 3;
        let waits = fence.contains(Fence::EXECUTION) && self.stage() == Stage::Compute;
        let words = [
            (self.chip.pick(by_generation::SHARED_FENCE) | scope, orders),
            (self.chip.pick(by_generation::BARRIER), waits),
        ];
        for (bits, _) in words.into_iter().filter(|&(_, is_needed)| is_needed) {
            self.function.push(Form::Barrier.inst(bits, Traits::empty()), &[], &[]);
        }
        Operand::NONE
    }

    /// Ends an `If` whose first arm gave `words`, and whose second keeps what was `chosen` before.
    pub(super) fn join_words(&mut self, words: &Words, chosen: &mut Words, is_divergent: bool) {
        self.join(&words.0, &mut chosen.0, WORD, is_divergent, Self::edge);
    }

    /// `source` as a value on its way to a phi.
    pub(super) fn edge(&mut self, source: Operand) -> Operand {
        if source.bits().is_some() || self.is_register(source) { source } else { self.copy(source) }
    }

    pub(super) fn edge_source(&self, value: Value) -> Operand {
        self.program.constant(value).map_or(self.values[value], Operand::constant)
    }

    /// If one arm of the `If` does nothing, makes its copies before the branch, in the delay. That saves a jump too.
    pub(super) fn preset_phis(&mut self) {
        let middle = self.program[self.walk.at].arm_end();
        let (shader, end) = (self.shader, self.program[middle].arm_end());
        let is_empty = |after: Value, before: Value| {
            let mut inside = (after.0 + 1..before.0).map(Value);
            inside.all(|at| !shader.analysis.is_live(at) || shader.program[at].op == Op::Const)
        };
        let Some((marker, side)) = [(middle, end, 1), (self.walk.at, middle, 0)]
            .into_iter()
            .find_map(|(start, marker, side)| is_empty(start, marker).then_some((marker, side)))
        else {
            return;
        };
        if live_phis(shader, end).nth(MAX_PRESET_PHIS).is_some() {
            return;
        }
        let first = self.preset.len();
        for phi in live_phis(shader, end) {
            let value = Fixed(shader.program[phi].args)[side];
            let mut source = self.edge_source(value);
            if !self.is_register(source) || !self.shader.has_one_use(value) {
                // If this is the value's last use after all, the copy vanishes.
                let hinted = if self.is_register(source) { source.with(Constraints::HINT) } else { source };
                source = self.copy_as(shader.program[phi].ty(), hinted);
            }
            self.preset.push(Preset { marker, phi, source });
        }
        // They are taken from the end.
        let end = self.preset.len();
        self.preset.slice_mut(first..end).reverse();
    }

    pub(super) fn take_preset(&mut self, phi: Value) -> Option<Operand> {
        self.preset.last().filter(|preset| (preset.marker, preset.phi) == (self.walk.at, phi))?;
        self.preset.pop().map(|preset| preset.source)
    }
}
