//! The conditions that are known on the current path: true in their `If`, false in its `Else` and after their `BreakIf`.

use crate::arena::{Context, Vec};
use crate::ir::{Builder, Op, Type, Value};

/// Only the latest conditions are searched, so that deep nesting costs no more.
const MAX_SEARCHED: usize = 12;

pub(super) struct PathConditions<'a>(Vec<'a, (Value, bool)>);

impl<'a> PathConditions<'a> {
    pub(super) fn new(cx: &'a Context<'a>) -> Self {
        Self(Vec::new(cx))
    }

    pub(super) fn len(&self) -> u32 {
        self.0.len()
    }

    pub(super) fn forget_from(&mut self, len: u32) {
        self.0.truncate(len);
    }

    pub(super) fn learn(&mut self, b: &Builder, condition: Value, holds: bool) {
        let inst = &b.program[condition];
        if inst.op == Op::Not {
            self.0.push((inst.args[0], !holds));
        } else if inst.op == if holds { Op::And } else { Op::Or } {
            self.0.extend_from_slice(&[(inst.args[0], holds), (inst.args[1], holds)]);
        }
        self.0.push((condition, holds));
    }

    /// A constant if `value` is a known condition, or else `value`, which may be absent.
    #[inline(never)]
    pub(super) fn apply(&self, b: &mut Builder, value: Value) -> Value {
        if b.program.insts.get(value).is_none_or(|inst| inst.ty() != Type::Bool || inst.op == Op::Const) {
            return value;
        }
        for &(known, holds) in self.0.iter().rev().take(MAX_SEARCHED) {
            if known == value || b.program.are_opposite(known, value) {
                return b.boolean(holds == (known == value));
            }
        }
        value
    }
}
