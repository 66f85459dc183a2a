//! One register allocator for every target: spilling, then a single walk over SSA form for each register file, which
//! never backtracks.
//!
//! Assignment rests on one rule. **Inside an `If` or a loop, the values from outside stay where they are.** So the ways
//! through a construct agree about every outer value without any repair, and only phis need copies on edges. Before a
//! construct begins, a run of registers is cleared for its widest instruction. The current level's values move freely,
//! and where alignment leaves no gap even so, one is evicted; that is why assignment cannot fail.
//!
//! - `liveness` marks last uses, and measures the pressure and each `construct`.
//! - `spill` cuts live ranges, if the pressure is too high for a file.
//! - `state` knows where each value is, and `slots` gives out spill slots.
//! - `choose` picks registers, following hints from phis and vectors so that most copies vanish.
//! - `assign` meets the constraints of one instruction, and `edges` those of control flow.
//! - `copies` orders the copies of an edge.
//! - `checker` (host only) proves the result right, trusting none of the above.

mod assign;
#[cfg(feature = "std")]
pub mod checker;
mod choose;
mod construct;
pub mod copies;
mod edges;
mod liveness;
mod set;
mod slots;
mod spill;
mod state;

pub use set::RegisterSet;

use crate::arena::{Boxed, Grant, Result, Vec};
use crate::back::machine::{Constraints, Function, Inst, Operand};
use core::ops::Range;
use liveness::Liveness;
use spill::Aliases;
use state::Allocator;

pub const MAX_FILES: usize = 4;

/// A register file, in units of its smallest register.
#[derive(Clone, Copy, Debug, Default)]
pub struct File {
    /// The units that may be handed out.
    pub allocatable: RegisterSet,
    /// Outside `allocatable`: room for one phi or branch condition, for when a copy needs a register and none is free.
    /// It must suit the alignment and the ceiling of each such class.
    pub spare: u16,
    /// Units below this cost nothing, so they are worth using to save a copy.
    pub preferred_limit: u16,
    /// How many values may be moved to keep a vector below `preferred_limit`.
    pub moves_to_keep_limit: u16,
    /// Some classes reach only the units below this, so the others take those above first, where that costs nothing.
    pub scarce_below: u16,
    /// A vector is aligned to its size rounded up to a power of two, but to no more than this.
    pub vector_align: u16,
    /// A write reaches the whole wave, whichever lanes are active: these are scalar registers, or vector registers whose
    /// inactive lanes matter. So a value that one arm of a divergent `If` needs must outlast the other arm. A phi follows
    /// the wave's own way: after a divergent `If` it needs a [preset](Constraints::PRESET), and after a divergent loop it
    /// has the value of the exit at which the last lanes left.
    pub per_wave: bool,
    /// A unit has 16 bits, not 32.
    #[cfg_attr(not(feature = "std"), allow(dead_code, reason = "only a listing counts in bits"))]
    pub in_halves: bool,
}

/// What allocation took of one file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// One past the highest unit touched.
    pub footprint: u32,
    /// The same among those below the file's preferred limit.
    pub below_limit: u32,
    /// Units of spill space. The target decides where that is.
    pub slots: u32,
    /// Stores to slots.
    pub spills: u32,
}

/// A move to insert before the instruction at `before`.
#[derive(Clone, Copy, Default)]
struct Edit {
    before: u32,
    inst: Inst,
}

/// An allocation in progress. Files are assigned one at a time, so that one's spills can take room from the next.
pub struct Allocation<'a, 'f> {
    function: &'f mut Function<'a>,
    liveness: Liveness<'a>,
    aliases: Aliases<'a>,
    /// Each file's moves, in order, one file after another.
    edits: Vec<'a, Edit>,
    edit_ranges: heapless::Vec<Range<u32>, MAX_FILES>,
}

