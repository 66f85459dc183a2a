//! Gives out spill slots. A slot is held over a span of the stream, which keeps the arms of an `If` apart too.
//!
//! A value that flows into a phi takes over that phi's slot where it can, and a phi that of its value, so that what
//! stays in memory around a loop is not copied there.

use super::liveness::NO_REGISTER;
use crate::arena::{Context, Vec};
use core::ops::Range;

/// How many slots a spill may search, on average. Up to twice this many, it always finds the lowest free one.
const SLOTS_SEARCHED: u32 = 64;

/// The positions in the stream that matter to one unit of spill space.
#[derive(Clone, Copy, Default)]
struct Slot {
    /// The last read of what it holds.
    read_until: u32,
    /// Up to here it is kept for a phi that an edge will write, even while it holds nothing.
    reserved_until: u32,
    /// The exit at which a phi began to share it.
    shared_at: u32,
}

pub(super) struct Slots<'a> {
    cx: &'a Context<'a>,
    slots: Vec<'a, Slot>,
    given: u32,
    /// Where the search goes on from, and the count of slots given at which it next starts from the bottom.
    cursor: u32,
    next_rewind: u32,
}

impl<'a> Slots<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self { cx, slots: Vec::new(cx), given: 0, cursor: 0, next_rewind: 0 }
    }

    /// The units of spill space that have been touched.
    pub fn extent(&self) -> u32 {
        self.slots.len()
    }

    /// The first of `size` units that are free from `now` on, for a value that is read until `last_use`.
    pub fn take(&mut self, size: u32, align: u32, now: u32, last_use: u32) -> u16 {
        if self.given >= self.next_rewind {
            (self.cursor, self.next_rewind) = (0, self.given + self.slots.len() / SLOTS_SEARCHED);
        }
        let is_taken = |unit| self.slots.get(unit).is_some_and(|slot| slot.reserved_until >= now);
        let mut first = (self.cursor + align - 1) & !(align - 1);
        while (first..first + size).any(is_taken) {
            first += align;
        }
        // A failure is recorded, and ends the walk at the next instruction.
        let _ = self.cx.spend(1 + (first - self.cursor) / 16);
        if first + size >= NO_REGISTER.into() {
            self.cx.over_limit("too many values are live at once", NO_REGISTER.into());
            return 0;
        }
        (self.given, self.cursor) = (self.given + 1, first + size);
        self.slots.resize(self.slots.len().max(first + size), Slot::default());
        self.hold(first..first + size, last_use);
        first as u16
    }

    /// Passes `units` on to a value that is read until `last_use`, if what they hold is not read after `free_after`.
    pub fn take_over(&mut self, units: Range<u32>, free_after: u32, last_use: u32) -> bool {
        let is_free = self.slots.slice(units.clone()).iter().all(|slot| slot.read_until <= free_after);
        if is_free {
            self.hold(units, last_use);
        }
        is_free
    }

    /// Lets one phi of the only exit of a loop, which is at `exit`, be in `units` while the loop still uses them: what
    /// the loop writes there later is in lanes that have not left.
    pub fn share(&mut self, units: Range<u32>, exit: u32, last_use: u32) -> bool {
        self.reserve(units.clone(), last_use);
        self.slots.slice_mut(units).iter_mut().all(|slot| core::mem::replace(&mut slot.shared_at, exit) != exit)
    }

    /// Notes that `units` are read until `last_use`.
    pub fn hold(&mut self, units: Range<u32>, last_use: u32) {
        self.reserve(units.clone(), last_use);
        self.slots.slice_mut(units).iter_mut().for_each(|slot| slot.read_until = slot.read_until.max(last_use));
    }

    pub fn reserve(&mut self, units: Range<u32>, until: u32) {
        self.slots.slice_mut(units).iter_mut().for_each(|slot| slot.reserved_until = slot.reserved_until.max(until));
    }
}
