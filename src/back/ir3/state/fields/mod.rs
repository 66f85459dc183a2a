//! Where each generation keeps a shader's launch state. A row has an entry for each generation, from a3xx to a6xx.

pub mod compute;
pub mod fragment;
pub mod linked;
pub mod stages;
pub mod vertex;

use super::super::survey::Preload;
use super::fixed::{self, Settings};
use super::registers::{a3xx, a4xx, a5xx, a6xx};

pub const NO_LOCATION: u32 = 0xff;

/// Some bits of a register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Field {
    pub offset: u16,
    pub low: u8,
    /// Zero if the chip lacks it.
    pub width: u8,
}

impl Field {
    pub const fn mask(self) -> u32 {
        u32::MAX.unbounded_shr(32 - self.width as u32) << (self.low % 32)
    }
    /// Entry `index` of an array that starts here, and has one every `stride` bits.
    pub const fn nth(self, index: u32, stride: u32) -> Self {
        let bit = index * stride;
        Self { offset: self.offset + (bit / 32) as u16, low: self.low + (bit % 32) as u8, ..self }
    }
}

pub const fn bits(offset: u16, low: u8, high: u8) -> Field {
    Field { offset, low, width: high + 1 - low }
}

pub const fn bit(offset: u16, position: u8) -> Field {
    bits(offset, position, position)
}

pub const fn byte(offset: u16, low: u8) -> Field {
    bits(offset, low, low + 7)
}

const fn word(offset: u16) -> Field {
    bits(offset, 0, 31)
}

const NO: Field = Field { offset: 0, low: 0, width: 0 };

pub type Row = [Field; 4];

const fn a3xx(field: Field) -> Row {
    [field, NO, NO, NO]
}

const fn a4xx(field: Field) -> Row {
    [NO, field, NO, NO]
}

const fn a5xx(field: Field) -> Row {
    [NO, NO, field, NO]
}

const fn a6xx(field: Field) -> Row {
    [NO, NO, NO, field]
}

/// What every stage has.
pub struct StageFields {
    pub half_footprint: Row,
    pub full_footprint: Row,
    pub merged: Row,
    /// In pairs of entries.
    pub branch_stack: Row,
    pub double_wave: [Row; 2],
    pub code_length: [Row; 2],
    /// The code runs from the instruction buffer.
    pub is_preloaded: Row,
    pub constant_length: [Row; 2],
    pub last_constant: Row,
    pub private_size: Row,
    pub storage_enable: Row,
    /// Of textures, samplers and storage descriptors.
    pub slot_counts: [Row; 3],
    /// A bit for each of those kinds, and for uniform buffers, that is reached through sets.
    pub bindless_tables: Row,
    /// The two registers that take the address of the first set.
    pub set_addresses: [u16; 2],
    /// The registers that take the two addresses.
    pub code_address: [u16; 4],
    pub private_address: [u16; 4],
    pub fixed: Settings,
}

/// `SP_xS_CTRL_REG0`, and on a6xx `SP_xS_CONFIG`, have one layout in all stages.
const fn stage([a3xx, a4xx, a5xx, control]: [u16; 4], config: u16) -> StageFields {
    StageFields {
        half_footprint: [bits(a3xx, 4, 9), bits(a4xx, 4, 9), bits(a5xx, 4, 9), bits(control, 1, 6)],
        full_footprint: [bits(a3xx, 10, 15), bits(a4xx, 10, 15), bits(a5xx, 10, 15), bits(control, 7, 12)],
        merged: a6xx(bit(control, 31)),
        branch_stack: [NO, NO, bits(a5xx, 25, 31), bits(control, 14, 19)],
        double_wave: [[bit(a3xx, 20), bit(a4xx, 20), bit(a5xx, 3), bit(control, 20)], [NO; 4]],
        code_length: [[NO; 4]; 2],
        is_preloaded: [NO, NO, bit(a5xx, 2), NO],
        constant_length: [[NO; 4]; 2],
        last_constant: [NO; 4],
        private_size: [NO; 4],
        storage_enable: [NO; 4],
        slot_counts: [a6xx(byte(config, 9)), a6xx(bits(config, 17, 21)), a6xx(bits(config, 22, 28))],
        bindless_tables: a6xx(bits(config, 0, 3)),
        set_addresses: [a6xx::SP_BINDLESS_BASE, a6xx::HLSQ_BINDLESS_BASE],
        code_address: [0; 4],
        private_address: [0; 4],
        fixed: [&[]; 4],
    }
}

