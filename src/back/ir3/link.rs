//! The links, which copy the vertex shader's registers to the locations that the fragment shader reads, and the fields
//! that describe them to the rasteriser. What only transform feedback reads follows the varyings, and then
//! the rasteriser's own inputs.
//!
//! An evaluation or a geometry shader stands in
//! for the vertex shader, with its own copies of the registers. Two tessellation stages only set the tessellator up.

use super::chip::Chip;
use super::locations::{is_repeated, link_number, most_links, span};
use super::stages::{tessellator_output, tessellator_spacing};
use super::state::fields::stages::{SPACING, TESSELLATOR_OUTPUT, in_stage};
use super::state::fields::{Field, NO_LOCATION, Row, fragment, linked, vertex};
use super::state::fixed::left_to_others;
use super::state::registers::a6xx;
use super::survey::slots::check_shared_table;
use crate::api::{Compiled, RegisterSpace, Stage, Summary, Varying, slot};
use crate::arena::{Failed, Result};
use crate::back::link::{Link, written};

/// The bits from one link to the next, in the array of registers and masks and in that of locations.
pub const SOURCE_STRIDE: u32 = 16;
pub const LOCATION_STRIDE: u32 = 8;
/// Modes of a location, beside smooth and flat.
const READS_ZERO: u32 = 2;
const READS_ONE: u32 = 3;

struct Linker<'j, 'l> {
    link: &'j mut Link<'l>,
    chip: &'static Chip,
    links: u32,
    /// The location after the last that is taken.
    end: u32,
}

#[inline(never)]
pub(in crate::back) fn link(link: &mut Link) -> Result {
    let linker = &mut Linker { chip: Chip::of(link.earlier.summary.target), link, links: 0, end: 0 };
    check_shared_table(linker.link.cx, linker.link.earlier, linker.link.later)?;
    if cfg!(feature = "tessellation") && linker.link.earlier.summary.stage == Stage::TessControl {
        return linker.tessellator();
    }
    linker.chip.pick(linked::REGISTERS).iter().for_each(|&offset| linker.clear(offset));
    linker.varyings()?;
    if cfg!(feature = "feedback") {
        linker.captured()?;
    }
    linker.rasteriser()
}

/// The bits that a result puts in its stage's counterpart of a vertex shader's register.
pub fn written_by_stage(result: &Compiled, offset: u16) -> u32 {
    written(result, in_stage(result.summary.stage, offset).into())
}

/// The first register and the components of an output, from the links that its stage has by itself.
#[inline(never)]
pub fn output_registers(chip: &Chip, stage: &Compiled, slot: u32) -> Option<(u32, u32)> {
    let output = stage.outputs.iter().find(|output| u32::from(output.slot) == slot)?;
    let field = chip.pick(vertex::LINK_REGISTER).nth(link_number(chip, stage, output), SOURCE_STRIDE);
    let register = (written_by_stage(stage, field.offset) & field.mask()) >> (field.low % 32);
    Some((register, u32::from(output.components) & 0xf))
}

impl Linker<'_, '_> {
    /// Before a5xx, the rasteriser takes the position and the point size straight from their registers.
    fn is_early(&self) -> bool {
        self.chip.generation < 5
    }

    fn too_many(&self) -> Failed {
        self.link.cx.over_limit("the two stages need more varyings than the chip can pass on", self.chip.locations)
    }

    /// Does nothing on a chip that lacks the field. A value that does not fit is recorded as an error.
    #[inline(never)]
    fn set_nth(&mut self, row: &Row, index: u32, stride: u32, value: u32) {
        let field = self.chip.pick(*row).nth(index, stride);
        if field.width != 0 {
            if value > field.mask() >> (field.low % 32) {
                self.too_many();
            }
            self.write(field.offset, field.mask(), value << (field.low % 32));
        }
    }

    fn set(&mut self, rows: &[Row], value: u32) {
        rows.iter().for_each(|row| self.set_nth(row, 0, 0, value));
    }

    fn write(&mut self, offset: u16, mask: u32, value: u32) {
        self.link.write(RegisterSpace::Adreno, in_stage(self.link.earlier.summary.stage, offset).into(), mask, value);
    }

    /// Takes all of a register that is not the driver's, and keeps what the earlier stage has put there.
    fn clear(&mut self, offset: u16) {
        let own = written_by_stage(self.link.earlier, offset);
        self.write(offset, !left_to_others(self.chip, offset.into()), own);
    }

