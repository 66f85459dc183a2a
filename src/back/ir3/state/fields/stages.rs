//! The fields of tessellation and geometry, which only an a6xx has, and where those stages have the vertex shader's.

use super::super::super::stages::IS_BUILT;
use super::*;
use crate::api::Stage;

// The registers that take what the stages start with. A chain's are delivered to its first program.
pub const VERTEX_PRIMITIVE_ID: Row = a6xx(byte(a6xx::VFD_CONTROL_1, 16));
pub const CONTROL_PATCH: Row = a6xx(byte(a6xx::VFD_CONTROL_2, 0));
pub const CONTROL_HEADER: Row = a6xx(byte(a6xx::VFD_CONTROL_2, 8));
/// The primitive's id, the patch, u, v, and in `VFD_CONTROL_4` something that nobody has named.
pub const EVALUATION_INPUTS: Row = a6xx(byte(a6xx::VFD_CONTROL_3, 0));
/// The header, and another without a name.
pub const GEOMETRY_INPUTS: Row = a6xx(byte(a6xx::VFD_CONTROL_5, 0));
/// `PC_xS_OUT_CNTL.PRIMITIVE_ID`: the stage gets the id.
pub const READS_PRIMITIVE_ID: Row = a6xx(bit(a6xx::PC_VS_OUT_CNTL, 11));

pub const OUTPUT_VERTICES: Row = a6xx(bits(a6xx::PC_TESS_NUM_VERTEX, 0, 5));
/// The inputs of a patch in vec4, and those of a wave in units of 256 bytes.
pub const PATCH_INPUT_SIZE: Row = a6xx(bits(a6xx::PC_HS_INPUT_SIZE, 0, 10));
pub const WAVE_INPUT_SIZE: Row = a6xx(byte(a6xx::SP_HS_WAVE_INPUT_SIZE, 0));
pub const SPACING: Row = a6xx(bits(a6xx::PC_TESS_CNTL, 0, 1));
pub const TESSELLATOR_OUTPUT: Row = a6xx(bits(a6xx::PC_TESS_CNTL, 2, 3));

/// Both less one.
pub const EMITTED_VERTICES: Row = a6xx(byte(a6xx::PC_PRIMITIVE_CNTL_5, 0));
pub const INVOCATIONS: Row = a6xx(bits(a6xx::PC_PRIMITIVE_CNTL_5, 10, 14));
pub const GEOMETRY_OUTPUT: Row = a6xx(bits(a6xx::PC_PRIMITIVE_CNTL_5, 16, 17));
/// The inputs of a primitive in vec4, and those of a vertex in words.
pub const PRIMITIVE_INPUT_SIZE: Row = a6xx(bits(a6xx::PC_PRIMITIVE_CNTL_6, 0, 10));
pub const VERTEX_INPUT_SIZE: Row = a6xx(byte(a6xx::SP_GS_PRIM_SIZE, 0));
pub const LINE_LENGTH_LOCATION: Row = a6xx(byte(a6xx::VPC_GS_PARAM, 0));
pub const FLAGS_REGISTER: Row = a6xx(bits(a6xx::SP_VS_PRIMITIVE_CNTL, 6, 13));

/// Runs of a vertex shader's registers: the first, how many, and where a control, an evaluation and a geometry shader
/// have the first. A control shader has none for the rasteriser.
const COUNTERPARTS: [(u16, u16, [u16; 3]); 14] = [
    (a6xx::GRAS_VS_CL_CNTL, 1, [0, 0x8002, 0x8003]),
    (a6xx::GRAS_VS_LAYER_CNTL, 1, [0, 0x809d, 0x809c]),
    (a6xx::VPC_VS_CLIP_CNTL, 1, [0, 0x9103, 0x9102]),
    (a6xx::VPC_VS_LAYER_CNTL, 1, [0, 0x9106, 0x9105]),
    (a6xx::VPC_VS_PACK, 1, [0, a6xx::VPC_DS_PACK, a6xx::VPC_GS_PACK]),
    (a6xx::VPC_VS_CLIP_CNTL_V2, 1, [0, 0x9313, 0x9312]),
    (a6xx::VPC_VS_LAYER_CNTL_V2, 1, [0, 0x9316, 0x9315]),
    (a6xx::PC_VS_OUT_CNTL, 1, [0x9b03, 0x9b04, 0x9b02]),
    (a6xx::SP_VS_CTRL_REG0, 1, [0xa830, 0xa840, 0xa870]),
    // The count of the links, their registers and their locations.
    (a6xx::SP_VS_PRIMITIVE_CNTL, 25, [0, 0xa842, 0xa873]),
    // From the first instruction's offset to the stack's: the code, private memory and `SP_xS_CONFIG`.
    (a6xx::SP_VS_OBJ_START - 1, 11, [0xa833, 0xa85b, 0xa88c]),
    (a6xx::SP_VS_TEX_SAMP, 2, [0xa8a2, 0xa8a4, 0xa8a6]),
    (a6xx::SP_VS_TEX_CONST, 2, [0xa8aa, 0xa8ac, 0xa8ae]),
    (a6xx::HLSQ_VS_CNTL, 1, [0xb801, 0xb802, 0xb803]),
];

/// The register that is to `stage` what `offset` is to a vertex shader. Any other stays.
#[inline]
pub fn in_stage(stage: Stage, offset: u16) -> u16 {
    match stage {
        Stage::TessControl if IS_BUILT => counterpart(0, offset),
        Stage::TessEvaluation if IS_BUILT => counterpart(1, offset),
        Stage::Geometry if IS_BUILT => counterpart(2, offset),
        _ => offset,
    }
}

#[inline(never)]
fn counterpart(column: usize, offset: u16) -> u16 {
    let moved = |&(first, count, others): &(u16, u16, [u16; 3])| {
        let index = Some(offset.wrapping_sub(first)).filter(|&index| index < count)?;
        Some(others.get(column)?.wrapping_add(index))
    };
    COUNTERPARTS.iter().find_map(moved).unwrap_or(offset)
}
