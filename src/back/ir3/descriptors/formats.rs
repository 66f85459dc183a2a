//! Each unit's numbers for the formats. From a5xx on, all units have the same ones.

use super::super::chip::Chip;
use crate::api::{Channels, Format, Number, vk_format};
use crate::arena::{Context, Result};

/// The unit that reads a format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Texture,
    Storage,
    VertexFetch,
}

/// The order of the channels in memory, where a unit can turn them round.
pub const SWAP_NONE: u32 = 0;
pub const SWAP_BLUE_FIRST: u32 = 1;

/// An a3xx compares depth only in formats of its own.
const A3XX_Z16_UNORM: u8 = 0x09;
const A3XX_Z32_FLOAT: u8 = 0x0b;
const NO: u8 = 0;

/// For the textures of an a3xx; the textures, the storage images and the attributes of an a4xx; and all after it.
#[rustfmt::skip]
const fn numbers(channels: Channels, number: Number) -> [u8; 5] {
    use {Channels::*, Number::*};
    match (channels, number) {
        (X8, Unorm | Srgb)       => [0x30, 0x04, 0x02, 0x2c, 0x03],
        (X8, Snorm)              => [0x34, 0x05, 0x03, 0x34, 0x04],
        (X8, Uint)               => [0x38, 0x06, 0x04, 0x28, 0x05],
        (X8, Sint)               => [0x3c, 0x07, 0x05, 0x30, 0x06],
        (X8Y8, Unorm)            => [0x31, 0x0e, 0x0f, 0x2d, 0x0f],
        (X8Y8, Snorm)            => [0x35, 0x0f, 0x10, 0x35, 0x10],
        (X8Y8, Uint)             => [0x39, 0x10, 0x11, 0x29, 0x11],
        (X8Y8, Sint)             => [0x3d, 0x11, 0x12, 0x31, 0x12],
        (X8Y8Z8W8, Unorm | Srgb) => [0x33, 0x1c, 0x1a, 0x2f, 0x30],
        (X8Y8Z8W8, Snorm)        => [0x37, 0x1d, 0x1c, 0x37, 0x32],
        (X8Y8Z8W8, Uint)         => [0x3b, 0x1e, 0x1d, 0x2b, 0x33],
        (X8Y8Z8W8, Sint)         => [0x3f, 0x1f, 0x1e, 0x33, 0x34],
        (X16, Unorm)             => [0x4c, 0x12, 0x13, 0x1c, 0x15],
        (X16, Snorm)             => [0x50, 0x13, 0x14, 0x18, 0x16],
        (X16, Uint)              => [0x44, 0x15, 0x16, 0x14, 0x18],
        (X16, Sint)              => [0x48, 0x16, 0x17, 0x10, 0x19],
        (X16, Float)             => [0x40, 0x14, 0x15, 0x05, 0x17],
        (X16Y16, Unorm)          => [0x4d, 0x26, 0x28, 0x1d, 0x43],
        (X16Y16, Snorm)          => [0x51, 0x27, 0x29, 0x19, 0x44],
        (X16Y16, Uint)           => [0x45, 0x29, 0x2b, 0x15, 0x46],
        (X16Y16, Sint)           => [0x49, 0x2a, 0x2c, 0x11, 0x47],
        (X16Y16, Float)          => [0x41, 0x28, 0x2a, 0x06, 0x45],
        (X16Y16Z16W16, Unorm)    => [0x4f, 0x33, 0x34, 0x1f, 0x60],
        (X16Y16Z16W16, Snorm)    => [0x53, 0x34, 0x35, 0x1b, 0x61],
        (X16Y16Z16W16, Uint)     => [0x47, 0x36, 0x37, 0x17, 0x63],
        (X16Y16Z16W16, Sint)     => [0x4b, 0x37, 0x38, 0x13, 0x64],
        (X16Y16Z16W16, Float)    => [0x43, 0x35, 0x36, 0x08, 0x62],
        (X32, Uint)              => [0x58, 0x2c, 0x2e, 0x20, 0x4b],
        (X32, Sint)              => [0x5c, 0x2d, 0x2f, 0x24, 0x4c],
        (X32, Float)             => [0x54, 0x2b, 0x2d, 0x01, 0x4a],
        (X32Y32, Uint)           => [0x59, 0x39, 0x3a, 0x21, 0x68],
        (X32Y32, Sint)           => [0x5d, 0x3a, 0x3b, 0x25, 0x69],
        (X32Y32, Float)          => [0x55, 0x38, 0x39, 0x02, 0x67],
        (X32Y32Z32, Uint)        => [NO,   0x3c, NO,   0x22, 0x72],
        (X32Y32Z32, Sint)        => [NO,   0x3d, NO,   0x26, 0x73],
        (X32Y32Z32, Float)       => [NO,   0x3b, NO,   0x03, 0x74],
        (X32Y32Z32W32, Uint)     => [0x5b, 0x40, 0x3d, 0x23, 0x83],
        (X32Y32Z32W32, Sint)     => [0x5f, 0x41, 0x3e, 0x27, 0x84],
        (X32Y32Z32W32, Float)    => [0x57, 0x3f, 0x3c, 0x04, 0x82],
        (X5Y6Z5, Unorm)          => [0x04, 0x0b, 0x0e, NO,   0x0e],
        (X10Y10Z10W2, Unorm)     => [0x29, 0x21, 0x1f, 0x39, 0x36],
        (X10Y10Z10W2, Uint)      => [0x61, 0x22, 0x22, 0x38, 0x3a],
        (X11Y11Z10, Float)       => [0x2b, 0x25, 0x27, 0x0d, 0x42],
        _ => [NO; 5],
    }
}

/// `vulkan` is the number that `format` was made from.
pub fn number(cx: &Context, chip: &Chip, unit: Unit, format: Format, vulkan: u32) -> Result<u32> {
    let [a3xx, a4xx_texture, a4xx_storage, a4xx_vertex, later] = numbers(format.channels, format.number);
    let number = match (chip.generation, unit) {
        (_, Unit::Storage) if format.channels == Channels::X32Y32Z32 => NO,
        // Only a texture's swizzle could turn the channels round.
        (..6, Unit::Storage) if format.is_blue_first => NO,
        (_, Unit::VertexFetch) if format.channels == Channels::X5Y6Z5 => NO,
        (3, _) if vulkan == vk_format::D16_UNORM => A3XX_Z16_UNORM,
        (3, _) if vulkan == vk_format::D32_SFLOAT => A3XX_Z32_FLOAT,
        (3, _) => a3xx,
        (4, Unit::Texture) => a4xx_texture,
        (4, Unit::Storage) => a4xx_storage,
        (4, Unit::VertexFetch) => a4xx_vertex,
        _ => later,
    };
    if number != NO {
        return Ok(number.into());
    }
    Err(cx.unsupported(match unit {
        Unit::Texture => "the chip has no textures of this format",
        Unit::Storage => "the chip cannot store to this format",
        Unit::VertexFetch => "the chip has no vertex attributes of this format",
    }))
}

pub fn swap(format: Format) -> u32 {
    if format.is_blue_first { SWAP_BLUE_FIRST } else { SWAP_NONE }
}
