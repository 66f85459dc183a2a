//! The descriptors of buffers, images and samplers.
//!
//! A null view has words of zero, in which every size is zero.

mod formats;
mod layout;
mod samplers;
mod textures;

pub use layout::lay_out;
pub use samplers::{border_of, sampler};

use super::chip::Chip;
use crate::api::{Channels, Descriptor, Format, ImageLayout, MAX_DESCRIPTOR_WORDS, Number, ResourceKind, View};
use crate::arena::{Context, ErrorCode, Result, Subject};
use crate::back::field::{bit, bits};
use formats::{Unit, swap};

type Words = [u32; MAX_DESCRIPTOR_WORDS];

// The lengths of the descriptors, from a3xx to a6xx.
pub const TEXTURE_WORDS: [u32; 4] = [4, 8, 12, 16];
pub const SAMPLER_WORDS: [u32; 4] = [2, 2, 4, 4];
/// Before a6xx a storage descriptor has two parts, which are loaded apart. The second has two words.
pub const STORAGE_WORDS: [u32; 4] = [0, 6, 4, 16];
pub const UNIFORM_WORDS: [u32; 4] = [0, 0, 0, 2];
/// The four words of `VFD_FETCH`, and the format's bits of `VFD_DECODE`.
const ATTRIBUTE_WORDS: u32 = 5;

/// What an a6xx can reach of a uniform buffer.
pub const MAX_UNIFORM_BYTES: u32 = 16 * ((1 << 15) - 1);
/// Of a uniform buffer or a texel buffer. `CP_LOAD_STATE` fetches so many bytes at a time.
const BUFFER_ALIGNMENT: u32 = 64;
const WORDS: Format = Format { channels: Channels::X32, number: Number::Uint, is_blue_first: false };
const NULL_ATTRIBUTE: Format = Format { channels: Channels::X32Y32Z32W32, number: Number::Float, is_blue_first: false };

pub fn split_address(address: u64) -> [u32; 2] {
    [address as u32, (address >> 32) as u32]
}

/// Fails unless the chip can address all of `bytes` bytes at `address`.
pub fn check_reach(cx: &Context, chip: &Chip, address: u64, bytes: u64) -> Result {
    let end = if chip.address_words() == 1 { 1 << 32 } else { 1 << 49 };
    cx.require(address.saturating_add(bytes) <= end, "an address is beyond the chip's 32 or 49 bits")
}

/// Checks what holds for a view of any kind, and sets the descriptor's length.
fn begin(cx: &Context, descriptor: &mut Descriptor) -> Result<&'static Chip> {
    use ResourceKind::*;
    let chip = Chip::of(descriptor.target);
    check_reach(cx, chip, descriptor.view.address, descriptor.view.bytes)?;
    descriptor.word_count = match descriptor.view.kind {
        StorageBuffer | StorageImage | StorageTexelBuffer if chip.generation == 3 => {
            return Err(cx.unsupported("the chip has no storage buffers or images"));
        }
        VertexBuffer if chip.generation == 3 => return Err(cx.unsupported("the chip cannot bound a vertex buffer")),
        StorageBuffer | StorageImage | StorageTexelBuffer => chip.pick(STORAGE_WORDS),
        Texture | UniformTexelBuffer => chip.pick(TEXTURE_WORDS),
        VertexBuffer => ATTRIBUTE_WORDS,
        _ => chip.pick(UNIFORM_WORDS),
    };
    Ok(chip)
}

fn require_alignment(cx: &Context, view: &View, power_of_two: u32) -> Result {
    if view.address as u32 & (power_of_two - 1) == 0 {
        return Ok(());
    }
    Err(cx.fail_on(ErrorCode::InvalidRequest, "a buffer's address is not aligned", Subject::Needed, power_of_two))
}

/// Any kind of buffer, or any null view. Those have no format, and nor have plain buffers.
pub fn buffer(cx: &Context, format: Option<Format>, descriptor: &mut Descriptor) -> Result {
    let chip = begin(cx, descriptor)?;
    let Descriptor { view, words, .. } = descriptor;
    match (view.kind, format) {
        (ResourceKind::VertexBuffer, _) => attribute(cx, chip, view, format.unwrap_or(NULL_ATTRIBUTE), words),
        _ if view.is_null() => Ok(()),
        (ResourceKind::StorageBuffer, _) => storage_buffer(cx, chip, view, words),
        (_, Some(format)) => texel_buffer(cx, chip, format, descriptor),
        (_, None) => {
            if chip.is_a6xx() {
                // The code clamps its indices, so nothing past the view's bytes in the last vec4 is used.
                let vec4 = (view.bytes.min(MAX_UNIFORM_BYTES.into()) as u32).div_ceil(16);
                let [low, high] = split_address(view.address);
                (words[0], words[1]) = (low, high | bits(17, 15).of(vec4));
            }
            require_alignment(cx, view, BUFFER_ALIGNMENT)
        }
    }
}

fn storage_buffer(cx: &Context, chip: &Chip, view: &View, words: &mut Words) -> Result {
    const MAX_BYTES: u32 = 1 << 29;
    require_alignment(cx, view, 4)?;
    if view.bytes > MAX_BYTES.into() {
        return Err(cx.over_limit("bytes in a storage buffer", MAX_BYTES));
    }
    let length = view.bytes as u32 / 4;
    if chip.is_a6xx() {
        let plain = View { address: view.address, ..View::default() };
        textures::of_buffer(chip, &plain, WORDS, formats::number(cx, chip, Unit::Storage, WORDS, 0)?, length, words);
    } else {
        let length = if chip.generation == 5 { 4 * length } else { length };
        let size = [length & 0xffff, length >> 16, 0];
        EarlyStorage { address: view.address, size, ..EarlyStorage::default() }.pack(chip, words);
    }
    Ok(())
}