    fn tessellator(&mut self) -> Result {
        let modes = self.link.tessellation_modes()?;
        self.clear(a6xx::PC_TESS_CNTL);
        self.set(&[SPACING], tessellator_spacing(modes));
        self.set(&[TESSELLATOR_OUTPUT], tessellator_output(modes));
        Ok(())
    }

    /// Sets the entries of all locations in an array to `bits`, a register at a time.
    #[inline(never)]
    fn fill(&mut self, row: &Row, bits: u32) {
        let Field { offset, width, .. } = self.chip.pick(*row);
        for word in 0..self.chip.locations * u32::from(width) / 32 {
            self.link.write(RegisterSpace::Adreno, u32::from(offset) + word, u32::MAX, bits);
        }
    }

    fn output(&self, slot: u32) -> Option<(u32, u32)> {
        output_registers(self.chip, self.link.earlier, slot)
    }

    #[inline(never)]
    fn add_link(&mut self, register: u32, mask: u32, location: u32) -> Result {
        let (index, bias) = (self.links, self.chip.pick(vertex::LOCATION_BIAS));
        if index == most_links(self.chip) || location + span(mask) > self.chip.locations {
            return Err(self.too_many());
        }
        // The first link in a register takes it whole. The entries after it move nothing, to location 0.
        for (row, stride, idle) in
            [(&vertex::LINK_REGISTER, SOURCE_STRIDE, 0), (&vertex::LINK_LOCATION, LOCATION_STRIDE, bias * 0x0101_0101)]
        {
            let entry = self.chip.pick(*row).nth(index, stride);
            if entry.low == 0 {
                self.write(entry.offset, u32::MAX, idle);
            }
        }
        self.set_nth(&vertex::LINK_REGISTER, index, SOURCE_STRIDE, register);
        self.set_nth(&vertex::LINK_MASK, index, SOURCE_STRIDE, mask);
        self.set_nth(&vertex::LINK_LOCATION, index, LOCATION_STRIDE, location + bias);
        self.links += 1;
        Ok(())
    }

    fn varyings(&mut self) -> Result {
        self.fill(&fragment::IS_UNUSED, u32::MAX);
        self.fill(&linked::REPLACEMENT, 0);
        let (inputs, mut primitive_id) = (&self.link.later.inputs, None);
        for (index, input) in inputs.iter().enumerate() {
            let (place, (register, given)) = (input.place & 0xff, self.output(input.slot.into()).unwrap_or_default());
            if u32::from(input.slot) == slot::PRIMITIVE_ID && given == 0 {
                primitive_id = Some(place);
            } else {
                self.make_up(input, place, u32::from(input.components) & !given)?;
            }
            // A slot that is partly flat is listed twice, and gets one link.
            if inputs.iter().take(index).any(|earlier| earlier.slot == input.slot) {
                continue;
            }
            let read = inputs.iter().filter(|it| it.slot == input.slot).fold(0, |all, it| all | it.components & 0xf);
            let width = span(read.into());
            (place..place + width).for_each(|location| self.set_nth(&fragment::IS_UNUSED, location, 1, 0));
            self.end = self.end.max(place + width);
            // An early chip hangs on a location that no link writes, so there any register will do.
            let mask = ((1 << width) - 1) & if self.is_early() { !0 } else { given };
            if mask != 0 {
                self.add_link(register, mask, place)?;
            }
        }
        if primitive_id.is_some() && !self.chip.is_a6xx() {
            return Err(self.link.cx.unsupported("the chip gives a fragment shader no primitive id"));
        }
        self.set(&[linked::PRIMITIVE_ID], primitive_id.unwrap_or(NO_LOCATION));
        self.set(&linked::HAS_PRIMITIVE_ID, primitive_id.is_some().into());
        self.set(&linked::VARYING_COUNTS, self.end);
        let sixteens = self.end.div_ceil(16);
        let stride = match self.chip.generation {
            3 if self.end != 0 => self.end.div_ceil(4).max(2),
            _ if sixteens > 1 => sixteens.next_multiple_of(2),
            _ => sixteens,
        };
        self.set(&[linked::VARYING_STRIDE], stride);
        Ok(())
    }

