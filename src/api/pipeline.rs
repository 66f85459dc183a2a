//! What a Vulkan pipeline says of its vertex buffers, its colour targets and its immutable samplers. The compiler works
//! out from it the masks of [`State`], which a driver may also set itself.

use super::{Channels, Format, MAX_ATTRIBUTES, Number, State, slot, state_flag};
use crate::arena::{Context, Result};

pub const MAX_CONVERSIONS: usize = 8;
pub const MAX_COLOR_TARGETS: usize = 8;

/// One vertex attribute. All zero steps by vertex, and is aligned to its element's size, or to four bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "std", derive(serde::Deserialize), serde(default, deny_unknown_fields))]
pub struct Attribute {
    /// A [`vk_format`](super::vk_format), or zero if it is not known yet.
    pub format: u32,
    /// A power of two that its address and its stride are multiples of. Zero promises what the format needs.
    pub alignment: u32,
    /// How many instances share an element. Zero steps by vertex, and all ones stands for Vulkan's divisor of zero.
    pub divisor: u32,
}

/// The values of `VkSamplerYcbcrModelConversion`.
pub mod ycbcr_model {
    pub const RGB_IDENTITY: u32 = 0;
    pub const YCBCR_IDENTITY: u32 = 1;
    pub const BT709: u32 = 2;
    pub const BT601: u32 = 3;
    pub const BT2020: u32 = 4;
}

/// The bits of [`YcbcrConversion::flags`].
pub mod ycbcr_flag {
    /// Luma runs from 16 to 235 and chroma from 16 to 240, in 8 bits.
    pub const NARROW_RANGE: u32 = 1 << 0;
    /// Chroma has half the width, and its samples lie on the even columns of luma. Otherwise they lie midway.
    pub const COSITED_X: u32 = 1 << 1;
    /// The same for the rows.
    pub const COSITED_Y: u32 = 1 << 2;
    /// Cr comes before Cb, as in NV21.
    pub const CR_FIRST: u32 = 1 << 3;
    pub const ALL: u32 = (1 << 4) - 1;
}

/// Makes a texture an image of several planes, which sampling converts to RGB. Each element of its binding then takes a
/// descriptor for each plane, luma first, as textures of one or two normalised channels. They share the sampler.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "std", derive(serde::Deserialize), serde(default, deny_unknown_fields))]
pub struct YcbcrConversion {
    pub set: u32,
    pub binding: u32,
    /// 2 or 3. With zero the entry is not in use.
    pub planes: u32,
    /// A [`ycbcr_model`].
    pub model: u32,
    /// From 8 to 16; more than 8 are the high bits of 16. Zero means 8.
    pub bits: u32,
    /// Bits from [`ycbcr_flag`].
    pub flags: u32,
}

/// Zero is a safe default for every field.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "std", derive(serde::Deserialize), serde(default, deny_unknown_fields))]
pub struct PipelineState {
    #[cfg_attr(feature = "std", serde(deserialize_with = "padded"))]
    pub attributes: [Attribute; MAX_ATTRIBUTES],
    /// One if `color_formats` is set.
    pub has_color_formats: u32,
    /// Each target's `VkFormat`, or zero if it is not bound. What no target stores is not computed, and a format that
    /// kshade does not know gets whole words.
    #[cfg_attr(feature = "std", serde(deserialize_with = "padded"))]
    pub color_formats: [u32; MAX_COLOR_TARGETS],
    /// One if the alpha of target 0 decides coverage, and so is needed even without that target.
    pub alpha_to_coverage: u32,
    #[cfg_attr(feature = "std", serde(deserialize_with = "padded"))]
    pub conversions: [YcbcrConversion; MAX_CONVERSIONS],
    /// Room to grow into. Must be zero.
    pub reserved: [u32; 16],
}

