//! Opcodes that are forms of one another: by width, by the order of their sources, by memory, or by how they sample.

use super::Opcode::{self, *};
use super::Properties;
use crate::arena::Fixed;
use crate::ir::{AtomicOp, Type};

/// A `match` that gives each opcode of a pair the other one.
macro_rules! partner {
    ($opcode:expr, $($one:ident $other:ident,)*) => {
        match $opcode {
            $($one => Some($other), $other => Some($one),)*
            _ => None,
        }
    };
}

impl Opcode {
    /// The 64-bit form of a scalar instruction that may work on a lane mask.
    pub fn widened(self) -> Self {
        let wide = partner! { self,
            S_MOV S_MOV_B64, S_NOT S_NOT_B64, S_WQM S_WQM_B64, S_FF1 S_FF1_B64, S_CSELECT S_CSELECT_B64,
            S_AND S_AND_B64, S_OR S_OR_B64, S_XOR S_XOR_B64, S_ANDN2 S_ANDN2_B64, S_ORN2 S_ORN2_B64, S_LSHL S_LSHL_B64,
            S_AND_SAVEEXEC S_AND_SAVEEXEC_B64, S_ANDN1_SAVEEXEC S_ANDN1_SAVEEXEC_B64,
            S_OR_SAVEEXEC S_OR_SAVEEXEC_B64, S_BITCMP1 S_BITCMP1_B64, S_BFM S_BFM_B64,
        };
        debug_assert!(wide.is_some(), "{self:?} has no 64-bit form");
        wide.unwrap_or(self)
    }

    pub fn saves_and_writes_exec(self) -> bool {
        matches!(
            self,
            S_AND_SAVEEXEC
                | S_AND_SAVEEXEC_B64
                | S_ANDN1_SAVEEXEC
                | S_ANDN1_SAVEEXEC_B64
                | S_OR_SAVEEXEC
                | S_OR_SAVEEXEC_B64
        )
    }

    /// The conditional branch that is taken when this one is not.
    pub fn opposite_branch(self) -> Self {
        partner! { self, S_CBRANCH_SCC0 S_CBRANCH_SCC1, S_CBRANCH_EXECZ S_CBRANCH_EXECNZ, }.unwrap_or(self)
    }

    /// The short form that gives the same result with its two sources exchanged.
    pub fn reversed(self) -> Option<Self> {
        if self.is(Properties::COMMUTES) {
            return Some(self);
        }
        partner! { self,
            V_SUB_F32 V_SUBREV_F32, V_SUB_U32 V_SUBREV_U32,
            V_CMP_LT_F32 V_CMP_GT_F32, V_CMP_LE_F32 V_CMP_GE_F32, V_CMP_NLT_F32 V_CMP_NGT_F32, V_CMP_NLE_F32 V_CMP_NGE_F32,
            V_CMP_LT_F16 V_CMP_GT_F16, V_CMP_LE_F16 V_CMP_GE_F16, V_CMP_NLT_F16 V_CMP_NGT_F16, V_CMP_NLE_F16 V_CMP_NGE_F16,
            V_CMP_LT_F64 V_CMP_GT_F64, V_CMP_LE_F64 V_CMP_GE_F64, V_CMP_NLT_F64 V_CMP_NGT_F64, V_CMP_NLE_F64 V_CMP_NGE_F64,
            V_CMP_LT_I16 V_CMP_GT_I16, V_CMP_LE_I16 V_CMP_GE_I16, V_CMP_LT_U16 V_CMP_GT_U16, V_CMP_LE_U16 V_CMP_GE_U16,
            V_CMP_LT_I32 V_CMP_GT_I32, V_CMP_LE_I32 V_CMP_GE_I32, V_CMP_LT_U32 V_CMP_GT_U32, V_CMP_LE_U32 V_CMP_GE_U32,
            V_CMP_LT_I64 V_CMP_GT_I64, V_CMP_LE_I64 V_CMP_GE_I64, V_CMP_LT_U64 V_CMP_GT_U64, V_CMP_LE_U64 V_CMP_GE_U64,
        }
    }
}

/// By the shift, less one.
pub const SHIFTED_SUMS: Fixed<Opcode, 4> = Fixed([S_LSHL1_ADD, S_LSHL2_ADD, S_LSHL3_ADD, S_LSHL4_ADD]);

/// By the byte.
pub const BYTE_CONVERSIONS: Fixed<Opcode, 4> =
    Fixed([V_CVT_F32_UBYTE0, V_CVT_F32_UBYTE1, V_CVT_F32_UBYTE2, V_CVT_F32_UBYTE3]);

