//! The geometry stage of an a6xx. It has no instruction that emits: each invocation runs once for every vertex that it
//! may put out, and each of those threads ends with that one vertex in its registers, or is killed.

use anyhow::{Context, Result, ensure};

use super::bindings::Bindings;
use super::chain::{Chained, Header, LOCAL_STORAGE_BYTES, Link, Part, Primitive, WAVE_THREADS};
use super::isa::Reg;
use super::{Shader, Thread};

// In a vertex's flags.
const STREAM: u32 = 0b11;
const STARTS_STRIP: u32 = 0b100;

/// The launch state of a geometry shader.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    pub link: Link,
    /// The local storage that one primitive takes.
    pub primitive_bytes: u32,
    pub invocations: u32,
    pub max_vertices: u32,
    pub has_points: bool,
    /// Where a thread leaves its vertex's flags.
    pub flags: Reg,
}

/// What the chip knows of a vertex that was put out.
#[derive(Clone, Copy, Debug)]
pub struct Emission {
    /// The input, by its place in the list.
    pub primitive: usize,
    pub stream: u32,
    pub starts_strip: bool,
}

/// A wave whose vertices are shaded.
pub struct GeometryWave {
    chained: Chained,
    /// For each lane that runs the geometry shader: the input's place in the list, and which vertex is the lane's.
    threads: Vec<Option<(usize, u32)>>,
}

impl Geometry {
    /// Runs the stage before. A wave takes primitives while it has threads and storage for them. One with more threads
    /// than are left goes on in the next wave, which shades its vertices again.
    pub fn shade_inputs(
        &self,
        shader: &Shader,
        primitives: &[Primitive],
        resources: &mut dyn Bindings,
    ) -> Result<Vec<GeometryWave>> {
        ensure!(self.primitive_bytes <= LOCAL_STORAGE_BYTES, "a primitive does not fit in the local storage");
        let (threads, mut waves) = (self.invocations * self.max_vertices, Vec::new());
        // The primitive that is next, and the first of its threads that has no lane yet.
        let (mut number, mut first) = (0, 0);
        while number < primitives.len() {
            let (mut parts, mut lanes, mut held) = (Vec::new(), Vec::new(), 0);
            while let Some(primitive) = primitives.get(number) {
                let (room, vertices) = (WAVE_THREADS - parts.len() as u32, primitive.vertices.len() as u32);
                if room < vertices || (held + 1) * self.primitive_bytes > LOCAL_STORAGE_BYTES {
                    break;
                }
                let taken = room.min(threads - first);
                for vertex in 0..taken.max(vertices) {
                    let (thread, runs_second) = ((first + vertex) % threads, vertex < taken);
                    let (invocation, output) = (thread / self.max_vertices, thread % self.max_vertices);
                    let header = Header { primitive: held, vertex, invocation, output: Some(output) };
                    parts.push(Part { header, primitive, place: None, runs_second });
                    lanes.push(runs_second.then_some((number, output)));
                }
                (held, first) = (held + 1, (first + taken) % threads);
                number += usize::from(first == 0);
            }
            let chained = self.link.run_first(shader, &parts, held * self.primitive_bytes, resources)?;
            waves.push(GeometryWave { chained, threads: lanes });
        }
        Ok(waves)
    }

    /// Runs the geometry shader, and has `read` take each vertex from its thread.
    pub fn emit<T>(
        &self,
        shader: &Shader,
        waves: Vec<GeometryWave>,
        resources: &mut dyn Bindings,
        mut read: impl FnMut(&mut Thread) -> Result<T>,
    ) -> Result<Vec<(Emission, T)>> {
        let (mut all, mut emitted) = (Vec::<(Emission, T)>::new(), 0);
        for GeometryWave { chained, threads } in waves {
            let mut thread = chained.run_second(shader, true, resources)?;
            for (lane, (primitive, output)) in threads.iter().enumerate().filter_map(|(at, it)| Some((at, (*it)?))) {
                if output == 0 {
                    emitted = 0;
                }
                if thread.at(lane).is_killed() {
                    continue;
                }
                ensure!(output == emitted, "an invocation puts out vertex {output}, and not vertex {emitted}");
                emitted += 1;
                let flags = thread.output(self.flags).context("a vertex's flags")?;
                ensure!(flags & !(STREAM | STARTS_STRIP) == 0, "a vertex's flags are {flags:#x}");
                let (stream, starts_strip) = (flags & STREAM, self.has_points || flags & STARTS_STRIP != 0);
                let goes_on = output != 0 && all.last().is_some_and(|(last, _)| last.stream == stream);
                ensure!(starts_strip || goes_on, "a strip goes on from another invocation or stream");
                all.push((Emission { primitive, stream, starts_strip }, read(&mut thread)?));
            }
        }
        Ok(all)
    }
}
