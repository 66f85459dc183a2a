//! Binds a run's buffers and images to the slots that a result lists, and reads back what was written.
//!
//! A resource that the run lacks stays unbound, so that an access to it fails.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};

use super::super::{Global, Gpu};
use super::{Launch, Surface};
use crate::api::{Binding, Place, Resource, ResourceKind, Stage, Supply, SupplyKind};
use crate::sim::case::Outcome;

const CONSTANT_BANKS: u32 = 16;
const GLOBAL_SLOTS: u32 = 16;
const TEXTURE_SLOTS: u32 = 128;
const SAMPLER_SLOTS: u32 = 16;
const FENCE_BUFFER_WORDS: usize = 512;

/// Each element of a binding with its slot.
fn slots(binding: &Binding) -> impl Iterator<Item = (u32, usize)> {
    (0..binding.count).zip(binding.offset as usize..)
}

/// A constant buffer as a driver binds it: the bytes that the result asks for, with zeros where the buffer is too
/// short. The hardware's limit is coarser than that, and what lies between the two is poison.
fn constant_buffer(words: &[u32], resource: &Resource) -> Vec<u32> {
    words.iter().copied().chain(std::iter::repeat(0)).take(resource.bytes.div_ceil(4) as usize).collect()
}

/// `words`, and then bytes of zero that make no whole word.
fn storage_buffer(words: &[u32], spare_bytes: u32) -> Global {
    let words = words.iter().copied().chain((spare_bytes != 0).then_some(0)).collect();
    Global { excess_bytes: spare_bytes.wrapping_neg() % 4, ..Global::linear(words) }
}

impl<'a> Launch<'a> {
    fn find<T>(&self, map: &'a BTreeMap<String, T>, binding: &Binding, element: u32) -> Option<(&'a String, &'a T)> {
        map.get_key_value(&self.run.resource_key(binding, element)?)
    }

    /// The key of a storage image, and how it lies in memory.
    fn surface(&self, resource: &Resource, element: u32) -> Option<(&'a String, Surface<'a>)> {
        let (key, image) = self.find(&self.run.images, &resource.binding, element)?;
        Some((key, Surface::new(image, resource.format)))
    }

