//! Reads a stage's launch state from the registers. A field that the stage needs and nobody wrote is an error.

mod demands;
pub mod fields;
mod fragment;
mod primitives;
mod vertex;

use anyhow::{Result, ensure};
use hashbrown::HashMap;

use self::fields::{Field, ProgramFields};
pub use self::primitives::Enabled;
use super::isa::Reg;
use super::shader::MAX_BRANCH_STACK;
use super::{Chip, Footprint, Shader};
use crate::api::Stage;

const PRIVATE_UNIT: u32 = 512;

/// The components in a mask.
pub fn components(mask: impl Into<u32>) -> impl Iterator<Item = u32> {
    let mask = mask.into();
    (0..4).filter(move |component| mask >> component & 1 == 1)
}

/// Each register's bits that have been written, and their values.
#[derive(Default)]
pub struct Registers(HashMap<u32, (u32, u32)>);

impl Registers {
    pub fn write(&mut self, offset: u32, mask: u32, value: u32) {
        let (written, bits) = self.0.entry(offset).or_default();
        (*written, *bits) = (*written | mask, *bits & !mask | value & mask);
    }

    pub fn get(&self, Field { name, offset, low, high }: Field) -> Result<u32> {
        let ((written, value), mask) =
            (self.0.get(&offset).copied().unwrap_or_default(), u32::MAX >> (31 - high + low) << low);
        ensure!(written & mask == mask, "nothing wrote {name}, {offset:x}[{low}-{high}]");
        Ok((value & mask) >> low)
    }

    pub fn word(&self, name: &'static str, offset: u32) -> Result<u32> {
        self.get(fields::bits(name, offset, 0, 31))
    }

    /// The address in a register, or in two.
    pub fn address(&self, chip: Chip, name: &'static str, offset: u32) -> Result<u64> {
        let high = if chip.has_wide_addresses() { self.word(name, offset + 1)? } else { 0 };
        Ok(u64::from(high) << 32 | u64::from(self.word(name, offset)?))
    }

    /// Fails unless each of these registers has its value.
    pub fn require(&self, all: &[(&'static str, u32, u32)]) -> Result<()> {
        for &(name, offset, value) in all {
            ensure!(self.word(name, offset)? == value, "{name}, {offset:x}, must be {value:#x}");
        }
        Ok(())
    }

    /// The value of a field that several units keep.
    pub fn agreed(&self, copies: &[Field]) -> Result<u32> {
        let first = self.get(copies[0])?;
        for &copy in &copies[1..] {
            ensure!(
                self.get(copy)? == first,
                "{} at {:x} differs from {} at {:x}",
                copy.name,
                copy.offset,
                copies[0].name,
                copies[0].offset
            );
        }
        Ok(first)
    }
}

/// The registers as one stage sees them.
pub struct State<'a> {
    pub chip: Chip,
    pub stage: Stage,
    pub registers: &'a Registers,
    pub program: ProgramFields,
}

impl<'a> State<'a> {
    pub fn new(chip: Chip, stage: Stage, registers: &'a Registers) -> Result<Self> {
        let state = Self { chip, stage, registers, program: fields::program(chip.generation(), stage) };
        state.check_demands().map(|()| state)
    }

    pub fn get(&self, field: Field) -> Result<u32> {
        self.registers.get(field)
    }

    /// The value of a field, or zero on a chip that lacks it.
    pub fn get_optional(&self, field: Option<Field>) -> Result<u32> {
        field.map_or(Ok(0), |field| self.get(field))
    }

    fn all_set(&self, fields: &[Field]) -> Result<bool> {
        fields.iter().try_fold(true, |all, &field| Ok(self.get(field)? != 0 && all))
    }

    /// The full register that a field names, if any.
    pub fn register(&self, field: Field) -> Result<Option<Reg>> {
        Ok(Some(Reg::full(self.get(field)? as u16)).filter(|register| register.number != Reg::NONE))
    }

    /// The words of the constant file that the stage declares.
    pub fn constant_words(&self) -> Result<usize> {
        let generation = self.chip.generation();
        let vec4 = self.get(self.program.constant_length)? * if generation == 3 { 1 } else { 4 };
        let limit = if self.stage == Stage::Compute && generation < 6 { 512 } else { 256 };
        ensure!(vec4 <= limit, "{vec4} vec4 of constants are more than the stage's {limit}");
        Ok(4 * vec4 as usize)
    }

    pub fn shader<'c>(&self, code: &'c [u8], constants: Vec<u32>, poison: u32) -> Result<Shader<'c>> {
        let fields = &self.program;
        Ok(Shader {
            footprint: Footprint {
                full: self.get(fields.full_footprint)?,
                half: self.get(fields.half_footprint)?,
                merged: self.get_optional(fields.merged)? == 1,
            },
            double_wave: !fields.double_wave.is_empty() && self.registers.agreed(&fields.double_wave)? == 1,
            branch_stack: fields.branch_stack.map_or(Ok(MAX_BRANCH_STACK), |field| self.get(field).map(|n| 2 * n))?,
            constants,
            private_bytes: PRIVATE_UNIT * self.get_optional(fields.private_size)?,
            ..Shader::new(self.chip, code, poison)
        })
    }
}
