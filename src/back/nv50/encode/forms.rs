//! The three forms of an instruction, from the table in [`isa`].
//!
//! The long form can say everything. The short one, and the immediate one that extends it, have six bits for a
//! register, one memory operand, and no predicate, flags or `o[]`.

use super::super::isa::{self, Form, ModifierBits, Op, field, interpolation, shared, texture};
use super::super::operand::*;
use crate::arena::Fixed;
use crate::back::machine::{Constraints, Operand};

const SHORT_REGISTERS: u32 = 64;
/// The result field's value for "nowhere".
const SINK: u64 = 127;
const TO_OUTPUT: u64 = 1 << 35;
const FIRST_IN_MEMORY: u64 = 1 << 53;
const SECOND_IS_CONSTANT: u64 = 1 << 23;
const THIRD_IS_CONSTANT: u64 = 1 << 24;
/// So nothing can be in `c[]` beside it.
const FIRST_IN_PRIMITIVE: u64 = SECOND_IS_CONSTANT | THIRD_IS_CONSTANT;
const BANK_SHIFT: u32 = 54;
const SHORT_FIRST_IN_MEMORY: u32 = 1 << 24;
const SHORT_BANK_SHIFT: u32 = 21;
const SHORT_CONSTANT_REACH: u32 = 32;
const SHORT_SHARED_REACH: u32 = 16;
const SHORT_SATURATE: u32 = 1 << 8;
const SIGNS: Constraints = NEGATE.union(INVERT).union(MINUS);

#[derive(Clone, Copy)]
pub struct Instruction {
    pub op: Op,
    pub bits: u64,
    pub result: Operand,
    pub sources: [Operand; 3],
}

/// Where the registers outside allocation are.
#[derive(Clone, Copy)]
pub struct Registers {
    pub zero: u32,
    pub reserved: u32,
}

impl Registers {
    /// The whole register that `operand` is, or is a half of.
    #[inline]
    pub fn number(&self, operand: &Operand) -> Option<u32> {
        match operand.space() {
            Space::Register => Some(operand.register.into()),
            Space::Zero => Some(self.zero),
            Space::Reserved => Some(self.reserved + operand.value),
            _ => None,
        }
    }

    /// What a field holds for a register, or for memory: the number of its element.
    #[inline]
    fn index(&self, operand: &Operand) -> u32 {
        match self.number(operand) {
            Some(number) if operand.is(HALF) => number * 2 + u32::from(operand.is(HIGH_HALF)),
            Some(number) => number,
            None => operand.value >> operand.element_bytes_log2(),
        }
    }
}

impl Instruction {
    #[inline]
    pub fn new(op: Op, bits: u64, result: Operand, given: &[Operand]) -> Self {
        let mut sources = [Operand::NONE; 3];
        // A field names a vector by its first member.
        let named = given.iter().filter(|operand| !operand.is(Constraints::ADJACENT));
        for ((source, &operand), &field) in sources.iter_mut().zip(named).zip(&op.info().fields) {
            if field != field::NONE {
                *source = operand;
            }
        }
        Self { op, bits, result, sources }
    }

    #[inline]
    fn modifier_bits(&self, table: &ModifierBits) -> u64 {
        let mut bits = 0;
        if !self.sources.iter().any(|source| source.is(SIGNS | ABSOLUTE)) {
            return bits;
        }
        for (index, source) in (0..).zip(&self.sources).filter(|(_, source)| source.is(SIGNS | ABSOLUTE)) {
            bits ^= u64::from(source.is(SIGNS)) << (Fixed(table.sign)[index] % 64);
            bits ^= u64::from(source.is(ABSOLUTE)) << (Fixed(table.absolute)[index] % 64);
        }
        bits
    }

    /// The word of its immediate operand, if it has one.
    pub fn immediate(&self) -> Option<u32> {
        self.sources[0].bits().or(self.sources[1].bits())
    }

    pub fn long(&self, registers: &Registers) -> u64 {
        let is_load = self.op == Op::Move && self.sources[0].space() == Space::Constant;
        let info = if is_load { Op::LoadConstant.info() } else { self.op.info() };
        let mut bits = info.pattern ^ self.bits ^ self.modifier_bits(&info.modifiers);
        if info.form.contains(Form::UNCONDITIONAL) {
            bits &= !isa::PREDICATE;
        }
        bits |= match self.result.space() {
            Space::None if info.form.contains(Form::OUTPUT) => TO_OUTPUT | SINK << field::RESULT,
            Space::None => 0,
            Space::Output => TO_OUTPUT | u64::from(registers.index(&self.result)) << field::RESULT,
            _ => u64::from(registers.index(&self.result)) << field::RESULT,
        };
        for (source, &field) in self.sources.iter().zip(&self.op.info().fields) {
            let address = || isa::address_register(source.address_register());
            bits |= match source.space() {
                Space::None => continue,
                Space::Attribute => FIRST_IN_MEMORY,
                Space::Primitive => FIRST_IN_MEMORY | FIRST_IN_PRIMITIVE | address(),
                Space::Shared => FIRST_IN_MEMORY | shared::operand(1 << source.element_bytes_log2()) | address(),
                Space::Constant => {
                    let which = match field {
                        field::SECOND => SECOND_IS_CONSTANT,
                        field::THIRD => THIRD_IS_CONSTANT,
                        _ => 0,
                    };
                    which | u64::from(source.bank()) << BANK_SHIFT | address()
                }
                _ => 0,
            } | u64::from(registers.index(source)) << (field % 64);
        }
        bits
    }

