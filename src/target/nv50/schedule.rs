//! Decides what each `If` becomes, once the allocator has added its moves. The hardware interlocks, so there are no
//! hazards to settle; the only reordering is that of [`pairs`](super::encode), as the code is written.

use super::isa::{self, Op};
use crate::arena::{Result, Vec};
use crate::machine::{Function, Inst, Kind};

/// The most instructions, in both arms, that are cheaper to run everywhere than to branch around.
const MAX_PREDICATED: u32 = 6;

/// How an `If` is encoded. Its three markers have this as their op.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// Branches, and a join if the lanes may part.
    Branching,
    /// Nothing follows it, so each arm ends the program and the lanes need not meet again.
    Final,
    /// No branch: each instruction has the condition, or its opposite, as its predicate.
    Predicated,
}

impl Shape {
    pub fn of(marker: &Inst) -> Self {
        [Self::Branching, Self::Final].get(usize::from(marker.op)).copied().unwrap_or(Self::Predicated)
    }
}

/// An `If` that the backward walk is inside.
#[derive(Clone, Copy, Default)]
struct Open {
    middle: u32,
    end: u32,
    is_final: bool,
}

fn is_predicable(function: &Function, inst: &Inst) -> bool {
    let op = Op::of(inst);
    let has_immediate = || op != Op::Move && function.uses(inst).iter().any(|source| source.bits().is_some());
    let uses_flags = isa::bits_of(inst) & (isa::PREDICATE | isa::WRITES_FLAGS) != 0;
    inst.kind == Kind::Move || inst.kind == Kind::Target && op.takes_predicate() && !uses_flags && !has_immediate()
}

#[inline(never)]
pub fn shape_branches(function: &mut Function) -> Result {
    function.cx.spend(function.insts.len())?;
    let (mut open, mut is_final) = (Vec::<Open>::new(function.cx), true);
    // The last instruction is the exit.
    for at in function.insts.keys().rev().skip(1) {
        match function.insts[at].kind {
            Kind::EndIf => _ = open.push(Open { middle: at, end: at, is_final }),
            Kind::Else => (open.top().middle, is_final) = (at, open.top().is_final),
            Kind::If => {
                let construct = open.pop().unwrap_or_default();
                let mut arms = (at + 1..construct.end).filter(|&position| position != construct.middle);
                let is_short = construct.end.wrapping_sub(at) <= MAX_PREDICATED + 2;
                let shape = match construct.is_final {
                    _ if is_short && arms.all(|at| is_predicable(function, &function.insts[at])) => Shape::Predicated,
                    true => Shape::Final,
                    false => Shape::Branching,
                };
                for marker in [at, construct.middle, construct.end] {
                    function.insts[marker].op = shape as u16;
                }
                is_final = false;
            }
            _ => is_final = false,
        }
    }
    Ok(())
}
