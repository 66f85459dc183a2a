//! Which arm each instruction stands in. An arm is named by its `If`, `Else` or `Loop`; the top level is `NONE`.

use crate::arena::{Context, Result, Table};
use crate::ir::{Op, Program, Value};

pub(super) struct Nesting<'a>(Table<'a, Value, Value>);

impl<'a> Nesting<'a> {
    pub(super) fn new(cx: &'a Context<'a>, program: &Program) -> Result<Self> {
        let mut arms = Table::new(cx);
        if program.has_control_flow() {
            arms.resize(program.insts.len(), Value::NONE);
        }
        let mut open = Value::NONE;
        for at in arms.keys() {
            cx.spend(1)?;
            let op = program[at].op;
            if matches!(op, Op::Else | Op::EndIf | Op::EndLoop) {
                open = arms[open];
            }
            arms[at] = open;
            if matches!(op, Op::If | Op::Else | Op::Loop) {
                open = at;
            }
        }
        Ok(Self(arms))
    }

    /// The markers that open and close an arm stand outside it.
    #[inline]
    pub(super) fn arm(&self, at: Value) -> Value {
        self.0.get(at).copied().unwrap_or_default()
    }

    /// The arms around `at`, innermost first.
    pub(super) fn arms(&self, at: Value) -> impl Iterator<Item = Value> {
        core::iter::successors(Some(self.arm(at)), |&arm| Some(self.arm(arm))).take_while(|arm| arm.is_some())
    }
}

/// The `If` or `Loop` to which an arm belongs.
pub(super) fn opening(program: &Program, arm: Value) -> Value {
    if program[arm].op == Op::Else { program[program[arm].arm_end()].opening() } else { arm }
}
