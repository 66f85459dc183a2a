//! The bits that no shader decides. A register that we write is ours whole, but for the bits that [`left_to_others`]
//! gives; what neither a field nor a table here sets is zero. Tables have an entry for each generation, from a3xx to
//! a6xx, and the values are those of Mesa's drivers.

use super::super::chip::Chip;
use super::super::operand::NO_REGISTER;
use super::fields::{Field, NO_LOCATION, bit, bits, byte};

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
const CONSTANT_DEMOTION: Setting = on(0xab00, 0);
const ISAM_MODE_GL: Setting = is(bits(0xab00, 1, 2), 2);

pub const VERTEX: Settings = [
    &[
        on(0x22c4, 21),              // SP_VS_CTRL_REG0.SUPERTHREADMODE
        is(bits(0x2240, 18, 21), 2), // VFD_CONTROL_0.PACKETSIZE
        is(bits(0x2241, 0, 3), 1),   // VFD_CONTROL_1.MAXSTORAGE
        is(bits(0x227e, 0, 3), 15),  // VFD_VS_THREADING_THRESHOLD.REGID_THRESHOLD
        no_register(0x227e, 8),      // and its REGID_VTXCNT
    ],
    &[
        on(0x22c4, 21),               // SP_VS_CTRL_REG0.SUPERTHREADMODE
        on(0x23c5, 16),               // HLSQ_VS_CONTROL_REG.ENABLED
        is(bits(0x2200, 17, 19), 5),  // VFD_CONTROL_0, unnamed
        is(bits(0x2201, 0, 15), 129), // VFD_CONTROL_1.MAXSTORAGE
        no_register(0x2203, 8),       // VFD_CONTROL_3.REGID_VTXCNT
    ],
    &[
        on(0xe590, 1), // SP_VS_CTRL_REG0, unnamed
        // VFD_CONTROL_1 to 4: the primitive's id, and what tessellation preloads.
        no_register(0xe401, 16),
        no_register(0xe402, 0),
        no_register(0xe402, 8),
        no_register(0xe403, 0),
        no_register(0xe403, 8),
        no_register(0xe404, 0),
    ],
    &[
        CONSTANT_DEMOTION,
        ISAM_MODE_GL,
        on(0xa823, 8), // SP_VS_CONFIG.ENABLED
        on(0xb800, 8), // HLSQ_VS_CNTL.ENABLED
        on(0xa009, 0), // VFD_ADD_OFFSET.VERTEX: the vertex id includes its base, and the instance id does not
        // VFD_CONTROL_1 to 5: the ids of the primitive and the view, and what tessellation and geometry preload.
        no_register(0xa001, 16),
        no_register(0xa001, 24),
        no_register(0xa002, 0),
        no_register(0xa002, 8),
        no_register(0xa003, 0),
        no_register(0xa003, 8),
        no_register(0xa003, 16),
        no_register(0xa003, 24),
        no_register(0xa004, 0),
        no_register(0xa005, 0),
        no_register(0xa005, 8),
    ],
];

const FORMAT_8_UNORM: u8 = 44;
const SWAP_XYZW: u8 = 3;

/// Fetches one byte for every vertex, as attribute 0.
pub const DUMMY_FETCH: Settings = [
    &[
        is(bits(0x2266, 6, 11), FORMAT_8_UNORM),  // VFD_DECODE_INSTR.FORMAT
        is(bits(0x2266, 20, 23), SWAP_XYZW << 2), // its INT and SWAP
        is(bits(0x2266, 24, 28), 1),              // its SHIFTCNT
        is(byte(0x2246, 24), 1),                  // VFD_FETCH_INSTR_0.STEPRATE
    ],
    &[
        is(bits(0x228a, 6, 11), FORMAT_8_UNORM),  // VFD_DECODE_INSTR.FORMAT
        is(bits(0x228a, 20, 23), SWAP_XYZW << 2), // its INT and SWAP
        is(bits(0x228a, 24, 28), 1),              // its SHIFTCNT
        is(byte(0x220c, 0), 1),                   // VFD_FETCH_INSTR_2.SIZE
        is(byte(0x220d, 0), 1),                   // VFD_FETCH_INSTR_3.STEPRATE
    ],
    &[],
    &[],
];

