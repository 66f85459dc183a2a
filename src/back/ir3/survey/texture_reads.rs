//! Chooses the storage buffers and images that are read through the texture unit, whose cache sees no store of the same
//! launch. An a4xx must read there what has a format to convert. An a6xx reads there whatever cannot change, since that
//! takes about half the time; Mesa finds it worth a fetch for each word.

use super::super::chip::Chip;
use super::Survey;
use super::slots::{TEXTURE_SLOTS, TEXTURES, table_of};
use crate::api::{Compiled, Place, ResourceKind};
use crate::ir::{Inst, Op, OpSet, ResourceId};
use crate::passes::Shader;

impl Survey<'_> {
    /// With a map, only what lies in a set is ours to choose.
    #[inline(never)]
    pub(super) fn choose_texture_reads(
        &mut self,
        shader: &Shader,
        chip: &Chip,
        is_mapped: bool,
        result: &mut Compiled,
    ) {
        let textures = result.resources.iter().map(|it| &it.binding).filter(|it| table_of(it) == TEXTURES);
        let mut room = textures.fold(chip.pick(TEXTURE_SLOTS), |room, it| room.saturating_sub(it.count.max(1)));
        let writes_nothing = !shader.analysis.live_ops.intersects(OpSet::MEMORY_WRITES);
        for (id, declared) in shader.interface.resources.entries() {
            let entry = self.resources.entry(id);
            let Some(resource) = result.resources.get_mut(entry as usize).filter(|_| self.loaded.contains(entry))
            else {
                continue;
            };
            let binding = &mut resource.binding;
            let is_steady = (declared.is_unchanging || writes_nothing) && !self.coherent.contains(entry);
            let is_chosen = match chip.generation {
                _ if resource.written => false,
                4 => declared.kind != ResourceKind::StorageBuffer && declared.format.bits != [32, 0, 0, 0],
                6 if is_mapped => is_steady && binding.place == Place::Table,
                6 => is_steady && (1..=room).contains(&binding.count),
                _ => false,
            };
            if is_chosen && !is_mapped {
                (binding.place, room) = (Place::TextureSlot, room.saturating_sub(binding.count));
            }
            if is_chosen && binding.place == Place::Table && is_mapped {
                self.read_in_sets.insert(entry);
            }
        }
    }

    /// Whether the texture unit serves the loads and the size of a storage buffer or image.
    pub fn is_read_as_texture(&self, result: &Compiled, id: ResourceId) -> bool {
        self.resources.binding(result, id).place == Place::TextureSlot
            || self.read_in_sets.contains(self.resources.entry(id))
    }

    /// Call it for each access, once its resource has an entry.
    pub(super) fn note_load(&mut self, inst: &Inst) {
        if matches!(inst.op, Op::LoadBuffer | Op::LoadImage) {
            let entry = self.resources.entry(inst.resource());
            self.loaded.insert(entry);
            if inst.is_coherent() {
                self.coherent.insert(entry);
            }
        }
    }
}
