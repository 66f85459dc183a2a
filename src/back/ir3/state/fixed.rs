//! The bits that no shader decides. A register that we write is ours whole, but for the bits that [`left_to_others`]
//! gives; what neither a field nor a table here sets is zero. Tables have an entry for each generation, from a3xx to
//! a6xx, and the values are those of Mesa's drivers.

use super::super::chip::Chip;
use super::super::operand::NO_REGISTER;
use super::fields::{Field, NO_LOCATION, bit, bits, byte};
use super::registers::{a3xx, a4xx, a5xx, a6xx};

#[derive(Clone, Copy)]
pub struct Setting {
    pub field: Field,
    pub value: u8,
}

pub type Settings = [&'static [Setting]; 4];

const fn is(field: Field, value: u8) -> Setting {
    Setting { field, value }
}

const fn on(offset: u16, position: u8) -> Setting {
    is(bit(offset, position), 1)
}

/// Turns a preload or an output off. Zero would name r0.x.
const fn no_register(offset: u16, low: u8) -> Setting {
    is(byte(offset, low), NO_REGISTER as u8)
}

const fn no_location(offset: u16, low: u8) -> Setting {
    is(byte(offset, low), NO_LOCATION as u8)
}

/// `SP_MODE_CONTROL`: a half operand converts a 32-bit constant, and `isam` takes its coordinates as OpenGL does.
const CONSTANT_DEMOTION: Setting = on(a6xx::SP_MODE_CONTROL, 0);
const ISAM_MODE_GL: Setting = is(bits(a6xx::SP_MODE_CONTROL, 1, 2), 2);

pub const VERTEX: Settings = [
    &[
        on(a3xx::SP_VS_CTRL_REG0, 21),                        // SUPERTHREADMODE
        is(bits(a3xx::VFD_CONTROL_0, 18, 21), 2),             // PACKETSIZE
        is(bits(a3xx::VFD_CONTROL_1, 0, 3), 1),               // MAXSTORAGE
        is(bits(a3xx::VFD_VS_THREADING_THRESHOLD, 0, 3), 15), // REGID_THRESHOLD
        no_register(a3xx::VFD_VS_THREADING_THRESHOLD, 8),     // REGID_VTXCNT
    ],
    &[
        on(a4xx::SP_VS_CTRL_REG0, 21),             // SUPERTHREADMODE
        on(a4xx::HLSQ_VS_CONTROL_REG, 16),         // ENABLED
        is(bits(a4xx::VFD_CONTROL_0, 17, 19), 5),  // unnamed
        is(bits(a4xx::VFD_CONTROL_1, 0, 15), 129), // MAXSTORAGE
        no_register(a4xx::VFD_CONTROL_3, 8),       // REGID_VTXCNT
    ],
    &[
        on(a5xx::SP_VS_CTRL_REG0, 1), // unnamed
        // VFD_CONTROL_1 to 4: the primitive's id, and what tessellation preloads.
        no_register(a5xx::VFD_CONTROL_1, 16),
        no_register(a5xx::VFD_CONTROL_2, 0),
        no_register(a5xx::VFD_CONTROL_2, 8),
        no_register(a5xx::VFD_CONTROL_3, 0),
        no_register(a5xx::VFD_CONTROL_3, 8),
        no_register(a5xx::VFD_CONTROL_4, 0),
    ],
    &[
        CONSTANT_DEMOTION,
        ISAM_MODE_GL,
        on(a6xx::SP_VS_CONFIG, 8),            // ENABLED
        on(a6xx::HLSQ_VS_CNTL, 8),            // ENABLED
        on(a6xx::VFD_ADD_OFFSET, 0),          // VERTEX: the vertex id includes its base, and the instance id does not
        no_register(a6xx::VFD_CONTROL_1, 24), // REGID4VIEWID
    ],
];

/// For a control, an evaluation or a geometry shader, whose registers are those of a vertex shader, moved.
pub const LATER_STAGE: Settings = [&[], &[], &[], &[on(a6xx::SP_VS_CONFIG, 8), on(a6xx::HLSQ_VS_CNTL, 8)]]; // ENABLED

const FORMAT_8_UNORM: u8 = 44;
const SWAP_XYZW: u8 = 3;

/// Fetches one byte for every vertex, as attribute 0.
pub const DUMMY_FETCH: Settings = [
    &[
        is(bits(a3xx::VFD_DECODE_INSTR, 6, 11), FORMAT_8_UNORM), // FORMAT
        is(bits(a3xx::VFD_DECODE_INSTR, 20, 23), SWAP_XYZW << 2), // INT and SWAP
        is(bits(a3xx::VFD_DECODE_INSTR, 24, 28), 1),             // SHIFTCNT
        is(byte(a3xx::VFD_FETCH_INSTR_0, 24), 1),                // STEPRATE
    ],
    &[
        is(bits(a4xx::VFD_DECODE_INSTR, 6, 11), FORMAT_8_UNORM), // FORMAT
        is(bits(a4xx::VFD_DECODE_INSTR, 20, 23), SWAP_XYZW << 2), // INT and SWAP
        is(bits(a4xx::VFD_DECODE_INSTR, 24, 28), 1),             // SHIFTCNT
        is(byte(a4xx::VFD_FETCH_INSTR_2, 0), 1),                 // SIZE
        is(byte(a4xx::VFD_FETCH_INSTR_3, 0), 1),                 // STEPRATE
    ],
    &[],
    &[],
];

pub const FRAGMENT: Settings = [
    &[
        on(a3xx::SP_FS_CTRL_REG0, 18),                  // INOUTREGOVERLAP
        on(a3xx::SP_FS_CTRL_REG0, 21),                  // SUPERTHREADMODE
        is(bits(a3xx::SP_FS_CTRL_REG1, 24, 30), 63),    // HALFPRECVAROFFSET
        on(a3xx::HLSQ_CONTROL_0_REG, 6),                // FSSUPERTHREADENABLE
        on(a3xx::HLSQ_CONTROL_0_REG, 9),                // SPSHADERRESTART
        on(a3xx::HLSQ_CONTROL_0_REG, 29),               // SPCONSTFULLUPDATE
        on(a3xx::HLSQ_CONTROL_1_REG, 8),                // VSSUPERTHREADENABLE
        is(bits(a3xx::HLSQ_CONTROL_2_REG, 26, 31), 31), // PRIMALLOCTHRESHOLD
        on(a3xx::VPC_ATTR, 12),                         // THRDASSIGN
        on(a3xx::VPC_ATTR, 28),                         // LMSIZE
    ],
    &[
        on(a4xx::SP_FS_CTRL_REG0, 18),                  // INOUTREGOVERLAP
        on(a4xx::SP_FS_CTRL_REG0, 21),                  // SUPERTHREADMODE
        on(a4xx::SP_FS_CTRL_REG1, 31),                  // unnamed
        on(a4xx::HLSQ_CONTROL_0_REG, 6),                // FSSUPERTHREADENABLE
        on(a4xx::HLSQ_CONTROL_0_REG, 9),                // SPSHADERRESTART
        on(a4xx::HLSQ_CONTROL_0_REG, 27),               // CONSTMODE
        on(a4xx::HLSQ_CONTROL_0_REG, 29),               // SPCONSTFULLUPDATE
        on(a4xx::HLSQ_CONTROL_1_REG, 8),                // VSSUPERTHREADENABLE
        is(bits(a4xx::HLSQ_CONTROL_2_REG, 26, 31), 63), // PRIMALLOCTHRESHOLD
        on(a4xx::HLSQ_FS_CONTROL_REG, 16),              // ENABLED
        on(a4xx::VPC_ATTR, 12),                         // THRDASSIGN
        on(a4xx::VPC_ATTR, 30),                         // unnamed
        // HLSQ_CONTROL_3_REG and 4: the weights that have no enable.
        no_register(a4xx::HLSQ_CONTROL_3_REG, 24),
        no_register(a4xx::HLSQ_CONTROL_4_REG, 0),
        no_register(a4xx::HLSQ_CONTROL_4_REG, 8),
        no_register(a4xx::HLSQ_CONTROL_4_REG, 16),
    ],
    &[
        on(a5xx::SP_FS_CTRL_REG0, 1),              // unnamed
        on(a5xx::SP_FS_CTRL_REG0, 18),             // unnamed
        on(a5xx::HLSQ_CONTROL_0_REG, 7),           // unnamed
        on(a5xx::HLSQ_CONTROL_0_REG, 11),          // unnamed
        on(a5xx::VPC_CNTL_0, 16),                  // unnamed
        no_register(a5xx::HLSQ_CONTROL_2_REG, 24), // CENTERRHW
        no_register(a5xx::SP_FS_OUTPUT_CNTL, 13),  // SAMPLEMASK_REGID
        no_location(a5xx::VPC_FS_PRIMITIVEID_CNTL, 0),
        no_location(a5xx::VPC_GS_SIV_CNTL, 0), // the layer
        no_location(a5xx::VPC_GS_SIV_CNTL, 8), // and the viewport
    ],
    &[
        CONSTANT_DEMOTION,
        ISAM_MODE_GL,
        on(a6xx::SP_FS_CTRL_REG0, 24),             // UNK24
        on(a6xx::SP_FS_CONFIG, 8),                 // ENABLED
        on(a6xx::HLSQ_FS_CNTL, 8),                 // ENABLED
        no_register(a6xx::HLSQ_CONTROL_2_REG, 24), // CENTERRHW
        no_register(a6xx::HLSQ_CONTROL_5_REG, 0),  // LINELENGTHREGID
        no_register(a6xx::HLSQ_CONTROL_5_REG, 8),  // FOVEATIONQUALITYREGID
        no_location(a6xx::VPC_CNTL_0, 24),         // VIEWIDLOC
    ],
];

pub const COMPUTE: Settings = [
    &[],
    &[
        on(a4xx::SP_CS_CTRL_REG0, 21),                 // SUPERTHREADMODE
        is(bits(a4xx::HLSQ_CONTROL_0_REG, 5, 8), 0xd), // unnamed
        on(a4xx::HLSQ_CONTROL_0_REG, 31),              // SINGLECONTEXT
        on(a4xx::HLSQ_CS_CONTROL_REG, 16),             // ENABLED
        is(byte(a4xx::HLSQ_CS_CONTROL_REG, 24), 1),    // INSTRLENGTH
        is(bits(a4xx::HLSQ_CL_NDRANGE_0, 0, 1), 3),    // KERNELDIM
    ],
    &[
        on(a5xx::SP_CS_CTRL_REG0, 1),               // unnamed
        on(a5xx::HLSQ_CONTROL_0_REG, 7),            // unnamed
        on(a5xx::HLSQ_CONTROL_0_REG, 11),           // unnamed
        is(bits(a5xx::HLSQ_CS_NDRANGE_0, 0, 1), 3), // KERNELDIM
        no_register(a5xx::HLSQ_CS_CNTL_0, 8),       // the workgroup's size
        no_register(a5xx::HLSQ_CS_CNTL_0, 16),      // offset
        on(a5xx::HLSQ_CS_CNTL_1, 0),                // unnamed
    ],
    &[
        CONSTANT_DEMOTION,
        ISAM_MODE_GL,
        on(a6xx::SP_CS_CONFIG, 8),                  // ENABLED
        on(a6xx::HLSQ_CS_CNTL, 8),                  // ENABLED
        is(bits(a6xx::HLSQ_CS_NDRANGE_0, 0, 1), 3), // KERNELDIM
        no_register(a6xx::HLSQ_CS_CNTL_0, 8),       // WGSIZECONSTID
        no_register(a6xx::HLSQ_CS_CNTL_0, 16),      // WGOFFSETCONSTID
        no_register(a6xx::HLSQ_CS_CNTL_1, 0),       // LINEARLOCALIDREGID
    ],
];

const fn span(low: u8, high: u8) -> u32 {
    bits(0, low, high).mask()
}

/// The format of an attribute, in `VFD_DECODE_INSTR`.
const ATTRIBUTE_FORMAT: u32 = span(6, 11) | span(20, 28);

/// The bits of a register that a stage does not take as zero: the driver's, which `docs/ir3.md` lists, and those that
/// the link or the other stage sets.
pub fn left_to_others(chip: &Chip, offset: u32) -> u32 {
    let is_among = |first: u16, count: u32| offset.wrapping_sub(first.into()) < count;
    match (chip.generation, offset as u16) {
        // The driver's: fixed-function state and formats.
        (3, a3xx::GRAS_CL_CLIP_CNTL) => span(16, 22) | span(26, 28),
        (3, a3xx::RB_RENDER_CONTROL) => span(1, 2) | span(4, 13) | span(18, 31),
        (3, a3xx::RB_DEPTH_CONTROL) => span(1, 31),
        (3, a3xx::PC_PRIM_VTX_CNTL) | (4, a4xx::PC_PRIM_VTX_CNTL) => span(5, 25),
        (3, _) if is_among(a3xx::VFD_DECODE_INSTR, chip.attributes) => ATTRIBUTE_FORMAT,
        (4, _) if is_among(a4xx::VFD_DECODE_INSTR, chip.attributes) => ATTRIBUTE_FORMAT,
        (3, _) if is_among(a3xx::SP_FS_MRT_REG, chip.color_targets) => span(10, 11),
        (4, _) if is_among(a4xx::SP_FS_MRT_REG, chip.color_targets) => span(10, 18),
        (4, a4xx::RB_RENDER_CONTROL2) => span(7, 9), // MSAA_SAMPLES
        (4, a4xx::RB_FS_OUTPUT_REG) | (5, a5xx::RB_FS_OUTPUT_CNTL) => span(0, 3), // MRT
        (5, a5xx::PC_PRIMITIVE_CNTL) => span(8, 10),
        // The driver's: how two stages split the memories, and its allocation of private memory.
        (3, a3xx::HLSQ_CONTROL_0_REG) => span(27, 27), // CONSTMODE
        (3, a3xx::HLSQ_VS_CONTROL_REG | a3xx::HLSQ_FS_CONTROL_REG) => span(12, 20) | span(24, 31),
        (4, a4xx::HLSQ_VS_CONTROL_REG | a4xx::HLSQ_FS_CONTROL_REG) => span(8, 14) | span(17, 31),
        (3, a3xx::SP_VS_CTRL_REG0 | a3xx::SP_FS_CTRL_REG0) => span(1, 2) | span(24, 31),
        (5, a5xx::SP_VS_PVT_MEM_PARAM | a5xx::SP_FS_PVT_MEM_PARAM | a5xx::SP_CS_PVT_MEM_PARAM) => span(8, 23), // HWSTACKOFFSET
        // The link's, and the other stage's.
        (3, a3xx::VPC_ATTR) | (4, a4xx::VPC_ATTR) => span(0, 9),
        (3, a3xx::VPC_PACK) | (4, a4xx::VPC_PACK) => span(16, 23),
        (5, a5xx::VPC_PACK) => span(0, 15),
        (5, a5xx::VPC_CNTL_0) => span(0, 6),
        (6, a6xx::VPC_CNTL_0) => span(8, 15),
        (6, a6xx::VPC_VS_PACK | a6xx::VPC_DS_PACK | a6xx::VPC_GS_PACK) => span(0, 7),
        _ => 0,
    }
}
