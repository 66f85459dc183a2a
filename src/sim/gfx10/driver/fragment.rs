//! Shades the fragment of a run: one pixel with three helpers, in the last quad of a wave.

use anyhow::{Result, ensure};

use super::{Driver, Job, shuffled};
use crate::api::{SupplyKind, shader_flag, slot};
use crate::sim::case::Outcome;
use crate::sim::gfx10::registers::{SPI_PS_INPUT_CNTL_0, SPI_SHADER_COL_FORMAT};
use crate::sim::gfx10::{Pixel, Quad};

// Fields of SPI_PS_INPUT_CNTL_n.
const OFFSET: u32 = 0x3f;
const FLAT_SHADE: u32 = 1 << 10;
const NO_PARAMETER: u32 = 0x20;

impl Driver<'_> {
    pub(super) fn shade_fragment(&self, job: &mut Job, neighbours: bool, outcome: &mut Outcome) -> Result<()> {
        job.supply()?;
        if self.compiled.summary.flags & shader_flag::DUAL_SOURCE != 0 {
            let formats = job.gpu.registers.require(SPI_SHADER_COL_FORMAT)?;
            let [first, second] = [0, 4].map(|low| formats >> low & 15);
            ensure!(first != 0 && first == second, "the blender needs two sources of one format, not {formats:#x}");
        }
        let (run, mut frag_coord) = (job.run, job.run.frag_coord());
        let is_flipped = self.compiled.supplies.iter().any(|supply| supply.kind == SupplyKind::FramebufferHeight);
        if is_flipped && !run.builtins.contains_key("FramebufferHeight") {
            frag_coord[1] = job.framebuffer_height() - frag_coord[1];
        }
        let mut quad = Quad::of_run(run, frag_coord);
        for input in self.compiled.inputs.iter() {
            ensure!(input.place < 32, "a fragment shader has no attribute {}", input.place);
            let (control, channels) =
                (SPI_PS_INPUT_CNTL_0 + 4 * input.place, [0, 1, 2, 3].map(|at| run.varying_at_vertices(input, at)));
            if channels == [None; 4] {
                // With FLAT_SHADE, this offset would mean something else.
                job.gpu.registers.write_masked(control, OFFSET | FLAT_SHADE, NO_PARAMETER);
            } else {
                let parameter = 31 - input.place;
                job.gpu.registers.write_masked(control, OFFSET, parameter);
                quad.parameters.insert(parameter, channels.map(|channel| channel.unwrap_or([job.gpu.poison; 3])));
            }
        }

        // The last quad's lanes are in the upper half of a wave64's masks.
        let mut quads = vec![Quad::default(); self.program.wave.lanes() / 4 - 1];
        if neighbours && !quad.is_fully_covered {
            quads[0] = neighbour_of(&quad);
        }
        let lane = 4 * quads.len() + quad.anchor as usize;
        quads.push(quad);
        self.record_pixel(&job.gpu.run_quads(&self.program, &quads)?[lane], outcome);
        Ok(())
    }

    fn record_pixel(&self, pixel: &Pixel, outcome: &mut Outcome) {
        pixel.record_builtins(outcome);
        for output in self.compiled.outputs.iter() {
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
    }
}

/// Two pixels of another primitive, which faces the other way and has other attributes.
fn neighbour_of(quad: &Quad) -> Quad {
    let mut neighbour = Quad { coverage: 0b0110, front_facing: !quad.front_facing, ..quad.clone() };
    neighbour.frag_coord[0] += 2.0;
    for channels in neighbour.parameters.values_mut() {
        *channels = [0, 1, 2, 3].map(|component| channels[shuffled(component)]);
    }
    neighbour
}
