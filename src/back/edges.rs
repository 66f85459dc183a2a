//! Reads the IR's phis the way the machine form wants them: as the values that leave along a marker's edge.

use crate::arena::{Context, Vec};
use crate::ir::{Op, Value};
use crate::passes::Shader;

/// Follows the live markers of a program, in order.
pub struct Edges<'a> {
    /// For each open loop, how many of its `BreakIf`s have gone by.
    breaks: Vec<'a, u32>,
}

impl<'a> Edges<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self { breaks: Vec::new(cx) }
    }

    /// Each live phi that the edge at `marker` leads to, with its value on that edge. Call it once for each marker.
    pub fn cross<'s>(
        &mut self,
        shader: &'s Shader<'s>,
        marker: Value,
    ) -> impl Iterator<Item = (Value, Value)> + use<'s, 'a> {
        let (program, inst) = (&shader.program, &shader.program[marker]);
        let (join, operand) = match inst.op {
            Op::Else => (Value(inst.imm), 0),
            Op::EndIf => (marker, 1),
            Op::Loop => {
                self.breaks.push(0);
                (marker, 0)
            }
            Op::BreakIf => {
                *self.breaks.top() += 1;
                (Value(program[Value(inst.imm)].imm), *self.breaks.top() - 1)
            }
            Op::EndLoop => {
                self.breaks.pop();
                (Value(inst.imm), 1)
            }
            _ => (marker, 0),
        };
        let value_of = move |phi| program.operands(&program[phi]).get(operand as usize).copied().unwrap_or_default();
        live_phis(shader, join).map(move |phi| (phi, value_of(phi)))
    }
}

/// The live phis that `marker` defines.
pub fn live_phis<'s>(shader: &'s Shader<'s>, marker: Value) -> impl Iterator<Item = Value> + use<'s> {
    shader.program.phis(marker).inspect(|_| _ = shader.cx.spend(1)).filter(|&phi| shader.analysis.is_live(phi))
}
