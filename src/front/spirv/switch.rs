//! A switch becomes a row of `If`s, one for each target, so that thousands of cases need no nesting. A case that falls
//! through sets a flag, and the case that it falls into comes next.

use super::Translator;
use super::blocks::BlockId;
use super::control::{Construct, Next, Role};
use crate::arena::Result;
use crate::ir::{Builder, Type, Value, Variable, VariableId};

/// A literal and its target. The last of a switch's is the default.
#[derive(Clone, Copy, Default)]
pub(super) struct Case {
    literal: u64,
    target: BlockId,
    /// The next case with the same target.
    same: Option<u32>,
    done: bool,
}

impl Case {
    fn matches(&self, b: &mut Builder, selector: Value) -> Value {
        let literal = b.wide_constant(b.program[selector].ty(), self.literal);
        b.ieq(selector, literal)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Switch {
    selector: Value,
    first_case: u32,
    /// Every case before this one is done or leads to the merge block.
    next_case: u32,
    /// Whether the selector is the literal of a case that is done.
    matched: Value,
    /// The default's place is not given by its operand: it goes just before this target.
    default_falls_into: BlockId,
    /// What the current case falls into, and the flag that says which lanes did.
    falls_into: BlockId,
    fell: VariableId,
    /// The current case is under an `If`.
    is_conditional: bool,
}

impl Translator<'_, '_, '_> {
    #[inline(never)]
    pub(super) fn begin_switch(&mut self, merge: BlockId) -> Result<Next> {
        // The literals of a narrow selector are extended as it is, and those of a wide one take two words.
        let is_wide = self.types[self.operand(0)?.ty].scalar == Type::Double;
        let (selector, first_case) = (if is_wide { self.number(0)? } else { self.as_word(0)? }, self.cases.len());
        let mut index = 2;
        while let Some(low) = self.optional_word(index) {
            let high = if is_wide { self.word(index + 1) } else { 0 };
            index += 2 + u32::from(is_wide);
            let (literal, target) = (u64::from(high) << u32::BITS | u64::from(low), self.target(index - 1)?);
            self.cases.push(Case { literal, target, ..Case::default() });
        }
        let default = self.target(1)?;
        self.cases.push(Case { target: default, ..Case::default() });
        for index in (first_case..self.cases.len()).rev() {
            self.cx.spend(1)?;
            let target = self.cases[index].target;
            self.cases[index].same = self.case_of(target, index + 1);
            self.blocks[target].visit.case = index;
            if self.cases[index].same.is_none() {
                self.store_phis(self.block, target)?;
            }
        }
        self.prepare_for_returns()?;
        self.flow.begin_cases();
        self.open(Construct { role: Role::Switch, merge, ..Construct::default() })?;
        self.blocks[merge].visit.reached |= self.case_of(merge, first_case).is_some();
        let (matched, default_falls_into) = (self.b.boolean(false), self.find_fall_through(default, first_case)?);
        let fell = self.b.variable(Variable { ty: Type::Bool, width: 1, length: 1, source_id: 0 });
        let next_case = first_case;
        self.switches.push(Switch {
            selector,
            first_case,
            next_case,
            matched,
            default_falls_into,
            fell,
            ..Switch::default()
        });
        self.begin_case()
    }

    /// The first case from `first` on that leads to `target`.
    fn case_of(&self, target: BlockId, first: u32) -> Option<u32> {
        let index = self.blocks.get(target)?.visit.case;
        (index >= first && self.cases.get(index)?.target == target).then_some(index)
    }

    /// The target that the case at `start` falls into. A case can only do so from outside its inner constructs, so
    /// this steps over them.
    fn find_fall_through(&mut self, start: BlockId, first_case: u32) -> Result<BlockId> {
        let (mut block, merge) = (start, self.constructs.top().merge);
        for _ in 0..self.blocks.len() {
            if block.is_none() || self.is_exit(block, merge) {
                break;
            }
            let next = self.next_in_arm(block, merge)?;
            if let Some(case) = next.into_iter().find(|&next| self.case_of(next, first_case).is_some()) {
                return Ok(case);
            }
            [block, _] = next;
        }
        Ok(BlockId::NONE)
    }

    /// Starts the next case that can run, or ends the switch.
    fn begin_case(&mut self) -> Result<Next> {
        let merge = self.constructs.top().merge;
        while let Some(first) = self.choose_case(merge) {
            let mut condition = self.case_condition(first)?;
            let switch = self.switches.top();
            if core::mem::take(&mut switch.falls_into).is_some() {
                let fell = self.b.load_variable(switch.fell, 0, Value::NONE);
                condition = self.b.or(condition, fell);
            }
            let known = self.b.program.constant(condition);
            if known == Some(0) {
                continue;
            }
            let no = self.b.boolean(false);
            self.b.store_variable(switch.fell, 0, Value::NONE, no);
            switch.is_conditional = known.is_none();
            if switch.is_conditional {
                self.flow.begin_if(self.b, condition);
            }
            let (header, label) = (self.cases[first].target, Some(self.flow.begin_block(self.b)));
            self.open(Construct { role: Role::Case, header, merge, label, ..Construct::default() })?;
            return Ok(Next::Arrive(header));
        }
        self.cases.truncate(self.switches.top().first_case);
        self.switches.pop();
        self.flow.end(self.b);
        Ok(Next::EndArm)
    }

    /// The first of the cases whose target comes next.
    fn choose_case(&mut self, merge: BlockId) -> Option<u32> {
        let Switch { first_case, next_case, falls_into, default_falls_into, .. } = *self.switches.top();
        if falls_into.is_some() {
            return self.case_of(falls_into, first_case);
        }
        let is_waiting = |case: &Case| !case.done && case.target != merge;
        let next = (next_case..self.cases.len()).find(|&index| is_waiting(&self.cases[index]))?;
        self.switches.top().next_case = next;
        match self.cases.last() {
            Some(default) if is_waiting(default) && self.cases[next].target == default_falls_into => {
                self.case_of(default.target, first_case)
            }
            _ => Some(next),
        }
    }

    /// Whether the selector leads to the target of case `first`. Marks all the cases of that target as done.
    fn case_condition(&mut self, first: u32) -> Result<Value> {
        let Switch { selector, matched, first_case, .. } = *self.switches.top();
        let default = self.cases.len().wrapping_sub(1);
        let (mut condition, mut next) = (self.b.boolean(false), Some(first));
        while let Some(index) = next {
            self.cx.spend(1)?;
            let case = &mut self.cases[index];
            (case.done, next) = (true, case.same);
            let holds = if index != default {
                case.matches(self.b, selector)
            } else {
                let mut others = matched;
                for other in self.cases.slice(first_case..default).iter().filter(|other| !other.done) {
                    self.cx.spend(1)?;
                    let equal = other.matches(self.b, selector);
                    others = self.b.or(others, equal);
                }
                self.b.not(others)
            };
            condition = self.b.or(condition, holds);
        }
        self.switches.top().matched = self.b.or(matched, condition);
        Ok(condition)
    }

    /// If a branch to `target` falls through from one case into another, sees to that.
    pub(super) fn falls_through_to(&mut self, target: BlockId) -> bool {
        let Some(&Switch { first_case, fell, falls_into, .. }) = self.switches.last() else { return false };
        let is_waiting = self.case_of(target, first_case).is_some_and(|index| !self.cases[index].done);
        if !is_waiting || self.enclosing().role != Role::Case || falls_into.is_some() && falls_into != target {
            return false;
        }
        let yes = self.b.boolean(true);
        self.b.store_variable(fell, 0, Value::NONE, yes);
        self.switches.top().falls_into = target;
        true
    }

    #[inline(never)]
    pub(super) fn end_case(&mut self) -> Result<Next> {
        self.constructs.pop();
        self.flow.end(self.b);
        if self.switches.top().is_conditional {
            self.flow.end(self.b);
        }
        self.begin_case()
    }
}
