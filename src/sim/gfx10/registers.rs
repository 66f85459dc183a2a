//! The hardware registers that start a shader, by byte address, and the file that holds what a driver wrote to them.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

pub const SPI_SHADER_PGM_LO_PS: u32 = 0xb020;
pub const SPI_SHADER_PGM_RSRC1_PS: u32 = 0xb028;
pub const SPI_SHADER_USER_DATA_PS_0: u32 = 0xb030;
pub const SPI_SHADER_PGM_LO_VS: u32 = 0xb120;
pub const SPI_SHADER_PGM_RSRC1_VS: u32 = 0xb128;
pub const SPI_SHADER_USER_DATA_VS_0: u32 = 0xb130;
pub const SPI_SHADER_USER_DATA_ADDR_LO_GS: u32 = 0xb208;
pub const SPI_SHADER_PGM_RSRC1_GS: u32 = 0xb228;
pub const SPI_SHADER_USER_DATA_GS_0: u32 = 0xb230;
pub const SPI_SHADER_PGM_LO_ES: u32 = 0xb320;
pub const SPI_SHADER_USER_DATA_ADDR_LO_HS: u32 = 0xb408;
pub const SPI_SHADER_PGM_RSRC1_HS: u32 = 0xb428;
pub const SPI_SHADER_USER_DATA_HS_0: u32 = 0xb430;
pub const SPI_SHADER_PGM_LO_LS: u32 = 0xb520;
pub const COMPUTE_DISPATCH_INITIATOR: u32 = 0xb800;
pub const COMPUTE_NUM_THREAD_X: u32 = 0xb81c;
pub const COMPUTE_PGM_LO: u32 = 0xb830;
pub const COMPUTE_PGM_RSRC3: u32 = 0xb8a0;
pub const COMPUTE_PGM_RSRC1: u32 = 0xb848;
pub const COMPUTE_TMPRING_SIZE: u32 = 0xb860;
pub const COMPUTE_USER_DATA_0: u32 = 0xb900;
pub const CB_SHADER_MASK: u32 = 0x2823c;
pub const SPI_PS_INPUT_CNTL_0: u32 = 0x28644;
pub const SPI_VS_OUT_CONFIG: u32 = 0x286c4;
pub const SPI_PS_INPUT_ENA: u32 = 0x286cc;
pub const SPI_PS_INPUT_ADDR: u32 = 0x286d0;
pub const SPI_PS_IN_CONTROL: u32 = 0x286d8;
pub const SPI_BARYC_CNTL: u32 = 0x286e0;
pub const SPI_TMPRING_SIZE: u32 = 0x286e8;
pub const SPI_SHADER_POS_FORMAT: u32 = 0x2870c;
pub const SPI_SHADER_Z_FORMAT: u32 = 0x28710;
pub const SPI_SHADER_COL_FORMAT: u32 = 0x28714;
pub const DB_SHADER_CONTROL: u32 = 0x2880c;
pub const PA_CL_VS_OUT_CNTL: u32 = 0x2881c;
pub const VGT_GS_MODE: u32 = 0x28a40;
pub const VGT_GS_ONCHIP_CNTL: u32 = 0x28a44;
pub const VGT_GSVS_RING_OFFSET_1: u32 = 0x28a60;
pub const VGT_GS_OUT_PRIM_TYPE: u32 = 0x28a6c;
pub const VGT_PRIMITIVEID_EN: u32 = 0x28a84;
pub const VGT_ESGS_RING_ITEMSIZE: u32 = 0x28aac;
pub const VGT_GSVS_RING_ITEMSIZE: u32 = 0x28ab0;
pub const VGT_STRMOUT_BUFFER_SIZE_0: u32 = 0x28ad0;
pub const VGT_STRMOUT_VTX_STRIDE_0: u32 = 0x28ad4;
pub const VGT_GS_MAX_VERT_OUT: u32 = 0x28b38;
pub const VGT_SHADER_STAGES_EN: u32 = 0x28b54;
pub const VGT_LS_HS_CONFIG: u32 = 0x28b58;
pub const VGT_GS_VERT_ITEMSIZE: u32 = 0x28b5c;
pub const VGT_TF_PARAM: u32 = 0x28b6c;
pub const VGT_GS_INSTANCE_CNT: u32 = 0x28b90;
pub const VGT_STRMOUT_CONFIG: u32 = 0x28b94;
pub const VGT_STRMOUT_BUFFER_CONFIG: u32 = 0x28b98;
pub const VGT_GSVS_RING_SIZE: u32 = 0x30904;

/// The registers that a stage has a set of its own of. `PGM_HI` follows `PGM_LO`, and `RSRC2` follows `RSRC1`.
#[derive(Clone, Copy)]
pub struct StageRegisters {
    pub program: u32,
    pub resources: u32,
    pub user_data: u32,
    pub scratch_ring: u32,
    /// The register and bit that choose wave32.
    pub wave32: (u32, u32),
    /// Bits of RSRC1. Only stages that have workgroups have `WGP_MODE`.
    pub(super) mem_ordered: u32,
    pub(super) wgp_mode: Option<u32>,
    /// Where `LDS_SIZE` starts in RSRC2. It ends below bit 27.
    pub(super) lds_size: Option<u32>,
}