impl<'a, 'f> Allocation<'a, 'f> {
    /// Only `vector_align` and `per_wave` of the files matter here.
    #[inline(never)]
    pub fn new(function: &'f mut Function<'a>, files: &[File]) -> Result<Boxed<'a, Self>> {
        let cx = function.cx;
        let mut allocation = Boxed::new(cx, || Self {
            liveness: Liveness::new(function),
            aliases: Aliases::new(function),
            function,
            edits: Vec::new(cx),
            edit_ranges: heapless::Vec::new(),
        })?;
        let Self { function, liveness, .. } = &mut *allocation;
        liveness.analyse(function, files)?;
        Ok(allocation)
    }

    /// The least number of allocatable units, from unit 0 on, with which `file` can be assigned. They count only
    /// as far as they are below the ceilings of its classes.
    pub fn least_units(&self, file: u8) -> u32 {
        self.liveness.least_units[u32::from(file)]
    }

    /// The most units of `file` that are live at once, before any spilling.
    pub fn peak_pressure(&self, file: u8) -> u32 {
        self.liveness.peak[u32::from(file)]
    }

    /// Spills what does not fit file number `index`. This comes before any file is assigned.
    ///
    /// `is_rematerializable` is asked about pure instructions that read no temp, and their uses. It says whether one
    /// may be repeated anywhere, in place of a reload.
    #[inline]
    pub fn spill(
        &mut self,
        index: u8,
        files: &[File],
        is_rematerializable: impl Fn(&Inst, &[Operand]) -> bool,
    ) -> Result {
        let capacity = files.get(usize::from(index)).map_or(0, |file| file.allocatable.count());
        let fits = self.peak_pressure(index) + self.liveness.widest[u32::from(index)] <= capacity;
        if !fits
            && spill::spill(self.function, &self.liveness, &mut self.aliases, index, capacity, is_rematerializable)?
        {
            self.analyse_again(files)?;
        }
        Ok(())
    }

    fn analyse_again(&mut self, files: &[File]) -> Result {
        for index in self.function.operands.keys() {
            self.function.operands[index].constraints -= Constraints::KILL;
        }
        // Values in slots would count, and the target may want to know what the code asked for.
        let peak = self.liveness.peak;
        self.liveness = Liveness::new(self.function);
        self.liveness.analyse(self.function, files)?;
        self.liveness.peak = peak;
        Ok(())
    }

    /// If the spare of file number `index`, which has `size` units, is above a ceiling, trades it for allocatable units
    /// below. They split no array, and the run for the widest instruction only if that is longer than the ceiling. Such an
    /// instruction has many short vectors, whose padding makes up for the gap. This comes after spilling.
    pub fn lower_spare(&mut self, index: u8, file: &mut File, size: u32) {
        let (index, liveness) = (u32::from(index), &mut self.liveness);
        let (old, highest) = (u32::from(file.spare), liveness.ceiling[index].saturating_sub(size));
        if old <= highest {
            return;
        }
        let mut new = highest;
        if liveness.least_units[index] > highest {
            let run_end = liveness.array_floor[index].max(liveness.widest[index]).div_ceil(size) * size;
            (new, liveness.array_floor[index]) = (run_end.min(highest), run_end + size);
        }
        file.allocatable.insert(old..old + size);
        file.allocatable.remove(new..new + size);
        file.spare = new as u16;
    }

    /// Gives every temp of file number `index` a register at each of its operands.
    #[inline(never)]
    pub fn assign(&mut self, index: u8, file: &File) -> Result<Usage> {
        let cx = self.function.cx;
        let first_edit = self.edits.len();
        let mut allocator =
            Boxed::new(cx, || Allocator::new(self.function, &mut self.liveness, &mut self.edits, index, file))?;
        allocator.run()?;
        let usage = allocator.usage;
        drop(allocator);
        self.edit_ranges.push(first_edit..self.edits.len()).map_err(|_| cx.internal("too many register files"))?;
        Ok(usage)
    }

    /// Puts the moves into the stream.
    #[inline(never)]
    pub fn finish(&mut self) -> Result {
        self.aliases.resolve(self.function);
        let (insts, cx) = (&mut self.function.insts, self.function.cx);
        // Filling from the back merges in place. Of the moves before one instruction, the first file's come last.
        let mut read = insts.len();
        insts.resize(read + self.edits.len(), Inst::default());
        cx.spend(insts.len())?;
        let mut write = insts.len();
        while let Some(edits) = (self.edit_ranges.iter_mut().filter(|edits| edits.start < edits.end).rev())
            .max_by_key(|edits| self.edits[edits.end - 1].before)
        {
            edits.end -= 1;
            let Edit { before, inst } = self.edits[edits.end];
            while read > before {
                (read, write) = (read - 1, write - 1);
                cx.pace(read);
                insts[write] = insts[read];
            }
            write -= 1;
            cx.pace(edits.end);
            insts[write] = inst;
        }
        cx.check()
    }
}

/// The error for a register ceiling below `needed`, both in 32-bit registers a lane.
pub fn too_few_registers(cx: &crate::arena::Context, needed: u32) -> crate::arena::Failed {
    cx.not_granted(Grant::Registers, needed)
}
