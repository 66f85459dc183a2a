//! What transform feedback captures, a word at a time. A front end keeps each such word as an `Output`, whether or not
//! the next stage reads it, and the back end sends it to its buffer.

use super::IoAddress;
use crate::api::MAX_FEEDBACK_BUFFERS;
use crate::arena::{Context, Fixed, Vec};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CapturedWord {
    pub address: IoAddress,
    pub buffer: u32,
    /// In bytes from the start of the vertex.
    pub offset: u32,
}

pub struct Captured<'a> {
    /// One output may be here several times. No two are in the same place.
    pub words: Vec<'a, CapturedWord>,
    /// By buffer, as in [`Feedback`](crate::api::Feedback).
    pub strides: Fixed<u16, MAX_FEEDBACK_BUFFERS>,
    pub streams: Fixed<u8, MAX_FEEDBACK_BUFFERS>,
    /// The request has a table, which takes the place of the source's decorations.
    pub is_requested: bool,
    /// While a front end runs: whether `words` has its final addresses, and the slot that stands in for the clip vertex.
    pub is_settled: bool,
    pub clip_vertex_slot: Option<u8>,
}

impl<'a> Captured<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self {
            words: Vec::new(cx),
            strides: Fixed::default(),
            streams: Fixed::default(),
            is_requested: false,
            is_settled: false,
            clip_vertex_slot: None,
        }
    }

    /// Whether any buffer is in use. Never in a build without the feature, so that what depends on it costs that nothing.
    #[inline]
    pub fn is_on(&self) -> bool {
        cfg!(feature = "feedback") && self.strides != Fixed::default()
    }

    pub fn stream_of(&self, word: &CapturedWord) -> u32 {
        self.streams[word.buffer].into()
    }

    pub fn words_of(&self, stream: u32) -> impl Iterator<Item = &CapturedWord> {
        self.words.iter().filter(move |word| self.stream_of(word) == stream)
    }
}
