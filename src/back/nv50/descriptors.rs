//! Texture headers (TIC), samplers (TSC), and the methods' values that bind a `g[]` slot or a vertex array.
//!
//! A pitch-linear texture is one level of one plane, so every other image is block-linear, in the smallest blocks.

use crate::api::{
    Channels, Descriptor, Format, ImageLayout, LOD_STEPS, LevelLayout, Number, Range, ResourceKind, Sampler, Selector,
    Target, View, view_type, vk_format,
};
use crate::arena::{Context, Fixed, Result};
use crate::back::field::{Field, bit, bits};

pub const ADDRESS_BITS: u32 = 40;
/// Constant buffers and linear `g[]` slots start and end at multiples of this.
pub const BUFFER_GRAIN: u32 = 256;
/// The size of a header, and of a sampler.
pub const ENTRY_WORDS: u32 = 8;
/// A `g[]` descriptor has the values of the slot's methods, and then the steps of an `ImageLayout` supply.
pub const GLOBAL_WORDS: usize = 5;

const BLOCK_BYTES: u32 = 64;
const BLOCK_ROWS: u32 = 4;
/// The texture unit reads ahead in a pitch-linear image, as if it had blocks of at least so many rows.
const PREFETCHED_ROWS: u32 = 8;
const TEXEL_BUFFER_ALIGNMENT: u32 = 16;
const MAX_SIDE: u32 = 8192;
const MAX_VOLUME_SIDE: u32 = 2048;
const MAX_LAYERS: u32 = 512;
const MAX_BUFFER_TEXELS: u32 = 1 << 27;
const MAX_STRIDE: u32 = 2048;

/// The fields of a texture header, a paragraph a word.
mod header {
    use super::*;

    pub const COMPONENT_SIZES: Field = bits(0, 6);
    /// One for each channel.
    pub const DATA_TYPE: Field = bits(6, 3);
    /// One for each component.
    pub const SOURCE: Field = bits(18, 3);
    pub const SOURCE_FIRST_CHANNEL: u32 = 2;
    pub const SOURCE_ONE_INT: u32 = 6;
    pub const SOURCE_ONE_FLOAT: u32 = 7;
    pub const SIZES_ZF32: u32 = 0x2f;
    pub const SIZES_Z16: u32 = 0x3a;

    pub const SRGB_CONVERSION: Field = bit(10);
    pub const LOD_ANISO_QUALITY_2: Field = bit(12);
    pub const TEXTURE_TYPE: Field = bits(14, 4);
    pub const LAYOUT_PITCH: Field = bit(18);
    pub const PROMOTE_TO_2_V: Field = bit(28);
    pub const BORDER_SOURCE_COLOR: Field = bit(30);
    pub const NORMALIZED_COORDS: Field = bit(31);
    /// The other types have Vulkan's numbers.
    pub const TYPE_BUFFER: u32 = 6;
    pub const TYPE_NO_MIPMAP: u32 = 7;
    pub const TYPE_CUBE_ARRAY: u32 = 8;

    pub const PITCH: Field = bits(0, 20);
    pub const LOD_QUALITIES_HIGH: Field = bits(20, 2);

    pub const HEADER_V2: Field = bit(31);

    pub const HEIGHT: Field = bits(0, 16);
    pub const DEPTH: Field = bits(16, 12);
    pub const LAST_LEVEL: Field = bits(28, 4);

    /// The whole word: how anisotropic taps are spread, and the same for a texel of eight samples.
    pub const USUAL_SPREAD: u32 = 0x0300_0000;
    pub const EIGHT_SAMPLE_SPREAD: u32 = 0x8800_0000;

    /// Not on the G80.
    pub const VIEW_LAST_LEVEL: Field = bits(4, 4);
}

/// Those of a sampler.
mod state {
    use super::*;

    /// One for each axis.
    pub const WRAP: Field = bits(0, 3);
    pub const WRAP_MIRROR_ONCE: u32 = 5;
    pub const DEPTH_COMPARE: Field = bit(9);
    pub const COMPARE_FUNC: Field = bits(10, 3);
    pub const SRGB_CONVERSION: Field = bit(13);
    pub const FONT_FILTER_WIDTH: Field = bits(14, 3);
    pub const FONT_FILTER_HEIGHT: Field = bits(17, 3);
    pub const MAX_ANISOTROPY: Field = bits(20, 3);

