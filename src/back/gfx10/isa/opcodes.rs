//! Every instruction that the back end uses, in one table: its format, its number in each generation, and what the
//! passes ask about it. A name is the mnemonic, less the parts that tell nothing here.

use crate::back::machine::Inst;
use bitflags::bitflags;

/// The columns of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    /// RDNA 1, whose hazards the code must avoid.
    Gfx10_1,
    Gfx10_3,
}

const GENERATIONS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Stands for a few instructions.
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
    /// A second definition is the carry.
    Vop3,
    Vop3p,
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

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Properties: u8 {
        /// The two sources of its short form may change places.
        const COMMUTES = 1 << 0;
        /// Its result is a float that can be clamped.
        const CLAMPS = 1 << 1;
        /// It takes the output multiplier too. Halves do not, since the hardware ignores it where it keeps denormals.
        const SCALES = 1 << 2;
        /// It reads halves, for which an inline float has other bits than for a word.
        const HALVES = 1 << 3;
        /// It reads 64 bits from a vector of two registers.
        const DOUBLES = 1 << 4;
        /// It runs on the transcendental unit.
        const SPECIAL = 1 << 5;
        const QUARTER_RATE = 1 << 6;
        /// It takes or gives a 64-bit float, at a sixteenth of the full rate.
        const FLOAT64 = 1 << 7;
    }
}

struct Row {
    format: Format,
    properties: Properties,
    numbers: [u16; GENERATIONS],
}

/// A row gives its numbers from the first generation on, and the last one given holds for the rest.
const fn columns(given: &[u16]) -> [u16; GENERATIONS] {
    let (mut numbers, mut column) = ([0; GENERATIONS], 0);
    while column < GENERATIONS && !given.is_empty() {
        numbers[column] = given[if column < given.len() { column } else { given.len() - 1 }];
        column += 1;
    }
    numbers
}

