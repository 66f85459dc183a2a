//! Where selection stands: the open constructs, and the operands that the next marker gathers.

use super::cache::Entry;
use crate::arena::Vec;
use crate::back::machine::{Constraints, Function, Inst, Kind, Operand, Traits};
use crate::ir::Value;
use crate::passes::Shader;

/// An open arm or loop. What is defined in it dominates the rest of it, and nothing else.
#[derive(Clone, Copy, Default)]
pub(super) struct Scope {
    /// The position of the marker that began it.
    pub start: u32,
    /// How many of the IR's `BreakIf`s have gone by in it.
    breaks: u32,
}

pub struct Walk<'a, 's, R> {
    pub(super) shader: &'s Shader<'a>,
    /// The IR instruction being selected.
    pub at: Value,
    pub(super) scopes: Vec<'a, Scope>,
    /// The position of the last marker.
    pub block_start: u32,
    /// The next marker's operands.
    uses: Vec<'a, Operand>,
    phis: Vec<'a, Operand>,
    pub(super) cache: Vec<'a, Entry<R>>,
}

impl<'a, 's, R: Copy + Default> Walk<'a, 's, R> {
    pub fn new(shader: &'s Shader<'a>) -> Self {
        let (cx, at) = (shader.cx, Value(0));
        Self {
            shader,
            at,
            scopes: Vec::new(cx),
            block_start: 0,
            uses: Vec::new(cx),
            phis: Vec::new(cx),
            cache: Vec::new(cx),
        }
    }

    /// The position of the marker that began the innermost arm or loop.
    pub fn scope_start(&self) -> u32 {
        self.scopes.last().map_or(0, |scope| scope.start)
    }

    /// A marker takes its edge's values first, and then its conditions.
    pub fn add_edge(&mut self, source: Operand) {
        self.uses.push(source.with(Constraints::EDGE));
    }

    pub fn add_condition(&mut self, condition: Operand) {
        self.uses.push(condition);
    }

    pub(super) fn add_phi(&mut self, phi: Operand) -> Operand {
        self.phis.push(phi.with(Constraints::EDGE));
        phi
    }

    /// Appends `marker` with the operands that were added, and enters or leaves its scope.
    pub fn push_marker(&mut self, function: &mut Function, mut marker: Inst, is_divergent: bool) {
        marker.traits.set(Traits::DIVERGENT, is_divergent);
        self.block_start = function.push(marker, &self.phis, &self.uses);
        self.phis.clear();
        self.uses.clear();
        if marker.kind.ends_scope() {
            self.scopes.pop();
        }
        if marker.kind.begins_scope() {
            self.scopes.push(Scope { start: self.block_start, breaks: 0 });
        }
    }

    /// Each live phi that the edge at the current marker leads to, with its value on that edge.
    pub(super) fn edge(&mut self, kind: Kind) -> impl Iterator<Item = (Value, Value)> + use<'a, 's, R> {
        let (program, marker) = (&self.shader.program, &self.shader.program[self.at]);
        let (join, operand) = match kind {
            Kind::Else => (marker.arm_end(), 0),
            Kind::EndIf => (self.at, 1),
            Kind::BreakIf => {
                let breaks = &mut self.scopes.top().breaks;
                *breaks += 1;
                (program[marker.opening()].arm_end(), *breaks - 1)
            }
            Kind::EndLoop => (marker.opening(), 1),
            _ => (self.at, 0),
        };
        let value_of = move |phi| program.operands(&program[phi]).get(operand as usize).copied().unwrap_or_default();
        live_phis(self.shader, join).map(move |phi| (phi, value_of(phi)))
    }
}

/// The live phis that `marker` defines.
pub fn live_phis<'s>(shader: &'s Shader<'s>, marker: Value) -> impl Iterator<Item = Value> + use<'s> {
    shader.program.phis(marker).inspect(|_| _ = shader.cx.spend(1)).filter(|&phi| shader.analysis.is_live(phi))
}
