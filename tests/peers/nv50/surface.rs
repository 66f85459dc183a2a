//! A storage image as Mesa's binaries expect it in `g[]`: packed texels in padded rows, and padded layers one below another.

use anyhow::{Result, ensure};

use kshade::api::texel_format::WIDTH_BITS;
use kshade::internals::sim::case::{Dim, Image};
use kshade::internals::sim::nv50::Global;
use kshade::internals::sim::texel::Format;

/// The size of the smallest tile.
const TILE_BYTES: u32 = 64;
const TILE_ROWS: u32 = 4;

pub struct Surface<'a> {
    image: &'a Image,
    pub format: Format,
}

impl<'a> Surface<'a> {
    /// Where `format` is zero the image has four whole words a texel, as the case states it.
    pub fn new(image: &'a Image, format: u32) -> Self {
        let words = (0..4).map(|channel| u32::BITS << (channel * WIDTH_BITS)).sum();
        Self { image, format: Format(if format == 0 { words } else { format }) }
    }

    fn row_bytes(&self) -> u32 {
        (self.image.size[0] * self.format.bytes() as u32).next_multiple_of(TILE_BYTES)
    }

    pub fn layer_rows(&self) -> u32 {
        self.image.size[1].next_multiple_of(TILE_ROWS)
    }

    /// The bytes of each texel, in the case's order.
    fn spans(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        let ([width, height, depth], bytes) = (self.image.size, self.format.bytes());
        let rows = (0..depth).flat_map(move |z| (0..height).map(move |y| z * self.layer_rows() + y));
        let starts = rows.map(|row| row as usize * self.row_bytes() as usize);
        starts.flat_map(move |start| (0..width as usize).map(move |x| start + x * bytes..start + (x + 1) * bytes))
    }

    /// `texels` in their places, and `poison` in the padding.
    fn memory(&self, texels: impl Iterator<Item = Vec<u8>>, poison: u32) -> Vec<u32> {
        let rows = self.layer_rows() as usize * self.image.size[2] as usize;
        let mut bytes = poison.to_le_bytes().repeat(rows * self.row_bytes() as usize / 4);
        self.spans().zip(texels).for_each(|(span, texel)| bytes[span].copy_from_slice(&texel));
        bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    }

    pub fn upload(&self, poison: u32) -> Global {
        let texels = self.image.texels.as_chunks::<4>().0.iter().map(|texel| self.format.pack(texel));
        Global {
            words: self.memory(texels, poison),
            row_bytes: (self.image.dim != Dim::Buffer).then(|| self.row_bytes()),
            excess_bytes: 0,
        }
    }

    /// The texels as a shader would read them. Fails if the padding was written.
    pub fn download(&self, global: &Global, poison: u32) -> Result<Vec<u32>> {
        let bytes: Vec<u8> = global.words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let texels = || self.spans().map(|span| bytes[span].to_vec());
        ensure!(self.memory(texels(), poison) == global.words, "a store went to the padding of an image");
        Ok(texels().flat_map(|texel| self.format.unpack(&texel)).collect())
    }
}
