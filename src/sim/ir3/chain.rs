//! Two stages in one wave, on an a6xx: a vertex or evaluation shader, and the control or geometry shader that reads it.
//!
//! Each thread has a part in both. The first stage runs in those that have a vertex, and leaves its outputs in the
//! wave's local storage. `chmask` then wakes the threads of the second stage, and `chsh` starts its code. The chip
//! delivers the header and the ids once, so the second stage finds in their registers whatever the first left there.

use anyhow::{Context, Result, ensure};

use super::bindings::Bindings;
use super::control::Control;
use super::isa::Reg;
use super::registers::Lanes;
use super::resources::Scratch;
use super::stages::{Inputs, Preloader};
use super::wave::{Core, Stop};
use super::{Shader, Thread};

pub const WAVE_THREADS: u32 = 64;
/// The most local storage that a wave can have.
pub const LOCAL_STORAGE_BYTES: u32 = 16 << 10;

/// A patch, or a geometry shader's input.
#[derive(Clone, Debug, Default)]
pub struct Primitive {
    pub id: u32,
    pub vertices: Vec<Inputs>,
}

/// The registers of the values that every thread gets.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub header: Reg,
    pub primitive_id: Option<Reg>,
    /// `PC_xS_OUT_CNTL.PRIMITIVE_ID` of the second stage. Without it, that stage finds no id.
    pub passes_primitive_id: bool,
}

/// The word that tells a thread its part.
#[derive(Clone, Copy, Default)]
pub(super) struct Header {
    /// Among those of the wave.
    pub primitive: u32,
    pub vertex: u32,
    pub invocation: u32,
    /// Which of its invocation's vertices a thread of a geometry shader puts out.
    pub output: Option<u32>,
}

impl Header {
    /// Mesa masks each field, so the bits above are junk.
    fn word(self, poison: u32) -> u32 {
        let high = self.output.map_or(poison >> 16, |output| poison >> 26 << 10 | output);
        self.primitive | (self.vertex % 32) << 6 | self.invocation << 11 | high << 16
    }
}

/// One thread's part in both stages.
pub(super) struct Part<'a> {
    pub header: Header,
    pub primitive: &'a Primitive,
    /// A patch's place in the buffers, and the register for it.
    pub place: Option<(Reg, u32)>,
    pub runs_second: bool,
}

/// A wave between its two stages.
pub struct Chained {
    /// What each thread has in the registers that are passed on.
    passed: Vec<Inputs>,
    running: Lanes,
    storage: Scratch,
}

fn lanes_where(parts: &[Part], holds: impl Fn(&Part) -> bool) -> Lanes {
    parts.iter().enumerate().filter(|(_, part)| holds(part)).map(|(lane, _)| 1 << lane).sum()
}

impl Link {
    pub(super) fn run_first(
        &self,
        shader: &Shader,
        parts: &[Part],
        storage_bytes: u32,
        resources: &mut dyn Bindings,
    ) -> Result<Chained> {
        let poison = shader.poison;
        let delivered = |part: &Part| {
            let id = self.primitive_id.map(|register| (register, part.primitive.id));
            [(self.header, part.header.word(poison))].into_iter().chain(part.place).chain(id).collect::<Inputs>()
        };
        let vertex = |part: &Part| part.primitive.vertices.get(part.header.vertex as usize).cloned();
        let no_vertex: Inputs =
            parts[0].primitive.vertices[0].iter().map(|&(register, _)| (register, poison)).collect();
        let inputs = |part| [delivered(part), vertex(part).unwrap_or_else(|| no_vertex.clone())].concat();
        let mut wave = Preloader::with_inputs(shader, &parts.iter().map(inputs).collect::<Vec<_>>())?;
        wave.control = Control::new(lanes_where(parts, |part| vertex(part).is_some()), shader.branch_stack as usize);

        let storage = Scratch::new("local", storage_bytes, 1, poison);
        let mut core = Core { local_storage: Some(storage), ..Core::before_rasteriser(shader, resources) };
        ensure!(wave.run(&shader.load()?, &mut core)? == Stop::Chain, "the shader does not chain to the next stage");

        let (mut thread, mut passed) = (Thread::first_of(wave), Vec::new());
        for (lane, part) in parts.iter().enumerate() {
            let left = |(register, _): (Reg, u32)| {
                let is_lost = Some(register) == self.primitive_id && !self.passes_primitive_id;
                Ok((register, if is_lost { poison } else { thread.at(lane).output(register)? }))
            };
            passed.push(delivered(part).into_iter().map(left).collect::<Result<_>>()?);
        }
        let storage = core.local_storage.context("the wave has lost its local storage")?;
        Ok(Chained { passed, running: lanes_where(parts, |part| part.runs_second), storage })
    }
}

impl Chained {
    /// `may_kill`: it is a geometry shader, whose threads without a vertex to put out end so.
    pub(super) fn run_second(
        mut self,
        shader: &Shader,
        may_kill: bool,
        resources: &mut dyn Bindings,
    ) -> Result<Thread> {
        let program = shader.load()?;
        let waits = program.first().is_some_and(|first| first.ss && first.sy);
        ensure!(waits, "missing (ss) or (sy) on the first instruction, for what the stage before has in flight");
        // A stage that does not use a value need have no register for it.
        self.passed.iter_mut().for_each(|own| own.retain(|&(register, _)| shader.footprint.cell(register).is_ok()));
        let mut wave = Preloader::with_inputs(shader, &self.passed)?;
        wave.control = Control::new(self.running, shader.branch_stack as usize);
        let core = Core { local_storage: Some(self.storage), may_kill, ..Core::before_rasteriser(shader, resources) };
        Thread::finish(wave, &program, core)
    }
}
