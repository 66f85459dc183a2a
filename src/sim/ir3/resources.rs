//! The buffers and images of a run, bound without a command stream: for Mesa's code, and for the draws of early chips.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use anyhow::{Context, Result, bail, ensure};

use super::Chip;
use super::bindings::{Bindings, Levels, Slot, Storage, StorageImage, Table, Texel};
use crate::sim::case::{Dim, Image, Outcome, Run, fixed_address};
use crate::sim::machine::Cycles;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Descriptor {
    Buffer(usize),
    Image(usize),
    /// With the image whose sampler it is, if it came with one.
    Sampler(Option<usize>),
}

pub struct Resources<'a> {
    chip: Chip,
    buffers: Vec<(String, Vec<u32>)>,
    images: Vec<(&'a str, Cow<'a, Image>)>,
    /// Those of the images before the texture unit took 1D for 2D.
    dims: Vec<Dim>,
    /// The images from this one on are storage images.
    first_storage_image: usize,
    descriptors: BTreeMap<(Table, u32), Descriptor>,
    /// What the waves that have ended took.
    pub cycles: Cycles,
    /// For each instruction of the code, whether some thread has executed it.
    pub executed: Vec<bool>,
}

/// Bytes to a texel: a case has four words in each.
const TEXEL_BYTES: u32 = 16;

impl<'a> Resources<'a> {
    pub fn new(chip: Chip, run: &'a Run) -> Resources<'a> {
        let buffers = run.buffers.clone().into_iter().collect();
        let images =
            run.textures.iter().chain(&run.images).map(|(key, image)| (key.as_str(), as_bound(image))).collect();
        Resources {
            chip,
            buffers,
            images,
            dims: run.textures.values().chain(run.images.values()).map(|image| image.dim).collect(),
            first_storage_image: run.textures.len(),
            descriptors: BTreeMap::new(),
            cycles: Cycles::default(),
            executed: Vec::new(),
        }
    }

    /// Adds a buffer that is not part of the run, or fills the one that has this key.
    pub fn add_buffer(&mut self, key: &str, words: Vec<u32>) {
        let index = self.buffer_index(key);
        self.buffers[index].1 = words;
    }

    /// Binds a buffer. One that the run does not list is empty.
    pub fn bind_buffer(&mut self, table: Table, index: u32, key: &str) {
        let buffer = self.buffer_index(key);
        self.descriptors.insert((table, index), Descriptor::Buffer(buffer));
    }

    /// Binds an image, if the run lists it.
    pub fn bind_image(&mut self, table: Table, index: u32, key: &str) {
        if let Some(image) = self.image_index(key) {
            self.descriptors.insert((table, index), Descriptor::Image(image));
        }
    }

    /// Binds the sampler that goes with an image, or a separate one if `key` names no image.
    pub fn bind_sampler(&mut self, table: Table, index: u32, key: &str) {
        self.descriptors.insert((table, index), Descriptor::Sampler(self.image_index(key)));
    }

    pub fn buffer_words(&mut self, key: &str) -> &[u32] {
        let index = self.buffer_index(key);
        &self.buffers[index].1
    }

    pub fn buffer_address(&mut self, key: &str) -> u64 {
        let index = self.buffer_index(key);
        self.address(Descriptor::Buffer(index))
    }

    /// The bytes from one texel, row and slice of an image to the next, and the low word of its address.
    pub fn image_layout(&self, key: &str) -> Option<[u32; 4]> {
        let index = self.image_index(key)?;
        let [texel, row, slice] = self.image_pitches(index);
        Some([texel, row, slice, self.address(Descriptor::Image(index)) as u32])
    }

    /// Its width, its height, and its slices, layers or faces.
    pub fn image_size(&self, key: &str) -> Option<[u32; 3]> {
        Some(self.images[self.image_index(key)?].1.size)
    }

    /// Copies out what a run may have written.
    pub fn report(self, outcome: &mut Outcome) {
        outcome.buffers.extend(self.buffers);
        let storage_images = self.images.into_iter().skip(self.first_storage_image);
        outcome.images.extend(storage_images.map(|(key, image)| (key.to_owned(), image.into_owned().texels)));
    }

    fn descriptor(&self, slot @ (table, index): Slot) -> Result<Descriptor> {
        self.descriptors.get(&slot).copied().with_context(|| format!("nothing is bound to {table:?} {index}"))
    }

    fn image_in(&self, slot: Slot) -> Result<usize> {
        let Descriptor::Image(image) = self.descriptor(slot)? else { bail!("{:?} {} is no image", slot.0, slot.1) };
        Ok(image)
    }

    fn image_pitches(&self, image: usize) -> [u32; 3] {
        let [width, height, _] = self.images[image].1.size;
        [TEXEL_BYTES, TEXEL_BYTES * width, TEXEL_BYTES * width * height]
    }

    /// Resources lie far apart. With wide addresses each straddles a multiple of 4 GiB, so that a lost carry shows.
    fn address(&self, descriptor: Descriptor) -> u64 {
        if let Descriptor::Buffer(index) = descriptor
            && let Some(address) = fixed_address(&self.buffers[index].0)
        {
            return address;
        }
        let place = match descriptor {
            Descriptor::Buffer(index) => 2 * index as u64 + 1,
            Descriptor::Image(index) => 2 * index as u64 + 2,
            Descriptor::Sampler(_) => 0,
        };
        if self.chip.has_wide_addresses() { (place << 32).wrapping_sub(64) } else { place << 24 }
    }

    /// The buffer and the word of it that hold `address`.
    fn find(&self, address: u64) -> Result<(usize, usize)> {
        let found = (0..self.buffers.len()).find_map(|index| {
            let word = address.checked_sub(self.address(Descriptor::Buffer(index)))? / 4;
            (word < self.buffers[index].1.len() as u64).then_some((index, word as usize))
        });
        found.with_context(|| format!("address {address:#x} lies in no buffer"))
    }

    fn buffer_index(&mut self, key: &str) -> usize {
        self.buffers.iter().position(|(name, _)| name == key).unwrap_or_else(|| {
            self.buffers.push((key.to_owned(), Vec::new()));
            self.buffers.len() - 1
        })
    }

    fn image_index(&self, key: &str) -> Option<usize> {
        self.images.iter().position(|(name, _)| *name == key)
    }
}

impl Bindings for Resources<'_> {
    fn load(&self, address: u64) -> Result<u32> {
        self.find(address).map(|(buffer, word)| self.buffers[buffer].1[word])
    }

