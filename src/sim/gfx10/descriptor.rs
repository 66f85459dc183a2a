//! Buffer, image and sampler descriptors, as the hardware reads them.

use anyhow::{Context, Result, bail, ensure};

use super::Chip;
use super::isa::format::{Format, Number};
use super::isa::{field, flag, signed_field};
use crate::api::{Selector, texel_format};
use crate::sim::case::{Compare, Dim, Wrap};
use crate::sim::surface::{Place, Surface};
use crate::sim::texel;

/// DST_SEL that passes the four channels through.
pub(super) const IDENTITY_SWIZZLE: u32 = 0xfac;
/// A linear image's rows start on a multiple of this.
const ROW_ALIGNMENT: u32 = 256;
// Values of an image's TYPE.
const TYPE_2D: u32 = 9;
const TYPE_2D_MSAA: u32 = 14;
const TYPE_2D_MSAA_ARRAY: u32 = 15;
/// A `SW_MODE` that can hold several samples.
const SW_64KB_Z_X: u32 = 24;

/// What a buffer access is checked against (OOB_SELECT).
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bounds {
    IndexAndOffset,
    Index,
    NotEmpty,
    Bytes,
}

#[derive(Clone, Copy)]
pub struct BufferDescriptor {
    pub address: u64,
    pub stride: u32,
    pub records: u32,
    pub swizzle: u32,
    pub format: u32,
    pub bounds: Bounds,
    /// Unless it is zero, each lane has an element of its own, and those of so many lanes are interleaved word by word.
    interleaved_lanes: u32,
}

impl BufferDescriptor {
    pub fn raw(address: u64, bytes: u32) -> Self {
        const ONE_FLOAT: u32 = 22;
        Self { stride: 0, bounds: Bounds::Bytes, ..Self::elements(address, 0, bytes, ONE_FLOAT) }
    }

    pub fn elements(address: u64, stride: u32, records: u32, format: u32) -> Self {
        Self {
            address,
            stride,
            records,
            swizzle: IDENTITY_SWIZZLE,
            format,
            bounds: Bounds::Index,
            interleaved_lanes: 0,
        }
    }

    pub fn words(self) -> [u32; 4] {
        const RESOURCE_LEVEL: u32 = 1 << 24;
        let last = self.swizzle | self.format << 12 | RESOURCE_LEVEL | (self.bounds as u32) << 28;
        [self.address as u32, field((self.address >> 32) as u32, 0, 16) | self.stride << 16, self.records, last]
    }

    pub(super) fn parse(words: [u32; 4]) -> Result<Self> {
        let [low, high, records, last] = words;
        ensure!(last == 0 || (flag(last, 24) && last >> 30 == 0), "{words:08x?} is not a buffer descriptor");
        ensure!(
            flag(high, 31) == flag(last, 23),
            "swizzled buffers are not modelled, but for those with ADD_TID_ENABLE"
        );
        let bounds = [Bounds::IndexAndOffset, Bounds::Index, Bounds::NotEmpty, Bounds::Bytes];
        Ok(Self {
            address: u64::from(field(high, 0, 16)) << 32 | u64::from(low),
            stride: field(high, 16, 14),
            records,
            swizzle: field(last, 0, 12),
            format: field(last, 12, 7),
            bounds: bounds[field(last, 28, 2) as usize],
            interleaved_lanes: if flag(high, 31) { 8 << field(last, 21, 2) } else { 0 },
        })
    }

    /// The address of `bytes` at `offset` into element `index`, if they are in range.
    pub(super) fn locate(&self, lane: usize, index: u32, offset: u64, scalar_offset: u32, bytes: u32) -> Option<u64> {
        let index = if self.interleaved_lanes == 0 { index } else { index.wrapping_add(lane as u32) };
        let (end, scalar_offset) = (offset + u64::from(bytes), u64::from(scalar_offset));
        let inside = match self.bounds {
            Bounds::IndexAndOffset => index < self.records && end <= self.stride.into(),
            Bounds::Index => index < self.records,
            Bounds::NotEmpty => self.records != 0,
            Bounds::Bytes => scalar_offset + end <= self.records.into(),
        };
        let [index, stride, lanes] = [index, self.stride, self.interleaved_lanes.max(1)].map(u64::from);
        let within = (index / lanes * stride + offset / 4 * 4) * lanes + index % lanes * 4 + offset % 4;
        inside.then(|| self.address + scalar_offset + within)
    }
}

