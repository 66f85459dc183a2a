//! The instructions that the back end uses, their registers, and the meaning of the machine form's spare fields.

use crate::back::machine::{Class, Constraints, Inst, Operand};
use bitflags::bitflags;

pub const SCALAR_FILE: u8 = 0;
pub const VECTOR_FILE: u8 = 1;
/// VGPRs whose inactive lanes matter, as in a scan across the wave. They lie above the others, so that no value shares
/// one even on the other side of a branch, and they are copied and spilled in all lanes.
pub const WHOLE_WAVE_FILE: u8 = 2;
pub const SGPR: Class = Class::new(SCALAR_FILE, 1, 1);
pub const VGPR: Class = Class::new(VECTOR_FILE, 1, 1);

/// Consecutive SGPRs that hold an address or a descriptor.
pub const fn sgprs(count: u32) -> Class {
    Class::new(SCALAR_FILE, count as u8, if count < 4 { count as u8 } else { 4 })
}

/// Operand numbers as the hardware has them. SGPR *n* is *n*.
pub mod code {
    /// The SGPRs from here to `VCC` are the back end's own.
    pub const FIRST_RESERVED: u16 = 99;
    /// Zero, for scratch accesses at a constant address.
    pub const SCRATCH_BASE: u16 = 99;
    /// In a fragment shader, the lanes that are not helpers.
    pub const LIVE_LANES: u16 = 100;
    /// A pair that holds nothing from one machine instruction to the next.
    pub const TEMPORARY: u16 = 102;
    /// A pair for the allocator's copies.
    pub const SPARE: u16 = 104;
    pub const VCC: u16 = 106;
    pub const M0: u16 = 124;
    pub const NULL: u16 = 125;
    pub const EXEC: u16 = 126;
    pub const ZERO: u16 = 128;
    pub const DPP: u16 = 250;
    pub const LITERAL: u16 = 255;
    pub const FIRST_VGPR: u16 = 256;
}

pub const EXEC: Operand = Operand::physical(code::EXEC);
pub const LIVE_LANES: Operand = Operand::physical(code::LIVE_LANES);
pub const M0: Operand = Operand::physical(code::M0);
pub const NULL: Operand = Operand::physical(code::NULL);
pub const TEMPORARY: Operand = Operand::physical(code::TEMPORARY);

/// The operand number of a constant that needs no literal word.
pub fn inline_constant(bits: u32) -> Option<u16> {
    const FLOATS: [f32; 9] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.159_154_94];
    match bits as i32 {
        small @ 0..=64 => Some(code::ZERO + small as u16),
        negative @ -16..0 => Some((192 - negative) as u16),
        _ => FLOATS.iter().position(|float| float.to_bits() == bits).map(|index| 240 + index as u16),
    }
}

pub const NEGATED: Constraints = Constraints::target_bit(0);
pub const ABSOLUTE: Constraints = Constraints::target_bit(1);
/// The operand is one word of a wide temp; three more bits say which.
const ONE_WORD: Constraints = Constraints::target_bit(2);
const WORD_SHIFT: u32 = Constraints::TARGET_SHIFT + 3;

/// Word `index` of an address or a descriptor.
pub fn word_of(wide: Operand, index: u16) -> Operand {
    wide.with(ONE_WORD | Constraints::from_bits_retain(index << WORD_SHIFT))
}

