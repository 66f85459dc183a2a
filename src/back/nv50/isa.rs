//! The instructions that selection uses, in one table that also drives legalising and encoding.
//!
//! A machine instruction is an [`Op`], its operands, and 64 *bits*: whatever else distinguishes its long form, such as
//! a predicate or a rounding mode. They are XORed into the op's pattern, so that zero is always the plain case.

use super::chip::Generation::{self, G80, Gt215};
use super::operand::{ABSOLUTE, BANK_BYTES, INVERT, MINUS, NEGATE};
use crate::back::machine::{Constraints, Inst, Kind, Traits};
use crate::ir::AtomicOp;
use bitflags::bitflags;

bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Form: u8 {
        /// The first source may be in `a[]`, `p[]` or `s[]`, and one of the others in `c[]`.
        const MEMORY = 1 << 0;
        /// The result may go to `o[]`, or nowhere.
        const OUTPUT = 1 << 1;
        /// The first two sources may change places.
        const COMMUTES = 1 << 2;
        /// The bits hold a [`test`], which must be mirrored when the sources change places.
        const COMPARES = 1 << 3;
        /// The second source may be a 32-bit immediate, within the short form's limits.
        const IMMEDIATE = 1 << 4;
        /// It cannot carry `join` or `exit`, and nothing moves past it.
        const CONTROL = 1 << 5;
        /// It has no predicate, so that field is cleared.
        const UNCONDITIONAL = 1 << 6;
        /// Its predicate must be the one that always holds.
        const ALWAYS = 1 << 7;
        const ALU = Self::MEMORY.bits() | Self::OUTPUT.bits();
    }
}

/// Where a long instruction holds an operand, as the position of the field's lowest bit.
pub mod field {
    pub const NONE: u8 = 0;
    /// Stores keep their data here, and fetches their arguments.
    pub const RESULT: u8 = 2;
    pub const FIRST: u8 = 9;
    pub const SECOND: u8 = 16;
    pub const THIRD: u8 = 46;
}

/// The bit that each source modifier flips in one form of an instruction; zero where there is none.
#[derive(Clone, Copy)]
pub struct ModifierBits {
    pub sign: [u8; 3],
    pub absolute: [u8; 3],
}

#[derive(Clone, Copy)]
pub struct Info {
    /// The first generation that has it.
    pub since: Generation,
    pub pattern: u64,
    pub fields: [u8; 3],
    pub form: Form,
    /// The source modifiers that it takes.
    pub accepts: Constraints,
    pub modifiers: ModifierBits,
    /// The bit that clamps the result to 0..=1, or zero.
    pub saturate: u64,
    pub saturates_since: Generation,
    /// The pattern of the short form, or zero. The immediate form shares it.
    pub short: u32,
    pub short_modifiers: ModifierBits,
}

const fn long(high: u32, low: u32, fields: [u8; 3], form: Form) -> Info {
    let none = ModifierBits { sign: [0; 3], absolute: [0; 3] };
    let (pattern, accepts) = ((high as u64) << 32 | low as u64 | LONG | ALWAYS, Constraints::empty());
    Info {
        since: G80,
        pattern,
        fields,
        form,
        accepts,
        modifiers: none,
        saturate: 0,
        saturates_since: G80,
        short: 0,
        short_modifiers: none,
    }
}

impl Info {
    const fn with(self, form: Form) -> Self {
        Self { form: self.form.union(form), ..self }
    }

    const fn since(self, since: Generation) -> Self {
        Self { since, ..self }
    }

    const fn signs(self, accepts: Constraints, sign: [u8; 3]) -> Self {
        Self { accepts, modifiers: ModifierBits { sign, absolute: [0; 3] }, ..self }
    }

    /// Negation, with the first source's at `first_sign`, and absolute values.
    const fn magnitudes(self, first_sign: u8) -> Self {
        let modifiers = ModifierBits { sign: [first_sign, 59, 0], absolute: [52, 51, 0] };
        Self { accepts: NEGATE.union(ABSOLUTE), modifiers, ..self }
    }

