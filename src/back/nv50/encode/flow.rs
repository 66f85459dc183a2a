//! Branches and loops. The warp's stack is used only where lanes may part: `joinat` and `join` around an `If`, and
//! `breakaddr` and `break` for a loop. Where they all go one way, plain branches serve.

use super::super::branches::{Plan, Predicated, Shape};
use super::super::isa::{self, Op};
use super::super::relocate;
use super::Encoder;
use crate::back::machine::{Inst, Kind, Traits};

/// A `joinat`, and the lanes that wait at a divergent branch.
pub const DIVERGENT_BRANCH_ENTRIES: u32 = 2;

#[derive(Clone, Copy, Default)]
pub struct Construct {
    /// The `joinat` or `breakaddr`, if lanes may part.
    push: Option<u32>,
    /// For an `If`, the branch that waits for the next arm or the end.
    branch: Option<u32>,
    /// For a loop: its first unit, and where its entries of `exits` start.
    start: u32,
    first_exit: u32,
    outer_depth: u32,
}

impl Encoder<'_, '_> {
    /// Writes an instruction whose target comes later.
    pub(super) fn jump(&mut self, op: Op, predicate: u64) -> u32 {
        let unit = self.control(op, predicate);
        self.out.relocations.push(unit * 8);
        unit
    }

    fn aim(&mut self, jump: u32, target: u32) {
        self.out.code.units[jump] = relocate::moved(self.out.code.units[jump], target.wrapping_mul(8));
    }

    /// Makes the next instruction the target of `jump`.
    pub(super) fn land(&mut self, jump: Option<u32>) {
        if let Some(jump) = jump {
            let here = self.label();
            self.aim(jump, here);
        }
    }

    pub(super) fn need_stack(&mut self, entries: u32) {
        self.out.stack_entries = self.out.stack_entries.max(self.stack_depth + entries);
    }

    fn enter(&mut self, construct: Construct, entries: u32) {
        self.open.push(Construct { outer_depth: self.stack_depth, ..construct });
        self.need_stack(entries);
        self.stack_depth += entries;
    }

    fn leave(&mut self) -> Construct {
        let construct = self.open.pop().unwrap_or_default();
        self.stack_depth = construct.outer_depth;
        construct
    }

    #[inline(never)]
    pub(super) fn cross(&mut self, at: u32, marker: &Inst) {
        let (predicate, is_divergent) = (isa::bits_of(marker) & isa::PREDICATE, marker.is(Traits::DIVERGENT));
        let Plan { shape, predicated, middle } = Plan::of(marker);
        match (marker.kind, predicated) {
            (Kind::Loop, _) => {
                let push = is_divergent.then(|| self.jump(Op::PushBreak, 0));
                let (start, first_exit) = (self.label(), self.exits.len());
                self.enter(Construct { push, start, first_exit, ..Construct::default() }, is_divergent.into());
            }
            (Kind::BreakIf, _) => self.leave_loop(at, predicate),
            (Kind::EndLoop, _) => self.end_loop(at, predicate),

            (Kind::If, Predicated::Both | Predicated::First) => {
                (self.predicate, self.arm_predicate) = (predicate, predicate)
            }
            (Kind::Else, Predicated::Both) => self.predicate = isa::opposite(self.arm_predicate),
            (_, Predicated::Both) => self.predicate = 0,
            (Kind::Else, Predicated::First) => {
                self.predicate = 0;
                self.skip_arm(self.arm_predicate, shape, is_divergent);
            }
            (Kind::If, Predicated::Second) => {
                self.predicate = isa::opposite(predicate);
                let insts = &self.function.insts;
                for inner in (middle + 1..insts.len()).take_while(|&inner| !insts[inner].kind.is_marker()) {
                    self.at = inner;
                    self.add(&insts[inner]);
                }
                self.at = at;
                self.predicate = 0;
                self.skip_arm(isa::opposite(predicate), shape, is_divergent);
            }
            (Kind::Else, Predicated::Second) => self.is_arm_written = true,

            (Kind::If, Predicated::Neither) => self.skip_arm(isa::opposite(predicate), shape, is_divergent),
            (Kind::Else, Predicated::Neither) if shape == Shape::Final => {
                self.exit();
                let branch = self.open.top().branch.take();
                self.land(branch);
            }
            (Kind::Else, Predicated::Neither) => {
                let over = self.jump(Op::Branch, 0);
                let branch = self.open.top().branch.replace(over);
                self.land(branch);
            }
            _ => {
                self.is_arm_written = false;
                if shape == Shape::Final {
                    self.exit();
                }
                let Construct { push, branch, .. } = self.leave();
                self.land(branch);
                self.land(push);
                self.is_joining |= push.is_some();
            }
        }
    }

    /// Branches around the arm that follows, where `predicate` holds.
    fn skip_arm(&mut self, predicate: u64, shape: Shape, is_divergent: bool) {
        let push = (is_divergent && shape == Shape::Branching).then(|| self.jump(Op::PushJoin, 0));
        let branch = Some(self.jump(Op::Branch, predicate));
        self.enter(
            Construct { push, branch, ..Construct::default() },
            u32::from(is_divergent) + u32::from(push.is_some()),
        );
    }

    /// Whether the `BreakIf` at `at` ends a loop without a stack entry, so that one branch back does for both.
    fn closes_loop(&mut self, at: u32) -> bool {
        let kinds = [at, at.wrapping_add(1)].map(|at| self.function.insts.get(at).map(|inst| inst.kind));
        kinds == [Some(Kind::BreakIf), Some(Kind::EndLoop)] && self.open.top().push.is_none()
    }

    fn leave_loop(&mut self, at: u32, predicate: u64) {
        if self.open.top().push.is_some() {
            self.control(Op::Break, predicate);
        } else if !self.closes_loop(at) {
            let exit = self.jump(Op::Branch, predicate);
            self.exits.push(exit);
        }
    }

    fn end_loop(&mut self, at: u32, mut repeats: u64) {
        if self.closes_loop(at.wrapping_sub(1)) {
            repeats = isa::opposite(isa::bits_of(&self.function.insts[at - 1]));
        }
        let Construct { push, start, first_exit, .. } = self.leave();
        if repeats != isa::opposite(0) {
            let back = self.jump(Op::Branch, repeats);
            self.aim(back, start);
        }
        self.land(push);
        while self.exits.len() > first_exit {
            let exit = self.exits.pop();
            self.land(exit);
        }
    }
}
