//! From a view or a sampler to a chip's descriptor. This checks what Vulkan's rules say of them on any chip, and fills
//! in the defaults; each family's `descriptors` adds its own limits, and packs the words.

use super::Family;
use crate::api::{
    Descriptor, Format, ImageLayout, Number, ResourceKind, Sampler, Target, View, address_mode, filter, swizzle,
    view_type,
};
use crate::arena::{Context, Error, ErrorCode, Result, Subject};

const MAX_SIDE: u32 = 16384;
const MAX_ANISOTROPY: u32 = 16;
const LAST_COMPARE_OP: u32 = 7;
const LAST_BORDER_COLOR: u32 = 5;
const CUBE_FACES: u32 = 6;

/// Makes the descriptor of a buffer or a linear image. After an error it is all zero, which no launch takes.
pub fn describe(target: Target, view: &View, descriptor: &mut Descriptor) -> core::result::Result<(), Error> {
    let cx = Context::new(&mut [], 0, None);
    if describe_in(&cx, target, view, descriptor).is_err() {
        *descriptor = Descriptor::default();
    }
    cx.outcome()
}

/// Makes the descriptor of a sampler. After an error it is all zero, which no launch takes.
pub fn describe_sampler(
    target: Target,
    sampler: &Sampler,
    descriptor: &mut Descriptor,
) -> core::result::Result<(), Error> {
    let cx = Context::new(&mut [], 0, None);
    if describe_sampler_in(&cx, target, sampler, descriptor).is_err() {
        *descriptor = Descriptor::default();
    }
    cx.outcome()
}

/// Tells how much memory an image needs, and where its texels go. The view's address and bytes do not matter.
pub fn lay_out_image(target: Target, view: &View, layout: &mut ImageLayout) -> core::result::Result<(), Error> {
    let (cx, view) = (Context::new(&mut [], 0, None), with_defaults(view));
    if format_of(&cx, &view).and_then(|format| lay_out(&cx, target, &view, format, layout)).is_err() {
        *layout = ImageLayout::default();
    }
    cx.outcome()
}

pub(super) fn describe_in(cx: &Context, target: Target, view: &View, descriptor: &mut Descriptor) -> Result {
    use ResourceKind::*;
    *descriptor = Descriptor { view: with_defaults(view), target, ..Descriptor::default() };
    cx.require(view.address.checked_add(view.bytes).is_some(), "a view runs past the last address")?;
    if view.is_null() {
        (descriptor.view.bytes, descriptor.view.size) = (0, [0; 3]);
    }
    let format = match view.kind {
        UniformBuffer | StorageBuffer | ClipPlanes | SamplePositions => None,
        Texture | StorageImage | UniformTexelBuffer | StorageTexelBuffer | VertexBuffer if view.is_null() => None,
        Texture | StorageImage => return describe_image(cx, descriptor),
        UniformTexelBuffer | StorageTexelBuffer | VertexBuffer => Some(format_of(cx, view)?),
        Sampler | PushConstants | OffchipRing | FactorRing | FenceBuffer => {
            return Err(cx.bad_request("a view cannot be of that kind"));
        }
    };
    if let (UniformTexelBuffer | StorageTexelBuffer, Some(format)) = (view.kind, format) {
        let bytes = u32::try_from(view.bytes).map_err(|_| cx.over_limit("bytes in a texel buffer", u32::MAX))?;
        descriptor.view.size = [bytes.checked_div(format.bytes()).unwrap_or(0), 1, 1];
    }
    match Family::of(target) {
        #[cfg(feature = "gfx10")]
        Family::Gfx10 => super::gfx10::descriptors::buffer(cx, format, descriptor),
        #[cfg(feature = "ir3")]
        Family::Ir3 => super::ir3::descriptors::buffer(cx, format, descriptor),
        #[cfg(feature = "nv50")]
        Family::Nv50 => super::nv50::descriptors::buffer(cx, format, descriptor),
        other => Err(other.missing(cx)),
    }
}

/// Out of line, since a layout is large and a launch describes only buffers.
#[inline(never)]
fn describe_image(cx: &Context, descriptor: &mut Descriptor) -> Result {
    let (view, mut layout) = (&descriptor.view, ImageLayout::default());
    let format = format_of(cx, view)?;
    lay_out(cx, descriptor.target, view, format, &mut layout)?;
    let refuse = |cause, needed| Err(cx.fail_on(ErrorCode::InvalidRequest, cause, Subject::Needed, needed));
    if view.bytes < layout.bytes {
        return refuse("an image needs more bytes than its view has", layout.bytes.try_into().unwrap_or(u32::MAX));
    }
    if view.address as u32 & layout.alignment.wrapping_sub(1) != 0 {
        return refuse("an image's address is not aligned", layout.alignment);
    }
    descriptor.base_level = layout.levels[0];
    match Family::of(descriptor.target) {
        #[cfg(feature = "gfx10")]
        Family::Gfx10 => super::gfx10::descriptors::image(cx, format, &layout, descriptor),
        #[cfg(feature = "ir3")]
        Family::Ir3 => super::ir3::descriptors::image(cx, format, &layout, descriptor),
        #[cfg(feature = "nv50")]
        Family::Nv50 => super::nv50::descriptors::image(cx, format, &layout, descriptor),
        other => Err(other.missing(cx)),
    }
}

