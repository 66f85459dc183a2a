//! Reads texture headers and samplers from their tables, and then the texels that a header describes.

use std::array::from_fn;
use std::collections::btree_map::Entry;

use anyhow::{Context, Result, bail, ensure};

use super::super::execute::Sampled;
use super::super::instruction::{Texture, TextureOp};
use super::super::methods::{compute, graphics};
use super::super::{Chip, Gpu, ProgramKind};
use super::caches::Reader;
use super::{Engine, stage_number};
use crate::api::Selector;
use crate::api::texel_format::{FLOAT, NORMALIZED, SIGNED, WIDTH_BITS};
use crate::sim::case::{Compare, Dim, Image, Wrap};
use crate::sim::surface::Surface;
use crate::sim::texel::Format;

const GOB_BYTES: u64 = 64;
const GOB_ROWS: u64 = 4;

/// Channels of these widths, and of a type as headers and vertex attributes count them.
pub fn format(widths: &[u32], number: u32) -> Result<Format> {
    let flags = match number {
        1 => NORMALIZED | SIGNED,
        2 => NORMALIZED,
        3 => SIGNED,
        4 => 0,
        7 => FLOAT,
        _ => bail!("channels of type {number} are not simulated"),
    };
    Ok(Format(widths.iter().rfold(0, |word, width| word << WIDTH_BITS | width) | flags))
}

/// Where byte `x` of row `y` is in a block-linear surface whose blocks are one gob each.
pub fn in_gobs(pitch: u64, x: u64, y: u64) -> u64 {
    (y - y % GOB_ROWS) * pitch + (x - x % GOB_BYTES) * GOB_ROWS + y % GOB_ROWS * GOB_BYTES + x % GOB_BYTES
}

