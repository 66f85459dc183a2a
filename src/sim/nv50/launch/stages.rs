//! Feeds a run's inputs to each stage, and collects its outputs, by the places that a result lists.

use anyhow::{Context, Result, ensure};

use super::super::methods::{compute, graphics};
use super::super::{Chip, Gpu, Interpolant, Quad, Vertex};
use super::{Launch, fragment_lane};
use crate::api::{Varying, shader_flag, slot};
use crate::sim::case::Outcome;

/// Not the first of its quad, so that code cannot count on lane 0 being active.
const VERTEX_LANE: usize = 2;
const VERTEX_ID_ADDS_START: u32 = 1 << 12;
const MULTIPLE_RESULTS: u32 = 1;
const EXPORTS_DEPTH: u32 = 1 << 8;
const EXPORTS_SAMPLE_MASK: u32 = 1;
const PER_SAMPLE: u32 = 2;
const ORIGIN_UPPER_LEFT: u32 = 0x10;
const DEPTH_CONTROL: u32 = 0x11;
const MAX_GRID: u32 = 0xffff;

fn components(varying: &Varying) -> impl Iterator<Item = usize> {
    (0..4).filter(|component| varying.components >> component & 1 == 1)
}

/// Each component with its word of `a[]`, `o[]` or `v[]`.
fn packed(varying: &Varying) -> impl Iterator<Item = (usize, usize)> {
    components(varying).zip(varying.place as usize..)
}

impl Launch<'_> {
    pub(super) fn vertex(&self, gpu: &mut Gpu) -> Result<Outcome> {
        self.supply(gpu, 0)?;
        let id = |name| self.run.builtin(name, 0).unwrap_or(0);
        let adds_start = gpu.methods.required(graphics::VP_GP_BUILTIN_ATTR_EN)? & VERTEX_ID_ADDS_START != 0;
        let mut vertex = Vertex {
            attributes: [[gpu.poison; 4]; 16],
            vertex_id: id("VertexIndex").wrapping_sub(if adds_start { 0 } else { id("BaseVertex") }),
            instance_id: id("InstanceIndex").wrapping_sub(id("BaseInstance")),
        };
        for input in self.compiled.inputs.iter() {
            let attribute =
                vertex.attributes.get_mut(usize::from(input.slot)).context("there are 16 vertex attributes")?;
            let given = self.run.inputs.get(&input.source_index.into()).map_or(&[][..], Vec::as_slice);
            attribute.iter_mut().zip(given).for_each(|(place, &word)| *place = word);
        }

        let mut vertices = vec![None; VERTEX_LANE];
        vertices.push(Some(vertex));
        let (results, mut outcome) = (gpu.shade_vertices(&vertices)?.remove(VERTEX_LANE), Outcome::default());
        for output in self.compiled.outputs.iter() {
            for (component, word) in packed(output) {
                let value = results.get(word).copied().flatten();
                let value = value.with_context(|| format!("word {word} of o[] is listed but not written"))?;
                outcome.set_varying(output, component, value);
            }
        }
        outcome.split_distances(self.compiled.summary.clip_distances);
        Ok(outcome)
    }

    pub(super) fn fragment(&self, gpu: &mut Gpu) -> Result<Outcome> {
        self.supply(gpu, 0)?;
        let run = self.run;
        let position_words = (gpu.methods.required(graphics::FP_INTERPOLANT_CTRL)? >> 24 & 0xf).count_ones() as usize;
        let per_sample = self.is_per_sample(gpu)?;
        if self.compiled.inputs.iter().any(|input| u32::from(input.slot) == slot::POINT_COORD) {
            let origin = gpu.methods.required(graphics::POINT_SPRITE_CTRL)?;
            ensure!(origin == ORIGIN_UPPER_LEFT, "a point's coordinates do not start at its top left");
        }
        let (unknown, mut inputs) = (Interpolant::constant(gpu.poison), Vec::new());
        for input in self.compiled.inputs.iter().filter(|input| u32::from(input.slot) != slot::POSITION) {
            for (component, word) in packed(input) {
                let given =
                    run.varying_at_vertices(input, component).map(|words| Interpolant::between(run, words, per_sample));
                let index = word.checked_sub(position_words).filter(|&index| index < 256);
                let index = index.with_context(|| format!("word {word} of v[] cannot hold a varying"))?;
                inputs.resize(inputs.len().max(index + 1), unknown);
                inputs[index] = given.unwrap_or(unknown);
            }
        }

        let fragment = gpu.shade_quad(&Quad::around(run, inputs, per_sample))?[fragment_lane(run)].take();
        let mut outcome = Outcome { discarded: fragment.is_none(), ..Outcome::default() };
        for output in self.compiled.outputs.iter() {
            let first = result_register(gpu, output.slot.into())?;
            ensure!(
                first == Some(output.place),
                "the methods do not take output slot {} from $r{}",
                output.slot,
                output.place
            );
            for component in components(output) {
                let Some(registers) = &fragment else { continue };
                let word =
                    registers.get(output.place as usize + component).context("an output is beyond FP_RESULT_COUNT")?;
                outcome.set_varying(output, component, *word);
            }
        }
        Ok(outcome)
    }

    /// A run does not say how many samples its pixel has, so the count in `SAMPLE_SHADING` is not judged.
    fn is_per_sample(&self, gpu: &Gpu) -> Result<bool> {
        if gpu.chip == Chip::G80 {
            return Ok(false);
        }
        let control = gpu.methods.or_zero(graphics::FP_MULTISAMPLE);
        ensure!(control != EXPORTS_SAMPLE_MASK, "FP_MULTISAMPLE exports a mask without FORCE_PER_SAMPLE");
        if control != 0 {
            gpu.methods.required(graphics::SAMPLE_SHADING)?;
        }
        Ok(control & PER_SAMPLE != 0 && self.compiled.summary.flags & shader_flag::PER_SAMPLE != 0)
    }

    /// The hardware's grid has two dimensions, so each layer is a launch of its own.
    pub(super) fn dispatch(&self, gpu: &mut Gpu) -> Result<Outcome> {
        let [width, height, layers] = self.run.groups();
        ensure!(width.max(height) <= MAX_GRID, "a grid is at most {MAX_GRID} blocks each way");
        gpu.methods.write(compute::GRIDDIM, height << 16 | width);
        for layer in 0..layers {
            self.supply(gpu, layer)?;
            gpu.launch()?;
        }
        self.read_back(gpu)
    }
}

/// The register from which the hardware takes a fragment output: colours first, then the sample mask, then depth.
fn result_register(gpu: &Gpu, output: u32) -> Result<Option<u32>> {
    let (methods, control) = (&gpu.methods, gpu.methods.required(graphics::FP_CONTROL)?);
    let depth = control & EXPORTS_DEPTH != 0 && methods.or_zero(graphics::FP_CTRL_UNK196C) == DEPTH_CONTROL;
    let mask = gpu.chip == Chip::Gt215 && methods.or_zero(graphics::FP_MULTISAMPLE) & EXPORTS_SAMPLE_MASK != 0;
    let color_words = methods.required(graphics::FP_RESULT_COUNT)?.saturating_sub(u32::from(depth) + u32::from(mask));
    let colors = (color_words / 4).min(if control & MULTIPLE_RESULTS != 0 { slot::COLOR_TARGET_COUNT } else { 1 });
    Ok(match output {
        slot::SAMPLE_MASK => mask.then_some(color_words),
        slot::DEPTH => depth.then_some(color_words + u32::from(mask)),
        _ => output.checked_sub(slot::COLOR_TARGET).filter(|&target| target < colors).map(|target| 4 * target),
    })
}