pub(super) fn describe_sampler_in(cx: &Context, target: Target, it: &Sampler, descriptor: &mut Descriptor) -> Result {
    let view = View { kind: ResourceKind::Sampler, ..View::default() };
    *descriptor = Descriptor { view, target, ..Descriptor::default() };
    cx.require(it.mag_filter | it.min_filter | it.mipmap_mode <= filter::LINEAR, "a sampler's filter is unknown")?;
    let has_known_modes = it.address_modes.iter().all(|&mode| mode <= address_mode::MIRROR_CLAMP_TO_EDGE);
    cx.require(has_known_modes, "a sampler's address mode is unknown")?;
    cx.require(it.compare_op <= LAST_COMPARE_OP, "a sampler's comparison is unknown")?;
    cx.require(it.border_color <= LAST_BORDER_COLOR, "a sampler's border colour is unknown")?;
    cx.require(it.min_lod <= it.max_lod, "a sampler's least level is above its greatest")?;
    if it.max_anisotropy > MAX_ANISOTROPY {
        return Err(cx.over_limit("a sampler's anisotropy", MAX_ANISOTROPY));
    }
    match Family::of(target) {
        #[cfg(feature = "gfx10")]
        Family::Gfx10 => super::gfx10::descriptors::sampler(cx, it, descriptor),
        #[cfg(feature = "ir3")]
        Family::Ir3 => super::ir3::descriptors::sampler(cx, it, descriptor),
        #[cfg(feature = "nv50")]
        Family::Nv50 => super::nv50::descriptors::sampler(cx, it, descriptor),
        other => Err(other.missing(cx)),
    }
}

fn with_defaults(view: &View) -> View {
    View { size: view.size_of_level(0), levels: view.levels.max(1), samples: view.samples.max(1), ..*view }
}

fn format_of(cx: &Context, view: &View) -> Result<Format> {
    let format = Format::from_vulkan(view.format).ok_or_else(|| cx.unsupported("the view's format"))?;
    cx.require(view.swizzle.iter().all(|&choice| choice <= swizzle::A), "a view's swizzle is unknown")?;
    let is_plain = view.swizzle == [swizzle::IDENTITY; 4] && format.number != Number::Srgb;
    cx.require(is_plain || view.kind == ResourceKind::Texture, "only a texture has a swizzle or an sRGB format")?;
    Ok(format)
}

fn lay_out(cx: &Context, target: Target, view: &View, format: Format, layout: &mut ImageLayout) -> Result {
    check_shape(cx, view)?;
    *layout = ImageLayout::default();
    (layout.texel_bytes, layout.sample_grid, layout.level_count) = (format.bytes(), [1, 1], view.levels);
    match Family::of(target) {
        #[cfg(feature = "gfx10")]
        Family::Gfx10 => super::gfx10::descriptors::lay_out(cx, target, view, format, layout),
        #[cfg(feature = "ir3")]
        Family::Ir3 => super::ir3::descriptors::lay_out(cx, target, view, format, layout),
        #[cfg(feature = "nv50")]
        Family::Nv50 => super::nv50::descriptors::lay_out(cx, target, view, format, layout),
        other => Err(other.missing(cx)),
    }
}

fn check_shape(cx: &Context, view: &View) -> Result {
    let [width, height, depth] = view.size;
    cx.require(view.is_image(), "only a texture or a storage image has a layout")?;
    if width.max(height).max(depth) > MAX_SIDE {
        return Err(cx.over_limit("texels along an image's side", MAX_SIDE));
    }
    let fits_type = match view.view_type {
        view_type::LINE => (height, depth) == (1, 1),
        view_type::LINE_ARRAY => height == 1,
        view_type::PLANE => depth == 1,
        view_type::PLANE_ARRAY | view_type::VOLUME => true,
        view_type::CUBE => width == height && depth == CUBE_FACES,
        view_type::CUBE_ARRAY => width == height && depth.is_multiple_of(CUBE_FACES),
        _ => return Err(cx.bad_request("a view's type is unknown")),
    };
    cx.require(fits_type, "an image's size does not fit its type")?;
    let longest = width.max(height).max(if view.view_type == view_type::VOLUME { depth } else { 1 });
    cx.require(view.levels <= u32::BITS - longest.leading_zeros(), "an image has more levels than its size allows")?;
    cx.require(matches!(view.samples, 1 | 2 | 4 | 8), "a texel has 1, 2, 4 or 8 samples")?;
    let is_flat = view.levels == 1 && matches!(view.view_type, view_type::PLANE | view_type::PLANE_ARRAY);
    cx.require(is_flat || view.samples == 1, "only a 2D image of one level has several samples")?;
    cx.require(view.levels == 1 || view.row_pitch == 0, "an image of several levels takes the chip's own pitch")
}
