//! The state that no shader changes, as packets that are put together while compiling. It serves dispatches and draws
//! alike, since later launches of either kind may omit it. Nothing here counts on `CLEAR_STATE`, which would also reset
//! what the driver has set.

use super::feedback::VGT_STRMOUT_CONFIG;
use super::packets::{INDEX_CU_MASK, Packets, event, opcode, setting};
use crate::api::Target;
use crate::back::field::{bit, bits};

/// Consecutive registers that get one value.
#[derive(Clone, Copy)]
struct Setting {
    register: u32,
    count: u32,
    index: u32,
    value: u32,
}

const fn set(register: u32, value: u32) -> Setting {
    set_each(register, 1, value)
}

const fn set_each(register: u32, count: u32, value: u32) -> Setting {
    Setting { register, count, index: 0, value }
}

const fn set_units(register: u32, value: u32) -> Setting {
    Setting { index: INDEX_CU_MASK, ..set(register, value) }
}

const SPI_SHADER_PGM_RSRC4_PS: u32 = 0xb004;
const SPI_SHADER_PGM_RSRC3_PS: u32 = 0xb01c;
const SPI_SHADER_REQ_CTRL_PS: u32 = 0xb0c0;
const SPI_SHADER_USER_ACCUM_PS_0: u32 = 0xb0c8;
const SPI_SHADER_PGM_RSRC4_VS: u32 = 0xb104;
const SPI_SHADER_PGM_RSRC3_VS: u32 = 0xb118;
const SPI_SHADER_LATE_ALLOC_VS: u32 = 0xb11c;
const SPI_SHADER_REQ_CTRL_VS: u32 = 0xb1c0;
const SPI_SHADER_USER_ACCUM_VS_0: u32 = 0xb1c8;
const SPI_SHADER_PGM_RSRC4_GS: u32 = 0xb204;
const SPI_SHADER_PGM_RSRC3_GS: u32 = 0xb21c;
const SPI_SHADER_USER_ACCUM_ESGS_0: u32 = 0xb2c8;
const SPI_SHADER_PGM_RSRC4_HS: u32 = 0xb404;
const SPI_SHADER_PGM_RSRC3_HS: u32 = 0xb41c;
const SPI_SHADER_USER_ACCUM_LSHS_0: u32 = 0xb4c8;
const COMPUTE_START_X: u32 = 0xb810;
const COMPUTE_STATIC_THREAD_MGMT_SE0: u32 = 0xb858;
const COMPUTE_STATIC_THREAD_MGMT_SE2: u32 = 0xb864;
const COMPUTE_USER_ACCUM_0: u32 = 0xb890;
const COMPUTE_DISPATCH_TUNNEL: u32 = 0xb9f4;
const DB_VRS_OVERRIDE_CNTL: u32 = 0x28064;
const VGT_MULTI_PRIM_IB_RESET_INDX: u32 = 0x2840c;
const SPI_INTERP_CONTROL_0: u32 = 0x286d4;
const VGT_HOS_MAX_TESS_LEVEL: u32 = 0x28a18;
const VGT_HOS_MIN_TESS_LEVEL: u32 = 0x28a1c;
const VGT_GS_PER_ES: u32 = 0x28a54;
const VGT_ES_PER_GS: u32 = 0x28a58;
const VGT_GS_PER_VS: u32 = 0x28a5c;
const VGT_PRIMITIVEID_RESET: u32 = 0x28a8c;
const VGT_DRAW_PAYLOAD_CNTL: u32 = 0x28a98;
const VGT_ESGS_RING_ITEMSIZE: u32 = 0x28aac;
pub const VGT_REUSE_OFF: u32 = 0x28ab4;
const VGT_VTX_CNT_EN: u32 = 0x28ab8;
const VGT_TESS_DISTRIBUTION: u32 = 0x28b50;
const VGT_STRMOUT_BUFFER_CONFIG: u32 = 0x28b98;
const PA_SC_SHADER_CONTROL: u32 = 0x28c40;
const VGT_VERTEX_REUSE_BLOCK_CNTL: u32 = 0x28c58;
const CP_COHER_START_DELAY: u32 = 0x301ec;
const GE_MIN_VTX_INDX: u32 = 0x30924;
const GE_INDX_OFFSET: u32 = 0x30928;
const GE_MAX_VTX_INDX: u32 = 0x30964;
const VGT_INSTANCE_BASE_ID: u32 = 0x30968;
const GE_STEREO_CNTL: u32 = 0x3097c;
const GE_PC_ALLOC: u32 = 0x30980;
const GE_USER_VGPR_EN: u32 = 0x30988;
const GE_VRS_RATE: u32 = 0x3098c;

