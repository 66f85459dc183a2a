//! Decides what each `If` becomes, once the allocator has added its moves.

use super::isa::{self, Op};
use crate::arena::{Result, Vec};
use crate::back::machine::{Function, Inst, Kind, Traits};

/// The most instructions, in both arms, that are cheaper to run everywhere than to branch around.
const MAX_PREDICATED: u32 = 6;

/// How an `If` is encoded. Its three markers have this as their op.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Shape {
    /// Branches, and a join if the lanes may part.
    #[default]
    Branching,
    /// Branches without a join: only copies follow it in its arm, whose own join gathers the lanes.
    Trailing,
    /// Nothing follows it, so each arm ends the program and the lanes need not meet again.
    Final,
    /// No branch: each instruction has the condition, or its opposite, as its predicate.
    Predicated,
}

impl Shape {
    pub fn of(marker: &Inst) -> Self {
        [Self::Branching, Self::Trailing, Self::Final].get(usize::from(marker.op)).copied().unwrap_or(Self::Predicated)
    }
}

/// An `If` that the backward walk is inside.
#[derive(Clone, Copy, Default)]
struct Open {
    middle: u32,
    end: u32,
    /// Its shape, unless it is predicated; and the same for an `If` that would end one of its arms.
    shape: Shape,
    inner_shape: Shape,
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
    // The shape of an `If` that would end where the walk is.
    let (mut open, mut shape) = (Vec::<Open>::new(function.cx), Shape::Final);
    // The last instruction is the exit.
    for at in function.insts.keys().rev().skip(1) {
        let inst = &function.insts[at];
        shape = match inst.kind {
            Kind::EndIf => {
                let joins = shape == Shape::Branching && inst.is(Traits::DIVERGENT);
                let inner_shape = if joins { Shape::Trailing } else { shape };
                open.push(Open { middle: at, end: at, shape, inner_shape });
                inner_shape
            }
            Kind::Else => {
                open.top().middle = at;
                open.top().inner_shape
            }
            Kind::If => {
                let Open { middle, end, shape, .. } = open.pop().unwrap_or_default();
                let mut arms = (at + 1..end).filter(|&position| position != middle);
                let is_predicated = end.wrapping_sub(at) <= MAX_PREDICATED + 2
                    && arms.all(|at| is_predicable(function, &function.insts[at]));
                for marker in [at, middle, end] {
                    function.insts[marker].op = if is_predicated { Shape::Predicated } else { shape } as u16;
                }
                Shape::Branching
            }
            Kind::Move if shape == Shape::Trailing => shape,
            _ => Shape::Branching,
        };
    }
    Ok(())
}