    fn store(&mut self, address: u64, new: u32) -> Result<()> {
        self.find(address).map(|(buffer, word)| self.buffers[buffer].1[word] = new)
    }

    fn uniform(&mut self, slot: Slot, index: usize) -> Result<u32> {
        let Descriptor::Buffer(buffer) = self.descriptor(slot)? else { bail!("{:?} {} is no buffer", slot.0, slot.1) };
        Ok(self.buffers[buffer].1.get(index).copied().unwrap_or(0))
    }

    fn texture(&mut self, slot: Slot, sampler: Option<Slot>, _: bool) -> Result<Option<(&Image, Levels)>> {
        let image = self.image_in(slot)?;
        if let Some(sampler @ (table, index)) = sampler {
            let Descriptor::Sampler(owner) = self.descriptor(sampler)? else {
                bail!("{table:?} {index} is no sampler")
            };
            ensure!(owner.is_none_or(|owner| owner == image), "{table:?} {index} belongs to another texture");
        }
        Ok(Some((&self.images[image].1, Levels::ALL)))
    }

    fn buffer_as_texture(&mut self, slot: Slot) -> Option<&[u32]> {
        let Descriptor::Buffer(buffer) = self.descriptors.get(&slot)? else { return None };
        Some(&self.buffers[*buffer].1)
    }

    fn storage(&mut self, slot: Slot, _: bool) -> Result<Storage> {
        let descriptor = self.descriptor(slot)?;
        let address = self.address(descriptor);
        Ok(match descriptor {
            Descriptor::Buffer(buffer) => Storage::Buffer { address, words: self.buffers[buffer].1.len() },
            Descriptor::Image(image) => {
                let (size, pitches) = (self.images[image].1.size, Some(self.image_pitches(image).map(u64::from)));
                Storage::Image(StorageImage { address, dim: Some(self.dims[image]), size, pitches })
            }
            Descriptor::Sampler(_) => bail!("{:?} {} is a sampler", slot.0, slot.1),
        })
    }

    fn load_texel(&mut self, slot: Slot, texel: Texel) -> Result<[u32; 4]> {
        Ok(self.images[self.image_in(slot)?].1.fetch(texel.position.map(u32::cast_signed), 0, 0).words)
    }

    fn store_texel(&mut self, slot: Slot, texel: Texel, words: [u32; 4]) -> Result<()> {
        let image = self.image_in(slot)?;
        self.images[image].1.to_mut().store(texel.position.map(u32::cast_signed), 0, 0, words);
        Ok(())
    }

    fn digest(&self, mut hasher: &mut dyn Hasher) {
        (&self.buffers, &self.images).hash(&mut hasher);
    }

    fn note_executed(&mut self, index: usize, count: usize) {
        self.executed.resize(count, false);
        self.executed[index] = true;
    }

    fn note_cycles(&mut self, cycles: Cycles) {
        self.cycles += cycles;
    }
}

/// The texture unit takes a 1D image as 2D, a texel high.
fn as_bound(image: &Image) -> Cow<'_, Image> {
    match image.dim {
        Dim::D1 => Cow::Owned(Image { dim: Dim::D2, ..image.clone() }),
        Dim::D1Array => Cow::Owned(Image { dim: Dim::D2Array, ..image.clone() }),
        _ => Cow::Borrowed(image),
    }
}

/// Shared or private memory, or local storage.
#[derive(Hash)]
pub(super) struct Scratch {
    name: &'static str,
    bytes_each: usize,
    words: Vec<u32>,
}

impl Scratch {
    /// Room for `owners`, who each see `bytes_each` from address 0.
    pub fn new(name: &'static str, bytes_each: u32, owners: usize, poison: u32) -> Scratch {
        let bytes_each = bytes_each as usize;
        Scratch { name, bytes_each, words: vec![poison; bytes_each.div_ceil(4) * owners] }
    }

    /// The word that holds `address`.
    pub fn word(&mut self, owner: usize, address: u64) -> Result<&mut u32> {
        let Scratch { name, bytes_each, .. } = *self;
        ensure!(address < bytes_each as u64, "address {address} lies beyond the {bytes_each} bytes of {name} memory");
        Ok(&mut self.words[owner * bytes_each.div_ceil(4) + address as usize / 4])
    }
}