const CU_EN: u32 = bits(0, 16).mask();
/// At its largest it is no limit.
const WAVE_LIMIT: u32 = bits(16, 6).mask();
const HS_CU_EN: u32 = bits(16, 16).mask();
const HS_WAVE_LIMIT: u32 = bits(0, 6).mask();
const SOFT_GROUPING_EN: u32 = bit(0).mask();
const FOUR_REQUESTS_PER_CU: u32 = bits(1, 4).with(4 - 1);
const FLAT_SHADE_ENA: u32 = bit(0).mask();
const PNT_SPRITE_ENA: u32 = bit(1).mask();
/// `PNT_SPRITE_OVRD_X` to `W`.
const POINT_AS_S_T_0_1: u32 = bits(2, 3).with(2) | bits(5, 3).with(3) | bits(8, 3).with(0) | bits(11, 3).with(1);
/// How much work goes to a shader engine before the next has its turn: `ACCUM_ISOLINE`, `ACCUM_TRI`, `ACCUM_QUAD`,
/// `DONUT_SPLIT` and `TRAP_SPLIT`.
const TESSELLATION_SHARES: u32 = u32::from_le_bytes([12, 30, 24, 0]) | bits(24, 5).with(24) | bits(29, 3).with(6);
const FLOAT_64: u32 = 0x4280_0000;
/// `NUM_PC_LINES` is less one, and `OVERSUB_EN` is off.
const NO_OVERSUBSCRIPTION: u32 = bits(1, 10).mask();
/// In both words of `CONTEXT_CONTROL`: take the rest of the word, so that no state is loaded or shadowed.
const UPDATE_ENABLES: u32 = bit(31).mask();

const COMMON: &[Setting] = &[
    set(CP_COHER_START_DELAY, 0x20),
    set_each(COMPUTE_START_X, 3, 0),
    set_each(COMPUTE_STATIC_THREAD_MGMT_SE0, 2, u32::MAX),
    set_each(COMPUTE_USER_ACCUM_0, 4, 0),
    set(COMPUTE_DISPATCH_TUNNEL, 0),
    set_units(SPI_SHADER_PGM_RSRC3_PS, CU_EN | WAVE_LIMIT),
    set_units(SPI_SHADER_PGM_RSRC3_VS, CU_EN | WAVE_LIMIT),
    set_units(SPI_SHADER_PGM_RSRC3_HS, HS_CU_EN | HS_WAVE_LIMIT),
    set_units(SPI_SHADER_PGM_RSRC4_PS, CU_EN),
    set_units(SPI_SHADER_PGM_RSRC4_VS, CU_EN),
    set_units(SPI_SHADER_PGM_RSRC4_HS, CU_EN),
    set(SPI_SHADER_REQ_CTRL_PS, SOFT_GROUPING_EN | FOUR_REQUESTS_PER_CU),
    set(SPI_SHADER_REQ_CTRL_VS, 0),
    set_each(SPI_SHADER_USER_ACCUM_PS_0, 4, 0),
    set_each(SPI_SHADER_USER_ACCUM_VS_0, 4, 0),
    set_each(SPI_SHADER_USER_ACCUM_LSHS_0, 4, 0),
    // Late allocation deadlocks beside scratch memory, or with too few compute units, whose number only the kernel knows.
    set(SPI_SHADER_LATE_ALLOC_VS, 0),
    set(GE_PC_ALLOC, NO_OVERSUBSCRIPTION),
    set(SPI_INTERP_CONTROL_0, FLAT_SHADE_ENA | PNT_SPRITE_ENA | POINT_AS_S_T_0_1),
    set(PA_SC_SHADER_CONTROL, 0),
    set(VGT_MULTI_PRIM_IB_RESET_INDX, u32::MAX),
    set(VGT_HOS_MAX_TESS_LEVEL, FLOAT_64),
    set(VGT_HOS_MIN_TESS_LEVEL, 0),
    set(VGT_TESS_DISTRIBUTION, TESSELLATION_SHARES),
    set(VGT_PRIMITIVEID_RESET, 0),
    set(VGT_DRAW_PAYLOAD_CNTL, 0),
    set(VGT_ESGS_RING_ITEMSIZE, 1),
    set(VGT_VTX_CNT_EN, 0),
    set(VGT_STRMOUT_CONFIG, 0),
    set(VGT_STRMOUT_BUFFER_CONFIG, 0),
    set(VGT_VERTEX_REUSE_BLOCK_CNTL, 14),
    set(GE_MIN_VTX_INDX, 0),
    set(GE_INDX_OFFSET, 0),
    set(GE_MAX_VTX_INDX, u32::MAX),
    set(VGT_INSTANCE_BASE_ID, 0),
    set(GE_STEREO_CNTL, 0),
    set(GE_USER_VGPR_EN, 0),
];

