//! Binds a result's resources to their slots, and fills the constant file from its supplies.

use anyhow::{Context, Result, bail, ensure};

use super::Driver;
use crate::api::{Binding, Place, ResourceKind, Supply, SupplyKind, SupplyPlace};
use crate::sim::ir3::{Resources, Table};

/// The key of the upload, as a buffer.
const UPLOAD: &str = "upload";
/// The key of a resource that the run does not list.
const UNLISTED: &str = "unlisted";

impl<'a> Driver<'a> {
    pub(super) fn bind(&self) -> Result<Resources<'a>> {
        let mut resources = Resources::new(self.state.chip, self.run);
        resources.add_buffer(UPLOAD, self.upload.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect());
        resources.add_buffer("PushConstants", self.run.push.clone());
        for name in ["ClipPlanes", "SamplePositions"] {
            resources.add_buffer(name, self.run.builtins.get(name).cloned().unwrap_or_default());
        }
        let mut taken = Vec::new();
        for binding in self.compiled.resources.iter().map(|resource| &resource.binding) {
            use ResourceKind::*;
            let (table, bind): (_, fn(&mut Resources<'a>, Table, u32, &str)) = match binding.kind {
                UniformBuffer | PushConstants | ClipPlanes | SamplePositions => {
                    (Table::Uniform, Resources::bind_buffer)
                }
                StorageBuffer => (Table::Storage, Resources::bind_buffer),
                StorageImage | StorageTexelBuffer if binding.place == Place::TextureSlot => {
                    (Table::Texture, Resources::bind_image)
                }
                StorageImage | StorageTexelBuffer => (Table::Storage, Resources::bind_image),
                Texture | UniformTexelBuffer => (Table::Texture, Resources::bind_image),
                Sampler => (Table::Sampler, Resources::bind_sampler),
                kind => bail!("an Adreno has no slot for a {kind:?}"),
            };
            let is_slot = matches!(binding.place, Place::Slot | Place::TextureSlot);
            ensure!(is_slot && binding.count > 0, "{binding:?} is not a run of slots");
            for element in 0..binding.count {
                let slot = binding.offset + element;
                ensure!(!taken.contains(&(table, slot)), "two resources are in {table:?} {slot}");
                taken.push((table, slot));
                self.check_declared(table)?;
                bind(&mut resources, table, slot, &self.key(binding, element));
            }
        }
        Ok(resources)
    }

    fn check_declared(&self, table: Table) -> Result<()> {
        if let (Table::Storage, Some(enable)) = (table, self.state.program.storage_enable) {
            ensure!(self.state.get(enable)? == 1, "storage is used, and {} is not set", enable.name);
        }
        Ok(())
    }

    fn key(&self, binding: &Binding, element: u32) -> String {
        use ResourceKind::*;
        if matches!(binding.kind, PushConstants | ClipPlanes | SamplePositions) {
            return format!("{:?}", binding.kind);
        }
        self.run.resource_key(binding, element).unwrap_or(UNLISTED.to_owned())
    }

    pub(super) fn constants(&self, resources: &mut Resources) -> Result<Vec<u32>> {
        self.require_address(SupplyKind::CodeAddress, self.state.program.code_address)?;
        if self.compiled.summary.scratch_bytes > 0 {
            self.require_address(SupplyKind::ScratchAddress, self.state.program.private_address)?;
        }

        let mut constants = vec![None; self.state.constant_words()?];
        let mut place = |offset: u32, words: Vec<u32>| {
            let range = constants.get_mut(offset as usize..offset as usize + words.len());
            for (constant, word) in range.context("it lies beyond the constant length")?.iter_mut().zip(words) {
                ensure!(constant.replace(word).is_none(), "it overlaps another");
            }
            Ok(())
        };
        for supply in self.compiled.supplies.iter().filter(|supply| supply.place == SupplyPlace::Constant) {
            let words = self.supplied(supply, resources);
            words.and_then(|words| place(supply.offset, words)).with_context(|| format!("{supply:?}"))?;
        }
        Ok(constants.into_iter().map(|word| word.unwrap_or(self.poison)).collect())
    }

    fn address_words(&self) -> usize {
        if self.state.chip.has_wide_addresses() { 2 } else { 1 }
    }

    fn require_address(&self, kind: SupplyKind, offset: u32) -> Result<()> {
        let wanted = (kind, SupplyPlace::Register, offset, self.address_words() as u32);
        let found = self.compiled.supplies.iter().any(|s| (s.kind, s.place, s.offset, s.words) == wanted);
        ensure!(found, "no supply puts the {kind:?} in register {offset:#x}");
        Ok(())
    }

    fn supplied(&self, supply: &Supply, resources: &mut Resources) -> Result<Vec<u32>> {
        use SupplyKind::*;
        let (count, first) = (supply.words as usize, supply.first as usize);
        let padded = |words: &[u32], from: usize| (from..from + count).map(|i| *words.get(i).unwrap_or(&0)).collect();
        let split = |address: u64| [address as u32, (address >> 32) as u32][..self.address_words()].to_vec();
        let binding = || {
            let resource = self.compiled.resources.get(supply.index as usize);
            resource.map(|resource| resource.binding).context("the result has no such resource")
        };
        let mut words: Vec<u32> = match supply.kind {
            Literals => {
                let summary = &self.compiled.summary;
                let range = summary.constants_offset as usize / 4
                    ..(summary.constants_offset + summary.constants_bytes) as usize / 4;
                let literals =
                    resources.buffer_words(UPLOAD).get(range).context("the literals lie outside the upload")?;
                literals.iter().skip(first).copied().collect()
            }
            ConstantsAddress => {
                split(resources.buffer_address(UPLOAD) + u64::from(self.compiled.summary.constants_offset))
            }
            UniformRange => {
                let unit = if self.generation() == 3 { 32 } else { 16 };
                let aligned = [supply.first, supply.offset].iter().all(|words| words % unit == 0);
                ensure!(aligned && binding()?.count == 1, "a range starts a unit of {unit} words of a single buffer");
                let held = self.compiled.resources[supply.index as usize].bytes;
                ensure!(4 * (supply.first + supply.words) <= held, "the buffer need have only {held} bytes");
                padded(resources.buffer_words(&self.key(&binding()?, 0)), first)
            }
            PushConstants => {
                let held = self.compiled.summary.push_constant_bytes;
                ensure!(4 * (supply.index + supply.words) <= held, "the driver holds only {held} bytes");
                padded(&self.run.push, supply.index as usize)
            }
            BufferAddress | BufferSize | ImageLayout | ImageSize => {
                let binding = binding()?;
                let describe = |key: String| match supply.kind {
                    BufferAddress => split(resources.buffer_address(&key)),
                    BufferSize => vec![4 * resources.buffer_words(&key).len() as u32 + self.run.spare_bytes],
                    ImageSize => resources.image_size(&key).unwrap_or_default().to_vec(),
                    _ => resources.image_layout(&key).unwrap_or_default().to_vec(),
                };
                (supply.first..binding.count).map(|element| self.key(&binding, element)).flat_map(describe).collect()
            }
            BaseVertex | BaseInstance | DrawIndex | ViewIndex | AlphaReference | FramebufferHeight => {
                vec![self.run.builtin(&format!("{:?}", supply.kind), 0).unwrap_or(0)]
            }
            kind => bail!("an Adreno takes no {kind:?} as a constant"),
        };
        ensure!(count <= words.len(), "it has only {} words", words.len());
        words.truncate(count);
        Ok(words)
    }
}
