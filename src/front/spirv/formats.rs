//! The formats that an image type can declare.

use crate::ir::{TexelFormat, TexelKind};
use spirv::ImageFormat;

/// `None` for a number that names no format. A 64-bit texel is two channels.
pub(super) fn texel_format(number: u32) -> Option<TexelFormat> {
    use ImageFormat::*;
    let format = ImageFormat::from_u32(number)?;
    let bits = match format {
        Unknown => [0; 4],
        Rgba32f | Rgba32i | Rgba32ui => [32; 4],
        Rg32f | Rg32i | Rg32ui | R64i | R64ui => [32, 32, 0, 0],
        R32f | R32i | R32ui => [32, 0, 0, 0],
        Rgba16f | Rgba16 | Rgba16Snorm | Rgba16i | Rgba16ui => [16; 4],
        Rg16f | Rg16 | Rg16Snorm | Rg16i | Rg16ui => [16, 16, 0, 0],
        R16f | R16 | R16Snorm | R16i | R16ui => [16, 0, 0, 0],
        Rgba8 | Rgba8Snorm | Rgba8i | Rgba8ui => [8; 4],
        Rg8 | Rg8Snorm | Rg8i | Rg8ui => [8, 8, 0, 0],
        R8 | R8Snorm | R8i | R8ui => [8, 0, 0, 0],
        R11fG11fB10f => [11, 11, 10, 0],
        Rgb10A2 | Rgb10a2ui => [10, 10, 10, 2],
    };
    let kind = match format {
        Unknown => TexelKind::Unknown,
        Rgba32f | Rg32f | R32f | Rgba16f | Rg16f | R16f | R11fG11fB10f => TexelKind::Float,
        Rgba16 | Rg16 | R16 | Rgba8 | Rg8 | R8 | Rgb10A2 => TexelKind::Unorm,
        Rgba16Snorm | Rg16Snorm | R16Snorm | Rgba8Snorm | Rg8Snorm | R8Snorm => TexelKind::Snorm,
        Rgba32i | Rg32i | R32i | Rgba16i | Rg16i | R16i | Rgba8i | Rg8i | R8i | R64i => TexelKind::Sint,
        Rgba32ui | Rg32ui | R32ui | Rgba16ui | Rg16ui | R16ui | Rgba8ui | Rg8ui | R8ui | Rgb10a2ui | R64ui => {
            TexelKind::Uint
        }
    };
    Some(TexelFormat { kind, bits })
}
