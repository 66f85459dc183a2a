//! Copies a loop: as it is, with its test moved to the bottom, or laid out straight.
//!
//! A straight loop has no phis at its top: the cursor just goes round until a break is certain. It becomes a `Loop`
//! (that runs once) only from its first uncertain break on, so most leave no trace.

use super::{Cell, Rebuild};
use crate::ir::{Flags, Known, Value};
use crate::passes::trip_count::{facts_of_counter, range_of_counter, usual_tests};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum LoopPlan {
    #[default]
    Keep,
    /// Its first test cannot fail in the first round, so it is made at the bottom, where one branch serves. It can
    /// fail only after a multiple of `together` rounds, and so many are laid out straight.
    Rotate { together: u8 },
    /// It is counted, and folding will find its end.
    Unroll,
}

#[derive(Clone, Copy, Default)]
pub(super) struct OpenLoop {
    pub opening: Value,
    end: Value,
    plan: LoopPlan,
    /// Whether the builder has a `Loop` open for it.
    is_built: bool,
    /// When rotating: the copy has come round to the test.
    is_at_bottom: bool,
    /// The rounds that have been laid out before the one at hand.
    rounds: u8,
    /// The old breaks passed in this round, and the new ones made in all.
    old_breaks: u32,
    new_breaks: u32,
    /// The lengths of the stacks when it began, and where its rows start.
    conditions: u32,
    cells: u32,
    phis: u32,
    rows: u32,
}

impl Rebuild<'_, '_> {
    /// `cells` are those that the loop assigns and that matter at its end or later.
    pub fn begin_loop(&mut self, at: Value, plan: LoopPlan, cells: &[Cell]) {
        let end = self.old[at].arm_end();
        let plan = if self.old.repeats(end) { plan } else { LoopPlan::Unroll };
        let mut open = OpenLoop { opening: at, end, plan, is_built: plan != LoopPlan::Unroll, ..OpenLoop::default() };
        (open.conditions, open.cells, open.phis) =
            (self.conditions.len(), self.loop_cells.len(), self.loop_values.len());
        self.loop_cells.extend_from_slice(cells);
        for phi in self.live_phis(at) {
            self.map[phi] = self.value(self.old[phi].first());
        }
        if open.is_built {
            self.build_phis(at, cells);
        }
        if let LoopPlan::Rotate { together } = plan {
            self.bound_counter(at, together);
            // Such a loop has no cells, and this keeps its phis while the copy goes round.
            self.live_phis(at).for_each(|phi| _ = self.loop_values.push(self.map[phi]));
        }
        open.rows = self.loop_values.len();
        self.loops.push(open);
    }

    /// What the counter indexes may then need no clamp.
    #[inline(never)]
    fn bound_counter(&mut self, opening: Value, together: u8) {
        if let Some((counter, known)) = range_of_counter(self.old, opening, together.into()) {
            self.b.assume(self.map[counter], known);
        }
    }

    /// What comes from before the loop may be better known by now than it was.
    #[inline(never)]
    fn facts_of_phi(&self, opening: Value, phi: Value, tests: &[[Value; 2]; 2]) -> Known {
        let known = |old: Value| match self.map[old] {
            new if old < opening && new.is_some() => self.b.known(new),
            _ => self.old.known(old),
        };
        let before = self.old.known(phi);
        facts_of_counter(self.old, phi, tests, known)
            .map_or(before, |now| Known::integer(now.bound.min(before.bound), now.zeros.max(before.zeros)))
    }

    /// A cell for a loose value starts afresh in each round.
    fn is_carried(&self, cell: Cell) -> bool {
        cell.key.0 >= self.old.insts.len()
    }

    fn build_phis(&mut self, opening: Value, cells: &[Cell]) {
        // Any zeros must exist before the phis.
        for &cell in cells {
            self.read(cell);
        }
        self.b.begin_loop();
        if self.old[opening].flags.contains(Flags::UNROLLS) {
            self.b.hint_unrolling();
        }
        let tests = usual_tests(self.old, opening);
        for phi in self.live_phis(opening) {
            if !self.old.is_idle_phi(phi) {
                let known = self.facts_of_phi(opening, phi, &tests);
                self.map[phi] = self.b.loop_phi(self.map[phi]);
                self.b.assume(self.map[phi], known);
            }
        }
        for &cell in cells {
            if self.is_carried(cell) {
                let first = self.read(cell);
                let phi = self.b.loop_phi(first);
                self.assign(cell, phi);
                self.loop_values.push(phi);
            }
        }
    }

