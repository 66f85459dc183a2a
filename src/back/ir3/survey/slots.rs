//! Gives each resource its slots. A stage has its own tables of textures, samplers and uniform buffers, but the stages
//! of a draw share the storage table: a fragment shader fills it from the start, the stage before it from the end, and a
//! control shader from three quarters down. The two programs of a chain have the same tables, with the slots of both.

use super::super::chip::Chip;
use super::super::stages::{chain_of, has_vertices};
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
    /// The result's entries before `first_entry` are those of the first program of a chain, and have their slots.
    #[inline(never)]
    pub(super) fn assign_slots(
        &mut self,
        shader: &Shader,
        chip: &Chip,
        is_mapped: bool,
        first_entry: usize,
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
        let storage_slots = files[STORAGE].end;
        if chain_of(&shader.interface) == Some(Stage::TessControl) && !is_mapped {
            files[STORAGE].end = storage_slots / 4 * 3;
        }
        for (entry, binding) in result.resources.iter().map(|resource| &resource.binding).enumerate() {
            let (table, file) = (table_of(binding), &mut files[table_of(binding)]);
            if entry >= first_entry {
                taken[table] = taken[table].saturating_add(binding.count);
                sharers[table] += u32::from(binding.count == 0);
            } else if !is_mapped && table == STORAGE {
                file.end = file.end.min(binding.offset);
            } else if !is_mapped {
                file.next = file.next.max(binding.offset + binding.count);
            }
        }
        // Arrays of no stated length share the slots that the others leave. Half of a shared table is the other stage's.
        let room = Fixed([TEXTURES, SAMPLERS, STORAGE, UNIFORMS].map(|table| match &files[table] {
            file if table == STORAGE && stage != Stage::Compute => file.end.saturating_sub(storage_slots / 2),
            file => file.end.saturating_sub(file.next),
        }));
        let unsized_length =
            |table: u32| room[table].saturating_sub(taken[table]).checked_div(sharers[table]).unwrap_or(0).max(1);
        if has_vertices(stage) && !is_mapped {
            let needed = taken[STORAGE].saturating_add(sharers[STORAGE] * unsized_length(STORAGE));
            files[STORAGE].next = files[STORAGE].end.saturating_sub(needed);
        }
        for (entry, binding) in
            (0..).zip(result.resources.iter_mut().map(|resource| &mut resource.binding)).skip(first_entry)
        {
            let table = table_of(binding);
            if table == STORAGE && storage_slots == 0 {
                return Err(cx.unsupported("the chip has no storage buffers or images"));
            } else if is_mapped && binding.place == Place::Table {
                place_in_set(cx, chip, binding)?;
                self.sets |= 1 << (binding.table % 8);
                self.bindless_tables |= 1 << if self.read_in_sets.contains(entry) { TEXTURES } else { table };
                continue;
            } else if binding.count == 0 {
                binding.count = unsized_length(table);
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
                "an earlier stage has another resource in this one's slot, and the stages share a storage table";
            return Err(bad_binding(cx, cause, second.set, second.binding));
        }
    }
    Ok(())
}
