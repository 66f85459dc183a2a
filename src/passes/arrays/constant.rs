//! Finds the arrays that are tables of constants, which need no storage in a lane.
//!
//! A source fills such an array at its start, or again before each read. A *fill* is a run of stores in one arm, with no
//! load among them. An array is constant if each load stands in the scope of the fill before it, no later store can come
//! round a loop to that load, and every fill that is read sets the same words to the same constants.

use super::plan::Array;
use crate::arena::{Context, Result, Vec};
use crate::ir::{Inst, Op, Program, Value};
use crate::passes::nesting::Nesting;

#[derive(Clone, Copy, Default)]
struct Word {
    /// What the latest store put there, and where that stands.
    bits: u32,
    store: Value,
}

/// What the walk knows of one array.
#[derive(Clone, Copy, Default)]
pub(super) struct Fills {
    pub may_change: bool,
    /// Where its words start in [`Tables::words`], once it has a store.
    first_word: Option<u32>,
    /// The first store of the latest fill, and the words that this and all fills have set.
    start: Value,
    set_by_latest: u32,
    set_by_any: u32,
    is_latest_read: bool,
    /// Where the words of the first fill that was read start in [`Tables::read`].
    first_read: Option<u32>,
    /// A store before this position could reach a load that the walk has passed.
    fixed_until: u32,
}

pub(super) struct Tables<'a> {
    words: Vec<'a, Word>,
    /// Four words an element.
    read: Vec<'a, u32>,
}

impl<'a> Tables<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self { words: Vec::new(cx), read: Vec::new(cx) }
    }

    /// Call this for each access, in order.
    #[inline(never)]
    pub fn note(&mut self, cx: &Context, program: &Program, nesting: &Nesting, array: &mut Array, at: Value) -> Result {
        let is_constant = match program[at].op {
            _ if array.fills.may_change => false,
            Op::StoreVariable => self.note_store(program, nesting, array, at),
            _ => self.note_load(cx, program, nesting, array, at)?,
        };
        array.fills.may_change = !is_constant;
        Ok(())
    }

    fn note_store(&mut self, program: &Program, nesting: &Nesting, array: &mut Array, at: Value) -> bool {
        let (store, fills) = (&program[at], &mut array.fills);
        let Some(bits) = program.constant(store.stored()) else { return false };
        if store.address().is_some() || at.0 < fills.fixed_until {
            return false;
        }
        if fills.start.is_none() || fills.is_latest_read || nesting.arm(at) != nesting.arm(fills.start) {
            (fills.start, fills.set_by_latest, fills.is_latest_read) = (at, 0, false);
        }
        let first = *fills.first_word.get_or_insert(self.words.len());
        self.words.resize(self.words.len().max(first + array.length * 4), Word::default());
        let before = core::mem::replace(&mut self.words[first + store.offset()], Word { bits, store: at }).store;
        fills.set_by_any += u32::from(before.is_none());
        fills.set_by_latest += u32::from(before.is_none() || before < fills.start);
        before.is_some() || fills.first_read.is_none()
    }

    fn note_load(
        &mut self,
        cx: &Context,
        program: &Program,
        nesting: &Nesting,
        array: &mut Array,
        at: Value,
    ) -> Result<bool> {
        let fills = &mut array.fills;
        let Some(first) = fills.first_word else { return Ok(false) };
        let home = nesting.arm(fills.start);
        if home.is_some() && program[home].arm_end() < at || fills.set_by_latest != fills.set_by_any {
            return Ok(false);
        }
        for arm in nesting.arms(at).take_while(|&arm| arm > fills.start) {
            cx.spend(1)?;
            if program[arm].op == Op::Loop {
                fills.fixed_until = fills.fixed_until.max(program[arm].arm_end().0);
            }
        }
        if core::mem::replace(&mut fills.is_latest_read, true) {
            return Ok(true);
        }
        cx.spend(array.length)?;
        let words = self.words.slice(first..first + array.length * 4).iter().map(|word| word.bits);
        let Some(earlier) = fills.first_read else {
            fills.first_read = Some(self.read.len());
            words.for_each(|bits| _ = self.read.push(bits));
            return Ok(true);
        };
        Ok(words.eq(self.read.slice(earlier..earlier + array.length * 4).iter().copied()))
    }

    /// Of a constant array, what `load` gives if its index is zero.
    pub fn word(&self, array: &Array, load: &Inst) -> u32 {
        self.read[array.fills.first_read.unwrap_or(0) + load.offset()]
    }

    /// Gives a constant array its byte offset among `constants`, unless they would grow past `room` words. A source
    /// often has a copy of one table for each read, and those share a place.
    #[inline(never)]
    pub fn place(
        &self,
        cx: &Context,
        array: &Array,
        earlier: &[Array],
        constants: &mut Vec<u32>,
        room: u32,
    ) -> Result<Option<u32>> {
        let (start, first) = (constants.len(), array.fills.first_read.unwrap_or(0));
        cx.spend(array.length)?;
        for offset in (0..array.length * 4).filter(|offset| array.components >> (offset % 4) & 1 != 0) {
            constants.push(self.read[first + offset]);
        }
        for other in earlier.iter().filter(|other| other.words() == array.words()) {
            cx.spend(array.length)?;
            let words = |start: u32| constants.slice(start..start + array.words()).iter();
            if words(other.offset / 4).eq(words(start)) {
                constants.truncate(start);
                return Ok(Some(other.offset));
            }
        }
        if constants.len() > room {
            constants.truncate(start);
            return Ok(None);
        }
        Ok(Some(start * 4))
    }
}
