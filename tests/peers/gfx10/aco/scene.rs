//! Puts the data of a run into the GPU's memory, and takes the results back. The descriptors are kshade's, so ACO's code
//! also judges those whose words it reads.

use std::collections::BTreeMap;

use anyhow::Result;
use kshade::Target;
use kshade::api::{ResourceKind, View};
use kshade::internals::sim::case::{Dim, Outcome, Run, fixed_address};
use kshade::internals::sim::driver::{self, PlacedImage};
use kshade::internals::sim::gfx10::{Memory, POISON, Permission};
use kshade::internals::sim::machine::{Pixel, Vertex};

pub struct Scene<'a> {
    run: &'a Run,
    driver: driver::Scene,
    buffers: BTreeMap<&'a str, u64>,
    images: BTreeMap<&'a str, PlacedImage>,
    descriptors: BTreeMap<&'a str, Vec<u32>>,
}

impl<'a> Scene<'a> {
    /// Maps everything, at addresses whose upper half is `address_high`.
    pub fn map(run: &'a Run, target: Target, address_high: u32) -> Result<(Self, Memory)> {
        use ResourceKind::*;
        let mut driver = driver::Scene::new(target, POISON);
        driver.machine.memory = Memory::new(address_high);
        let (mut buffers, mut images, mut descriptors) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        for (key, words) in &run.buffers {
            let (memory, bytes) = (&mut driver.machine.memory, 4 * words.len() as u64);
            let address = fixed_address(key).unwrap_or_else(|| memory.reserve(bytes));
            memory.map_at(address, key, words.iter().flat_map(|it| it.to_le_bytes()).collect(), Permission::ReadWrite);
            let descriptor = driver.describe(&View { kind: StorageBuffer, address, bytes, ..View::default() })?;
            descriptors.insert(key.as_str(), descriptor.used_words().to_vec());
            buffers.insert(key.as_str(), address);
        }
        for (all, kinds) in
            [(&run.textures, [Texture, UniformTexelBuffer]), (&run.images, [StorageImage, StorageTexelBuffer])]
        {
            for (key, image) in all {
                let kind = kinds[usize::from(image.dim == Dim::Buffer)];
                let placed = driver.place_image(key, image, kind, 0, Permission::ReadWrite)?;
                descriptors.insert(key, placed.descriptor.used_words().to_vec());
                images.insert(key.as_str(), placed);
            }
        }
        let memory = std::mem::replace(&mut driver.machine.memory, Memory::new(0));
        Ok((Scene { run, driver, buffers, images, descriptors }, memory))
    }

    pub fn has(&self, key: &str) -> bool {
        self.descriptors.contains_key(key)
    }

    /// It is empty if the run lacks the resource.
    pub fn descriptor(&self, key: &str) -> &[u32] {
        self.descriptors.get(key).map_or(&[], Vec::as_slice)
    }

    pub fn address(&self, key: &str) -> u64 {
        self.buffers.get(key).copied().unwrap_or(0)
    }

    pub fn sampler(&self, key: &str) -> Result<Vec<u32>> {
        Ok(self.driver.sampler_of(self.run, key)?.used_words().to_vec())
    }

    /// Copies the buffers and storage images, as they are now, into an outcome.
    pub fn collect(&self, memory: &Memory, outcome: &mut Outcome) -> Result<()> {
        for (&key, &address) in &self.buffers {
            outcome.buffers.insert(key.into(), memory.read_words(address, self.run.buffers[key].len())?);
        }
        for key in self.run.images.keys() {
            outcome.images.insert(key.clone(), self.images[key.as_str()].read_back(memory)?);
        }
        Ok(())
    }
}

fn record(outcome: &mut Outcome, name: &str, words: &[Option<u32>]) {
    if words.iter().any(Option::is_some) {
        outcome.builtins.insert(name.into(), words.into());
    }
}

pub fn record_vertex(vertex: &Vertex, outcome: &mut Outcome) {
    record(outcome, "Position", &vertex.position);
    record(outcome, "PointSize", &[vertex.point_size]);
    record(outcome, "ClipDistance", &vertex.clip_distances);
    record(outcome, "CullDistance", &vertex.cull_distances);
    record(outcome, "Layer", &[vertex.layer]);
    record(outcome, "ViewportIndex", &[vertex.viewport]);
}

pub fn record_pixel(pixel: &Pixel, outcome: &mut Outcome) {
    outcome.discarded = !pixel.alive;
    record(outcome, "FragDepth", &[pixel.depth]);
    outcome.outputs.extend(pixel.colors.iter().map(|(&target, words)| (target, words.to_vec())));
}
