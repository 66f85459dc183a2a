//! Predicates, the markers of control flow with their phis, discards, votes and barriers.
//!
//! A marker's word is its branch: for an `If` the one that skips the first arm, for a `BreakIf` the one that leaves,
//! and for an `EndLoop` the one that goes round. A comparison is made again for p0, unless p0 still has it.

use super::super::isa::{self, Form, barrier};
use super::super::operand::*;
use super::{Selector, Words, present};
use crate::api::Stage;
use crate::arena::{Fixed, Result};
use crate::back::edges::live_phis;
use crate::back::machine::{Constraints, Kind, Operand, Traits};
use crate::ir::{self, Fence, Op, Value};

/// More copies than this would not fit in the delay of a branch.
const MAX_PRESET_PHIS: usize = 8;

/// A branch, and the predicates that it reads.
#[derive(Clone, Copy)]
pub struct Branch {
    bits: u64,
    predicates: [Operand; 2],
}

impl Branch {
    const fn plain(bits: u64) -> Self {
        Self { bits, predicates: [Operand::NONE; 2] }
    }

    pub fn opposite(self) -> Self {
        Self { bits: isa::opposite(self.bits).unwrap_or(self.bits), ..self }
    }

    /// The same predicate in another kind of branch.
    fn of_kind(self, kind: u64) -> Self {
        Self { bits: kind | self.bits & isa::INVERT_PREDICATE, ..self }
    }
}