/// An image in memory. Tiling is not modelled: an image with several samples, which must be tiled, lies as a linear one
/// with each texel's samples side by side.
pub(super) struct ImageDescriptor {
    pub surface: Surface,
    pub number: Number,
    address: u64,
    /// The offset within a slice, and the row pitch, of each level.
    levels: Vec<(u64, u32)>,
    slice_bytes: u64,
}

impl ImageDescriptor {
    /// `None` for a null descriptor.
    pub fn parse(words: [u32; 8], chip: Chip) -> Result<Option<Self>> {
        let [low, first, second, third, fourth, fifth, metadata @ ..] = words;
        if words == [0; 8] {
            return Ok(None);
        }
        let kind = field(third, 28, 4);
        ensure!(flag(second, 31) && kind >= 8, "{words:08x?} is not an image descriptor");
        let is_whole = field(third, 12, 4) == 0 && fourth >> 14 == 0 && field(fifth, 0, 4) == 0 && metadata == [0; 2];
        ensure!(is_whole, "compressed images, and views of a part of one, are not modelled");
        let (last_level, is_multisampled) = (field(third, 16, 4), kind >= TYPE_2D_MSAA);
        ensure!(last_level == field(fifth, 4, 4), "a view of only some of an image's levels is not modelled");
        let tiling = if is_multisampled { SW_64KB_Z_X } else { 0 };
        ensure!(
            field(third, 20, 5) == tiling,
            "an image must be tiled if it has several samples, and else linear here"
        );

        let dims = [Dim::D1, Dim::D2, Dim::D3, Dim::CubeArray, Dim::D1Array, Dim::D2Array, Dim::D2, Dim::D2Array];
        let dim = dims[kind as usize - 8];
        let has_depth = !matches!(dim, Dim::D1 | Dim::D2);
        let (width, height) = ((field(first, 30, 2) | field(second, 0, 12) << 2) + 1, field(second, 14, 14) + 1);
        let (format, number, is_srgb) = image_format(field(first, 20, 9))?;
        let selector = |component: u32| match field(third, 3 * component, 3) {
            0 => Ok(Selector::Zero),
            1 => Ok(Selector::One),
            select @ 4.. => Ok(Selector::Channel(select - 4)),
            _ => bail!("the descriptor has a reserved DST_SEL"),
        };
        let (levels, samples) = if is_multisampled { (1, 1 << last_level) } else { (last_level + 1, 1) };
        let size = [width, height, if has_depth { field(fourth, 0, 13) + 1 } else { 1 }];
        let selectors = [selector(0)?, selector(1)?, selector(2)?, selector(3)?];
        let surface = Surface { dim, size, levels, samples, format, is_srgb, selectors };

        // A slice holds all its levels, the smallest first, with sizes that are rounded up.
        let pitch = if chip == Chip::Gfx1030 && !has_depth { width.max(fourth + 1) } else { width };
        let (mut levels, mut slice_bytes) = (vec![(0, 0); levels as usize], 0);
        for (number, level) in levels.iter_mut().enumerate().rev() {
            let row_bytes = pitch.div_ceil(1 << number) * samples * format.bytes() as u32;
            *level = (slice_bytes, row_bytes.next_multiple_of(ROW_ALIGNMENT));
            slice_bytes += u64::from(level.1) * u64::from(height.div_ceil(1 << number));
        }
        let address = u64::from(low) << 8 | u64::from(field(first, 0, 8)) << 40;
        Ok(Some(Self { surface, number, address, levels, slice_bytes }))
    }

    fn extent(&self, level: u32) -> Option<[u32; 3]> {
        let ([width, height, depth], shrunk) = (self.surface.size, |side: u32| (side >> level).max(1));
        let extent =
            || [shrunk(width), shrunk(height), if self.surface.dim == Dim::D3 { shrunk(depth) } else { depth }];
        (level < self.surface.levels).then(extent)
    }

    /// What `image_get_resinfo` gives. A cube array counts its faces.
    pub fn size(&self, level: u32) -> [u32; 4] {
        let [width, height, depth] = self.extent(level).unwrap_or_default();
        [width, if self.surface.dim == Dim::D1Array { depth } else { height }, depth, self.surface.levels]
    }

