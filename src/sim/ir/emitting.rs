//! The vertices that the invocations of a geometry shader emit.

use anyhow::{Result, bail, ensure};

use super::feedback::Words;
use super::stage;
use crate::api::MAX_VERTEX_STREAMS;
use crate::ir::{Inst, Interface, IoAddress, Op};
use crate::sim::case::{Emitted, Outcome};
use crate::sim::machine::assemble_strips;

#[derive(Default, Hash)]
pub(super) struct Invocation {
    next: Words,
    streams: [Stream; MAX_VERTEX_STREAMS as usize],
}

#[derive(Default, Hash)]
struct Stream {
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
                let emitted: usize = self.streams.iter().map(|stream| stream.vertices.len()).sum();
                ensure!(emitted < interface.geometry.max_vertices.into(), "the vertex is past the declared maximum");
                let Stream { is_in_strip, vertices } = &mut self.streams[inst.stream() as usize];
                ensure!(operand as usize == vertices.len(), "vertex {} is called {operand}", vertices.len());
                let was_in_strip = std::mem::replace(is_in_strip, interface.geometry.output_corners > 1);
                vertices.push((!was_in_strip, std::mem::take(&mut self.next)));
            }
            Op::EndPrimitive => self.streams[inst.stream() as usize].is_in_strip = false,
            op => bail!("only back ends run {op:?}"),
        }
        Ok(())
    }

    /// The vertices of stream 0, which go to the rasteriser.
    pub fn collect(&self, interface: &Interface, outcome: &mut Outcome) {
        for (new_strip, words) in &self.streams[0].vertices {
            let mut vertex = Outcome::default();
            for (&address, &word) in words.iter().rev() {
                stage::record_output(interface, IoAddress::unpack(address), 0, word, &mut vertex);
            }
            outcome.emitted.push(Emitted { new_strip: *new_strip, vertex });
        }
    }

    /// Each with its stream.
    pub fn primitives(&self, corners: usize) -> impl Iterator<Item = (u32, Vec<&Words>)> {
        (0..).zip(&self.streams).flat_map(move |(number, stream)| {
            let vertices = stream.vertices.iter().map(|(starts_strip, words)| (*starts_strip, words));
            assemble_strips(vertices, corners).into_iter().map(move |primitive| (number, primitive))
        })
    }
}