    pub const MAG_FILTER: Field = bits(0, 2);
    pub const MIN_FILTER: Field = bits(4, 2);
    pub const MIP_FILTER: Field = bits(6, 2);
    pub const NEAREST: u32 = 1;
    pub const MIP_NEAREST: u32 = 2;
    pub const LOD_BIAS: Field = bits(12, 13);
    pub const TRILIN_OPT: Field = bits(26, 5);

    pub const MIN_LOD: Field = bits(0, 12);
    pub const MAX_LOD: Field = bits(12, 12);
    pub const SRGB_BORDER_R: Field = bits(24, 8);

    pub const SRGB_BORDER_GB: Field = bits(12, 16);
}

/// Those of `VERTEX_ARRAY_ATTRIB` and `VERTEX_ARRAY_FETCH`.
pub mod attribute {
    use super::*;

    pub const CONSTANT: Field = bit(4);
    pub const FORMAT: Field = bits(19, 6);
    /// It stands twice.
    pub const TYPE: Field = bits(25, 3);
    pub const BGRA: Field = bit(31);

    pub const STRIDE: Field = bits(0, 12);
    pub const ENABLE: Field = bit(29);
}

/// Those of a `g[]` slot's `LIMIT` and `MODE`, and of an address in a slot that is not linear.
mod global {
    use super::*;

    pub const BYTE: Field = bits(0, 16);
    pub const ROW: Field = bits(16, 16);
    pub const LINEAR: u32 = 1;
}

/// The code of the channels' widths in a header and in a vertex attribute. Zero where the chip has none.
fn size_codes(channels: Channels) -> (u32, u32) {
    match channels {
        Channels::X32Y32Z32W32 => (0x01, 0x01),
        Channels::X32Y32Z32 => (0, 0x02),
        Channels::X16Y16Z16W16 => (0x03, 0x03),
        Channels::X32Y32 => (0x04, 0x04),
        Channels::X8Y8Z8W8 => (0x08, 0x0a),
        Channels::X10Y10Z10W2 => (0x09, 0x30),
        Channels::X16Y16 => (0x0c, 0x0f),
        Channels::X32 => (0x0f, 0x12),
        Channels::X5Y6Z5 => (0x15, 0),
        Channels::X8Y8 => (0x18, 0x18),
        Channels::X16 => (0x1b, 0x1b),
        Channels::X8 => (0x1d, 0x1d),
        Channels::X11Y11Z10 => (0x21, 0x31),
    }
}

fn type_code(number: Number) -> u32 {
    match number {
        Number::Snorm => 1,
        Number::Unorm | Number::Srgb => 2,
        Number::Sint => 3,
        Number::Uint => 4,
        Number::Float => 7,
    }
}

pub fn halves(address: u64) -> [u32; 2] {
    [(address >> 32) as u32, address as u32]
}

fn set(descriptor: &mut Descriptor, read: usize, words: &[u32]) {
    descriptor.words.iter_mut().zip(words).for_each(|(place, &word)| *place = word);
    descriptor.word_count = read as u32;
}

fn check_place(cx: &Context, view: &View, alignment: u32, misaligned: &'static str) -> Result {
    cx.require(view.address.saturating_add(view.bytes) <= 1 << ADDRESS_BITS, "the chip's addresses have 40 bits")?;
    cx.require(view.address as u32 & alignment.wrapping_sub(1) == 0, misaligned)
}

/// Any kind of buffer, or any null view. Those have no format, and nor have plain buffers.
pub fn buffer(cx: &Context, format: Option<Format>, descriptor: &mut Descriptor) -> Result {
    use ResourceKind::*;
    let view = &descriptor.view;
    let (range, stride) = (Range { address: view.address, bytes: view.bytes }, view.stride);
    match (view.kind, format) {
        (VertexBuffer, Some(format)) => {
            check_place(cx, view, 1, "")?;
            set(descriptor, 6, &vertex_array(cx, range, stride, format)?);
        }
        (UniformTexelBuffer, Some(format)) => {
            check_place(cx, view, TEXEL_BUFFER_ALIGNMENT, "a texel buffer's address is not a multiple of 16")?;
            if view.size[0] > MAX_BUFFER_TEXELS {
                return Err(cx.over_limit("texels in a buffer", MAX_BUFFER_TEXELS));
            }
            let shape = header::TEXTURE_TYPE.of(header::TYPE_BUFFER) | header::LAYOUT_PITCH.of(true);
            let [texel, low, high] = header_start(cx, descriptor, format)?;
            set(descriptor, ENTRY_WORDS as usize, &[texel, low, high | shape, 0, descriptor.view.size[0]]);
        }
        (kind, _) => {
            check_place(cx, view, BUFFER_GRAIN, "a buffer's address is not a multiple of 256")?;
            if matches!(kind, StorageBuffer | StorageTexelBuffer | StorageImage) {
                cx.require(range.bytes <= u32::MAX.into(), "a storage buffer has 4 GiB or more")?;
                let [high, low, pitch, limit, mode] = linear_global(range);
                let texel = format.map_or(Ok(0), |format| stored_bytes(cx, format))?;
                set(descriptor, GLOBAL_WORDS, &[high, low, pitch, limit, mode, texel]);
            }
        }
    }
    Ok(())
}