fn is_comparison(bits: u64) -> bool {
    matches!(isa::operation(bits), isa::CMPS_F | isa::CMPS_U | isa::CMPS_S)
}

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn control(&mut self, inst: &ir::Inst) -> Result<Operand> {
        let source = self.operand(inst.args[0]);
        match inst.op {
            Op::If => self.cross(Kind::If, inst),
            Op::Else => self.cross(Kind::Else, inst),
            Op::EndIf => self.cross(Kind::EndIf, inst),
            Op::Loop => self.cross(Kind::Loop, inst),
            Op::BreakIf => self.cross(Kind::BreakIf, inst),
            Op::EndLoop => self.cross(Kind::EndLoop, inst),
            Op::Demote => self.kill(source),
            Op::IsHelper => return Ok(self.load_element(self.helper, Operand::NONE, 0)),
            Op::Barrier => self.barrier(Fence::from_bits_retain(inst.imm)),
            Op::Any | Op::All | Op::ReadFirst if !self.shader.is_divergent(inst.args[0]) => return Ok(source),
            Op::Any | Op::All | Op::Elect | Op::ReadFirst | Op::Ballot => return self.across_wave(inst, source),
            _ => return Err(self.cx.internal("an operation cannot be selected")),
        }
        Ok(Operand::NONE)
    }

    /// The branch that is taken where the boolean `condition` holds.
    pub(super) fn branch_if(&mut self, condition: Operand) -> Branch {
        let bits = isa::BRANCH | if condition.is(INVERT) { isa::INVERT_PREDICATE } else { 0 };
        Branch { bits, predicates: [self.predicate(condition.without(INVERT)), Operand::NONE] }
    }

    fn predicate(&mut self, condition: Operand) -> Operand {
        if let Some(component) = (0..4).find(|&component| self.predicates[component].0 == condition) {
            // The next one must not take its place, since a branch may read both.
            self.last_predicate = component;
            return self.predicates[component].1;
        }
        let again = self.binary_producer(condition).filter(|&(bits, _)| {
            is_comparison(bits) || self.chip.is_a6xx() && matches!(bits, isa::AND_B | isa::OR_B | isa::XOR_B)
        });
        let (bits, sources) = again.unwrap_or_else(|| (isa::DIFFERS, [self.register(condition), ZERO]));
        // Taking turns lets the scheduler overlap one comparison with the next.
        let component = if self.chip.is_a6xx() { (self.last_predicate + 1) % 4 } else { 0 };
        let predicate = self.set_state(P0 + component as u16, Form::Binary, bits & !isa::OTHER_WIDTH, &sources);
        (self.predicates[component], self.last_predicate) = ((condition, predicate), component);
        predicate
    }

    /// The same for a marker, whose branch can also join two comparisons, or vote.
    fn branch_on(&mut self, mut condition: Value) -> Branch {
        let whole = self.values[condition];
        let is_negated = self.program[condition].op == Op::Not;
        if is_negated {
            condition = self.program[condition].args[0];
        }
        let inst = &self.program[condition];
        let [a, b, _] = self.operands(inst);
        let compares = |side: Operand| self.binary_producer(side).is_some_and(|(bits, _)| is_comparison(bits));
        let branch = match inst.op {
            Op::Const => Branch::plain(if inst.imm != 0 { isa::JUMP } else { isa::NOP }),
            Op::Any | Op::All if self.is_voted_on_at_once(condition) => self.vote(inst.op, a),
            Op::And | Op::Or if self.chip.is_a6xx() && compares(a) && compares(b) => {
                let (first, second) = (self.branch_if(a), self.branch_if(b));
                let kind = if inst.op == Op::And { isa::BRANCH_AND } else { isa::BRANCH_OR };
                let bits = first.of_kind(kind).bits | if b.is(INVERT) { isa::INVERT_SECOND_PREDICATE } else { 0 };
                Branch { bits, predicates: [first.predicates[0], second.predicates[0]] }
            }
            _ => return self.branch_if(whole),
        };
        if is_negated { branch.opposite() } else { branch }
    }

    fn vote(&mut self, op: Op, condition: Operand) -> Branch {
        self.branch_if(condition).of_kind(if op == Op::Any { isa::BRANCH_ANY } else { isa::BRANCH_ALL })
    }

    /// Whether the lanes may disagree, and the only user of their vote is the marker that follows it.
    fn is_voted_on_at_once(&self, vote: Value) -> bool {
        let next = self.program.insts.get(vote.next());
        self.shader.has_one_use(vote)
            && self.shader.is_divergent(self.program[vote].args[0])
            && next.is_some_and(|next| matches!(next.op, Op::If | Op::BreakIf) && next.args[0] == vote)
    }

    fn kill(&mut self, condition: Operand) {
        if !self.helper.is_none() {
            let was_helper = self.load_element(self.helper, Operand::NONE, 0);
            let is_helper = self.logic(Op::Or, was_helper, condition);
            self.store_element(self.helper, Operand::NONE, 0, is_helper);
        }
        // Mesa never inverts the predicate of a `kill`.
        let condition = if condition.is(INVERT) { self.register(condition) } else { condition };
        let predicate = self.predicate(condition);
        self.function.push(Form::Flow.inst(isa::KILL, Traits::empty()), &[], &[predicate]);
    }

    fn barrier(&mut self, fence: Fence) {
        let local = if self.chip.is_a6xx() { 0 } else { barrier::LOCAL };
        let scope = if fence.contains(Fence::MEMORY) { barrier::GLOBAL | barrier::LOCAL } else { local };
        let words = [
            (barrier::FENCE | scope, fence.intersects(Fence::SHARED | Fence::MEMORY) && self.chip.generation > 3),
            (barrier::BAR | local, fence.contains(Fence::EXECUTION) && self.stage() == Stage::Compute),
        ];
        for (bits, _) in words.into_iter().filter(|&(_, is_needed)| is_needed) {
            self.function.push(Form::Barrier.inst(bits, Traits::empty()), &[], &[]);
        }
    }

    /// Only branches can look across a wave, and only shared registers can pass a value between its threads.
    fn across_wave(&mut self, inst: &ir::Inst, source: Operand) -> Result<Operand> {
        self.require(6, "the chip has no subgroup operations")?;
        let (mut chosen, only_first) = (Fixed([ZERO; 4]), Branch::plain(isa::GET_ONE));
        let (yes, nothing) = (Fixed([ONE, Operand::NONE, Operand::NONE, Operand::NONE]), Words::default());
        match inst.op {
            Op::Any | Op::All if self.is_voted_on_at_once(self.at) => {}
            Op::Any | Op::All | Op::Elect => {
                let skip = if inst.op == Op::Elect { only_first } else { self.vote(inst.op, source).opposite() };
                self.marker(Kind::If, skip, inst.op == Op::Elect, 0);
                self.join(&yes, &mut chosen, inst.op == Op::Elect);
            }
            Op::ReadFirst => {
                let source = self.register(source);
                self.marker(Kind::If, only_first, true, 0);
                self.store_element(self.broadcast, Operand::NONE, 0, source);
                self.join(&nothing, &mut chosen, true);
                chosen[0] = self.load_element(self.broadcast, Operand::NONE, 0);
            }
            _ => {
                self.marker(Kind::If, only_first, true, 0);
                self.store_element(self.broadcast, Operand::NONE, inst.imm % 2, ZERO);
                self.join(&nothing, &mut chosen, true);
                let skip = self.branch_if(source).opposite();
                self.marker(Kind::If, skip, true, 0);
                self.function.push(Form::StoreElement.inst(isa::MOVMSK, Traits::empty()), &[], &[self.broadcast]);
                self.join(&nothing, &mut chosen, true);
                chosen[0] = self.load_element(self.broadcast, Operand::NONE, inst.imm % 2);
            }
        }
        Ok(chosen[0])
    }

    /// Ends an `If` whose first arm gave `words`, and whose second keeps what was `chosen` before.
    pub(super) fn join(&mut self, words: &Words, chosen: &mut Words, is_divergent: bool) {
        let count = present(&words.0).len() as u32;
        (0..count).for_each(|index| self.add_edge(words[index]));
        self.marker(Kind::Else, Branch::plain(isa::JUMP), is_divergent, count);
        (0..count).for_each(|index| self.add_edge(chosen[index]));
        (0..count).for_each(|index| chosen[index] = self.phi());
        self.marker(Kind::EndIf, Branch::plain(isa::NOP), is_divergent, count);
    }

    fn add_edge(&mut self, source: Operand) {
        let source = match source.bits() {
            Some(_) => source,
            None if self.is_register(source) => source,
            None => self.copy(source),
        };
        self.list.push(source.with(Constraints::EDGE));
    }

    /// A phi's constant may stand after its edge.
    fn edge_value(&self, value: Value) -> Operand {
        self.program.constant(value).map_or(self.values[value], Operand::constant)
    }

    /// If one arm of the `If` does nothing, makes its copies before the branch, in the delay. That saves a jump too.
    fn preset_phis(&mut self, middle: Value) {
        let (shader, end) = (self.shader, Value(self.program[middle].imm));
        let is_empty = |after: Value, before: Value| {
            let mut inside = (after.0 + 1..before.0).map(Value);
            inside.all(|at| !shader.analysis.is_live(at) || shader.program[at].op == Op::Const)
        };
        let Some((marker, side)) = [(middle, end, 1), (self.at, middle, 0)]
            .into_iter()
            .find_map(|(start, marker, side)| is_empty(start, marker).then_some((marker, side)))
        else {
            return;
        };
        if live_phis(shader, end).nth(MAX_PRESET_PHIS).is_some() {
            return;
        }
        for value in live_phis(shader, end).map(|phi| Fixed(shader.program[phi].args)[side]) {
            let mut source = self.edge_value(value);
            if !self.is_register(source) || !self.shader.has_one_use(value) {
                // If this is the value's last use after all, the copy vanishes.
                source = self.copy(if self.is_register(source) { source.with(Constraints::HINT) } else { source });
            }
            self.preset.push((marker, source));
        }
    }

    fn cross(&mut self, kind: Kind, inst: &ir::Inst) {
        let (shader, at) = (self.shader, self.at);
        if kind == Kind::If {
            self.preset_phis(Value(inst.imm));
        } else {
            let first_preset =
                self.preset.iter().rposition(|&(marker, _)| marker != at).map_or(0, |other| other as u32 + 1);
            for ((_, value), index) in self.edges.cross(shader, at).zip(first_preset..) {
                let source = self.preset.get(index).map_or_else(|| self.edge_value(value), |preset| preset.1);
                // The allocator's copies come last in a block, where only a branch has delays for them to fill.
                let source = if kind != Kind::BreakIf && source.bits().is_some() { self.copy(source) } else { source };
                self.add_edge(source);
            }
            self.preset.truncate(first_preset);
        }
        let branch = match kind {
            Kind::If => self.branch_on(inst.args[0]).opposite(),
            Kind::BreakIf => self.branch_on(inst.args[0]),
            Kind::EndLoop if self.program.repeats(at) => Branch::plain(isa::JUMP),
            _ => Branch::plain(isa::NOP),
        };
        let edges = self.list.len();
        if matches!(kind, Kind::EndIf | Kind::Loop | Kind::EndLoop) {
            for phi in live_phis(shader, at) {
                self.values[phi] = self.phi();
            }
        }
        self.marker(kind, branch, self.shader.is_divergent(at), edges);
    }

    /// A phi for the next marker to define.
    fn phi(&mut self) -> Operand {
        let phi = self.temp(WORD);
        self.list.push(phi.with(Constraints::EDGE));
        phi
    }

    /// Adds a marker. The list holds `edges` values, then the phis; a marker with phis has no predicate.
    pub(super) fn marker(&mut self, kind: Kind, branch: Branch, is_divergent: bool, edges: u32) {
        let mut marker = Form::Flow.inst(branch.bits, if is_divergent { Traits::DIVERGENT } else { Traits::empty() });
        marker.kind = kind;
        let predicates = present(&branch.predicates);
        self.list.extend_from_slice(predicates);
        let uses = edges + predicates.len() as u32;
        let position = self.function.push(marker, self.list.slice(uses..self.list.len()), self.list.slice(0..uses));
        self.list.clear();
        self.address = None;
        match kind {
            Kind::If => _ = self.scopes.push(position),
            // A later round may find anything in p0.
            Kind::Loop => (_, self.predicates) = (self.scopes.push(position), Fixed::default()),
            Kind::BreakIf => {}
            _ => {
                let start = *self.scopes.top();
                self.scopes.truncate(self.scopes.len().saturating_sub(u32::from(kind != Kind::Else)));
                self.forget_since(start);
            }
        }
    }
}