/// By the logarithm of the number of words, as is the next.
pub const SCALAR_LOADS: Fixed<Opcode, 5> =
    Fixed([S_LOAD_DWORD, S_LOAD_DWORDX2, S_LOAD_DWORDX4, S_LOAD_DWORDX8, S_LOAD_DWORDX16]);
pub const SCALAR_BUFFER_LOADS: Fixed<Opcode, 5> = Fixed([
    S_BUFFER_LOAD_DWORD,
    S_BUFFER_LOAD_DWORDX2,
    S_BUFFER_LOAD_DWORDX4,
    S_BUFFER_LOAD_DWORDX8,
    S_BUFFER_LOAD_DWORDX16,
]);

/// By the number of components, less one.
pub const FORMATTED_LOADS: Fixed<Opcode, 4> =
    Fixed([BUFFER_LOAD_FORMAT_X, BUFFER_LOAD_FORMAT_XY, BUFFER_LOAD_FORMAT_XYZ, BUFFER_LOAD_FORMAT_XYZW]);

/// What one lane loads or stores. A narrow load fills the rest of its register with zeros.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Byte,
    Half,
    /// Of a store: the high half of its register.
    HighHalf,
    Words(u32),
}

impl Extent {
    pub fn registers(self) -> u32 {
        if let Self::Words(words) = self { words } else { 1 }
    }
}

/// The loads or the stores of one kind of memory.
pub struct Transfers {
    /// For a byte, a half and a high half, as far as there are such.
    narrow: &'static [Opcode],
    words: Fixed<Opcode, 4>,
}

impl Transfers {
    pub fn of(&self, extent: Extent) -> Option<Opcode> {
        match extent {
            Extent::Byte => self.narrow.first().copied(),
            Extent::Half => self.narrow.get(1).copied(),
            Extent::HighHalf => self.narrow.get(2).copied(),
            Extent::Words(words) => Some(self.words[words.wrapping_sub(1)]),
        }
    }
}

pub const BUFFER_LOADS: Transfers = Transfers {
    narrow: &[BUFFER_LOAD_UBYTE, BUFFER_LOAD_USHORT],
    words: Fixed([BUFFER_LOAD, BUFFER_LOAD_DWORDX2, BUFFER_LOAD_DWORDX3, BUFFER_LOAD_DWORDX4]),
};
pub const BUFFER_STORES: Transfers = Transfers {
    narrow: &[BUFFER_STORE_BYTE, BUFFER_STORE_SHORT, BUFFER_STORE_SHORT_D16_HI],
    words: Fixed([BUFFER_STORE, BUFFER_STORE_DWORDX2, BUFFER_STORE_DWORDX3, BUFFER_STORE_DWORDX4]),
};
pub const GLOBAL_LOADS: Transfers = Transfers {
    narrow: &[GLOBAL_LOAD_UBYTE, GLOBAL_LOAD_USHORT],
    words: Fixed([GLOBAL_LOAD, GLOBAL_LOAD_DWORDX2, GLOBAL_LOAD_DWORDX3, GLOBAL_LOAD_DWORDX4]),
};
pub const GLOBAL_STORES: Transfers = Transfers {
    narrow: &[GLOBAL_STORE_BYTE, GLOBAL_STORE_SHORT, GLOBAL_STORE_SHORT_D16_HI],
    words: Fixed([GLOBAL_STORE, GLOBAL_STORE_DWORDX2, GLOBAL_STORE_DWORDX3, GLOBAL_STORE_DWORDX4]),
};
pub const SHARED_LOADS: Transfers = Transfers {
    narrow: &[DS_READ_U8, DS_READ_U16],
    words: Fixed([DS_READ_B32, DS_READ_B64, DS_READ_B96, DS_READ_B128]),
};
pub const SHARED_STORES: Transfers = Transfers {
    narrow: &[DS_WRITE_B8, DS_WRITE_B16, DS_WRITE_B16_D16_HI],
    words: Fixed([DS_WRITE_B32, DS_WRITE_B64, DS_WRITE_B96, DS_WRITE_B128]),
};
pub const SCRATCH_LOADS: Transfers = Transfers {
    narrow: &[],
    words: Fixed([SCRATCH_LOAD, SCRATCH_LOAD_DWORDX2, SCRATCH_LOAD_DWORDX3, SCRATCH_LOAD_DWORDX4]),
};
pub const SCRATCH_STORES: Transfers = Transfers {
    narrow: &[],
    words: Fixed([SCRATCH_STORE, SCRATCH_STORE_DWORDX2, SCRATCH_STORE_DWORDX3, SCRATCH_STORE_DWORDX4]),
};

