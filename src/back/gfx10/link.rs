//! The registers that depend on two stages: which parameter feeds each attribute, and how the tessellator runs.

use super::isa::export;
use super::state::registers::*;
use super::state::{tessellator_domain, tessellator_output};
use crate::api::{Stage, slot, tess_mode};
use crate::arena::Result;
use crate::back::link::{Link, written};

pub(in crate::back) fn link(link: &mut Link) -> Result {
    if link.later.summary.stage == Stage::Fragment {
        attributes(link)?;
    } else {
        ring(link)?;
    }
    // The graphics stages share one scratch size. Without scratch this still tells a linkage from an empty one.
    let scratch = written(link.earlier, SPI_TMPRING_SIZE).max(written(link.later, SPI_TMPRING_SIZE));
    write(link, SPI_TMPRING_SIZE, WAVESIZE.mask(), scratch);
    Ok(())
}

fn write(link: &mut Link, offset: u32, mask: u32, value: u32) {
    link.write(space_of(offset), offset, mask, value);
}

fn attributes(link: &mut Link) -> Result {
    for input in link.later.inputs.iter() {
        let offset = SPI_PS_INPUT_CNTL_0.wrapping_add(input.place.wrapping_mul(4));
        let own = written(link.later, offset);
        let parameter = link.outputs(input.slot.into()).find_map(|it| it.place.checked_sub(export::FIRST_PARAMETER));
        let control = match parameter {
            Some(parameter) => own | ATTRIBUTE_OFFSET.of(parameter),
            None if u32::from(input.slot) == slot::PRIMITIVE_ID && !link.earlier.summary.stage.is_geometry() => {
                return Err(
                    link.misfit("the earlier stage needs the primitive's id in its mask of varyings", input.slot)
                );
            }
            // With `FLAT_SHADE`, this offset would pass parameter 0 through, whatever that holds.
            None => own & !FLAT_SHADE.mask() | ATTRIBUTE_OFFSET.of(NO_PARAMETER),
        };
        write(link, offset, u32::MAX, control);
    }
    Ok(())
}

/// The code of both stages has the ring's layout built in, so that can only be checked.
fn ring(link: &mut Link) -> Result {
    let (control, evaluation) = (&link.earlier.summary, &link.later.summary);
    let is_alike = control.ring_patch_bytes == evaluation.ring_patch_bytes
        && control.ring_vertex_bytes == evaluation.ring_vertex_bytes;
    link.require(is_alike, "the stages were compiled with different masks of varyings")?;
    for input in link.later.inputs.iter() {
        // A place that the control shader does not list holds zeros.
        if link.earlier.outputs.iter().any(|output| (output.slot == input.slot) != (output.place == input.place)) {
            return Err(link.misfit("the stages were compiled with different masks of varyings", input.slot));
        }
    }
    let agrees = [0, control.output_vertices].contains(&evaluation.input_vertices);
    link.require(agrees, "the evaluation shader expects another number of vertices than the control shader writes")?;
    let modes = control.tess_modes | evaluation.tess_modes;
    let is_one_of = |choices: u32| (modes & choices).count_ones() <= 1;
    let agrees = is_one_of(tess_mode::DOMAINS) && is_one_of(tess_mode::SPACINGS);
    link.require(agrees, "the stages' tessellation modes contradict each other")?;
    if evaluation.stage.is_geometry() {
        let corners = if modes & tess_mode::POINTS != 0 { 1 } else { 3 - u32::from(modes & tess_mode::ISOLINES != 0) };
        let agrees = evaluation.primitive_vertices == corners;
        link.require(agrees, "the geometry shader reads other primitives than the tessellator makes")?;
    }

    let mask = tessellator::TYPE.mask() | tessellator::PARTITIONING.mask() | tessellator::TOPOLOGY.mask();
    write(link, VGT_TF_PARAM, mask, tessellator_domain(modes).unwrap_or(0) | tessellator_output(modes));
    let either = written(link.earlier, GE_CNTL) | written(link.later, GE_CNTL);
    write(link, GE_CNTL, BREAK_WAVE_AT_EOI.mask(), either);
    Ok(())
}
