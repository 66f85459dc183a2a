//! Branch targets are absolute within the stage's code segment, so a driver moves them when it places the code.

use crate::api::{Summary, Target};
use crate::arena::ErrorCode;

/// A target counts words, and has 22 bits.
const SEGMENT_BYTES: u32 = 1 << 24;
/// The hardware reads ahead of the instruction that it runs, and faults unless so much memory follows the code.
pub const PREFETCH_BYTES: u32 = 4096;
/// Where in its segment code must end.
pub(super) const CODE_END: u32 = SEGMENT_BYTES - PREFETCH_BYTES;
const LOW_SHIFT: u32 = 11;
const LOW_MASK: u64 = 0xffff;
const HIGH_SHIFT: u32 = 46;
const HIGH_MASK: u64 = 0x3f;

/// `instruction` with `bytes` added to its target.
pub(super) fn moved(instruction: u64, bytes: u32) -> u64 {
    let target = (instruction >> LOW_SHIFT & LOW_MASK) | (instruction >> HIGH_SHIFT & HIGH_MASK) << 16;
    let target = target + u64::from(bytes / 4);
    instruction & !(LOW_MASK << LOW_SHIFT | HIGH_MASK << HIGH_SHIFT)
        | (target & LOW_MASK) << LOW_SHIFT
        | (target >> 16 & HIGH_MASK) << HIGH_SHIFT
}

/// Copies the instructions of a result from its `output` buffer to `placed`, as they must be at byte `address` of the
/// code segment. `output` stays as it is, so the shader can be placed again. After an error nothing has been written.
///
/// The segment has 16 MiB, and [`PREFETCH_BYTES`] of it must follow the code.
pub fn place_code(summary: &Summary, output: &[u8], address: u32, placed: &mut [u8]) -> Result<(), ErrorCode> {
    let section = |offset: u32, bytes: u32| output.get(offset as usize..)?.get(..bytes as usize);
    let code = section(0, summary.code_bytes).ok_or(ErrorCode::InvalidRequest)?;
    let relocations = section(summary.relocations_offset, summary.relocation_count.saturating_mul(4));
    let relocations = relocations.ok_or(ErrorCode::InvalidRequest)?.as_chunks().0;
    let offsets = || relocations.iter().map(|&bytes| u32::from_le_bytes(bytes));
    let is_valid = matches!(summary.target, Target::Nv50 | Target::Nva3)
        && (address | summary.code_bytes).is_multiple_of(8)
        && address.saturating_add(summary.code_bytes) <= CODE_END
        && offsets().all(|offset| offset.is_multiple_of(8) && offset < summary.code_bytes);
    if !is_valid {
        return Err(ErrorCode::InvalidRequest);
    }
    let units = placed.get_mut(..code.len()).ok_or(ErrorCode::OutputTooSmall)?.as_chunks_mut::<8>().0;
    let originals = code.as_chunks::<8>().0;
    units.iter_mut().zip(originals).for_each(|(unit, original)| *unit = *original);
    for index in offsets().map(|offset| offset as usize / 8) {
        if let (Some(unit), Some(&original)) = (units.get_mut(index), originals.get(index)) {
            *unit = moved(u64::from_le_bytes(original), address).to_le_bytes();
        }
    }
    Ok(())
}
