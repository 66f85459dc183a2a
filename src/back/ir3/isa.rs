//! The instruction words, as Mesa's `isa/*.xml` describes them.
//!
//! A machine instruction carries its word with every field filled in but the operands, the waits and the repeats. Its
//! op is only a [`Form`]: where the operands go, and how it is timed.

use crate::back::machine::{Inst, Kind, Traits};
use crate::ir;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// Category 1.
    #[default]
    Move,
    /// A move from or to one element of the array that is its first use. The word holds the element's number.
    LoadElement,
    StoreElement,
    /// Category 2.
    Binary,
    Varying,
    /// Category 3.
    Ternary,
    /// Category 4. From here on an instruction fills no delay slot, and reads its sources some time later.
    Function,
    /// Categories 5 and 6, where `(ss)` waits for the result, if there is one.
    Local,
    FlatVarying,
    /// Categories 5 and 6, where `(sy)` waits for the result.
    Remote,
    /// The same, issued twice.
    FineDerivative,
    /// The same, issued once for each thread of a quad.
    SplitGradients,
    Barrier,
    /// Category 0.
    Flow,
    End,
    /// Defines a temp, and emits nothing.
    Undefined,
}

/// Slots between an arithmetic result and arithmetic of the same width that reads it.
const FORWARDED_DELAY: u32 = 3;
/// Slots before any other use.
pub const FULL_DELAY: u32 = 6;
/// A multiply-add reads its addend this many slots late.
const ADDEND_SLACK: u32 = 2;

impl Form {
    /// Markers are branches.
    #[inline]
    pub fn of(inst: &Inst) -> Self {
        use Form::*;
        const ALL: [Form; 16] = [
            Move,
            LoadElement,
            StoreElement,
            Binary,
            Varying,
            Ternary,
            Function,
            Local,
            FlatVarying,
            Remote,
            FineDerivative,
            SplitGradients,
            Barrier,
            Flow,
            End,
            Undefined,
        ];
        ALL[usize::from(inst.op) % ALL.len()]
    }

    #[inline]
    pub fn inst(self, bits: u64, traits: Traits) -> Inst {
        let mut inst = Inst::new(Kind::Target, self as u16, traits);
        set_bits(&mut inst, bits);
        inst
    }

    /// It fills a delay slot, and its result takes a fixed time.
    #[inline]
    pub fn is_arithmetic(self) -> bool {
        self as u8 <= Form::Ternary as u8
    }

    /// `(sy)` waits for it.
    #[inline]
    pub fn is_remote(self) -> bool {
        matches!(self, Form::Remote | Form::FineDerivative | Form::SplitGradients)
    }

    /// How many slots sooner than [`FULL_DELAY`] it may follow the arithmetic that wrote source number `index`: if
    /// that had the same width, and if not.
    #[inline]
    pub fn slack(self, bits: u64, index: u32) -> (u32, u32) {
        let is_addend =
            self == Form::Ternary && index == 2 && bits & BITWISE == 0 && !matches!(operation(bits), SEL_B16 | SEL_B32);
        let late = if is_addend { ADDEND_SLACK } else { 0 };
        match self {
            // The next program of a chain may read its registers at once.
            Form::End if bits != CHMASK => (FULL_DELAY, FULL_DELAY),
            form if form.is_arithmetic() => (FULL_DELAY - FORWARDED_DELAY + late, late),
            _ => (0, 0),
        }
    }
}

#[inline]
pub fn bits_of(inst: &Inst) -> u64 {
    u64::from(inst.modifiers) << 32 | u64::from(inst.imm)
}

/// Whether it takes derivatives of its operands.
pub fn reads_quad(inst: &Inst) -> bool {
    use texture::*;
    let opcode = bits_of(inst) & OPCODE;
    [SAM, SAMB, GETLOD, DSX, DSY, DSXPP, DSYPP].contains(&opcode)
}

