//! Binds a run's buffers and images to the slots that a result lists, and reads back what was written.
//!
//! A resource that the run lacks stays unbound, so that an access to it fails.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};

use super::super::{Global, Gpu};
use super::Launch;
use crate::api::{Binding, Place, ResourceKind, Stage, Supply, SupplyKind};
use crate::sim::case::{Dim, Image, Outcome};

const CONSTANT_BANKS: u32 = 16;
const GLOBAL_SLOTS: u32 = 16;
const TEXTURE_SLOTS: u32 = 128;
const SAMPLER_SLOTS: u32 = 16;
const TEXEL_BYTES: u32 = 16;

/// Each element of a binding with its slot.
fn slots(binding: &Binding) -> impl Iterator<Item = (u32, usize)> {
    (0..binding.count).zip(binding.offset as usize..)
}

/// A storage image's layers lie one below another, in one two-dimensional surface.
fn surface(image: &Image) -> Global {
    Global { words: image.texels.clone(), row_bytes: (image.dim != Dim::Buffer).then_some(image.size[0] * TEXEL_BYTES) }
}

impl<'a> Launch<'a> {
    fn find<T>(&self, map: &'a BTreeMap<String, T>, binding: &Binding, element: u32) -> Option<(&'a String, &'a T)> {
        map.get_key_value(&self.run.resource_key(binding, element)?)
    }

    pub(super) fn bind<'g>(&self, gpu: &mut Gpu<'g>) -> Result<()>
    where
        'a: 'g,
    {
        use ResourceKind::*;
        let (run, computes) = (self.run, self.compiled.summary.stage == Stage::Compute);
        let mut taken = Vec::new();
        for binding in self.compiled.resources.iter().map(|resource| &resource.binding) {
            let (file, range) = match binding.kind {
                UniformBuffer | PushConstants | ClipPlanes | SamplePositions => ("c", 1..CONSTANT_BANKS),
                StorageBuffer | StorageImage | StorageTexelBuffer if computes => ("g", 0..GLOBAL_SLOTS),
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
                let buffer = || self.find(&run.buffers, binding, element).map(|(_, words)| words.clone());
                match binding.kind {
                    UniformBuffer => gpu.constants[slot] = buffer(),
                    PushConstants => gpu.constants[slot] = Some(run.push.clone()),
                    ClipPlanes => gpu.constants[slot] = run.builtins.get("ClipPlanes").cloned(),
                    SamplePositions => gpu.constants[slot] = run.builtins.get("SamplePositions").cloned(),
                    StorageBuffer => gpu.globals[slot] = buffer().map(|words| Global { words, row_bytes: None }),
                    StorageImage | StorageTexelBuffer => {
                        gpu.globals[slot] = self.find(&run.images, binding, element).map(|(_, image)| surface(image))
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
    pub(super) fn sizes(&self, supply: &Supply) -> Result<Vec<u32>> {
        let resource = self.compiled.resources.get(supply.index as usize).context("a supply names no resource")?;
        let (run, binding) = (self.run, &resource.binding);
        let stored = matches!(binding.kind, ResourceKind::StorageImage | ResourceKind::StorageTexelBuffer);
        let image = |element| {
            self.find(if stored { &run.images } else { &run.textures }, binding, element).map(|(_, image)| image)
        };
        let of_element = |element| match supply.kind {
            SupplyKind::ImageSize => image(element).map_or([0; 3], |image| image.size).to_vec(),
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
                let (results, before) = match binding.kind {
                    ResourceKind::StorageBuffer => (&mut outcome.buffers, self.find(&run.buffers, binding, element)),
                    ResourceKind::StorageImage | ResourceKind::StorageTexelBuffer => (
                        &mut outcome.images,
                        self.find(&run.images, binding, element).map(|(key, image)| (key, &image.texels)),
                    ),
                    _ => continue,
                };
                let (Some((key, before)), Some(after)) = (before, gpu.globals[slot].take()) else { continue };
                ensure!(resource.written || after.words == *before, "{key} changed, but is not reported as written");
                results.insert(key.clone(), after.words);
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
