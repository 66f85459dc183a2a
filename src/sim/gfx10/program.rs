//! Whole programs: decoded once to be run many times.

use anyhow::{Context, Result, ensure};

use super::decode::Decoder;
use super::isa::scalar_ops::Action;
use super::isa::{Body, Instruction, Scalar};
use super::{Chip, Memory, WaveSize};
use crate::sim::probe::FailedAt;

/// The mnemonic in a line of a listing, without the suffix that only tells the length of its encoding.
pub fn mnemonic(line: &str) -> &str {
    line.split_whitespace().next().unwrap_or_default().trim_end_matches("_e32").trim_end_matches("_e64")
}

/// Decoded code, each instruction of which keeps the operand rules, whether or not it is ever reached.
pub struct Program {
    pub(super) chip: Chip,
    pub(super) wave: WaveSize,
    pub(super) code: Vec<u8>,
    pub(super) instructions: Vec<Instruction>,
    /// One past the highest VGPR that it names.
    pub(super) vgprs: u32,
}

impl Program {
    /// The code at `address`. It ends where several `s_code_end` follow each other, as the convention for tools has it.
    pub fn fetch(memory: &Memory, address: u64, chip: Chip, wave: WaveSize) -> Result<Program> {
        const END: [[u8; 4]; 5] = [0xbf9f_0000u32.to_le_bytes(); 5];
        let bytes = memory.rest(address).context("the code cannot be fetched")?;
        let words = bytes.as_chunks().0.windows(END.len()).position(|words| words == END);
        Self::decode(&bytes[..4 * words.context("no `s_code_end` follows the code")?], chip, wave)
    }

    /// `code` is instructions only, without the constants that may follow them.
    pub fn decode(code: &[u8], chip: Chip, wave: WaveSize) -> Result<Program> {
        let (mut decoder, mut instructions, mut offset) = (Decoder::new(code, chip, wave), Vec::new(), 0);
        while offset < code.len() {
            let instruction = decoder.decode(offset).with_context(|| format!("cannot decode byte {offset:#x} on"))?;
            instruction.check(chip).with_context(|| place(&instruction))?;
            offset += instruction.size as usize;
            instructions.push(instruction);
        }
        let vgprs = instructions.iter().map(|each| each.reads.vgpr_count().max(each.writes.vgpr_count())).max();
        let program =
            Program { chip, wave, code: code.into(), instructions, vgprs: vgprs.context("there is no code")? };
        for (instruction, target) in program.branches() {
            program.index_at(target).with_context(|| place(instruction))?;
        }
        Ok(program)
    }

    /// The bytes and the text of each instruction.
    pub fn lines(&self) -> impl Iterator<Item = (&[u8], String)> {
        self.instructions.iter().map(|it| (&self.code[it.offset as usize..][..it.size as usize], it.to_string()))
    }

    /// The index of the instruction that a jump to byte `offset` lands on.
    pub(super) fn index_at(&self, offset: i64) -> Result<usize> {
        let found = self.instructions.binary_search_by_key(&offset, |instruction| instruction.offset.into());
        ensure!(found.is_ok(), "no instruction starts at the target, byte {offset}");
        Ok(found.unwrap_or_default())
    }

    fn branches(&self) -> impl Iterator<Item = (&Instruction, i64)> {
        self.instructions.iter().filter_map(|instruction| Some((instruction, branch_target(instruction)?)))
    }
}

/// The byte that a branch or a call goes to.
pub(super) fn branch_target(instruction: &Instruction) -> Option<i64> {
    let Body::Scalar(scalar) = &instruction.body else { return None };
    matches!(scalar.op.action, Action::Branch(_) | Action::Call).then(|| scalar.target_from(instruction))
}

impl Scalar {
    pub(super) fn target_from(&self, instruction: &Instruction) -> i64 {
        i64::from(instruction.offset + instruction.size) + 4 * i64::from(self.immediate as i16)
    }
}

/// Names an instruction in an error.
pub(super) fn place(instruction: &Instruction) -> FailedAt {
    FailedAt { offset: instruction.offset, description: format!("at {:#x}, `{instruction}`", instruction.offset) }
}
