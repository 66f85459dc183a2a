//! Transform feedback is a unit behind the last result map. `STRMOUT_MAP` gives each entry of that map a place in one row
//! of words, which the unit cuts into buffers. So a word that is captured twice takes two entries.
//!
//! A buffer gets one unbroken run of words from each vertex. The only stride that is more than that run is a lone
//! buffer's. Nothing is known to skip a word, and Mesa offers no way to.

use crate::api::{Compiled, Feedback, MAX_FEEDBACK_BUFFERS};
use crate::arena::{Context, ErrorCode, Result, Subject};

const MAX_WORDS: u32 = 64;

/// The stage's table, if it has one.
pub fn table_of(stage: &Compiled) -> Option<&Feedback> {
    Some(&stage.feedback).filter(|table| cfg!(feature = "feedback") && table.buffers() != 0)
}

/// Those that a vertex puts into `buffer`.
pub fn words(table: &Feedback, buffer: u32) -> u32 {
    table.captures.iter().filter(|it| u32::from(it.buffer) == buffer).map(|it| u32::from(it.components)).sum()
}

/// Where in the row `buffer` starts. Each starts at a multiple of four, and one that is not in use takes no room.
pub fn first_place(table: &Feedback, buffer: u32) -> u32 {
    (0..buffer).map(|earlier| words(table, earlier).next_multiple_of(4)).sum()
}

/// The front end has seen to it that no two captures overlap.
#[inline(never)]
pub fn check(cx: &Context, table: &Feedback) -> Result {
    let mut all_words = 0;
    for buffer in (0..MAX_FEEDBACK_BUFFERS as u32).filter(|&buffer| table.stride(buffer) != 0) {
        let words = words(table, buffer);
        let mut captures = table.captures.iter().filter(|it| u32::from(it.buffer) == buffer);
        let cause = if words == 0 || captures.any(|it| it.offset / 4 + u32::from(it.components) > words) {
            "the chip leaves no gap before or between the outputs in a feedback buffer"
        } else if table.stride(buffer) != 4 * words && table.buffers() != 1 << buffer {
            "the chip leaves no gap after the outputs in one of several feedback buffers"
        } else {
            all_words += words;
            continue;
        };
        return Err(cx.fail_on(ErrorCode::Unsupported, cause, Subject::FeedbackBuffer, buffer));
    }
    if all_words > MAX_WORDS {
        Err(cx.over_limit("more components are captured than the chip's result map has", MAX_WORDS))
    } else {
        Ok(())
    }
}