#[inline(never)]
fn texel_buffer(cx: &Context, chip: &Chip, format: Format, descriptor: &mut Descriptor) -> Result {
    let Descriptor { view, words, texture_words, .. } = descriptor;
    let (length, most) = (view.size[0], chip.pick([1 << 13, 1 << 27, 1 << 27, 1 << 27]));
    if length > most {
        return Err(cx.over_limit("texels in a texel buffer", most));
    }
    let starts_anywhere = chip.is_a6xx() && format.bytes().is_power_of_two();
    require_alignment(cx, view, if starts_anywhere { format.bytes() } else { BUFFER_ALIGNMENT })?;
    let number = |unit| formats::number(cx, chip, unit, format, view.format);
    if view.kind == ResourceKind::UniformTexelBuffer || chip.is_a6xx() {
        let unit = if view.kind == ResourceKind::UniformTexelBuffer { Unit::Texture } else { Unit::Storage };
        textures::of_buffer(chip, view, format, number(unit)?, length, words);
        if chip.generation == 3 {
            texture_words[0] = view.address as u32;
        }
        return Ok(());
    }
    let low_bits = if chip.generation == 4 { 16 } else { 15 };
    let size = [length & ((1 << low_bits) - 1), length >> low_bits, 0];
    let (address, pitches) = (view.address, [format.bytes(), 0, 0]);
    EarlyStorage { address, format: number(Unit::Storage)?, size, pitches }.pack(chip, words);
    if chip.generation == 4 {
        textures::of_buffer(chip, view, format, number(Unit::Texture)?, length, texture_words);
    }
    Ok(())
}

#[inline(never)]
fn attribute(cx: &Context, chip: &Chip, view: &View, format: Format, words: &mut Words) -> Result {
    let most = if chip.generation == 4 { 1023 } else { 2048 };
    if view.stride > most {
        return Err(cx.over_limit("the stride of a vertex buffer", most));
    }
    let number = formats::number(cx, chip, Unit::VertexFetch, format, view.format)?;
    let ([low, high], bytes) = (split_address(view.address), view.bytes.try_into().unwrap_or(u32::MAX));
    let all = if chip.generation == 4 {
        let decode = bits(6, 6).of(number) | bit(20).of(format.is_integer()) | bits(22, 2).of(swap(format));
        let (fetch, step_rate) = ((format.bytes() - 1) | bits(7, 10).of(view.stride), 1);
        [fetch, low, bytes, step_rate, decode | bits(24, 5).of(format.bytes())]
    } else {
        const ALWAYS_SET: u32 = 1 << 30;
        let decode = bits(20, 8).of(number) | bits(28, 2).of(swap(format)) | bit(31).of(!format.is_integer());
        [low, high, bytes, view.stride, decode | ALWAYS_SET]
    };
    words.iter_mut().zip(all).for_each(|(place, word)| *place = word);
    Ok(())
}

pub fn image(cx: &Context, format: Format, layout: &ImageLayout, descriptor: &mut Descriptor) -> Result {
    let chip = begin(cx, descriptor)?;
    let Descriptor { view, words, texture_words, .. } = descriptor;
    let number = |unit| formats::number(cx, chip, unit, format, view.format);
    if view.kind == ResourceKind::Texture {
        textures::of_image(chip, view, format, number(Unit::Texture)?, layout, words);
        let levels = layout.levels.iter().take(if chip.generation == 3 { view.levels as usize } else { 0 });
        texture_words.iter_mut().zip(levels).for_each(|(place, level)| *place = (view.address + level.offset) as u32);
    } else if view.samples != 1 {
        return Err(cx.unsupported("the chip has no multisampled storage images"));
    } else if chip.is_a6xx() {
        textures::of_image(chip, view, format, number(Unit::Storage)?, layout, words);
    } else {
        // The code computes a texel's place in a word.
        if layout.bytes > u32::MAX.into() {
            return Err(cx.over_limit("bytes in a storage image", u32::MAX));
        }
        let pitches = [format.bytes(), layout.levels[0].row_pitch, layout.levels[0].slice_pitch as u32];
        let (address, size) = (view.address, view.size);
        EarlyStorage { address, format: number(Unit::Storage)?, size, pitches }.pack(chip, words);
        if chip.generation == 4 {
            textures::of_image(chip, view, format, number(Unit::Texture)?, layout, texture_words);
        }
    }
    Ok(())
}

/// A storage descriptor of an a4xx or an a5xx.
#[derive(Default)]
struct EarlyStorage {
    address: u64,
    format: u32,
    size: [u32; 3],
    /// The bytes to the next texel, row and slice.
    pitches: [u32; 3],
}

impl EarlyStorage {
    fn pack(&self, chip: &Chip, words: &mut Words) {
        let ([width, height, depth], [texel, row, slice]) = (self.size, self.pitches);
        let (shape, [low, high]) =
            ([self.format << 8 | width << 16, height | depth << 16], split_address(self.address));
        let all = if chip.generation == 4 {
            [low, row, slice & bits(12, 14).mask(), texel, shape[0] | texel, shape[1]]
        } else {
            [shape[0], shape[1], low, high, 0, 0]
        };
        words.iter_mut().zip(all).for_each(|(place, word)| *place = word);
    }
}