/// `VERTEX_ARRAY_ATTRIB` without the array's number, `FETCH`, the start, and the address of the last byte.
pub fn vertex_array(cx: &Context, range: Range, stride: u32, format: Format) -> Result<[u32; 6]> {
    use attribute::*;
    let ((_, sizes), number) = (size_codes(format.channels), type_code(format.number));
    if sizes == 0 {
        return Err(cx.unsupported("the chip has no vertex attributes of 5, 6 and 5 bits"));
    } else if stride > MAX_STRIDE {
        return Err(cx.over_limit("bytes from one vertex to the next", MAX_STRIDE));
    }
    let attribute = FORMAT.of(sizes) | TYPE.of(number) | TYPE.nth(1).of(number) | BGRA.of(format.is_blue_first);
    let ([high, low], last) = (halves(range.address), halves(range.address.wrapping_add(range.bytes).wrapping_sub(1)));
    Ok([attribute, ENABLE.of(true) | STRIDE.of(stride), high, low, last[0], last[1]])
}

/// The limit is coarse, so the code compares each access with the size that it is supplied.
pub fn linear_global(range: Range) -> [u32; GLOBAL_WORDS] {
    let [high, low] = halves(range.address);
    let limit = (range.bytes as u32).checked_sub(1).map_or(0, |last| last | (BUFFER_GRAIN - 1));
    [high, low, 0, limit, global::LINEAR]
}

fn stored_bytes(cx: &Context, format: Format) -> Result<u32> {
    match format.channels {
        Channels::X32Y32Z32 => Err(cx.unsupported("the chip has no texels of 96 bits")),
        _ => Ok(format.bytes()),
    }
}

fn is_depth(view: &View) -> bool {
    matches!(view.format, vk_format::D16_UNORM | vk_format::D32_SFLOAT)
}

pub fn lay_out(cx: &Context, target: Target, view: &View, format: Format, layout: &mut ImageLayout) -> Result {
    let ([width, height, depth], is_volume) = (view.size, view.view_type == view_type::VOLUME);
    let (max_side, max_depth) = if is_volume { (MAX_VOLUME_SIDE, MAX_VOLUME_SIDE) } else { (MAX_SIDE, MAX_LAYERS) };
    if width.max(height) > max_side {
        return Err(cx.over_limit("texels along an image's side", max_side));
    } else if depth > max_depth {
        return Err(cx.over_limit("slices, layers or faces in an image", max_depth));
    } else if target == Target::Nv50 && view.view_type == view_type::CUBE_ARRAY && view.kind == ResourceKind::Texture {
        return Err(cx.unsupported("the G80 has no cube arrays"));
    }
    let (texel_bytes, samples_log2) = (stored_bytes(cx, format)?, view.samples.trailing_zeros() % 4);
    let [across, down] = [1 << samples_log2.div_ceil(2), 1 << (samples_log2 / 2)];
    let least_pitch = |width: u32| (width * across * texel_bytes).next_multiple_of(BLOCK_BYTES);
    (layout.alignment, layout.sample_grid) = (BUFFER_GRAIN, [across, down]);

    if (view.view_type, view.levels, view.samples) == (view_type::PLANE, 1, 1) && !is_depth(view) {
        let row_pitch = if view.row_pitch == 0 { least_pitch(width) } else { view.row_pitch };
        let fits = (least_pitch(width)..=header::PITCH.largest()).contains(&row_pitch);
        cx.require(
            fits && row_pitch.is_multiple_of(BLOCK_BYTES),
            "a pitch must hold a row, in steps of 64 below 1 MiB",
        )?;
        layout.bytes = u64::from(row_pitch) * u64::from(height.max(PREFETCHED_ROWS).next_power_of_two());
        layout.levels[0] = LevelLayout { offset: 0, slice_pitch: layout.bytes, row_pitch, tile_rows: 1 };
        return Ok(());
    }
    cx.require([0, least_pitch(width)].contains(&view.row_pitch), "an image in tiles takes the chip's own pitch")?;
    layout.tile_bytes = BLOCK_BYTES;
    for (level, place) in (0..view.levels).zip(&mut layout.levels) {
        let [width, height, depth] = view.size_of_level(level);
        let row_pitch = least_pitch(width);
        let slice_pitch = u64::from(row_pitch) * u64::from((height * down).next_multiple_of(BLOCK_ROWS));
        *place = LevelLayout { offset: layout.bytes, slice_pitch, row_pitch, tile_rows: BLOCK_ROWS };
        layout.bytes += slice_pitch * u64::from(if is_volume { depth } else { 1 });
    }
    // Each layer has all its levels together.
    if !is_volume {
        layout.levels.iter_mut().take(view.levels as usize).for_each(|level| level.slice_pitch = layout.bytes);
        layout.bytes *= u64::from(depth);
    }
    Ok(())
}

