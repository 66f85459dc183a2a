//! The launch registers and their fields. Offsets are byte addresses.

use crate::api::{RegisterSpace, Stage};
pub use crate::back::field::Field;
use crate::back::field::{bit, bits};

pub fn space_of(offset: u32) -> RegisterSpace {
    match offset {
        COMPUTE_DISPATCH_INITIATOR => RegisterSpace::Dispatch,
        ..0x28000 => RegisterSpace::Shader,
        0x28000..0x30000 => RegisterSpace::Context,
        _ => RegisterSpace::UserConfig,
    }
}

/// The registers that every hardware stage has a set of.
pub struct StageRegisters {
    pub program: u32,
    pub rsrc1: u32,
    pub rsrc2: u32,
    pub user_data: u32,
    pub max_user_sgprs: u32,
    pub scratch_size: u32,
    pub mem_ordered: Field,
}

impl StageRegisters {
    pub fn of(stage: Stage) -> &'static Self {
        const fn graphics(program: u32, mem_ordered: Field) -> StageRegisters {
            let (rsrc1, rsrc2, user_data) = (program + 8, program + 12, program + 16);
            let scratch_size = SPI_TMPRING_SIZE;
            StageRegisters { program, rsrc1, rsrc2, user_data, max_user_sgprs: 32, scratch_size, mem_ordered }
        }
        match stage {
            Stage::Compute => &Self {
                program: COMPUTE_PGM_LO,
                rsrc1: COMPUTE_PGM_RSRC1,
                rsrc2: COMPUTE_PGM_RSRC2,
                user_data: COMPUTE_USER_DATA_0,
                max_user_sgprs: 16,
                scratch_size: COMPUTE_TMPRING_SIZE,
                mem_ordered: rsrc1::CS_MEM_ORDERED,
            },
            Stage::Fragment => &const { graphics(SPI_SHADER_PGM_LO_PS, rsrc1::PS_MEM_ORDERED) },
            Stage::TessControl => {
                &const { Self { program: SPI_SHADER_PGM_LO_LS, ..graphics(SPI_SHADER_PGM_LO_HS, rsrc1::HS_MEM_ORDERED) } }
            }
            _ if stage.is_geometry() => {
                &const { Self { program: SPI_SHADER_PGM_LO_ES, ..graphics(SPI_SHADER_PGM_LO_GS, rsrc1::GS_MEM_ORDERED) } }
            }
            _ => &const { graphics(SPI_SHADER_PGM_LO_VS, rsrc1::VS_MEM_ORDERED) },
        }
    }
}

const SPI_SHADER_PGM_LO_PS: u32 = 0xb020;
const SPI_SHADER_PGM_LO_VS: u32 = 0xb120;
const SPI_SHADER_PGM_LO_GS: u32 = 0xb220;
const SPI_SHADER_PGM_LO_ES: u32 = 0xb320;
const SPI_SHADER_PGM_LO_HS: u32 = 0xb420;
const SPI_SHADER_PGM_LO_LS: u32 = 0xb520;
const COMPUTE_PGM_LO: u32 = 0xb830;
const COMPUTE_PGM_RSRC1: u32 = 0xb848;
const COMPUTE_PGM_RSRC2: u32 = 0xb84c;
const COMPUTE_TMPRING_SIZE: u32 = 0xb860;
const COMPUTE_USER_DATA_0: u32 = 0xb900;
pub const SPI_TMPRING_SIZE: u32 = 0x286e8;
/// In blocks a wave, in both scratch size registers.
pub const WAVESIZE: Field = bits(12, 13);
pub const SCRATCH_BLOCK_BYTES: u32 = 1024;

pub mod rsrc1 {
    use super::*;
    pub const VGPRS: Field = bits(0, 6);
    /// The fields of `FLOAT_MODE`. Halves go with doubles.
    pub const ROUNDING_MODES: Field = bits(12, 4);
    pub const DENORMAL_MODE_32: Field = bits(16, 2);
    pub const DENORMAL_MODE_16_64: Field = bits(18, 2);
    pub const KEEP_DENORMALS: u32 = 3;
    /// Within `ROUNDING_MODES`, and the operand of `s_round_mode`. Zero is to nearest even.
    pub const ROUNDING_32: Field = bits(0, 2);
    pub const ROUNDING_16_64: Field = bits(2, 2);
    pub const TOWARD_ZERO: u32 = 3;
    pub const DX10_CLAMP: Field = bit(21);
    pub const VS_VGPR_COMP_CNT: Field = bits(24, 2);
    pub const HS_WGP_MODE: Field = bit(26);
    pub const LS_VGPR_COMP_CNT: Field = bits(28, 2);
    pub const HS_MEM_ORDERED: Field = bit(24);
    pub const GS_MEM_ORDERED: Field = bit(25);
    pub const PS_MEM_ORDERED: Field = bit(25);
    pub const VS_MEM_ORDERED: Field = bit(27);
    pub const CS_MEM_ORDERED: Field = bit(30);
    pub const CS_WGP_MODE: Field = bit(29);
}