    pub fn address_of(&self, (level, [x, y, z], sample): Place) -> u64 {
        let (offset, row_pitch) = self.levels[level as usize];
        let column = u64::from(x * self.surface.samples + sample) * self.surface.format.bytes() as u64;
        self.address + u64::from(z) * self.slice_bytes + offset + u64::from(y) * u64::from(row_pitch) + column
    }

    /// The address of a texel, if the image has it.
    pub fn locate(&self, place @ (level, position, sample): Place) -> Option<u64> {
        let is_inside = position.iter().zip(self.extent(level)?).all(|(&at, side)| at < side);
        (is_inside && sample < self.surface.samples).then(|| self.address_of(place))
    }
}

/// Images have the formats of buffers, and more. The last part tells whether it is sRGB.
fn image_format(code: u32) -> Result<(texel::Format, Number, bool)> {
    use texel_format::{FLOAT, NORMALIZED, SIGNED, WIDTH_BITS};
    let normalized = |widths| Some(Format { widths, number: Number::Unorm });
    let format = match code {
        128 => normalized(&[8]),
        129 => normalized(&[8; 2]),
        130 => normalized(&[8; 4]),
        133 => normalized(&[5, 6, 5]),
        _ => Format::from_code(code).filter(|format| format.bytes().is_power_of_two()),
    };
    let Format { widths, number } = format.with_context(|| format!("image format {code} is not modelled"))?;
    let flags = match number {
        Number::Unorm => NORMALIZED,
        Number::Snorm => NORMALIZED | SIGNED,
        Number::Uint => 0,
        Number::Sint => SIGNED,
        Number::Float => FLOAT,
        Number::Uscaled | Number::Sscaled => bail!("image format {code} is not modelled"),
    };
    let word = widths.iter().rfold(0, |word, width| word << WIDTH_BITS | width) | flags;
    Ok((texel::Format(word), number, (128..=130).contains(&code)))
}

/// A driver's part for an image with several samples: it turns the words of a linear image, in which each sample is a
/// texel, into those of the tiled one.
pub fn make_multisampled(words: &mut [u32], width: u32, samples: u32) {
    let kind = if words[3] >> 28 == TYPE_2D { TYPE_2D_MSAA } else { TYPE_2D_MSAA_ARRAY };
    words[1] = field(words[1], 0, 30) | (width - 1) << 30;
    words[2] = words[2] >> 12 << 12 | (width - 1) >> 2;
    words[3] = field(words[3], 0, 28) | samples.ilog2() << 16 | SW_64KB_Z_X << 20 | kind << 28;
    words[5] |= samples.ilog2() << 4;
}

/// As much of a sampler as the texture model has: the nearest texel of the nearest level, wrapped or clamped.
pub(super) struct SamplerDescriptor {
    pub wrap: Wrap,
    pub compare: Compare,
    pub is_unnormalized: bool,
    pub bias: f32,
    levels: [f32; 2],
}

impl SamplerDescriptor {
    pub fn parse(words @ [modes, limits, filters, _]: [u32; 4], gathers: bool) -> Result<Self> {
        use Compare::*;
        const MIP_POINT: u32 = 1;
        let wrap = match [0, 3, 6].map(|low| field(modes, low, 3)) {
            [0, 0, 0] => Wrap::Repeat,
            [2, 2, 2] => Wrap::Clamp,
            _ => bail!("{words:08x?} is no sampler, or has an address mode that is not modelled"),
        };
        let truncates = flag(modes, 27);
        ensure!(!(gathers && truncates), "a gather with TRUNC_COORD picks other texels than a linear filter");
        let is_nearest = field(filters, 20, 4) == 0 && field(filters, 26, 2) == MIP_POINT && (gathers || truncates);
        ensure!(is_nearest, "{words:08x?} is no sampler, or has a filter that is not modelled");
        Ok(Self {
            wrap,
            compare: [Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always]
                [field(modes, 12, 3) as usize],
            is_unnormalized: flag(modes, 15),
            bias: signed_field(filters, 0, 14) as f32 / 256.0,
            levels: [0, 12].map(|low| field(limits, low, 12) as f32 / 256.0),
        })
    }

    pub fn clamp(&self, lod: f32) -> f32 {
        lod.max(self.levels[0]).min(self.levels[1])
    }
}