#[inline]
pub fn set_bits(inst: &mut Inst, bits: u64) {
    (inst.imm, inst.modifiers) = (bits as u32, (bits >> 32) as u32);
}

pub const fn category(bits: u64) -> u64 {
    bits >> 61
}

/// `value` in the field that starts at bit `low`.
pub const fn at(value: u32, low: u32) -> u64 {
    (value as u64) << low
}

// What most categories have.
pub const DESTINATION: u32 = 32;
pub const REPEAT: u32 = 40;
pub const SS: u64 = 1 << 44;
pub const UL: u64 = 1 << 45;
pub const JP: u64 = 1 << 59;
pub const SY: u64 = 1 << 60;

/// The type of a move's operand, of a texel or of what memory holds, in the hardware's order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    F16,
    F32,
    U16,
    U32,
    S16,
    S32,
    /// In the low bits of a half register.
    U8,
}

impl Type {
    pub const fn float(width: ir::Type) -> Self {
        if width.is_narrow() { Self::F16 } else { Self::F32 }
    }

    pub const fn integer(width: ir::Type, is_signed: bool) -> Self {
        match (width, is_signed) {
            (ir::Type::Byte, _) => Self::U8,
            (ir::Type::Half, false) => Self::U16,
            (ir::Type::Half, true) => Self::S16,
            (_, false) => Self::U32,
            (_, true) => Self::S32,
        }
    }

    pub const fn is_half(self) -> bool {
        !matches!(self, Self::F32 | Self::U32 | Self::S32)
    }
}

// Category 0.
const fn flow(opcode: u32) -> u64 {
    at(opcode % 16, 55) | at(opcode / 16, 49)
}

const fn branch(kind: u32) -> u64 {
    flow(1) | at(kind, 37)
}

pub const NOP: u64 = flow(0);
pub const JUMP: u64 = flow(2);
pub const KILL: u64 = flow(5);
pub const END: u64 = flow(6);
/// End the first program of a chain: the lanes become the next stage's, and the wave jumps to its program.
pub const CHMASK: u64 = flow(9);
pub const CHSH: u64 = flow(10);
/// Branches in all active threads but the first.
pub const GET_ONE: u64 = flow(21);
/// Branches once a wave of the draw has run the preamble, which `shpe` ends.
pub const SHPS: u64 = flow(23);
pub const SHPE: u64 = flow(24);
/// From here on only the threads run in which p0.x holds, or does not; then all again.
pub const PREDT: u64 = flow(29);
pub const PREDF: u64 = flow(30);
pub const PREDE: u64 = flow(31);
pub const BRANCH: u64 = branch(0);
pub const BRANCH_OR: u64 = branch(1);
pub const BRANCH_AND: u64 = branch(2);
pub const BRANCH_ANY: u64 = branch(4);
pub const BRANCH_ALL: u64 = branch(5);
/// Of the first and the second predicate: its inversion, and above that its component.
pub const PREDICATES: [u32; 2] = [52, 45];
pub const INVERT_PREDICATE: u64 = 1 << PREDICATES[0];
pub const INVERT_SECOND_PREDICATE: u64 = 1 << PREDICATES[1];

/// The branch that is taken exactly where `bits` is not. A `nop` is never taken.
pub fn opposite(bits: u64) -> Option<u64> {
    const BOTH: u64 = INVERT_PREDICATE | INVERT_SECOND_PREDICATE;
    let (kind, inverted) = match bits & !BOTH {
        NOP => (JUMP, 0),
        JUMP => (NOP, 0),
        PREDT => (PREDF, 0),
        PREDF => (PREDT, 0),
        BRANCH => (BRANCH, INVERT_PREDICATE),
        BRANCH_OR => (BRANCH_AND, BOTH),
        BRANCH_AND => (BRANCH_OR, BOTH),
        BRANCH_ANY => (BRANCH_ALL, INVERT_PREDICATE),
        BRANCH_ALL => (BRANCH_ANY, INVERT_PREDICATE),
        _ => return None,
    };
    Some(kind | (bits & BOTH) ^ inverted)
}

