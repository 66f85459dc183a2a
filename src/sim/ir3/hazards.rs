//! What is still in flight in a wave: results that need delay slots, `(ss)` or `(sy)`, and sources not yet read.
//!
//! Values move at once in the simulator, and this scoreboard says whether the hardware would have had them. It keeps
//! threads apart, since the two sides of a divergent branch may use one register without waiting for each other.
//!
//! `(ss)` must come before any use of the result of category 4, `ldl`, `ldlv`, `resinfo`, `shfl`, `stc`, a shared-memory
//! atomic or a write to a shared register, and before a source of categories 4 to 6 is overwritten. `(sy)` must come before
//! any use of the result of category 5, a prefetch, or another load or atomic. `end` counts as reading the outputs.

use std::ops::Range;

use anyhow::{Result, ensure};

use super::clock::Clock;
use super::registers::{Cell, Lanes};

/// Slots between an arithmetic result and its use as a source of arithmetic of the same width.
const FORWARDED_DELAY: u64 = 3;
/// Slots before any other use.
const FULL_DELAY: u64 = 6;
/// `mad` reads its third source this many slots late.
const ADDEND_SLACK: u64 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    Ss,
    Sy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    Alu,
    /// The third source of `mad` and `madsh`.
    Addend,
    /// A branch, or any use of a0.x by arithmetic.
    Control,
    /// Categories 4 to 6, which read some time later. `(ss)` waits for that, and so does the given flag.
    Late(Wait),
    /// The stage that takes the outputs.
    End,
}

/// The state of 16 bits of the register file.
#[derive(Clone, Copy, Default)]
struct Entry {
    awaits_ss: Lanes,
    awaits_sy: Lanes,
    held_until_ss: Lanes,
    held_until_either: Lanes,
    /// The threads of the latest arithmetic writes, and the slot after the last of them.
    computed: Lanes,
    computed_at: u64,
    computed_half: bool,
    listed: bool,
}

pub struct Scoreboard {
    /// Counts the slots that fill a delay.
    pub slot: u64,
    pub clock: Clock,
    entries: Vec<Entry>,
    /// The entries that a flag would change.
    waiting: Vec<usize>,
    /// The late sources of the current instruction, which may itself overwrite them.
    late_sources: Vec<(Cell, Lanes, Wait)>,
    constants: Vec<(Range<usize>, Wait)>,
}

impl Scoreboard {
    pub fn new(halves: usize) -> Scoreboard {
        let entries = vec![Entry::default(); halves];
        Scoreboard {
            slot: 0,
            clock: Clock::default(),
            entries,
            waiting: Vec::new(),
            late_sources: Vec::new(),
            constants: Vec::new(),
        }
    }

    pub fn read(&mut self, cell: Cell, lanes: Lanes, reader: Reader) -> Result<()> {
        let name = cell.name;
        for entry in &self.entries[cell.halves()] {
            ensure!(entry.awaits_ss & lanes == 0, "missing (ss): {name} is read before its value arrives");
            ensure!(entry.awaits_sy & lanes == 0, "missing (sy): {name} is read before its value arrives");
            let arithmetic = if entry.computed_half == name.half { FORWARDED_DELAY } else { FULL_DELAY };
            let needed = match reader {
                Reader::Alu => arithmetic,
                Reader::Addend => arithmetic - ADDEND_SLACK,
                Reader::Control | Reader::Late(_) => FULL_DELAY,
                Reader::End => 0,
            };
            let passed = self.slot.saturating_sub(entry.computed_at);
            ensure!(
                entry.computed & lanes == 0 || passed >= needed,
                "missing delay: {name} needs {needed} slots after its write, and has {passed}"
            );
        }
        if let Reader::Late(wait) = reader {
            self.late_sources.push((cell, lanes, wait));
        }
        Ok(())
    }

    /// Notes a write that `wait` completes or, with none, that takes the arithmetic pipeline's fixed time.
    pub fn write(&mut self, cell: Cell, lanes: Lanes, wait: Option<Wait>) -> Result<()> {
        let name = cell.name;
        for index in cell.halves() {
            let entry = &mut self.entries[index];
            ensure!(entry.awaits_ss & lanes == 0, "missing (ss): {name} is written before its last value arrives");
            ensure!(entry.awaits_sy & lanes == 0, "missing (sy): {name} is written before its last value arrives");
            ensure!(
                (entry.held_until_ss | entry.held_until_either) & lanes == 0,
                "missing (ss): {name} is written while an earlier instruction may still read it"
            );
            let Some(wait) = wait else {
                let same_slot = entry.computed_at == self.slot + 1;
                entry.computed = lanes | if same_slot { entry.computed } else { 0 };
                (entry.computed_at, entry.computed_half) = (self.slot + 1, name.half);
                continue;
            };
            self.clock.start(wait);
            entry.computed &= !lanes;
            *(if wait == Wait::Ss { &mut entry.awaits_ss } else { &mut entry.awaits_sy }) |= lanes;
            self.list(index);
        }
        Ok(())
    }

    pub fn write_constants(&mut self, range: Range<usize>, wait: Wait) {
        self.constants.push((range, wait));
    }

    pub fn read_constant(&self, index: usize) -> Result<()> {
        for (range, wait) in &self.constants {
            let flag = if *wait == Wait::Ss { "(ss)" } else { "(sy)" };
            ensure!(!range.contains(&index), "missing {flag}: constant word {index} is read before its value arrives");
        }
        Ok(())
    }

    pub fn forget_late_sources(&mut self) {
        self.late_sources.clear();
    }

    /// Ends the current instruction.
    pub fn retire(&mut self) {
        while let Some((cell, lanes, wait)) = self.late_sources.pop() {
            for index in cell.halves() {
                let entry = &mut self.entries[index];
                *(if wait == Wait::Ss { &mut entry.held_until_ss } else { &mut entry.held_until_either }) |= lanes;
                self.list(index);
            }
        }
    }

    pub fn wait(&mut self, wait: Wait) {
        self.clock.wait(wait);
        self.constants.retain(|(_, pending)| *pending != wait);
        self.waiting.retain(|&index| {
            let entry = &mut self.entries[index];
            entry.held_until_either = 0;
            match wait {
                Wait::Ss => (entry.awaits_ss, entry.held_until_ss) = (0, 0),
                Wait::Sy => entry.awaits_sy = 0,
            }
            entry.listed = entry.awaits_ss | entry.awaits_sy | entry.held_until_ss != 0;
            entry.listed
        });
    }

    fn list(&mut self, index: usize) {
        if !std::mem::replace(&mut self.entries[index].listed, true) {
            self.waiting.push(index);
        }
    }
}