pub static VERTEX: StageFields = StageFields {
    merged: a6xx(bit(a6xx::SP_VS_CTRL_REG0, 20)),
    double_wave: [
        [bit(a3xx::SP_VS_CTRL_REG0, 20), bit(a4xx::SP_VS_CTRL_REG0, 20), bit(a5xx::SP_VS_CTRL_REG0, 3), NO],
        [NO; 4],
    ],
    code_length: [
        [
            word(a3xx::SP_VS_LENGTH_REG),
            word(a4xx::SP_VS_LENGTH_REG),
            word(a5xx::HLSQ_VS_INSTRLEN),
            bits(a6xx::SP_VS_INSTRLEN, 0, 27),
        ],
        a5xx(bits(a5xx::HLSQ_VS_CNTL, 1, 31)),
    ],
    constant_length: [
        [
            bits(a3xx::HLSQ_VS_CONTROL_REG, 0, 9),
            byte(a4xx::HLSQ_VS_CONTROL_REG, 0),
            word(a5xx::HLSQ_VS_CONSTLEN),
            byte(a6xx::HLSQ_VS_CNTL, 0),
        ],
        [bits(a3xx::SP_VS_CTRL_REG1, 0, 9), byte(a4xx::SP_VS_CTRL_REG1, 0), NO, NO],
    ],
    last_constant: a3xx(bits(a3xx::SP_VS_CTRL_REG1, 10, 19)),
    fixed: fixed::VERTEX,
    private_size: [NO, NO, byte(a5xx::SP_VS_PVT_MEM_PARAM, 0), byte(a6xx::SP_VS_PVT_MEM_PARAM, 0)],
    storage_enable: [NO, bit(a4xx::HLSQ_VS_CONTROL_REG, 15), bit(a5xx::HLSQ_VS_CNTL, 0), NO],
    code_address: [a3xx::SP_VS_OBJ_START_REG, a4xx::SP_VS_OBJ_START, a5xx::SP_VS_OBJ_START_LO, a6xx::SP_VS_OBJ_START],
    private_address: [0, 0, a5xx::SP_VS_PVT_MEM_ADDR, a6xx::SP_VS_PVT_MEM_ADDR],
    ..stage(
        [a3xx::SP_VS_CTRL_REG0, a4xx::SP_VS_CTRL_REG0, a5xx::SP_VS_CTRL_REG0, a6xx::SP_VS_CTRL_REG0],
        a6xx::SP_VS_CONFIG,
    )
};

