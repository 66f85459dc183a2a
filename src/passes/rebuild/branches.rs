//! Copies an `If`: as it is, as its one arm if the condition is constant, or as both arms and selects.

use super::{Assignment, Cell, Rebuild};
use crate::ir::{Op, Value};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Shape {
    #[default]
    Kept,
    Flattened,
    ThenOnly,
    ElseOnly,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Branch {
    shape: Shape,
    condition: Value,
    in_else: bool,
    /// The lengths of three stacks when it began.
    conditions: u32,
    log: u32,
    joins: u32,
}

/// A cell, or an old phi, with its value at the end of each arm.
#[derive(Clone, Copy, Default)]
pub(super) struct Join {
    assignment: Assignment,
    then: Value,
    otherwise: Value,
    result: Value,
}

impl Rebuild<'_, '_> {
    /// With `flatten`, both arms run in every lane, so they must be free of effects.
    pub fn begin_if(&mut self, at: Value, flatten: bool) {
        self.read_repeated_inputs(at);
        let condition = self.value(self.old[at].condition());
        let condition = self.conditions.apply(&mut self.b, condition);
        let shape = match self.b.program.constant(condition) {
            Some(0) => Shape::ElseOnly,
            Some(_) => Shape::ThenOnly,
            None if flatten => Shape::Flattened,
            None => Shape::Kept,
        };
        let (conditions, log, joins) = (self.conditions.len(), self.log.len(), self.joins.len());
        self.branches.push(Branch { shape, condition, in_else: false, conditions, log, joins });
        if shape == Shape::ElseOnly {
            self.cursor = self.old[at].arm_end().next();
        } else if shape == Shape::Kept {
            self.b.begin_if(condition);
            self.conditions.learn(&self.b, condition, true);
        }
    }

    /// Before the first `If` that holds some, so that its arms find them. They come in the order of their constructs.
    fn read_repeated_inputs(&mut self, at: Value) {
        let old = self.old;
        let middle = old[at].arm_end();
        let end = old[middle].arm_end();
        while let Some(&read) = old.repeated_inputs.get(self.next_repeated_input).filter(|&&read| read < end) {
            self.next_repeated_input += 1;
            self.b.emit(old[read]);
        }
    }

    /// After an `If` or an `Else` has been copied: the arm that the copy goes on with, or `NONE` if it skips to the end.
    pub fn arm_entered(&self, marker: Value) -> Value {
        match self.branches.last().map(|branch| branch.shape) {
            Some(Shape::ElseOnly) => self.old[marker].arm_end(),
            Some(Shape::ThenOnly) if self.old[marker].op == Op::Else => Value::NONE,
            _ => marker,
        }
    }

    /// `condition`, in the lanes that would have entered the flattened arms around the cursor.
    pub fn where_reached(&mut self, mut condition: Value) -> Value {
        for branch in self.branches.iter().rev().take_while(|branch| branch.shape != Shape::Kept) {
            if branch.shape == Shape::Flattened {
                let taken = if branch.in_else { self.b.unary(Op::Not, branch.condition) } else { branch.condition };
                condition = self.b.and(condition, taken);
            }
        }
        condition
    }

    pub(super) fn begin_else(&mut self, at: Value) {
        self.branches.top().in_else = true;
        let branch = *self.branches.top();
        if branch.shape == Shape::ThenOnly {
            self.cursor = self.old[at].arm_end();
            return;
        }
        self.join_assignments(branch);
        for join in self.joins.slice_mut(branch.joins..self.joins.len()) {
            let Assignment { cell, before } = join.assignment;
            join.then = core::mem::replace(&mut self.map[cell.key], before);
        }
        if branch.shape == Shape::Kept {
            self.b.begin_else();
            self.conditions.forget_from(branch.conditions);
            self.conditions.learn(&self.b, branch.condition, false);
        }
    }

    /// Empties the arm's part of the log, giving a join to each cell in it that has none yet.
    fn join_assignments(&mut self, branch: Branch) {
        if self.log.len() == branch.log {
            return;
        }
        for join in self.joins.slice(branch.joins..self.joins.len()) {
            self.joined.insert(join.assignment.cell.key);
        }
        for &assignment in self.log.slice(branch.log..self.log.len()) {
            if self.joined.insert(assignment.cell.key) {
                self.joins.push(Join { assignment, then: assignment.before, ..Join::default() });
            }
        }
        for join in self.joins.slice(branch.joins..self.joins.len()) {
            self.joined.remove(join.assignment.cell.key);
        }
        // A failure is recorded, and the next instruction reports it.
        let _ = self.b.cx.spend(self.joins.len() - branch.joins);
        self.log.truncate(branch.log);
    }

    pub(super) fn end_if(&mut self, at: Value) {
        let branch = self.branches.pop().unwrap_or_default();
        self.conditions.forget_from(branch.conditions);
        if matches!(branch.shape, Shape::ThenOnly | Shape::ElseOnly) {
            for phi in self.live_phis(at) {
                let [then, otherwise, _] = self.old[phi].args;
                self.map[phi] = self.value(if branch.shape == Shape::ThenOnly { then } else { otherwise });
            }
            return;
        }
        self.join_assignments(branch);
        self.gather_operands(at, branch);
        let joins = branch.joins..self.joins.len();
        if branch.shape == Shape::Kept {
            self.b.end_if();
            // Phis come first. A choice between values from outside the arms needs none: it is a select.
            for join in self.joins.slice_mut(joins.clone()) {
                if !self.b.is_visible(join.then) || !self.b.is_visible(join.otherwise) {
                    join.result = self.b.phi(join.then, join.otherwise);
                }
            }
        }
        for index in joins {
            let Join { assignment: Assignment { cell, before }, then, otherwise, mut result } = self.joins[index];
            if branch.shape == Shape::Flattened {
                result = self.select_for_phi(cell.key, branch.condition, [then, otherwise]);
            } else if result.is_none() {
                result = self.b.ternary(Op::Select, branch.condition, then, otherwise);
            }
            self.map[cell.key] = result;
            if cell.live_until.is_some() && !self.branches.is_empty() {
                self.log.push(Assignment { cell, before });
            }
        }
        self.joins.truncate(branch.joins);
    }

    /// Leaves the joins of the cells that are still live and of the old phis, each with both operands.
    fn gather_operands(&mut self, end: Value, branch: Branch) {
        let mut kept = branch.joins;
        for index in branch.joins..self.joins.len() {
            let join = self.joins[index];
            let cell = join.assignment.cell;
            if cell.live_until > end {
                self.joins[kept] = Join { then: self.or_zero(join.then, cell.ty), otherwise: self.read(cell), ..join };
                kept += 1;
            }
        }
        self.joins.truncate(kept);
        for phi in self.live_phis(end) {
            let [then, otherwise, _] = self.translated(phi).args;
            let assignment = Assignment { cell: Cell { key: phi, ..Cell::default() }, before: Value::NONE };
            self.joins.push(Join { assignment, then, otherwise, result: Value::NONE });
        }
        for join in self.joins.slice_mut(branch.joins..self.joins.len()) {
            [join.then, join.otherwise] =
                [join.then, join.otherwise].map(|value| self.conditions.apply(&mut self.b, value));
        }
    }
}
