//! Operands, their constraints, and register classes.

use bitflags::bitflags;

crate::key! {
    /// A value that needs a register.
    Temp(u32)
}

/// What kind of register a temp needs. Sizes are in the file's units: where halves alias full registers, the unit is
/// a half.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Class {
    /// An index into the target's register files.
    pub file: u8,
    pub size: u8,
    /// A power of two.
    pub align: u8,
    /// An array that instructions change in place, naming it as a use. It is defined outside all control flow, by
    /// an instruction of its own, and is never moved or spilled.
    pub is_array: bool,
    /// The class reaches only the units below this.
    pub ceiling: u16,
}

impl Class {
    pub const fn new(file: u8, size: u8, align: u8) -> Self {
        Self { file, size, align, is_array: false, ceiling: u16::MAX }
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Constraints: u16 {
        /// `value` is a [`Temp`]. Without this, the allocator leaves the operand alone.
        const TEMP = 1 << 0;
        /// `value` is the operand's bits.
        const CONSTANT = 1 << 1;
        /// It directly follows the operand before it, so that together they form a vector. All must be temps.
        const ADJACENT = 1 << 2;
        /// It, and the vector that it starts, must be at `register`. Only outside all control flow, in allocatable
        /// units, and on an operand that is neither tied nor early.
        const FIXED = 1 << 3;
        /// On one use and one definition: the vectors that they start begin at the same register.
        const TIED = 1 << 4;
        /// A definition that is written before the uses are read, so it may not overlap them. It cannot be tied.
        const EARLY = 1 << 5;
        /// On a use: it is read some time after the instruction issues, so its register is best left alone for a while.
        const LATE = Self::EARLY.bits();
        /// On a constant that flows from one arm of a divergent `If` to a phi in a per-wave file: it is written before
        /// the `If`. The phi has it if the wave skips the other arm, and that arm's value if not.
        const PRESET = Self::EARLY.bits();
        /// On a use: the definition would like its register. On a definition: it would like `register`.
        const HINT = 1 << 6;
        /// A phi, or a value on its way to one: a temp of the phi's class, or a constant.
        const EDGE = 1 << 7;
        /// From the allocator: this is the last use, or a definition without any.
        const KILL = 1 << 8;
        /// From the allocator, on moves and edges: `register` is a spill slot.
        const IN_SLOT = 1 << 9;
        /// Six bits are the target's to use.
        const TARGET = 0x3f << Self::TARGET_SHIFT;
    }
}

impl Constraints {
    pub const TARGET_SHIFT: u32 = 10;

    pub const fn target_bit(index: u32) -> Self {
        Self::from_bits_retain(1 << (Self::TARGET_SHIFT + index))
    }
}

/// Aligned so that it moves as one word.
#[repr(align(8))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub value: u32,
    /// For a temp, its first unit in its file, once allocated. Otherwise the target's to use.
    pub register: u16,
    pub constraints: Constraints,
}

impl Default for Operand {
    fn default() -> Self {
        Self::NONE
    }
}

impl Operand {
    pub const NO_REGISTER: u16 = u16::MAX;
    pub const NONE: Self = Self::physical(Self::NO_REGISTER);

    pub const fn of(temp: Temp) -> Self {
        Self { value: temp.0, register: Self::NO_REGISTER, constraints: Constraints::TEMP }
    }

    pub const fn constant(bits: u32) -> Self {
        Self { value: bits, register: Self::NO_REGISTER, constraints: Constraints::CONSTANT }
    }

    /// A register outside allocation, in the target's own numbering.
    pub const fn physical(register: u16) -> Self {
        Self { value: 0, register, constraints: Constraints::empty() }
    }

    #[inline]
    pub const fn with(self, constraints: Constraints) -> Self {
        Self { constraints: self.constraints.union(constraints), ..self }
    }

    pub const fn fixed(self, register: u16) -> Self {
        Self { register, ..self.with(Constraints::FIXED) }
    }

    /// As member `index` of a vector.
    pub const fn in_vector(self, index: u32) -> Self {
        if index == 0 { self } else { self.with(Constraints::ADJACENT) }
    }

    #[inline]
    pub const fn is(&self, constraints: Constraints) -> bool {
        self.constraints.intersects(constraints)
    }

    #[inline]
    pub fn is_none(&self) -> bool {
        *self == Self::NONE
    }

    pub fn is_preset(&self) -> bool {
        self.constraints.contains(Constraints::CONSTANT | Constraints::EDGE | Constraints::PRESET)
    }

    #[inline]
    pub fn temp(&self) -> Option<Temp> {
        self.is(Constraints::TEMP).then_some(Temp(self.value))
    }

    #[inline]
    pub fn bits(&self) -> Option<u32> {
        self.is(Constraints::CONSTANT).then_some(self.value)
    }
}