/// One atomic operation in each kind of memory, or `NO_OPCODE`. Only LDS needs another opcode to return the old value. An
/// image has one for both widths, which its component mask tells apart.
pub struct Atomics {
    pub buffer: Opcode,
    pub global: Opcode,
    pub image: Opcode,
    pub shared: Opcode,
    pub shared_returning: Opcode,
}

impl Atomics {
    #[rustfmt::skip]
    pub fn of(op: AtomicOp, ty: Type) -> Self {
        use AtomicOp::*;
        let (image, on_words, on_doubles) = match op {
            Add => (IMAGE_ATOMIC_ADD,
                [BUFFER_ATOMIC_ADD, GLOBAL_ATOMIC_ADD, DS_ADD, DS_ADD_RTN],
                [BUFFER_ATOMIC_ADD_X2, GLOBAL_ATOMIC_ADD_X2, DS_ADD_U64, DS_ADD_RTN_U64]),
            IMin => (IMAGE_ATOMIC_SMIN,
                [BUFFER_ATOMIC_SMIN, GLOBAL_ATOMIC_SMIN, DS_MIN_I32, DS_MIN_RTN_I32],
                [BUFFER_ATOMIC_SMIN_X2, GLOBAL_ATOMIC_SMIN_X2, DS_MIN_I64, DS_MIN_RTN_I64]),
            IMax => (IMAGE_ATOMIC_SMAX,
                [BUFFER_ATOMIC_SMAX, GLOBAL_ATOMIC_SMAX, DS_MAX_I32, DS_MAX_RTN_I32],
                [BUFFER_ATOMIC_SMAX_X2, GLOBAL_ATOMIC_SMAX_X2, DS_MAX_I64, DS_MAX_RTN_I64]),
            UMin => (IMAGE_ATOMIC_UMIN,
                [BUFFER_ATOMIC_UMIN, GLOBAL_ATOMIC_UMIN, DS_MIN_U32, DS_MIN_RTN_U32],
                [BUFFER_ATOMIC_UMIN_X2, GLOBAL_ATOMIC_UMIN_X2, DS_MIN_U64, DS_MIN_RTN_U64]),
            UMax => (IMAGE_ATOMIC_UMAX,
                [BUFFER_ATOMIC_UMAX, GLOBAL_ATOMIC_UMAX, DS_MAX_U32, DS_MAX_RTN_U32],
                [BUFFER_ATOMIC_UMAX_X2, GLOBAL_ATOMIC_UMAX_X2, DS_MAX_U64, DS_MAX_RTN_U64]),
            And => (IMAGE_ATOMIC_AND,
                [BUFFER_ATOMIC_AND, GLOBAL_ATOMIC_AND, DS_AND, DS_AND_RTN],
                [BUFFER_ATOMIC_AND_X2, GLOBAL_ATOMIC_AND_X2, DS_AND_B64, DS_AND_RTN_B64]),
            Or => (IMAGE_ATOMIC_OR,
                [BUFFER_ATOMIC_OR, GLOBAL_ATOMIC_OR, DS_OR, DS_OR_RTN],
                [BUFFER_ATOMIC_OR_X2, GLOBAL_ATOMIC_OR_X2, DS_OR_B64, DS_OR_RTN_B64]),
            Xor => (IMAGE_ATOMIC_XOR,
                [BUFFER_ATOMIC_XOR, GLOBAL_ATOMIC_XOR, DS_XOR, DS_XOR_RTN],
                [BUFFER_ATOMIC_XOR_X2, GLOBAL_ATOMIC_XOR_X2, DS_XOR_B64, DS_XOR_RTN_B64]),
            Exchange => (IMAGE_ATOMIC_SWAP,
                [BUFFER_ATOMIC_SWAP, GLOBAL_ATOMIC_SWAP, DS_WRITE_B32, DS_WRXCHG_RTN],
                [BUFFER_ATOMIC_SWAP_X2, GLOBAL_ATOMIC_SWAP_X2, DS_WRITE_B64, DS_WRXCHG_RTN_B64]),
            CompareExchange => (IMAGE_ATOMIC_CMPSWAP,
                [BUFFER_ATOMIC_CMPSWAP, GLOBAL_ATOMIC_CMPSWAP, DS_CMPST, DS_CMPST_RTN],
                [BUFFER_ATOMIC_CMPSWAP_X2, GLOBAL_ATOMIC_CMPSWAP_X2, DS_CMPST_B64, DS_CMPST_RTN_B64]),
            FMin => (IMAGE_ATOMIC_FMIN,
                [BUFFER_ATOMIC_FMIN, GLOBAL_ATOMIC_FMIN, DS_MIN_F32, DS_MIN_RTN_F32],
                [BUFFER_ATOMIC_FMIN_X2, GLOBAL_ATOMIC_FMIN_X2, DS_MIN_F64, DS_MIN_RTN_F64]),
            FMax => (IMAGE_ATOMIC_FMAX,
                [BUFFER_ATOMIC_FMAX, GLOBAL_ATOMIC_FMAX, DS_MAX_F32, DS_MAX_RTN_F32],
                [BUFFER_ATOMIC_FMAX_X2, GLOBAL_ATOMIC_FMAX_X2, DS_MAX_F64, DS_MAX_RTN_F64]),
            FAdd => (NO_OPCODE, [NO_OPCODE, NO_OPCODE, DS_ADD_F32, DS_ADD_RTN_F32], [NO_OPCODE; 4]),
        };
        let [buffer, global, shared, shared_returning] = if ty == Type::Double { on_doubles } else { on_words };
        Self { buffer, global, image, shared, shared_returning }
    }
}

