//! Maps the code back to the source.
//!
//! The front end notes the origin of each IR instruction, each copy passes it on, and selection gives it to the machine
//! instructions. An encoder adds where each of those went.

use super::Observer;
use super::machine::Function;
use crate::api::{Origin, Summary};
use crate::arena::{Runs, Vec};

/// For each byte of the code, the position of the machine instruction that it is part of.
pub type Placement<'a> = Runs<'a, u32>;

/// Adds the map to the `words` of the output, if one is wanted.
#[inline]
pub fn append(
    function: &Function,
    placement: &Placement,
    words: &mut Vec<u32>,
    summary: &mut Summary,
    observer: &mut impl Observer,
) {
    if function.origins.is_kept() {
        observer.after_encoding(function, placement);
        write(function, placement, words, summary);
    }
}

/// What has no origin, such as a copy or a spill, goes with the code before it.
#[inline(never)]
fn write(function: &Function, placement: &Placement, words: &mut Vec<u32>, summary: &mut Summary) {
    let mut last = Origin::default();
    summary.source_map_offset = words.len() * 4;
    for (step, (offset, at)) in (0..).zip(placement.iter()) {
        function.cx.pace(step);
        let origin @ Origin { position, in_previous } = function.origin(&function.insts[at]);
        if origin != last && origin.position != Default::default() && offset < summary.code_bytes {
            words.extend_from_slice(&[offset, position.word, position.line, position.column, in_previous]);
            (last, summary.source_map_count) = (origin, summary.source_map_count + 1);
        }
    }
}
