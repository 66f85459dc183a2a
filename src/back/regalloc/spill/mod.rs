//! Cuts live ranges until what is in registers fits the file, by furthest next use (Braun and Hack, 2009).
//!
//! Structured control flow lets it do without the paper's repair of SSA, by two rules.
//!
//! - A value is stored once, at the nesting of its definition, so the store reaches every lane that has the value.
//! - A reload is a new value that lasts to the end of its arm at most, so it serves only lanes that it reached, and no
//!   join needs a new phi.
//!
//! `plan` decides what leaves the registers where, and `rewrite` makes the code say so.

mod plan;
mod rewrite;

use super::liveness::{Liveness, NOWHERE};
use crate::arena::{Boxed, Context, Result, Table, Vec};
use crate::back::machine::{Function, Inst, Kind, Operand, Temp, Traits};

/// What a plan asks for at one instruction, in this order.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Action {
    /// Before it: the value goes to its spill slot.
    #[default]
    Store,
    /// Once it has read its operands: the value is no longer in a register.
    Evict,
    /// Before a loop, unless it is evicted there too: the value is in a register for the whole loop.
    Load,
}

#[derive(Clone, Copy, Default)]
struct Step {
    action: Action,
    value: Temp,
    next: u32,
}

/// A chain of steps for each position, so that a decision can reach back.
struct Plan<'a> {
    file: u8,
    first_steps: Vec<'a, u32>,
    steps: Vec<'a, Step>,
    /// For a value that is recomputed in place of a reload, the position of its definition.
    rematerialized_from: Table<'a, Temp, u32>,
    evictions: u32,
}

impl<'a> Plan<'a> {
    fn new(cx: &'a Context<'a>, function: &Function, file: u8) -> Self {
        Self {
            file,
            first_steps: Vec::filled(cx, function.insts.len(), NOWHERE),
            steps: Vec::new(cx),
            rematerialized_from: Table::filled(cx, function.classes.len(), NOWHERE),
            evictions: 0,
        }
    }

    fn add(&mut self, at: u32, action: Action, value: Temp) {
        self.first_steps[at] = self.steps.push(Step { action, value, next: self.first_steps[at] });
    }

    fn values(&self, at: u32, action: Action) -> impl Iterator<Item = Temp> {
        let chain = core::iter::successors(self.steps.get(self.first_steps[at]), |step| self.steps.get(step.next));
        chain.filter(move |step| step.action == action).map(|step| step.value)
    }
}

/// The temps that spilling adds are other names for old values.
pub(super) struct Aliases<'a> {
    first: Temp,
    values: Vec<'a, Temp>,
}

impl<'a> Aliases<'a> {
    pub fn new(function: &Function<'a>) -> Self {
        Self { first: function.classes.next_key(), values: Vec::new(function.cx) }
    }

    fn add(&mut self, function: &mut Function, value: Temp) -> Temp {
        self.values.push(value);
        function.classes.push(function.classes[value])
    }

    /// Once registers are assigned, gives each operand the name of its value again. So the checker holds the spiller to
    /// the function that it was given.
    pub fn resolve(&self, function: &mut Function) {
        for index in function.operands.keys().take_while(|_| !self.values.is_empty()) {
            let operand = &mut function.operands[index];
            if let Some(alias) = operand.temp().filter(|&temp| temp >= self.first) {
                operand.value = self.values[alias.0 - self.first.0].0;
            }
        }
    }
}

/// Brings the pressure in `file` down to `capacity`, and says whether that changed the function.
pub(super) fn spill<'a>(
    function: &mut Function<'a>,
    liveness: &Liveness<'a>,
    aliases: &mut Aliases<'a>,
    file: u8,
    capacity: u32,
    is_rematerializable: impl Fn(&Inst, &[Operand]) -> bool,
) -> Result<bool> {
    let cx = function.cx;
    let plan = &mut *Boxed::new(cx, || Plan::new(cx, function, file))?;
    for (at, inst) in function.insts.entries() {
        if let ([def], uses) = (function.defs(inst), function.uses(inst))
            && let Some(value) = def.temp()
            && (inst.kind, inst.traits) == (Kind::Target, Traits::PURE)
            && uses.iter().all(|source| source.temp().is_none())
            && is_rematerializable(inst, uses)
        {
            plan.rematerialized_from[value] = at;
        }
    }
    plan::make(function, liveness, capacity, plan)?;
    if plan.evictions != 0 {
        rewrite::apply(function, liveness, aliases, plan)?;
    }
    Ok(plan.evictions != 0)
}
