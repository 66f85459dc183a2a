//! Sets of lanes, as two words. In a wave of 32 the second is a constant zero, and all that is done with it folds away.

use crate::ir::{Builder, Inst, Op, Value};
use crate::passes::widths::Words;

#[derive(Clone, Copy)]
pub(super) struct LaneSet(Words);

impl LaneSet {
    pub fn active(b: &mut Builder) -> Self {
        let always = b.boolean(true);
        Self::where_true(b, always)
    }

    /// Among the active lanes.
    pub fn where_true(b: &mut Builder, condition: Value) -> Self {
        let ballot = Inst::new(Op::Ballot, [condition]);
        let low = b.emit(ballot);
        Self(Words { low, high: if b.capabilities.wave_size > 32 { b.emit(ballot.with_index(1)) } else { b.word(0) } })
    }

    /// The lanes before lane `end`, which is at most 64.
    fn before(b: &mut Builder, end: Value) -> Words {
        let (zero, ones) = (b.word(0), b.word(u32::MAX));
        let rest = b.binary(Op::Shl, ones, end);
        let (part, fills_low, fills_both) = (b.not(rest), b.with_word(Op::UGe, end, 32), b.with_word(Op::UGe, end, 64));
        let high = b.select(fills_both, ones, part);
        Words { low: b.select(fills_low, ones, part), high: b.select(fills_low, high, zero) }
    }

    /// Its lanes from `first` up to, but not including, `end`.
    pub fn between(self, b: &mut Builder, first: Value, end: Value) -> Self {
        let (early, within) = (Self::before(b, first), Self::before(b, end));
        let range = within.wordwise(b, Op::Xor, early);
        Self(self.0.wordwise(b, Op::And, range))
    }

    pub fn contains(self, b: &mut Builder, lane: Value) -> Value {
        let is_low = b.with_word(Op::ULt, lane, 32);
        let word = b.select(is_low, self.0.low, self.0.high);
        let shifted = b.binary(Op::UShr, word, lane);
        let bit = b.with_word(Op::And, shifted, 1);
        b.with_word(Op::INe, bit, 0)
    }

    pub fn is_empty(self, b: &mut Builder) -> Value {
        let any = b.or(self.0.low, self.0.high);
        b.with_word(Op::IEq, any, 0)
    }

    pub fn count(self, b: &mut Builder) -> Value {
        self.0.search(b, Op::BitCount)
    }

    /// Negative if it is empty.
    pub fn last(self, b: &mut Builder) -> Value {
        self.0.search(b, Op::FindMsb)
    }

    /// The lane after its last.
    pub fn end(self, b: &mut Builder) -> Value {
        let last = self.last(b);
        b.with_word(Op::IAdd, last, 1)
    }
}