pub const FRAGMENT: Settings = [
    &[
        on(0x22e0, 18),               // SP_FS_CTRL_REG0.INOUTREGOVERLAP
        on(0x22e0, 21),               // and its SUPERTHREADMODE
        is(bits(0x22e1, 24, 30), 63), // SP_FS_CTRL_REG1.HALFPRECVAROFFSET
        on(0x2200, 6),                // HLSQ_CONTROL_0_REG.FSSUPERTHREADENABLE
        on(0x2200, 9),                // its SPSHADERRESTART
        on(0x2200, 29),               // its SPCONSTFULLUPDATE
        on(0x2201, 8),                // HLSQ_CONTROL_1_REG.VSSUPERTHREADENABLE
        is(bits(0x2202, 26, 31), 31), // HLSQ_CONTROL_2_REG.PRIMALLOCTHRESHOLD
        on(0x2280, 12),               // VPC_ATTR.THRDASSIGN
        on(0x2280, 28),               // and its LMSIZE
    ],
    &[
        on(0x22e8, 18),               // SP_FS_CTRL_REG0.INOUTREGOVERLAP
        on(0x22e8, 21),               // and its SUPERTHREADMODE
        on(0x22e9, 31),               // SP_FS_CTRL_REG1, unnamed
        on(0x23c0, 6),                // HLSQ_CONTROL_0_REG.FSSUPERTHREADENABLE
        on(0x23c0, 9),                // its SPSHADERRESTART
        on(0x23c0, 27),               // its CONSTMODE
        on(0x23c0, 29),               // its SPCONSTFULLUPDATE
        on(0x23c1, 8),                // HLSQ_CONTROL_1_REG.VSSUPERTHREADENABLE
        is(bits(0x23c2, 26, 31), 63), // HLSQ_CONTROL_2_REG.PRIMALLOCTHRESHOLD
        on(0x23c6, 16),               // HLSQ_FS_CONTROL_REG.ENABLED
        on(0x2140, 12),               // VPC_ATTR.THRDASSIGN
        on(0x2140, 30),               // and an unnamed bit
        // HLSQ_CONTROL_3_REG and 4: the weights that have no enable.
        no_register(0x23c3, 24),
        no_register(0x23c4, 0),
        no_register(0x23c4, 8),
        no_register(0x23c4, 16),
    ],
    &[
        on(0xe5c0, 1),           // SP_FS_CTRL_REG0, unnamed
        on(0xe5c0, 18),          // likewise
        on(0xe784, 7),           // HLSQ_CONTROL_0_REG, unnamed
        on(0xe784, 11),          // likewise
        on(0xe280, 16),          // VPC_CNTL_0, unnamed
        no_register(0xe786, 24), // HLSQ_CONTROL_2_REG.CENTERRHW
        no_register(0xe5ca, 13), // SP_FS_OUTPUT_CNTL.SAMPLEMASK_REGID
        no_location(0xe2a0, 0),  // VPC_FS_PRIMITIVEID_CNTL
        no_location(0xe298, 0),  // VPC_GS_SIV_CNTL: the layer
        no_location(0xe298, 8),  // and the viewport
    ],
    &[
        CONSTANT_DEMOTION,
        ISAM_MODE_GL,
        on(0xa980, 24),          // SP_FS_CTRL_REG0.UNK24
        on(0xab04, 8),           // SP_FS_CONFIG.ENABLED
        on(0xbb10, 8),           // HLSQ_FS_CNTL.ENABLED
        no_register(0xb983, 24), // HLSQ_CONTROL_2_REG.CENTERRHW
        no_register(0xb986, 0),  // HLSQ_CONTROL_5_REG.LINELENGTHREGID
        no_register(0xb986, 8),  // and its FOVEATIONQUALITYREGID
        no_register(0xa98c, 24), // SP_FS_OUTPUT_CNTL0.STENCILREF_REGID
        no_location(0x9304, 24), // VPC_CNTL_0.VIEWIDLOC
    ],
];

