//! The descriptor that the texture unit reads, of an image or a texel buffer. An a6xx uses it for storage too.

use super::super::chip::Chip;
use super::formats::swap;
use super::layout::{PAGE, row_alignment};
use super::{Words, split_address};
use crate::api::{Channels, Format, ImageLayout, Number, ResourceKind, Selector, View, view_type};
use crate::back::field::{Field, bit, bits};

const TYPE_1D: u32 = 0;
const TYPE_2D: u32 = 1;
const TYPE_CUBE: u32 = 2;
const TYPE_3D: u32 = 3;
const TYPE_BUFFER: u32 = 4;
const SWIZZLE_ZERO: u32 = 4;
const SWIZZLE_ONE: u32 = 5;
const CUBE_FACES: u32 = 6;

// In the first word of every generation.
const SRGB: Field = bit(2);
const SWIZZLES: Field = bits(4, 12);
const MORE_LEVELS: Field = bits(16, 4);
const SAMPLES: Field = bits(20, 2);
const FORMAT: Field = bits(22, 8);
/// A buffer's length takes both, and this is its low part.
const WIDTH: Field = bits(0, 15);
const HEIGHT: Field = bits(15, 15);

/// What all generations say, each in its own places.
struct Shape {
    first_word: u32,
    is_integer: bool,
    address: u64,
    kind: u32,
    size: [u32; 3],
    /// Log2 of the bytes that rows are aligned to.
    row_alignment: u32,
    row_pitch: u32,
    /// In pages: from layer to layer, and the least from slice to slice of a volume.
    layer_pages: u32,
    least_pages: u32,
    /// The descriptor of an a3xx or an a4xx leaves out the depth and its pitch where it can.
    has_layers: bool,
}

fn first_word(chip: &Chip, view: &View, format: Format, number: u32) -> u32 {
    // An a6xx turns the channels round and fills in green and blue before it swizzles, so that borders come out right.
    let as_read = match format.components() {
        _ if !chip.is_a6xx() => format,
        4 => Format { is_blue_first: false, ..format },
        _ => Format { is_blue_first: false, channels: Channels::X32Y32Z32, ..format },
    };
    let swizzles = view.selectors(as_read).iter().rfold(0, |later, selector| {
        later << 3
            | match *selector {
                Selector::Channel(channel) => channel,
                Selector::Zero => SWIZZLE_ZERO,
                Selector::One => SWIZZLE_ONE,
            }
    });
    let order = if chip.is_a6xx() { bits(30, 2).of(swap(format)) } else { 0 };
    SRGB.of(format.number == Number::Srgb) | SWIZZLES.of(swizzles) | FORMAT.of(number) | order
}

/// `number` is the format's.
pub fn of_image(chip: &Chip, view: &View, format: Format, number: u32, layout: &ImageLayout, words: &mut Words) {
    let is_storage = view.kind == ResourceKind::StorageImage;
    let (kind, faces) = match view.view_type {
        view_type::VOLUME => (TYPE_3D, 1),
        view_type::CUBE | view_type::CUBE_ARRAY if !is_storage => (TYPE_CUBE, CUBE_FACES),
        view_type::LINE | view_type::LINE_ARRAY => (TYPE_1D, 1),
        _ => (TYPE_2D, 1),
    };
    let last = layout.levels.get(view.levels.wrapping_sub(1) as usize).filter(|_| kind == TYPE_3D);
    let levels_and_samples =
        if is_storage { 0 } else { MORE_LEVELS.of(view.levels - 1) | SAMPLES.of(view.samples.trailing_zeros()) };
    let shape = Shape {
        first_word: first_word(chip, view, format, number) | levels_and_samples,
        is_integer: format.is_integer(),
        address: view.address,
        kind,
        size: [view.size[0], view.size[1], if faces == 1 { view.size[2] } else { view.size[2] / CUBE_FACES }],
        row_alignment: if is_storage && chip.is_a6xx() { 6 } else { row_alignment(chip, view, format) },
        row_pitch: layout.levels[0].row_pitch,
        layer_pages: (layout.levels[0].slice_pitch / PAGE) as u32,
        least_pages: last.map_or(0, |last| (last.slice_pitch / PAGE) as u32),
        has_layers: is_storage || !matches!(view.view_type, view_type::LINE | view_type::PLANE),
    };
    pack(chip, &shape, words);
}

/// A buffer of `length` texels. An a6xx starts it some texels after a multiple of 64 bytes.
pub fn of_buffer(chip: &Chip, view: &View, format: Format, number: u32, length: u32, words: &mut Words) {
    let skipped_bytes = view.address as u32 % 64;
    let shape = Shape {
        first_word: first_word(chip, view, format, number),
        is_integer: true,
        address: view.address - u64::from(skipped_bytes),
        kind: if chip.generation == 3 { TYPE_1D } else { TYPE_BUFFER },
        size: if chip.generation == 3 { [length, 1, 0] } else { [WIDTH.read(length), length >> 15, 0] },
        row_alignment: chip.pick([4, 5, 6, 6]),
        row_pitch: 0,
        layer_pages: 0,
        least_pages: 0,
        has_layers: false,
    };
    pack(chip, &shape, words);
    let start = bits(16, 6).of(skipped_bytes.checked_div(format.bytes()).unwrap_or(0));
    // BUFFER; and on an a6xx, where that bit is STRUCTSIZETEXELS, STARTOFFSETTEXELS too.
    words[2] |= chip.pick([0, 1 << 6, 1 << 4, 1 << 4 | start]);
}

fn pack(chip: &Chip, shape: &Shape, words: &mut Words) {
    let (&Shape { first_word, kind, size: [width, height, depth], row_pitch, layer_pages, .. }, least_pages) =
        (shape, bits(0, 4).of(shape.least_pages));
    let (alignment, [low, high]) = (shape.row_alignment - chip.pick([4, 5, 6, 6]), split_address(shape.address));
    match chip.generation {
        3 => {
            let no_conversion = bit(29).of(shape.is_integer);
            words[0] = first_word | no_conversion | bits(30, 2).of(kind);
            words[1] = bits(0, 14).of(height) | bits(14, 14).of(width) | bits(28, 4).of(alignment);
            words[2] = bits(12, 18).of(row_pitch);
            if shape.has_layers && kind != TYPE_CUBE {
                let depth = if kind == TYPE_3D { depth } else { depth - 1 };
                words[3] = bits(0, 17).of(layer_pages) | bits(17, 11).of(depth) | least_pages << 28;
            }
        }
        4 => {
            words[0] = first_word | bits(29, 3).of(kind);
            words[1] = bits(0, 15).of(height) | bits(15, 15).of(width);
            words[2] = alignment | bits(9, 21).of(row_pitch);
            words[3] = if shape.has_layers { bits(0, 14).of(layer_pages) | bits(18, 13).of(depth) } else { 0 };
            words[4] = low | least_pages;
        }
        _ => {
            words[0] = first_word;
            words[1] = WIDTH.of(width) | HEIGHT.of(height);
            words[2] = alignment | bits(7, 22).of(row_pitch) | bits(29, 3).of(kind);
            words[3] = bits(0, chip.pick([0, 0, 14, 23])).of(layer_pages) | least_pages << 23;
            (words[4], words[5]) = (low, high | bits(17, 13).of(depth));
        }
    }
}
