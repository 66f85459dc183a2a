//! Transform feedback: which outputs of the last stage before the rasteriser go to which buffer. One table serves a
//! request, a result and a reflection. `docs/stages.md` is the guide.

use super::Range;
use crate::arena::List;

pub const MAX_FEEDBACK_BUFFERS: usize = 4;
pub const MAX_VERTEX_STREAMS: u32 = 4;
pub const MAX_CAPTURES: usize = 128;
/// The bytes from one vertex to the next in a feedback buffer.
pub const MAX_FEEDBACK_STRIDE: u32 = 2048;

/// Consecutive components of one output, and where each vertex puts them.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "std", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
pub struct Capture {
    /// A number from [`slot`](super::slot). In a request for TGSI it is that of the `OUT` register, as in Gallium.
    pub output: u8,
    pub first_component: u8,
    pub components: u8,
    pub buffer: u8,
    /// In bytes from the start of the vertex, a multiple of four.
    pub offset: u32,
}

/// All zero captures nothing.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "std", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
pub struct Feedback {
    /// For each buffer, the bytes that a vertex takes: a multiple of four, and zero if the buffer is not in use.
    #[cfg_attr(feature = "std", serde(deserialize_with = "super::pipeline::padded"))]
    pub strides: [u32; MAX_FEEDBACK_BUFFERS],
    /// For each buffer, the stream whose vertices it takes. Only a geometry shader has any but stream 0.
    #[cfg_attr(feature = "std", serde(deserialize_with = "super::pipeline::padded"))]
    pub streams: [u32; MAX_FEEDBACK_BUFFERS],
    /// What none of them covers is left as it is.
    pub captures: List<Capture, MAX_CAPTURES>,
}

impl Feedback {
    /// A bit for each buffer that is in use.
    pub fn buffers(&self) -> u32 {
        self.strides.iter().rfold(0, |bits, &stride| bits << 1 | u32::from(stride != 0))
    }

    /// A bit for each of those that takes the vertices of `stream`.
    pub fn buffers_of(&self, stream: u32) -> u32 {
        self.buffers() & self.streams.iter().rfold(0, |bits, &own| bits << 1 | u32::from(own == stream))
    }

    pub fn stride(&self, buffer: u32) -> u32 {
        self.strides.get(buffer as usize).copied().unwrap_or(0)
    }

    pub fn stream(&self, buffer: u32) -> u32 {
        self.streams.get(buffer as usize).copied().unwrap_or(0)
    }

    pub(crate) fn clear(&mut self) {
        if cfg!(feature = "feedback") {
            (self.strides, self.streams) = Default::default();
            self.captures.clear();
        }
    }
}

/// Where a draw puts the vertices that it captures. Whole primitives are written, and once one of a stream's buffers has
/// no room for the next, none of them gets it.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FeedbackBuffer {
    /// At a multiple of four, and under 2 GiB long. Nothing is written outside it, whatever the counter holds.
    pub range: Range,
    /// Zero, or the address of a word that gets the offset in `range` at which the draw stopped, in bytes.
    pub counter: u64,
    /// The offset in `range` of the first vertex, a multiple of four.
    pub offset: u32,
    /// One takes that offset from the counter instead, to go on after an earlier draw.
    pub resumes: u32,
}

impl FeedbackBuffer {
    /// The bytes of the whole words in `range`.
    pub fn bytes(&self) -> u32 {
        self.range.bytes as u32 & !3
    }
}
