//! The registers that a launch depends on though `launch` models nothing by them. Each must have been written, with a
//! value under which the shaders run as they are simulated.

use anyhow::{Context, Result, ensure};

use crate::sim::gfx10::Chip;
use crate::sim::gfx10::isa::{field, flag};
use crate::sim::gfx10::registers::*;

pub const CP_COHER_START_DELAY: u32 = 0x301ec;
pub const VGT_MULTI_PRIM_IB_RESET_INDX: u32 = 0x2840c;
pub const DB_EQAA: u32 = 0x28804;
pub const PA_CL_VRS_CNTL: u32 = 0x28848;
pub const PA_SC_MODE_CNTL_1: u32 = 0x28a4c;
pub const VGT_PRIMITIVE_TYPE: u32 = 0x30908;
pub const VGT_INDEX_TYPE: u32 = 0x3090c;
pub const GE_MULTI_PRIM_IB_RESET_EN: u32 = 0x3092c;
pub const VGT_TF_RING_SIZE: u32 = 0x30938;
pub const VGT_HS_OFFCHIP_PARAM: u32 = 0x3093c;
pub const VGT_TF_MEMORY_BASE: u32 = 0x30940;
pub const VGT_TF_MEMORY_BASE_HI: u32 = 0x30984;
pub const RING_REGISTERS: [u32; 5] =
    [VGT_GSVS_RING_SIZE, VGT_TF_RING_SIZE, VGT_HS_OFFCHIP_PARAM, VGT_TF_MEMORY_BASE, VGT_TF_MEMORY_BASE_HI];
const VGT_REUSE_OFF: u32 = 0x28ab4;
const GE_CNTL: u32 = 0x3096c;
const SPI_SHADER_PGM_RSRC3_VS: u32 = 0xb118;
const SPI_SHADER_LATE_ALLOC_VS: u32 = 0xb11c;

