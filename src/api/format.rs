//! The formats of texels and vertex attributes, by Vulkan's numbers. Each is a [`texel_format`] word, from which a
//! family finds its own name for it.

use super::texel_format::{BLUE_FIRST, FLOAT, NORMALIZED, SIGNED, WIDTH_BITS};

/// The values of `VkFormat` that kshade knows. A chip may lack some of them, or lack them for some uses.
#[allow(missing_docs)]
pub mod vk_format {
    pub const R5G6B5_UNORM_PACK16: u32 = 4;
    pub const R8_UNORM: u32 = 9;
    pub const R8_SNORM: u32 = 10;
    pub const R8_UINT: u32 = 13;
    pub const R8_SINT: u32 = 14;
    pub const R8_SRGB: u32 = 15;
    pub const R8G8_UNORM: u32 = 16;
    pub const R8G8_SNORM: u32 = 17;
    pub const R8G8_UINT: u32 = 20;
    pub const R8G8_SINT: u32 = 21;
    pub const R8G8B8A8_UNORM: u32 = 37;
    pub const R8G8B8A8_SNORM: u32 = 38;
    pub const R8G8B8A8_UINT: u32 = 41;
    pub const R8G8B8A8_SINT: u32 = 42;
    pub const R8G8B8A8_SRGB: u32 = 43;
    pub const B8G8R8A8_UNORM: u32 = 44;
    pub const B8G8R8A8_SRGB: u32 = 50;
    pub const A2R10G10B10_UNORM_PACK32: u32 = 58;
    pub const A2B10G10R10_UNORM_PACK32: u32 = 64;
    pub const A2B10G10R10_UINT_PACK32: u32 = 68;
    pub const R16_UNORM: u32 = 70;
    pub const R16_SNORM: u32 = 71;
    pub const R16_UINT: u32 = 74;
    pub const R16_SINT: u32 = 75;
    pub const R16_SFLOAT: u32 = 76;
    pub const R16G16_UNORM: u32 = 77;
    pub const R16G16_SNORM: u32 = 78;
    pub const R16G16_UINT: u32 = 81;
    pub const R16G16_SINT: u32 = 82;
    pub const R16G16_SFLOAT: u32 = 83;
    pub const R16G16B16A16_UNORM: u32 = 91;
    pub const R16G16B16A16_SNORM: u32 = 92;
    pub const R16G16B16A16_UINT: u32 = 95;
    pub const R16G16B16A16_SINT: u32 = 96;
    pub const R16G16B16A16_SFLOAT: u32 = 97;
    pub const R32_UINT: u32 = 98;
    pub const R32_SINT: u32 = 99;
    pub const R32_SFLOAT: u32 = 100;
    pub const R32G32_UINT: u32 = 101;
    pub const R32G32_SINT: u32 = 102;
    pub const R32G32_SFLOAT: u32 = 103;
    pub const R32G32B32_UINT: u32 = 104;
    pub const R32G32B32_SINT: u32 = 105;
    pub const R32G32B32_SFLOAT: u32 = 106;
    pub const R32G32B32A32_UINT: u32 = 107;
    pub const R32G32B32A32_SINT: u32 = 108;
    pub const R32G32B32A32_SFLOAT: u32 = 109;
    pub const R64_UINT: u32 = 110;
    pub const R64_SINT: u32 = 111;
    pub const B10G11R11_UFLOAT_PACK32: u32 = 122;
    pub const D16_UNORM: u32 = 124;
    pub const D32_SFLOAT: u32 = 126;
}

/// The widths of a texel's channels, from its lowest bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channels {
    X8,
    X8Y8,
    X8Y8Z8W8,
    X16,
    X16Y16,
    X16Y16Z16W16,
    X32,
    X32Y32,
    X32Y32Z32,
    X32Y32Z32W32,
    X5Y6Z5,
    X10Y10Z10W2,
    X11Y11Z10,
}

impl Channels {
    pub const fn widths(self) -> [u8; 4] {
        match self {
            Self::X8 => [8, 0, 0, 0],
            Self::X8Y8 => [8, 8, 0, 0],
            Self::X8Y8Z8W8 => [8; 4],
            Self::X16 => [16, 0, 0, 0],
            Self::X16Y16 => [16, 16, 0, 0],
            Self::X16Y16Z16W16 => [16; 4],
            Self::X32 => [32, 0, 0, 0],
            Self::X32Y32 => [32, 32, 0, 0],
            Self::X32Y32Z32 => [32, 32, 32, 0],
            Self::X32Y32Z32W32 => [32; 4],
            Self::X5Y6Z5 => [5, 6, 5, 0],
            Self::X10Y10Z10W2 => [10, 10, 10, 2],
            Self::X11Y11Z10 => [11, 11, 10, 0],
        }
    }
}

