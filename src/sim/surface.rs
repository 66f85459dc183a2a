//! An image as it lies in memory, to and from the [`Image`] that the texture unit reads. Who uses it says where each
//! texel is: a simulator from a descriptor's words, and the simulated driver from the library's layout.

use anyhow::Result;

use super::case::{Dim, Image, WordType};
use super::memory::Memory;
use super::texel::Format;
use crate::api::{Selector, texel_format};

/// A level, a position in it, and a sample.
pub type Place = (u32, [u32; 3], u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Surface {
    pub dim: Dim,
    /// As [`Image::size`].
    pub size: [u32; 3],
    pub levels: u32,
    pub samples: u32,
    pub format: Format,
    pub is_srgb: bool,
    /// Where red, green, blue and alpha come from, among the channels that `format` unpacks.
    pub selectors: [Selector; 4],
}

impl Surface {
    pub const IDENTITY: [Selector; 4] =
        [Selector::Channel(0), Selector::Channel(1), Selector::Channel(2), Selector::Channel(3)];

    /// Of the same shape as `image`.
    pub fn of(image: &Image, format: Format) -> Self {
        let (levels, samples) = (image.levels(), image.sample_count());
        Self { dim: image.dim, size: image.size, levels, samples, format, is_srgb: false, selectors: Self::IDENTITY }
    }

    fn is_float(&self) -> bool {
        self.format.0 & (texel_format::FLOAT | texel_format::NORMALIZED) != 0
    }

    /// The texels of a level, in the order of [`Image::texels`].
    fn places(&self, level: u32) -> impl Iterator<Item = Place> + use<> {
        let ([width, height, depth], samples) =
            (Image { dim: self.dim, size: self.size, ..Image::default() }.extent(level), self.samples);
        let rows = (0..depth).flat_map(move |z| (0..height).map(move |y| (y, z)));
        let texels = rows.flat_map(move |(y, z)| (0..width).map(move |x| [x, y, z]));
        texels.flat_map(move |position| (0..samples).map(move |sample| (level, position, sample)))
    }

    /// The texel at `address`, as a shader reads it.
    pub fn read(&self, memory: &Memory, address: u64) -> Result<[u32; 4]> {
        let channels = self.format.unpack(memory.read(address, self.format.bytes())?);
        Ok(self.selectors.map(|selector| match selector {
            Selector::Channel(color @ 0..3) if self.is_srgb => from_srgb(channels[color as usize]),
            Selector::Channel(channel) => channels[channel as usize],
            Selector::Zero => 0,
            Selector::One if self.is_float() => 1f32.to_bits(),
            Selector::One => 1,
        }))
    }

    /// A shader's store of a texel.
    pub fn store(&self, memory: &mut Memory, address: u64, texel: [u32; 4]) -> Result<()> {
        let source = |channel| self.selectors.iter().position(|&selector| selector == Selector::Channel(channel));
        memory.store(address, &self.format.pack(&[0, 1, 2, 3].map(|channel| source(channel).map_or(0, |at| texel[at]))))
    }

    /// Reads the whole image. Its sampler's state is left at the default.
    pub fn load(&self, memory: &Memory, address_of: impl Fn(Place) -> u64) -> Result<Image> {
        let word_type = match (self.is_float(), self.format.0 & texel_format::SIGNED != 0) {
            (true, _) => WordType::F32,
            (false, true) => WordType::I32,
            (false, false) => WordType::U32,
        };
        let samples = (self.samples > 1).then_some(self.samples);
        let mut image = Image { dim: self.dim, word_type, size: self.size, samples, ..Image::default() };
        for level in 0..self.levels {
            let mut texels = Vec::new();
            for place @ (_, [x, y, z], _) in self.places(level) {
                if !memory.is_resident(address_of(place)) {
                    image.absent.push([x, y, z, level]);
                }
                texels.extend(self.read(memory, address_of(place))?);
            }
            if level == 0 { image.texels = texels } else { image.mips.push(texels) }
        }
        Ok(image)
    }

    /// The driver's upload of `image`.
    pub fn upload(&self, memory: &mut Memory, image: &Image, address_of: impl Fn(Place) -> u64) -> Result<()> {
        for (level, texels) in (0..).zip([&image.texels].into_iter().chain(&image.mips)) {
            for (place @ (_, [x, y, z], _), texel) in self.places(level).zip(texels.as_chunks::<4>().0) {
                memory.upload(address_of(place), &self.format.pack(texel))?;
                if image.absent.contains(&[x, y, z, level]) {
                    memory.evict(address_of(place));
                }
            }
        }
        Ok(())
    }
}

fn from_srgb(encoded: u32) -> u32 {
    let encoded = f32::from_bits(encoded);
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }.to_bits()
}