/// Where a sample's level of detail comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Implicit,
    Biased,
    Gradients,
    Explicit,
    Zero,
}

/// What a sample or a gather is given beside its coordinates.
#[derive(Clone, Copy)]
pub struct SampleForm {
    pub gathers: bool,
    pub level: Level,
    /// Only a level that the hardware computes can have a minimum.
    pub clamps: bool,
    pub compares: bool,
    pub has_offset: bool,
}

impl SampleForm {
    #[rustfmt::skip]
    pub fn opcode(self) -> Option<Opcode> {
        let [plain, comparing, offset, both] = match (self.gathers, self.level, self.clamps) {
            (false, Level::Implicit, false) =>
                [IMAGE_SAMPLE, IMAGE_SAMPLE_C, IMAGE_SAMPLE_O, IMAGE_SAMPLE_C_O],
            (false, Level::Implicit, true) =>
                [IMAGE_SAMPLE_CL, IMAGE_SAMPLE_C_CL, IMAGE_SAMPLE_CL_O, IMAGE_SAMPLE_C_CL_O],
            (false, Level::Biased, false) =>
                [IMAGE_SAMPLE_B, IMAGE_SAMPLE_C_B, IMAGE_SAMPLE_B_O, IMAGE_SAMPLE_C_B_O],
            (false, Level::Biased, true) =>
                [IMAGE_SAMPLE_B_CL, IMAGE_SAMPLE_C_B_CL, IMAGE_SAMPLE_B_CL_O, IMAGE_SAMPLE_C_B_CL_O],
            (false, Level::Gradients, false) =>
                [IMAGE_SAMPLE_D, IMAGE_SAMPLE_C_D, IMAGE_SAMPLE_D_O, IMAGE_SAMPLE_C_D_O],
            (false, Level::Gradients, true) =>
                [IMAGE_SAMPLE_D_CL, IMAGE_SAMPLE_C_D_CL, IMAGE_SAMPLE_D_CL_O, IMAGE_SAMPLE_C_D_CL_O],
            (false, Level::Explicit, _) =>
                [IMAGE_SAMPLE_L, IMAGE_SAMPLE_C_L, IMAGE_SAMPLE_L_O, IMAGE_SAMPLE_C_L_O],
            (false, Level::Zero, _) =>
                [IMAGE_SAMPLE_LZ, IMAGE_SAMPLE_C_LZ, IMAGE_SAMPLE_LZ_O, IMAGE_SAMPLE_C_LZ_O],
            (true, Level::Biased, false) =>
                [IMAGE_GATHER4_B, IMAGE_GATHER4_C_B, IMAGE_GATHER4_B_O, IMAGE_GATHER4_C_B_O],
            (true, Level::Biased, true) =>
                [IMAGE_GATHER4_B_CL, IMAGE_GATHER4_C_B_CL, IMAGE_GATHER4_B_CL_O, IMAGE_GATHER4_C_B_CL_O],
            (true, Level::Explicit, _) =>
                [IMAGE_GATHER4_L, IMAGE_GATHER4_C_L, IMAGE_GATHER4_L_O, IMAGE_GATHER4_C_L_O],
            (true, Level::Zero, _) =>
                [IMAGE_GATHER4_LZ, IMAGE_GATHER4_C_LZ, IMAGE_GATHER4_LZ_O, IMAGE_GATHER4_C_LZ_O],
            (true, Level::Implicit | Level::Gradients, _) => return None,
        };
        Some(match (self.compares, self.has_offset) {
            (false, false) => plain,
            (true, false) => comparing,
            (false, true) => offset,
            (true, true) => both,
        })
    }
}
