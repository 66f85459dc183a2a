//! Executes the waves of one workgroup.
//!
//! Every instruction takes effect at once. What is asynchronous on the hardware is checked instead of imitated:
//! `waits` fails on any use of a result that could still be in flight, and `hazards` on any forbidden sequence.

mod access;
mod clock;
mod estimate;
pub mod exports;
mod float_mode;
mod hazards;
mod image;
mod scalar;
mod vector;
mod waits;
mod wave;

use hashbrown::{HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};

use super::isa::{Body, FIRST_VGPR, Instruction, Registers};
use super::program::place;
use super::{Chip, Memory, Program};
use crate::sim::machine::Cycles;
use crate::sim::probe;
use crate::sim::watchdog::{Runaway, Watchdog};
pub use estimate::Estimate;
use exports::ExportRules;
pub use image::Textures;
pub use wave::{Wave, lanes};

/// What the launch state grants to each wave and group.
#[derive(Clone, Copy)]
pub struct Setup {
    pub code_address: u64,
    pub vgprs: u32,
    /// These follow the others. Each has 32 lanes, which both halves of a wave64 see.
    pub shared_vgprs: u32,
    /// How many such waves a SIMD holds.
    pub resident_waves: u32,
    /// The MODE register.
    pub mode: u32,
    /// Loads with and without a sampler return in one order.
    pub memory_ordered: bool,
    /// The waves of a group may be on two compute units, which do not share a cache.
    pub wgp_mode: bool,
    pub lds_bytes: u32,
    pub scratch_bytes_per_lane: u32,
    pub scratch_ring_bytes: u64,
    pub exports: ExportRules,
    pub poison: u32,
}

/// What the launches on a GPU have used, and may still use.
pub struct Meter {
    /// The instructions that may still run, over all waves, before the launch is a [`Runaway`].
    pub steps_left: u64,
    /// What the waves that have ended took.
    pub cycles: Cycles,
    /// For each instruction of the program, whether it has run with any lane active.
    pub executed: Vec<bool>,
}

/// P10, P20 and P0 for each channel of each attribute of a primitive.
pub type Attributes = Vec<[[u32; 3]; 4]>;

/// What the waves of a workgroup share.
pub struct Group<'a> {
    program: &'a Program,
    setup: &'a Setup,
    memory: &'a mut Memory,
    textures: &'a mut Textures,
    meter: &'a mut Meter,
    lds: Vec<u8>,
    has_several_waves: bool,
    /// Words whose stores were still in flight at the last barrier, with the wave that stored each.
    unsettled: HashMap<access::Place, usize>,
    /// Where the last store that needs a wait was an atomic's. Another atomic may pass that.
    tallies: HashSet<access::Place>,
    /// For a pixel wave: the value that M0 must hold to interpolate, and the attributes of each quad.
    pub primitives: Option<(u32, Vec<Attributes>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Continue,
    Barrier,
    End,
}

impl<'a> Group<'a> {
    pub fn new(
        program: &'a Program,
        setup: &'a Setup,
        memory: &'a mut Memory,
        textures: &'a mut Textures,
        meter: &'a mut Meter,
    ) -> Self {
        let (lds, (unsettled, tallies)) = (poisoned(setup.poison, setup.lds_bytes), Default::default());
        meter.executed.resize(program.instructions.len(), false);
        Group {
            program,
            setup,
            memory,
            textures,
            meter,
            lds,
            has_several_waves: false,
            unsettled,
            tallies,
            primitives: None,
        }
    }

    /// Runs each wave up to its next barrier in turn, until all have ended. A wave that has ended holds up no barrier.
    pub fn run(&mut self, waves: &mut [Wave]) -> Result<()> {
        self.has_several_waves = waves.len() > 1;
        if probe::watches(|subject| subject.code == self.program.code) {
            waves.iter_mut().for_each(|wave| wave.followed = probe::claim(0, wave.launched.into()));
        }
        let mut running: Vec<_> = waves.iter_mut().collect();
        while !running.is_empty() {
            let mut waiting = Vec::new();
            for wave in running {
                if self.run_wave(wave)? == Flow::Barrier {
                    waiting.push(wave);
                }
            }
            self.unsettled.clear();
            for wave in &waiting {
                self.unsettled.extend(wave.waits.stores_in_flight().map(|place| (place, wave.index)));
            }
            running = waiting;
        }
        Ok(())
    }

