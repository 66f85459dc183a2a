//! The fields of a fragment shader's inputs and outputs, and the enables that its needs set.

use super::*;

/// `SP_FS_CTRL_REG1.INITIALOUTSTANDING`: the registers that are preloaded.
pub const INPUT_WORDS: Row = a3xx(bits(a3xx::SP_FS_CTRL_REG1, 20, 23));
pub const LOCATION_COUNT: Row =
    [byte(a3xx::VPC_PACK, 8), byte(a4xx::VPC_PACK, 8), byte(a5xx::VPC_PACK, 0), byte(a6xx::VPC_CNTL_0, 0)];
/// The first location's entries of three arrays.
pub const MODE: Row = [
    bits(a3xx::VPC_VARYING_INTERP_MODE, 0, 1),
    bits(a4xx::VPC_VARYING_INTERP_MODE, 0, 1),
    bits(a5xx::VPC_VARYING_INTERP_MODE, 0, 1),
    bits(a6xx::VPC_VARYING_INTERP_MODE, 0, 1),
];
pub const IS_FLAT: Row = [bit(a3xx::SP_FS_FLAT_SHAD_MODE_REG_0, 0), NO, NO, NO];
pub const IS_UNUSED: Row = [NO, NO, bit(a5xx::VPC_VAR_DISABLE, 0), bit(a6xx::VPC_VAR_DISABLE, 0)];
/// Less one on a3xx.
pub const COLOR_COUNT: Row = [
    bits(a3xx::SP_FS_OUTPUT_REG, 0, 1),
    bits(a4xx::SP_FS_OUTPUT_REG, 0, 3),
    bits(a5xx::SP_FS_OUTPUT_CNTL, 0, 3),
    bits(a6xx::SP_FS_OUTPUT_CNTL1, 0, 3),
];
/// The register, and above it the bit for halves.
pub const COLOR: Row = [
    bits(a3xx::SP_FS_MRT_REG, 0, 8),
    bits(a4xx::SP_FS_MRT_REG, 0, 8),
    bits(a5xx::SP_FS_OUTPUT_REG, 0, 8),
    bits(a6xx::SP_FS_OUTPUT_REG, 0, 8),
];
pub const DEPTH: Row = [
    byte(a3xx::SP_FS_OUTPUT_REG, 8),
    byte(a4xx::SP_FS_OUTPUT_REG, 8),
    byte(a5xx::SP_FS_OUTPUT_CNTL, 5),
    byte(a6xx::SP_FS_OUTPUT_CNTL0, 8),
];
pub const SAMPLE_MASK: Row = a6xx(byte(a6xx::SP_FS_OUTPUT_CNTL0, 16));
pub const STENCIL: Row = a6xx(byte(a6xx::SP_FS_OUTPUT_CNTL0, 24));
pub const POST_DEPTH_COVERAGE: Row = a6xx(bit(a6xx::RB_RENDER_CONTROL1, 1));
pub const PREFETCH_COUNT: Row = a6xx(bits(a6xx::SP_FS_PREFETCH_CNTL, 0, 2));
pub const PREFETCH_COMMAND: Row = a6xx(word(a6xx::SP_FS_PREFETCH_CMD));
pub const PREFETCH_INDICES: Row = a6xx(word(a6xx::SP_FS_BINDLESS_PREFETCH));
/// The command then names the sets of the texture and the sampler.
pub const PREFETCH_IS_BINDLESS: u32 = 1 << 28;
pub const PREFETCH_DESTINATION: u32 = 16;
pub const PREFETCH_REGISTERS: u32 = 64;

// What a fragment shader can need, beside the bits of its preloads.
pub const HELPERS: u32 = 1 << 24;
pub const VARYINGS: u32 = 1 << 25;
pub const WRITES_DEPTH: u32 = 1 << 26;
pub const WRITES_SAMPLE_MASK: u32 = 1 << 27;
pub const NO_PIXEL_WEIGHTS: u32 = 1 << 28;
pub const PER_SAMPLE: u32 = 1 << 29;
pub const DUAL_SOURCE: u32 = 1 << 30;
pub const WRITES_STENCIL: u32 = 1 << 31;
const PERSPECTIVE: u32 = Preload::PerspectivePixel.bit();
const LINEAR: u32 = Preload::LinearPixel.bit();
const CENTROID: u32 = Preload::PerspectiveCentroid.bit();
const XY: u32 = Preload::PositionXy.bit();
const ZW: u32 = Preload::PositionZw.bit();
const FACE: u32 = Preload::Face.bit();
const POSITION: u32 = XY | ZW;
/// The position and the face come from the unit that makes the linear weights.
const LINEAR_UNIT: u32 = LINEAR | POSITION | FACE;