pub fn image(cx: &Context, format: Format, layout: &ImageLayout, descriptor: &mut Descriptor) -> Result {
    check_place(cx, &descriptor.view, 1, "")?;
    if descriptor.view.kind == ResourceKind::StorageImage {
        set(descriptor, GLOBAL_WORDS, &storage_image(cx, &descriptor.view, layout)?);
    } else {
        set(descriptor, ENTRY_WORDS as usize, &texture(cx, descriptor, format, layout)?);
    }
    Ok(())
}

/// In tiles it is a surface of two dimensions, with its layers one below another.
fn storage_image(cx: &Context, view: &View, layout: &ImageLayout) -> Result<[u32; 8]> {
    let ([high, low], level) = (halves(view.address), layout.levels[0]);
    if view.samples != 1 {
        return Err(cx.unsupported("the chip has no multisampled storage images"));
    } else if view.levels != 1 && view.size[2] != 1 && view.view_type != view_type::VOLUME {
        return Err(cx.unsupported("the chip has no storage images with both levels and layers"));
    } else if layout.tile_bytes == 0 {
        let bytes = u64::from(level.row_pitch) * u64::from(view.size[1]);
        cx.require(bytes <= u32::MAX.into(), "a storage image has 4 GiB or more")?;
        let [.., limit, mode] = linear_global(Range { address: view.address, bytes });
        return Ok([high, low, 0, limit, mode, layout.texel_bytes, level.row_pitch, 0]);
    }
    let layer_rows = view.size[1].next_multiple_of(BLOCK_ROWS);
    let [last_byte, last_row] = [level.row_pitch, layer_rows * view.size[2]].map(|count| count.wrapping_sub(1));
    if last_byte > global::BYTE.largest() || last_row > global::ROW.largest() {
        return Err(cx.over_limit("bytes in a storage image's row, or rows in all its layers", 1 << 16));
    }
    let limit = global::BYTE.of(last_byte) | global::ROW.of(last_row);
    let [row_step, slice_step] = [1, layer_rows].map(|rows| global::ROW.of(rows));
    Ok([high, low, level.row_pitch * BLOCK_ROWS, limit, 0, layout.texel_bytes, row_step, slice_step])
}

/// The format and the address, which every header starts with.
fn header_start(cx: &Context, descriptor: &Descriptor, format: Format) -> Result<[u32; 3]> {
    use header::*;
    let (view, number) = (&descriptor.view, type_code(format.number));
    stored_bytes(cx, format)?;
    let sizes = match view.format {
        vk_format::D16_UNORM if descriptor.target == Target::Nv50 => {
            return Err(cx.unsupported("the G80 has no depth of 16 bits"));
        }
        vk_format::D16_UNORM => SIZES_Z16,
        vk_format::D32_SFLOAT => SIZES_ZF32,
        _ => size_codes(format.channels).0,
    };
    let mut texel = COMPONENT_SIZES.of(sizes);
    for (index, selector) in (0..).zip(view.selectors(format)) {
        let source = match selector {
            Selector::Channel(channel) => SOURCE_FIRST_CHANNEL + channel,
            Selector::Zero => 0,
            Selector::One if format.is_integer() => SOURCE_ONE_INT,
            Selector::One => SOURCE_ONE_FLOAT,
        };
        // What follows a depth is its stencil.
        let number = if index != 0 && is_depth(view) { type_code(Number::Uint) } else { number };
        texel |= DATA_TYPE.nth(index).of(number) | SOURCE.nth(index).of(source);
    }
    let [high, low] = halves(view.address);
    let usual = LOD_ANISO_QUALITY_2.mask() | PROMOTE_TO_2_V.mask() | BORDER_SOURCE_COLOR.mask();
    Ok([texel, low, high | usual | SRGB_CONVERSION.of(format.number == Number::Srgb)])
}