pub static FRAGMENT: StageFields = {
    let common = stage(
        [a3xx::SP_FS_CTRL_REG0, a4xx::SP_FS_CTRL_REG0, a5xx::SP_FS_CTRL_REG0, a6xx::SP_FS_CTRL_REG0],
        a6xx::SP_FS_CONFIG,
    );
    StageFields {
        double_wave: [
            common.double_wave[0],
            [
                bit(a3xx::HLSQ_CONTROL_0_REG, 4),
                bit(a4xx::HLSQ_CONTROL_0_REG, 4),
                bit(a5xx::HLSQ_CONTROL_0_REG, 0),
                bit(a6xx::HLSQ_FS_CNTL_0, 0),
            ],
        ],
        code_length: [
            [
                word(a3xx::SP_FS_LENGTH_REG),
                word(a4xx::SP_FS_LENGTH_REG),
                word(a5xx::HLSQ_FS_INSTRLEN),
                bits(a6xx::SP_FS_INSTRLEN, 0, 27),
            ],
            a5xx(bits(a5xx::HLSQ_FS_CNTL, 1, 31)),
        ],
        constant_length: [
            [
                bits(a3xx::HLSQ_FS_CONTROL_REG, 0, 9),
                byte(a4xx::HLSQ_FS_CONTROL_REG, 0),
                word(a5xx::HLSQ_FS_CONSTLEN),
                byte(a6xx::HLSQ_FS_CNTL, 0),
            ],
            [bits(a3xx::SP_FS_CTRL_REG1, 0, 9), byte(a4xx::SP_FS_CTRL_REG1, 0), NO, NO],
        ],
        last_constant: a3xx(bits(a3xx::SP_FS_CTRL_REG1, 10, 19)),
        fixed: fixed::FRAGMENT,
        private_size: [NO, NO, byte(a5xx::SP_FS_PVT_MEM_PARAM, 0), byte(a6xx::SP_FS_PVT_MEM_PARAM, 0)],
        storage_enable: [NO, bit(a4xx::HLSQ_FS_CONTROL_REG, 15), bit(a5xx::HLSQ_FS_CNTL, 0), NO],
        code_address: [
            a3xx::SP_FS_OBJ_START_REG,
            a4xx::SP_FS_OBJ_START,
            a5xx::SP_FS_OBJ_START_LO,
            a6xx::SP_FS_OBJ_START,
        ],
        private_address: [0, 0, a5xx::SP_FS_PVT_MEM_ADDR, a6xx::SP_FS_PVT_MEM_ADDR],
        ..common
    }
};

/// An a3xx has no compute stage.
pub static COMPUTE: StageFields = {
    let common = stage([0, a4xx::SP_CS_CTRL_REG0, a5xx::SP_CS_CTRL_REG0, a6xx::SP_CS_CTRL_REG0], a6xx::SP_CS_CONFIG);
    StageFields {
        double_wave: [common.double_wave[0], [NO, NO, bit(a5xx::HLSQ_CONTROL_0_REG, 2), bit(a6xx::HLSQ_CS_CNTL_1, 9)]],
        code_length: [
            [NO, word(a4xx::SP_CS_LENGTH_REG), word(a5xx::HLSQ_CS_INSTRLEN), bits(a6xx::SP_CS_INSTRLEN, 0, 27)],
            a5xx(bits(a5xx::HLSQ_CS_CNTL, 1, 31)),
        ],
        constant_length: [
            [NO, byte(a4xx::HLSQ_CS_CONTROL_REG, 0), word(a5xx::HLSQ_CS_CONSTLEN), byte(a6xx::HLSQ_CS_CNTL, 0)],
            [NO; 4],
        ],
        fixed: fixed::COMPUTE,
        set_addresses: [a6xx::SP_CS_BINDLESS_BASE, a6xx::HLSQ_CS_BINDLESS_BASE],
        private_size: [NO, NO, byte(a5xx::SP_CS_PVT_MEM_PARAM, 0), byte(a6xx::SP_CS_PVT_MEM_PARAM, 0)],
        storage_enable: [NO, bit(a4xx::HLSQ_CS_CONTROL_REG, 15), bit(a5xx::HLSQ_CS_CNTL, 0), NO],
        code_address: [0, a4xx::SP_CS_OBJ_START, a5xx::SP_CS_OBJ_START_LO, a6xx::SP_CS_OBJ_START],
        private_address: [0, 0, a5xx::SP_CS_PVT_MEM_ADDR, a6xx::SP_CS_PVT_MEM_ADDR],
        ..common
    }
};

