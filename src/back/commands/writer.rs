//! The two buffers of a stream. Past the end of either, words are counted and dropped, so families write without
//! checks and the error can tell how many were needed.

use crate::api::{Splice, Stream, UPLOAD_ALIGNMENT, Written};
use crate::arena::{Context, ErrorCode, Result, Subject};

pub struct Writer<'w> {
    cx: &'w Context<'w>,
    commands: &'w mut [u32],
    data: &'w mut [u32],
    data_address: u64,
    written: &'w mut Written,
}

/// A part of the stream's data.
#[derive(Clone, Copy, Default)]
pub struct Data {
    /// Where the GPU sees it.
    pub address: u64,
    start: u32,
    words: u32,
}

impl<'w> Writer<'w> {
    pub(super) fn new(cx: &'w Context<'w>, stream: &'w mut Stream, written: &'w mut Written) -> Self {
        written.clear();
        Self { cx, commands: stream.commands, data: stream.data, data_address: stream.data_address, written }
    }

    #[inline]
    pub fn push(&mut self, word: u32) {
        if let Some(place) = self.commands.get_mut(self.written.command_words as usize) {
            *place = word;
        }
        self.written.command_words = self.written.command_words.saturating_add(1);
    }

    #[inline]
    pub fn extend(&mut self, words: &[u32]) {
        let rest = self.commands.get_mut(self.written.command_words as usize..).unwrap_or_default();
        rest.iter_mut().zip(words).for_each(|(place, &word)| *place = word);
        self.written.command_words = self.written.command_words.saturating_add(words.len() as u32);
    }

    /// A header and its one word, as most packets are.
    #[inline]
    pub fn pair(&mut self, words: [u32; 2]) {
        let start = self.written.command_words as usize;
        if let Some(place) = self.commands.get_mut(start..).and_then(<[u32]>::first_chunk_mut) {
            *place = words;
        }
        self.written.command_words = self.written.command_words.saturating_add(2);
    }

    /// The number of command words so far.
    pub fn position(&self) -> u32 {
        self.written.command_words
    }

    /// Replaces an earlier command word, such as the header of a packet that has grown.
    pub fn patch(&mut self, position: u32, word: u32) {
        if let Some(place) = self.commands.get_mut(position as usize) {
            *place = word;
        }
    }

    pub fn splice(&mut self, splice: Splice) -> Result {
        self.written.splices.push(self.cx, "too many splices", splice)
    }

    /// Takes `words` words of data, all zero, at a multiple of `alignment` bytes: a power of two from 4 to 256.
    pub fn reserve(&mut self, words: u32, alignment: u32) -> Result<Data> {
        let is_placed = self.data_address != 0 && (self.data_address as u32).is_multiple_of(UPLOAD_ALIGNMENT);
        self.cx.require(is_placed, "the address of the stream's data is zero, or not a multiple of 256")?;
        let (used, slack) = (self.written.data_words, (alignment / 4).saturating_sub(1));
        let start = used.saturating_add(slack) & !slack;
        self.written.data_words = start.saturating_add(words);
        self.data.iter_mut().take(self.written.data_words as usize).skip(used as usize).for_each(|word| *word = 0);
        Ok(Data { address: self.data_address.wrapping_add(4 * u64::from(start)), start, words })
    }

    /// Sets word `index` of `data`, if it has one.
    pub fn set(&mut self, data: Data, index: u32, word: u32) {
        self.copy(data, index, &[word]);
    }

    /// Sets the words of `data` from `index` on, as far as it has them.
    #[inline]
    pub fn copy(&mut self, data: Data, index: u32, words: &[u32]) {
        let places = data.start.saturating_add(index) as usize..data.start.saturating_add(data.words) as usize;
        self.data.get_mut(places).unwrap_or_default().iter_mut().zip(words).for_each(|(place, &word)| *place = word);
    }

    pub(super) fn finish(&self) -> Result {
        let Written { command_words, data_words, .. } = *self.written;
        let too_small = |cause, needed| Err(self.cx.fail_on(ErrorCode::OutputTooSmall, cause, Subject::Needed, needed));
        if command_words as usize > self.commands.len() {
            too_small("the stream needs more command words", command_words)
        } else if data_words as usize > self.data.len() {
            too_small("the stream needs more data words", data_words)
        } else {
            self.cx.check()
        }
    }

    pub(super) fn erase(&mut self) {
        let Written { command_words, data_words, .. } = *self.written;
        self.written.clear();
        let commands = self.commands.iter_mut().take(command_words as usize);
        commands.chain(self.data.iter_mut().take(data_words as usize)).for_each(|word| *word = 0);
    }
}
