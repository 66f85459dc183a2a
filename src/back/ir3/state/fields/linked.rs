//! The fields that follow from both stages of a draw.

use super::*;
use crate::api::slot;

/// The first location's entry of `VPC_VARYING_PS_REPL_MODE`: 1 for a point's s, and 2 for its t.
pub const REPLACEMENT: Row = [
    bits(a3xx::VPC_VARYING_PS_REPL_MODE, 0, 1),
    bits(a4xx::VPC_VARYING_PS_REPL_MODE, 0, 1),
    bits(a5xx::VPC_VARYING_PS_REPL_MODE, 0, 1),
    bits(a6xx::VPC_VARYING_PS_REPL_MODE, 0, 1),
];
/// The registers that no stage writes.
pub const REGISTERS: [&[u16]; 4] = [
    &[a3xx::PC_PRIM_VTX_CNTL],
    &[a4xx::PC_PRIM_VTX_CNTL],
    &[a5xx::GRAS_VS_CL_CNTL, a5xx::VPC_CLIP_CNTL, a5xx::PC_PRIMITIVE_CNTL, a5xx::PC_PRIM_VTX_CNTL, a5xx::PC_CLIP_CNTL],
    &[
        a6xx::GRAS_VS_CL_CNTL,
        a6xx::GRAS_VS_LAYER_CNTL,
        a6xx::VPC_VS_CLIP_CNTL,
        a6xx::VPC_VS_LAYER_CNTL,
        a6xx::VPC_VS_CLIP_CNTL_V2,
        a6xx::VPC_VS_LAYER_CNTL_V2,
        a6xx::PC_PS_CNTL,
        a6xx::PC_VS_OUT_CNTL,
        a6xx::VFD_CONTROL_6,
    ],
];
/// `VPC_CNTL_0.PRIMIDLOC`; `PC_PS_CNTL.PRIMITIVEIDEN` and `VFD_CONTROL_6.PRIMID4PSEN`.
pub const PRIMITIVE_ID: Row = a6xx(byte(a6xx::VPC_CNTL_0, 8));
pub const HAS_PRIMITIVE_ID: [Row; 2] = [a6xx(bit(a6xx::PC_PS_CNTL, 0)), a6xx(bit(a6xx::VFD_CONTROL_6, 0))];
/// `VPC_VS_LAYER_CNTL.SHADINGRATELOC`, and its copy.
pub const SHADING_RATE: [Row; 2] =
    [a6xx(byte(a6xx::VPC_VS_LAYER_CNTL, 16)), a6xx(byte(a6xx::VPC_VS_LAYER_CNTL_V2, 16))];
/// `VPC_ATTR.TOTALATTR` and `VPC_PACK.NUMNONPOSVSVAR`.
pub const VARYING_COUNTS: [Row; 2] = [
    [bits(a3xx::VPC_ATTR, 0, 8), bits(a4xx::VPC_ATTR, 0, 8), NO, NO],
    [byte(a3xx::VPC_PACK, 16), byte(a4xx::VPC_PACK, 16), NO, NO],
];
/// In `PC_PRIM_VTX_CNTL`: the varyings in fours on a3xx, and in sixteens on a4xx.
pub const VARYING_STRIDE: Row = [bits(a3xx::PC_PRIM_VTX_CNTL, 0, 4), bits(a4xx::PC_PRIM_VTX_CNTL, 0, 3), NO, NO];
/// `STRIDE_IN_VPC`, which counts all locations, in the VPC and in the PC.
pub const STRIDES: [Row; 2] = [
    [NO, NO, bits(a5xx::VPC_CNTL_0, 0, 6), byte(a6xx::VPC_VS_PACK, 0)],
    [NO, NO, bits(a5xx::PC_PRIMITIVE_CNTL, 0, 6), byte(a6xx::PC_VS_OUT_CNTL, 0)],
];
/// `GRAS_VS_CL_CNTL` and `PC_CLIP_CNTL`.
pub const CLIP_MASKS: [Row; 2] = [
    [NO, NO, byte(a5xx::GRAS_VS_CL_CNTL, 0), byte(a6xx::GRAS_VS_CL_CNTL, 0)],
    [NO, NO, byte(a5xx::PC_CLIP_CNTL, 0), NO],
];
pub const CULL_MASK: Row = [NO, NO, byte(a5xx::GRAS_VS_CL_CNTL, 8), byte(a6xx::GRAS_VS_CL_CNTL, 8)];
/// Of both kinds: `VPC_VS_CLIP_CNTL`, its copy, and `PC_VS_OUT_CNTL`.
pub const DISTANCE_MASKS: [Row; 3] = [
    [NO, NO, byte(a5xx::VPC_CLIP_CNTL, 0), byte(a6xx::VPC_VS_CLIP_CNTL, 0)],
    a6xx(byte(a6xx::VPC_VS_CLIP_CNTL_V2, 0)),
    a6xx(byte(a6xx::PC_VS_OUT_CNTL, 16)),
];

/// In the order of their links: each slot, the fields for its location, and the bits that say that it is there.
pub static RASTERISER_INPUTS: [(u32, &[Row], &[Row]); 6] = [
    // VPC_VS_LAYER_CNTL and its copy; GRAS_VS_LAYER_CNTL and PC_VS_OUT_CNTL.
    (
        slot::LAYER,
        &[a6xx(byte(a6xx::VPC_VS_LAYER_CNTL, 0)), a6xx(byte(a6xx::VPC_VS_LAYER_CNTL_V2, 0))],
        &[a6xx(bit(a6xx::GRAS_VS_LAYER_CNTL, 0)), a6xx(bit(a6xx::PC_VS_OUT_CNTL, 9))],
    ),
    (
        slot::VIEWPORT,
        &[a6xx(byte(a6xx::VPC_VS_LAYER_CNTL, 8)), a6xx(byte(a6xx::VPC_VS_LAYER_CNTL_V2, 8))],
        &[a6xx(bit(a6xx::GRAS_VS_LAYER_CNTL, 1)), a6xx(bit(a6xx::PC_VS_OUT_CNTL, 10))],
    ),
    (slot::POSITION, &[vertex::POSITION], &[]),
    // PC_PRIM_VTX_CNTL or PC_VS_OUT_CNTL, and VPC_ATTR.
    (
        slot::POINT_SIZE,
        &[vertex::POINT_SIZE],
        &[
            [
                bit(a3xx::PC_PRIM_VTX_CNTL, 26),
                bit(a4xx::PC_PRIM_VTX_CNTL, 26),
                bit(a5xx::PC_PRIM_VTX_CNTL, 11),
                bit(a6xx::PC_VS_OUT_CNTL, 8),
            ],
            [bit(a3xx::VPC_ATTR, 9), bit(a4xx::VPC_ATTR, 9), NO, NO],
        ],
    ),
    // VPC_VS_CLIP_CNTL and its copy.
    (
        slot::CLIP_DISTANCE,
        &[
            [NO, NO, byte(a5xx::VPC_CLIP_CNTL, 8), byte(a6xx::VPC_VS_CLIP_CNTL, 8)],
            a6xx(byte(a6xx::VPC_VS_CLIP_CNTL_V2, 8)),
        ],
        &[],
    ),
    (
        slot::CLIP_DISTANCE + 1,
        &[
            [NO, NO, byte(a5xx::VPC_CLIP_CNTL, 16), byte(a6xx::VPC_VS_CLIP_CNTL, 16)],
            a6xx(byte(a6xx::VPC_VS_CLIP_CNTL_V2, 16)),
        ],
        &[],
    ),
];
