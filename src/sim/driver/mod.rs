//! Plays the driver for a run of a case, on any chip, through the library's public calls alone: it uploads and binds
//! what the run gives, has the stream written, hands that to the chip's simulator, and names what came out.
//!
//! A run may also give these built-ins, for what a driver supplies: `AlphaReference`, `ClipPlanes`, `SamplePositions`,
//! and `FramebufferHeight`. Without a height, `FragCoord` is what the shader must see, whichever way up it counts.
//! A control shader that knows no domain gets the built-in `TessModes`, or else quads.

mod fragment;
mod geometry;
mod images;
mod partners;
mod scene;
mod tessellation;
mod vertex;

use anyhow::{Result, bail};

use super::Runaway;
use super::case::{Outcome, Run};
use super::machine::Cycles;
use crate::api::{Stage, Work, shader_flag};
use crate::host::Binary;
pub use images::Placed as PlacedImage;
pub use scene::Scene;

/// The instructions that a launch with made-up neighbours may take.
const STEPS_WITH_NEIGHBOURS: u64 = 100_000;

/// A compiled stage, ready for any number of runs.
#[derive(Clone, Copy)]
pub struct Driver<'a> {
    pub binary: &'a Binary,
    /// Whether a vertex, patch or fragment shares its wave with others that have different inputs, to make it diverge.
    /// This is on unless the shader writes memory. Turn it off for a shader whose result depends on its subgroup.
    pub neighbours: bool,
    /// The format that every attribute is stored in, by Vulkan's number. By default a run's four words stay as they are.
    pub attribute_format: u32,
    /// The bytes before each element of an attribute, which add to its stride.
    pub attribute_padding: u32,
    /// For an evaluation shader, merged or not: the stage before it. The run's inputs are then that one's attributes.
    pub control: Option<&'a Binary>,
}

impl<'a> Driver<'a> {
    pub fn new(binary: &'a Binary) -> Self {
        let summary = &binary.result.summary;
        let neighbours = summary.stage != Stage::Compute && summary.flags & shader_flag::WRITES_MEMORY == 0;
        Self {
            binary,
            neighbours,
            attribute_format: crate::api::vk_format::R32G32B32A32_UINT,
            attribute_padding: 0,
            control: None,
        }
    }

    pub fn run(&self, run: &Run, poison: u32) -> Result<Outcome> {
        // A neighbour's vertices would be captured too.
        if (run.alone || run.feedback_keys().next().is_some()) && self.neighbours {
            return self.alone().run(run, poison);
        }
        let launched = match self.launch(run, poison) {
            // The shader owes no end to a neighbour, whose inputs are made up.
            Err(error) if self.neighbours && error.is::<Runaway>() => self.alone().launch(run, poison),
            result => result,
        };
        launched.map(|(outcome, _)| outcome)
    }

    /// The outcome of `run`, and what its waves take in all, by the simulator's model of issue and latency.
    pub fn timed(&self, run: &Run) -> Result<(Outcome, Cycles)> {
        self.alone().launch(run, super::chip::POISON)
    }

    fn alone(&self) -> Self {
        Self { neighbours: false, ..*self }
    }

    fn launch(&self, run: &Run, poison: u32) -> Result<(Outcome, Cycles)> {
        let summary = &self.binary.result.summary;
        let (mut scene, mut outcome) = (Scene::new(summary.target, poison), Outcome::default());
        scene.machine.step_limit = self.neighbours.then_some(STEPS_WITH_NEIGHBOURS);
        let placed = scene.bind_run(&self.binary.result, run)?;
        scene.feedback = placed.feedback_buffers(run);
        let builtin = |name| run.builtin(name, 0).unwrap_or(0);
        let work = Work {
            draw_index: builtin("DrawIndex"),
            view_index: builtin("ViewIndex"),
            alpha_reference: builtin("AlphaReference"),
            framebuffer_height: fragment::framebuffer_height(run) as u32,
            ..Work::default()
        };
        let trace = match summary.stage {
            Stage::Compute => {
                let workgroup_size = [0, 1, 2].map(|axis| run.builtin("WorkgroupSize", axis).unwrap_or(1));
                scene.launch(&[self.binary], Work { groups: run.groups(), workgroup_size, ..work })?
            }
            Stage::Vertex => self.draw_vertex(&mut scene, run, work, &mut outcome)?,
            Stage::Fragment => self.draw_fragment(&mut scene, run, work, &mut outcome)?,
            Stage::TessControl => self.draw_control(&mut scene, run, work, &mut outcome)?,
            Stage::TessEvaluation => self.draw_point(&mut scene, run, work, &mut outcome)?,
            Stage::Geometry => self.draw_primitive(&mut scene, run, work, &mut outcome)?,
            other => bail!("the simulated driver cannot launch a {other:?} shader"),
        };
        placed.collect(&scene.machine.memory, run, &mut outcome)?;
        Ok((outcome, trace.cycles))
    }
}

/// Which component of the run's input a neighbour gets in place of `component`.
fn shuffled(component: usize) -> usize {
    (component + 1) % 4
}