/// How a channel's bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Unorm,
    Snorm,
    Uint,
    Sint,
    Float,
    /// As `Unorm`, with the sRGB curve on all but alpha.
    Srgb,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub channels: Channels,
    pub number: Number,
    /// The first channel is blue, and the third red.
    pub is_blue_first: bool,
}

impl Format {
    /// The format that Vulkan gives this number. A 64-bit channel is two words.
    pub const fn from_vulkan(number: u32) -> Option<Self> {
        use {Channels::*, Number::*, vk_format::*};
        let (channels, kind) = match number {
            R5G6B5_UNORM_PACK16 => (X5Y6Z5, Unorm),
            R8_UNORM => (X8, Unorm),
            R8_SNORM => (X8, Snorm),
            R8_UINT => (X8, Uint),
            R8_SINT => (X8, Sint),
            R8_SRGB => (X8, Srgb),
            R8G8_UNORM => (X8Y8, Unorm),
            R8G8_SNORM => (X8Y8, Snorm),
            R8G8_UINT => (X8Y8, Uint),
            R8G8_SINT => (X8Y8, Sint),
            R8G8B8A8_UNORM | B8G8R8A8_UNORM => (X8Y8Z8W8, Unorm),
            R8G8B8A8_SNORM => (X8Y8Z8W8, Snorm),
            R8G8B8A8_UINT => (X8Y8Z8W8, Uint),
            R8G8B8A8_SINT => (X8Y8Z8W8, Sint),
            R8G8B8A8_SRGB | B8G8R8A8_SRGB => (X8Y8Z8W8, Srgb),
            A2R10G10B10_UNORM_PACK32 | A2B10G10R10_UNORM_PACK32 => (X10Y10Z10W2, Unorm),
            A2B10G10R10_UINT_PACK32 => (X10Y10Z10W2, Uint),
            R16_UNORM | D16_UNORM => (X16, Unorm),
            R16_SNORM => (X16, Snorm),
            R16_UINT => (X16, Uint),
            R16_SINT => (X16, Sint),
            R16_SFLOAT => (X16, Float),
            R16G16_UNORM => (X16Y16, Unorm),
            R16G16_SNORM => (X16Y16, Snorm),
            R16G16_UINT => (X16Y16, Uint),
            R16G16_SINT => (X16Y16, Sint),
            R16G16_SFLOAT => (X16Y16, Float),
            R16G16B16A16_UNORM => (X16Y16Z16W16, Unorm),
            R16G16B16A16_SNORM => (X16Y16Z16W16, Snorm),
            R16G16B16A16_UINT => (X16Y16Z16W16, Uint),
            R16G16B16A16_SINT => (X16Y16Z16W16, Sint),
            R16G16B16A16_SFLOAT => (X16Y16Z16W16, Float),
            R32_UINT => (X32, Uint),
            R32_SINT => (X32, Sint),
            R32_SFLOAT | D32_SFLOAT => (X32, Float),
            R32G32_UINT | R64_UINT => (X32Y32, Uint),
            R32G32_SINT | R64_SINT => (X32Y32, Sint),
            R32G32_SFLOAT => (X32Y32, Float),
            R32G32B32_UINT => (X32Y32Z32, Uint),
            R32G32B32_SINT => (X32Y32Z32, Sint),
            R32G32B32_SFLOAT => (X32Y32Z32, Float),
            R32G32B32A32_UINT => (X32Y32Z32W32, Uint),
            R32G32B32A32_SINT => (X32Y32Z32W32, Sint),
            R32G32B32A32_SFLOAT => (X32Y32Z32W32, Float),
            B10G11R11_UFLOAT_PACK32 => (X11Y11Z10, Float),
            _ => return None,
        };
        let is_blue_first =
            matches!(number, R5G6B5_UNORM_PACK16 | B8G8R8A8_UNORM | B8G8R8A8_SRGB | A2R10G10B10_UNORM_PACK32);
        Some(Self { channels, number: kind, is_blue_first })
    }

    pub fn bytes(self) -> u32 {
        self.channels.widths().into_iter().map(u32::from).sum::<u32>() / 8
    }

    pub fn components(self) -> u32 {
        self.channels.widths().into_iter().filter(|&width| width != 0).count() as u32
    }

    pub fn is_integer(self) -> bool {
        matches!(self.number, Number::Uint | Number::Sint)
    }

    /// As a [`texel_format`](super::texel_format), which does not tell sRGB.
    pub fn word(self) -> u32 {
        let widths = self.channels.widths().into_iter().rfold(0, |word, width| word << WIDTH_BITS | u32::from(width));
        let number = match self.number {
            Number::Unorm | Number::Srgb => NORMALIZED,
            Number::Snorm => NORMALIZED | SIGNED,
            Number::Uint => 0,
            Number::Sint => SIGNED,
            Number::Float => FLOAT,
        };
        widths | number | if self.is_blue_first { BLUE_FIRST } else { 0 }
    }
}