    fn run_wave(&mut self, wave: &mut Wave) -> Result<Flow> {
        let mut watchdog = Watchdog::default();
        loop {
            let Some(instruction) = self.program.instructions.get(wave.next) else {
                bail!("the code runs off its end")
            };
            self.meter.steps_left =
                self.meter.steps_left.checked_sub(1).ok_or(Runaway::OverLimit).with_context(|| place(instruction))?;
            self.meter.executed[wave.next] |= wave.exec() != 0;
            wave.next += 1;
            let flow = match wave.followed {
                Some(lane) => self.step_followed(wave, instruction, lane),
                None => self.step(wave, instruction),
            };
            match flow.with_context(|| place(instruction))? {
                Flow::Continue => {
                    let state = (&wave.sgprs, &wave.vgprs, wave.scc, &wave.scratch, &self.lds, &*self.memory);
                    watchdog.observe(1, wave.next, state).with_context(|| place(instruction))?;
                }
                Flow::Barrier => return Ok(Flow::Barrier),
                Flow::End => {
                    self.meter.cycles += wave.clock.cycles(self.setup.resident_waves);
                    return Ok(Flow::End);
                }
            }
        }
    }

    #[cold]
    fn step_followed(&mut self, wave: &mut Wave, instruction: &Instruction, lane: usize) -> Result<Flow> {
        let values = |wave: &Wave| Vec::from_iter(wave.sgprs.into_iter().chain(wave.vgprs.iter().map(|row| row[lane])));
        let (is_active, before, scalars) = (wave.exec() >> lane & 1 != 0, values(wave), wave.sgprs.len());
        let flow = self.step(wave, instruction);
        let number = |index: usize| index.checked_sub(scalars).map_or(index as u32, |vgpr| FIRST_VGPR + vgpr as u32);
        let name = |index| Registers::new(number(index), 1).to_string();
        wave.followed = probe::record(instruction.offset, is_active, &before, &values(wave), name).then_some(lane);
        flow
    }

    /// The cycles since the chip started. That was so long ago that the low word is about to carry.
    fn time(&self, wave: &Wave) -> u64 {
        (0x70 << 32) - 64 + self.meter.cycles.alone + wave.clock.now
    }

    fn step(&mut self, wave: &mut Wave, instruction: &Instruction) -> Result<Flow> {
        let exec = wave.exec();
        wave.waits.check(instruction, exec)?;
        wave.clause.observe(instruction, self.program.chip)?;
        wave.float_atomic.observe(instruction)?;
        if self.program.chip == Chip::Gfx1010 {
            wave.hazards.observe(instruction)?;
        }
        let stray = exec & !wave.launched;
        ensure!(stray == 0 || !instruction.writes_memory(), "helper or unused lanes {stray:#x} write memory");
        let done_at = wave.clock.issue(instruction);
        match &instruction.body {
            Body::Scalar(scalar) => return self.scalar(wave, instruction, scalar),
            Body::Vector(vector) => return wave.vector(vector).map(|()| Flow::Continue),
            Body::Interpolate(interpolate) => return self.interpolate(wave, interpolate).map(|()| Flow::Continue),
            Body::ScalarLoad(load) => self.scalar_load(wave, load)?,
            Body::Buffer(buffer) => self.buffer(wave, buffer)?,
            Body::Flat(flat) => self.flat(wave, flat)?,
            Body::Lds(lds) => self.lds(wave, lds)?,
            Body::Image(image) => self.image(wave, image)?,
            Body::Export(export) => self.export(wave, export)?,
        }
        wave.waits.issue(instruction, exec, std::mem::take(&mut wave.stored), done_at);
        Ok(Flow::Continue)
    }
}

fn poisoned(poison: u32, bytes: u32) -> Vec<u8> {
    poison.to_le_bytes().repeat(bytes as usize / 4)
}