/// The register number of each [`Preload`] from the first pair of weights on, in its order.
pub static PRELOADS: [Row; Preload::ALL.len() - Preload::PerspectivePixel as usize] = [
    [
        byte(a3xx::HLSQ_CONTROL_3_REG, 0),
        byte(a4xx::HLSQ_CONTROL_3_REG, 0),
        byte(a5xx::HLSQ_CONTROL_3_REG, 0),
        byte(a6xx::HLSQ_CONTROL_3_REG, 0),
    ],
    [
        byte(a3xx::HLSQ_CONTROL_3_REG, 8),
        byte(a4xx::HLSQ_CONTROL_3_REG, 8),
        byte(a5xx::HLSQ_CONTROL_3_REG, 8),
        byte(a6xx::HLSQ_CONTROL_3_REG, 8),
    ],
    [
        byte(a3xx::HLSQ_CONTROL_3_REG, 16),
        byte(a4xx::HLSQ_CONTROL_3_REG, 16),
        byte(a5xx::HLSQ_CONTROL_3_REG, 16),
        byte(a6xx::HLSQ_CONTROL_3_REG, 16),
    ],
    [byte(a3xx::HLSQ_CONTROL_3_REG, 24), NO, byte(a5xx::HLSQ_CONTROL_3_REG, 24), byte(a6xx::HLSQ_CONTROL_3_REG, 24)],
    [NO, NO, byte(a5xx::HLSQ_CONTROL_4_REG, 0), byte(a6xx::HLSQ_CONTROL_4_REG, 0)],
    [NO, NO, byte(a5xx::HLSQ_CONTROL_4_REG, 8), byte(a6xx::HLSQ_CONTROL_4_REG, 8)],
    [
        byte(a3xx::HLSQ_CONTROL_1_REG, 16),
        byte(a4xx::HLSQ_CONTROL_1_REG, 16),
        byte(a5xx::HLSQ_CONTROL_4_REG, 16),
        byte(a6xx::HLSQ_CONTROL_4_REG, 16),
    ],
    [
        byte(a3xx::HLSQ_CONTROL_1_REG, 24),
        byte(a4xx::HLSQ_CONTROL_1_REG, 24),
        byte(a5xx::HLSQ_CONTROL_4_REG, 24),
        byte(a6xx::HLSQ_CONTROL_4_REG, 24),
    ],
    [
        byte(a3xx::HLSQ_CONTROL_2_REG, 2),
        byte(a4xx::HLSQ_CONTROL_2_REG, 2),
        byte(a5xx::HLSQ_CONTROL_2_REG, 0),
        byte(a6xx::HLSQ_CONTROL_2_REG, 0),
    ],
    [NO, byte(a4xx::HLSQ_CONTROL_2_REG, 10), byte(a5xx::HLSQ_CONTROL_2_REG, 8), byte(a6xx::HLSQ_CONTROL_2_REG, 8)],
    [NO, byte(a4xx::HLSQ_CONTROL_2_REG, 18), byte(a5xx::HLSQ_CONTROL_2_REG, 16), byte(a6xx::HLSQ_CONTROL_2_REG, 16)],
    [
        byte(a3xx::VFD_CONTROL_1, 16),
        byte(a4xx::VFD_CONTROL_1, 16),
        byte(a5xx::VFD_CONTROL_1, 0),
        byte(a6xx::VFD_CONTROL_1, 0),
    ],
    [
        byte(a3xx::VFD_CONTROL_1, 24),
        byte(a4xx::VFD_CONTROL_1, 24),
        byte(a5xx::VFD_CONTROL_1, 8),
        byte(a6xx::VFD_CONTROL_1, 8),
    ],
    // An a4xx puts the workgroup id among the constants.
    [NO, byte(a4xx::HLSQ_CL_CONTROL_0, 24), byte(a5xx::HLSQ_CS_CNTL_0, 24), byte(a6xx::HLSQ_CS_CNTL_0, 24)],
    [NO, NO, byte(a5xx::HLSQ_CS_CNTL_0, 0), byte(a6xx::HLSQ_CS_CNTL_0, 0)],
];
