//! A set of the units of one register file.

use crate::arena::Fixed;
use core::ops::Range;

const WORDS: usize = 6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet(Fixed<u64, WORDS>);

/// The word and the mask of `units`, if there are some and one word holds them all. Nearly always it does.
#[inline]
fn in_one_word(units: &Range<u32>) -> Option<(u32, u64)> {
    let (more, bit) = (units.end.wrapping_sub(units.start).wrapping_sub(1), units.start % 64);
    (more < 64 - bit && units.start < RegisterSet::CAPACITY).then(|| (units.start / 64, u64::MAX >> (63 - more) << bit))
}

impl RegisterSet {
    pub const CAPACITY: u32 = WORDS as u32 * 64;
    pub const EMPTY: Self = Self(Fixed([0; WORDS]));

    pub fn of(units: Range<u32>) -> Self {
        let from = |unit: u32, word: usize| u64::MAX.unbounded_shl(unit.saturating_sub(word as u32 * 64));
        Self(Fixed(core::array::from_fn(|word| from(units.start, word) & !from(units.end, word))))
    }

    #[inline]
    pub fn insert(&mut self, units: Range<u32>) {
        match in_one_word(&units) {
            Some((word, mask)) => self.0[word] |= mask,
            None => self.change(units, true),
        }
    }

    #[inline]
    pub fn remove(&mut self, units: Range<u32>) {
        match in_one_word(&units) {
            Some((word, mask)) => self.0[word] &= !mask,
            None => self.change(units, false),
        }
    }

    /// Most values take one unit, which needs no mask.
    #[inline]
    pub fn set(&mut self, unit: u32, is_member: bool) {
        let (word, bit) = (&mut self.0[unit / 64], 1 << (unit % 64));
        *word = if is_member { *word | bit } else { *word & !bit };
    }

    #[inline]
    pub fn contains_all(&self, units: Range<u32>) -> bool {
        match in_one_word(&units) {
            Some((word, mask)) => self.0[word] & mask == mask,
            None => self.count_among(units.clone()) == units.end.saturating_sub(units.start),
        }
    }

    #[inline]
    pub fn contains_any(&self, units: Range<u32>) -> bool {
        match in_one_word(&units) {
            Some((word, mask)) => self.0[word] & mask != 0,
            None => self.count_among(units) != 0,
        }
    }

    #[inline(never)]
    fn change(&mut self, units: Range<u32>, is_member: bool) {
        *self = if is_member { self.union(&Self::of(units)) } else { self.without(&Self::of(units)) };
    }

    #[inline(never)]
    fn count_among(&self, units: Range<u32>) -> u32 {
        self.without(&self.without(&Self::of(units))).count()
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
        let (mut word, mut bits) = (from / 64, self.0.0.get(from as usize / 64)? & u64::MAX << (from % 64));
        while bits == 0 {
            word += 1;
            bits = *self.0.0.get(word as usize)?;
        }
        Some(word * 64 + bits.trailing_zeros())
    }

    /// The lowest run of `len` units that starts at a multiple of `align`, a power of two.
    #[inline]
    pub fn first_run(&self, len: u32, align: u32) -> Option<u32> {
        if len | align == 1 { self.first_from(0) } else { self.first_wide_run(len, align) }
    }

    #[inline(never)]
    fn first_wide_run(&self, len: u32, align: u32) -> Option<u32> {
        let mut from = 0;
        loop {
            let start = (self.first_from(from)? + align - 1) & !(align - 1);
            if self.contains_all(start..start + len) {
                return Some(start);
            }
            from = start + align;
        }
    }
}
