//! Gives each varying its locations, and lists the inputs and outputs in the result.

use super::chip::Chip;
use super::stages::{VERTEX_FLAGS, has_vertices};
use super::survey::Survey;
use crate::api::{Compiled, Varying, shader_flag, slot};
use crate::arena::{Context, Result};
use crate::back::components::Components;
use crate::back::resources::varying;
use crate::ir::CapturedWord;
use crate::passes::Shader;

/// The rasteriser's own outputs, in the order in which they follow the varyings.
const AFTER_VARYINGS: [u32; 4] = [slot::POSITION, slot::POINT_SIZE, slot::CLIP_DISTANCE, slot::CLIP_DISTANCE + 1];
const WITHOUT_EARLY_LINK: u64 = 1 << slot::POSITION | 1 << slot::POINT_SIZE;

/// The components from x to the last of `mask`.
pub fn span(mask: u32) -> u32 {
    u32::BITS - mask.leading_zeros()
}

/// Before a5xx the rasteriser takes position and point size straight from their registers.
pub fn has_link(chip: &Chip, slot: u32) -> bool {
    chip.generation >= 5 || WITHOUT_EARLY_LINK >> (slot % 64) & 1 == 0
}

/// The links are in the order of their locations, in which the position follows the varyings.
pub fn link_number(chip: &Chip, vertex: &Compiled, output: &Varying) -> u32 {
    vertex.outputs.iter().filter(|other| other.place < output.place && has_link(chip, other.slot.into())).count() as u32
}

/// Whether output number `index` is a second listing of its slot, for transform feedback.
pub fn is_repeated(stage: &Compiled, index: usize) -> bool {
    let slot = stage.outputs.get(index).map(|output| output.slot);
    cfg!(feature = "feedback")
        && stage.feedback.buffers() != 0
        && stage.outputs.iter().take(index).any(|it| Some(it.slot) == slot)
}

/// An a5xx cannot count its last link.
pub fn most_links(chip: &Chip) -> u32 {
    chip.locations / 4 - u32::from(chip.generation == 5)
}

/// Transform feedback has one place for each location of each stream. So an output that it takes again is listed again,
/// with locations of its own from `end` on.
#[inline(never)]
fn repeat_captured(shader: &Shader, chip: &Chip, mut end: u32, result: &mut Compiled) -> Result {
    let (cx, captured) = (shader.cx, &shader.interface.captured);
    for (index, word) in captured.words.iter().enumerate() {
        cx.spend(1 + index as u32 / 8)?;
        let is_same = |other: &&CapturedWord| {
            other.address == word.address && captured.stream_of(other) == captured.stream_of(word)
        };
        let before = captured.words.iter().take(index).filter(is_same).count();
        let mut listed = result.outputs.iter().filter(|output| u32::from(output.slot) == word.address.slot);
        if let Some(&first) = listed.clone().next().filter(|_| listed.nth(before).is_none()) {
            result.outputs.push(cx, "too many outputs", Varying { place: end, ..first })?;
            end += span(first.components.into());
        }
    }
    check_locations(cx, chip, end)
}

fn check_locations(cx: &Context, chip: &Chip, end: u32) -> Result {
    if end > chip.locations {
        return Err(cx.over_limit("the varyings have more components than the chip can pass on", chip.locations));
    }
    Ok(())
}

impl Survey<'_> {
    #[inline(never)]
    pub fn link(&mut self, shader: &Shader, chip: &Chip, result: &mut Compiled) -> Result {
        let (cx, interface) = (shader.cx, &shader.interface);
        // Of the stages that have vertices, only a vertex shader has `inputs`, and only the last has `outputs`.
        let is_vertex = has_vertices(interface.stage);
        if result.summary.flags & shader_flag::DUAL_SOURCE != 0 && !chip.has_dual_sources() {
            return Err(cx.unsupported("the chip has no dual-source blending"));
        }
        self.place_varyings(chip, &if is_vertex { self.outputs } else { self.inputs.union(&self.interpolated) });
        check_locations(cx, chip, self.locations_end)?;
        for (components, flat) in [(&self.interpolated, false), (&self.inputs, !is_vertex)] {
            for slot in components.slots() {
                if is_vertex && result.inputs.len() as u32 >= chip.attributes {
                    return Err(cx.over_limit("the shader has more vertex attributes than the chip", chip.attributes));
                }
                let place = if is_vertex { result.inputs.len() as u32 } else { self.locations[slot].into() };
                let input = varying(slot, components.of_slot(slot), interface.input_names[slot], place);
                result.inputs.push(cx, "too many inputs", Varying { flat, ..input })?;
            }
        }
        for slot in self.outputs.slots().filter(|&slot| slot != VERTEX_FLAGS) {
            match slot {
                slot::STENCIL if !chip.is_a6xx() => return Err(cx.unsupported("the chip has no stencil export")),
                slot::SAMPLE_MASK if !chip.is_a6xx() => {
                    return Err(cx.unsupported("the chip cannot export a sample mask"));
                }
                _ if (slot::COLOR_TARGET + chip.color_targets..slot::DEPTH).contains(&slot) => {
                    return Err(cx.over_limit("an output is beyond the chip's colour targets", chip.color_targets));
                }
                _ => {}
            }
            let place = if is_vertex { self.locations[slot].into() } else { 0 };
            let components = (1 << span(self.outputs.of_slot(slot))) - 1;
            result.outputs.push(
                cx,
                "too many outputs",
                varying(slot, components, interface.output_names[slot], place),
            )?;
        }
        if interface.captured.is_on() { repeat_captured(shader, chip, self.locations_end, result) } else { Ok(()) }
    }

    /// Packs them: an early chip takes the locations in use from the links, and must find no gap among them.
    fn place_varyings(&mut self, chip: &Chip, used: &Components) {
        let plain = used.slots().filter(|slot| !AFTER_VARYINGS.contains(slot) && *slot != VERTEX_FLAGS);
        let last = AFTER_VARYINGS.into_iter().filter(|&slot| used.of_slot(slot) != 0 && has_link(chip, slot));
        for slot in plain.chain(last) {
            self.locations[slot] = self.locations_end as u8;
            self.locations_end += span(used.of_slot(slot));
        }
    }
}
