//! The registers that depend on two stages: which parameter feeds each attribute, and how the tessellator runs.

use super::isa::export;
use super::state::registers::*;
use super::state::{tessellator_domain, tessellator_output};
use crate::api::{Stage, slot};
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

fn ring(link: &mut Link) -> Result {
    let modes = link.tessellation_modes()?;
    let mask = tessellator::TYPE.mask() | tessellator::PARTITIONING.mask() | tessellator::TOPOLOGY.mask();
    write(link, VGT_TF_PARAM, mask, tessellator_domain(modes).unwrap_or(0) | tessellator_output(modes));
    let either = written(link.earlier, GE_CNTL) | written(link.later, GE_CNTL);
    write(link, GE_CNTL, BREAK_WAVE_AT_EOI.mask(), either);
    Ok(())
}
