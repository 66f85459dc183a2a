//! Shades the fragment of a run: one pixel with three helpers, of a primitive that a made-up vertex shader gives the
//! run's inputs. So the link is tested too.

use anyhow::{Context, Result, ensure};

use super::{Driver, Scene, partners, shuffled};
use crate::api::{Compiled, ResourceKind, Stage, SupplyKind, Varying, Work, shader_flag, slot, topology};
use crate::sim::case::{Outcome, Run};
use crate::sim::machine::{Pixel, Trace};
use crate::sim::raster::{Quad, Rasterizer};

pub(super) fn framebuffer_height(run: &Run) -> f32 {
    run.builtin("FramebufferHeight", 0).map_or(4096.0, f32::from_bits)
}

impl Driver<'_> {
    pub(super) fn draw_fragment(
        &self,
        scene: &mut Scene,
        run: &Run,
        work: Work,
        outcome: &mut Outcome,
    ) -> Result<Trace> {
        let (result, poison) = (&self.binary.result, scene.machine.poison);
        let is_point = result.inputs.iter().any(|input| u32::from(input.slot) == slot::POINT_COORD);
        let is_written = |input: &&Varying| match input.slot.into() {
            slot::POSITION | slot::POINT_COORD => false,
            // Unwritten they are zero, and not every chip's vertex shader can write them.
            slot::LAYER | slot::VIEWPORT => run.varying_at_vertices(input, 0).is_some_and(|words| words != [0; 3]),
            _ => true,
        };
        let inputs: Vec<_> = result.inputs.iter().filter(is_written).copied().collect();
        let (vertex_shader, slots) = partners::vertex_shader(&result.summary, &inputs)?;

        // The neighbour is the first primitive, and has other inputs.
        let own = self.quad_of(run);
        let quads = match self.neighbours && !own.is_fully_covered {
            true => vec![neighbour_of(&own), Quad { primitive: 1, ..own }],
            false => vec![own],
        };
        let (corners, mut table) = (if is_point { 1 } else { 3 }, Vec::new());
        for (primitive, corner) in (0..quads.len()).flat_map(|number| (0..corners).map(move |it| (number, it))) {
            for input in &slots {
                // An input that the run lacks altogether reads as zero, as if nothing wrote it.
                let channels = [0, 1, 2, 3].map(|component| run.varying_at_vertices(input, component));
                let unknown = if channels == [None; 4] { 0 } else { poison };
                let is_own = primitive + 1 == quads.len() || u32::from(input.slot) >= slot::PRIMITIVE_ID;
                let channel = |component| channels[if is_own { component } else { shuffled(component) }];
                table.extend((0..4).map(|component| channel(component).map_or(unknown, |words| words[corner])));
            }
        }
        table.resize(partners::TABLE_VERTICES * 4 * slots.len().max(1), 0);
        scene.bind_words(Stage::Vertex, ResourceKind::UniformBuffer, 0, &table)?;

        let work = Work {
            topology: if is_point { topology::POINT_LIST } else { topology::TRIANGLE_LIST },
            count: (corners * quads.len()) as u32,
            instances: 1,
            // A run does not say how many samples its pixel has.
            samples: if result.summary.flags & shader_flag::PER_SAMPLE != 0 { 4 } else { 1 },
            ..work
        };
        scene.machine.rasterizer = Rasterizer::Quads(quads);
        let is_layered = slots.iter().any(|input| matches!(input.slot.into(), slot::LAYER | slot::VIEWPORT));
        let needs_geometry = is_layered && !scene.target.merges_geometry();
        let id = slots.iter().find(|it| partners::is_id(it)).and_then(|it| run.varying_at_vertices(it, 0));
        let between = || partners::geometry_shader(&result.summary, &slots, corners, id.unwrap_or_default()[0]);
        let between = needs_geometry.then(between).transpose()?;
        let stages = [Some(&*vertex_shader), between.as_deref(), Some(self.binary)];
        let trace = scene.launch(&Vec::from_iter(stages.into_iter().flatten()), work)?;
        let (quad, pixels) = trace.fragments.last().context("the draw shaded no pixel")?;
        result.record_pixel(&pixels[quad.anchor as usize], outcome)?;
        // The vertex shader is not the case's.
        Ok(Trace { cycles: trace.fragment_cycles, ..trace })
    }

    fn quad_of(&self, run: &Run) -> Quad {
        let mut frag_coord = run.frag_coord();
        let is_flipped = self.binary.result.supplies.iter().any(|supply| supply.kind == SupplyKind::FramebufferHeight);
        if is_flipped && !run.builtins.contains_key("FramebufferHeight") {
            frag_coord[1] = framebuffer_height(run) - frag_coord[1];
        }
        // Where the run leaves w open, it is not 1, so that a missing perspective correction shows.
        frag_coord[3] = run.builtin("FragCoord", 3).map_or(0.25, f32::from_bits);
        Quad::of_run(run, frag_coord)
    }
}

impl Compiled {
    /// Names what a fragment shader left in a pixel.
    pub(in crate::sim) fn record_pixel(&self, pixel: &Pixel, outcome: &mut Outcome) -> Result<()> {
        outcome.discarded = !pixel.alive;
        let may_discard = self.summary.flags & shader_flag::DISCARDS != 0;
        ensure!(may_discard || pixel.alive, "the fragment is killed, and the summary does not say DISCARDS");
        for output in self.outputs.iter() {
            let words = match u32::from(output.slot) {
                slot::DEPTH => [pixel.depth, None, None, None],
                slot::STENCIL => [pixel.stencil, None, None, None],
                slot::SAMPLE_MASK => [pixel.sample_mask, None, None, None],
                color => pixel.colors.get(&color.wrapping_sub(slot::COLOR_TARGET)).copied().unwrap_or_default(),
            };
            for (component, word) in words.into_iter().enumerate() {
                word.into_iter().for_each(|word| outcome.set_varying(output, component, word));
            }
        }
        Ok(())
    }
}

impl Quad {
    /// The quad in which the fragment of a run is the only covered pixel, unless the run has the built-in
    /// `FullyCoveredEXT`.
    pub fn of_run(run: &Run, frag_coord: [f32; 4]) -> Self {
        let [column, row] = [0, 1].map(|axis| frag_coord[axis].floor() as i32 as u32 & 1);
        let anchor = column + 2 * row;
        let builtin = |name, default| run.builtin(name, 0).unwrap_or(default);
        let is_fully_covered = builtin("FullyCoveredEXT", 0) != 0;
        Quad {
            coverage: if is_fully_covered { 0b1111 } else { 1 << anchor },
            is_fully_covered,
            anchor,
            frag_coord,
            barycentrics: run.barycentrics,
            front_facing: builtin("FrontFacing", 1) != 0,
            sample: builtin("SampleId", 0),
            sample_mask: builtin("SampleMask", 1),
            point_coord: [0, 1].map(|axis| run.builtin("PointCoord", axis).unwrap_or(0)),
            ..Quad::default()
        }
    }
}

/// Two pixels of another primitive, which faces the other way.
fn neighbour_of(quad: &Quad) -> Quad {
    let mut neighbour = Quad { coverage: 0b0110, front_facing: !quad.front_facing, ..quad.clone() };
    neighbour.frag_coord[0] += 2.0;
    neighbour
}