    pub(super) fn bind<'g>(&self, gpu: &mut Gpu<'g>) -> Result<()>
    where
        'a: 'g,
    {
        use ResourceKind::*;
        let (run, computes) = (self.run, self.compiled.summary.stage == Stage::Compute);
        let mut taken = Vec::new();
        for resource in self.compiled.resources.iter() {
            let binding = &resource.binding;
            let (file, range) = match binding.kind {
                UniformBuffer | PushConstants | ClipPlanes | SamplePositions => ("c", 1..CONSTANT_BANKS),
                StorageBuffer | StorageImage | StorageTexelBuffer | FenceBuffer if computes => ("g", 0..GLOBAL_SLOTS),
                Texture | UniformTexelBuffer => ("$t", 0..TEXTURE_SLOTS),
                Sampler => ("$s", 0..SAMPLER_SLOTS),
                kind => bail!("this stage of a Tesla cannot have a {kind:?}"),
            };
            let fits = range.contains(&binding.offset) && (1..=range.end - binding.offset).contains(&binding.count);
            ensure!(
                binding.place == Place::Slot && fits,
                "{binding:?} is not within {file}{} to {file}{}",
                range.start,
                range.end - 1
            );
            for (element, slot) in slots(binding) {
                ensure!(!taken.contains(&(file, slot)), "two resources have {file}{slot}");
                taken.push((file, slot));
                let buffer = || self.find(&run.buffers, binding, element).map(|(_, words)| words);
                let constants = |words: Option<&Vec<u32>>| words.map(|words| constant_buffer(words, resource));
                match binding.kind {
                    UniformBuffer => gpu.constants[slot] = constants(buffer()),
                    PushConstants => gpu.constants[slot] = constants(Some(&run.push)),
                    ClipPlanes => gpu.constants[slot] = constants(run.builtins.get("ClipPlanes")),
                    SamplePositions => gpu.constants[slot] = constants(run.builtins.get("SamplePositions")),
                    StorageBuffer => gpu.globals[slot] = buffer().map(|words| storage_buffer(words, run.spare_bytes)),
                    FenceBuffer => gpu.globals[slot] = Some(Global::linear(vec![gpu.poison; FENCE_BUFFER_WORDS])),
                    StorageImage | StorageTexelBuffer => {
                        gpu.globals[slot] = self.surface(resource, element).map(|(_, it)| it.upload(gpu.poison))
                    }
                    Sampler => _ = gpu.samplers.insert(slot as u8),
                    _ => gpu
                        .textures
                        .extend(self.find(&run.textures, binding, element).map(|(_, image)| (slot as u8, image))),
                }
            }
        }
        Ok(())
    }

    /// What the code cannot ask the hardware about each element of a resource. One that is not bound has size zero.
    pub(super) fn properties(&self, supply: &Supply) -> Result<Vec<u32>> {
        let resource = self.compiled.resources.get(supply.index as usize).context("a supply names no resource")?;
        let (run, binding) = (self.run, &resource.binding);
        let stored = matches!(binding.kind, ResourceKind::StorageImage | ResourceKind::StorageTexelBuffer);
        let image = |element| {
            self.find(if stored { &run.images } else { &run.textures }, binding, element).map(|(_, image)| image)
        };
        let of_element = |element| match supply.kind {
            SupplyKind::ImageSize => image(element).map_or([0; 3], |image| image.size).to_vec(),
            SupplyKind::ImageLayout => self.surface(resource, element).map_or([0; 4], |(_, it)| it.layout()).to_vec(),
            SupplyKind::ImageFormat => vec![self.surface(resource, element).map_or(0, |(_, it)| it.format.0)],
            SupplyKind::ImageSamples => vec![image(element).map_or(0, |image| image.sample_count().ilog2())],
            _ => vec![
                self.find(&run.buffers, binding, element)
                    .map_or(0, |(_, words)| words.len() as u32 * 4 + run.spare_bytes),
            ],
        };
        Ok((supply.first..binding.count).flat_map(of_element).collect())
    }

    /// The storage buffers and images after a dispatch.
    pub(super) fn read_back(&self, gpu: &mut Gpu) -> Result<Outcome> {
        let (run, mut outcome) = (self.run, Outcome::default());
        for resource in self.compiled.resources.iter() {
            let binding = &resource.binding;
            for (element, slot) in slots(binding) {
                if binding.kind == ResourceKind::StorageBuffer
                    && let Some((key, before)) = self.find(&run.buffers, binding, element)
                    && let Some(mut after) = gpu.globals[slot].take()
                {
                    after.words.truncate(before.len());
                    ensure!(
                        resource.written || after.words == *before,
                        "{key} changed, but is not reported as written"
                    );
                    outcome.buffers.insert(key.clone(), after.words);
                } else if matches!(binding.kind, ResourceKind::StorageImage | ResourceKind::StorageTexelBuffer)
                    && let Some((key, surface)) = self.surface(resource, element)
                    && let Some(after) = gpu.globals[slot].take()
                {
                    let is_unchanged = after.words == surface.upload(gpu.poison).words;
                    ensure!(resource.written || is_unchanged, "{key} changed, but is not reported as written");
                    outcome.images.insert(key.clone(), surface.download(&after, gpu.poison)?);
                    outcome.image_formats.insert(key.clone(), surface.format);
                }
            }
        }
        Ok(outcome)
    }

    /// What a shader leaves alone stays as it was, even if the result does not list it.
    pub(super) fn keep_untouched(&self, mut outcome: Outcome) -> Outcome {
        for (key, words) in &self.run.buffers {
            outcome.buffers.entry(key.clone()).or_insert_with(|| words.clone());
        }
        for (key, image) in &self.run.images {
            outcome.images.entry(key.clone()).or_insert_with(|| image.texels.clone());
        }
        outcome
    }
}