// Category 1.
pub const fn convert(from: Type, to: Type) -> u64 {
    at(1, 61) | at(from as u32, 50) | at(to as u32, 46)
}

pub const MOV: u64 = convert(Type::U32, Type::U32);
pub const MOV_HALF: u64 = convert(Type::U16, Type::U16);
pub const MOVA: u64 = convert(Type::S16, Type::S16);

/// So many words of the mask of active threads.
pub const fn movmsk(words: u32) -> u64 {
    MOV | at(3, 57) | at(words.wrapping_sub(1) % 4, REPEAT)
}

pub const fn is_movmsk(bits: u64) -> bool {
    bits & !at(3, REPEAT) == movmsk(1)
}

/// Without it a conversion rounds towards zero.
pub const ROUND_EVEN: u64 = 1 << 55;
pub const RELATIVE_DESTINATION: u64 = 1 << 49;
/// In a source field of categories 1 to 4: a0.x is added to it.
pub const RELATIVE_SOURCE: u64 = 1 << 11;

// Category 2.
const fn binary(opcode: u32) -> u64 {
    at(2, 61) | at(opcode, 53) | FULL
}

/// In categories 2 and 4: the sources are 32 bits wide.
pub const FULL: u64 = 1 << 52;
pub const SATURATE: u64 = 1 << 42;
/// The destination has the other width than the sources.
pub const OTHER_WIDTH: u64 = 1 << 46;
/// Frees the varying storage.
pub const EI: u64 = 1 << 47;
const OPCODE_2: u64 = at(7, 61) | at(63, 53);

pub const ADD_F: u64 = binary(0);
pub const MIN_F: u64 = binary(1);
pub const MAX_F: u64 = binary(2);
pub const MUL_F: u64 = binary(3);
pub const CMPS_F: u64 = binary(5);
pub const ABSNEG_F: u64 = binary(6);
pub const FLOOR_F: u64 = binary(9);
pub const CEIL_F: u64 = binary(10);
pub const RNDNE_F: u64 = binary(11);
pub const TRUNC_F: u64 = binary(13);
pub const ADD_U: u64 = binary(16);
pub const SUB_U: u64 = binary(18);
pub const CMPS_U: u64 = binary(20);
pub const CMPS_S: u64 = binary(21);
pub const MIN_U: u64 = binary(22);
pub const MIN_S: u64 = binary(23);
pub const MAX_U: u64 = binary(24);
pub const MAX_S: u64 = binary(25);
pub const ABSNEG_S: u64 = binary(26);
pub const AND_B: u64 = binary(28);
pub const OR_B: u64 = binary(29);
pub const NOT_B: u64 = binary(30);
pub const XOR_B: u64 = binary(31);
pub const MUL_S24: u64 = binary(49);
pub const MULL_U: u64 = binary(50);
pub const BFREV_B: u64 = binary(51);
pub const CLZ_B: u64 = binary(53);
pub const SHL_B: u64 = binary(54);
pub const SHR_B: u64 = binary(55);
pub const ASHR_B: u64 = binary(56);
pub const BARY_F: u64 = binary(57);
pub const FLAT_B: u64 = BARY_F | 1 << 50;
pub const CBITS_B: u64 = binary(61);

// The conditions of a comparison.
pub const LT: u64 = at(0, 48);
pub const GE: u64 = at(3, 48);
pub const EQ: u64 = at(4, 48);
pub const NE: u64 = at(5, 48);
/// Of integers. Mesa never tests equality with `cmps.u`.
pub const EQUALS: u64 = CMPS_S | EQ;
pub const DIFFERS: u64 = CMPS_S | NE;

