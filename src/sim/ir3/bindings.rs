//! How the code reaches what lies outside a core. A command stream binds descriptors and memory; code that is launched
//! without one gets the [`Resources`](super::Resources) of a run.

use std::hash::Hasher;

use anyhow::Result;

use crate::sim::case::{Dim, Image};
use crate::sim::machine::Cycles;

/// A table of descriptors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Table {
    Texture,
    Sampler,
    Uniform,
    /// Storage buffers and storage images.
    Storage,
    /// A bindless set, which holds all kinds.
    Set(u32),
}

/// A table and an index into it.
pub type Slot = (Table, u32);

/// What a storage descriptor says.
#[derive(Clone, Copy, Debug)]
pub enum Storage {
    Null,
    Buffer { address: u64, words: usize },
    Image(StorageImage),
}

#[derive(Clone, Copy, Debug)]
pub struct StorageImage {
    pub address: u64,
    /// A descriptor before a6xx does not say.
    pub dim: Option<Dim>,
    pub size: [u32; 3],
    /// The bytes to the next texel, row and slice. An a5xx has them only in its code.
    pub pitches: Option<[u64; 3]>,
}

/// A texel of a storage image, both ways.
#[derive(Clone, Copy)]
pub struct Texel {
    pub position: [u32; 3],
    pub address: u64,
}

/// What a sampler does to a level of detail.
#[derive(Clone, Copy, Debug)]
pub struct Levels {
    pub bias: f32,
    pub least: f32,
    pub most: f32,
}

impl Levels {
    pub const ALL: Self = Self { bias: 0.0, least: 0.0, most: f32::MAX };

    pub fn apply(self, lod: f32) -> f32 {
        (lod + self.bias).max(self.least).min(self.most)
    }
}

pub trait Bindings {
    /// The word at an aligned address.
    fn load(&self, address: u64) -> Result<u32>;
    fn store(&mut self, address: u64, word: u32) -> Result<()>;

    /// A word of a uniform buffer. Past its end it is zero.
    fn uniform(&mut self, slot: Slot, index: usize) -> Result<u32>;

    /// The texture in a slot, with the state of the sampler if there is one, or `None` for a null descriptor. `is_array`
    /// is the instruction's word for it.
    fn texture(&mut self, slot: Slot, sampler: Option<Slot>, is_array: bool) -> Result<Option<(&Image, Levels)>>;

    /// Turnip reads a storage buffer through the texture unit.
    fn buffer_as_texture(&mut self, _slot: Slot) -> Option<&[u32]> {
        None
    }

    /// `is_typed`: the instruction takes it for an image.
    fn storage(&mut self, slot: Slot, is_typed: bool) -> Result<Storage>;
    fn load_texel(&mut self, slot: Slot, texel: Texel) -> Result<[u32; 4]>;
    fn store_texel(&mut self, slot: Slot, texel: Texel, words: [u32; 4]) -> Result<()>;

    /// Hashes all that a store can change.
    fn digest(&self, hasher: &mut dyn Hasher);

    /// Some thread has executed this one of so many instructions.
    fn note_executed(&mut self, _index: usize, _count: usize) {}
    /// A wave has ended after so many cycles.
    fn note_cycles(&mut self, cycles: Cycles);
}

impl std::hash::Hash for dyn Bindings + '_ {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.digest(hasher);
    }
}