pub const COMPUTE: StageRegisters = StageRegisters {
    program: COMPUTE_PGM_LO,
    resources: COMPUTE_PGM_RSRC1,
    user_data: COMPUTE_USER_DATA_0,
    scratch_ring: COMPUTE_TMPRING_SIZE,
    wave32: (COMPUTE_DISPATCH_INITIATOR, 15),
    mem_ordered: 30,
    wgp_mode: Some(29),
    lds_size: Some(15),
};

/// Runs vertex shaders, tessellation evaluation shaders, and the copy shaders of geometry shaders.
pub const VS: StageRegisters = StageRegisters {
    program: SPI_SHADER_PGM_LO_VS,
    resources: SPI_SHADER_PGM_RSRC1_VS,
    user_data: SPI_SHADER_USER_DATA_VS_0,
    scratch_ring: SPI_TMPRING_SIZE,
    wave32: (VGT_SHADER_STAGES_EN, 23),
    mem_ordered: 27,
    wgp_mode: None,
    lds_size: None,
};

pub const PS: StageRegisters = StageRegisters {
    program: SPI_SHADER_PGM_LO_PS,
    resources: SPI_SHADER_PGM_RSRC1_PS,
    user_data: SPI_SHADER_USER_DATA_PS_0,
    scratch_ring: SPI_TMPRING_SIZE,
    wave32: (SPI_PS_IN_CONTROL, 15),
    mem_ordered: 25,
    wgp_mode: None,
    lds_size: None,
};

/// Runs a vertex shader and a tessellation control shader as one program.
pub const HS: StageRegisters = StageRegisters {
    program: SPI_SHADER_PGM_LO_LS,
    resources: SPI_SHADER_PGM_RSRC1_HS,
    user_data: SPI_SHADER_USER_DATA_HS_0,
    scratch_ring: SPI_TMPRING_SIZE,
    wave32: (VGT_SHADER_STAGES_EN, 21),
    mem_ordered: 24,
    wgp_mode: Some(26),
    lds_size: Some(18),
};

/// Runs a vertex or an evaluation shader and a geometry shader as one program.
pub const GS: StageRegisters = StageRegisters {
    program: SPI_SHADER_PGM_LO_ES,
    resources: SPI_SHADER_PGM_RSRC1_GS,
    user_data: SPI_SHADER_USER_DATA_GS_0,
    scratch_ring: SPI_TMPRING_SIZE,
    wave32: (VGT_SHADER_STAGES_EN, 22),
    mem_ordered: 25,
    wgp_mode: Some(27),
    lds_size: Some(19),
};

#[derive(Clone, Default)]
pub struct RegisterFile {
    values: BTreeMap<u32, u32>,
    /// For each register that has only been modified: the bits that are known.
    partial: BTreeMap<u32, u32>,
}

impl RegisterFile {
    pub fn write(&mut self, address: u32, value: u32) {
        self.values.insert(address, value);
        self.partial.remove(&address);
    }

    /// Writes the bits of `mask`. The others start as zero.
    pub fn write_masked(&mut self, address: u32, mask: u32, value: u32) {
        let register = self.values.entry(address).or_default();
        *register = *register & !mask | value & mask;
    }

    /// Writes the bits of `mask`. The others keep what they held, which may be unknown.
    pub fn modify(&mut self, address: u32, mask: u32, value: u32) {
        if self.get(address).is_none() {
            *self.partial.entry(address).or_default() |= mask;
        }
        self.write_masked(address, mask, value);
    }

    /// [`RegisterFile::require`], for the bits of `mask` alone.
    pub fn require_bits(&self, address: u32, mask: u32) -> Result<u32> {
        match self.partial.get(&address) {
            Some(known) if known & mask == mask => Ok(self.values[&address] & mask),
            _ => Ok(self.require(address)? & mask),
        }
    }

    pub fn program_address(&self, stage: StageRegisters) -> Result<u64> {
        Ok(u64::from(self.require(stage.program)?) << 8 | u64::from(self.require(stage.program + 4)?) << 40)
    }

    pub fn get(&self, address: u32) -> Option<u32> {
        self.values.get(&address).copied().filter(|_| !self.partial.contains_key(&address))
    }

    /// A register that the launch depends on, so that the last job's value must not be left in it.
    pub fn require(&self, address: u32) -> Result<u32> {
        self.get(address).with_context(|| format!("the launch state leaves register {address:#x} unset"))
    }

    /// Points a stage at its code.
    pub fn write_program_address(&mut self, stage: StageRegisters, address: u64) {
        self.write(stage.program, (address >> 8) as u32);
        self.write(stage.program + 4, (address >> 40) as u32 & 0xff);
    }
}
