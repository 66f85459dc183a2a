//! A set of dense keys, a bit each, that grows as needed.

use super::{Context, Key, Vec};
use core::marker::PhantomData;
use core::ops::Range;

pub struct BitSet<'a, K = u32> {
    words: Vec<'a, u32>,
    key: PhantomData<K>,
}

impl<'a, K: Key> BitSet<'a, K> {
    /// An empty set with room for keys below `capacity`.
    pub fn new(cx: &'a Context<'a>, capacity: u32) -> Self {
        Self { words: Vec::filled(cx, capacity.div_ceil(32), 0), key: PhantomData }
    }

    #[inline]
    pub fn contains(&self, key: K) -> bool {
        self.words.get(key.index() / 32).is_some_and(|word| word >> (key.index() % 32) & 1 != 0)
    }

    /// Returns whether the key is new.
    #[inline]
    pub fn insert(&mut self, key: K) -> bool {
        let (word, bit) = (self.word(key.index() / 32), 1 << (key.index() % 32));
        let is_new = *word & bit == 0;
        *word |= bit;
        is_new
    }

    /// Returns whether the key was there.
    #[inline]
    pub fn remove(&mut self, key: K) -> bool {
        let was_there = self.contains(key);
        if let Some(word) = self.words.get_mut(key.index() / 32) {
            *word &= !(1 << (key.index() % 32));
        }
        was_there
    }

    pub fn insert_range(&mut self, range: Range<K>) {
        let (mut at, end) = (range.start.index(), range.end.index());
        while at < end {
            self.words.context().pace(at / 32);
            let count = (32 - at % 32).min(end - at);
            *self.word(at / 32) |= u32::MAX >> (32 - count) << (at % 32);
            at += count;
        }
    }

    pub fn clear(&mut self) {
        self.words.fill(0);
    }

    #[inline]
    fn word(&mut self, index: u32) -> &mut u32 {
        if index >= self.words.len() {
            self.words.resize(index + 1, 0);
        }
        &mut self.words[index]
    }
}