    /// Gives values to the components of an input that the vertex shader does not write.
    fn make_up(&mut self, input: &Varying, place: u32, missing: u32) -> Result {
        let slot = u32::from(input.slot);
        // A flat read can bypass the interpolator, which is what makes the zeros. Only for these is it known not to.
        let is_safe = !input.flat || self.chip.is_a6xx() && matches!(slot, slot::LAYER | slot::VIEWPORT);
        if missing != 0 && !is_safe {
            return Err(self.link.misfit("a flat input has a component that the vertex shader lacks", input.slot));
        }
        for component in (0..4).filter(|component| missing >> component & 1 != 0) {
            let (row, mode) = match (slot, component) {
                (slot::POINT_COORD, 0 | 1) => (&linked::REPLACEMENT, component + 1),
                (slot::POINT_COORD, 3) => (&fragment::MODE, READS_ONE),
                _ => (&fragment::MODE, READS_ZERO),
            };
            self.set_nth(row, place + component, 2, mode);
        }
        Ok(())
    }

    /// Gives a link to each output of which transform feedback takes more than the fragment shader, or a second copy.
    #[inline(never)]
    fn captured(&mut self) -> Result {
        let (earlier, later) = (self.link.earlier, self.link.later);
        for (index, output) in earlier.outputs.iter().enumerate() {
            let captures = earlier.feedback.captures.iter().filter(|capture| capture.output == output.slot);
            let taken = captures.map(|it| u32::from(it.first_component) + u32::from(it.components)).max().unwrap_or(0);
            let read = later.inputs.iter().filter(|it| it.slot == output.slot).fold(0, |all, it| all | it.components);
            let is_rasterisers = linked::RASTERISER_INPUTS.iter().any(|(slot, ..)| *slot == u32::from(output.slot));
            if taken > span(read.into()) && !is_rasterisers || is_repeated(earlier, index) {
                let (register, mask) = self.output(output.slot.into()).unwrap_or_default();
                self.add_link(register, mask, self.end)?;
                self.end += span(mask);
            }
        }
        Ok(())
    }

    fn rasteriser(&mut self) -> Result {
        let summary = &self.link.earlier.summary;
        if summary.clip_distances | summary.cull_distances != 0 && self.is_early() {
            return Err(self.link.cx.unsupported("the chip's rasteriser takes no clip or cull distances"));
        }
        let mut places = [NO_LOCATION; linked::RASTERISER_INPUTS.len()];
        for ((slot, ..), place) in linked::RASTERISER_INPUTS.iter().zip(&mut places) {
            let Some((register, mask)) = self.output(*slot) else { continue };
            if matches!(*slot, slot::LAYER | slot::VIEWPORT) && !self.chip.is_a6xx() {
                return Err(self.link.cx.unsupported("the chip takes no layer or viewport from a vertex shader"));
            }
            *place = self.end;
            if !self.is_early() {
                self.add_link(register, mask, self.end)?;
                self.end += span(mask);
            }
        }
        rasteriser_fields(self.chip, summary, &places, self.end, |rows, value| self.set(rows, value));
        self.set(&[vertex::LINK_COUNT], self.links);
        Ok(())
    }
}

/// Tells the rasteriser of its inputs, which are at `places`, and of the `end` of all locations.
fn rasteriser_fields(chip: &Chip, vertex: &Summary, places: &[u32], end: u32, mut set: impl FnMut(&[Row], u32)) {
    let [clipping, distances] =
        [0, vertex.cull_distances].map(|more| (1 << vertex.clip_distances.saturating_add(more).min(8)) - 1);
    set(&linked::CLIP_MASKS, clipping);
    set(&[linked::CULL_MASK], distances & !clipping);
    set(&linked::DISTANCE_MASKS, distances);
    set(&linked::SHADING_RATE, NO_LOCATION);
    for ((_, locations, enables), &place) in linked::RASTERISER_INPUTS.iter().zip(places) {
        set(enables, (place != NO_LOCATION).into());
        if chip.generation >= 5 {
            set(locations, place);
        }
    }
    set(&linked::STRIDES, end);
}

/// The fields that a link would give the rasteriser, for a vertex shader that keeps the links that it has by itself.
#[cfg(feature = "launch")]
pub fn fields_without_fragment_stage(chip: &Chip, vertex: &Compiled, mut set: impl FnMut(Field, u32)) {
    let (mut places, mut end) = ([NO_LOCATION; linked::RASTERISER_INPUTS.len()], 0);
    for output in vertex.outputs.iter() {
        end = output.place.saturating_add(span(output.components.into())).max(end);
        let mut inputs = linked::RASTERISER_INPUTS.iter().zip(&mut places);
        if let Some((_, place)) = inputs.find(|((slot, ..), _)| *slot == u32::from(output.slot)) {
            *place = output.place.min(*place);
        }
    }
    rasteriser_fields(chip, &vertex.summary, &places, end, |rows, value| {
        rows.iter().map(|row| chip.pick(*row)).filter(|field| field.width != 0).for_each(|field| set(field, value));
    });
}
