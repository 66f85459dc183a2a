//! Carries out a plan. A store defines a temp that is in a slot, and a reload or a recomputation one that is in a
//! register, so the result is SSA again. A use of a value that is in no register gets a reload of its own accord, which
//! makes the code right whatever the plan says.

use super::super::construct::{Construct, Edge};
use super::super::liveness::{Liveness, NOWHERE};
use super::{Action, Aliases, Plan};
use crate::arena::{Boxed, Result, Table, Vec};
use crate::back::machine::{Constraints, Function, Inst, Kind, Operand, Temp, Traits};

/// The temps that stand for one value.
#[derive(Clone, Copy, Default)]
struct Names {
    in_register: Temp,
    /// The first position at which that one is out of scope.
    scope_end: u32,
    in_slot: Temp,
    evicted_at: u32,
    /// It is made wherever it is needed, so its definition goes.
    is_recomputed: bool,
}

struct Rewriter<'a, 'r> {
    function: &'r mut Function<'a>,
    aliases: &'r mut Aliases<'a>,
    plan: &'r Plan<'a>,
    names: Table<'a, Temp, Names>,
    output: Vec<'a, Inst>,
    position: u32,
    /// The open constructs, and the end of the current arm of each.
    open: Vec<'a, (Construct, u32)>,
}

pub(super) fn apply<'a>(
    function: &mut Function<'a>,
    liveness: &Liveness<'a>,
    aliases: &mut Aliases<'a>,
    plan: &Plan<'a>,
) -> Result {
    let cx = function.cx;
    let rewriter = &mut *Boxed::new(cx, || Rewriter {
        names: Table::filled(cx, function.classes.len(), Names::default()),
        output: Vec::with_capacity(cx, function.insts.len() + 2 * plan.evictions),
        function,
        aliases,
        plan,
        position: 0,
        open: Vec::new(cx),
    })?;
    for (_, step) in plan.steps.entries().filter(|(_, step)| step.action == Action::Evict) {
        rewriter.names[step.value].is_recomputed = plan.rematerialized_from[step.value] != NOWHERE;
    }
    let mut constructs = liveness.constructs.iter();
    for position in rewriter.function.insts.keys() {
        let inst = rewriter.function.insts[position];
        cx.spend(1 + inst.operands().len() as u32 / 4)?;
        rewriter.position = position;
        let construct = match inst.kind {
            Kind::If | Kind::Loop => constructs.next().copied(),
            kind if kind.is_marker() => Some(rewriter.open.top().0),
            _ => None,
        };
        rewriter.rewrite(&inst, construct);
    }
    core::mem::swap(&mut rewriter.function.insts, &mut rewriter.output);
    cx.check()
}

impl Rewriter<'_, '_> {
    /// `construct` is the one that a marker belongs to.
    fn rewrite(&mut self, inst: &Inst, construct: Option<Construct>) {
        let (plan, position) = (self.plan, self.position);
        plan.values(position, Action::Store).for_each(|value| self.store(value));
        let edge = construct.map(|construct| construct.edge_from(self.function, inst));
        for index in inst.uses() {
            let is_ours = |&temp: &Temp| self.function.classes[temp].file == plan.file;
            let Some(value) = self.function.operands[index].temp().filter(is_ours) else { continue };
            let name = match &edge {
                Some(edge) if edge.values().contains(&index) => self.name_on(edge, index, value),
                _ => self.load(value),
            };
            self.function.operands[index].value = name.0;
        }
        for value in plan.values(position, Action::Evict) {
            (self.names[value].scope_end, self.names[value].evicted_at) = (0, position);
        }
        for value in plan.values(position, Action::Load) {
            if self.names[value].evicted_at != position {
                self.load(value);
            }
        }
        match (inst.kind, construct) {
            (Kind::If | Kind::Loop, Some(construct)) => _ = self.open.push((construct, construct.first_arm_end)),
            (Kind::Else, Some(construct)) => self.open.top().1 = construct.end,
            (Kind::EndIf | Kind::EndLoop, _) => _ = self.open.pop(),
            _ => {}
        }
        if self.define(inst) {
            self.output.push(*inst);
        }
    }

    /// Returns whether `inst` stays.
    fn define(&mut self, inst: &Inst) -> bool {
        for def in self.function.defs(inst) {
            let Some(value) = def.temp() else { continue };
            match &mut self.names[value] {
                names if names.is_recomputed => return false,
                names if def.is(Constraints::IN_SLOT) => names.in_slot = value,
                names => (names.in_register, names.scope_end) = (value, NOWHERE),
            }
        }
        true
    }

    fn register_name(&self, value: Temp) -> Option<Temp> {
        let names = &self.names[value];
        (self.position < names.scope_end).then_some(names.in_register)
    }

    /// An edge can copy from a slot, and between two slots it may have nothing to do.
    fn name_on(&mut self, edge: &Edge, index: u32, value: Temp) -> Temp {
        let (in_slot, phi) = (self.names[value].in_slot, self.function.operands[edge.phi_for(index)]);
        match self.register_name(value) {
            Some(name) if in_slot.is_none() || !phi.is(Constraints::IN_SLOT) => name,
            _ if in_slot.is_some() => in_slot,
            _ => self.reload(value),
        }
    }

    fn store(&mut self, value: Temp) {
        if self.names[value].in_slot.is_none() {
            let (from, to) = (self.load(value), self.aliases.add(self.function, value));
            self.push_move(Operand::of(to).with(Constraints::IN_SLOT), Operand::of(from));
            self.names[value].in_slot = to;
        }
    }

    /// The name of `value` in a register.
    fn load(&mut self, value: Temp) -> Temp {
        self.register_name(value).unwrap_or_else(|| {
            let (name, scope_end) = (self.reload(value), self.open.last().map_or(NOWHERE, |&(_, end)| end + 1));
            (self.names[value].in_register, self.names[value].scope_end) = (name, scope_end);
            name
        })
    }

    fn reload(&mut self, value: Temp) -> Temp {
        let name = self.aliases.add(self.function, value);
        if self.names[value].is_recomputed {
            let definition = self.function.insts[self.plan.rematerialized_from[value]];
            let copy = self.function.duplicate(&definition);
            self.function.operands[copy.defs().start].value = name.0;
            self.output.push(copy);
        } else {
            self.push_move(Operand::of(name), Operand::of(self.names[value].in_slot).with(Constraints::IN_SLOT));
        }
        name
    }

    fn push_move(&mut self, to: Operand, from: Operand) {
        let inst = self.function.with_operands(Inst::new(Kind::Move, 0, Traits::empty()), &[to], &[from]);
        self.output.push(inst);
    }
}
