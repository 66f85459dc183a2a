//! The descriptors of buffers, linear images and samplers. The words of a buffer's are packed in `state::descriptor`,
//! which needs no `launch` feature.

use super::state::descriptor::{self as buffers, Elements, destination_selects};
use crate::api::{
    Channels, Descriptor, Format, ImageLayout, LOD_STEPS, LevelLayout, Number, ResourceKind, Sampler, Selector, Target,
    View, address_mode, filter, view_type,
};
use crate::arena::{Context, Result};

const BUFFER_WORDS: u32 = 4;
const IMAGE_WORDS: u32 = 8;
const SAMPLER_WORDS: u32 = 4;
/// Of a linear image's address and of each of its rows.
const IMAGE_ALIGNMENT: u32 = 256;
const MAX_PITCH_TEXELS: u32 = 1 << 14;

/// The fields of `SQ_IMG_RSRC_WORD1` to `5`, in that order.
mod image_field {
    use crate::back::field::{Field, bit, bits};
    pub const BASE_ADDRESS_HI: Field = bits(0, 8);
    pub const FORMAT: Field = bits(20, 9);
    pub const WIDTH_LO: Field = bits(30, 2);
    pub const WIDTH_HI: Field = bits(0, 12);
    pub const HEIGHT: Field = bits(14, 14);
    pub const RESOURCE_LEVEL: Field = bit(31);
    pub const LAST_LEVEL: Field = bits(16, 4);
    /// Which channel of a border colour goes where.
    pub const BC_SWIZZLE: Field = bits(25, 3);
    pub const BORDER_XYZW: u32 = 0;
    pub const BORDER_XWYZ: u32 = 1;
    pub const BORDER_ZYXW: u32 = 4;
    pub const TYPE: Field = bits(28, 4);
    pub const TYPE_1D: u32 = 8;
    pub const TYPE_2D: u32 = 9;
    pub const TYPE_3D: u32 = 10;
    pub const TYPE_CUBE: u32 = 11;
    pub const TYPE_1D_ARRAY: u32 = 12;
    pub const TYPE_2D_ARRAY: u32 = 13;
    /// The last slice, layer or face.
    pub const DEPTH: Field = bits(0, 13);
    /// On GFX10.3, in place of the depth of an image that has none: the texels from row to row, less one.
    pub const PITCH: Field = bits(0, 14);
    pub const MAX_MIP: Field = bits(4, 4);
    pub const PERF_MOD: Field = bits(20, 3);
    pub const USUAL_PERF_MOD: u32 = 4;
}

/// The fields of `SQ_IMG_SAMP_WORD0` to `3`, in that order.
mod sampler_field {
    use crate::back::field::{Field, bit, bits};
    pub const CLAMP_X: Field = bits(0, 3);
    pub const WRAP: u32 = 0;
    pub const MIRROR: u32 = 1;
    pub const CLAMP_LAST_TEXEL: u32 = 2;
    pub const MIRROR_ONCE_LAST_TEXEL: u32 = 3;
    pub const CLAMP_BORDER: u32 = 6;
    /// Its log2.
    pub const MAX_ANISO_RATIO: Field = bits(9, 3);
    /// In Vulkan's order.
    pub const DEPTH_COMPARE_FUNC: Field = bits(12, 3);
    pub const FORCE_UNNORMALIZED: Field = bit(15);
    pub const ANISO_THRESHOLD: Field = bits(16, 3);
    pub const ANISO_BIAS: Field = bits(21, 6);
    /// Without it a coordinate is rounded to 1/256 of a texel before the nearest texel is chosen.
    pub const TRUNC_COORD: Field = bit(27);
    pub const MIN_LOD: Field = bits(0, 12);
    pub const MAX_LOD: Field = bits(12, 12);
    pub const PERF_MIP: Field = bits(24, 4);
    pub const PERF_MIP_BASE: u32 = 6;
    pub const LOD_BIAS: Field = bits(0, 14);
    pub const XY_MAG_FILTER: Field = bits(20, 2);
    pub const XY_MIN_FILTER: Field = bits(22, 2);
    /// The filters are the nearest and the linear one, and then these two with anisotropy.
    pub const ANISO_POINT: u32 = 2;
    pub const MIP_FILTER: Field = bits(26, 2);
    pub const MIP_POINT: u32 = 1;
    /// Transparent black, opaque black or opaque white.
    pub const BORDER_COLOR_TYPE: Field = bits(30, 2);
}

