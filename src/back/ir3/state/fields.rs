//! Where each generation keeps a shader's launch state. A row has an entry for each generation, from a3xx to a6xx;
//! the names are those of Mesa's register database.

use super::super::survey::Preload;
use super::fixed::{self, Settings};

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
        code_address: [0; 4],
        private_address: [0; 4],
        fixed: [&[]; 4],
    }
}

pub static VERTEX: StageFields = StageFields {
    merged: a6xx(bit(0xa800, 20)),
    double_wave: [[bit(0x22c4, 20), bit(0x22c4, 20), bit(0xe590, 3), NO], [NO; 4]],
    code_length: [[word(0x22df), word(0x22e5), word(0xe7c4), bits(0xa824, 0, 27)], a5xx(bits(0xe791, 1, 31))],
    constant_length: [
        [bits(0x2204, 0, 9), byte(0x23c5, 0), word(0xe7c3), byte(0xb800, 0)],
        [bits(0x22c5, 0, 9), byte(0x22c5, 0), NO, NO],
    ],
    last_constant: a3xx(bits(0x22c5, 10, 19)),
    fixed: fixed::VERTEX,
    private_size: [NO, NO, byte(0xe5ae, 0), byte(0xa81e, 0)],
    storage_enable: [NO, bit(0x23c5, 15), bit(0xe791, 0), NO],
    code_address: [0x22d5, 0x22e1, 0xe5ac, 0xa81c],
    private_address: [0, 0, 0xe5af, 0xa81f],
    ..stage([0x22c4, 0x22c4, 0xe590, 0xa800], 0xa823)
};

pub static FRAGMENT: StageFields = {
    let common = stage([0x22e0, 0x22e8, 0xe5c0, 0xa980], 0xab04);
    StageFields {
        double_wave: [common.double_wave[0], [bit(0x2200, 4), bit(0x23c0, 4), bit(0xe784, 0), bit(0xb980, 0)]],
        code_length: [[word(0x22ff), word(0x22ef), word(0xe7d8), bits(0xab05, 0, 27)], a5xx(bits(0xe792, 1, 31))],
        constant_length: [
            [bits(0x2205, 0, 9), byte(0x23c6, 0), word(0xe7d7), byte(0xbb10, 0)],
            [bits(0x22e1, 0, 9), byte(0x22e9, 0), NO, NO],
        ],
        last_constant: a3xx(bits(0x22e1, 10, 19)),
        fixed: fixed::FRAGMENT,
        private_size: [NO, NO, byte(0xe5c5, 0), byte(0xa985, 0)],
        storage_enable: [NO, bit(0x23c6, 15), bit(0xe792, 0), NO],
        code_address: [0x22e3, 0x22eb, 0xe5c3, 0xa983],
        private_address: [0, 0, 0xe5c6, 0xa986],
        ..common
    }
};

/// An a3xx has no compute stage.
pub static COMPUTE: StageFields = {
    let common = stage([0, 0x2300, 0xe5f0, 0xa9b0], 0xa9bb);
    StageFields {
        double_wave: [common.double_wave[0], [NO, NO, bit(0xe784, 2), bit(0xb998, 9)]],
        code_length: [[NO, word(0x2306), word(0xe7dd), bits(0xa9bc, 0, 27)], a5xx(bits(0xe796, 1, 31))],
        constant_length: [[NO, byte(0x23ca, 0), word(0xe7dc), byte(0xb987, 0)], [NO; 4]],
        fixed: fixed::COMPUTE,
        private_size: [NO, NO, byte(0xe5f5, 0), byte(0xa9b6, 0)],
        storage_enable: [NO, bit(0x23ca, 15), bit(0xe796, 0), NO],
        code_address: [0, 0x2302, 0xe5f3, 0xa9b4],
        private_address: [0, 0, 0xe5f6, 0xa9b7],
        ..common
    }
};

