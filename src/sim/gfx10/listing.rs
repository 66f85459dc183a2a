//! Code as rows of a listing, in the syntax of `llvm-mc`.

use super::decode::Decoder;
use super::execute::Estimate;
use super::program::branch_target;
use super::{Chip, WaveSize};
use crate::sim::listing::Row;

/// A word that does not decode becomes a `.long`.
pub fn rows(code: &[u8], chip: Chip, wave: WaveSize) -> Vec<Row> {
    let (mut decoder, mut estimate) = (Decoder::new(code, chip, wave), Estimate::new(wave));
    let (mut rows, mut offset) = (Vec::new(), 0);
    while offset < code.len() {
        let data = |bytes, text| Row { offset: offset as u32, bytes, text, ..Row::default() };
        let row = match (decoder.decode(offset), code[offset..].first_chunk()) {
            (Ok(instruction), _) => {
                let (cycles, stall) = estimate.issue(&instruction);
                let target = branch_target(&instruction).and_then(|target| Some((target.try_into().ok()?, "")));
                Row { target, cycles, stall, ..data(instruction.size, instruction.to_string()) }
            }
            (Err(error), Some(&word)) => data(4, format!(".long {:#010x} ; {error}", u32::from_le_bytes(word))),
            (Err(_), None) => data(1, format!(".byte {:#04x}", code[offset])),
        };
        offset += row.bytes as usize;
        rows.push(row);
    }
    rows
}

/// The text of the rows alone, one to a line.
pub fn disassemble(code: &[u8], chip: Chip, wave: WaveSize) -> String {
    rows(code, chip, wave).into_iter().map(|row| row.text + "\n").collect()
}