/// The floats that category 2 can name directly.
pub const FLOAT_TABLE: [u32; 12] = {
    use core::f32::consts::*;
    let floats = [0.0, 0.5, 1.0, 2.0, E, PI, FRAC_1_PI, LN_2, LOG2_E, LOG10_2, LOG2_10, 4.0];
    let (mut table, mut index) = ([0; 12], 0);
    while index < table.len() {
        table[index] = f32::to_bits(floats[index]);
        index += 1;
    }
    table
};
/// The largest magnitude of an integer that category 2 can name.
pub const MAX_IMMEDIATE: u32 = 511;

// Category 3.
const fn ternary(opcode: u32) -> u64 {
    at(3, 61) | at(opcode, 55)
}

/// Marks the second set of opcodes, from a6xx on. Those take immediates of twelve bits, and no constant.
const BITWISE: u64 = 1 << 13;
const OPCODE_3: u64 = at(15, 55) | BITWISE;
/// `(low(a) * high(b) << 16) + c`.
pub const MADSH_M16: u64 = ternary(3);
pub const MAD_S24: u64 = ternary(5);
pub const MAD_F16: u64 = ternary(6);
/// The product is rounded, so it gives the same as a multiplication and an addition.
pub const MAD_F32: u64 = ternary(7);
/// `b ? a : c`.
pub const SEL_B16: u64 = ternary(8);
pub const SEL_B32: u64 = ternary(9);

/// On words.
const fn bitwise(opcode: u32) -> u64 {
    ternary(opcode) | BITWISE | 1 << 42
}

/// `b >> a & c`, `b << a & c`, `b >> a | c`, `b << a | c` and `b & a | c`.
pub const SHRM: u64 = bitwise(8);
pub const SHLM: u64 = bitwise(9);
pub const SHRG: u64 = bitwise(10);
pub const SHLG: u64 = bitwise(11);
pub const ANDG: u64 = bitwise(12);
pub const MAX_BITWISE_IMMEDIATE: u32 = (1 << 12) - 1;

// Category 4.
const fn function(opcode: u32) -> u64 {
    at(4, 61) | at(opcode, 53) | FULL
}

pub const RCP: u64 = function(0);
pub const RSQ: u64 = function(1);
pub const LOG2: u64 = function(2);
pub const EXP2: u64 = function(3);
pub const SIN: u64 = function(4);
pub const COS: u64 = function(5);
pub const SQRT: u64 = function(6);
const HRSQ: u64 = function(9) & !FULL;
const HLOG2: u64 = function(10) & !FULL;
const HEXP2: u64 = function(11) & !FULL;

/// A word of categories 2 to 4 without its modifiers. In categories 2 and 4, as at full width.
#[inline]
pub const fn operation(bits: u64) -> u64 {
    if category(bits) == 3 { ternary(0) | bits & OPCODE_3 } else { bits & OPCODE_2 | FULL }
}

/// The instruction that does to sources of `width` what `bits` does to words. A comparison still gives a word.
#[inline]
pub fn at_width(bits: u64, width: ir::Type) -> u64 {
    match bits {
        _ if !width.is_narrow() => bits,
        MAD_F32 => MAD_F16,
        SEL_B32 => SEL_B16,
        RSQ => HRSQ,
        LOG2 => HLOG2,
        EXP2 => HEXP2,
        _ if is_comparison(bits) => bits & !FULL | OTHER_WIDTH,
        _ => bits & !FULL,
    }
}

#[inline]
pub fn is_comparison(bits: u64) -> bool {
    matches!(operation(bits), CMPS_F | CMPS_U | CMPS_S)
}

/// Whether a word of categories 2 to 4 reads halves.
#[inline]
pub fn reads_halves(bits: u64) -> bool {
    if category(bits) == 3 { matches!(operation(bits), MAD_F16 | SEL_B16) } else { bits & FULL == 0 }
}

