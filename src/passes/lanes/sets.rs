//! Sets of lanes, as a word for each 32 lanes of the wave.

use crate::arena::Fixed;
use crate::ir::{Builder, Inst, Op, Value};
use core::ops::Range;

const MAX_WORDS: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct LaneSet(Fixed<Value, MAX_WORDS>);

/// The words that a set has after its first.
fn later_words(b: &Builder) -> Range<u32> {
    1..b.capabilities.wave_size.div_ceil(u32::BITS)
}

impl LaneSet {
    fn from_words(b: &mut Builder, mut word: impl FnMut(&mut Builder, u32) -> Value) -> Self {
        let mut words = Fixed::default();
        (0..later_words(b).end).for_each(|index| words[index] = word(b, index));
        Self(words)
    }

    pub fn active(b: &mut Builder) -> Self {
        let always = b.boolean(true);
        Self::where_true(b, always)
    }

    /// Among the active lanes.
    pub fn where_true(b: &mut Builder, condition: Value) -> Self {
        Self::from_words(b, |b, index| b.emit(Inst::new(Op::Ballot, [condition]).with_index(index)))
    }

    /// Word `index` of the lanes before lane `end`.
    fn before(b: &mut Builder, end: Value, index: u32) -> Value {
        let (zero, ones) = (b.word(0), b.word(u32::MAX));
        let rest = b.binary(Op::Shl, ones, end);
        let [is_reached, is_filled] = [index, index + 1].map(|word| b.with_word(Op::UGe, end, word * u32::BITS));
        let part = b.not(rest);
        let reached = b.select(is_filled, ones, part);
        if index == 0 { reached } else { b.select(is_reached, reached, zero) }
    }

    /// Its lanes from `first` up to, but not including, `end`.
    pub fn between(self, b: &mut Builder, first: Value, end: Value) -> Self {
        Self::from_words(b, |b, index| {
            let (early, within) = (Self::before(b, first, index), Self::before(b, end, index));
            let range = b.xor(within, early);
            b.and(self.0[index], range)
        })
    }

    pub fn contains(self, b: &mut Builder, lane: Value) -> Value {
        let word = later_words(b).fold(self.0[0], |lower, index| {
            let is_lower = b.with_word(Op::ULt, lane, index * u32::BITS);
            b.select(is_lower, lower, self.0[index])
        });
        let shifted = b.binary(Op::UShr, word, lane);
        let bit = b.with_word(Op::And, shifted, 1);
        b.with_word(Op::INe, bit, 0)
    }

    pub fn is_empty(self, b: &mut Builder) -> Value {
        let any = later_words(b).fold(self.0[0], |any, index| b.or(any, self.0[index]));
        b.with_word(Op::IEq, any, 0)
    }

    pub fn count(self, b: &mut Builder) -> Value {
        later_words(b).fold(b.unary(Op::BitCount, self.0[0]), |sum, index| {
            let count = b.unary(Op::BitCount, self.0[index]);
            b.iadd(sum, count)
        })
    }

    /// Negative if it is empty, since that is what each word then gives.
    pub fn last(self, b: &mut Builder) -> Value {
        later_words(b).fold(b.unary(Op::FindMsb, self.0[0]), |last, index| {
            let bit = b.unary(Op::FindMsb, self.0[index]);
            let lane = b.with_word(Op::Or, bit, index * u32::BITS);
            b.binary(Op::IMax, last, lane)
        })
    }

    /// The lane after its last.
    pub fn end(self, b: &mut Builder) -> Value {
        let last = self.last(b);
        b.with_word(Op::IAdd, last, 1)
    }
}
