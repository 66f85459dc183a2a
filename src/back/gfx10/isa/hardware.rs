//! One hardware instruction with real registers, as waits, hazards and encoding see it.

use super::*;
use crate::back::machine::Constraints;
use core::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    /// The hardware's operand number.
    pub code: u16,
    /// How many registers from `code` on. Zero for a constant, and for an absent argument.
    pub size: u8,
    /// Those of [`SOURCE_MODIFIERS`].
    pub modifiers: Constraints,
    pub literal: u32,
}

impl Default for Argument {
    fn default() -> Self {
        Self::NONE
    }
}

impl Argument {
    pub const NONE: Self = Self::registers(0, 0);

    pub const fn registers(code: u16, size: u8) -> Self {
        Self { code, size, modifiers: Constraints::empty(), literal: 0 }
    }

    pub const fn register(code: u16) -> Self {
        Self::registers(code, 1)
    }

    pub fn vgpr(number: u32) -> Self {
        Self::register(code::FIRST_VGPR + number as u16)
    }

    pub fn constant(bits: u32) -> Self {
        inline_constant(bits).map_or(Self::literal(bits), |code| Self::registers(code, 0))
    }

    pub const fn literal(literal: u32) -> Self {
        Self { literal, ..Self::registers(code::LITERAL, 0) }
    }

    /// Register `index` of a wide argument. A constant stays as it is.
    pub fn word(self, index: u32) -> Self {
        if self.size == 0 { self } else { Self { code: self.code + index as u16, size: 1, ..self } }
    }

    pub fn is(&self, modifier: Constraints) -> bool {
        self.modifiers.intersects(modifier)
    }

    pub fn is_vgpr(&self) -> bool {
        self.code >= code::FIRST_VGPR
    }

    pub fn codes(&self) -> Range<u16> {
        self.code..self.code + u16::from(self.size)
    }

    /// A bit for each SGPR, VCC, M0 and EXEC word that it covers.
    #[inline]
    pub fn scalar_bits(&self) -> u128 {
        let is_scalar = self.code < code::ZERO && self.code != code::NULL;
        if is_scalar { u128::from(!u32::MAX.wrapping_shl(self.size.into())) << self.code } else { 0 }
    }
}

/// The most sources that an instruction has: an image, a sampler, data and thirteen addresses.
const MAX_SOURCES: usize = 16;

#[derive(Clone)]
pub struct Hardware {
    pub opcode: Opcode,
    pub imm: u32,
    pub modifiers: Modifiers,
    pub result: Argument,
    /// The mask that a vector sum or difference writes too.
    pub carry: Argument,
    pub sources: heapless::Vec<Argument, MAX_SOURCES>,
}

impl Hardware {
    #[inline]
    pub fn new(opcode: Opcode, result: Argument, sources: &[Argument]) -> Self {
        let (modifiers, carry) = (Modifiers::empty(), Argument::NONE);
        let mut hardware = Self { opcode, imm: 0, modifiers, result, carry, sources: heapless::Vec::new() };
        sources.iter().for_each(|&source| _ = hardware.sources.push(source));
        hardware
    }

    #[inline]
    pub fn source(&self, index: usize) -> Argument {
        self.sources.get(index).copied().unwrap_or_default()
    }

    pub fn is_vector_memory(&self) -> bool {
        self.opcode.format().is_vector_memory()
    }

    /// An image instruction's addresses.
    pub fn addresses(&self) -> &[Argument] {
        self.sources.get(3..).unwrap_or_default()
    }

    /// The words that name an image instruction's addresses, when they are not consecutive.
    pub fn address_words(&self) -> u32 {
        let addresses = if self.opcode.format() == Format::Mimg { self.addresses() } else { &[] };
        let consecutive =
            addresses.iter().zip(addresses.iter().skip(1)).all(|(one, next)| one.codes().end == next.code);
        if consecutive { 0 } else { (addresses.len() as u32 - 1).div_ceil(4) }
    }
}

/// A scalar instruction of one word, which neither waits nor hazards concern.
#[derive(Clone, Copy)]
pub struct Word {
    pub opcode: Opcode,
    pub register: u16,
    pub operand: u16,
}

impl Word {
    pub const WAIT_FOR_STORES: Self = Self { opcode: S_WAITCNT_VSCNT, register: code::NULL, operand: 0 };
    /// `s_mov_b32 null, 0`.
    pub const DISCARD_ZERO: Self = Self { opcode: S_MOV, register: code::NULL, operand: code::ZERO };

    pub fn program_control(opcode: Opcode, imm: u32) -> Self {
        Self { opcode, register: 0, operand: imm as u16 }
    }

    pub fn set_register(hardware_register: u32, source: u16) -> Self {
        Self { opcode: S_SETREG, register: source, operand: hardware_register as u16 }
    }
}