/// Whether a word of categories 2 to 4 reads floats.
#[inline]
pub fn reads_floats(bits: u64) -> bool {
    category(bits) == 4
        || matches!(operation(bits), ADD_F | MIN_F | MAX_F | MUL_F | CMPS_F | ABSNEG_F | MAD_F16 | MAD_F32)
        || matches!(operation(bits), FLOOR_F | CEIL_F | RNDNE_F | TRUNC_F)
}

/// The type as which arithmetic changes the width of its result under [`OTHER_WIDTH`], if Mesa trusts it to. A float
/// is then narrowed towards zero.
pub fn converts_as(bits: u64) -> Option<Type> {
    Some(match operation(bits) {
        ADD_F | MUL_F | MAD_F16 => Type::F32,
        ADD_U | SUB_U | MIN_U | MAX_U | AND_B | OR_B | NOT_B | XOR_B | SHL_B | SHR_B | ASHR_B => Type::U32,
        CMPS_F | CMPS_U | CMPS_S => Type::U32,
        MIN_S | MAX_S | ABSNEG_S => Type::S32,
        // It gives all 32 bits of a product of halves.
        MUL_S24 if !reads_halves(bits) => Type::S32,
        _ => return None,
    })
}

/// The words that differ between generations. Each row runs from a3xx to a6xx, for [`Chip::pick`](super::Chip::pick).
pub mod by_generation {
    use super::NOP;
    use super::barrier::{BAR, FENCE, LOCAL};
    use super::memory::*;

    /// What would need it is refused before selection.
    const ABSENT: u64 = NOP;
    /// An unnamed bit, which Mesa sets in some accesses on one generation only.
    const BIT_0: u64 = 1;

    pub const LOAD_BUFFER: [u64; 4] = [ABSENT, LDGB | BIT_0, LDGB, LDIB_B];
    pub const LOAD_IMAGE: [u64; 4] = [ABSENT, LDGB | BIT_0, LDIB, LDIB_B];
    pub const STORE_BUFFER: [u64; 4] = [ABSENT, STGB, STGB | BIT_0, STIB_B];
    pub const STORE_IMAGE: [u64; 4] = [ABSENT, STIB, STIB | BIT_0, STIB_B];
    /// What joins the opcode of an atomic on a buffer or an image.
    pub const ATOMIC: [u64; 4] = [0, 0, BIT_0, 0];
    pub const SHARED_FENCE: [u64; 4] = [ABSENT, FENCE | LOCAL, FENCE | LOCAL, FENCE];
    pub const BARRIER: [u64; 4] = [ABSENT, BAR | LOCAL, BAR | LOCAL, BAR];
}

/// Category 5.
pub mod texture {
    use super::{Type, at};

    const fn op(opcode: u32) -> u64 {
        at(5, 61) | at(opcode, 54)
    }

    /// The first run of sources is there, and 32 bits wide.
    pub const FULL: u64 = 1;
    pub const ISAM: u64 = op(0);
    pub const ISAML: u64 = op(1);
    pub const ISAMM: u64 = op(2);
    pub const SAM: u64 = op(3);
    pub const SAMB: u64 = op(4);
    pub const SAML: u64 = op(5);
    pub const SAMGQ: u64 = op(6);
    pub const GETLOD: u64 = op(7);
    pub const GETSIZE: u64 = op(10);
    pub const GETBUF: u64 = op(11);
    pub const GETINFO: u64 = op(13);
    pub const DSX: u64 = op(14);
    pub const DSY: u64 = op(15);
    pub const GATHER4R: u64 = op(16);
    /// For each component.
    pub const GATHER4: [u64; 4] = [GATHER4R, op(17), op(18), op(19)];
    pub const SAMGP0: u64 = op(20);
    /// For each thread of a quad.
    pub const SAMGP: [u64; 4] = [SAMGP0, op(21), op(22), op(23)];
    pub const OPCODE: u64 = at(7, 61) | at(31, 54);
    pub const DSXPP: u64 = op(24);
    pub const DSYPP: u64 = op(25);

