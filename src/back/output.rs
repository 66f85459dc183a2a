//! Copies finished code to the caller's buffer: all of it or, if that is too short, none.

use crate::api::Summary;
use crate::arena::{Context, ErrorCode, Grant, Result, Subject};

const BATCH: usize = 4096;

/// Writes `words` little-endian, and sets `output_bytes`.
pub fn write(cx: &Context, words: &[u32], output: &mut [u8], summary: &mut Summary) -> Result {
    let bytes = words.len() as u32 * 4;
    if output.len() < bytes as usize {
        return Err(cx.fail_on(ErrorCode::OutputTooSmall, "the output buffer is too small", Subject::Needed, bytes));
    }
    // If the call is cancelled half-way, this tells how much to wipe.
    summary.output_bytes = bytes;
    for (places, words) in output.as_chunks_mut().0.chunks_mut(BATCH).zip(words.chunks(BATCH)) {
        cx.spend(words.len() as u32 / 16)?;
        places.iter_mut().zip(words).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
    }
    Ok(())
}

/// Fails unless the request grants `needed` bytes of scratch memory a lane.
pub fn check_scratch(cx: &Context, needed: u32, granted: u32) -> Result {
    if needed > granted { Err(cx.not_granted(Grant::ScratchBytes, needed)) } else { Ok(()) }
}

/// Fails unless the request grants `needed` bytes of push constants.
pub fn check_push_constants(cx: &Context, needed: u32, granted: u32) -> Result {
    if needed > granted { Err(cx.not_granted(Grant::PushConstantBytes, needed)) } else { Ok(()) }
}

/// Fails unless `needed` bytes of shared memory fit both the chip and the request's grant.
pub fn check_shared(cx: &Context, needed: u32, granted: u32, chip_bytes: u32) -> Result {
    if needed > chip_bytes {
        return Err(cx.over_limit("the shader needs more shared memory than the chip has", chip_bytes));
    }
    if granted != 0 && needed > granted {
        return Err(cx.not_granted(Grant::SharedBytes, needed));
    }
    Ok(())
}
