//! Reads descriptors, and works out where a linear image's levels lie as the chips do.

use anyhow::{Result, bail, ensure};

use super::address_of;
use super::formats::{self, reordered};
use crate::api::Selector;
use crate::sim::case::{Compare, Dim, Wrap};
use crate::sim::ir3::bindings::{Levels, Storage, StorageImage};
use crate::sim::surface::{Place, Surface};
use crate::sim::texel::Format;

const PAGE: u64 = 4096;

fn field(word: u32, low: u32, high: u32) -> u32 {
    word >> low & u32::MAX >> (31 - high + low)
}

/// What a `TEX_CONST` says. Whether it has layers is left to the instruction.
pub struct Texture {
    pub surface: Surface,
    pub address: u64,
    /// For each level: its offset, and its pitches for rows and slices.
    levels: Vec<[u64; 3]>,
}

impl Texture {
    /// `None` if it is null.
    pub fn decode(generation: u32, words: &[u32]) -> Result<Option<Self>> {
        let get = |word: usize, low, high| field(words[word], low, high);
        let (kind, format, [width, height, depth], mut address) = if generation == 4 {
            let size = [get(1, 15, 29), get(1, 0, 14), get(3, 18, 30)];
            (get(0, 29, 31), formats::of_a4xx_texture(get(0, 22, 28)), size, u64::from(words[4] & !31))
        } else {
            let format = formats::of_later_chips(get(0, 22, 29)).and_then(|it| reordered(it, get(0, 30, 31)));
            let size = [get(1, 0, 14), get(1, 15, 29), get(5, 17, 29)];
            (get(2, 29, 31), format, size, address_of(words[4] & !31, get(5, 0, 16)))
        };
        if address == 0 {
            return Ok(None);
        }
        ensure!(get(0, 0, 1) == 0, "the simulator has no model of tiled images");
        let (format, depth) = (format?, depth.max(1));
        let (dim, size) = match kind {
            0 => (Dim::D1, [width, height, depth]),
            1 => (Dim::D2, [width, height, depth]),
            2 => (Dim::Cube, [width, height, 6 * depth]),
            3 => (Dim::D3, [width, height, depth]),
            4 if get(2, 4, 6) & if generation == 4 { 4 } else { 1 } != 0 => (Dim::Buffer, [height << 15 | width, 1, 1]),
            _ => bail!("the descriptor's type is {kind}, or a buffer lacks its bit"),
        };
        if (generation, dim) == (6, Dim::Buffer) {
            address += u64::from(get(2, 16, 21)) * format.bytes() as u64;
        }
        let selectors = [4, 7, 10, 13].map(|low| match get(0, low, low + 2) {
            channel @ 0..4 => Selector::Channel(channel),
            4 => Selector::Zero,
            _ => Selector::One,
        });
        let (levels, samples, is_srgb) = (get(0, 16, 19) + 1, 1 << get(0, 20, 21), get(0, 2, 2) == 1);
        let surface = Surface { dim, size, levels, samples, format, is_srgb, selectors };
        let (pitch, alignment, layer, least) = match generation {
            4 => (get(2, 9, 29), 32 << get(2, 0, 3), get(3, 0, 13), get(4, 0, 3)),
            5 => (get(2, 7, 28), 64 << get(2, 0, 3), get(3, 0, 13), get(3, 23, 26)),
            _ => (get(2, 7, 28), 64 << get(2, 0, 3), get(3, 0, 22), get(3, 23, 26)),
        };
        let (mut offset, layer, least) = (0, u64::from(layer) * PAGE, u64::from(least) * PAGE);
        let level = |level: u32| {
            let [rows, slices] = [height, depth].map(|side| u64::from(side >> level).max(1));
            let pitch = u64::from(pitch >> level).max(1).next_multiple_of(alignment);
            let slice = match (dim, generation) {
                (Dim::D3, 6) if level > 0 => (layer >> (2 * level)).max(least),
                (Dim::D3, _) if level > 0 => (pitch * rows).next_multiple_of(PAGE).max(least),
                _ => layer,
            };
            let own = [offset, pitch, slice];
            offset += if dim == Dim::D3 { slice * slices } else { pitch * rows };
            own
        };
        Ok(Some(Self { surface, address, levels: (0..levels).map(level).collect() }))
    }

    /// A texel's samples lie side by side.
    pub fn address_of(&self, (level, [x, y, z], sample): Place) -> u64 {
        let [offset, row, slice] = self.levels[level as usize];
        let within = u64::from(x * self.surface.samples + sample) * self.surface.format.bytes() as u64;
        self.address + offset + u64::from(z) * slice + u64::from(y) * row + within
    }
}

/// What a storage descriptor says, and its texels' format. `is_typed`: the instruction takes it for an image.
pub fn storage(generation: u32, words: &[u32], is_typed: bool) -> Result<(Storage, Format)> {
    if generation == 6 {
        let Some(Texture { surface, address, levels }) = Texture::decode(6, words)? else {
            return Ok((Storage::Null, Format(0)));
        };
        let (Surface { dim, size, format, .. }, [_, row, slice]) = (surface, levels[0]);
        ensure!(dim != Dim::Cube, "a storage image has the faces of a cube as layers");
        if dim == Dim::Buffer && !is_typed {
            // Its size is all that `resinfo` asks of a texel buffer, and that is untyped too.
            return Ok((Storage::Buffer { address, words: size[0] as usize }, format));
        }
        let dim = if dim == Dim::D2 && size[2] > 1 { Dim::D2Array } else { dim };
        let pitches = Some([format.bytes() as u64, row, slice]);
        return Ok((Storage::Image(StorageImage { address, dim: Some(dim), size, pitches }), format));
    }
    let (shape, address) =
        if generation == 4 { (&words[4..], words[0].into()) } else { (words, address_of(words[2], words[3])) };
    let (number, [width, height, depth]) =
        (field(shape[0], 8, 15), [shape[0] >> 16, shape[1] & 0xffff, shape[1] >> 16]);
    if number == 0 {
        let length = (height << 16 | width) as usize;
        return Ok((Storage::Buffer { address, words: if generation == 4 { length } else { length / 4 } }, Format(0)));
    }
    let format = if generation == 4 { formats::of_a4xx_storage(number) } else { formats::of_later_chips(number) }?;
    let size = if depth == 0 { [height << (20 - generation) | width, 1, 1] } else { [width, height, depth] };
    let pitches = (generation == 4).then(|| [words[3], words[1], words[2]].map(u64::from));
    Ok((Storage::Image(StorageImage { address, dim: None, size, pitches }), format))
}

/// What a `TEX_SAMP` says, if the shared texture unit can do it.
pub fn sampler(words: &[u32]) -> Result<(Wrap, Compare, Levels)> {
    use Compare::*;
    let get = |word: usize, low, high| field(words[word], low, high);
    ensure!(
        get(0, 0, 4) == 0 && get(1, 5, 5) == 0,
        "the simulator has a model only of nearest filtering, at normalised coordinates"
    );
    let wrap = match get(0, 5, 13) {
        0 => Wrap::Repeat,
        0o111 => Wrap::Clamp,
        modes => bail!("the simulator has no model of the wrap modes {modes:03o}"),
    };
    let compare = [Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always][get(1, 1, 3) as usize];
    let [bias, least, most] =
        [words[0] as i32 >> 19, get(1, 20, 31) as i32, get(1, 8, 19) as i32].map(|it| it as f32 / 256.0);
    Ok((wrap, compare, Levels { bias, least, most }))
}