    const fn saturates(self, bit: u32, saturates_since: Generation) -> Self {
        Self { saturate: 1 << bit, saturates_since, ..self }
    }

    const fn short(self, short: u32, sign: [u8; 3]) -> Self {
        Self { short, short_modifiers: ModifierBits { sign, absolute: [15, 0, 0] }, ..self }
    }
}

const NO_SOURCE: [u8; 3] = [field::NONE; 3];
const DATA: [u8; 3] = [field::RESULT, field::NONE, field::NONE];
const ONE: [u8; 3] = [field::FIRST, field::NONE, field::NONE];
const TWO: [u8; 3] = [field::FIRST, field::SECOND, field::NONE];
/// The adders take their second source in the third field, as a multiply-add does.
const SUM: [u8; 3] = [field::FIRST, field::THIRD, field::NONE];
const THREE: [u8; 3] = [field::FIRST, field::SECOND, field::THIRD];

const PLAIN: Form = Form::empty();
const UNCONDITIONAL: Form = Form::CONTROL.union(Form::UNCONDITIONAL);
const SYMMETRIC: Form = Form::ALU.union(Form::COMMUTES);
const ARITHMETIC: Form = SYMMETRIC.union(Form::IMMEDIATE);

macro_rules! ops {
    ($($(#[$doc:meta])* $name:ident = $info:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Op {
            $($(#[$doc])* $name,)*
        }

        impl Op {
            #[inline]
            pub fn of(inst: &Inst) -> Self {
                const ALL: &[Op] = &[$(Op::$name),*];
                ALL.get(usize::from(inst.op)).copied().unwrap_or(Op::Nop)
            }

            #[inline]
            pub fn info(self) -> &'static Info {
                static TABLE: [Info; [$(Op::$name),*].len()] = [$($info),*];
                &TABLE[self as usize]
            }
        }
    };
}

ops! {
    /// From anywhere: the encoder turns it into [`Op::LoadConstant`] or an immediate as needed.
    Move = long(0x0403_c000, 0x1000_0000, ONE, Form::ALU).short(0x1000_8000, [0; 3]);
    LoadConstant = long(0x2400_c000, 0x1000_0000, NO_SOURCE, Form::OUTPUT);
    /// From `a[]`, through an address register.
    LoadAttribute = long(0x0423_c000, 0, NO_SOURCE, PLAIN);
    /// Its low byte is the lane's number in its warp.
    ReadPhysicalId = long(0x6000_0000, 0, NO_SOURCE, PLAIN);
    ReadClock = long(0x6000_4000, 0, NO_SOURCE, PLAIN);
    ReadSampleId = long(0x6002_0000, 0, NO_SOURCE, PLAIN).since(Gt215);
    /// `$a = source << count`.
    SetAddress = long(0xc000_0000, 0, ONE, PLAIN);
    /// `$a = $a + offset`.
    AddAddress = long(0x2000_0000, 0xd000_0000, NO_SOURCE, PLAIN);

    FAdd = long(0, 0xb000_0000, SUM, ARITHMETIC).signs(NEGATE, [58, 59, 0]).saturates(61, G80).short(0xb000_0000, [15, 22, 0]);
    FMul = long(0, 0xc000_0000, TWO, ARITHMETIC).signs(NEGATE, [58, 59, 0]).saturates(52, Gt215).short(0xc000_0000, [15, 22, 0]);
    /// The product is truncated before the addition.
    FMad = long(0, 0xe000_0000, THREE, SYMMETRIC).signs(NEGATE, [58, 58, 59]).saturates(61, G80).short(0xe000_0000, [15, 15, 22]);
    FMin = long(0xa000_0000, 0xb000_0000, TWO, SYMMETRIC).magnitudes(58);
    FMax = long(0x8000_0000, 0xb000_0000, TWO, SYMMETRIC).magnitudes(58);
    /// All ones if the [`test`] holds, or zero.
    FSet = long(0x6000_0000, 0xb000_0000, TWO, SYMMETRIC).with(Form::COMPARES).magnitudes(58);
    /// The first source if the third, as a float, is at least zero; otherwise the second.
    Select = long(0x4000_0000, 0xc000_0000, THREE, Form::ALU).signs(NEGATE, [0, 0, 61]);
    Rcp = long(0, 0x9000_0000, ONE, Form::OUTPUT).magnitudes(58).short(0x9000_0000, [22, 0, 0]);
    Rsq = long(0x4000_0000, 0x9000_0000, ONE, Form::OUTPUT).magnitudes(58);
    Log2 = long(0x6000_0000, 0x9000_0000, ONE, Form::OUTPUT).magnitudes(58);
    /// These three take the fixed point that the next two make.
    Sin = long(0x8000_0000, 0x9000_0000, ONE, Form::OUTPUT);
    Cos = long(0xa000_0000, 0x9000_0000, ONE, Form::OUTPUT);
    Exp2 = long(0xc000_0000, 0x9000_0000, ONE, Form::OUTPUT).saturates(59, G80);
    PrepareSin = long(0xc000_0000, 0xb000_0000, ONE, Form::ALU).magnitudes(58);
    PrepareExp2 = long(0xc000_4000, 0xb000_0000, ONE, Form::ALU).magnitudes(58);
    /// The first source comes from another lane of the quad; see [`quad`].
    Quad = long(0x8000_0000, 0xc000_0000, SUM, Form::OUTPUT);

    /// Applies its modifiers and, with [`WHOLE`], rounds to an integer.
    FloatToFloat = long(0xc400_4000, 0xa000_0000, ONE, Form::ALU).magnitudes(61).saturates(51, G80);
    FloatToInteger = long(0x8400_4000, 0xa000_0000, ONE, Form::ALU).magnitudes(61);
    UnsignedToFloat = long(0x4400_4000, 0xa000_0000, ONE, Form::ALU).saturates(51, G80);
    SignedToFloat = long(0x4401_4000, 0xa000_0000, ONE, Form::ALU).saturates(51, G80);
    FloatToHalf = long(0xc000_4000, 0xa000_0000, ONE, Form::MEMORY).magnitudes(61);
    HalfToFloat = long(0xc400_0000, 0xa000_0000, ONE, Form::ALU).saturates(51, G80);
    /// An unsigned half, as a word.
    Widen = long(0x0400_0000, 0xa000_0000, ONE, Form::ALU);
    /// The result is unsigned, so the most negative number keeps its bits.
    IAbs = long(0x0411_4000, 0xa000_0000, ONE, Form::ALU);

    IAdd = long(0x0400_0000, 0x2000_0000, SUM, ARITHMETIC).signs(MINUS, [28, 22, 0]).short(0x2000_8000, [28, 22, 0]);
    /// Adds the carry of a flag register too; see [`Flag::carried`].
    AddCarry = long(0x0400_0000, 0x3040_0000, SUM, SYMMETRIC);
    Mul16 = long(0, 0x4000_0000, TWO, ARITHMETIC).short(0x4000_0000, [0; 3]);
    Mul24 = long(0x0001_0000, 0x4000_0000, TWO, ARITHMETIC).short(0x4040_0000, [0; 3]);
    Mad16 = long(0, 0x6000_0000, THREE, SYMMETRIC).signs(MINUS, [59, 59, 0]).short(0x6000_0000, [28, 28, 0]);
    Mad24 = long(0x6000_0000, 0x6000_0000, THREE, SYMMETRIC).signs(MINUS, [59, 59, 0]).short(0x6000_8100, [28, 28, 0]);
    IMin = long(0xa400_0000, 0x3000_0000, TWO, SYMMETRIC);
    IMax = long(0x8400_0000, 0x3000_0000, TWO, SYMMETRIC);
    ISet = long(0x6400_0000, 0x3000_0000, TWO, SYMMETRIC).with(Form::COMPARES);
    ShiftLeft = long(0xc400_0000, 0x3000_0000, TWO, Form::ALU);
    ShiftRight = long(0xe400_0000, 0x3000_0000, TWO, Form::ALU);
    /// These three have an immediate form, but no short one.
    And = long(0x0400_0000, 0xd000_0000, TWO, ARITHMETIC).signs(INVERT, [48, 49, 0]).short(0xd000_0000, [22, 0, 0]);
    Or = long(0x0400_4000, 0xd000_0000, TWO, ARITHMETIC).signs(INVERT, [48, 49, 0]).short(0xd000_0100, [22, 0, 0]);
    Xor = long(0x0400_8000, 0xd000_0000, TWO, ARITHMETIC).signs(INVERT, [48, 49, 0]).short(0xd000_8000, [22, 0, 0]);
    /// Sets a flag register if the predicate holds in any lane, or in all.
    VoteAny = long(0x6000_0000, 0x1000_0200, NO_SOURCE, PLAIN).since(Gt215);
    VoteAll = long(0x6000_0000, 0x1000_0400, NO_SOURCE, PLAIN).since(Gt215);

    /// The source is the multiplier, if the bits ask for one.
    Interpolate = long(0, 0x8000_0000, ONE, PLAIN).short(0x8000_0000, [0; 3]);
    /// A `mov` from `s[]`, which reaches few elements. These three take their size from [`shared`].
    MoveShared = long(0x0423_c000, 0x1000_0000, NO_SOURCE, PLAIN);
    LoadShared = long(0x4400_0000, 0x1000_0000, NO_SOURCE, PLAIN).since(Gt215);
    StoreShared = long(0xe000_0000, 0, [field::THIRD, field::NONE, field::NONE], PLAIN);
    LoadLocal = long(0x4000_0000, 0xd000_0000, NO_SOURCE, PLAIN);
    StoreLocal = long(0x6000_0000, 0xd000_0000, DATA, PLAIN);
    LoadGlobal = long(0x8000_0000, 0xd000_0000, ONE, PLAIN);
    StoreGlobal = long(0xa000_0000, 0xd000_0000, [field::FIRST, field::RESULT, field::NONE], PLAIN);
    /// The address, the operand, and for a compare-and-swap the replacement.
    Atomic = long(0xe0c0_0000, 0xd000_0000, THREE, PLAIN).since(Gt215);

    /// Any of [`texture`]'s kinds. The results overwrite the arguments.
    Texture = long(0, 0xf000_0000, DATA, PLAIN).short(0xf000_0000, [0; 3]);
    /// Makes `o[]` the next vertex, and clears it. Mesa predicates neither of these two.
    Emit = long(0xc000_0000, 0xf000_0200, NO_SOURCE, Form::ALWAYS);
    Restart = long(0xc000_0000, 0xf000_0400, NO_SOURCE, Form::ALWAYS);
    Nop = long(0xe000_0000, 0xf000_0000, NO_SOURCE, PLAIN);
    Discard = long(0, 0x0000_0002, NO_SOURCE, Form::CONTROL);
    Branch = long(0, 0x1000_0002, NO_SOURCE, Form::CONTROL);
    Break = long(0, 0x5000_0002, NO_SOURCE, Form::CONTROL);
    PushBreak = long(0, 0x4000_0002, NO_SOURCE, UNCONDITIONAL);
    PushJoin = long(0, 0xa000_0002, NO_SOURCE, UNCONDITIONAL);
    QuadOn = long(0, 0x6000_0002, NO_SOURCE, UNCONDITIONAL);
    QuadPop = long(0, 0x7000_0002, NO_SOURCE, UNCONDITIONAL);
    /// Barrier 0, for all warps of the block.
    Barrier = long(0x0000_4000, 0x8600_0002, NO_SOURCE, UNCONDITIONAL);

    /// The encoder expands these three. A [`Op::Texture`] whose level may differ within a quad.
    FetchByLevel = long(0, 0, NO_SOURCE, UNCONDITIONAL);
    /// One lane's fetch with explicit gradients, into the reserved registers. It uses the lane's number, the
    /// arguments, and the two gradients of the coordinates.
    FetchByGradients = long(0, 0, NO_SOURCE, UNCONDITIONAL);
    /// The end of the program. It uses a fragment shader's results.
    Exit = long(0, 0, NO_SOURCE, UNCONDITIONAL);
}

impl Op {
    pub fn takes_predicate(self) -> bool {
        !self.info().form.intersects(Form::UNCONDITIONAL.union(Form::ALWAYS))
    }

    pub fn is_control(self) -> bool {
        self.info().form.contains(Form::CONTROL)
    }

    pub fn inst(self, bits: u64, traits: Traits) -> Inst {
        let mut inst = Inst::new(Kind::Target, self as u16, traits);
        flip_bits(&mut inst, bits);
        inst
    }
}

#[inline]
pub fn bits_of(inst: &Inst) -> u64 {
    u64::from(inst.modifiers) << 32 | u64::from(inst.imm)
}

#[inline]
pub fn flip_bits(inst: &mut Inst, bits: u64) {
    inst.imm ^= bits as u32;
    inst.modifiers ^= (bits >> 32) as u32;
}

pub const LONG: u64 = 1;
pub const EXIT: u64 = 1 << 32;
pub const JOIN: u64 = 2 << 32;
/// The predicate field of every pattern.
pub const ALWAYS: u64 = (test::ANY as u64) << 39;
pub const PREDICATE: u64 = 0x7f << 39;
pub const WRITES_FLAGS: u64 = 1 << 38;

/// A comparison, as the set of outcomes for which it holds. Predicates use the same numbers.
pub mod test {
    pub const LESS: u32 = 1;
    pub const EQUAL: u32 = 2;
    pub const GREATER: u32 = 4;
    pub const UNORDERED: u32 = 8;
    pub const ORDERED: u32 = LESS | EQUAL | GREATER;
    pub const ANY: u32 = ORDERED | UNORDERED;

    /// The bits of an [`FSet`](super::Op::FSet) or [`ISet`](super::Op::ISet).
    pub const fn bits(test: u32) -> u64 {
        (test as u64) << 46
    }

    /// The same comparison with its operands exchanged.
    pub const fn mirrored(of: u64) -> u64 {
        let is_symmetric = (of & bits(LESS) == 0) == (of & bits(GREATER) == 0);
        if is_symmetric { of } else { of ^ bits(LESS | GREATER) }
    }
}

/// The two flag registers in use. Booleans live in ordinary registers, so a flag is never needed for long.
#[derive(Clone, Copy)]
pub enum Flag {
    /// The condition of a branch, a break or a discard.
    Condition = 0,
    /// Set and read within the few instructions of one access.
    Guard = 1,
}

impl Flag {
    /// The bits that make an instruction set this register from its result.
    pub const fn written(self) -> u64 {
        WRITES_FLAGS | (self as u64) << 36
    }

    /// The bits that predicate an instruction on the last result's relation to zero.
    pub const fn when(self, test: u32) -> u64 {
        ((test as u64) << 39 ^ ALWAYS) | (self as u64) << 44
    }

    /// The bits that make an [`Op::AddCarry`] read this register.
    pub const fn carried(self) -> u64 {
        self.when(test::ANY)
    }

    /// After a boolean result.
    pub const fn is_true(self) -> u64 {
        self.when(test::LESS | test::GREATER)
    }
}

/// The predicate that holds where `predicate` does not.
pub const fn opposite(predicate: u64) -> u64 {
    predicate ^ ALWAYS
}

/// On the integer comparisons, minimum, maximum, right shift and [`Op::FloatToInteger`].
pub const SIGNED: u64 = 1 << 59;
pub const WHOLE: u64 = 1 << 59;
pub const ROUND_NEAREST: u64 = 0;
pub const ROUND_DOWN: u64 = 1 << 49;
pub const ROUND_UP: u64 = 2 << 49;
pub const ROUND_TO_ZERO: u64 = 3 << 49;
/// On an [`Op::FAdd`] and an [`Op::FMul`], which have no other directed rounding.
pub const SUM_TO_ZERO: u64 = 3 << field::SECOND;
pub const PRODUCT_TO_ZERO: u64 = 3 << field::THIRD;
/// Makes an [`Op::Atomic`] work on pairs of registers. It can add, exchange, or compare and exchange.
pub const WIDE_ATOMIC: u64 = access_size(4) ^ access_size(8);
/// On [`Op::LoadShared`] it takes the word's lock, and on [`Op::StoreShared`] it gives it back.
pub const LOCKING: u64 = 1 << 55;

pub const fn shift_count(count: u32) -> u64 {
    1 << 52 | ((count % 32) as u64) << field::SECOND
}

/// Makes a [`Op::Move`] act on one lane of each quad.
pub const fn only_lane(lane: u32) -> u64 {
    only_lanes(1 << lane)
}

pub const fn only_lanes(mask: u64) -> u64 {
    (0xf ^ mask) << 46
}

/// Names the address register of an instruction's one indexed operand. `$a0` is zero.
pub const fn address_register(number: u32) -> u64 {
    ((number & 3) as u64) << 26 | ((number >> 2) as u64) << 34
}

/// The bits of an [`Op::SetAddress`].
pub const fn set_address(register: u32, shift: u32) -> u64 {
    (register << field::RESULT | shift << field::SECOND) as u64
}

/// The bits of an [`Op::AddAddress`].
pub const fn add_address(register: u32, base: u32, bytes: u32) -> u64 {
    (register << field::RESULT) as u64 | address_register(base) | offset(bytes, 1)
}

/// The offset of a load or a store, whose field counts units of `unit` bytes. That is a power of two.
pub const fn offset(bytes: u32, unit: u32) -> u64 {
    ((bytes % BANK_BYTES).wrapping_shr(unit.trailing_zeros()) as u64) << field::FIRST
}

/// The slot of a load or a store in `g[]`.
pub const fn global_slot(slot: u32) -> u64 {
    (slot as u64) << field::SECOND
}

/// The bits of an [`Op::Atomic`]. There is none on floats, which the passes have made into loops.
pub const fn atomic(op: AtomicOp, slot: u32) -> u64 {
    const SLOT: u32 = 23;
    const OPERATION: u32 = 34;
    const IS_SIGNED: u64 = 1 << 53;
    let operation = match op {
        AtomicOp::Add | AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => 0,
        AtomicOp::Exchange => 1 << OPERATION,
        AtomicOp::CompareExchange => 2 << OPERATION,
        AtomicOp::UMax => 6 << OPERATION,
        AtomicOp::IMax => 6 << OPERATION | IS_SIGNED,
        AtomicOp::UMin => 7 << OPERATION,
        AtomicOp::IMin => 7 << OPERATION | IS_SIGNED,
        AtomicOp::And => 10 << OPERATION,
        AtomicOp::Or => 11 << OPERATION,
        AtomicOp::Xor => 12 << OPERATION,
    };
    operation | (slot as u64) << SLOT
}

/// The size of an access to `s[]`, from its bytes. A read of less than a word fills the rest with zeros.
pub mod shared {
    const fn read_type(bytes: u32) -> u32 {
        match bytes {
            1 => 0,
            2 => 1,
            _ => 3,
        }
    }

    /// Of the first source of a long instruction, and of a short one.
    pub const fn operand(bytes: u32) -> u64 {
        (read_type(bytes) as u64) << 14
    }

    pub const fn short_operand(bytes: u32) -> u32 {
        read_type(bytes) << 13
    }

    pub const fn load(bytes: u32) -> u64 {
        (read_type(bytes) as u64) << 46
    }

    /// Less than a word comes from half a register.
    pub const fn store(bytes: u32) -> u64 {
        const WHOLE_REGISTER: u64 = 1 << 53;
        const BYTE: u64 = 1 << 54;
        const WORD: u64 = 1 << 58;
        match bytes {
            1 => BYTE,
            2 => 0,
            _ => WORD | WHOLE_REGISTER,
        }
    }
}

/// The size of an access to `l[]` or `g[]`. A load of less than a word fills the rest with zeros.
pub const fn access_size(bytes: u32) -> u64 {
    match bytes {
        1 => 0,
        2 => 2 << 53,
        4 => 6 << 53,
        8 => 4 << 53,
        _ => 5 << 53,
    }
}

pub mod interpolation {
    pub const CENTROID: u64 = 1 << 48;
    pub const MULTIPLIED: u64 = 1 << 49;
    pub const FLAT: u64 = 1 << 50;
    /// The word of `v[]` that is all ones for a front face.
    pub const FACING: u32 = 0xff;

    pub const fn word(word: u32) -> u64 {
        ((word & 0xff) as u64) << 16
    }
}

/// What [`Op::Quad`] does in each lane with another lane's first source and its own second.
pub mod quad {
    pub const ADD: u64 = 0;
    pub const OWN_MINUS_OTHER: u64 = 1;
    pub const OTHER_MINUS_OWN: u64 = 2;
    pub const KEEP_OWN: u64 = 3;
    /// Beside lanes 0 to 3, the other lane may be the neighbour on the screen.
    pub const ACROSS: u32 = 4;
    pub const DOWN: u32 = 5;

    pub const fn bits(other: u32, [first, second, third, fourth]: [u64; 4]) -> u64 {
        (other as u64) << 16 | first << 58 | second << 56 | third << 54 | fourth << 20
    }
}

/// Whether it takes derivatives of its operands, in a shader that has quads.
pub fn reads_quad(inst: &Inst) -> bool {
    use texture::*;
    let (bits, kinds) = (bits_of(inst), FETCH | BIAS | LEVEL | GATHER);
    let is_query = bits & (kinds | QUERY_LEVEL | PREPARE) == QUERY_LEVEL;
    Op::of(inst) == Op::Quad || Op::of(inst) == Op::Texture && (matches!(bits & kinds, AUTOMATIC | BIAS) || is_query)
}

pub mod texture {
    pub const AUTOMATIC: u64 = 0;
    pub const FETCH: u64 = 1 << 24;
    pub const BIAS: u64 = 2 << 60;
    pub const LEVEL: u64 = 4 << 60;
    pub const SIZE: u64 = 6 << 60;
    /// Turns a direction and a cube's number into coordinates and a layer.
    pub const PREPARE: u64 = SIZE | 1 << 48;
    pub const QUERY_LEVEL: u64 = SIZE | 2 << 48;
    pub const GATHER: u64 = 8 << 60 | FETCH;

    pub const CUBE: u64 = 1 << 27;
    /// Takes derivatives outside a fragment shader too.
    pub const DERIVATIVES: u64 = 1 << 35;
    pub const MAX_ARGUMENTS: u32 = 4;

    pub const fn slots(texture: u32, sampler: u32) -> u64 {
        (texture as u64) << 9 | (sampler as u64) << 17
    }

    pub const fn arguments(count: u32) -> u64 {
        (count.wrapping_sub(1) as u64 & 3) << 22
    }

    pub const fn argument_count(bits: u64) -> u32 {
        (bits >> 22 & 3) as u32 + 1
    }

    pub const fn results(mask: u32) -> u64 {
        (mask as u64 & 3) << 25 | (mask as u64 >> 2 & 3) << 46
    }

    pub const fn offset(axis: u32, texels: u32) -> u64 {
        (texels as u64 & 0xf) << (56 - 4 * (axis & 3))
    }
}
