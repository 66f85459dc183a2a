//! The vertices that the invocations of a geometry shader emit.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};

use super::stage;
use crate::ir::{Inst, Interface, IoAddress, Op};
use crate::sim::case::{Emitted, Outcome};

/// A vertex's words, by packed [`IoAddress`].
type Words = BTreeMap<u32, u32>;

#[derive(Default, Hash)]
pub(super) struct Invocation {
    next: Words,
    is_in_strip: bool,
    /// Each with whether it starts a strip.
    vertices: Vec<(bool, Words)>,
}

impl Invocation {
    /// `operand` is the instruction's first.
    pub fn execute(&mut self, interface: &Interface, inst: &Inst, operand: u32) -> Result<()> {
        match inst.op {
            Op::Output => ensure!(self.next.insert(inst.io().pack(), operand).is_none(), "the output is written twice"),
            Op::EmitVertex => {
                ensure!(operand as usize == self.vertices.len(), "vertex {} is called {operand}", self.vertices.len());
                ensure!(operand < interface.geometry.max_vertices.into(), "the vertex is past the declared maximum");
                let was_in_strip = std::mem::replace(&mut self.is_in_strip, interface.geometry.output_corners > 1);
                self.vertices.push((!was_in_strip, std::mem::take(&mut self.next)));
            }
            Op::EndPrimitive => self.is_in_strip = false,
            op => bail!("only back ends run {op:?}"),
        }
        Ok(())
    }

    pub fn collect(&self, interface: &Interface, outcome: &mut Outcome) {
        for (new_strip, words) in &self.vertices {
            let mut vertex = Outcome::default();
            for (&address, &word) in words.iter().rev() {
                stage::record_output(interface, IoAddress::unpack(address), 0, word, &mut vertex);
            }
            outcome.emitted.push(Emitted { new_strip: *new_strip, vertex });
        }
    }
}
