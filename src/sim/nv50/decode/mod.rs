//! Turns code words into [`Instruction`]s.
//!
//! Fields overlap differently in every operation, so an encoder's commonest fault is a bit set where nothing reads
//! it. The decoder therefore notes each field that it reads, and rejects an instruction with a set bit left over.
//! Bits are numbered through both words: bit 32 is the lowest of the second.

mod compact;
mod control;
mod convert;
mod long;
mod memory;
mod operands;
mod texture;

use std::cell::Cell;

use anyhow::{Context, Result, bail, ensure};

use super::instruction::*;

/// Decodes the instruction at the start of `words`.
pub fn decode(words: &[u32], kind: ProgramKind) -> Result<Instruction> {
    let bits = match *words {
        [low, ..] if low & 1 == 0 => u64::from(low),
        [low, high, ..] => u64::from(low) | u64::from(high) << 32,
        _ => bail!("the code ends inside an instruction"),
    };
    let fields = Fields { bits, read: Cell::new(0), since: Cell::new(Since::G80), kind };
    let instruction = fields.instruction()?;
    let unread = bits & !fields.read.get();
    ensure!(unread == 0, "unknown bits {:08x} {:08x}", unread as u32, unread >> 32);
    Ok(Instruction { since: fields.since.get(), ..instruction })
}

/// Splits uploaded code into its little-endian words.
pub fn words(code: &[u8]) -> Result<Vec<u32>> {
    let (words, rest) = code.as_chunks();
    ensure!(rest.is_empty(), "{} bytes of code are not a whole number of words", code.len());
    Ok(words.iter().map(|&word| u32::from_le_bytes(word)).collect())
}

/// The bits of one instruction, and what has been learnt from them so far.
struct Fields {
    bits: u64,
    read: Cell<u64>,
    since: Cell<Since>,
    kind: ProgramKind,
}

const SUMS: [Sum; 4] = [Sum::Add, Sum::Subtract, Sum::SubtractReversed, Sum::AddCarry];
const LOGIC: [Logic; 4] = [Logic::And, Logic::Or, Logic::Xor, Logic::Second];
const ROUNDINGS: [Rounding; 4] = [Rounding::Nearest, Rounding::Down, Rounding::Up, Rounding::Zero];

impl Fields {
    fn instruction(&self) -> Result<Instruction> {
        let (long, control) = (self.flag(0), self.flag(1));
        let (form, instruction) = match (long, control) {
            (false, false) => (Form::Short, self.short()?),
            (false, true) => (Form::Short, self.short_control()?),
            (true, true) => (Form::Long, self.control()?),
            (true, false) => match [Marker::None, Marker::Exit, Marker::Join].get(self.field(32, 2) as usize) {
                Some(&marker) => (Form::Long, Instruction { marker, predicate: self.predicate()?, ..self.long()? }),
                None => (Form::Immediate, self.compact(Form::Immediate)?),
            },
        };
        Ok(Instruction { form, ..instruction })
    }

    fn field(&self, first: u32, width: u32) -> u32 {
        let mask = (1 << width) - 1;
        self.read.set(self.read.get() | mask << first);
        (self.bits >> first & mask) as u32
    }

    fn small(&self, first: u32, width: u32) -> u8 {
        self.field(first, width) as u8
    }

    fn signed(&self, first: u32, width: u32) -> i32 {
        Type::integer(true, width).extend(self.field(first, width)) as i32
    }

    fn flag(&self, bit: u32) -> bool {
        self.field(bit, 1) != 0
    }

    /// A two-bit choice whose bits need not be neighbours.
    fn choose<T: Copy>(&self, choices: [T; 4], low: u32, high: u32) -> T {
        choices[(self.field(low, 1) | self.field(high, 1) << 1) as usize]
    }

    fn opcode(&self) -> u32 {
        self.field(28, 4)
    }

    fn subopcode(&self) -> u32 {
        self.field(61, 3)
    }

    fn unknown<T>(&self) -> Result<T> {
        bail!("unknown opcode in a {:?} program", self.kind)
    }

    fn needs(&self, since: Since) {
        self.since.set(self.since.get().max(since));
    }

    /// A modifier bit that only later chips have.
    fn flag_since(&self, bit: u32, since: Since) -> bool {
        if self.flag(bit) {
            self.needs(since);
        }
        self.flag(bit)
    }

    fn only_in(&self, kinds: &[ProgramKind]) -> Result<()> {
        if kinds.contains(&self.kind) { Ok(()) } else { self.unknown() }
    }

    fn predicate(&self) -> Result<Predicate> {
        let test = self.small(39, 5);
        super::flags::test_name(test).with_context(|| format!("unknown predicate {test:#x}"))?;
        let reads_flags = !matches!(test, Predicate::NEVER | Predicate::ALWAYS);
        Ok(Predicate { test, flags: if reads_flags { self.flags_in() } else { (self.bits >> 44 & 3) as u8 } })
    }

    fn flags_in(&self) -> u8 {
        self.small(44, 2)
    }

    fn flags_out(&self) -> Option<u8> {
        self.flag(38).then(|| self.small(36, 2))
    }

    /// The flag result of an instruction that always has one, and so ignores the enable bit.
    fn forced_flags_out(&self) -> Option<u8> {
        self.flag(38);
        Some(self.small(36, 2))
    }
}

/// An unpredicated instruction without modifiers, for the callers to fill in.
fn plain<const N: usize>(op: Op, destination: Operand, operands: [impl Into<Source>; N]) -> Instruction {
    let mut sources = [Source::default(); 3];
    for (source, operand) in sources.iter_mut().zip(operands) {
        *source = operand.into();
    }
    Instruction {
        form: Form::Long,
        since: Since::G80,
        marker: Marker::None,
        predicate: Predicate { test: Predicate::ALWAYS, flags: 0 },
        op,
        saturate: false,
        flags_out: None,
        destination,
        sources,
    }
}

fn bare(op: Op) -> Instruction {
    plain(op, Operand::None, [Operand::None])
}

fn negated(operand: Operand, negate: bool) -> Source {
    Source { negate, ..operand.into() }
}

fn inverted(operand: Operand, invert: bool) -> Source {
    Source { invert, ..operand.into() }
}

fn width(wide: bool) -> u32 {
    if wide { 32 } else { 16 }
}

fn product(signed: bool, bits: u32, high: bool) -> Product {
    Product { factors: [Type::integer(signed, bits); 2], high }
}
