//! Buffer, image and sampler descriptors, as the hardware reads them.

use anyhow::{Result, ensure};

use super::isa::{field, flag};
use crate::sim::case::{Dim, Image, WordType};

/// DST_SEL that passes the four channels through.
pub(super) const IDENTITY_SWIZZLE: u32 = 0xfac;
/// The format 32_32_32_32_UINT. SINT and FLOAT follow it.
const FOUR_WORDS: u32 = 75;

/// The sampler to bind wherever one is wanted: nearest filtering, with all levels allowed.
///
/// Wrapping and depth comparison belong to the [`Image`] instead, because a test case states them there.
pub const SAMPLER: [u32; 4] = [0, 0xfff << 12, 1 << 26, 0];

/// The four-word format that holds texels of this type.
pub fn texel_format(word_type: WordType) -> u32 {
    FOUR_WORDS
        + match word_type {
            WordType::U32 => 0,
            WordType::I32 => 1,
            WordType::F32 | WordType::F16 => 2,
        }
}

/// What a buffer access is checked against (OOB_SELECT).
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bounds {
    IndexAndOffset,
    Index,
    NotEmpty,
    Bytes,
}

#[derive(Clone, Copy)]
pub struct BufferDescriptor {
    pub address: u64,
    pub stride: u32,
    pub records: u32,
    pub swizzle: u32,
    pub format: u32,
    pub bounds: Bounds,
}

impl BufferDescriptor {
    pub fn raw(address: u64, bytes: u32) -> Self {
        const ONE_FLOAT: u32 = 22;
        Self { stride: 0, bounds: Bounds::Bytes, ..Self::elements(address, 0, bytes, ONE_FLOAT) }
    }

    pub fn elements(address: u64, stride: u32, records: u32, format: u32) -> Self {
        Self { address, stride, records, swizzle: IDENTITY_SWIZZLE, format, bounds: Bounds::Index }
    }

    pub fn words(self) -> [u32; 4] {
        const RESOURCE_LEVEL: u32 = 1 << 24;
        let last = self.swizzle | self.format << 12 | RESOURCE_LEVEL | (self.bounds as u32) << 28;
        [self.address as u32, field((self.address >> 32) as u32, 0, 16) | self.stride << 16, self.records, last]
    }

    pub(super) fn parse(words: [u32; 4]) -> Result<Self> {
        let [low, high, records, last] = words;
        ensure!(last == 0 || (flag(last, 24) && last >> 30 == 0), "{words:08x?} is not a buffer descriptor");
        ensure!(!flag(high, 31) && !flag(last, 23), "swizzled buffers are not modelled");
        let bounds = [Bounds::IndexAndOffset, Bounds::Index, Bounds::NotEmpty, Bounds::Bytes];
        Ok(Self {
            address: u64::from(field(high, 0, 16)) << 32 | u64::from(low),
            stride: field(high, 16, 14),
            records,
            swizzle: field(last, 0, 12),
            format: field(last, 12, 7),
            bounds: bounds[field(last, 28, 2) as usize],
        })
    }

    /// The address of `bytes` at `offset` into element `index`, if they are in range.
    pub(super) fn locate(&self, index: u32, offset: u64, scalar_offset: u32, bytes: u32) -> Option<u64> {
        let (end, scalar_offset) = (offset + u64::from(bytes), u64::from(scalar_offset));
        let inside = match self.bounds {
            Bounds::IndexAndOffset => index < self.records && end <= self.stride.into(),
            Bounds::Index => index < self.records,
            Bounds::NotEmpty => self.records != 0,
            Bounds::Bytes => scalar_offset + end <= self.records.into(),
        };
        inside.then(|| self.address + u64::from(index) * u64::from(self.stride) + scalar_offset + offset)
    }
}

/// The descriptor of an image that [`Memory::map_image`](super::Memory::map_image) put at `address`.
pub fn image(address: u64, image: &Image) -> [u32; 8] {
    let [width, height, depth] = image.size.map(|length| length.saturating_sub(1));
    let ty = match (image.dim, image.samples) {
        (Dim::D2Array, Some(_)) => 15,
        (_, Some(_)) => 14,
        (Dim::D1 | Dim::Buffer, _) => 8,
        (Dim::D2 | Dim::Subpass, _) => 9,
        (Dim::D3, _) => 10,
        (Dim::Cube | Dim::CubeArray, _) => 11,
        (Dim::D1Array, _) => 12,
        (Dim::D2Array, _) => 13,
    };
    // A multisample image has one level, and keeps its sample count in that field.
    let last_level = image.samples.map_or(image.levels() - 1, |samples| samples.max(1).ilog2());
    [
        (address >> 8) as u32,
        field((address >> 40) as u32, 0, 8) | texel_format(image.word_type) << 20 | width << 30,
        width >> 2 | height << 14 | 1 << 31,
        IDENTITY_SWIZZLE | last_level << 16 | ty << 28,
        depth,
        last_level << 4,
        0,
        0,
    ]
}

pub(super) fn image_address(words: [u32; 8]) -> u64 {
    u64::from(words[0]) << 8 | u64::from(field(words[1], 0, 8)) << 40
}
