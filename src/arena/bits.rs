//! A set of dense keys, a bit each, that grows as needed.

use super::{Context, Key, Vec};
use bitvec::slice::BitSlice;
use core::marker::PhantomData;
use core::ops::Range;

const BITS_FILLED_FOR_A_UNIT: u32 = 1024;

pub struct BitSet<'a, K = u32> {
    words: Vec<'a, u32>,
    key: PhantomData<K>,
}

impl<'a, K: Key> BitSet<'a, K> {
    /// An empty set with room for keys below `capacity`.
    pub fn new(cx: &'a Context<'a>, capacity: u32) -> Self {
        Self { words: Vec::filled(cx, capacity.div_ceil(u32::BITS), 0), key: PhantomData }
    }

    #[inline]
    pub fn contains(&self, key: K) -> bool {
        // Passes ask this of every operand, and a `BitSlice` takes about twice the instructions.
        self.words.get(key.index() / u32::BITS).is_some_and(|word| word >> (key.index() % u32::BITS) & 1 != 0)
    }

    /// Returns whether the key is new.
    #[inline]
    pub fn insert(&mut self, key: K) -> bool {
        self.make_room(key.index().saturating_add(1));
        !self.replace(key, true)
    }

    /// Returns whether the key was there.
    #[inline]
    pub fn remove(&mut self, key: K) -> bool {
        self.replace(key, false)
    }

    pub fn insert_range(&mut self, range: Range<K>) {
        let (start, end) = (range.start.index(), range.end.index());
        self.make_room(end);
        // A failure is recorded, and the caller's next charge reports it.
        let _ = self.words.context().spend(end.saturating_sub(start) / BITS_FILLED_FOR_A_UNIT);
        // `BitSlice::fill` calls through a pointer in a build for size, which the stack proof cannot follow.
        for index in start / u32::BITS..end.div_ceil(u32::BITS).min(self.words.len()) {
            let bits_from = |key: u32| u32::MAX.unbounded_shl(key.saturating_sub(index * u32::BITS));
            self.words[index] |= bits_from(start) & !bits_from(end);
        }
    }

    #[inline]
    fn replace(&mut self, key: K, value: bool) -> bool {
        let bits = BitSlice::<u32>::try_from_slice_mut(&mut self.words);
        bits.is_ok_and(|bits| bits.get_mut(key.index() as usize).is_some_and(|mut bit| bit.replace(value)))
    }

    #[inline]
    fn make_room(&mut self, bits: u32) {
        if bits.div_ceil(u32::BITS) > self.words.len() {
            self.words.resize(bits.div_ceil(u32::BITS), 0);
        }
    }
}
