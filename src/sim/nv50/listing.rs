//! Code as rows of a listing, with the clock of a warp that takes no branch.
//!
//! The clock is a model for comparing two programs. Instructions issue in order, and each waits for the registers that it
//! reads. The rates and latencies are those that Mesa's back end assumes, but for memory, which takes the least that
//! Mesa's comment and NVIDIA's programming guide give.

use anyhow::{Context, Result};
use hashbrown::HashMap;

use super::decode::{decode, words};
use super::instruction::*;
use crate::sim::listing::Row;

const ISSUE_CYCLES: u64 = 4;
const FUNCTION_ISSUE_CYCLES: u64 = 16;
const LATENCY: u64 = 22;
const MEMORY_LATENCY: u64 = 400;

/// What an instruction can wait for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Register {
    General(u32),
    Flags(u8),
    Address(u8),
}

pub fn rows(code: &[u8], kind: ProgramKind) -> Result<Vec<Row>> {
    let (words, mut rows, mut offset) = (words(code)?, Vec::new(), 0);
    let (mut now, mut ready) = (0, HashMap::new());
    while let Some(rest @ [_, ..]) = words.get(offset as usize / 4..) {
        let instruction = decode(rest, kind).with_context(|| format!("at {offset:#x}"))?;
        let (reads, writes) = operands(&instruction);
        let start = reads.iter().filter_map(|register| ready.get(register)).fold(now, |start, &at| u64::max(start, at));
        let (issue, latency) = match instruction.op {
            Op::Function(_) => (FUNCTION_ISSUE_CYCLES, LATENCY),
            Op::Load(_) | Op::Atomic(..) | Op::Texture(_) => (ISSUE_CYCLES, MEMORY_LATENCY),
            _ => (ISSUE_CYCLES, LATENCY),
        };
        ready.extend(writes.into_iter().map(|register| (register, start + latency)));
        let target = if let Op::Control(control) = instruction.op { control.target() } else { None };
        let (bytes, text, stall) = (instruction.bytes(), instruction.to_string(), start - now);
        rows.push(Row { offset, bytes, text, target: target.map(|it| (it, "#")), cycles: stall + issue, stall });
        (now, offset) = (start + issue, offset + bytes);
    }
    Ok(rows)
}

/// A line an instruction: its address, its words and its text.
pub fn disassemble(code: &[u8], kind: ProgramKind) -> Result<String> {
    let line = |row: &Row| {
        let hex: Vec<_> = row.words(code).map(|word| format!("{word:08x}")).collect();
        format!("{:04x}  {:17}  {}\n", row.offset, hex.join(" "), row.text)
    };
    Ok(rows(code, kind)?.iter().map(line).collect())
}

/// What an instruction reads, and what it writes.
fn operands(instruction: &Instruction) -> (Vec<Register>, Vec<Register>) {
    let general = |first: u8, count: u32| (0..count).map(move |step| Register::General(u32::from(first) + step));
    let named = |operand: Operand| match operand {
        Operand::Register { number, bits } => general(number, bits.div_ceil(32)).collect(),
        Operand::Half(half) => general(half / 2, 1).collect(),
        Operand::Global { register, .. } => general(register, 1).collect(),
        Operand::Flags(number) => vec![Register::Flags(number)],
        Operand::Address(number) | Operand::Memory(Memory { base: number, .. }) => vec![Register::Address(number)],
        _ => Vec::new(),
    };
    let mut reads: Vec<_> = instruction.sources.iter().flat_map(|source| named(source.operand)).collect();
    let mut writes = Vec::from_iter(instruction.flags_out.map(Register::Flags));
    let is_store = matches!(instruction.destination, Operand::Memory(_) | Operand::Global { .. });
    if is_store { &mut reads } else { &mut writes }.extend(named(instruction.destination));
    if instruction.predicate.test != Predicate::ALWAYS {
        reads.push(Register::Flags(instruction.predicate.flags));
    }
    if let Op::Texture(texture) = instruction.op {
        reads.extend(general(texture.first, texture.arguments.into()));
        writes.extend(general(texture.first, texture.mask.count_ones()));
    }
    (reads, writes)
}