/// It has two shader engines.
const GFX1010: &[Setting] = &[set_each(COMPUTE_STATIC_THREAD_MGMT_SE2, 2, 0), set(VGT_REUSE_OFF, 0)];

/// It has four, and variable-rate shading, which stays off.
const GFX1030: &[Setting] =
    &[set_each(COMPUTE_STATIC_THREAD_MGMT_SE2, 2, u32::MAX), set(GE_VRS_RATE, 0), set(DB_VRS_OVERRIDE_CNTL, 0)];

/// What only a draw with a geometry shader depends on. The last three are as `CLEAR_STATE` would leave them.
const GEOMETRY: &[Setting] = &[
    set_units(SPI_SHADER_PGM_RSRC3_GS, CU_EN | WAVE_LIMIT),
    set_units(SPI_SHADER_PGM_RSRC4_GS, CU_EN),
    set_each(SPI_SHADER_USER_ACCUM_ESGS_0, 4, 0),
    set(VGT_GS_PER_ES, 256),
    set(VGT_ES_PER_GS, 128),
    set(VGT_GS_PER_VS, 2),
];

const fn length(settings: &[Setting]) -> usize {
    let (mut words, mut index) = (0, 0);
    while index < settings.len() {
        (words, index) = (words + 2 + settings[index].count as usize, index + 1);
    }
    words
}

const fn assemble<const N: usize>(mut settings: &[Setting]) -> [u32; N] {
    let (mut words, mut at) = ([0; N], 0);
    while let [Setting { register, count, index, value }, rest @ ..] = settings {
        [words[at], words[at + 1]] = setting(*register, *index, *count);
        let end = at + 2 + *count as usize;
        at += 2;
        while at < end {
            (words[at], at) = (*value, at + 1);
        }
        settings = rest;
    }
    words
}

pub fn write(target: Target, packets: &mut Packets) {
    packets.packet(opcode::CONTEXT_CONTROL, &[UPDATE_ENABLES; 2]);
    // The last draw may have used NGG, and the change from that to the legacy stages can hang the chip.
    packets.event(event::VGT_FLUSH);
    packets.raw(&const { assemble::<{ length(COMMON) }>(COMMON) });
    packets.raw(match target {
        Target::Gfx1010 => &const { assemble::<{ length(GFX1010) }>(GFX1010) },
        _ => &const { assemble::<{ length(GFX1030) }>(GFX1030) },
    });
}

/// It goes with the pipeline, so that other launches pay nothing for it.
pub fn write_geometry(packets: &mut Packets) {
    packets.raw(&const { assemble::<{ length(GEOMETRY) }>(GEOMETRY) });
}
