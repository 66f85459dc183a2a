//! Puts the data of a test run into the GPU's memory, and takes the results back. Any compiler's launch can use it.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Memory, Permission, Pixel, Quad, VertexOutput};
use crate::sim::case::{Dim, Image, Outcome, Run, fixed_address};

/// The buffers and images of a run, in memory.
pub struct Scene<'a> {
    run: &'a Run,
    buffers: BTreeMap<&'a str, u64>,
    textures: BTreeMap<&'a str, u64>,
    images: BTreeMap<&'a str, u64>,
}

impl<'a> Scene<'a> {
    /// Maps everything. A store to a buffer or texel buffer fails unless `is_written` holds for its key.
    pub fn map(run: &'a Run, memory: &mut Memory, is_written: impl Fn(&str) -> bool) -> Self {
        let permission = |key| if is_written(key) { Permission::ReadWrite } else { Permission::Read };
        let buffer = |(key, words): (&'a String, &Vec<u32>)| {
            let bytes = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            let address = match fixed_address(key) {
                Some(address) => memory.map_at(address, key, bytes, Permission::ReadWrite),
                None => memory.map(key, bytes, permission(key)),
            };
            (key.as_str(), address)
        };
        let buffers = run.buffers.iter().map(buffer).collect();
        let mut image = |(key, image): (&'a String, &Image)| match image.dim {
            Dim::Buffer => (key.as_str(), memory.map_words(key, &image.texels, permission(key))),
            _ => (key.as_str(), memory.map_image(image.clone())),
        };
        let textures = run.textures.iter().map(&mut image).collect();
        Scene { run, buffers, textures, images: run.images.iter().map(image).collect() }
    }

    /// The address and the size in bytes of a buffer.
    pub fn buffer(&self, key: &str) -> Option<(u64, u32)> {
        Some((*self.buffers.get(key)?, 4 * self.run.buffers[key].len() as u32))
    }

    /// A texture, storage image or texel buffer, and its address.
    pub fn image(&self, key: &str) -> Option<(u64, &'a Image)> {
        let texture = self.textures.get(key).copied().zip(self.run.textures.get(key));
        texture.or(self.images.get(key).copied().zip(self.run.images.get(key)))
    }

    /// Copies the buffers and storage images, as they are now, into an outcome.
    pub fn collect(&self, memory: &mut Memory, outcome: &mut Outcome) -> Result<()> {
        for (&key, &address) in &self.buffers {
            outcome.buffers.insert(key.into(), memory.read_words(address, self.run.buffers[key].len())?);
        }
        for (&key, &address) in &self.images {
            let texels = match &self.run.images[key] {
                Image { dim: Dim::Buffer, texels, .. } => memory.read_words(address, texels.len())?,
                _ => memory.image(address)?.texels.clone(),
            };
            outcome.images.insert(key.into(), texels);
        }
        Ok(())
    }
}

impl Quad {
    /// The quad in which the fragment of a run is the only covered pixel, unless the run has the built-in
    /// `FullyCoveredEXT`. It has no parameters yet.
    pub fn of_run(run: &Run, frag_coord: [f32; 4]) -> Self {
        let [column, row] = [0, 1].map(|axis| frag_coord[axis].floor() as i32 as u32 & 1);
        let anchor = column + 2 * row;
        let builtin = |name, default| run.builtin(name, 0).unwrap_or(default);
        let is_fully_covered = builtin("FullyCoveredEXT", 0) != 0;
        Quad {
            coverage: if is_fully_covered { 0b1111 } else { 1 << anchor },
            is_fully_covered,
            anchor,
            frag_coord,
            barycentrics: run.barycentrics,
            front_facing: builtin("FrontFacing", 1) != 0,
            sample: builtin("SampleId", 0),
            sample_mask: builtin("SampleMask", 1),
            layer: builtin("Layer", 0),
            point_coord: [0, 1].map(|axis| run.builtin("PointCoord", axis).unwrap_or(0)),
            parameters: BTreeMap::new(),
        }
    }
}

fn record(outcome: &mut Outcome, name: &str, words: &[Option<u32>]) {
    if words.iter().any(Option::is_some) {
        outcome.builtins.insert(name.into(), words.into());
    }
}

impl VertexOutput {
    pub fn record_builtins(&self, outcome: &mut Outcome) {
        record(outcome, "Position", &self.position);
        record(outcome, "PointSize", &[self.point_size]);
        record(outcome, "Layer", &[self.layer]);
        record(outcome, "ViewportIndex", &[self.viewport]);
        record(outcome, "ClipDistance", &self.clip_distances);
        record(outcome, "CullDistance", &self.cull_distances);
    }
}

impl Pixel {
    pub fn record_builtins(&self, outcome: &mut Outcome) {
        outcome.discarded = !self.alive;
        record(outcome, "FragDepth", &[self.depth]);
        record(outcome, "FragStencilRefEXT", &[self.stencil]);
        record(outcome, "SampleMask", &[self.sample_mask]);
    }
}
