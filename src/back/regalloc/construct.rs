//! The `If`s and loops of a function, and the edges that lead to their phis.

use super::MAX_FILES;
use crate::arena::Fixed;
use crate::back::machine::{Function, Inst, Kind};
use core::ops::Range;

/// An `If` or a loop. Constructs are numbered in the order in which they open.
#[derive(Clone, Copy, Default)]
pub(super) struct Construct {
    /// The positions of its first and last marker.
    pub start: u32,
    pub end: u32,
    /// The position of its `Else`, or of its `EndLoop`.
    pub first_arm_end: u32,
    /// How many `BreakIf`s it has.
    pub exits: u32,
    /// The head of a chain of links. For an `If`, the outer values that die in the second arm; for a loop, those that
    /// die at its end.
    pub dying: u32,
    /// The run of units that its widest instruction needs.
    pub widest: Fixed<u16, MAX_FILES>,
}

impl Construct {
    /// The edge that leaves `marker`, which is one of this construct's. An `If` has an empty one.
    pub fn edge_from(&self, function: &Function, marker: &Inst) -> Edge {
        let phis = match marker.kind {
            Kind::Else | Kind::BreakIf => function.insts[self.end].defs(),
            Kind::EndLoop => function.insts[self.start].defs(),
            _ => marker.defs(),
        };
        Edge { phis, first_value: marker.uses().start }
    }

    /// The edges from the two arms of an `If`.
    pub fn arms(&self, function: &Function) -> [Edge; 2] {
        [self.first_arm_end, self.end].map(|at| self.edge_from(function, &function.insts[at]))
    }
}

/// The operands of one edge. Its values are in the order of the phis.
pub(super) struct Edge {
    pub phis: Range<u32>,
    first_value: u32,
}

impl Edge {
    pub fn value_for(&self, phi: u32) -> u32 {
        self.first_value + (phi - self.phis.start)
    }

    pub fn phi_for(&self, value: u32) -> u32 {
        self.phis.start + (value - self.first_value)
    }

    pub fn values(&self) -> Range<u32> {
        self.first_value..self.value_for(self.phis.end)
    }
}
