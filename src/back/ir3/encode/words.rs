//! The code as it grows. A word joins the one before it where it can: as a repeat, as its trailing `nop`s, or as its
//! `(ss)`.

use super::super::isa::{self, DESTINATION, EI, JP, NOP, REPEAT, SS, SY, UL, at, category};
use super::super::operand::FIRST_SHARED;
use crate::arena::Vec;

const MAX_REPEAT: u32 = 3;
const MAX_NOP_REPEAT: u32 = 5;
const MAX_TRAILING_NOPS: u32 = 3;

/// For each source of categories 1 to 3: where its field starts, and its `(r)` bit.
fn sources(category: u64) -> &'static [(u32, u32)] {
    match category {
        1 => &[(0, 43)],
        2 => &[(0, 43), (16, 51)],
        _ => &[(0, 43), (47, 15), (16, 29)],
    }
}

/// The last word, if nothing jumps to the place after it.
#[derive(Clone, Copy, Default)]
struct Last {
    /// As it was given, without flags.
    word: u64,
    /// What each repeat adds to it.
    step: u64,
    repeats: u32,
    nops: u32,
    may_repeat: bool,
}

pub struct Words<'a, 's> {
    pub code: &'s mut Vec<'a, u64>,
    has_trailing_nops: bool,
    /// Flags for the next word, whatever it is.
    pub flags: u64,
    last: Option<Last>,
    /// Issue slots, as Mesa counts instructions: without those of a preamble.
    pub slots: u32,
}

impl<'a, 's> Words<'a, 's> {
    pub fn new(code: &'s mut Vec<'a, u64>, has_trailing_nops: bool) -> Self {
        Self { code, has_trailing_nops, flags: 0, last: None, slots: 0 }
    }

    /// Marks the place of the next word as the target of a branch, and returns it.
    pub fn label(&mut self) -> u32 {
        self.last = None;
        self.code.len()
    }

    pub fn nops(&mut self, mut count: u32) {
        self.slots += count;
        let is_free = self.has_trailing_nops && self.flags == 0;
        if let Some(last) = self.last.as_mut().filter(|last| is_free && last.repeats + last.nops == 0)
            && let (2 | 3, [(_, low), (_, high), ..]) = (category(last.word), sources(category(last.word)))
            && isa::operation(last.word) != isa::BARY_F
        {
            last.nops = count.min(MAX_TRAILING_NOPS);
            *self.code.top() |= at(last.nops & 1, *low) | at(last.nops >> 1, *high);
            count -= last.nops;
        }
        while count != 0 {
            let repeats = (count - 1).min(MAX_NOP_REPEAT);
            self.append(NOP | at(repeats, REPEAT), false);
            count -= repeats + 1;
        }
    }

    /// `steps` has a bit in the field of each source that a repeat may step; with `None` the word cannot repeat.
    #[inline]
    pub fn push(&mut self, word: u64, steps: Option<u64>) {
        if matches!(category(word), 5 | 6) && self.flags & SS != 0 {
            self.wait_before();
        }
        self.slots += 1;
        if !steps.is_some_and(|steps| self.repeat(word, steps)) {
            self.append(word, steps.is_some());
        }
    }

    /// Categories 5 and 6 have no `(ss)`. Arithmetic and `nop`s start nothing that it waits for, so it can go on them.
    fn wait_before(&mut self) {
        let starts_nothing = |word: u64| match category(word) {
            0 => word & !at(7, REPEAT) == NOP,
            1 => word >> DESTINATION & 0xff < u64::from(FIRST_SHARED),
            category => category <= 3,
        };
        if self.last.is_some_and(|last| starts_nothing(last.word)) {
            *self.code.top() |= SS;
            self.flags &= !SS;
        } else {
            self.nops(1);
        }
    }

    #[inline]
    fn append(&mut self, word: u64, may_repeat: bool) {
        self.code.push(word | core::mem::take(&mut self.flags));
        self.last = Some(Last { word, may_repeat, ..Last::default() });
    }

    #[inline]
    fn repeat(&mut self, word: u64, steps: u64) -> bool {
        let Some(last) = self.last.as_mut().filter(|last| last.may_repeat) else { return false };
        let (step, always) = ((word & !EI).wrapping_sub(last.word & !EI), at(1, DESTINATION));
        // In category 3 the bit of `(ei)` belongs to a source.
        let (step, ends_input) =
            if category(word) == 2 { (step, word & EI) } else { (word.wrapping_sub(last.word), 0) };
        if step & !steps != always
            || last.repeats != 0 && step != last.step
            || last.repeats == MAX_REPEAT
            || last.nops != 0
            || self.flags & (SS | SY | JP | UL) != 0
        {
            return false;
        }
        *last = Last { word, step, repeats: last.repeats + 1, ..*last };
        let stepping =
            sources(category(word)).iter().fold(0, |bits, &(field, flag)| bits | (step >> field & 1) << flag);
        *self.code.top() = (*self.code.top() | stepping | ends_input) + at(1, REPEAT);
        true
    }
}
