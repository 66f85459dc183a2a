//! From bytes to instructions.

mod alu;
mod memory;

use anyhow::{Context, Result, bail};

use super::isa::*;
use super::{Chip, WaveSize};

/// Reads instructions from bytes.
pub struct Decoder<'a> {
    code: &'a [u8],
    chip: Chip,
    wave: WaveSize,
    position: usize,
    /// The current instruction's literal, which all its operands share.
    literal: Option<u32>,
}

impl<'a> Decoder<'a> {
    pub fn new(code: &'a [u8], chip: Chip, wave: WaveSize) -> Self {
        Decoder { code, chip, wave, position: 0, literal: None }
    }

    /// Decodes the instruction that starts `offset` bytes into the code.
    pub fn decode(&mut self, offset: usize) -> Result<Instruction> {
        (self.position, self.literal) = (offset, None);
        let word = self.next_word()?;
        let body = match word >> 26 {
            0x00..=0x1f => Body::Vector(self.short_vector(word)?),
            0x20..=0x2f => Body::Scalar(self.scalar(word)?),
            0x32 => Body::Interpolate(alu::interpolate(word)?),
            0x33 => Body::Vector(self.packed_vector(word)?),
            0x35 => self.long_vector(word)?,
            0x36 => Body::Lds(self.lds(word)?),
            0x37 => Body::Flat(self.flat(word)?),
            0x38 => Body::Buffer(self.buffer(word, false)?),
            0x3a => Body::Buffer(self.buffer(word, true)?),
            0x3c => Body::Image(self.image(word)?),
            0x3d => Body::ScalarLoad(self.scalar_load(word)?),
            0x3e => Body::Export(self.export(word)?),
            _ => bail!("unknown encoding"),
        };
        let (reads, writes) = rules::registers(&body, self.wave)?;
        Ok(Instruction { offset: offset as u32, size: (self.position - offset) as u32, body, reads, writes })
    }

    fn next_word(&mut self) -> Result<u32> {
        let bytes = self.code.get(self.position..).and_then(<[u8]>::first_chunk);
        self.position += 4;
        Ok(u32::from_le_bytes(*bytes.context("the code ends inside an instruction")?))
    }

    fn literal(&mut self) -> Result<u32> {
        let value = self.literal.map_or_else(|| self.next_word(), Ok)?;
        Ok(*self.literal.insert(value))
    }

    /// The operand that a nine-bit source field names.
    fn operand(&mut self, code: u32, ty: Type) -> Result<Operand> {
        Ok(match code {
            0..=127 | 256.. => Operand::Registers(Registers::new(code, ty.words(self.wave))),
            128..=192 => Operand::Integer(code as i32 - 128),
            193..=208 => Operand::Integer(192 - code as i32),
            240..=248 => Operand::Float(code as usize - 240),
            251 => Operand::VccIsZero,
            252 => Operand::ExecIsZero,
            253 => Operand::Scc,
            255 => Operand::Literal(self.literal()?),
            _ => bail!("source {code} is reserved here"),
        })
    }
}
