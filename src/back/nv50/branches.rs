//! Decides what each `If` becomes, once the allocator has added its moves.

use super::isa::{self, Op};
use crate::arena::{Result, Vec};
use crate::back::machine::{Function, Inst, Kind, Traits};
use core::ops::Range;

/// The most instructions, in both arms, that are cheaper to run everywhere than to branch around.
const MAX_PREDICATED: u32 = 6;
/// The most in one arm that are cheaper to run everywhere than the branch from the first arm over the second.
const MAX_SHORT_ARM: u32 = 3;

/// How an `If` ends, unless it needs no branch at all.
#[derive(Clone, Copy, Default, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum Shape {
    /// With a join, if the lanes may part.
    #[default]
    Branching,
    /// Without a join: only copies follow it in its arm, whose own join gathers the lanes.
    Trailing,
    /// Nothing follows it, so each arm ends the program and the lanes need not meet again.
    Final,
}

/// The arms whose instructions have the condition, or its opposite, as their predicate. If that is one arm, it is
/// written before the branch around the other. It may be empty.
#[derive(Clone, Copy, Default, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum Predicated {
    #[default]
    Neither,
    First,
    Second,
    Both,
}

/// How an `If` is encoded. Each of its three markers holds this.
#[derive(Clone, Copy)]
pub struct Plan {
    pub shape: Shape,
    pub predicated: Predicated,
    /// The position of its `Else`.
    pub middle: u32,
}

impl Plan {
    pub fn of(marker: &Inst) -> Self {
        let [shape, predicated] = marker.op.to_le_bytes();
        Self {
            shape: Shape::from_repr(shape).unwrap_or_default(),
            predicated: Predicated::from_repr(predicated).unwrap_or_default(),
            middle: marker.imm,
        }
    }

    /// A marker's predicate lies in its other word.
    fn write_to(self, marker: &mut Inst) {
        (marker.op, marker.imm) = (u16::from_le_bytes([self.shape as u8, self.predicated as u8]), self.middle);
    }
}

/// An `If` that the backward walk is inside.
#[derive(Clone, Copy, Default)]
struct Open {
    middle: u32,
    end: u32,
    /// Its shape, and that of an `If` that would end one of its arms.
    shape: Shape,
    inner_shape: Shape,
}

fn is_predicable(function: &Function, inst: &Inst) -> bool {
    let op = Op::of(inst);
    let has_immediate = || op != Op::Move && function.uses(inst).iter().any(|source| source.bits().is_some());
    let uses_flags = isa::bits_of(inst) & (isa::PREDICATE | isa::WRITES_FLAGS) != 0;
    inst.kind == Kind::Move || inst.kind == Kind::Target && op.takes_predicate() && !uses_flags && !has_immediate()
}

fn arms_to_predicate(function: &Function, arms: [Range<u32>; 2], shape: Shape) -> Predicated {
    let [first, second] = arms.map(|mut arm| {
        let len = arm.len() as u32;
        if len <= MAX_PREDICATED && arm.all(|at| is_predicable(function, &function.insts[at])) { len } else { u32::MAX }
    });
    if first.saturating_add(second) <= MAX_PREDICATED {
        Predicated::Both
    } else if shape == Shape::Final || first.min(second) > MAX_SHORT_ARM {
        Predicated::Neither
    } else if first < second {
        Predicated::First
    } else {
        Predicated::Second
    }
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
                let predicated = arms_to_predicate(function, [at + 1..middle, middle + 1..end], shape);
                for marker in [at, middle, end] {
                    Plan { shape, predicated, middle }.write_to(&mut function.insts[marker]);
                }
                Shape::Branching
            }
            Kind::Move if shape == Shape::Trailing => shape,
            _ => Shape::Branching,
        };
    }
    Ok(())
}
