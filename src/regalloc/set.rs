//! A set of the units of one register file.

use crate::arena::Fixed;
use core::ops::Range;

const WORDS: usize = 6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet(Fixed<u64, WORDS>);

/// The pieces of `units`, as a word index and a mask each.
#[inline]
fn pieces(units: Range<u32>) -> impl Iterator<Item = (u32, u64)> {
    let (mut at, end) = (units.start, units.end.min(RegisterSet::CAPACITY));
    core::iter::from_fn(move || {
        let count = (64 - at % 64).min(end.checked_sub(at).filter(|&left| left != 0)?);
        let piece = (at / 64, u64::MAX >> (64 - count) << (at % 64));
        at += count;
        Some(piece)
    })
}

impl RegisterSet {
    pub const CAPACITY: u32 = WORDS as u32 * 64;
    pub const EMPTY: Self = Self(Fixed([0; WORDS]));

    pub fn of(units: Range<u32>) -> Self {
        let mut set = Self::EMPTY;
        set.insert(units);
        set
    }

    #[inline]
    pub fn insert(&mut self, units: Range<u32>) {
        pieces(units).for_each(|(word, mask)| self.0[word] |= mask);
    }

    #[inline]
    pub fn remove(&mut self, units: Range<u32>) {
        pieces(units).for_each(|(word, mask)| self.0[word] &= !mask);
    }

    #[inline]
    pub fn contains_all(&self, units: Range<u32>) -> bool {
        units.end <= Self::CAPACITY && pieces(units).all(|(word, mask)| self.0[word] & mask == mask)
    }

    #[inline]
    pub fn contains_any(&self, units: Range<u32>) -> bool {
        pieces(units).any(|(word, mask)| self.0[word] & mask != 0)
    }

    pub fn is_empty(&self) -> bool {
        self.0.0.iter().all(|&word| word == 0)
    }

    pub fn count(&self) -> u32 {
        self.0.0.iter().map(|word| word.count_ones()).sum()
    }

    /// One past the highest unit.
    pub fn end(&self) -> u32 {
        let top = (0..WORDS as u32).rev().find(|&word| self.0[word] != 0);
        top.map_or(0, |word| word * 64 + 64 - self.0[word].leading_zeros())
    }

    #[inline]
    pub fn union(&self, other: &Self) -> Self {
        Self(Fixed(core::array::from_fn(|word| self.0.0[word] | other.0.0[word])))
    }

    #[inline]
    pub fn without(&self, other: &Self) -> Self {
        Self(Fixed(core::array::from_fn(|word| self.0.0[word] & !other.0.0[word])))
    }

    /// The lowest unit that is at least `from`.
    #[inline]
    pub fn first_from(&self, from: u32) -> Option<u32> {
        let mut unwanted = !(u64::MAX << (from % 64));
        (from / 64..WORDS as u32).find_map(|word| {
            let bits = self.0[word] & !core::mem::take(&mut unwanted);
            (bits != 0).then(|| word * 64 + bits.trailing_zeros())
        })
    }

    /// The lowest run of `len` units that starts at a multiple of `align`, a power of two.
    #[inline]
    pub fn first_run(&self, len: u32, align: u32) -> Option<u32> {
        let mut from = 0;
        loop {
            let start = (self.first_from(from)? + align - 1) & !(align - 1);
            if len == 1 && align == 1 || self.contains_all(start..start + len) {
                return Some(start);
            }
            from = start + 1;
        }
    }
}