fn texture(cx: &Context, descriptor: &Descriptor, format: Format, layout: &ImageLayout) -> Result<[u32; 8]> {
    use header::*;
    let (view, [across, down]) = (&descriptor.view, layout.sample_grid);
    let ([width, height, depth], [texel, low, high]) = (view.size, header_start(cx, descriptor, format)?);
    let shape = |kind: u32| high | NORMALIZED_COORDS.of(true) | TEXTURE_TYPE.of(kind);
    if layout.tile_bytes == 0 {
        let (shape, pitch) = (shape(TYPE_NO_MIPMAP) | LAYOUT_PITCH.of(true), PITCH.of(layout.levels[0].row_pitch));
        return Ok([texel, low, shape, pitch, width, HEIGHT.of(height) | DEPTH.of(1u32), 0, 0]);
    }
    let (kind, depth) = match view.view_type {
        view_type::PLANE if view.samples > 1 => (TYPE_NO_MIPMAP, depth),
        view_type::CUBE => (view_type::CUBE, 1),
        view_type::CUBE_ARRAY => (TYPE_CUBE_ARRAY, depth / 6),
        kind => (kind, depth),
    };
    let last_level = view.levels.wrapping_sub(1);
    Ok([
        texel,
        low,
        shape(kind),
        LOD_QUALITIES_HIGH.mask(),
        (width * across) | HEADER_V2.of(true),
        HEIGHT.of(height * down) | DEPTH.of(depth) | LAST_LEVEL.of(last_level),
        if view.samples == 8 { EIGHT_SAMPLE_SPREAD } else { USUAL_SPREAD },
        if descriptor.target == Target::Nv50 { 0 } else { VIEW_LAST_LEVEL.of(last_level) },
    ])
}

pub fn sampler(cx: &Context, sampler: &Sampler, descriptor: &mut Descriptor) -> Result {
    use crate::api::address_mode::MIRROR_CLAMP_TO_EDGE;
    use state::*;
    const LAST_LOD: u32 = 15 * LOD_STEPS;
    const ONE_FLOAT: u32 = 0x3f80_0000;
    if sampler.unnormalized_coordinates != 0 {
        return Err(cx.unsupported("the chip has no samplers with unnormalised coordinates"));
    }
    let (anisotropy, trilinear) = match sampler.max_anisotropy {
        16.. => (7u32, 0u32),
        12.. => (6, 0),
        taps @ 4.. => (taps / 2, 6),
        2.. => (1, 4),
        _ => (0, 0),
    };
    let mut modes = SRGB_CONVERSION.of(true) | FONT_FILTER_WIDTH.of(1u32) | FONT_FILTER_HEIGHT.of(1u32);
    for (axis, mode) in (0..).zip(sampler.address_modes) {
        modes |= WRAP.nth(axis).of(if mode == MIRROR_CLAMP_TO_EDGE { WRAP_MIRROR_ONCE } else { mode });
    }
    if sampler.compare_enable != 0 {
        modes |= DEPTH_COMPARE.of(true) | COMPARE_FUNC.of(sampler.compare_op);
    }
    let filters = MAG_FILTER.of(NEAREST + sampler.mag_filter)
        | MIN_FILTER.of(NEAREST + sampler.min_filter)
        | MIP_FILTER.of(MIP_NEAREST + sampler.mipmap_mode);
    let bias = sampler.lod_bias.clamp(-((LAST_LOD + LOD_STEPS) as i32), LAST_LOD as i32) as u32;
    let levels = MIN_LOD.of(sampler.min_lod.min(LAST_LOD)) | MAX_LOD.of(sampler.max_lod.min(LAST_LOD));
    // Vulkan counts transparent black, opaque black and white, each as floats and then as integers.
    let one = if sampler.border_color.is_multiple_of(2) { ONE_FLOAT } else { 1 };
    let [color, alpha] = Fixed([[0, 0], [0, one], [one, one]])[sampler.border_color / 2];
    let srgb = if color == ONE_FLOAT { u32::MAX } else { 0 };
    let words = [
        modes | MAX_ANISOTROPY.of(anisotropy),
        filters | LOD_BIAS.of(bias) | TRILIN_OPT.of(trilinear),
        levels | SRGB_BORDER_R.of(srgb),
        SRGB_BORDER_GB.of(srgb),
        color,
        color,
        color,
        alpha,
    ];
    set(descriptor, ENTRY_WORDS as usize, &words);
    Ok(())
}