/// The register number of each [`Preload`], in its order.
pub static PRELOADS: [Row; Preload::ALL.len()] = [
    // HLSQ_CONTROL_3_REG and HLSQ_CONTROL_4_REG.
    [byte(0x2203, 0), byte(0x23c3, 0), byte(0xe787, 0), byte(0xb984, 0)],
    [byte(0x2203, 8), byte(0x23c3, 8), byte(0xe787, 8), byte(0xb984, 8)],
    [byte(0x2203, 16), byte(0x23c3, 16), byte(0xe787, 16), byte(0xb984, 16)],
    [byte(0x2203, 24), NO, byte(0xe787, 24), byte(0xb984, 24)],
    [NO, NO, byte(0xe788, 0), byte(0xb985, 0)],
    [NO, NO, byte(0xe788, 8), byte(0xb985, 8)],
    [byte(0x2201, 16), byte(0x23c1, 16), byte(0xe788, 16), byte(0xb985, 16)],
    [byte(0x2201, 24), byte(0x23c1, 24), byte(0xe788, 24), byte(0xb985, 24)],
    // HLSQ_CONTROL_2_REG.
    [byte(0x2202, 2), byte(0x23c2, 2), byte(0xe786, 0), byte(0xb983, 0)],
    [NO, byte(0x23c2, 10), byte(0xe786, 8), byte(0xb983, 8)],
    [NO, byte(0x23c2, 18), byte(0xe786, 16), byte(0xb983, 16)],
    // VFD_CONTROL_1.
    [byte(0x2241, 16), byte(0x2201, 16), byte(0xe401, 0), byte(0xa001, 0)],
    [byte(0x2241, 24), byte(0x2201, 24), byte(0xe401, 8), byte(0xa001, 8)],
    // HLSQ_CS_CNTL_0. An a4xx puts the workgroup id among the constants.
    [NO, byte(0x23d4, 24), byte(0xe7b7, 24), byte(0xb997, 24)],
    [NO, NO, byte(0xe7b7, 0), byte(0xb997, 0)],
];

pub mod vertex {
    use super::*;

    /// `VFD_CONTROL_0`: the decodes, the fetches, and the words that they give.
    pub const ATTRIBUTE_COUNTS: [Row; 2] = [
        [bits(0x2240, 22, 26), bits(0x2200, 20, 25), bits(0xe400, 0, 5), bits(0xa000, 8, 13)],
        [bits(0x2240, 27, 31), bits(0x2200, 26, 31), NO, bits(0xa000, 0, 5)],
    ];
    pub const ATTRIBUTE_WORDS: Row = [bits(0x2240, 0, 17), byte(0x2200, 0), NO, NO];
    /// `SP_VS_CTRL_REG1.INITIALOUTSTANDING`, which counts the ids too.
    pub const INPUT_WORDS: Row = [bits(0x22c5, 24, 30), bits(0x22c5, 24, 30), NO, NO];
    pub const ATTRIBUTE_MASK: Row = [bits(0x2266, 0, 3), bits(0x228a, 0, 3), bits(0xe4ca, 0, 3), bits(0xa0d0, 0, 3)];
    pub const ATTRIBUTE_REGISTER: Row = [byte(0x2266, 12), byte(0x228a, 12), byte(0xe4ca, 4), byte(0xa0d0, 4)];
    /// `CONSTFILL` and `LASTCOMPVALID`.
    pub const ATTRIBUTE_FILLS: [Row; 2] =
        [[bit(0x2266, 4), bit(0x228a, 4), NO, NO], [bit(0x2266, 29), bit(0x228a, 29), NO, NO]];
    /// `SWITCHNEXT`: an attribute or an id follows.
    pub const ATTRIBUTE_HAS_NEXT: Row = [bit(0x2266, 30), bit(0x228a, 30), NO, NO];
    pub const FIRST_FETCH_HAS_NEXT: Row = [bit(0x2246, 17), bit(0x220a, 19), NO, NO];
    pub const FIRST_FETCH_ADDRESS: [u16; 4] = [0x2247, 0x220b, 0, 0];
    pub const LINK_COUNT: Row = [bits(0x22c6, 20, 24), bits(0x22c6, 20, 31), bits(0xe592, 0, 4), bits(0xa802, 0, 5)];
    pub const LINK_REGISTER: Row = [byte(0x22c7, 0), byte(0x22c7, 0), byte(0xe593, 0), byte(0xa803, 0)];
    pub const LINK_MASK: Row = [bits(0x22c7, 9, 12), bits(0x22c7, 9, 12), bits(0xe593, 8, 11), bits(0xa803, 8, 11)];
    pub const LINK_LOCATION: Row = [bits(0x22d0, 0, 6), byte(0x22d8, 0), byte(0xe5a3, 0), byte(0xa813, 0)];
    pub const LOCATION_BIAS: [u32; 4] = [8, 8, 0, 0];
    /// A register before a5xx, and then a location.
    pub const POSITION: Row = [byte(0x22c6, 0), byte(0x22c6, 0), NO, byte(0x9301, 8)];
    pub const POINT_SIZE: Row = [byte(0x22c6, 8), byte(0x22c6, 8), byte(0xe29d, 8), byte(0x9301, 16)];
}

pub mod fragment {
    use super::*;