/// Fields that are all ones if the shader has any of these needs, and else zero.
pub static ENABLES: &[(u32, Row)] = &[
    (PERSPECTIVE | POSITION, a3xx(bit(a3xx::GRAS_CL_CLIP_CNTL, 12))),
    (POSITION, a3xx(bits(a3xx::GRAS_CL_CLIP_CNTL, 23, 24))),
    (WRITES_DEPTH, a3xx(bit(a3xx::GRAS_CL_CLIP_CNTL, 25))),
    (PERSPECTIVE, [NO, NO, bit(a5xx::GRAS_CNTL, 0), bit(a6xx::GRAS_CNTL, 0)]),
    (CENTROID, [bit(a3xx::GRAS_CL_CLIP_CNTL, 14), NO, bit(a5xx::GRAS_CNTL, 1), bit(a6xx::GRAS_CNTL, 1)]),
    (Preload::PerspectiveSample.bit(), [NO, NO, bit(a5xx::GRAS_CNTL, 2), bit(a6xx::GRAS_CNTL, 2)]),
    (LINEAR_UNIT, [NO, NO, bit(a5xx::GRAS_CNTL, 3), bit(a6xx::GRAS_CNTL, 3)]),
    (
        Preload::LinearCentroid.bit(),
        [bit(a3xx::GRAS_CL_CLIP_CNTL, 15), NO, bit(a5xx::GRAS_CNTL, 4), bit(a6xx::GRAS_CNTL, 4)],
    ),
    (Preload::LinearSample.bit(), [NO, NO, bit(a5xx::GRAS_CNTL, 5), bit(a6xx::GRAS_CNTL, 5)]),
    (XY, [NO, NO, bits(a5xx::GRAS_CNTL, 6, 7), bits(a6xx::GRAS_CNTL, 6, 7)]),
    (ZW, [NO, NO, bits(a5xx::GRAS_CNTL, 8, 9), bits(a6xx::GRAS_CNTL, 8, 9)]),
    (LINEAR, [bit(a3xx::GRAS_CL_CLIP_CNTL, 13), bit(a4xx::GRAS_CNTL, 1), NO, NO]),
    (PERSPECTIVE | CENTROID | POSITION | FACE, a4xx(bit(a4xx::GRAS_CNTL, 0))),
    (
        PERSPECTIVE,
        [NO, bit(a4xx::RB_RENDER_CONTROL2, 12), bit(a5xx::RB_RENDER_CONTROL0, 0), bit(a6xx::RB_RENDER_CONTROL0, 0)],
    ),
    (
        CENTROID,
        [NO, bit(a4xx::RB_RENDER_CONTROL2, 13), bit(a5xx::RB_RENDER_CONTROL0, 1), bit(a6xx::RB_RENDER_CONTROL0, 1)],
    ),
    (Preload::PerspectiveSample.bit(), [NO, NO, bit(a5xx::RB_RENDER_CONTROL0, 2), bit(a6xx::RB_RENDER_CONTROL0, 2)]),
    (LINEAR, a4xx(bit(a4xx::RB_RENDER_CONTROL2, 15))),
    (LINEAR_UNIT, [NO, NO, bit(a5xx::RB_RENDER_CONTROL0, 3), bit(a6xx::RB_RENDER_CONTROL0, 3)]),
    (Preload::LinearCentroid.bit(), [NO, NO, bit(a5xx::RB_RENDER_CONTROL0, 4), bit(a6xx::RB_RENDER_CONTROL0, 4)]),
    (Preload::LinearSample.bit(), [NO, NO, bit(a5xx::RB_RENDER_CONTROL0, 5), bit(a6xx::RB_RENDER_CONTROL0, 5)]),
    (
        XY,
        [
            bits(a3xx::RB_RENDER_CONTROL, 14, 15),
            bits(a4xx::RB_RENDER_CONTROL2, 0, 1),
            bits(a5xx::RB_RENDER_CONTROL0, 6, 7),
            bits(a6xx::RB_RENDER_CONTROL0, 6, 7),
        ],
    ),
    (
        ZW,
        [
            bits(a3xx::RB_RENDER_CONTROL, 16, 17),
            bits(a4xx::RB_RENDER_CONTROL2, 2, 3),
            bits(a5xx::RB_RENDER_CONTROL0, 8, 9),
            bits(a6xx::RB_RENDER_CONTROL0, 8, 9),
        ],
    ),
    (VARYINGS, [NO, bit(a4xx::SP_FS_CTRL_REG1, 20), NO, bit(a6xx::RB_RENDER_CONTROL0, 10)]),
    (
        Preload::SampleMask.bit(),
        [NO, bit(a4xx::RB_RENDER_CONTROL2, 4), bit(a5xx::RB_RENDER_CONTROL1, 0), bit(a6xx::RB_RENDER_CONTROL1, 0)],
    ),
    (
        FACE,
        [
            bit(a3xx::RB_RENDER_CONTROL, 3),
            bit(a4xx::RB_RENDER_CONTROL2, 5),
            bit(a5xx::RB_RENDER_CONTROL1, 1),
            bit(a6xx::RB_RENDER_CONTROL1, 2),
        ],
    ),
    (
        Preload::SampleId.bit(),
        [NO, bit(a4xx::RB_RENDER_CONTROL2, 6), bit(a5xx::RB_RENDER_CONTROL1, 2), bit(a6xx::RB_RENDER_CONTROL1, 3)],
    ),
    (DUAL_SOURCE, [bit(a3xx::RB_RENDER_CONTROL, 0), NO, NO, bit(a6xx::RB_FS_OUTPUT_CNTL0, 0)]),
    (
        WRITES_DEPTH,
        [
            bit(a3xx::RB_DEPTH_CONTROL, 0),
            bit(a4xx::RB_FS_OUTPUT_REG, 5),
            bit(a5xx::RB_FS_OUTPUT_CNTL, 5),
            bit(a6xx::RB_FS_OUTPUT_CNTL0, 1),
        ],
    ),
    (WRITES_SAMPLE_MASK, a6xx(bit(a6xx::RB_FS_OUTPUT_CNTL0, 2))),
    (WRITES_STENCIL, a6xx(bit(a6xx::RB_FS_OUTPUT_CNTL0, 3))),
    // FRAGCOORDSAMPLEMODE and PER_SAMP_MODE, in the RB and in the GRAS, and GRAS_LRZ_PS_INPUT_CNTL.SAMPLEID.
    (PER_SAMPLE, a6xx(bits(a6xx::RB_RENDER_CONTROL1, 4, 5))),
    (PER_SAMPLE, a6xx(bits(a6xx::GRAS_LRZ_PS_INPUT_CNTL, 1, 2))),
    (PER_SAMPLE, a6xx(bit(a6xx::RB_SAMPLE_CNTL, 0))),
    (PER_SAMPLE, a6xx(bit(a6xx::GRAS_SAMPLE_CNTL, 0))),
    (Preload::SampleId.bit(), a6xx(bit(a6xx::GRAS_LRZ_PS_INPUT_CNTL, 0))),
    // The shader processor's own, and the varying storage's.
    (
        HELPERS,
        [
            bit(a3xx::SP_FS_CTRL_REG0, 22),
            bit(a4xx::SP_FS_CTRL_REG0, 22),
            bit(a5xx::SP_FS_CTRL_REG0, 20),
            bit(a6xx::SP_FS_CTRL_REG0, 26),
        ],
    ),
    (HELPERS, a6xx(bit(a6xx::SP_FS_CTRL_REG0, 23))),
    (VARYINGS, [NO, bit(a4xx::SP_FS_CTRL_REG0, 1), bit(a5xx::SP_FS_CTRL_REG0, 16), bit(a6xx::SP_FS_CTRL_REG0, 22)]),
    (VARYINGS, [NO, bit(a4xx::VPC_ATTR, 25), bit(a5xx::VPC_CNTL_0, 11), bit(a6xx::VPC_CNTL_0, 16)]),
    (VARYINGS, a6xx(bit(a6xx::HLSQ_FS_CNTL_0, 1))),
    (POSITION, a4xx(bit(a4xx::SP_FS_CTRL_REG1, 21))),
    (FACE, a4xx(bit(a4xx::SP_FS_CTRL_REG1, 19))),
    (DUAL_SOURCE, a6xx(bit(a6xx::SP_FS_OUTPUT_CNTL0, 0))),
    (WRITES_DEPTH, [bit(a3xx::SP_FS_OUTPUT_REG, 7), bit(a4xx::SP_FS_OUTPUT_REG, 7), NO, NO]),
    (NO_PIXEL_WEIGHTS, a6xx(bit(a6xx::SP_FS_PREFETCH_CNTL, 3))),
];