pub fn word_index(operand: &Operand) -> Option<u16> {
    operand.is(ONE_WORD).then_some(operand.constraints.bits() >> WORD_SHIFT)
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Modifiers: u32 {
        /// Clamps a float result to 0..=1.
        const CLAMP = 1 << 0;
        /// Source 0 comes from another lane of the quad; `imm` has two bits for each lane that say which.
        const DPP = 1 << 1;
        /// Globally coherent; on an atomic, returns the old value.
        const GLC = 1 << 2;
        /// Misses the level 1 cache too.
        const DLC = 1 << 3;
        /// The vector address is a byte offset, or an element index.
        const OFFEN = 1 << 4;
        const IDXEN = 1 << 5;
        /// One more result tells whether a texel was missing.
        const TFE = 1 << 6;
        /// Integer coordinates.
        const UNORM = 1 << 7;
        /// The last export of its kind.
        const DONE = 1 << 8;
        /// EXEC tells which pixels are valid.
        const VALID_MASK = 1 << 9;
        /// Two 16-bit values an export register.
        const COMPRESSED = 1 << 10;
        /// Helper lanes must not run it.
        const EXACT = 1 << 11;
        /// It reads its VGPRs in the whole quad, active or not.
        const READS_QUAD = 1 << 12;
        /// On a branch: the condition is to be false.
        const INVERTED = 1 << 13;
        /// On a `BreakIf`: always taken. On an `EndLoop`: never reached.
        const UNCONDITIONAL = 1 << 14;
        /// Multiplies a float result, before any clamp.
        const TIMES_2 = 1 << 15;
        const TIMES_4 = 1 << 16;
        const HALVED = Self::TIMES_2.bits() | Self::TIMES_4.bits();
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Stands for a few instructions; see the constants.
    Pseudo,
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    /// Uses: the base and an SGPR offset. `imm` is a byte offset.
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    /// `imm` is four times the attribute, plus the component.
    Vintrp,
    /// Uses: the address and up to two data. `imm` is the offset field.
    Ds,
    /// Uses: the descriptor, a VGPR address, an SGPR offset, and any data. `imm` is a byte offset.
    Mubuf,
    /// Uses: the image, the sampler, any data, and the addresses. `imm` is the component mask, plus 16 times the shape.
    Mimg,
    /// Uses: an address in either file, and any data. `imm` is a byte offset.
    Scratch,
    /// Uses: the two words of an address, and any data. `imm` is a byte offset.
    Global,
    /// Uses: four sources. `imm` is the component mask, plus 16 times the target.
    Export,
}

impl Format {
    pub fn is_vector_memory(self) -> bool {
        matches!(self, Format::Mubuf | Format::Mimg | Format::Scratch | Format::Global)
    }
}

/// A format, and the hardware's number within it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Opcode(pub u16);

const NUMBER_BITS: u32 = 10;

macro_rules! opcodes {
    ($($format:ident { $($(#[$doc:meta])* $name:ident = $number:expr),* $(,)? })*) => {
        $($($(#[$doc])* pub const $name: Opcode = Opcode((Format::$format as u16) << NUMBER_BITS | $number);)*)*

        #[cfg(feature = "std")]
        pub const NAMED_OPCODES: &[(Opcode, &str)] = &[$($(($name, stringify!($name)),)*)*];

        impl Opcode {
            #[inline]
            pub fn format(self) -> Format {
                const FORMATS: &[Format] = &[$(Format::$format),*];
                FORMATS.get(usize::from(self.0 >> NUMBER_BITS)).copied().unwrap_or(Format::Pseudo)
            }
        }
    };
}

// The formats are in the order of their enum.
opcodes! {
    Pseudo {
        /// Copies EXEC before a divergent construct.
        SAVE_EXEC = 1,
        /// Starts the second arm of a divergent `If`, given the saved EXEC.
        FLIP_EXEC = 2,
        RESTORE_EXEC = 3,
        /// Takes the lanes of a mask out of `LIVE_LANES`, and ends the wave if none is left.
        DEMOTE = 4,
        /// Both halves of an interpolation, from i and j.
        INTERPOLATE = 5,
        /// `imm` is a `Fence`.
        BARRIER = 6,
        ZERO_ARRAY = 8,
        /// Word `imm` of an array, plus M0 if that is the last use.
        READ_ARRAY = 9,
        WRITE_ARRAY = 10,
    }
    Sop1 {
        S_MOV = 3, S_NOT = 7, S_WQM = 9, S_BREV = 11, S_BCNT1 = 15, S_FF1 = 19, S_GETPC = 31, S_SETPC = 32,
        S_AND_SAVEEXEC_B64 = 36, S_ABS = 52, S_ANDN1_SAVEEXEC_B64 = 55, S_AND_SAVEEXEC = 60, S_ANDN1_SAVEEXEC = 68,
    }
    Sop2 {
        S_ADD = 0, S_SUB = 1, S_ADDC = 4, S_MIN_I32 = 6, S_MIN_U32 = 7, S_MAX_I32 = 8, S_MAX_U32 = 9, S_CSELECT = 10,
        S_AND = 14, S_OR = 16, S_XOR = 18, S_ANDN2 = 20, S_ORN2 = 22, S_LSHL = 30, S_LSHR = 32, S_ASHR = 34,
        S_MUL = 38, S_BFE = 39, S_BFE_U64 = 41, S_LSHL1_ADD = 46, S_LSHL2_ADD = 47,
        S_MUL_HI_U32 = 53, S_MUL_HI_I32 = 54,
    }
    Sopc {
        S_CMP_GE_I32 = 3, S_CMP_LT_I32 = 4, S_CMP_EQ = 6, S_CMP_LG = 7, S_CMP_GE_U32 = 9,
        S_CMP_LT_U32 = 10,
    }
    Sopk { S_SETREG = 19, S_WAITCNT_VSCNT = 23 }
    Sopp {
        S_NOP = 0, S_ENDPGM = 1, S_BRANCH = 2, S_CBRANCH_SCC0 = 4, S_CBRANCH_SCC1 = 5, S_CBRANCH_EXECZ = 8,
        S_CBRANCH_EXECNZ = 9, S_BARRIER = 10, S_WAITCNT = 12, S_CODE_END = 31, S_WAITCNT_DEPCTR = 35,
    }
    Smem {
        /// Plus the logarithm of the number of words, as for the next.
        S_LOAD = 0,
        S_BUFFER_LOAD = 8,
    }
    Vop1 {
        V_MOV = 1, V_READFIRSTLANE = 2, V_CVT_F32_I32 = 5, V_CVT_F32_U32 = 6, V_CVT_U32_F32 = 7, V_CVT_I32_F32 = 8,
        V_CVT_F16_F32 = 10, V_CVT_F32_F16 = 11, V_FRACT = 32, V_TRUNC = 33, V_CEIL = 34, V_RNDNE = 35, V_FLOOR = 36,
        V_EXP = 37, V_LOG = 39, V_RCP = 42, V_RSQ = 46, V_SQRT = 51, V_SIN = 53, V_COS = 54, V_NOT = 55, V_BFREV = 56,
        V_FFBH = 57, V_FFBL = 58, V_FREXP_EXP = 63, V_FREXP_MANT = 64, V_MOVRELD = 66, V_MOVRELS = 67,
    }
    Vop2 {
        V_CNDMASK = 1, V_ADD_F32 = 3, V_SUB_F32 = 4, V_SUBREV_F32 = 5, V_MUL_LEGACY = 7, V_MUL_F32 = 8,
        V_MIN_F32 = 15, V_MAX_F32 = 16, V_MIN_I32 = 17, V_MAX_I32 = 18, V_MIN_U32 = 19, V_MAX_U32 = 20,
        V_LSHRREV = 22, V_ASHRREV = 24, V_LSHLREV = 26, V_AND = 27, V_OR = 28, V_XOR = 29, V_ADD_U32 = 37,
        V_SUB_U32 = 38, V_SUBREV_U32 = 39, V_FMAC = 43, V_FMAMK = 44, V_FMAAK = 45, V_CVT_PKRTZ = 47,
    }
    Vopc {
        /// Plus the bits of [`relation`], as for the next two.
        V_CMP_F32 = 0x00,
        V_CMP_I32 = 0x80,
        V_CMP_U32 = 0xc0,
    }
    Vop3 {
        V_CUBEID = 0x144, V_CUBESC = 0x145, V_CUBETC = 0x146, V_CUBEMA = 0x147, V_BFE_U32 = 0x148,
        V_BFE_I32 = 0x149, V_FMA = 0x14b, V_MIN3_F32 = 0x151, V_MAX3_F32 = 0x154,
        V_MUL_LO = 0x169, V_MUL_HI_U32 = 0x16a, V_MUL_HI_I32 = 0x16c, V_XOR3 = 0x178, V_LSHLREV_B64 = 0x2ff,
        V_LSHRREV_B64 = 0x300, V_ASHRREV_I64 = 0x301, V_LSHL_ADD = 0x346, V_ADD_LSHL = 0x347, V_READLANE = 0x360,
        V_WRITELANE = 0x361, V_LDEXP = 0x362, V_BCNT = 0x364, V_MBCNT_LO = 0x365, V_MBCNT_HI = 0x366, V_ADD3 = 0x36d,
        V_LSHL_OR = 0x36f, V_AND_OR = 0x371, V_OR3 = 0x372,
    }
    Vintrp { V_INTERP_P1 = 0, V_INTERP_P2 = 1, V_INTERP_MOV = 2 }
    Ds {
        DS_ADD = 0, DS_MIN_I32 = 5, DS_MAX_I32 = 6, DS_MIN_U32 = 7, DS_MAX_U32 = 8, DS_AND = 9, DS_OR = 10, DS_XOR = 11,
        DS_WRITE_B32 = 13, DS_CMPST = 16, DS_READ_B32 = 54, DS_WRITE_B64 = 77, DS_READ_B64 = 118, DS_WRITE_B96 = 222,
        DS_WRITE_B128 = 223, DS_READ_B96 = 254, DS_READ_B128 = 255,
    }
    Mubuf {
        /// Plus the number of components less one, as for the next.
        BUFFER_LOAD_FORMAT = 0,
        BUFFER_STORE_FORMAT = 4,
        /// See [`Opcode::for_words`], as for the next.
        BUFFER_LOAD = 12,
        BUFFER_STORE = 28,
        /// The other atomics follow, in the same order as for images.
        BUFFER_ATOMIC_SWAP = 48,
        BUFFER_GL0_INV = 113, BUFFER_GL1_INV = 114,
    }
    Mimg {
        IMAGE_LOAD = 0, IMAGE_LOAD_MIP = 1, IMAGE_STORE = 8, IMAGE_GET_RESINFO = 14, IMAGE_ATOMIC_SWAP = 15,
        /// Plus the numbers of [`sampling`], as for the next.
        IMAGE_SAMPLE = 32,
        IMAGE_GATHER = 64,
        IMAGE_GET_LOD = 96,
    }
    Scratch { SCRATCH_LOAD = 12, SCRATCH_STORE = 28 }
    Global { GLOBAL_LOAD = 12, GLOBAL_STORE = 28, GLOBAL_ATOMIC_SWAP = 48 }
    Export { EXPORT = 0 }
}

/// A comparison is true for the outcomes whose bits it has.
pub mod relation {
    pub const LESS: u16 = 1;
    pub const EQUAL: u16 = 2;
    pub const GREATER: u16 = 4;
    pub const UNORDERED: u16 = 8;
}

/// The variants of a sample or a gather. `CLAMP` goes with `GRADIENTS`, `BIAS` or nothing.
pub mod sampling {
    pub const CLAMP: u16 = 1;
    pub const GRADIENTS: u16 = 2;
    pub const LOD: u16 = 4;
    pub const BIAS: u16 = 5;
    pub const LOD_ZERO: u16 = 7;
    pub const COMPARE: u16 = 8;
    pub const OFFSET: u16 = 16;
}

/// Makes an LDS atomic return the old value; and makes a write an exchange.
pub const DS_RETURN: u16 = 32;

/// Where an export goes.
pub mod export {
    pub const FIRST_COLOR: u32 = 0;
    pub const DEPTH: u32 = 8;
    pub const NULL: u32 = 9;
    pub const FIRST_POSITION: u32 = 12;
    pub const FIRST_PARAMETER: u32 = 32;
    pub const MAX_PARAMETERS: u32 = 32;
}

impl Opcode {
    #[inline]
    pub fn of(inst: &Inst) -> Self {
        Self(inst.op)
    }

    pub fn number(self) -> u32 {
        u32::from(self.0) & ((1 << NUMBER_BITS) - 1)
    }

    pub const fn plus(self, variant: u16) -> Self {
        Self(self.0 + variant)
    }

    /// The 64-bit form of a 32-bit scalar move, logic op, select or bit scan.
    pub fn widened(self) -> Self {
        match self {
            S_AND_SAVEEXEC => S_AND_SAVEEXEC_B64,
            S_ANDN1_SAVEEXEC => S_ANDN1_SAVEEXEC_B64,
            _ => self.plus(1),
        }
    }

    /// The form of a one-word buffer, scratch or global access for `words`. Three was added after four.
    pub fn for_words(self, words: u32) -> Self {
        self.plus(match words {
            3 => 3,
            4 => 2,
            _ => words.saturating_sub(1) as u16,
        })
    }

    /// The conditional branches come in pairs.
    pub fn opposite_branch(self) -> Self {
        Self(self.0 ^ 1)
    }

    #[inline]
    pub fn is_valu(self) -> bool {
        (V_MOV.0..V_INTERP_P1.0).contains(&self.0)
    }

    /// The opcode that gives the same result with its first two sources exchanged.
    pub fn reversed(self) -> Option<Self> {
        use relation::{GREATER, LESS};
        match self {
            V_SUB_F32 => Some(V_SUBREV_F32),
            V_SUBREV_F32 => Some(V_SUB_F32),
            V_SUB_U32 => Some(V_SUBREV_U32),
            V_SUBREV_U32 => Some(V_SUB_U32),
            V_CNDMASK | V_LSHRREV | V_ASHRREV | V_LSHLREV | V_CVT_PKRTZ => None,
            _ if self.format() == Format::Vop2 => Some(self),
            _ if self.format() != Format::Vopc => None,
            _ if (self.0 & LESS == 0) == (self.0 & GREATER == 0) => Some(self),
            _ => Some(Self(self.0 ^ (LESS | GREATER))),
        }
    }
}

#[inline]
pub fn modifiers(inst: &Inst) -> Modifiers {
    Modifiers::from_bits_retain(inst.modifiers)
}