    /// `SP_FS_CTRL_REG1.INITIALOUTSTANDING`: the registers that are preloaded.
    pub const INPUT_WORDS: Row = a3xx(bits(0x22e1, 20, 23));
    pub const LOCATION_COUNT: Row = [byte(0x2281, 8), byte(0x2141, 8), byte(0xe29d, 0), byte(0x9304, 0)];
    /// The first location's entries of three arrays.
    pub const MODE: Row = [bits(0x2282, 0, 1), bits(0x2142, 0, 1), bits(0xe282, 0, 1), bits(0x9200, 0, 1)];
    pub const IS_FLAT: Row = [bit(0x22e8, 0), NO, NO, NO];
    pub const IS_UNUSED: Row = [NO, NO, bit(0xe294, 0), bit(0x9212, 0)];
    /// Less one on a3xx.
    pub const COLOR_COUNT: Row = [bits(0x22ec, 0, 1), bits(0x22f0, 0, 3), bits(0xe5ca, 0, 3), bits(0xa98d, 0, 3)];
    /// The register, and above it the bit for halves.
    pub const COLOR: Row = [bits(0x22f0, 0, 8), bits(0x22f1, 0, 8), bits(0xe5cb, 0, 8), bits(0xa98e, 0, 8)];
    pub const DEPTH: Row = [byte(0x22ec, 8), byte(0x22f0, 8), byte(0xe5ca, 5), byte(0xa98c, 8)];
    pub const SAMPLE_MASK: Row = a6xx(byte(0xa98c, 16));
    pub const PREFETCH_COUNT: Row = a6xx(bits(0xa99e, 0, 2));
    pub const PREFETCH_COMMAND: Row = a6xx(word(0xa99f));
    pub const PREFETCH_DESTINATION: u32 = 16;
    pub const PREFETCH_REGISTERS: u32 = 64;

    // What a fragment shader can need, beside the bits of its preloads.
    pub const HELPERS: u32 = 1 << 16;
    pub const VARYINGS: u32 = 1 << 17;
    pub const WRITES_DEPTH: u32 = 1 << 18;
    pub const WRITES_SAMPLE_MASK: u32 = 1 << 19;
    pub const NO_PIXEL_WEIGHTS: u32 = 1 << 20;
    pub const PER_SAMPLE: u32 = 1 << 21;
    pub const DUAL_SOURCE: u32 = 1 << 22;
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
        // GRAS_CL_CLIP_CNTL on a3xx, and then GRAS_CNTL.
        (PERSPECTIVE | POSITION, a3xx(bit(0x2040, 12))),
        (POSITION, a3xx(bits(0x2040, 23, 24))),
        (WRITES_DEPTH, a3xx(bit(0x2040, 25))),
        (PERSPECTIVE, [NO, NO, bit(0xe005, 0), bit(0x8005, 0)]),
        (CENTROID, [bit(0x2040, 14), NO, bit(0xe005, 1), bit(0x8005, 1)]),
        (Preload::PerspectiveSample.bit(), [NO, NO, bit(0xe005, 2), bit(0x8005, 2)]),
        (LINEAR_UNIT, [NO, NO, bit(0xe005, 3), bit(0x8005, 3)]),
        (Preload::LinearCentroid.bit(), [bit(0x2040, 15), NO, bit(0xe005, 4), bit(0x8005, 4)]),
        (Preload::LinearSample.bit(), [NO, NO, bit(0xe005, 5), bit(0x8005, 5)]),
        (XY, [NO, NO, bits(0xe005, 6, 7), bits(0x8005, 6, 7)]),
        (ZW, [NO, NO, bits(0xe005, 8, 9), bits(0x8005, 8, 9)]),
        (LINEAR, [bit(0x2040, 13), bit(0x2003, 1), NO, NO]),
        (PERSPECTIVE | CENTROID | POSITION | FACE, a4xx(bit(0x2003, 0))),
        // RB_RENDER_CONTROL and its kin.
        (PERSPECTIVE, [NO, bit(0x20a3, 12), bit(0xe144, 0), bit(0x8809, 0)]),
        (CENTROID, [NO, bit(0x20a3, 13), bit(0xe144, 1), bit(0x8809, 1)]),
        (Preload::PerspectiveSample.bit(), [NO, NO, bit(0xe144, 2), bit(0x8809, 2)]),
        (LINEAR, a4xx(bit(0x20a3, 15))),
        (LINEAR_UNIT, [NO, NO, bit(0xe144, 3), bit(0x8809, 3)]),
        (Preload::LinearCentroid.bit(), [NO, NO, bit(0xe144, 4), bit(0x8809, 4)]),
        (Preload::LinearSample.bit(), [NO, NO, bit(0xe144, 5), bit(0x8809, 5)]),
        (XY, [bits(0x20c1, 14, 15), bits(0x20a3, 0, 1), bits(0xe144, 6, 7), bits(0x8809, 6, 7)]),
        (ZW, [bits(0x20c1, 16, 17), bits(0x20a3, 2, 3), bits(0xe144, 8, 9), bits(0x8809, 8, 9)]),
        (VARYINGS, [NO, bit(0x22e9, 20), NO, bit(0x8809, 10)]),
        (Preload::SampleMask.bit(), [NO, bit(0x20a3, 4), bit(0xe145, 0), bit(0x880a, 0)]),
        (FACE, [bit(0x20c1, 3), bit(0x20a3, 5), bit(0xe145, 1), bit(0x880a, 2)]),
        (Preload::SampleId.bit(), [NO, bit(0x20a3, 6), bit(0xe145, 2), bit(0x880a, 3)]),
        (DUAL_SOURCE, [bit(0x20c1, 0), NO, NO, bit(0x880b, 0)]),
        (WRITES_DEPTH, [bit(0x2100, 0), bit(0x2100, 5), bit(0xe146, 5), bit(0x880b, 1)]),
        (WRITES_SAMPLE_MASK, a6xx(bit(0x880b, 2))),
        // FRAGCOORDSAMPLEMODE and PER_SAMP_MODE, in the RB and in the GRAS, and GRAS_LRZ_PS_INPUT_CNTL.SAMPLEID.
        (PER_SAMPLE, a6xx(bits(0x880a, 4, 5))),
        (PER_SAMPLE, a6xx(bits(0x8101, 1, 2))),
        (PER_SAMPLE, a6xx(bit(0x8810, 0))),
        (PER_SAMPLE, a6xx(bit(0x8109, 0))),
        (Preload::SampleId.bit(), a6xx(bit(0x8101, 0))),
        // The shader processor's own, and the varying storage's.
        (HELPERS, [bit(0x22e0, 22), bit(0x22e8, 22), bit(0xe5c0, 20), bit(0xa980, 26)]),
        (HELPERS, a6xx(bit(0xa980, 23))),
        (VARYINGS, [NO, bit(0x22e8, 1), bit(0xe5c0, 16), bit(0xa980, 22)]),
        (VARYINGS, [NO, bit(0x2140, 25), bit(0xe280, 11), bit(0x9304, 16)]),
        (VARYINGS, a6xx(bit(0xb980, 1))),
        (POSITION, a4xx(bit(0x22e9, 21))),
        (FACE, a4xx(bit(0x22e9, 19))),
        (DUAL_SOURCE, a6xx(bit(0xa98c, 0))),
        (WRITES_DEPTH, [bit(0x22ec, 7), bit(0x22f0, 7), NO, NO]),
        (NO_PIXEL_WEIGHTS, a6xx(bit(0xa99e, 3))),
    ];
}