macro_rules! opcodes {
    ($($format:ident { $($(#[$doc:meta])* $name:ident [$($number:literal),*] $($property:ident)*;)* })*) => {
        #[repr(u16)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::FromRepr)]
        #[allow(non_camel_case_types, clippy::upper_case_acronyms, reason = "as AMD's manual spells them")]
        pub enum Opcode {
            #[default]
            $($($(#[$doc])* $name,)*)*
        }

        const ROWS: &[Row] = &[$($(Row {
            format: Format::$format,
            properties: Properties::empty()$(.union(Properties::$property))*,
            numbers: columns(&[$($number),*]),
        },)*)*];
    };
}

opcodes! {
    Pseudo {
        /// What markers and moves have.
        NO_OPCODE [];
        /// Copies EXEC before a divergent construct.
        SAVE_EXEC [];
        /// Starts the second arm of a divergent `If`, given the saved EXEC.
        FLIP_EXEC [];
        RESTORE_EXEC [];
        /// Takes the lanes of a mask out of `LIVE_LANES`, and ends the wave if none is left.
        DEMOTE [];
        /// Both halves of an interpolation, from i and j.
        INTERPOLATE [];
        /// `imm` is a `Fence`.
        BARRIER [];
        /// Sends `imm`, with M0.
        MESSAGE [];
        /// A descriptor of the `imm` bytes of constants that follow the code.
        DESCRIBE_CONSTANTS [];
        ZERO_ARRAY [];
        /// Word `imm` of an array, plus M0 if that is the last use.
        READ_ARRAY [];
        WRITE_ARRAY [];
        /// As `ds_bpermute`, but each lane reads in the other half of a wave of 64. All lanes must be running.
        PERMUTE_OTHER_HALF [];
    }
    Sop1 {
        S_MOV [3]; S_MOV_B64 [4];
        S_NOT [7]; S_NOT_B64 [8];
        S_WQM [9]; S_WQM_B64 [10];
        S_FF1 [19]; S_FF1_B64 [20];
        S_AND_SAVEEXEC [60]; S_AND_SAVEEXEC_B64 [36];
        S_ANDN1_SAVEEXEC [68]; S_ANDN1_SAVEEXEC_B64 [55];
        S_OR_SAVEEXEC [61]; S_OR_SAVEEXEC_B64 [37];
        S_BREV [11]; S_FLBIT [21]; S_BCNT1 [15]; S_SEXT_I16 [26]; S_ABS [52];
        S_GETPC [31]; S_SETPC [32];
    }
    Sop2 {
        S_ADD [0]; S_SUB [1]; S_ADDC [4]; S_SUBB [5];
        S_MIN_I32 [6]; S_MIN_U32 [7]; S_MAX_I32 [8]; S_MAX_U32 [9];
        S_CSELECT [10]; S_CSELECT_B64 [11];
        S_AND [14]; S_AND_B64 [15];
        S_OR [16]; S_OR_B64 [17];
        S_XOR [18]; S_XOR_B64 [19];
        S_ANDN2 [20]; S_ANDN2_B64 [21];
        S_ORN2 [22]; S_ORN2_B64 [23];
        S_LSHL [30]; S_LSHL_B64 [31];
        S_LSHR [32]; S_LSHR_B64 [33];
        S_ASHR [34]; S_ASHR_I64 [35];
        S_BFE [39]; S_BFE_I32 [40]; S_BFE_U64 [41];
        S_LSHL1_ADD [46]; S_LSHL2_ADD [47]; S_LSHL3_ADD [48]; S_LSHL4_ADD [49];
        S_PACK_LL [50]; S_BFM [36]; S_BFM_B64 [37];
        S_MUL [38]; S_MUL_HI_U32 [53]; S_MUL_HI_I32 [54];
    }
    Sopc {
        S_CMP_GE_I32 [3]; S_CMP_LT_I32 [4]; S_CMP_EQ [6]; S_CMP_LG [7]; S_CMP_GE_U32 [9]; S_CMP_LT_U32 [10];
        S_CMP_EQ_U64 [18]; S_CMP_LG_U64 [19]; S_BITCMP1 [13]; S_BITCMP1_B64 [15];
    }
    Sopk { S_SETREG [19]; S_WAITCNT_VSCNT [23]; }
    Sopp {
        S_NOP [0]; S_ENDPGM [1]; S_BARRIER [10]; S_WAITCNT [12]; S_CODE_END [31]; S_WAITCNT_DEPCTR [35];
        S_BRANCH [2]; S_CBRANCH_SCC0 [4]; S_CBRANCH_SCC1 [5]; S_CBRANCH_EXECZ [8]; S_CBRANCH_EXECNZ [9];
        S_SENDMSG [16]; S_ROUND_MODE [36];
    }
    Smem {
        S_LOAD_DWORD [0]; S_LOAD_DWORDX2 [1]; S_LOAD_DWORDX4 [2]; S_LOAD_DWORDX8 [3]; S_LOAD_DWORDX16 [4];
        S_BUFFER_LOAD_DWORD [8]; S_BUFFER_LOAD_DWORDX2 [9]; S_BUFFER_LOAD_DWORDX4 [10];
        S_BUFFER_LOAD_DWORDX8 [11]; S_BUFFER_LOAD_DWORDX16 [12];
        S_MEMTIME [36]; S_MEMREALTIME [37];
    }
    Vop1 {
        V_MOV [1]; V_READFIRSTLANE [2]; V_MOVRELD [66]; V_MOVRELS [67];
        V_NOT [55]; V_BFREV [56]; V_FFBH [57]; V_FFBL [58]; V_FREXP_EXP [63]; V_FREXP_MANT [64];
        V_CVT_F32_I32 [5] CLAMPS SCALES; V_CVT_F16_I16 [81] HALVES;
        V_CVT_F32_U32 [6] CLAMPS SCALES; V_CVT_F16_U16 [80] HALVES;
        V_CVT_U32_F32 [7];               V_CVT_U16_F16 [82] HALVES;
        V_CVT_I32_F32 [8];               V_CVT_I16_F16 [83] HALVES;
        V_CVT_F32_UBYTE0 [17]; V_CVT_F32_UBYTE1 [18]; V_CVT_F32_UBYTE2 [19]; V_CVT_F32_UBYTE3 [20];
        V_CVT_F16_F32 [10] CLAMPS;       V_CVT_F32_F16 [11] HALVES CLAMPS;
        V_FRACT [32] CLAMPS SCALES;         V_FRACT_F16 [95] HALVES CLAMPS;
        V_TRUNC [33] CLAMPS SCALES;         V_TRUNC_F16 [93] HALVES CLAMPS;
        V_CEIL [34] CLAMPS SCALES;          V_CEIL_F16 [92] HALVES CLAMPS;
        V_RNDNE [35] CLAMPS SCALES;         V_RNDNE_F16 [94] HALVES CLAMPS;
        V_FLOOR [36] CLAMPS SCALES;         V_FLOOR_F16 [91] HALVES CLAMPS;
        V_EXP [37] CLAMPS SCALES SPECIAL;   V_EXP_F16 [88] HALVES CLAMPS SPECIAL;
        V_LOG [39] CLAMPS SCALES SPECIAL;   V_LOG_F16 [87] HALVES CLAMPS SPECIAL;
        V_RCP [42] CLAMPS SCALES SPECIAL;   V_RCP_F16 [84] HALVES CLAMPS SPECIAL;
        V_RSQ [46] CLAMPS SCALES SPECIAL;   V_RSQ_F16 [86] HALVES CLAMPS SPECIAL;
        V_SQRT [51] CLAMPS SCALES SPECIAL;  V_SQRT_F16 [85] HALVES CLAMPS SPECIAL;
        V_SIN [53] CLAMPS SCALES SPECIAL;
        V_COS [54] CLAMPS SCALES SPECIAL;
        V_CVT_F64_I32 [4] FLOAT64;  V_CVT_I32_F64 [3] DOUBLES FLOAT64;
        V_CVT_F64_U32 [22] FLOAT64; V_CVT_U32_F64 [21] DOUBLES FLOAT64;
        V_CVT_F64_F32 [16] FLOAT64; V_CVT_F32_F64 [15] DOUBLES FLOAT64;
        V_TRUNC_F64 [23] DOUBLES FLOAT64; V_CEIL_F64 [24] DOUBLES FLOAT64; V_RNDNE_F64 [25] DOUBLES FLOAT64;
        V_FLOOR_F64 [26] DOUBLES FLOAT64; V_FRACT_F64 [62] DOUBLES FLOAT64;
        V_RCP_F64 [47] DOUBLES FLOAT64; V_RSQ_F64 [49] DOUBLES FLOAT64;
        V_FREXP_EXP_F64 [60] DOUBLES FLOAT64; V_FREXP_MANT_F64 [61] DOUBLES FLOAT64;
    }
    Vop2 {
        V_CNDMASK [1];
        V_ADD_F32 [3] COMMUTES CLAMPS SCALES;   V_ADD_F16 [50] HALVES COMMUTES CLAMPS;
        V_MUL_F32 [8] COMMUTES CLAMPS SCALES;   V_MUL_F16 [53] HALVES COMMUTES CLAMPS;
        V_MIN_F32 [15] COMMUTES CLAMPS SCALES;  V_MIN_F16 [58] HALVES COMMUTES CLAMPS;
        V_MAX_F32 [16] COMMUTES CLAMPS SCALES;  V_MAX_F16 [57] HALVES COMMUTES CLAMPS;
        V_SUB_F32 [4] CLAMPS SCALES; V_SUBREV_F32 [5] CLAMPS SCALES; V_MUL_LEGACY [7] COMMUTES CLAMPS SCALES;
        V_MIN_I32 [17] COMMUTES; V_MAX_I32 [18] COMMUTES; V_MIN_U32 [19] COMMUTES; V_MAX_U32 [20] COMMUTES;
        V_LSHRREV [22]; V_ASHRREV [24]; V_LSHLREV [26];
        V_AND [27] COMMUTES; V_OR [28] COMMUTES; V_XOR [29] COMMUTES;
        V_ADD_U32 [37] COMMUTES; V_SUB_U32 [38]; V_SUBREV_U32 [39];
        V_MUL_I32_I24 [9] COMMUTES; V_MUL_U32_U24 [11] COMMUTES;
        V_FMAC [43]; V_FMAMK [44]; V_FMAAK [45]; V_CVT_PKRTZ [47];
    }
    Vopc {
        V_CMP_LT_F32 [0x01];            V_CMP_LT_F16 [0xc9] HALVES;           V_CMP_LT_F64 [0x21] DOUBLES FLOAT64;
        V_CMP_EQ_F32 [0x02] COMMUTES;   V_CMP_EQ_F16 [0xca] HALVES COMMUTES;  V_CMP_EQ_F64 [0x22] DOUBLES FLOAT64 COMMUTES;
        V_CMP_LE_F32 [0x03];            V_CMP_LE_F16 [0xcb] HALVES;           V_CMP_LE_F64 [0x23] DOUBLES FLOAT64;
        V_CMP_GT_F32 [0x04];            V_CMP_GT_F16 [0xcc] HALVES;           V_CMP_GT_F64 [0x24] DOUBLES FLOAT64;
        V_CMP_GE_F32 [0x06];            V_CMP_GE_F16 [0xce] HALVES;           V_CMP_GE_F64 [0x26] DOUBLES FLOAT64;
        V_CMP_NGE_F32 [0x09];           V_CMP_NGE_F16 [0xe9] HALVES;          V_CMP_NGE_F64 [0x29] DOUBLES FLOAT64;
        V_CMP_NGT_F32 [0x0b];           V_CMP_NGT_F16 [0xeb] HALVES;          V_CMP_NGT_F64 [0x2b] DOUBLES FLOAT64;
        V_CMP_NLE_F32 [0x0c];           V_CMP_NLE_F16 [0xec] HALVES;          V_CMP_NLE_F64 [0x2c] DOUBLES FLOAT64;
        V_CMP_NEQ_F32 [0x0d] COMMUTES;  V_CMP_NEQ_F16 [0xed] HALVES COMMUTES; V_CMP_NEQ_F64 [0x2d] DOUBLES FLOAT64 COMMUTES;
        V_CMP_NLT_F32 [0x0e];           V_CMP_NLT_F16 [0xee] HALVES;          V_CMP_NLT_F64 [0x2e] DOUBLES FLOAT64;
        V_CMP_LT_I32 [0x81];            V_CMP_LT_I16 [0x89] HALVES;           V_CMP_LT_I64 [0xa1] DOUBLES;
        V_CMP_LE_I32 [0x83];            V_CMP_LE_I16 [0x8b] HALVES;           V_CMP_LE_I64 [0xa3] DOUBLES;
        V_CMP_GT_I32 [0x84];            V_CMP_GT_I16 [0x8c] HALVES;           V_CMP_GT_I64 [0xa4] DOUBLES;
        V_CMP_GE_I32 [0x86];            V_CMP_GE_I16 [0x8e] HALVES;           V_CMP_GE_I64 [0xa6] DOUBLES;
        V_CMP_LT_U32 [0xc1];            V_CMP_LT_U16 [0xa9] HALVES;           V_CMP_LT_U64 [0xe1] DOUBLES;
        V_CMP_EQ_U32 [0xc2] COMMUTES;   V_CMP_EQ_I16 [0x8a] HALVES COMMUTES;  V_CMP_EQ_I64 [0xa2] DOUBLES COMMUTES;
        V_CMP_LE_U32 [0xc3];            V_CMP_LE_U16 [0xab] HALVES;           V_CMP_LE_U64 [0xe3] DOUBLES;
        V_CMP_GT_U32 [0xc4];            V_CMP_GT_U16 [0xac] HALVES;           V_CMP_GT_U64 [0xe4] DOUBLES;
        V_CMP_NE_U32 [0xc5] COMMUTES;   V_CMP_NE_I16 [0x8d] HALVES COMMUTES;  V_CMP_NE_I64 [0xa5] DOUBLES COMMUTES;
        V_CMP_GE_U32 [0xc6];            V_CMP_GE_U16 [0xae] HALVES;           V_CMP_GE_U64 [0xe6] DOUBLES;
    }
    Vop3 {
        V_CUBEID [0x144]; V_CUBESC [0x145]; V_CUBETC [0x146]; V_CUBEMA [0x147];
        V_FMA [0x14b] CLAMPS SCALES; V_FMA_F16 [0x34b] HALVES CLAMPS;
        V_MIN3_F32 [0x151] CLAMPS SCALES; V_MAX3_F32 [0x154] CLAMPS SCALES; V_MED3_F32 [0x157] CLAMPS SCALES;
        V_MIN3_I32 [0x152]; V_MAX3_I32 [0x155]; V_MED3_I32 [0x158]; V_MIN3_U32 [0x153]; V_MAX3_U32 [0x156];
        V_LDEXP [0x362]; V_MAD_U32_U24 [0x143]; V_MAD_I32_I24 [0x142];
        V_MUL_LO [0x169] QUARTER_RATE; V_MUL_HI_U32 [0x16a] QUARTER_RATE; V_MUL_HI_I32 [0x16c] QUARTER_RATE;
        V_BFE_U32 [0x148]; V_BFE_I32 [0x149]; V_BFI [0x14a]; V_PERM [0x344]; V_BCNT [0x364];
        V_ADD3 [0x36d]; V_LSHL_ADD [0x346]; V_ADD_LSHL [0x347];
        V_OR3 [0x372]; V_XOR3 [0x178]; V_LSHL_OR [0x36f]; V_AND_OR [0x371];
        V_READLANE [0x360]; V_WRITELANE [0x361]; V_MBCNT_LO [0x365]; V_MBCNT_HI [0x366]; V_PERMLANEX16 [0x378];
        V_ADD_CO [0x30f]; V_ADD_CO_CI [0x128]; V_SUB_CO [0x310]; V_SUB_CO_CI [0x129];
        V_LSHLREV_B64 [0x2ff] DOUBLES QUARTER_RATE;
        V_LSHRREV_B64 [0x300] DOUBLES QUARTER_RATE;
        V_ASHRREV_I64 [0x301] DOUBLES QUARTER_RATE;
        V_ADD_F64 [0x164] DOUBLES FLOAT64; V_MUL_F64 [0x165] DOUBLES FLOAT64; V_FMA_F64 [0x14c] DOUBLES FLOAT64;
        V_MIN_F64 [0x166] DOUBLES FLOAT64; V_MAX_F64 [0x167] DOUBLES FLOAT64; V_LDEXP_F64 [0x168] DOUBLES FLOAT64;
        V_ADD_U16 [0x303] HALVES; V_SUB_U16 [0x304] HALVES; V_MUL_LO_U16 [0x305] HALVES;
        V_MAX_U16 [0x309] HALVES; V_MAX_I16 [0x30a] HALVES; V_MIN_U16 [0x30b] HALVES; V_MIN_I16 [0x30c] HALVES;
        V_LSHRREV_B16 [0x307] HALVES; V_ASHRREV_I16 [0x308] HALVES; V_LSHLREV_B16 [0x314] HALVES;
    }
    Vop3p {
        V_PK_ADD_U16 [10] HALVES; V_PK_SUB_U16 [11] HALVES; V_PK_MUL_LO_U16 [1] HALVES;
        V_PK_MAX_I16 [7] HALVES; V_PK_MIN_I16 [8] HALVES; V_PK_MAX_U16 [12] HALVES; V_PK_MIN_U16 [13] HALVES;
        V_PK_FMA_F16 [14] HALVES CLAMPS; V_PK_ADD_F16 [15] HALVES CLAMPS; V_PK_MUL_F16 [16] HALVES CLAMPS;
        V_PK_MIN_F16 [17] HALVES CLAMPS; V_PK_MAX_F16 [18] HALVES CLAMPS;
        V_FMA_MIX_F32 [32] HALVES CLAMPS; V_FMA_MIXLO_F16 [33] HALVES CLAMPS; V_FMA_MIXHI_F16 [34] HALVES;
        V_DOT2_I32 [20] HALVES; V_DOT2_U32 [21] HALVES; V_DOT4_I32 [22]; V_DOT4_U32 [23];
    }
    Vintrp { V_INTERP_P1 [0]; V_INTERP_P2 [1]; V_INTERP_MOV [2]; }
    Ds {
        DS_READ_U8 [58]; DS_READ_U16 [60]; DS_READ_B32 [54]; DS_READ_B64 [118]; DS_READ_B96 [254]; DS_READ_B128 [255];
        DS_READ2_B32 [55]; DS_READ2_B64 [119]; DS_WRITE2_B32 [14]; DS_WRITE2_B64 [78];
        DS_WRITE_B8 [30]; DS_WRITE_B16 [31]; DS_WRITE_B16_D16_HI [161];
        DS_WRITE_B32 [13]; DS_WRITE_B64 [77]; DS_WRITE_B96 [222]; DS_WRITE_B128 [223];
        DS_ADD [0];      DS_ADD_RTN [32];     DS_ADD_U64 [64];   DS_ADD_RTN_U64 [96];
        DS_MIN_I32 [5];  DS_MIN_RTN_I32 [37]; DS_MIN_I64 [69];   DS_MIN_RTN_I64 [101];
        DS_MAX_I32 [6];  DS_MAX_RTN_I32 [38]; DS_MAX_I64 [70];   DS_MAX_RTN_I64 [102];
        DS_MIN_U32 [7];  DS_MIN_RTN_U32 [39]; DS_MIN_U64 [71];   DS_MIN_RTN_U64 [103];
        DS_MAX_U32 [8];  DS_MAX_RTN_U32 [40]; DS_MAX_U64 [72];   DS_MAX_RTN_U64 [104];
        DS_AND [9];      DS_AND_RTN [41];     DS_AND_B64 [73];   DS_AND_RTN_B64 [105];
        DS_OR [10];      DS_OR_RTN [42];      DS_OR_B64 [74];    DS_OR_RTN_B64 [106];
        DS_XOR [11];     DS_XOR_RTN [43];     DS_XOR_B64 [75];   DS_XOR_RTN_B64 [107];
        DS_CMPST [16];   DS_CMPST_RTN [48];   DS_CMPST_B64 [80]; DS_CMPST_RTN_B64 [112];
        DS_MIN_F32 [18]; DS_MIN_RTN_F32 [50]; DS_MIN_F64 [82];   DS_MIN_RTN_F64 [114];
        DS_MAX_F32 [19]; DS_MAX_RTN_F32 [51]; DS_MAX_F64 [83];   DS_MAX_RTN_F64 [115];
        DS_ADD_F32 [21]; DS_ADD_RTN_F32 [85];
        DS_WRXCHG_RTN [45]; DS_WRXCHG_RTN_B64 [109];
        DS_BPERMUTE [179];
    }
    Mubuf {
        BUFFER_LOAD_FORMAT_X [0]; BUFFER_LOAD_FORMAT_XY [1]; BUFFER_LOAD_FORMAT_XYZ [2]; BUFFER_LOAD_FORMAT_XYZW [3];
        BUFFER_STORE_FORMAT_XYZW [7];
        BUFFER_LOAD_UBYTE [8]; BUFFER_LOAD_USHORT [10];
        BUFFER_LOAD [12]; BUFFER_LOAD_DWORDX2 [13]; BUFFER_LOAD_DWORDX3 [15]; BUFFER_LOAD_DWORDX4 [14];
        BUFFER_STORE_BYTE [24]; BUFFER_STORE_SHORT [26]; BUFFER_STORE_SHORT_D16_HI [27];
        BUFFER_STORE [28]; BUFFER_STORE_DWORDX2 [29]; BUFFER_STORE_DWORDX3 [31]; BUFFER_STORE_DWORDX4 [30];
        BUFFER_ATOMIC_SWAP [48]; BUFFER_ATOMIC_CMPSWAP [49]; BUFFER_ATOMIC_ADD [50];
        BUFFER_ATOMIC_SMIN [53]; BUFFER_ATOMIC_UMIN [54]; BUFFER_ATOMIC_SMAX [55]; BUFFER_ATOMIC_UMAX [56];
        BUFFER_ATOMIC_AND [57]; BUFFER_ATOMIC_OR [58]; BUFFER_ATOMIC_XOR [59];
        BUFFER_ATOMIC_SWAP_X2 [80]; BUFFER_ATOMIC_CMPSWAP_X2 [81]; BUFFER_ATOMIC_ADD_X2 [82];
        BUFFER_ATOMIC_SMIN_X2 [85]; BUFFER_ATOMIC_UMIN_X2 [86]; BUFFER_ATOMIC_SMAX_X2 [87]; BUFFER_ATOMIC_UMAX_X2 [88];
        BUFFER_ATOMIC_AND_X2 [89]; BUFFER_ATOMIC_OR_X2 [90]; BUFFER_ATOMIC_XOR_X2 [91];
        BUFFER_ATOMIC_FMIN [63]; BUFFER_ATOMIC_FMAX [64]; BUFFER_ATOMIC_FMIN_X2 [95]; BUFFER_ATOMIC_FMAX_X2 [96];
        BUFFER_GL0_INV [113]; BUFFER_GL1_INV [114];
    }
    Mimg {
        IMAGE_LOAD [0]; IMAGE_LOAD_MIP [1]; IMAGE_STORE [8]; IMAGE_GET_RESINFO [14]; IMAGE_GET_LOD [96];
        IMAGE_ATOMIC_SWAP [15]; IMAGE_ATOMIC_CMPSWAP [16]; IMAGE_ATOMIC_ADD [17];
        IMAGE_ATOMIC_SMIN [20]; IMAGE_ATOMIC_UMIN [21]; IMAGE_ATOMIC_SMAX [22]; IMAGE_ATOMIC_UMAX [23];
        IMAGE_ATOMIC_AND [24]; IMAGE_ATOMIC_OR [25]; IMAGE_ATOMIC_XOR [26]; IMAGE_ATOMIC_FMIN [30]; IMAGE_ATOMIC_FMAX [31];
        IMAGE_SAMPLE [32]; IMAGE_SAMPLE_C [40]; IMAGE_SAMPLE_O [48]; IMAGE_SAMPLE_C_O [56];
        IMAGE_SAMPLE_CL [33]; IMAGE_SAMPLE_C_CL [41]; IMAGE_SAMPLE_CL_O [49]; IMAGE_SAMPLE_C_CL_O [57];
        IMAGE_SAMPLE_D [34]; IMAGE_SAMPLE_C_D [42]; IMAGE_SAMPLE_D_O [50]; IMAGE_SAMPLE_C_D_O [58];
        IMAGE_SAMPLE_D_CL [35]; IMAGE_SAMPLE_C_D_CL [43]; IMAGE_SAMPLE_D_CL_O [51]; IMAGE_SAMPLE_C_D_CL_O [59];
        IMAGE_SAMPLE_L [36]; IMAGE_SAMPLE_C_L [44]; IMAGE_SAMPLE_L_O [52]; IMAGE_SAMPLE_C_L_O [60];
        IMAGE_SAMPLE_B [37]; IMAGE_SAMPLE_C_B [45]; IMAGE_SAMPLE_B_O [53]; IMAGE_SAMPLE_C_B_O [61];
        IMAGE_SAMPLE_B_CL [38]; IMAGE_SAMPLE_C_B_CL [46]; IMAGE_SAMPLE_B_CL_O [54]; IMAGE_SAMPLE_C_B_CL_O [62];
        IMAGE_SAMPLE_LZ [39]; IMAGE_SAMPLE_C_LZ [47]; IMAGE_SAMPLE_LZ_O [55]; IMAGE_SAMPLE_C_LZ_O [63];
        IMAGE_GATHER4_L [68]; IMAGE_GATHER4_C_L [76]; IMAGE_GATHER4_L_O [84]; IMAGE_GATHER4_C_L_O [92];
        IMAGE_GATHER4_B [69]; IMAGE_GATHER4_C_B [77]; IMAGE_GATHER4_B_O [85]; IMAGE_GATHER4_C_B_O [93];
        IMAGE_GATHER4_B_CL [70]; IMAGE_GATHER4_C_B_CL [78]; IMAGE_GATHER4_B_CL_O [86]; IMAGE_GATHER4_C_B_CL_O [94];
        IMAGE_GATHER4_LZ [71]; IMAGE_GATHER4_C_LZ [79]; IMAGE_GATHER4_LZ_O [87]; IMAGE_GATHER4_C_LZ_O [95];
    }
    Scratch {
        SCRATCH_LOAD [12]; SCRATCH_LOAD_DWORDX2 [13]; SCRATCH_LOAD_DWORDX3 [15]; SCRATCH_LOAD_DWORDX4 [14];
        SCRATCH_STORE [28]; SCRATCH_STORE_DWORDX2 [29]; SCRATCH_STORE_DWORDX3 [31]; SCRATCH_STORE_DWORDX4 [30];
    }
    Global {
        GLOBAL_LOAD_UBYTE [8]; GLOBAL_LOAD_USHORT [10];
        GLOBAL_LOAD [12]; GLOBAL_LOAD_DWORDX2 [13]; GLOBAL_LOAD_DWORDX3 [15]; GLOBAL_LOAD_DWORDX4 [14];
        GLOBAL_STORE_BYTE [24]; GLOBAL_STORE_SHORT [26]; GLOBAL_STORE_SHORT_D16_HI [27];
        GLOBAL_STORE [28]; GLOBAL_STORE_DWORDX2 [29]; GLOBAL_STORE_DWORDX3 [31]; GLOBAL_STORE_DWORDX4 [30];
        GLOBAL_ATOMIC_SWAP [48]; GLOBAL_ATOMIC_CMPSWAP [49]; GLOBAL_ATOMIC_ADD [50];
        GLOBAL_ATOMIC_SMIN [53]; GLOBAL_ATOMIC_UMIN [54]; GLOBAL_ATOMIC_SMAX [55]; GLOBAL_ATOMIC_UMAX [56];
        GLOBAL_ATOMIC_AND [57]; GLOBAL_ATOMIC_OR [58]; GLOBAL_ATOMIC_XOR [59];
        GLOBAL_ATOMIC_SWAP_X2 [80]; GLOBAL_ATOMIC_CMPSWAP_X2 [81]; GLOBAL_ATOMIC_ADD_X2 [82];
        GLOBAL_ATOMIC_SMIN_X2 [85]; GLOBAL_ATOMIC_UMIN_X2 [86]; GLOBAL_ATOMIC_SMAX_X2 [87]; GLOBAL_ATOMIC_UMAX_X2 [88];
        GLOBAL_ATOMIC_AND_X2 [89]; GLOBAL_ATOMIC_OR_X2 [90]; GLOBAL_ATOMIC_XOR_X2 [91];
        GLOBAL_ATOMIC_FMIN [63]; GLOBAL_ATOMIC_FMAX [64]; GLOBAL_ATOMIC_FMIN_X2 [95]; GLOBAL_ATOMIC_FMAX_X2 [96];
    }
    Export { EXPORT [0]; }
}

impl Opcode {
    #[inline]
    pub fn of(inst: &Inst) -> Self {
        Self::from_repr(inst.op).unwrap_or_default()
    }

    #[inline]
    fn row(self) -> &'static Row {
        // Every opcode has a row, but the optimiser does not always see that.
        ROWS.get(self as usize).unwrap_or(&ROWS[0])
    }

    #[inline]
    pub fn format(self) -> Format {
        self.row().format
    }

    /// The hardware's number within the format.
    #[inline]
    pub fn number(self, generation: Generation) -> u32 {
        self.row().numbers[generation as usize].into()
    }

    /// Whether it has any of `properties`.
    #[inline]
    pub fn is(self, properties: Properties) -> bool {
        self.row().properties.intersects(properties)
    }

    /// Whether a vector instruction has a one-word encoding. Those take a high half by SDWA, and the rest by `OP_SEL`.
    #[inline]
    pub fn has_short_form(self) -> bool {
        matches!(self.format(), Format::Vop1 | Format::Vop2 | Format::Vopc)
    }

    #[inline]
    pub fn is_valu(self) -> bool {
        matches!(self.format(), Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 | Format::Vop3p)
    }
}

#[cfg(all(test, feature = "std"))]
mod tests {
    use super::Opcode::*;
    use super::*;
    use crate::sim::gfx10::Chip;
    use crate::sim::gfx10::isa::scalar_ops::{self, Encoding};
    use crate::sim::gfx10::isa::{memory_ops, vector_ops};

    /// What the simulator, which has tables of its own, calls this number.
    fn mnemonic(format: Format, number: u32, chip: Chip) -> Option<String> {
        let scalar = |encoding| scalar_ops::find(encoding, number).map(|op| op.name.to_string());
        let vector = |first| vector_ops::find(first + number, chip).map(|op| op.name.clone());
        let untyped = |space| memory_ops::buffer(number).map(|(name, _)| format!("{space}_{name}"));
        match format {
            Format::Sop1 => scalar(Encoding::Sop1),
            Format::Sop2 => scalar(Encoding::Sop2),
            Format::Sopc => scalar(Encoding::Sopc),
            Format::Sopk => scalar(Encoding::Sopk),
            Format::Sopp => scalar(Encoding::Sopp),
            Format::Vop1 => vector(vector_ops::VOP1),
            Format::Vop2 => vector(vector_ops::VOP2),
            Format::Vopc | Format::Vop3 => vector(0),
            Format::Vop3p => vector(vector_ops::VOP3P),
            Format::Ds => memory_ops::lds(number).map(|(name, _)| name),
            Format::Mubuf => untyped("buffer"),
            Format::Scratch => untyped("scratch"),
            Format::Global => untyped("global"),
            Format::Mimg => memory_ops::image(number).map(|(name, _)| name),
            Format::Pseudo | Format::Smem | Format::Vintrp | Format::Export => unreachable!(),
        }
    }

    #[test]
    fn each_number_is_that_of_its_name() {
        let has_table = |format| !matches!(format, Format::Pseudo | Format::Smem | Format::Vintrp | Format::Export);
        for opcode in (0..).map_while(Opcode::from_repr).filter(|opcode| has_table(opcode.format())) {
            for (generation, chip) in [(Generation::Gfx10_1, Chip::Gfx1010), (Generation::Gfx10_3, Chip::Gfx1030)] {
                if generation == Generation::Gfx10_1
                    && matches!(opcode, V_DOT2_I32 | V_DOT2_U32 | V_DOT4_I32 | V_DOT4_U32)
                {
                    continue;
                }
                let theirs = mnemonic(opcode.format(), opcode.number(generation), chip).unwrap_or_default();
                let mut parts = theirs.split('_');
                let agrees = format!("{opcode:?}").to_lowercase().split('_').all(|ours| parts.any(|part| part == ours));
                assert!(agrees, "{opcode:?} has the number of `{theirs}`");
            }
        }
    }
}
