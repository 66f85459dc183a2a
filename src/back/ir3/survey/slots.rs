//! Gives each resource its slots. A stage has its own tables of textures, samplers and uniform buffers, but the stages
//! of a draw share the storage table: a fragment shader fills it from the start, and a vertex shader from the end.

use super::super::chip::Chip;
use super::Survey;
use super::sets::place_in_set;
use crate::api::{Binding, Compiled, Place, ResourceKind, Stage};
use crate::arena::{Context, Fixed, Result};
use crate::back::resources::{SlotFile, bad_binding};
use crate::passes::Shader;

/// The tables, as [`Survey::slots`] orders them.
pub const TEXTURES: u32 = 0;
pub const SAMPLERS: u32 = 1;
pub const STORAGE: u32 = 2;
pub const UNIFORMS: u32 = 3;
/// From a3xx to a6xx.
pub const TEXTURE_SLOTS: [u32; 4] = [16, 16, 128, 128];

pub fn table_of(binding: &Binding) -> u32 {
    use ResourceKind::*;
    match binding.kind {
        Texture | UniformTexelBuffer => TEXTURES,
        StorageBuffer | StorageImage | StorageTexelBuffer if binding.place == Place::TextureSlot => TEXTURES,
        Sampler => SAMPLERS,
        StorageBuffer | StorageImage | StorageTexelBuffer => STORAGE,
        _ => UNIFORMS,
    }
}

impl Survey<'_> {
    #[inline(never)]
    pub(super) fn assign_slots(
        &mut self,
        shader: &Shader,
        chip: &Chip,
        is_mapped: bool,
        result: &mut Compiled,
    ) -> Result {
        let (cx, stage) = (shader.cx, shader.interface.stage);
        let file = |ends, shortage| SlotFile { next: 0, end: chip.pick(ends), shortage };
        let mut files = Fixed([
            file(TEXTURE_SLOTS, "the shader needs more textures than the chip has"),
            file([16; 4], "the shader needs more samplers than the chip has"),
            file([0, 32, 32, 64], "the shader needs more storage buffers and images than the chip has"),
            file([32; 4], "the shader needs more uniform buffers than the chip has"),
        ]);
        let (mut taken, mut sharers) = (Fixed([0u32; 4]), Fixed([0u32; 4]));
        for binding in result.resources.iter().map(|resource| &resource.binding) {
            let table = table_of(binding);
            taken[table] = taken[table].saturating_add(binding.count);
            sharers[table] += u32::from(binding.count == 0);
        }
        // Arrays of no stated length share the slots that the others leave. Half of a shared table is the other stage's.
        let unsized_length = |table: u32, end: u32| {
            let own = if table == STORAGE && stage != Stage::Compute { end / 2 } else { end };
            own.saturating_sub(taken[table]).checked_div(sharers[table]).unwrap_or(0).max(1)
        };
        if stage == Stage::Vertex && !is_mapped {
            let end = files[STORAGE].end;
            let needed = taken[STORAGE].saturating_add(sharers[STORAGE] * unsized_length(STORAGE, end));
            files[STORAGE].next = end.saturating_sub(needed);
        }
        for (entry, binding) in (0..).zip(result.resources.iter_mut().map(|resource| &mut resource.binding)) {
            let table = table_of(binding);
            if files[table].end == 0 {
                return Err(cx.unsupported("the chip has no storage buffers or images"));
            } else if is_mapped && binding.place == Place::Table {
                place_in_set(cx, chip, binding)?;
                self.sets |= 1 << (binding.table % 8);
                self.bindless_tables |= 1 << if self.read_in_sets.contains(entry) { TEXTURES } else { table };
                continue;
            } else if binding.count == 0 {
                binding.count = unsized_length(table, files[table].end);
            }
            if is_storage_among_textures(chip, binding) {
                let mut as_texture = Binding { place: Place::Slot, ..*binding };
                files[table].place(cx, &mut as_texture, is_mapped)?;
                binding.offset = as_texture.offset;
            } else {
                files[table].place(cx, binding, is_mapped)?;
            }
            self.slots[table] = self.slots[table].max(binding.offset + binding.count);
        }
        Ok(())
    }
}

fn is_storage_among_textures(chip: &Chip, binding: &Binding) -> bool {
    binding.place == Place::TextureSlot
        && match binding.kind {
            ResourceKind::StorageImage | ResourceKind::StorageTexelBuffer => matches!(chip.generation, 4 | 6),
            kind => kind == ResourceKind::StorageBuffer && chip.is_a6xx(),
        }
}

/// Fails if two stages want different resources in one slot of the storage table.
#[inline(never)]
pub fn check_shared_table(cx: &Context, vertex: &Compiled, fragment: &Compiled) -> Result {
    fn storage(stage: &Compiled) -> impl Iterator<Item = &Binding> {
        let bindings = stage.resources.iter().map(|resource| &resource.binding);
        bindings.filter(|binding| table_of(binding) == STORAGE && binding.place != Place::Table)
    }
    let identity = |it: &Binding| (it.kind, it.set, it.binding, it.offset);
    let starts_within = |it: &Binding, other: &Binding| it.offset.wrapping_sub(other.offset) < other.count;
    for first in storage(vertex) {
        let overlaps = |second: &&Binding| starts_within(first, second) || starts_within(second, first);
        if let Some(second) = storage(fragment).filter(overlaps).find(|&second| identity(second) != identity(first)) {
            let cause =
                "the vertex shader has another resource in this one's slot, and the stages share a storage table";
            return Err(bad_binding(cx, cause, second.set, second.binding));
        }
    }
    Ok(())
}