pub mod compute {
    use super::*;

    /// Less one. y and z follow.
    pub const LOCAL_WIDTH: Row = [NO, bits(0x23cd, 2, 11), bits(0xe7b0, 2, 11), bits(0xb990, 2, 11)];
    /// In KiB less one, and at least 1.
    pub const SHARED_SIZE: Row = a6xx(bits(0xa9b1, 0, 4));
    /// `CONSTANTRAMMODE`: the constants have 128 vec4, and 64 more for each step.
    pub const CONSTANT_ROOM: Row = a6xx(bits(0xa9b1, 5, 6));
    /// `HLSQ_CL_CONTROL_0` and `1`, `HLSQ_CL_KERNEL_CONST` and `HLSQ_CL_WG_OFFSET` name words of the constant file.
    pub static FIGURES: [(Row, u32); 7] = {
        use super::super::counts::a4xx::*;
        [
            (a4xx(bits(0x23d4, 0, 11)), GROUP_ID),
            (a4xx(bits(0x23d4, 12, 23)), DIMENSIONS),
            (a4xx(bits(0x23d5, 0, 11)), SPARE),
            (a4xx(bits(0x23d5, 12, 23)), GROUP_SIZE),
            (a4xx(bits(0x23d6, 0, 11)), SPARE),
            (a4xx(bits(0x23d6, 12, 23)), GROUP_COUNTS),
            (a4xx(bits(0x23da, 0, 11)), SPARE),
        ]
    };
}

/// What only two stages together decide.
pub mod linked {
    use super::*;
    use crate::api::slot;