    /// The short form's share of [`Instruction::bits`], if it can say them all.
    fn short_bits(&self) -> Option<u32> {
        match self.op {
            Op::Interpolate => {
                use interpolation::{CENTROID, FLAT, MULTIPLIED};
                let modes = [(CENTROID, 1 << 24), (MULTIPLIED, 1 << 25), (FLAT, 1 << 8)];
                let rest = u32::try_from(self.bits & !(CENTROID | MULTIPLIED | FLAT)).ok()?;
                Some(modes.iter().filter(|mode| self.bits & mode.0 != 0).fold(rest, |bits, mode| bits | mode.1))
            }
            Op::Texture => {
                let rest = self.bits ^ texture::results(0xf);
                (rest & !(texture::slots(0x7f, 0xf) | texture::arguments(4) | texture::FETCH) == 0)
                    .then_some(rest as u32)
            }
            _ if self.bits == 0 => Some(0),
            op => (self.bits == op.info().saturate).then_some(SHORT_SATURATE),
        }
    }

    /// The short form, or the first word of the immediate one.
    fn compact(&self, registers: &Registers) -> Option<u32> {
        let (info, [first, second, addend]) = (self.op.info(), &self.sources);
        let register = |operand| {
            registers.number(operand).map(|_| registers.index(operand)).filter(|&index| index < SHORT_REGISTERS)
        };
        let memory = |operand: &Operand, reach: u32, field: u8| {
            let (index, address) = (registers.index(operand), operand.address_register());
            (index < reach && address < 4).then(|| index << field | isa::address_register(address) as u32)
        };
        let result = register(&self.result)?;
        if !addend.is_none() && register(addend) != Some(result) {
            return None;
        }
        let mut word = info.short | self.short_bits()? | result << field::RESULT;
        word |= match first.space() {
            _ if self.op == Op::Texture => 0,
            Space::None | Space::Immediate => 0,
            Space::Attribute => SHORT_FIRST_IN_MEMORY | memory(first, SHORT_REGISTERS, field::FIRST)?,
            // Mesa emits no short form with `p[]`, and envytools is not sure of it.
            Space::Primitive => return None,
            Space::Shared => {
                let size = shared::short_operand(1 << first.element_bytes_log2());
                SHORT_FIRST_IN_MEMORY | size | memory(first, SHORT_SHARED_REACH, field::FIRST)?
            }
            _ => register(first)? << field::FIRST,
        };
        word |= match second.space() {
            Space::None | Space::Immediate => 0,
            Space::Constant if first.is_near() || second.bank() > 1 => return None,
            Space::Constant => {
                let bank = SECOND_IS_CONSTANT as u32 | second.bank() << SHORT_BANK_SHIFT;
                bank | memory(second, SHORT_CONSTANT_REACH, field::SECOND)?
            }
            _ => register(second)? << field::SECOND,
        };
        Some(word ^ self.modifier_bits(&info.short_modifiers) as u32)
    }

    #[inline]
    pub fn short(&self, registers: &Registers) -> Option<u32> {
        match self.op {
            _ if self.op.info().short == 0 => None,
            Op::And | Op::Or | Op::Xor => None,
            // No short move reads `c[]`, but an addition to zero does.
            Op::Move if self.sources[0].space() == Space::Constant => {
                Self { op: Op::IAdd, sources: [ZERO, self.sources[0], Operand::NONE], ..*self }.compact(registers)
            }
            _ => self.compact(registers),
        }
    }

    /// The immediate form of an instruction whose [`Instruction::immediate`] is `value`.
    pub fn with_immediate(&self, value: u32, registers: &Registers) -> Option<u64> {
        const IMMEDIATE: u64 = 3 << 32 | isa::LONG;
        let word = if self.op == Op::Move {
            // A move has a seventh bit for its register.
            self.op.info().short | registers.number(&self.result).filter(|_| self.bits == 0)? << field::RESULT
        } else {
            // Beside an immediate, the bit for `a[]` would name a geometry shader's `p[]`.
            self.compact(registers).filter(|_| self.sources[0].space() != Space::Attribute)?
        };
        Some(IMMEDIATE | u64::from(word | (value & 0x3f) << field::SECOND) | u64::from(value >> 6) << 34)
    }
}
