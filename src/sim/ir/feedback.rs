//! Transform feedback, as Vulkan describes it: each whole primitive of a stream goes to all of that stream's buffers, if
//! all have room for it.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use crate::api::MAX_FEEDBACK_BUFFERS;
use crate::ir::Captured;
use crate::sim::case::{WordMap, counter_key, feedback_key};

/// A vertex's words, by packed [`IoAddress`](crate::ir::IoAddress).
pub(super) type Words = BTreeMap<u32, u32>;

/// Writes the `primitives`, each with its stream, to the feedback buffers of a run, if it has any.
pub(super) fn capture(captured: &Captured, primitives: &[(u32, Vec<&Words>)], buffers: &mut WordMap) -> Result<()> {
    let used = || (0..MAX_FEEDBACK_BUFFERS as u32).filter(|&buffer| captured.strides[buffer] != 0);
    if used().all(|buffer| !buffers.contains_key(&feedback_key(buffer))) {
        return Ok(());
    }
    let start = |buffer| buffers.get(&counter_key(buffer)).and_then(|words| words.first()).map_or(0, |&at| at as usize);
    let mut ends = BTreeMap::from_iter(used().map(|buffer| (buffer, start(buffer))));
    for (stream, vertices) in primitives {
        let own = || used().filter(|&buffer| u32::from(captured.streams[buffer]) == *stream);
        let stride = |buffer: u32| usize::from(captured.strides[buffer]);
        let bytes = |buffer| buffers.get(&feedback_key(buffer)).map_or(0, |words| 4 * words.len());
        if own().any(|buffer| ends[&buffer] + vertices.len() * stride(buffer) > bytes(buffer)) {
            continue;
        }
        for vertex in vertices {
            for word in captured.words_of(*stream) {
                let value = vertex.get(&word.address.pack()).context("a captured output is not written")?;
                let words = buffers.get_mut(&feedback_key(word.buffer)).expect("it has room");
                words[(ends[&word.buffer] + word.offset as usize) / 4] = *value;
            }
            own().for_each(|buffer| *ends.entry(buffer).or_default() += stride(buffer));
        }
    }
    for (buffer, end) in ends {
        if let Some(counter) = buffers.get_mut(&counter_key(buffer)).and_then(|words| words.first_mut()) {
            *counter = end as u32;
        }
    }
    Ok(())
}