/// The hardware's number for a format. Buffers have those up to [`buffers::FORMAT_32X4_FLOAT`].
fn format_code(format: Format) -> u32 {
    use Channels::*;
    // Each layout's kinds of number lie in one order around its unsigned integers.
    let unsigned = match (format.channels, format.number) {
        (X8, Number::Srgb) => return 128,
        (X8Y8, Number::Srgb) => return 129,
        (_, Number::Srgb) => return 130,
        (X5Y6Z5, _) => return 133,
        (X8, _) => 5,
        (X16, _) => 11,
        (X8Y8, _) => 18,
        (X32, _) => 20,
        (X16Y16, _) => 27,
        (X11Y11Z10, _) => 34,
        (X10Y10Z10W2, _) => 54,
        (X8Y8Z8W8, _) => 60,
        (X32Y32, _) => 62,
        (X16Y16Z16W16, _) => 69,
        (X32Y32Z32, _) => 72,
        (X32Y32Z32W32, _) => 75,
    };
    match format.number {
        Number::Unorm | Number::Srgb => unsigned - 4,
        Number::Snorm => unsigned - 3,
        Number::Uint => unsigned,
        Number::Sint => unsigned + 1,
        Number::Float => unsigned + 2,
    }
}

/// The chip has 48 bits of address, and kernels hand out the upper half of them with the sign extended.
pub(super) fn check_address(cx: &Context, address: u64) -> Result {
    cx.require(matches!(address >> 48, 0 | 0xffff), "an address has more than 48 bits")
}

fn fill(descriptor: &mut Descriptor, count: u32, words: &[u32]) {
    descriptor.word_count = count;
    descriptor.words.iter_mut().zip(words).for_each(|(place, &word)| *place = word);
}

/// Any kind of buffer, or any null view. Those have no format, and nor have plain buffers.
pub fn buffer(cx: &Context, format: Option<Format>, descriptor: &mut Descriptor) -> Result {
    let view = &descriptor.view;
    if view.is_null() {
        descriptor.word_count = if view.is_image() { IMAGE_WORDS } else { BUFFER_WORDS };
        return Ok(());
    }
    check_address(cx, view.address)?;
    let words = match format {
        None => {
            let bytes = u32::try_from(view.bytes).map_err(|_| cx.over_limit("bytes in a buffer", u32::MAX))?;
            // The scalar cache ignores the low bits, and would read before the buffer.
            cx.require((view.address as u32).is_multiple_of(4), "a buffer's address is not a multiple of four")?;
            buffers::raw_buffer_descriptor(view.address, bytes)
        }
        Some(format) if format_code(format) > buffers::FORMAT_32X4_FLOAT => {
            return Err(cx.unsupported("a buffer in this format"));
        }
        Some(format) if view.kind == ResourceKind::VertexBuffer => {
            if view.stride > buffers::STRIDE.largest() {
                return Err(cx.over_limit("bytes in an attribute's stride", buffers::STRIDE.largest()));
            }
            let elements = elements(view, format, view.stride);
            cx.require(elements.channel(0).can_be_fetched(), "an attribute's channels are not aligned")?;
            if !elements.can_be_fetched() {
                // It serves only a shader that fetches by component, for which the launch makes the words.
                return Ok(());
            }
            elements.by_index(view.selectors(format))
        }
        Some(format) => {
            let texels = elements(view, format, format.bytes());
            cx.require(texels.can_be_fetched(), "a texel buffer's address is not aligned")?;
            texels.as_texels(view.selectors(format))
        }
    };
    fill(descriptor, BUFFER_WORDS, &words);
    Ok(())
}

