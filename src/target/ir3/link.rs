//! Rewrites a vertex shader's links for the locations that a fragment shader has chosen.

use super::chip::Chip;
use super::launch::fields::{Field, Row, fragment, vertex};
use super::linkage::{AFTER_VARYINGS, has_link, link_number, most_links, span};
use crate::api::{Compiled, RegisterSpace, Varying, slot};
use crate::arena::Result;
use crate::target::link::{Link, written};

/// The interpolation mode that gives 0.0.
const MODE_ZERO: u32 = 2;

struct Linker<'l, 's> {
    link: &'s mut Link<'l>,
    chip: &'static Chip,
    count: u32,
}

fn read(result: &Compiled, field: Field) -> u32 {
    (written(result, field.offset.into()) & field.mask()) >> (field.low % 32)
}

#[inline(never)]
pub(in crate::target) fn link(link: &mut Link) -> Result {
    let (chip, later) = (Chip::of(link.earlier.summary.target), link.later);
    let linker = &mut Linker { link, chip, count: 0 };
    for (index, input) in later.inputs.iter().enumerate() {
        // A slot has two entries if only some of it is flat.
        let same_slot = |other: &&Varying| other.slot == input.slot;
        if !later.inputs.iter().take(index).any(|other| same_slot(&other)) {
            let components = later.inputs.iter().filter(same_slot).fold(0, |all, other| all | other.components);
            linker.varying(input, components.into());
        }
    }
    let mut location = read(later, chip.pick(fragment::LOCATION_COUNT));
    for slot in AFTER_VARYINGS.into_iter().filter(|&slot| has_link(chip, slot)) {
        let Some(&output) = linker.link.outputs(slot).next() else { continue };
        linker.add(linker.register_of(&output), output.components.into(), location);
        match slot {
            slot::POSITION => linker.set(&vertex::POSITION, 0, 0, location),
            slot::POINT_SIZE => linker.set(&vertex::POINT_SIZE, 0, 0, location),
            _ => {}
        }
        location += span(output.components.into());
    }
    if location > chip.locations || linker.count > most_links(chip) {
        return Err(linker.link.cx.over_limit("the two stages need more locations than the chip has", chip.locations));
    }
    linker.set(&vertex::LINK_COUNT, 0, 0, linker.count);
    Ok(())
}

impl Linker<'_, '_> {
    fn set(&mut self, row: &Row, index: u32, stride: u32, value: u32) {
        let field = self.chip.pick(*row).nth(index, stride);
        if field.width != 0 {
            self.link.write(RegisterSpace::Adreno, field.offset.into(), field.mask(), value << (field.low % 32));
        }
    }

    fn register_of(&self, output: &Varying) -> u32 {
        let vertex = self.link.earlier;
        read(vertex, self.chip.pick(vertex::LINK_REGISTER).nth(link_number(self.chip, vertex, output), 16))
    }

    fn add(&mut self, register: u32, mask: u32, location: u32) {
        let number = self.count % most_links(self.chip).next_power_of_two();
        self.set(&vertex::LINK_REGISTER, number, 16, register);
        self.set(&vertex::LINK_MASK, number, 16, mask);
        self.set(&vertex::LINK_LOCATION, number, 8, location.wrapping_add(self.chip.pick(vertex::LOCATION_BIAS)));
        self.count += 1;
    }

    fn varying(&mut self, input: &Varying, components: u32) {
        let output = self.link.outputs(input.slot.into()).next().copied();
        let (given, whole) = (output.map_or(0, |output| output.components.into()), (1 << span(components)) - 1);
        // Before a5xx, fetching a location that no link writes hangs the chip.
        let mask = if self.chip.generation < 5 { whole } else { whole & given };
        if mask != 0 {
            self.add(output.map_or(0, |output| self.register_of(&output)), mask, input.place);
        }
        let is_from_rasterizer = matches!(input.slot.into(), slot::POINT_COORD | slot::PRIMITIVE_ID);
        for component in (0..4).filter(|component| !is_from_rasterizer && (components & !given) >> component & 1 != 0) {
            self.set(&fragment::MODE, input.place % self.chip.locations.max(1) + component, 2, MODE_ZERO);
        }
    }
}
