//! Stream output: writes the marked entries of the rasteriser's result map to memory, a whole primitive at a time.
//!
//! The buffers' words are numbered in one row, in which each buffer starts at a multiple of four. What Mesa never asks
//! for is a failure: a word that no entry fills, or an offset that is not within its buffer.

use anyhow::{Context, Result, ensure};

use super::super::Chip;
use super::super::methods::graphics::*;
use super::draw::Shaded;
use super::{Engine, MEMORY_OBJECT};
use crate::sim::raster;

const BUFFERS: u32 = 4;
const INTERLEAVED: u32 = 1;
const LIMITS_OFFSETS: u32 = 2;
const MAX_STRIDE: u32 = 0x800;
const MAX_WORDS: u32 = 0x40;
const IS_CAPTURED: u8 = 0x80;

struct Buffer {
    address: u64,
    words: u32,
    stride: u32,
    offset: u64,
    limit: u64,
}

/// What `STRMOUT_PARAMS_LATCH` took from the methods, and how far the draws have come since.
pub struct Latched {
    buffers: Vec<Buffer>,
    primitives_left: u32,
}

/// Whether a write to `method` needs a latch after it.
pub fn is_latched(method: u32) -> bool {
    [STRMOUT_BUFFERS_CTRL, STRMOUT_PRIMITIVE_LIMIT].contains(&method)
        || (STRMOUT_OFFSET..STRMOUT_OFFSET + 4 * BUFFERS).contains(&method)
        || (STRMOUT_ADDRESS..STRMOUT_ADDRESS + 16 * BUFFERS).contains(&method)
}

impl Engine<'_> {
    /// Only a draw that captures needs the methods, so that is where a failure shows.
    pub(super) fn latch_stream_output(&self) -> Result<Latched> {
        let (methods, control) = (&self.graphics, self.graphics.required(STRMOUT_BUFFERS_CTRL)?);
        let (is_interleaved, limits_offsets) = (control & INTERLEAVED != 0, control & LIMITS_OFFSETS != 0);
        let count = if is_interleaved { 1 } else { control >> 4 & 0xf };
        ensure!((1..=BUFFERS).contains(&count), "stream output cannot have {count} buffers");
        ensure!(!limits_offsets || self.chip != Chip::G80, "the G80 limits only the number of primitives");
        let buffer = |number: u32| {
            let (address, words) =
                (methods.address(STRMOUT_ADDRESS + 16 * number)?, methods.required(STRMOUT_NUM_ATTRIBS + 16 * number)?);
            let stride = if is_interleaved { control >> 8 & 0xfff } else { 4 * words };
            ensure!(
                words <= MAX_WORDS && (4 * words..=MAX_STRIDE).contains(&stride),
                "{words} words in {stride} bytes"
            );
            let offset = if self.chip == Chip::G80 { 0 } else { methods.required(STRMOUT_OFFSET + 4 * number)? };
            let limit = if limits_offsets { methods.required(STRMOUT_OFFSET_LIMIT + 16 * number)? } else { u32::MAX };
            let is_aligned = (address | u64::from(offset | stride)).is_multiple_of(4);
            ensure!(is_aligned && offset <= limit, "offset {offset:#x} is no word of stream output buffer {number}");
            Ok(Buffer { address, words, stride, offset: offset.into(), limit: limit.into() })
        };
        let primitives_left = if limits_offsets { u32::MAX } else { methods.required(STRMOUT_PRIMITIVE_LIMIT)? };
        ensure!(primitives_left != 0, "what a STRMOUT_PRIMITIVE_LIMIT of zero means is not known");
        Ok(Latched { buffers: (0..count).map(buffer).collect::<Result<_>>()?, primitives_left })
    }

    fn latched(&mut self) -> Result<&mut Latched> {
        let latched = self.stream_output.as_mut().context("stream output has changed since STRMOUT_PARAMS_LATCH")?;
        latched.as_mut().map_err(|error| anyhow::anyhow!("{error:#}"))
    }

    /// What a query of `STRMOUT_OFFSET` reports.
    pub(super) fn stream_offset(&mut self, buffer: u32) -> Result<u32> {
        ensure!(self.chip != Chip::G80, "the G80 cannot tell where stream output stands");
        ensure!(self.caches.is_idle(), "an offset is queried with no SERIALIZE after the draw");
        Ok(self.latched()?.buffers.get(buffer as usize).context("the queried buffer is not in use")?.offset as u32)
    }

    /// It is off in a new channel.
    pub(super) fn stream_out(&mut self, shaded: &Shaded) -> Result<()> {
        if self.graphics.or_zero(STRMOUT_ENABLE) == 0 {
            return Ok(());
        }
        self.graphics.require(&[(DMA_STRMOUT, MEMORY_OBJECT)])?;
        let size = shaded.entries.first().map_or(0, Vec::len) as u32;
        let map = (0..size).map(|entry| self.graphics.byte(STRMOUT_MAP, entry)).collect::<Result<Vec<_>>>()?;
        let (Latched { buffers, primitives_left }, mut stores) = (self.latched()?, Vec::new());
        for primitive in raster::primitives(shaded.topology, shaded.entries.len(), &shaded.restarts)? {
            let corners = match primitive[..] {
                [_, first, second, _] => vec![first, second],
                [first, _, second, _, third, _] => vec![first, second, third],
                _ => primitive,
            };
            let has_room = |it: &Buffer| it.offset + corners.len() as u64 * u64::from(it.stride) <= it.limit;
            if *primitives_left == 0 || !buffers.iter().all(has_room) {
                continue;
            }
            *primitives_left -= 1;
            for vertex in corners {
                let mut first = 0;
                for buffer in buffers.iter_mut() {
                    for word in 0..buffer.words {
                        let entry = map.iter().position(|&place| place == IS_CAPTURED | (first + word) as u8);
                        let entry = entry.with_context(|| format!("STRMOUT_MAP has no word {}", first + word))?;
                        stores.push((
                            buffer.address + buffer.offset + 4 * u64::from(word),
                            shaded.entries[vertex][entry],
                        ));
                    }
                    buffer.offset += u64::from(buffer.stride);
                    first += buffer.words.next_multiple_of(4);
                }
            }
        }
        let written = Vec::from_iter(buffers.iter().map(|it| it.address..it.address + it.offset));
        written.into_iter().for_each(|range| self.caches.note_store(range));
        stores.into_iter().try_for_each(|(address, word)| self.machine.memory.store(address, &word.to_le_bytes()))
    }
}
