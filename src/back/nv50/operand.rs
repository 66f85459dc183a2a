//! Tesla's operands in the shared machine form: source modifiers, and the places that are not allocated registers.

use crate::back::machine::{Class, Constraints, Operand};

/// Every temp is one 32-bit register.
pub const WORD: Class = Class::new(0, 1, 1);

/// Of a float. The absolute value is taken first.
pub const NEGATE: Constraints = Constraints::target_bit(0);
pub const ABSOLUTE: Constraints = Constraints::target_bit(1);
/// Of each bit.
pub const INVERT: Constraints = Constraints::target_bit(2);
/// Of an integer.
pub const MINUS: Constraints = Constraints::target_bit(3);
pub const LOW_HALF: Constraints = Constraints::target_bit(4);
pub const HIGH_HALF: Constraints = Constraints::target_bit(5);
pub const HALF: Constraints = LOW_HALF.union(HIGH_HALF);
/// The modifiers that stand for an IR instruction, and need one of their own where a user does not take them.
pub const DEFERRED: Constraints = NEGATE.union(ABSOLUTE).union(INVERT);

/// How many elements the memory operand of an arithmetic instruction reaches.
pub const CONSTANT_REACH: u32 = 128;
pub const BANK_BYTES: u32 = 1 << 16;
pub const SHARED_REACH: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum Space {
    /// A register beyond the allocation, which reads as zero.
    Zero,
    /// One of the registers above all temps, which may be written in lanes that are not active.
    Reserved,
    Attribute,
    /// The vertices of a geometry shader's primitive, always through an address register.
    Primitive,
    Shared,
    Constant,
    Output,
    Register,
    Immediate,
    /// As a result: none is wanted.
    None,
}

const BANK_SHIFT: u32 = 4;
const ADDRESS_SHIFT: u32 = 8;
/// During selection: the operand's value is not an offset, but the number of an indexed access.
const INDEXED: u16 = 1 << 12;

pub const ZERO: Operand = place(Space::Zero, 0);

/// The place at byte `offset` of `space`.
pub const fn place(space: Space, offset: u32) -> Operand {
    Operand { value: offset, ..Operand::physical(space as u16) }
}

pub const fn constant_at(bank: u32, offset: u32) -> Operand {
    Operand { value: offset, ..Operand::physical(Space::Constant as u16 | (bank as u16) << BANK_SHIFT) }
}

pub const fn reserved(index: u32) -> Operand {
    place(Space::Reserved, index)
}

pub trait Place: Copy {
    fn space(&self) -> Space;
    fn bank(&self) -> u32;
    fn address_register(&self) -> u32;
    /// The same space and modifiers, at `$a<register> + offset`.
    fn relative_to(self, register: u32, offset: u32) -> Self;
    fn indexed(self, access: u32) -> Self;
    fn is_indexed(&self) -> bool;
    fn without(self, modifiers: Constraints) -> Self;
    fn flip(self, modifier: Constraints) -> Self;

    fn element_bytes_log2(&self) -> u32;

    /// What it names may be written while the shader runs.
    fn can_change(&self) -> bool {
        match self.space() {
            Space::Constant | Space::Primitive => self.address_register() != 0,
            space => matches!(space, Space::Shared | Space::Reserved),
        }
    }

    /// It can only be the first source.
    fn is_near(&self) -> bool {
        matches!(self.space(), Space::Attribute | Space::Primitive | Space::Shared)
    }

    /// It can only be a later source.
    fn is_constant(&self) -> bool {
        matches!(self.space(), Space::Constant | Space::Immediate)
    }
}

impl Place for Operand {
    #[inline]
    fn space(&self) -> Space {
        use Space::*;
        if self.is(Constraints::TEMP) {
            Register
        } else if self.is(Constraints::CONSTANT) {
            Immediate
        } else {
            Space::from_repr(self.register as u8 & 0xf).filter(|&space| space as u8 <= Output as u8).unwrap_or(None)
        }
    }

    fn bank(&self) -> u32 {
        u32::from(self.register) >> BANK_SHIFT & 0xf
    }

    fn address_register(&self) -> u32 {
        u32::from(self.register) >> ADDRESS_SHIFT & 7
    }

    fn relative_to(self, register: u32, offset: u32) -> Self {
        Self { value: offset, register: self.register & !INDEXED | (register as u16) << ADDRESS_SHIFT, ..self }
    }

    fn indexed(self, access: u32) -> Self {
        Self { value: access, register: self.register | INDEXED, ..self }
    }

    fn is_indexed(&self) -> bool {
        matches!(self.space(), Space::Primitive | Space::Shared | Space::Constant) && self.register & INDEXED != 0
    }

    #[inline]
    fn without(self, modifiers: Constraints) -> Self {
        Self { constraints: self.constraints.difference(modifiers), ..self }
    }

    #[inline]
    fn flip(self, modifier: Constraints) -> Self {
        Self { constraints: self.constraints ^ modifier, ..self }
    }

    fn element_bytes_log2(&self) -> u32 {
        if self.is(HALF) { 1 } else { 2 }
    }
}