    pub const SAMPLER: u32 = 21;
    pub const SAMPLER_REACH: u32 = 16;
    pub const TEXTURE: u32 = 25;
    /// The field is wider, but Mesa takes a higher slot from a register.
    pub const TEXTURE_REACH: u32 = 16;
    pub const MASK: u32 = 40;
    pub const THREE_D: u64 = 1 << 48;
    pub const ARRAY: u64 = 1 << 49;
    pub const SHADOW: u64 = 1 << 50;
    /// The texture and the sampler are in two half registers.
    pub const INDEXED: u64 = 1 << 51;
    pub const NONUNIFORM: u64 = at(4, 29);
    /// In a set, they are immediates as among the slots, or in two full registers.
    pub const SET_IMMEDIATE: u64 = at(6, 29);
    pub const OFFSETS: u64 = 1 << 52;
    /// Marks the second issue of a fine derivative.
    pub const SECOND_PASS: u64 = 1 << 53;

    pub const fn in_set(set: u8) -> u64 {
        INDEXED | at(set as u32 & 1, 47) | at(set as u32 >> 1, 19)
    }

    /// `has_second_set`: the sampler's is another than the texture's, and a1.x names it.
    pub const fn set_indexed(is_divergent: bool, has_second_set: bool) -> u64 {
        match (is_divergent, has_second_set) {
            (false, true) => at(1, 29),
            (true, false) => at(2, 29),
            (true, true) => at(3, 29),
            (false, false) => at(5, 29),
        }
    }

    pub const fn result(of: Type) -> u64 {
        at(of as u32, 44)
    }
}

/// Category 6. Each word here is for `u32`.
pub mod memory {
    use super::{Type, at};
    use crate::ir::AtomicOp;

    const fn op(opcode: u32) -> u64 {
        at(6, 61) | at(opcode, 54) | at(Type::U32 as u32, TYPE)
    }

    /// The layout that a6xx has for uniform buffers, storage buffers and images.
    const fn described(opcode: u32) -> u64 {
        op(0) | 1 << 53 | 1 << 22 | at(opcode, 14)
    }

    const TYPE: u32 = 49;
    const LOADS: u64 = 1 << 23 | 1;
    const STORES: u64 = 1 << 23 | 1 << 40;
    pub const LDG: u64 = op(0) | LOADS;
    pub const LDL: u64 = op(1) | LOADS;
    pub const LDP: u64 = op(2) | LOADS;
    pub const STG: u64 = op(3) | STORES;
    pub const STL: u64 = op(4) | STORES;
    pub const STP: u64 = op(5) | STORES;
    /// The memory between the programs of a chain.
    pub const LDLW: u64 = op(10) | LOADS;
    pub const STLW: u64 = op(11) | STORES;
    pub const STC: u64 = op(28) | 1 << 23;
    /// The words that it can name. With this bit, a1.x is added.
    pub const STC_REACH: u32 = 256;
    pub const STC_RELATIVE: u64 = 1 << 40;
    pub const LDLV: u64 = op(31) | 3 << 22;
    /// The byte offsets that those can hold.
    pub const OFFSET_REACH: u32 = 1 << 12;
    /// Those that Mesa trusts `ldg` with.
    pub const LDG_REACH: u32 = 1 << 10;

    pub const LDC: u64 = described(30);
    pub const LDC_COMPONENT: u32 = 9;
    pub const LDC_VEC4: u32 = 24;
    pub const LDC_IMMEDIATE: u64 = 1 << 23;
    pub const LDC_REACH: u32 = 256;
    pub const LDIB_B: u64 = described(6) | 1 << 21;
    pub const RESINFO_B: u64 = described(15) | 1 << 21;
    pub const STIB_B: u64 = described(29) | 1 << 21;
    pub const UNIFORM_INDEX: u64 = at(1, 6);
    pub const NONUNIFORM_INDEX: u64 = at(2, 6);

