//! What is still in flight at a point in the code: results that need delay slots, `(ss)` or `(sy)`, and sources that
//! are yet to be read. There is a cell for each unit of each register file.

use super::isa::{FULL_DELAY, SS, SY};
use crate::arena::{Context, Vec};
use bitflags::bitflags;
use core::ops::Range;

bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Pending: u8 {
        const RESULT_SS = 1 << 0;
        const RESULT_SY = 1 << 1;
        /// An instruction may still read it, until `(ss)`.
        const SOURCE_SS = 1 << 2;
        /// Likewise, until either flag.
        const SOURCE_EITHER = 1 << 3;
        /// The width of the arithmetic that wrote it last. After a join it may have both.
        const COMPUTED_WORD = 1 << 4;
        const COMPUTED_HALF = 1 << 5;
    }
}

impl Pending {
    const COMPUTED: Self = Self::COMPUTED_WORD.union(Self::COMPUTED_HALF);
    pub const RESULTS: Self = Self::RESULT_SS.union(Self::RESULT_SY);

    #[inline]
    pub fn computed(is_half: bool) -> Self {
        if is_half { Self::COMPUTED_HALF } else { Self::COMPUTED_WORD }
    }

    /// The flags that settle all of it.
    #[inline]
    pub fn flags(self) -> u64 {
        let sy = self.contains(Self::RESULT_SY);
        let ss = self.intersects(Self::RESULT_SS | Self::SOURCE_SS) || self.contains(Self::SOURCE_EITHER) && !sy;
        (if ss { SS } else { 0 }) | if sy { SY } else { 0 }
    }
}

#[derive(Clone, Copy, Default)]
struct Cell {
    /// The slot from which anything may read its arithmetic result. In a saved state, counted from then.
    due: u32,
    pending: Pending,
}

pub struct Scoreboard<'a> {
    /// Counts the slots that fill a delay.
    pub slot: u32,
    cells: Vec<'a, Cell>,
    /// A stack of the states that wait for their joins.
    saved: Vec<'a, Cell>,
}

impl<'a> Scoreboard<'a> {
    pub fn new(cx: &'a Context<'a>, cells: u32) -> Self {
        Self { slot: 0, cells: Vec::filled(cx, cells, Cell::default()), saved: Vec::new(cx) }
    }

    pub fn len(&self) -> u32 {
        self.cells.len()
    }

    /// The slots that a reader of this width and [slack](super::isa::Form::slack) must wait, and what else.
    #[inline]
    pub fn read(&self, cells: Range<u32>, is_half: bool, (same_width, other_width): (u32, u32)) -> (u32, Pending) {
        self.cells.slice(cells).iter().fold((0, Pending::empty()), |(delay, pending), cell| {
            let slack = if cell.pending.contains(Pending::computed(!is_half)) { other_width } else { same_width };
            (delay.max(cell.due.saturating_sub(self.slot + slack)), pending | cell.pending & Pending::RESULTS)
        })
    }

    /// The same for a cell that only ever holds words.
    #[inline]
    pub fn read_word(&self, cell: u32, slack: u32) -> (u32, Pending) {
        let Cell { due, pending } = self.cells[cell];
        (due.saturating_sub(self.slot + slack), pending & Pending::RESULTS)
    }

    #[inline]
    pub fn pending(&self, cells: Range<u32>) -> Pending {
        self.cells.slice(cells).iter().fold(Pending::empty(), |pending, cell| pending | cell.pending)
    }

    /// Notes a result of the arithmetic that has just filled a slot.
    #[inline]
    pub fn compute(&mut self, cells: Range<u32>, is_half: bool) {
        let cell = Cell { due: self.slot + FULL_DELAY, pending: Pending::computed(is_half) };
        self.cells.slice_mut(cells).fill(cell);
    }

    #[inline]
    pub fn mark(&mut self, cells: Range<u32>, pending: Pending) {
        for cell in self.cells.slice_mut(cells) {
            cell.pending |= pending;
            if pending.intersects(Pending::RESULTS) {
                cell.due = 0;
            }
        }
    }

    pub fn wait(&mut self, flags: u64) {
        let mut settled = Pending::SOURCE_EITHER;
        settled.set(Pending::RESULT_SS | Pending::SOURCE_SS, flags & SS != 0);
        settled.set(Pending::RESULT_SY, flags & SY != 0);
        self.cells.iter_mut().for_each(|cell| cell.pending -= settled);
    }

    /// Adds a state in which nothing is pending to the stack, and returns where it is.
    pub fn push(&mut self) -> u32 {
        let start = self.saved.len();
        self.saved.resize(start + self.cells.len(), Cell::default());
        start
    }

    pub fn pop_to(&mut self, start: u32) {
        self.saved.truncate(start);
    }

    /// Adds the present state to a saved one.
    pub fn merge_into(&mut self, start: u32) {
        for (saved, cell) in self.saved.slice_mut(start..start + self.cells.len()).iter_mut().zip(self.cells.iter()) {
            let due = cell.due.saturating_sub(self.slot);
            saved.due = saved.due.max(due);
            saved.pending |= if due == 0 { cell.pending - Pending::COMPUTED } else { cell.pending };
        }
    }

    /// Goes on from a saved state.
    pub fn restore(&mut self, start: u32) {
        for (saved, cell) in self.saved.slice(start..start + self.cells.len()).iter().zip(self.cells.iter_mut()) {
            *cell = Cell { due: saved.due + self.slot, ..*saved };
        }
    }

    /// What is pending now that was not in a saved state.
    pub fn beyond(&self, start: u32) -> Pending {
        let pairs = self.saved.slice(start..start + self.cells.len()).iter().zip(self.cells.iter());
        pairs.fold(Pending::empty(), |all, (saved, cell)| all | (cell.pending - saved.pending))
    }
}