impl PipelineState {
    pub(crate) fn validate(&self, cx: &Context) -> Result {
        cx.require(self.reserved.iter().all(|&word| word == 0), "the pipeline sets a field that this library lacks")?;
        cx.require(self.has_color_formats | self.alpha_to_coverage <= 1, "a flag of the pipeline is not 0 or 1")?;
        for attribute in &self.attributes {
            cx.require(attribute.alignment.count_ones() <= 1, "an attribute's alignment is no power of two")?;
            if attribute.format != 0 {
                let format =
                    Format::from_vulkan(attribute.format).ok_or_else(|| cx.unsupported("an attribute's format"))?;
                let is_aligned = attribute.alignment == 0 || attribute.alignment >= channel_bytes(format);
                cx.require(is_aligned, "an attribute must be aligned to the size of a channel")?;
            }
        }
        for it in self.conversions.iter().filter(|conversion| conversion.planes != 0) {
            cx.require(matches!(it.planes, 2 | 3), "a YCbCr image has 2 or 3 planes")?;
            cx.require(it.model <= ycbcr_model::BT2020, "a YCbCr model is unknown")?;
            cx.require(matches!(it.bits, 0 | 8..=16), "a YCbCr image has 8 to 16 bits")?;
            cx.require(it.flags & !ycbcr_flag::ALL == 0, "a YCbCr conversion has an unknown flag")?;
        }
        Ok(())
    }

    /// Adds to the masks of `state` what follows from the formats.
    pub(crate) fn apply(&self, state: &mut State) {
        const WORD_BYTES: u32 = 4;
        for (slot, attribute) in (0..).zip(&self.attributes) {
            let whole = Format::from_vulkan(attribute.format).map_or(WORD_BYTES, |it| it.bytes().min(WORD_BYTES));
            state.instanced_attributes |= u32::from(attribute.divisor != 0) << slot;
            state.unaligned_attributes |= u32::from((1..whole).contains(&attribute.alignment)) << slot;
        }
        if self.has_color_formats == 0 {
            return;
        }
        // Blending may read alpha whatever the format stores, and with two sources it reads all of both.
        const GREEN_AND_BLUE: u32 = 0b0110;
        const ALPHA: u32 = 0b1000;
        for (target, &number) in (0..slot::COLOR_TARGET_COUNT).zip(&self.color_formats) {
            let format = Format::from_vulkan(number);
            let unused = match format {
                Some(format) => GREEN_AND_BLUE & u32::MAX << format.components(),
                None if number != 0 => 0,
                None if target == 0 && self.alpha_to_coverage != 0 => 0b1111 & !ALPHA,
                None => 0b1111,
            };
            state.unused_colors |= unused << (4 * target);
            state.half_color_targets |= u32::from(format.is_some_and(is_within_halves)) << target;
            if number != 0 && !state.has(state_flag::DUAL_SOURCE) {
                state.color_count = state.color_count.max(target + 1);
            }
        }
    }
}

/// A file may list only the first entries of an array.
#[cfg(feature = "std")]
pub(super) fn padded<'de, D, T, const N: usize>(from: D) -> core::result::Result<[T; N], D::Error>
where
    D: serde::Deserializer<'de>,
    T: serde::Deserialize<'de> + Clone + Default,
{
    let mut entries: Vec<T> = serde::Deserialize::deserialize(from)?;
    entries.resize(entries.len().max(N), T::default());
    entries.try_into().map_err(|_| serde::de::Error::custom(format!("the list has more than {N} entries")))
}

/// What a fetch of one component must be aligned to. Bit fields are fetched whole.
fn channel_bytes(format: Format) -> u32 {
    match format.channels {
        Channels::X5Y6Z5 | Channels::X10Y10Z10W2 | Channels::X11Y11Z10 => format.bytes(),
        channels => u32::from(channels.widths()[0]) / 8,
    }
}

/// Whether 16-bit floats are as fine as the format.
fn is_within_halves(format: Format) -> bool {
    let widest = format.channels.widths().into_iter().max().unwrap_or(0);
    match format.number {
        Number::Float => widest <= 16,
        Number::Unorm | Number::Snorm | Number::Srgb => widest <= 10,
        Number::Uint | Number::Sint => false,
    }
}