/// A name, the first of so many consecutive registers, and what each must satisfy.
type Need = (&'static str, u32, u32, fn(u32) -> bool);

const ANY: fn(u32) -> bool = |_| true;
const ZERO: fn(u32) -> bool = |value| value == 0;
const HAS_UNITS: fn(u32) -> bool = |value| field(value, 0, 16) != 0;

const DISPATCH: &[Need] = &[
    ("COMPUTE_RESOURCE_LIMITS", 0xb854, 1, ANY),
    ("COMPUTE_STATIC_THREAD_MGMT_SE0 and 1", 0xb858, 2, HAS_UNITS),
    ("COMPUTE_STATIC_THREAD_MGMT_SE2 and 3", 0xb864, 2, ANY),
    ("COMPUTE_USER_ACCUM", 0xb890, 4, ZERO),
    ("COMPUTE_PGM_RSRC3", COMPUTE_PGM_RSRC3, 1, ANY),
    ("COMPUTE_DISPATCH_TUNNEL", 0xb9f4, 1, ZERO),
];

const DRAW: &[Need] = &[
    ("SPI_SHADER_PGM_RSRC4_PS", 0xb004, 1, ANY),
    ("SPI_SHADER_PGM_RSRC3_PS", 0xb01c, 1, HAS_UNITS),
    ("SPI_SHADER_REQ_CTRL_PS", 0xb0c0, 1, ANY),
    ("SPI_SHADER_USER_ACCUM_PS", 0xb0c8, 4, ZERO),
    ("SPI_SHADER_PGM_RSRC4_VS", 0xb104, 1, ANY),
    ("SPI_SHADER_PGM_RSRC3_VS", SPI_SHADER_PGM_RSRC3_VS, 1, HAS_UNITS),
    ("SPI_SHADER_REQ_CTRL_VS", 0xb1c0, 1, ZERO),
    ("SPI_SHADER_USER_ACCUM_VS", 0xb1c8, 4, ZERO),
    // Flat shading on, and a point's coordinates as (s, t, 0, 1).
    ("SPI_INTERP_CONTROL_0", 0x286d4, 1, |value| field(value, 0, 14) == 0x86b),
    ("SPI_BARYC_CNTL", SPI_BARYC_CNTL, 1, ANY),
    ("VGT_GS_OUT_PRIM_TYPE", VGT_GS_OUT_PRIM_TYPE, 1, |value| value <= 2),
    ("VGT_PRIMITIVEID_EN", VGT_PRIMITIVEID_EN, 1, ANY),
    ("VGT_PRIMITIVEID_RESET", 0x28a8c, 1, ZERO),
    ("VGT_DRAW_PAYLOAD_CNTL", 0x28a98, 1, ZERO),
    ("VGT_ESGS_RING_ITEMSIZE", VGT_ESGS_RING_ITEMSIZE, 1, ANY),
    ("VGT_REUSE_OFF and VGT_VTX_CNT_EN", VGT_REUSE_OFF, 2, ANY),
    ("VGT_STRMOUT_CONFIG and VGT_STRMOUT_BUFFER_CONFIG", VGT_STRMOUT_CONFIG, 2, ANY),
    ("PA_SC_SHADER_CONTROL", 0x28c40, 1, ZERO),
    ("VGT_VERTEX_REUSE_BLOCK_CNTL", 0x28c58, 1, ANY),
    ("VGT_INDEX_TYPE", VGT_INDEX_TYPE, 1, |value| value <= 1),
    ("GE_MIN_VTX_INDX and GE_INDX_OFFSET", 0x30924, 2, ZERO),
    ("GE_MAX_VTX_INDX", 0x30964, 1, |value| value == u32::MAX),
    ("VGT_INSTANCE_BASE_ID", 0x30968, 1, ZERO),
    ("GE_CNTL", GE_CNTL, 1, |value| field(value, 0, 9) != 0),
    ("GE_STEREO_CNTL", 0x3097c, 1, ZERO),
    ("GE_PC_ALLOC", 0x30980, 1, ANY),
    ("GE_USER_VGPR_EN", 0x30988, 1, ZERO),
];

const VARIABLE_RATE: &[Need] = &[
    ("DB_VRS_OVERRIDE_CNTL", 0x28064, 1, ZERO),
    ("PA_CL_VRS_CNTL", PA_CL_VRS_CNTL, 1, |value| field(value, 0, 9) == 0),
    ("GE_VRS_RATE", 0x3098c, 1, ZERO),
];

const TESSELLATION: &[Need] = &[
    ("SPI_SHADER_PGM_RSRC4_HS", 0xb404, 1, ANY),
    ("SPI_SHADER_PGM_RSRC3_HS", 0xb41c, 1, |value| value >> 16 != 0),
    ("SPI_SHADER_USER_ACCUM_LSHS", 0xb4c8, 4, ZERO),
    ("VGT_HOS_MAX_TESS_LEVEL", 0x28a18, 1, |value| f32::from_bits(value) == 64.0),
    ("VGT_HOS_MIN_TESS_LEVEL", 0x28a1c, 1, ZERO),
    ("VGT_GS_ONCHIP_CNTL", VGT_GS_ONCHIP_CNTL, 1, |value| value != 0),
    ("VGT_TESS_DISTRIBUTION", 0x28b50, 1, ANY),
];

/// Scenario A only passes the primitive's id.
const NO_GEOMETRY: &[Need] = &[("VGT_GS_MODE", VGT_GS_MODE, 1, |value| field(value, 0, 3) <= 1)];

const GEOMETRY: &[Need] = &[
    ("SPI_SHADER_PGM_RSRC4_GS", 0xb204, 1, ANY),
    ("SPI_SHADER_PGM_RSRC3_GS", 0xb21c, 1, HAS_UNITS),
    ("SPI_SHADER_USER_ACCUM_ESGS", 0xb2c8, 4, ZERO),
    // Scenario G, with the earlier stage's vertices on the chip.
    ("VGT_GS_MODE", VGT_GS_MODE, 1, |value| (field(value, 0, 3), field(value, 21, 2)) == (3, 1)),
    ("VGT_GS_PER_ES, VGT_ES_PER_GS and VGT_GS_PER_VS", 0x28a54, 3, |value| value != 0),
    ("VGT_PRIMITIVEID_EN", VGT_PRIMITIVEID_EN, 1, ZERO),
];

fn check(registers: &RegisterFile, needs: &[Need]) -> Result<()> {
    for &(name, first, count, is_sound) in needs {
        for register in (first..).step_by(4).take(count as usize) {
            let value = registers.require(register).context(name)?;
            ensure!(is_sound(value), "{name} cannot be {value:#x}");
        }
    }
    Ok(())
}

/// The firmware keeps its own copy of some registers, or combines the value with the kernel's, if the packet says so.
pub fn check_index(register: u32, index: u32) -> Result<()> {
    let needed = match register {
        VGT_PRIMITIVE_TYPE => 1,
        VGT_INDEX_TYPE | VGT_LS_HS_CONFIG => 2,
        SPI_SHADER_PGM_RSRC3_VS => 3,
        _ => index,
    };
    ensure!(index == needed, "register {register:#x} must be written with index {needed}");
    Ok(())
}

pub fn check_dispatch(registers: &RegisterFile, starts_at_zero: bool) -> Result<()> {
    check(registers, DISPATCH)?;
    check(registers, if starts_at_zero { &[] } else { &[("COMPUTE_START", 0xb810, 3, ZERO)] })
}

pub fn check_draw(registers: &RegisterFile, chip: Chip, is_tessellated: bool, has_geometry: bool) -> Result<()> {
    check(registers, DRAW)?;
    check(registers, if has_geometry { GEOMETRY } else { NO_GEOMETRY })?;
    check(registers, if chip == Chip::Gfx1030 { VARIABLE_RATE } else { &[] })?;
    if is_tessellated {
        check(registers, TESSELLATION)?;
        let (group, patches) =
            (field(registers.require(GE_CNTL)?, 0, 9), field(registers.require(VGT_LS_HS_CONFIG)?, 0, 8));
        ensure!(group.is_multiple_of(patches), "GE_CNTL.PRIM_GRP_SIZE must be a multiple of the patches in a group");
        let hangs = has_geometry && chip == Chip::Gfx1030 && !flag(registers.require(VGT_REUSE_OFF)?, 0);
        ensure!(!hangs, "hazard: gfx1030 cannot reuse vertices between the tessellator and a geometry shader");
    }
    let reserved_units = if chip == Chip::Gfx1010 { 0b1100 } else { 0b0010 };
    let may_wait = !flag(registers.require(VS.resources + 4)?, 0)
        && registers.require(SPI_SHADER_PGM_RSRC3_VS)? & reserved_units == 0;
    let allocates_late = registers.require(SPI_SHADER_LATE_ALLOC_VS)? != 0;
    ensure!(may_wait || !allocates_late, "hazard: late allocation deadlocks with scratch, or on every compute unit");
    Ok(())
}