    /// The first location's entry of `VPC_VARYING_PS_REPL_MODE`: 1 for a point's s, and 2 for its t.
    pub const REPLACEMENT: Row = [bits(0x2286, 0, 1), bits(0x214a, 0, 1), bits(0xe28a, 0, 1), bits(0x9208, 0, 1)];
    /// The registers that no stage writes.
    pub const REGISTERS: [&[u16]; 4] = [
        &[0x21ec],
        &[0x21c4],
        &[0xe001, 0xe29a, 0xe384, 0xe385, 0xe389],
        &[0x8001, 0x809b, 0x9101, 0x9104, 0x9311, 0x9314, 0x9806, 0x9b01, 0xa006],
    ];
    /// `VPC_CNTL_0.PRIMIDLOC`; `PC_PS_CNTL.PRIMITIVEIDEN` and `VFD_CONTROL_6.PRIMID4PSEN`.
    pub const PRIMITIVE_ID: Row = a6xx(byte(0x9304, 8));
    pub const HAS_PRIMITIVE_ID: [Row; 2] = [a6xx(bit(0x9806, 0)), a6xx(bit(0xa006, 0))];
    /// `VPC_VS_LAYER_CNTL.SHADINGRATELOC`, and its copy.
    pub const SHADING_RATE: [Row; 2] = [a6xx(byte(0x9104, 16)), a6xx(byte(0x9314, 16))];
    /// `VPC_ATTR.TOTALATTR` and `VPC_PACK.NUMNONPOSVSVAR`.
    pub const VARYING_COUNTS: [Row; 2] =
        [[bits(0x2280, 0, 8), bits(0x2140, 0, 8), NO, NO], [byte(0x2281, 16), byte(0x2141, 16), NO, NO]];
    /// In `PC_PRIM_VTX_CNTL`: the varyings in fours on a3xx, and in sixteens on a4xx.
    pub const VARYING_STRIDE: Row = [bits(0x21ec, 0, 4), bits(0x21c4, 0, 3), NO, NO];
    /// `STRIDE_IN_VPC`, which counts all locations, in the VPC and in the PC.
    pub const STRIDES: [Row; 2] =
        [[NO, NO, bits(0xe280, 0, 6), byte(0x9301, 0)], [NO, NO, bits(0xe384, 0, 6), byte(0x9b01, 0)]];
    /// `GRAS_VS_CL_CNTL` and `PC_CLIP_CNTL`.
    pub const CLIP_MASKS: [Row; 2] = [[NO, NO, byte(0xe001, 0), byte(0x8001, 0)], [NO, NO, byte(0xe389, 0), NO]];
    pub const CULL_MASK: Row = [NO, NO, byte(0xe001, 8), byte(0x8001, 8)];
    /// Of both kinds: `VPC_VS_CLIP_CNTL`, its copy, and `PC_VS_OUT_CNTL`.
    pub const DISTANCE_MASKS: [Row; 3] =
        [[NO, NO, byte(0xe29a, 0), byte(0x9101, 0)], a6xx(byte(0x9311, 0)), a6xx(byte(0x9b01, 16))];

    /// In the order of their links: each slot, the fields for its location, and the bits that say that it is there.
    pub static RASTERISER_INPUTS: [(u32, &[Row], &[Row]); 6] = [
        // VPC_VS_LAYER_CNTL and its copy; GRAS_VS_LAYER_CNTL and PC_VS_OUT_CNTL.
        (slot::LAYER, &[a6xx(byte(0x9104, 0)), a6xx(byte(0x9314, 0))], &[a6xx(bit(0x809b, 0)), a6xx(bit(0x9b01, 9))]),
        (
            slot::VIEWPORT,
            &[a6xx(byte(0x9104, 8)), a6xx(byte(0x9314, 8))],
            &[a6xx(bit(0x809b, 1)), a6xx(bit(0x9b01, 10))],
        ),
        (slot::POSITION, &[vertex::POSITION], &[]),
        // PC_PRIM_VTX_CNTL or PC_VS_OUT_CNTL, and VPC_ATTR.
        (
            slot::POINT_SIZE,
            &[vertex::POINT_SIZE],
            &[
                [bit(0x21ec, 26), bit(0x21c4, 26), bit(0xe385, 11), bit(0x9b01, 8)],
                [bit(0x2280, 9), bit(0x2140, 9), NO, NO],
            ],
        ),
        // VPC_VS_CLIP_CNTL and its copy.
        (slot::CLIP_DISTANCE, &[[NO, NO, byte(0xe29a, 8), byte(0x9101, 8)], a6xx(byte(0x9311, 8))], &[]),
        (slot::CLIP_DISTANCE + 1, &[[NO, NO, byte(0xe29a, 16), byte(0x9101, 16)], a6xx(byte(0x9311, 16))], &[]),
    ];
}
