//! What an operand can be besides a temp or a constant's bits, and the classes of temps.

use crate::back::machine::{Class, Constraints, Operand};

// The register files. On a6xx the first two are merged before allocation.
pub const FULL_FILE: u8 = 0;
pub const HALF_FILE: u8 = 1;
/// r48.x to r55.w, the "high" registers: one value a wave, and no footprint.
pub const SHARED_FILE: u8 = 2;
/// a0.x and p0. Selection names the register, the scheduler keeps its values apart, and the allocator never sees it.
pub const STATE_FILE: u8 = 3;

pub const WORD: Class = Class::new(FULL_FILE, 1, 1);
pub const HALF: Class = Class::new(HALF_FILE, 1, 1);
pub const SHARED: Class = Class::new(SHARED_FILE, 1, 1);
pub const STATE: Class = Class::new(STATE_FILE, 1, 1);

// Register numbers: `4 * n + component`.
pub const FIRST_SHARED: u16 = 48 * 4;
pub const SHARED_REGISTERS: u16 = 8 * 4;
pub const A0: u16 = 61 * 4;
pub const A1: u16 = A0 + 1;
pub const P0: u16 = 62 * 4;
pub const NO_REGISTER: u16 = 63 * 4;

// Numbers beyond the registers, for operands whose `value` is an index.
pub const CONSTANT_FILE: u16 = 256;
/// `c<a0.x + value>`.
pub const RELATIVE_CONSTANT: u16 = 257;
pub const TABLE_FLOAT: u16 = 258;
/// `value` itself, in category 3.
pub const BITWISE_IMMEDIATE: u16 = 259;

pub const ZERO: Operand = Operand::constant(0);
pub const ONE: Operand = Operand::constant(1);

pub const NEGATE: Constraints = Constraints::target_bit(0);
pub const ABSOLUTE: Constraints = Constraints::target_bit(1);
/// Of a boolean, which is 0 or 1. No instruction takes it.
pub const INVERT: Constraints = Constraints::target_bit(2);
pub const MODIFIERS: Constraints = NEGATE.union(ABSOLUTE).union(INVERT);
/// On a definition: it only keeps the later members of its vector in their places.
pub const UNWRITTEN: Constraints = Constraints::target_bit(0);
/// On a definition of the entry: a prefetch writes it.
pub const PREFETCHED: Constraints = Constraints::target_bit(1);

/// Where the register of a vector's first member goes in a word of category 5 or 6.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Bit1 = 1,
    Bit9,
    Bit14,
    Bit21,
    Bit24,
    Bit32,
    Bit41,
}

const FIELD_SHIFT: u32 = Constraints::TARGET_SHIFT + 3;

pub const fn indexed(space: u16, index: u32) -> Operand {
    Operand { value: index, ..Operand::physical(space) }
}

pub const fn float(value: f32) -> Operand {
    Operand::constant(value.to_bits())
}

pub trait Ir3Operand {
    fn without(self, constraints: Constraints) -> Operand;
    fn flip(self, constraints: Constraints) -> Operand;
    fn in_field(self, field: Field) -> Operand;
    /// The first bit of its field, if it has one.
    fn field(&self) -> Option<u32>;
    /// Whether it is in the constant file.
    fn is_constant_word(&self) -> bool;
}

impl Ir3Operand for Operand {
    #[inline]
    fn without(self, constraints: Constraints) -> Operand {
        Operand { constraints: self.constraints - constraints, ..self }
    }

    #[inline]
    fn flip(self, constraints: Constraints) -> Operand {
        Operand { constraints: self.constraints ^ constraints, ..self }
    }

    #[inline]
    fn in_field(self, field: Field) -> Operand {
        self.with(Constraints::from_bits_retain((field as u16) << FIELD_SHIFT))
    }

    #[inline]
    fn field(&self) -> Option<u32> {
        let index = usize::from(self.constraints.bits() >> FIELD_SHIFT).checked_sub(1)?;
        [1, 9, 14, 21, 24, 32, 41].get(index).copied()
    }

    #[inline]
    fn is_constant_word(&self) -> bool {
        !self.is(Constraints::TEMP) && matches!(self.register, CONSTANT_FILE | RELATIVE_CONSTANT)
    }
}