    /// Copies the `BreakIf` at `at`. Lanes also leave by it where `also` holds, if that is present.
    pub fn break_also_if(&mut self, at: Value, also: Value) {
        let (inst, open) = (self.old[at], *self.loops.top());
        self.loops.top().old_breaks += 1;
        if matches!(open.plan, LoopPlan::Rotate { .. }) && open.old_breaks == 0 && !open.is_at_bottom {
            return;
        }
        let condition = self.value(inst.condition());
        let condition = if also.is_some() { self.b.or(condition, also) } else { condition };
        let condition = self.conditions.apply(&mut self.b, condition);
        let constant = self.b.program.constant(condition);
        if constant == Some(0) {
            if open.is_at_bottom {
                self.leave_loop();
            }
            return;
        }
        let conditions = self.conditions.len();
        self.conditions.learn(&self.b, condition, true);
        self.push_exit_row(open);
        self.conditions.forget_from(conditions);
        self.conditions.learn(&self.b, condition, false);
        self.loops.top().new_breaks += 1;
        if constant.is_none() && !open.is_built {
            self.b.begin_loop();
            self.loops.top().is_built = true;
        }
        if self.loops.top().is_built {
            self.b.break_if(condition, inst.flags);
        }
        if constant.is_some() || open.is_at_bottom {
            self.leave_loop();
        }
    }

    /// Adds a way out of the innermost loop, which has no cells. All that the loop gives is then zero.
    pub fn abandon_loop_if(&mut self, condition: Value) {
        let open = *self.loops.top();
        if !open.is_built {
            return;
        }
        for phi in self.live_phis(open.end) {
            self.loop_values.push(self.b.constant(self.old[phi].ty(), 0));
        }
        self.loops.top().new_breaks += 1;
        self.b.break_if(condition, Flags::empty());
    }

    fn push_exit_row(&mut self, open: OpenLoop) {
        let old = self.old;
        for phi in self.live_phis(open.end) {
            let value = self.value(old.operands(&old[phi]).get(open.old_breaks as usize).copied().unwrap_or_default());
            self.loop_values.push(self.conditions.apply(&mut self.b, value));
        }
        for index in open.cells..self.loop_cells.len() {
            if self.loop_cells[index].live_until > open.end {
                let value = self.read(self.loop_cells[index]);
                self.loop_values.push(self.conditions.apply(&mut self.b, value));
            }
        }
        // A failure is recorded, and the next instruction reports it.
        let _ = self.b.cx.spend(self.loop_cells.len() - open.cells + old.phis(open.end).count() as u32);
    }

    pub(super) fn end_loop(&mut self) {
        let open = *self.loops.top();
        let is_at_bottom = open.plan == LoopPlan::Rotate { together: open.rounds + 1 };
        self.list.clear();
        for phi in self.live_phis(open.opening) {
            let again = self.value(self.old[phi].again());
            self.list.push(self.conditions.apply(&mut self.b, again));
        }
        for ((phi, &again), index) in self.live_phis(open.opening).zip(self.list.iter()).zip(open.phis..) {
            if (is_at_bottom || open.plan == LoopPlan::Keep) && !self.old.is_idle_phi(phi) {
                self.b.close_loop_phi(if is_at_bottom { self.loop_values[index] } else { self.map[phi] }, again);
            }
            if open.plan != LoopPlan::Keep {
                self.map[phi] = again;
            }
        }
        if open.plan != LoopPlan::Keep {
            let rounds = open.rounds + u8::from(open.plan != LoopPlan::Unroll);
            *self.loops.top() = OpenLoop { old_breaks: 0, is_at_bottom, rounds, ..open };
            self.cursor = open.opening.next();
            return;
        }
        let mut next_phi = open.phis;
        for index in open.cells..self.loop_cells.len() {
            if self.is_carried(self.loop_cells[index]) {
                let again = self.read(self.loop_cells[index]);
                let again = self.conditions.apply(&mut self.b, again);
                self.b.close_loop_phi(self.loop_values[next_phi], again);
                next_phi += 1;
            }
        }
        self.leave_loop();
    }

    /// Ends the innermost loop, whatever is left of its body, and makes its exit phis.
    fn leave_loop(&mut self) {
        let open = self.loops.pop().unwrap_or_default();
        self.cursor = open.end.next();
        self.conditions.forget_from(open.conditions);
        if open.is_built {
            self.b.end_loop();
        }
        let mut column = 0;
        for phi in self.live_phis(open.end) {
            self.map[phi] = self.exit_value(open, column);
            column += 1;
        }
        for index in open.cells..self.loop_cells.len() {
            let cell = self.loop_cells[index];
            if cell.live_until > open.end {
                let value = self.exit_value(open, column);
                self.assign(cell, value);
                column += 1;
            }
        }
        self.loop_cells.truncate(open.cells);
        self.loop_values.truncate(open.phis);
    }

    /// Absent, and so zero, after a loop that nothing leaves.
    fn exit_value(&mut self, open: OpenLoop, column: u32) -> Value {
        let Some(width) = (self.loop_values.len() - open.rows).checked_div(open.new_breaks) else { return Value::NONE };
        if self.b.cx.spend(open.new_breaks).is_err() {
            return Value::NONE;
        }
        self.list.clear();
        for row in 0..open.new_breaks {
            self.list.push(self.loop_values[open.rows + row * width + column]);
        }
        let ty = self.b.program[self.list[0]].ty();
        self.b.exit_phi(ty, &self.list)
    }
}