    // Before a6xx. The descriptor is always an immediate.
    pub const LDIB: u64 = op(6) | 1 << 53 | 1;
    pub const LDGB: u64 = op(27) | 1 << 53;
    pub const STGB: u64 = op(28) | 1 << 53;
    pub const STIB: u64 = op(29) | 1 << 53;

    pub const DESCRIPTOR: u32 = 41;
    pub const DESCRIPTOR_REACH: u32 = 256;
    pub const TYPED: u64 = 1 << 11;
    pub const GLOBAL: u64 = 1 << 52;

    pub const fn in_set(set: u8) -> u64 {
        1 << 8 | at(set as u32, 1)
    }

    pub const fn is_resinfo(bits: u64) -> bool {
        const OPCODE: u64 = at(7, 61) | at(63, 53) | at(63, 14);
        bits & OPCODE == RESINFO_B & OPCODE
    }

    pub const fn with_type(bits: u64, of: Type) -> u64 {
        bits & !at(7, TYPE) | at(of as u32, TYPE)
    }

    pub const fn shape(dimensions: u32, count: u32) -> u64 {
        at(dimensions.wrapping_sub(1) % 4, 9) | at(count.wrapping_sub(1) % 4, 12)
    }

    /// The offset and the count of `ldg`, `ldl`, `ldp` or `ldlv`.
    pub const fn loading(offset: u32, count: u32) -> u64 {
        at(offset, 1) | at(count, 24)
    }

    pub const fn storing(offset: u32, count: u32) -> u64 {
        at(offset % 256, 32) | at(offset / 256, 9) | at(count, 24)
    }

    /// Which thread `shfl` reads. A rotation goes round the wave, and down is towards higher numbers.
    #[cfg(feature = "subgroups")]
    #[derive(Clone, Copy)]
    pub enum Shuffle {
        Xor = 1,
        RotateUp = 6,
        RotateDown = 7,
    }

    /// On a6xx. Without a `distance`, that is in a register.
    #[cfg(feature = "subgroups")]
    pub fn shfl(mode: Shuffle, distance: Option<u32>) -> u64 {
        const IS_IMMEDIATE: u64 = 1 << 23;
        op(27) | 1 << 53 | at(mode as u32, 45) | distance.map_or(0, |distance| IS_IMMEDIATE | at(distance, 24))
    }

    #[derive(Clone, Copy)]
    pub enum Atomic {
        /// At an address in shared memory or, with [`GLOBAL`], anywhere.
        Addressed,
        Described,
        /// In a buffer or an image, before a6xx.
        Slot,
    }

    /// The chips have none on floats, which the passes have made into loops.
    pub fn atomic(layout: Atomic, operation: AtomicOp) -> u64 {
        let opcode = match operation {
            AtomicOp::Add | AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => 16,
            AtomicOp::Exchange => 18,
            AtomicOp::CompareExchange => 21,
            AtomicOp::IMin | AtomicOp::UMin => 22,
            AtomicOp::IMax | AtomicOp::UMax => 23,
            AtomicOp::And => 24,
            AtomicOp::Or => 25,
            AtomicOp::Xor => 26,
        };
        let bits = match layout {
            Atomic::Addressed => op(opcode) | 1,
            Atomic::Described => described(opcode) | 1 << 21 | GLOBAL,
            Atomic::Slot => op(opcode) | 1 << 53 | GLOBAL,
        };
        if matches!(operation, AtomicOp::IMin | AtomicOp::IMax) { with_type(bits, Type::S32) } else { bits }
    }
}

/// Category 7.
pub mod barrier {
    use super::at;

    pub const BAR: u64 = at(7, 61) | 1 << 49 | GLOBAL;
    /// Of both reads and writes.
    pub const FENCE: u64 = at(7, 61) | 1 << 49 | at(1, 55) | at(3, 51);
    pub const LOCAL: u64 = 1 << 53;
    pub const GLOBAL: u64 = 1 << 54;
}
