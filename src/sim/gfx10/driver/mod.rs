//! Plays the driver for one of kshade's results, through nothing but its tables and the descriptor helpers.
//!
//! A run may also give these built-ins, for what a driver supplies: `AlphaReference`, `ClipPlanes`, `SamplePositions`,
//! and `FramebufferHeight`. Without a height, `FragCoord` is what the shader must see, whichever way up it counts.
//! A control shader that knows no domain gets the built-in `TessModes`, or else quads.

mod attributes;
mod bind;
mod fragment;
mod tessellation;
mod vertex;

use anyhow::{Context, Result, bail};

use super::{Chip, Program, WaveSize};
use crate::api::{Compiled, Stage, Target, shader_flag};
use crate::sim::Runaway;
use crate::sim::case::{Outcome, Run};
pub use attributes::AttributeLayout;
use bind::Job;
pub use tessellation::Patch;

/// The instructions that a wave with made-up neighbours may take.
const STEPS_WITH_NEIGHBOURS: u64 = 100_000;

/// Launches a result once. `code` is the compiler's output buffer.
pub fn run(compiled: &Compiled, code: &[u8], run: &Run, poison: u32) -> Result<Outcome> {
    Driver::new(compiled, code)?.run(run, poison)
}

/// A result, decoded and ready for any number of runs.
pub struct Driver<'a> {
    compiled: &'a Compiled,
    upload: &'a [u8],
    program: Program,
    /// Whether a vertex, patch or fragment shares its wave with others that have different inputs, to make it diverge. This is
    /// on unless the shader writes memory. Turn it off for a shader whose result depends on its subgroup.
    pub neighbours: bool,
    /// As in the request's state.
    pub instanced_attributes: u32,
    pub attribute_layout: AttributeLayout,
}

impl<'a> Driver<'a> {
    pub fn new(compiled: &'a Compiled, code: &'a [u8]) -> Result<Self> {
        let summary = &compiled.summary;
        let chip = match summary.target {
            Target::Gfx1010 => Chip::Gfx1010,
            Target::Gfx1030 => Chip::Gfx1030,
            other => bail!("{other:?} is not a GFX10 chip"),
        };
        let wave = match summary.wave_size {
            32 => WaveSize::Wave32,
            64 => WaveSize::Wave64,
            other => bail!("a wave cannot have {other} lanes"),
        };
        let upload = code.get(..summary.upload_bytes as usize).context("the upload is longer than the output")?;
        let instructions = upload.get(..summary.code_bytes as usize).context("the code is longer than the upload")?;
        let program = Program::decode(instructions, chip, wave)?;
        let neighbours = match summary.stage {
            Stage::Compute => false,
            Stage::TessControl => summary.flags & shader_flag::WRITES_MEMORY == 0,
            _ => !program.writes_memory(),
        };
        let attribute_layout = AttributeLayout::default();
        Ok(Driver { compiled, upload, program, neighbours, instanced_attributes: 0, attribute_layout })
    }

    pub fn run(&self, run: &Run, poison: u32) -> Result<Outcome> {
        let launched = match self.launch(run, poison, self.neighbours && !run.alone) {
            // The shader owes no end to a neighbour, whose inputs are made up.
            Err(error) if self.neighbours && error.is::<Runaway>() => self.launch(run, poison, false),
            result => result,
        };
        launched.map(|(outcome, _)| outcome)
    }

    /// What the waves of `run` take in all, by the simulator's model of issue and latency.
    pub fn cycles(&self, run: &Run) -> Result<u64> {
        self.launch(run, super::POISON, false).map(|(_, cycles)| cycles)
    }

    fn launch(&self, run: &Run, poison: u32, neighbours: bool) -> Result<(Outcome, u64)> {
        let (mut job, mut outcome) = (Job::new(self.compiled, self.upload, run, poison), Outcome::default());
        if neighbours {
            job.gpu.meter.steps_left = STEPS_WITH_NEIGHBOURS;
        }
        match self.compiled.summary.stage {
            Stage::Vertex => self.shade_vertex(&mut job, neighbours, &mut outcome)?,
            Stage::Fragment => self.shade_fragment(&mut job, neighbours, &mut outcome)?,
            Stage::TessControl => drop(self.shade_patch(&mut job, neighbours, &mut outcome)?),
            Stage::TessEvaluation => {
                self.shade_point(&mut job, &self.patch_of(run, poison)?, neighbours, &mut outcome)?
            }
            Stage::Compute => {
                job.supply()?;
                job.gpu.dispatch(&self.program, run.groups())?;
            }
            other => bail!("the simulator's driver cannot launch a {other:?} shader"),
        }
        job.scene.collect(&mut job.gpu.memory, &mut outcome)?;
        Ok((outcome, job.gpu.meter.cycles))
    }
}

/// Which component of the run's input a neighbour gets in place of `component`.
fn shuffled(component: usize) -> usize {
    (component + 1) % 4
}
