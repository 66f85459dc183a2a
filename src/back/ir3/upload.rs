//! Lays out the output: the code, in whole units, the constants, and any source map.
//!
//! The first program of a chain waits in the interface until the second is made. Each of the three parts then has the
//! first program's words, and after them the second's.

use super::Job;
use super::stages::{self, first_of_chain};
use crate::api::{ArrayHome, Compiled, Summary, SupplyKind, SupplyPlace};
use crate::arena::{Result, Vec};
use crate::back::{Observer, output, source_map};
use crate::ir::{FirstProgram, Interface};

/// Where the program at hand will start. The summary describes the first of a chain until [`write`] adds the second.
pub fn code_offset(summary: &Summary) -> u32 {
    first_of_chain(summary).map_or(0, |_| summary.constants_offset)
}

#[inline(never)]
pub fn write<'a>(
    interface: &mut Interface<'a>,
    job: &Job<'a>,
    output: &mut [u8],
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> Result {
    let (cx, summary, first) = (job.function.cx, &mut result.summary, &interface.first);
    let (start, first_end) = (code_offset(summary) / 4, summary.upload_bytes / 4);
    let padded = start + 2 * job.code_units() * job.chip.code_unit;
    let mut words = Vec::with_capacity(cx, padded + first_end - start + job.constants.literals.len());
    words.extend_from_slice(first.output.slice(0..start));
    job.code.entries().for_each(|(_, &word)| words.extend_from_slice(&[word as u32, (word >> 32) as u32]));
    // A `nop` is all zeros.
    words.resize(padded, 0);
    words.extend_from_slice(first.output.slice(start..first_end));
    words.extend_from_slice(&job.constants.literals);
    (summary.chained_offset, summary.code_bytes) = (start * 4, start * 4 + job.code.len() * 8);
    (summary.constants_offset, summary.constants_bytes) = (padded * 4, (words.len() - padded) * 4);
    summary.upload_bytes = words.len() * 4;

    words.extend_from_slice(first.output.slice(first_end..first.output.len()));
    let first_entry = words.len();
    source_map::append(&job.function, &job.placement, &mut words, summary, observer);
    if start != 0 && first_entry < words.len() {
        // Otherwise the first program's last entry would hold for the start of the second.
        words[first_entry] = start * 4;
    }
    summary.source_map_offset = summary.source_map_offset.min(summary.upload_bytes);
    if stages::IS_BUILT && interface.chained_to.is_some() {
        interface.first = FirstProgram { output: words, arrays: result.arrays.len() as u8 };
        let constants = result.supplies.iter_mut().filter(|supply| supply.place == SupplyPlace::Constant);
        constants.for_each(|supply| supply.place = SupplyPlace::EarlierConstant);
        return Ok(());
    } else if start != 0 {
        move_constants(result, first_end - start, first.arrays);
    }
    output::write(cx, &words, output, &mut result.summary)
}

/// Tells the second program's supplies, and its arrays from number `first_array` on, that so many `words` precede its
/// constants.
fn move_constants(result: &mut Compiled, words: u32, first_array: u8) {
    let arrays = result.arrays.iter_mut().skip(first_array.into());
    arrays.filter(|array| array.home == ArrayHome::Upload).for_each(|array| array.offset += 4 * words);
    for supply in result.supplies.iter_mut().filter(|supply| supply.place == SupplyPlace::Constant) {
        if matches!(supply.kind, SupplyKind::Literals | SupplyKind::ConstantsAddress) {
            supply.first += words;
        }
    }
}