/// The elements that lie wholly within a view.
fn elements(view: &View, format: Format, stride: u32) -> Elements {
    let slack = u32::try_from(view.bytes).unwrap_or(u32::MAX).checked_sub(format.bytes());
    let count = slack.map_or(0, |slack| slack.checked_div(stride).unwrap_or(0).saturating_add(1));
    Elements { address: view.address, stride, count, format: format_code(format) }
}

/// The descriptor of one component of an attribute, for a shader that fetches them apart.
pub(super) fn attribute_component(view: &View, component: u32) -> [u32; 4] {
    let Some(format) = Format::from_vulkan(view.format).filter(|_| !view.is_null()) else { return [0; 4] };
    let selector = view.selectors(format).get(component as usize).copied().unwrap_or(Selector::Zero);
    elements(view, format, view.stride).component(selector)
}

/// A slice or layer holds all its levels, the smallest first. Their sizes are rounded up here, unlike the shader's.
pub fn lay_out(cx: &Context, target: Target, view: &View, format: Format, layout: &mut ImageLayout) -> Result {
    let [width, height, depth] = view.size;
    if view.samples > 1 {
        return Err(cx.unsupported("a linear image with several samples"));
    } else if format.channels == Channels::X32Y32Z32 {
        return Err(cx.unsupported("an image with three 32-bit channels"));
    } else if depth > image_field::DEPTH.largest() + 1 {
        return Err(cx.over_limit("slices or layers in an image", image_field::DEPTH.largest() + 1));
    }
    check_pitch(cx, target, view, format)?;
    let mut slice_pitch = 0;
    for (level, place) in layout.levels.iter_mut().enumerate().take(view.levels as usize).rev() {
        let halved = |side: u32| (side - 1).unbounded_shr(level as u32) + 1;
        let row_pitch = least_pitch(halved(width), format).max(view.row_pitch);
        *place = LevelLayout { offset: slice_pitch, slice_pitch: 0, row_pitch, tile_rows: 1 };
        slice_pitch += u64::from(row_pitch) * u64::from(halved(height));
    }
    layout.levels.iter_mut().take(view.levels as usize).for_each(|level| level.slice_pitch = slice_pitch);
    (layout.bytes, layout.alignment) = (slice_pitch * u64::from(depth), IMAGE_ALIGNMENT);
    Ok(())
}

fn least_pitch(width: u32, format: Format) -> u32 {
    (width * format.bytes()).next_multiple_of(IMAGE_ALIGNMENT)
}

fn has_own_pitch(view: &View, format: Format) -> bool {
    view.row_pitch != 0 && view.row_pitch != least_pitch(view.size[0], format)
}

fn check_pitch(cx: &Context, target: Target, view: &View, format: Format) -> Result {
    if !has_own_pitch(view, format) {
        return Ok(());
    }
    let is_whole = view.row_pitch.is_multiple_of(IMAGE_ALIGNMENT) && view.row_pitch >= view.size[0] * format.bytes();
    cx.require(is_whole, "a row pitch is shorter than a row, or not a multiple of 256")?;
    if target == Target::Gfx1010 || !matches!(view.view_type, view_type::LINE | view_type::PLANE) {
        return Err(cx.unsupported("a row pitch above the least, except for a 1D or 2D image on gfx1030"));
    } else if view.row_pitch > MAX_PITCH_TEXELS * format.bytes() {
        return Err(cx.over_limit("texels in a row pitch", MAX_PITCH_TEXELS));
    }
    Ok(())
}