pub mod rsrc2 {
    use super::*;
    pub const SCRATCH_EN: Field = bit(0);
    pub const USER_SGPR: Field = bits(1, 5);
    pub const USER_SGPR_MSB: Field = bit(27);
    /// In a graphics stage.
    pub const SHARED_VGPR_CNT: Field = bits(28, 4);
    pub const VS_OC_LDS_EN: Field = bit(7);
    pub const VS_SO_BASE_EN: Field = bits(8, 4);
    pub const VS_SO_EN: Field = bit(12);
    pub const HS_LDS_SIZE: Field = bits(18, 9);
    pub const CS_TGID_EN: Field = bits(7, 3);
    pub const CS_TG_SIZE_EN: Field = bit(10);
    pub const CS_TIDIG_COMP_CNT: Field = bits(11, 2);
    pub const CS_LDS_SIZE: Field = bits(15, 9);
    pub const LDS_BLOCK_BYTES: u32 = 512;
}

pub const COMPUTE_DISPATCH_INITIATOR: u32 = 0xb800;
pub const COMPUTE_SHADER_EN: Field = bit(0);
pub const CS_W32_EN: Field = bit(15);
/// For x, y and z.
pub const COMPUTE_NUM_THREAD: [u32; 3] = [0xb81c, 0xb820, 0xb824];
pub const NUM_THREAD_FULL: Field = bits(0, 16);
pub const COMPUTE_RESOURCE_LIMITS: u32 = 0xb854;
pub const SIMD_DEST_CNTL: Field = bit(22);
/// Less one.
pub const CU_GROUP_COUNT: Field = bits(24, 3);
pub const COMPUTE_PGM_RSRC3: u32 = 0xb8a0;
pub const CS_SHARED_VGPR_CNT: Field = bits(0, 4);
/// What both such counts are in.
pub const SHARED_VGPR_BLOCK: u32 = 8;

pub const SPI_VS_OUT_CONFIG: u32 = 0x286c4;
pub const VS_EXPORT_COUNT: Field = bits(1, 5);
pub const NO_PC_EXPORT: Field = bit(7);
pub const SPI_SHADER_POS_FORMAT: u32 = 0x2870c;
pub const POS0_EXPORT_FORMAT: Field = bits(0, 4);
pub const POSITION_4COMP: u32 = 4;
pub const PA_CL_VS_OUT_CNTL: u32 = 0x2881c;
pub const CLIP_DIST_ENA: Field = bits(0, 8);
pub const CULL_DIST_ENA: Field = bits(8, 8);
pub const USE_VTX_POINT_SIZE: Field = bit(16);
pub const USE_VTX_RENDER_TARGET_INDX: Field = bit(18);
pub const USE_VTX_VIEWPORT_INDX: Field = bit(19);
pub const VS_OUT_MISC_VEC_ENA: Field = bit(21);
pub const VS_OUT_CCDIST0_VEC_ENA: Field = bit(22);
pub const VS_OUT_CCDIST1_VEC_ENA: Field = bit(23);
pub const VS_OUT_MISC_SIDE_BUS_ENA: Field = bit(24);
pub const VGT_GS_MODE: u32 = 0x28a40;
pub const GS_MODE: Field = bits(0, 3);
pub const GS_SCENARIO_A: u32 = 1;
pub const VGT_PRIMITIVEID_EN: u32 = 0x28a84;
pub const PRIMITIVEID_EN: Field = bit(0);
pub const VGT_SHADER_STAGES_EN: u32 = 0x28b54;
pub const LS_EN: Field = bits(0, 2);
pub const HS_EN: Field = bit(2);
/// 0 for a vertex shader, 1 for an evaluation shader.
pub const VS_EN: Field = bits(6, 2);
pub const DYNAMIC_HS: Field = bit(8);
pub const MAX_PRIMGRP_IN_WAVE: Field = bits(15, 4);
pub const HS_W32_EN: Field = bit(21);
pub const VS_W32_EN: Field = bit(23);