impl Engine<'_> {
    /// Adds the texture that an instruction names, as its sampler shows it.
    pub(super) fn load_texture(&self, kind: ProgramKind, texture: &Texture, gpu: &mut Gpu) -> Result<()> {
        let (slots, key) = (&self.slots[stage_number(kind)], texture.slots());
        let (Some(&header), Some(&sampler)) = (slots.textures.get(&key.0.into()), slots.samplers.get(&key.1.into()))
        else {
            return Ok(());
        };
        let [headers, samplers] = match kind {
            ProgramKind::Compute => [compute::TIC_ADDRESS, compute::TSC_ADDRESS],
            _ => [graphics::TIC_ADDRESS, graphics::TSC_ADDRESS],
        };
        let state = self.entry(kind, samplers, Reader::Samplers, sampler)?;
        let sampled = match gpu.sampled.entry(key) {
            Entry::Occupied(loaded) => loaded.into_mut(),
            Entry::Vacant(place) => {
                let image = header.map(|at| self.image(self.entry(kind, headers, Reader::Headers, at)?, state));
                let levels = [state[2], state[2] >> 12].map(|field| (field & 0xfff) as f32 / 256.0);
                let (bias, compares) = (((state[1] << 7) as i32 >> 19) as f32 / 256.0, state[0] >> 9 & 1 == 1);
                place.insert(Sampled { image: image.transpose()?, bias, levels, compares })
            }
        };
        if let Some(image) =
            sampled.image.as_mut().filter(|_| !matches!(texture.op, TextureOp::Fetch | TextureOp::Size))
        {
            apply_sampler(image, state)?;
        }
        Ok(())
    }

    fn entry(&self, kind: ProgramKind, table: u32, reader: Reader, number: u32) -> Result<[u32; 8]> {
        let (start, last) = (self.methods(kind).address(table)?, self.methods(kind).required(table + 8)?);
        ensure!(number <= last && start.is_multiple_of(32), "entry {number} is not in the table of {reader:?}");
        let address = start + 32 * u64::from(number);
        self.caches.read(reader, address, 32)?;
        let words = self.machine.memory.read_words(address, 8)?;
        Ok(from_fn(|index| words[index]))
    }

    fn image(&self, header: [u32; 8], sampler: [u32; 8]) -> Result<Image> {
        let (address, is_pitch) = (u64::from(header[2] & 0xff) << 32 | u64::from(header[1]), header[2] >> 18 & 1 == 1);
        let (kind, mut surface) = (header[2] >> 14 & 0xf, self.surface(header)?);
        surface.is_srgb &= sampler[0] >> 13 & 1 == 1;
        let (texel_bytes, pitch) = (surface.format.bytes() as u64, u64::from(header[3] & 0xf_ffff));
        ensure!(is_pitch == (kind == 6) || kind == 7, "a texture of type {kind} cannot have that layout");
        ensure!(kind == 6 || header[2] >> 31 == 1, "coordinates that are not normalised are not simulated");
        ensure!(is_pitch || header[2] >> 19 & 0x1ff == 0, "blocks of more than one gob are not simulated");
        let alignment = if kind == 6 {
            16
        } else if is_pitch {
            GOB_BYTES
        } else {
            GOB_BYTES * GOB_ROWS
        };
        ensure!(address.is_multiple_of(alignment) && pitch.is_multiple_of(GOB_BYTES), "a texture is not aligned");

        // The offset, the pitch and the rows of each level, and the bytes of all of them.
        let (shape, mut levels, mut bytes) =
            (Image { dim: surface.dim, size: surface.size, ..Image::default() }, vec![], 0);
        for level in 0..surface.levels {
            let [width, height, depth] = shape.extent(level).map(u64::from);
            let (pitch, rows) = ((width * texel_bytes).next_multiple_of(GOB_BYTES), height.next_multiple_of(GOB_ROWS));
            levels.push((bytes, pitch, rows));
            bytes += pitch * rows * if surface.dim == Dim::D3 { depth } else { 1 };
        }
        let address_of = |(level, position, _): (u32, [u32; 3], u32)| {
            let ([x, y, z], (offset, gobs_pitch, rows)) = (position.map(u64::from), levels[level as usize]);
            let slice = if surface.dim == Dim::D3 { gobs_pitch * rows } else { bytes };
            let tiled = offset + z * slice + in_gobs(gobs_pitch, x * texel_bytes, y);
            address + if is_pitch { y * pitch + x * texel_bytes } else { tiled }
        };
        let last = address_of((0, surface.size.map(|side| side.saturating_sub(1)), 0));
        self.caches.read(Reader::Texels, address, last + texel_bytes - address)?;
        surface.load(&self.machine.memory, address_of)
    }

    fn surface(&self, header: [u32; 8]) -> Result<Surface> {
        let widths: &[u32] = match header[0] & 0x3f {
            0x01 => &[32; 4],
            0x03 => &[16; 4],
            0x04 => &[32; 2],
            0x08 => &[8; 4],
            0x09 => &[10, 10, 10, 2],
            0x0c => &[16; 2],
            0x0f | 0x2f => &[32],
            0x15 => &[5, 6, 5],
            0x18 => &[8; 2],
            0x1b => &[16],
            0x3a if self.chip != Chip::G80 => &[16],
            0x1d => &[8],
            0x21 => &[11, 11, 10],
            sizes => bail!("texels of kind {sizes:#x} are not simulated"),
        };
        let number = |channel: usize| header[0] >> (6 + 3 * channel) & 7;
        ensure!((0..widths.len()).all(|channel| number(channel) == number(0)), "mixed channels are not simulated");
        let (mut selectors, is_integer) = (Surface::IDENTITY, matches!(number(0), 3 | 4));
        for (component, selector) in selectors.iter_mut().enumerate() {
            *selector = match (header[0] >> (18 + 3 * component) & 7, is_integer) {
                (0, _) => Selector::Zero,
                (source @ 2..=5, _) if (source as usize) < 2 + widths.len() => Selector::Channel(source - 2),
                (6, true) | (7, false) => Selector::One,
                (source, _) => bail!("source {source} does not suit the texture's format"),
            };
        }
        let (width, height, depth) = (header[4] & 0x3fff_ffff, header[5] & 0xffff, header[5] >> 16 & 0xfff);
        let (dim, size) = match header[2] >> 14 & 0xf {
            0 => (Dim::D1, [width, 1, 1]),
            1 | 7 => (Dim::D2, [width, height, 1]),
            2 => (Dim::D3, [width, height, depth]),
            3 => (Dim::Cube, [width, height, 6]),
            4 => (Dim::D1Array, [width, 1, depth]),
            5 => (Dim::D2Array, [width, height, depth]),
            6 => (Dim::Buffer, [width, 1, 1]),
            8 => (Dim::CubeArray, [width, height, 6 * depth]),
            kind => bail!("there is no texture type {kind}"),
        };
        let last_level = header[5] >> 28;
        let shows_all = header[7] == if self.chip == Chip::G80 { 0 } else { last_level << 4 };
        ensure!(shows_all, "a view of only some levels is not simulated");
        let (format, is_srgb) = (format(widths, number(0))?, header[2] >> 10 & 1 == 1);
        Ok(Surface { dim, size, levels: last_level + 1, samples: 1, format, is_srgb, selectors })
    }
}

fn apply_sampler(image: &mut Image, state: [u32; 8]) -> Result<()> {
    use Compare::*;
    const NEAREST_TEXEL_AND_LEVEL: u32 = 0x91;
    ensure!(state[1] & 0xf3 == NEAREST_TEXEL_AND_LEVEL, "only nearest filtering is simulated");
    let wrap = [(0o000, Wrap::Repeat), (0o222, Wrap::Clamp)].into_iter().find(|&(modes, _)| modes == state[0] & 0o777);
    image.wrap = wrap.context("only repeating or clamping every axis is simulated")?.1;
    image.compare =
        [Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always][state[0] as usize >> 10 & 7];
    Ok(())
}