pub fn image(cx: &Context, format: Format, _layout: &ImageLayout, descriptor: &mut Descriptor) -> Result {
    use image_field::*;
    let view = &descriptor.view;
    check_address(cx, view.address)?;
    let [width, height, depth] = view.size.map(|side| side - 1);
    let shape = match view.view_type {
        view_type::LINE => TYPE_1D,
        view_type::PLANE => TYPE_2D,
        view_type::VOLUME => TYPE_3D,
        view_type::LINE_ARRAY => TYPE_1D_ARRAY,
        view_type::CUBE | view_type::CUBE_ARRAY if view.kind == ResourceKind::Texture => TYPE_CUBE,
        _ => TYPE_2D_ARRAY,
    };
    let border = match format.components() {
        _ if format.is_blue_first => BORDER_ZYXW,
        1 => BORDER_XWYZ,
        _ => BORDER_XYZW,
    };
    let pitch = view.row_pitch.unbounded_shr(format.bytes().trailing_zeros());
    let (last_level, selects) = (view.levels - 1, destination_selects(view.selectors(format)));
    let words = [
        (view.address >> 8) as u32,
        BASE_ADDRESS_HI.of((view.address >> 40) as u32) | FORMAT.of(format_code(format)) | WIDTH_LO.of(width),
        WIDTH_HI.of(width >> 2) | HEIGHT.of(height) | RESOURCE_LEVEL.of(true),
        selects | LAST_LEVEL.of(last_level) | BC_SWIZZLE.of(border) | TYPE.of(shape),
        if has_own_pitch(view, format) { PITCH.of(pitch - 1) } else { DEPTH.of(depth) },
        MAX_MIP.of(last_level) | PERF_MOD.of(USUAL_PERF_MOD),
    ];
    fill(descriptor, IMAGE_WORDS, &words);
    Ok(())
}

pub fn sampler(_cx: &Context, sampler: &Sampler, descriptor: &mut Descriptor) -> Result {
    use sampler_field::*;
    const STEPS: i32 = LOD_STEPS as i32;
    let clamps = (0..).zip(sampler.address_modes).fold(0, |clamps, (axis, mode)| {
        clamps
            | CLAMP_X.nth(axis).of(match mode {
                address_mode::REPEAT => WRAP,
                address_mode::MIRRORED_REPEAT => MIRROR,
                address_mode::CLAMP_TO_EDGE => CLAMP_LAST_TEXEL,
                address_mode::CLAMP_TO_BORDER => CLAMP_BORDER,
                _ => MIRROR_ONCE_LAST_TEXEL,
            })
    });
    let has_border = sampler.address_modes.into_iter().any(|mode| mode == address_mode::CLAMP_TO_BORDER);
    let ratio = sampler.max_anisotropy.checked_ilog2().unwrap_or(0);
    let (first_filter, perf_mip) = if ratio == 0 { (0, 0) } else { (ANISO_POINT, PERF_MIP_BASE + ratio) };
    let level = |lod: u32| lod.min(15 * LOD_STEPS);
    let words = [
        clamps
            | MAX_ANISO_RATIO.of(ratio)
            | DEPTH_COMPARE_FUNC.of(if sampler.compare_enable != 0 { sampler.compare_op } else { 0 })
            | FORCE_UNNORMALIZED.of(sampler.unnormalized_coordinates != 0)
            | ANISO_THRESHOLD.of(ratio / 2)
            | ANISO_BIAS.of(ratio)
            | TRUNC_COORD.of(sampler.mag_filter | sampler.min_filter == filter::NEAREST),
        MIN_LOD.of(level(sampler.min_lod)) | MAX_LOD.of(level(sampler.max_lod)) | PERF_MIP.of(perf_mip),
        LOD_BIAS.of(sampler.lod_bias.clamp(-32 * STEPS, 31 * STEPS) as u32)
            | XY_MAG_FILTER.of(first_filter + sampler.mag_filter)
            | XY_MIN_FILTER.of(first_filter + sampler.min_filter)
            | MIP_FILTER.of(MIP_POINT + sampler.mipmap_mode),
        // Vulkan names each colour twice, for floats and for integers.
        BORDER_COLOR_TYPE.of(if has_border { sampler.border_color / 2 } else { 0 }),
    ];
    fill(descriptor, SAMPLER_WORDS, &words);
    Ok(())
}