pub const COMPUTE: Settings = [
    &[],
    &[
        on(0x2300, 21),              // SP_CS_CTRL_REG0.SUPERTHREADMODE
        is(bits(0x23c0, 5, 8), 0xd), // HLSQ_CONTROL_0_REG, unnamed
        on(0x23c0, 31),              // and its SINGLECONTEXT
        on(0x23ca, 16),              // HLSQ_CS_CONTROL_REG.ENABLED
        is(byte(0x23ca, 24), 1),     // and its INSTRLENGTH
        is(bits(0x23cd, 0, 1), 3),   // HLSQ_CL_NDRANGE_0.KERNELDIM
    ],
    &[
        on(0xe5f0, 1),             // SP_CS_CTRL_REG0, unnamed
        on(0xe784, 7),             // HLSQ_CONTROL_0_REG, unnamed
        on(0xe784, 11),            // likewise
        is(bits(0xe7b0, 0, 1), 3), // HLSQ_CS_NDRANGE_0.KERNELDIM
        no_register(0xe7b7, 8),    // HLSQ_CS_CNTL_0: the workgroup's size
        no_register(0xe7b7, 16),   // and its offset
        on(0xe7b8, 0),             // HLSQ_CS_CNTL_1, unnamed
    ],
    &[
        CONSTANT_DEMOTION,
        ISAM_MODE_GL,
        on(0xa9bb, 8),             // SP_CS_CONFIG.ENABLED
        on(0xb987, 8),             // HLSQ_CS_CNTL.ENABLED
        is(bits(0xb990, 0, 1), 3), // HLSQ_CS_NDRANGE_0.KERNELDIM
        no_register(0xb997, 8),    // HLSQ_CS_CNTL_0.WGSIZECONSTID
        no_register(0xb997, 16),   // and its WGOFFSETCONSTID
        no_register(0xb998, 0),    // HLSQ_CS_CNTL_1.LINEARLOCALIDREGID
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
    match (chip.generation, offset) {
        // The driver's: fixed-function state and formats.
        (3, 0x2040) => span(16, 22) | span(26, 28), // GRAS_CL_CLIP_CNTL
        (3, 0x20c1) => span(1, 2) | span(4, 13) | span(18, 31), // RB_RENDER_CONTROL
        (3, 0x2100) => span(1, 31),                 // RB_DEPTH_CONTROL
        (3, 0x21ec) | (4, 0x21c4) => span(5, 25),   // PC_PRIM_VTX_CNTL
        (3, 0x2266..0x2276) | (4, 0x228a..0x22aa) => ATTRIBUTE_FORMAT,
        (3, 0x22f0..0x22f4) => span(10, 11),     // SP_FS_MRT_REG
        (4, 0x22f1..0x22f9) => span(10, 18),     // likewise
        (4, 0x20a3) => span(7, 9),               // RB_RENDER_CONTROL2.MSAA_SAMPLES
        (4, 0x2100) | (5, 0xe146) => span(0, 3), // RB_FS_OUTPUT_CNTL.MRT
        (5, 0xe384) => span(8, 10),              // PC_PRIMITIVE_CNTL
        // The driver's: how two stages split the memories, and its allocation of private memory.
        (3, 0x2200) => span(27, 27),                         // HLSQ_CONTROL_0_REG.CONSTMODE
        (3, 0x2204 | 0x2205) => span(12, 20) | span(24, 31), // HLSQ_xS_CONTROL_REG
        (4, 0x23c5 | 0x23c6) => span(8, 14) | span(17, 31),  // likewise
        (3, 0x22c4 | 0x22e0) => span(1, 2) | span(24, 31),   // SP_xS_CTRL_REG0
        (5, 0xe5ae | 0xe5c5 | 0xe5f5) => span(8, 23),        // SP_xS_PVT_MEM_PARAM.HWSTACKOFFSET
        // The link's, and the other stage's.
        (3, 0x2280) | (4, 0x2140) => span(0, 9),   // VPC_ATTR
        (3, 0x2281) | (4, 0x2141) => span(16, 23), // VPC_PACK
        (5, 0xe29d) => span(0, 15),                // likewise
        (5, 0xe280) => span(0, 6),                 // VPC_CNTL_0
        (6, 0x9304) => span(8, 15),                // likewise
        (6, 0x9301) => span(0, 7),                 // VPC_VS_PACK
        _ => 0,
    }
}
