//! Code as rows of a listing, with the clock of a wave that takes no branch.

use anyhow::{Context, Result};

use super::Chip;
use super::clock::Clock;
use super::decode::{decode, words};
use super::hazards::Wait;
use super::isa::{Access, Body, FlowOp, Instruction, Memory};
use crate::sim::listing::Row;

const INSTRUCTION_BYTES: u32 = 8;

/// A word that does not decode is an error that says where it lies. A fragment shader `may_prefetch` samples.
pub fn rows(chip: Chip, code: &[u8], may_prefetch: bool) -> Result<Vec<Row>> {
    let (mut clock, mut is_in_preamble) = (Clock::default(), false);
    if may_prefetch {
        clock.start(Wait::Sy);
    }
    let row = |(index, word): (u32, u64)| {
        let instruction = decode(chip, word).with_context(|| format!("instruction {index} ({word:016x})"))?;
        let distance = if let Body::Flow(flow) = &instruction.body { flow.offset } else { None };
        let target = distance.and_then(|it| Some((index.checked_add_signed(it)?.checked_mul(INSTRUCTION_BYTES)?, "#")));
        // A preamble runs once a draw, so it costs a wave nothing.
        is_in_preamble |= instruction.is_flow(FlowOp::PreambleStart);
        let (cycles, stall) = if is_in_preamble { (0, 0) } else { issue(&mut clock, &instruction) };
        is_in_preamble &= !instruction.is_flow(FlowOp::PreambleEnd);
        let (offset, text) = (index * INSTRUCTION_BYTES, instruction.to_string());
        Ok(Row { offset, bytes: INSTRUCTION_BYTES, text, target, cycles, stall })
    };
    (0..).zip(words(code)?).map(row).collect()
}

/// The text of each instruction.
pub fn disassemble(chip: Chip, code: &[u8]) -> Result<Vec<String>> {
    Ok(rows(chip, code, false)?.into_iter().map(|row| row.text).collect())
}

/// The cycles that an instruction takes, and those of them that are waits or empty slots.
fn issue(clock: &mut Clock, instruction: &Instruction) -> (u64, u64) {
    let start = clock.now;
    for (is_set, wait) in [(instruction.ss, Wait::Ss), (instruction.sy, Wait::Sy)] {
        if is_set {
            clock.wait(wait);
        }
    }
    clock.issue(instruction);
    if let Some(wait) = result_wait(instruction) {
        clock.start(wait);
    }
    let work = if instruction.is_flow(FlowOp::Nop) { 0 } else { 1 + instruction.repeat };
    (clock.now - start, clock.now - start - u64::from(work))
}

/// The flag that waits for an instruction's result, if no fixed delay does.
fn result_wait(instruction: &Instruction) -> Option<Wait> {
    match &instruction.body {
        Body::Alu(alu) if alu.category == 4 => Some(Wait::Ss),
        Body::Texture(_) | Body::Memory(Memory::LoadUniform { .. }) => Some(Wait::Sy),
        Body::Memory(Memory::Load { address, .. }) => Some(address.space.wait()),
        Body::Memory(Memory::Atomic { space, .. }) => Some(space.wait()),
        Body::Memory(Memory::LoadVarying { .. } | Memory::Shuffle { .. }) => Some(Wait::Ss),
        Body::Memory(Memory::Resource(resource)) => match resource.access {
            Access::Load | Access::Atomic(_) => Some(Wait::Sy),
            Access::Size => Some(Wait::Ss),
            Access::Store => None,
        },
        _ => None,
    }
}
