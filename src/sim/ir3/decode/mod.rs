//! Turns 64-bit words into instructions.
//!
//! Fields are taken from a `Word`, which remembers them. A set bit that no field took is an error, so nothing in a
//! word goes unread. Whether the chip can run what decodes is for `super::rules` to say.

mod alu;
mod memory;
mod texture;

use anyhow::{Context, Result, bail, ensure};

use super::Chip;
use super::isa::{Barrier, Body, Flow, FlowOp, Instruction, Predicate, Reg, Type};

/// Splits little-endian code into its words.
pub fn words(code: &[u8]) -> Result<impl Iterator<Item = u64>> {
    let (words, rest) = code.as_chunks();
    ensure!(rest.is_empty(), "{} bytes of code are not a whole number of 8-byte instructions", code.len());
    Ok(words.iter().map(|&bytes| u64::from_le_bytes(bytes)))
}

pub fn decode(chip: Chip, bits: u64) -> Result<Instruction> {
    let word = &mut Word { bits, taken: 0 };
    let category = word.field(61, 63);
    let mut issue = Issue::default();
    let body = match category {
        0 => flow(word, &mut issue)?,
        1 => alu::moves(word, &mut issue)?,
        2 => alu::two_sources(word, &mut issue)?,
        3 => alu::three_sources(word, &mut issue)?,
        4 => alu::special_function(word, &mut issue)?,
        5 => texture::texture(word)?,
        6 => Body::Memory(memory::memory(word, chip)?),
        _ => barrier(word)?,
    };
    let instruction = Instruction {
        ss: !matches!(category, 5 | 6) && word.flag(44),
        sy: word.flag(60),
        jp: word.flag(59),
        ul: (1..=4).contains(&category) && word.flag(45),
        repeat: issue.repeat,
        nops: issue.nops,
        body,
    };
    ensure!(bits & !word.taken == 0, "stray bits {:#018x}", bits & !word.taken);
    Ok(instruction)
}

struct Word {
    bits: u64,
    taken: u64,
}

impl Word {
    /// Takes bits `low` to `high`, both included.
    fn field(&mut self, low: u32, high: u32) -> u32 {
        let mask = (u64::MAX >> (63 - high + low)) << low;
        self.taken |= mask;
        ((self.bits & mask) >> low) as u32
    }

    fn signed(&mut self, low: u32, high: u32) -> i32 {
        let spare = 31 - (high - low);
        (self.field(low, high) << spare) as i32 >> spare
    }

    fn flag(&mut self, bit: u32) -> bool {
        self.field(bit, bit) == 1
    }

    fn require(&mut self, bit: u32) -> Result<()> {
        ensure!(self.flag(bit), "bit {bit} must be set");
        Ok(())
    }

    fn register(&mut self, low: u32, half: bool) -> Reg {
        Reg { number: self.field(low, low + 7) as u16, half }
    }

    fn element_type(&mut self, low: u32) -> Result<Type> {
        known(Type::from_code(self.field(low, low + 2)))
    }
}

/// The slots that an instruction takes beyond its first.
#[derive(Default)]
struct Issue {
    repeat: u32,
    nops: u32,
}

fn known<T>(decoded: Option<T>) -> Result<T> {
    decoded.context("unknown opcode or mode")
}

fn flow(word: &mut Word, issue: &mut Issue) -> Result<Body> {
    use FlowOp::*;
    let op = known(FlowOp::from_code(match word.field(55, 58) | word.field(49, 49) << 4 {
        1 => 32 + word.field(37, 39),
        code => code,
    }))?;
    let condition_bits: &[u32] = match op {
        Kill | Branch | BranchAny | BranchAll => &[52],
        BranchOr | BranchAnd => &[52, 45],
        _ => &[],
    };
    let predicate = |&bit: &u32| Predicate { inverted: word.flag(bit), component: word.field(bit + 1, bit + 2) };
    let conditions: Vec<_> = condition_bits.iter().map(predicate).collect();
    let is_plain_jump = matches!(op, Jump | Call | GetOne | PreambleStart);
    let offset = (is_plain_jump || (op != Kill && !conditions.is_empty())).then(|| word.signed(0, 31));
    if offset.is_none() && op != Kill {
        issue.repeat = word.field(40, 42);
    }
    Ok(Body::Flow(Flow { op, ends_helpers: !is_plain_jump && word.flag(48), conditions, offset }))
}

fn barrier(word: &mut Word) -> Result<Body> {
    let waits_for_group = match word.field(55, 58) {
        0 => true,
        1 => false,
        _ => bail!("unknown opcode"),
    };
    word.require(49)?;
    let [writes, reads, local, global] = [51, 52, 53, 54].map(|bit| word.flag(bit));
    Ok(Body::Barrier(Barrier { waits_for_group, global, local, reads, writes }))
}