pub const VGT_GS_ONCHIP_CNTL: u32 = 0x28a44;
pub const ES_VERTS_PER_SUBGRP: Field = bits(0, 11);
pub const GS_PRIMS_PER_SUBGRP: Field = bits(11, 11);
pub const GS_INST_PRIMS_IN_SUBGRP: Field = bits(22, 10);
pub const VGT_LS_HS_CONFIG: u32 = 0x28b58;
pub const NUM_PATCHES: Field = bits(0, 8);
pub const HS_NUM_INPUT_CP: Field = bits(8, 6);
pub const HS_NUM_OUTPUT_CP: Field = bits(14, 6);
pub const GE_CNTL: u32 = 0x3096c;
pub const PRIM_GRP_SIZE: Field = bits(0, 9);
pub const USUAL_PRIMITIVE_GROUP: u32 = 128;
pub const VERT_GRP_SIZE: Field = bits(9, 9);
pub const NO_VERTEX_GROUPS: u32 = 256;
pub const BREAK_WAVE_AT_EOI: Field = bit(18);
/// The driver's, for stippled lines.
pub const PACKET_TO_ONE_PA: Field = bit(19);
pub const VGT_TF_PARAM: u32 = 0x28b6c;

/// The fields of `VGT_TF_PARAM`, each before its values.
pub mod tessellator {
    use super::*;
    pub const TYPE: Field = bits(0, 2);
    pub const ISOLINE: u32 = 0;
    pub const TRIANGLE: u32 = 1;
    pub const QUAD: u32 = 2;
    pub const PARTITIONING: Field = bits(2, 3);
    pub const INTEGER: u32 = 0;
    pub const FRACTIONAL_ODD: u32 = 2;
    pub const FRACTIONAL_EVEN: u32 = 3;
    pub const TOPOLOGY: Field = bits(5, 3);
    pub const POINTS: u32 = 0;
    pub const LINES: u32 = 1;
    pub const CLOCKWISE: u32 = 2;
    pub const COUNTER_CLOCKWISE: u32 = 3;
}

pub const CB_SHADER_MASK: u32 = 0x2823c;
pub const OUTPUT0_ENABLE: Field = bits(0, 4);
pub const SPI_PS_INPUT_CNTL_0: u32 = 0x28644;
pub const ATTRIBUTE_OFFSET: Field = bits(0, 6);
/// The offset that gives zeros, unless `FLAT_SHADE` is set too.
pub const NO_PARAMETER: u32 = 0x20;
pub const FLAT_SHADE: Field = bit(10);
pub const PT_SPRITE_TEX: Field = bit(17);
pub const SPI_PS_INPUT_ENA: u32 = 0x286cc;
pub const SPI_PS_INPUT_ADDR: u32 = 0x286d0;
pub const SPI_PS_IN_CONTROL: u32 = 0x286d8;
pub const NUM_INTERP: Field = bits(0, 6);
pub const PS_W32_EN: Field = bit(15);
pub const SPI_BARYC_CNTL: u32 = 0x286e0;
pub const POS_FLOAT_LOCATION: Field = bits(16, 2);
pub const POSITION_AT_SAMPLE: u32 = 2;
pub const SPI_SHADER_Z_FORMAT: u32 = 0x28710;
pub const SPI_SHADER_COL_FORMAT: u32 = 0x28714;
pub const COL0_EXPORT_FORMAT: Field = bits(0, 4);

/// The values of both export format registers.
pub mod export_format {
    pub const NONE: u32 = 0;
    pub const R32: u32 = 1;
    pub const GR32: u32 = 2;
    pub const ABGR16_FLOAT: u32 = 4;
    pub const ABGR32: u32 = 9;
}

pub const DB_SHADER_CONTROL: u32 = 0x2880c;
pub const Z_EXPORT_ENABLE: Field = bit(0);
pub const STENCIL_TEST_VAL_EXPORT_ENABLE: Field = bit(1);
pub const Z_ORDER: Field = bits(4, 2);
pub const LATE_Z: u32 = 0;
pub const EARLY_Z_THEN_LATE_Z: u32 = 1;
pub const KILL_ENABLE: Field = bit(6);
pub const MASK_EXPORT_ENABLE: Field = bit(8);
pub const EXEC_ON_HIER_FAIL: Field = bit(9);
pub const EXEC_ON_NOOP: Field = bit(10);
pub const DEPTH_BEFORE_SHADER: Field = bit(12);
/// How the exported depth compares with the rasteriser's.
pub const CONSERVATIVE_Z_EXPORT: Field = bits(13, 2);
pub const EXPORT_ANY_Z: u32 = 0;
pub const EXPORT_LESS_THAN_Z: u32 = 1;
pub const EXPORT_GREATER_THAN_Z: u32 = 2;
/// GFX10.1 has the registers of RB+, but must keep it off.
pub const DUAL_QUAD_DISABLE: Field = bit(15);
pub const PRE_SHADER_DEPTH_COVERAGE_ENABLE: Field = bit(23);
