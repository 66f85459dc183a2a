//! Gives a wave something to do while it waits: the first later instruction whose operands are ready.

use super::{BARRIER, Pressure, Scheduler, Slot, add, highest, sum, temps};
use crate::arena::{Result, Vec};
use crate::back::machine::{Inst, Kind, Temp, Traits};

/// How far to look for work during a wait for arithmetic, and during one for memory.
const NEAR: u32 = 14;
const FAR: u32 = 128;
/// How many instructions that look ready are examined in one search.
const MAX_TRIES: u32 = 8;
/// A wait of more cycles than this is one for memory.
const SHORT_WAIT: u32 = 12;
/// The mark of a temp whose definition has not been issued. That of any other is the cycle at which it is ready.
const UNBORN: u32 = u32::MAX;
/// The clock stops here rather than overflow.
const LAST_CYCLE: u32 = 1 << 31;

/// In cycles from when an instruction starts: until the next one can, and until its results can be read.
#[derive(Clone, Copy)]
pub struct Timing {
    pub issue: u32,
    pub latency: u32,
}

/// A search for work. During a long wait it goes on from where it last succeeded, which keeps the time linear.
#[derive(Clone, Copy, Default)]
struct Search {
    next: u32,
    end: u32,
    /// The highest pressure among the instructions before `measured`.
    peak: Pressure,
    measured: u32,
}

impl Scheduler<'_, '_> {
    #[inline(never)]
    pub(super) fn fill_stalls(&mut self, timing: impl Fn(&Inst) -> Timing) -> Result {
        self.records.iter_mut().for_each(|record| record.mark = UNBORN);
        let (mut now, mut is_fed, mut resumed) = (0u32, true, None);
        // For each open loop, the newest temp before it.
        let (mut loops, mut newest) = (Vec::new(self.function.cx), Temp(0));
        for at in self.function.insts.keys() {
            self.function.cx.spend(1)?;
            let mut start = self.ready_at(&self.function.insts[at]).max(now).min(LAST_CYCLE);
            if start > now && !is_fed && self.slots[at].newest_use != BARRIER {
                let is_long = start - now > SHORT_WAIT;
                let end = self.function.insts.len().min(at + if is_long { FAR } else { NEAR });
                let fresh = Search { next: at + 1, end, peak: Pressure::default(), measured: at - 1 };
                let mut search = resumed.take().filter(|_| is_long).unwrap_or(fresh);
                // Work inside a long wait may have short waits of its own for nothing.
                let deadline = if is_long { now + SHORT_WAIT } else { start - 1 };
                if let Some(ready) = self.bring_forward(at, &mut search, deadline, loops.last().copied()) {
                    (start, resumed) = (ready.max(now), is_long.then_some(search));
                }
            } else {
                resumed = None;
            }
            let inst = &self.function.insts[at];
            let Timing { issue, latency } = timing(inst);
            temps(self.function.uses(inst)).for_each(|temp| self.records[temp].uses -= 1);
            match inst.kind {
                Kind::Loop => _ = loops.push(newest),
                Kind::EndLoop => _ = loops.pop(),
                _ => {}
            }
            for temp in temps(self.function.defs(inst)) {
                (self.records[temp].mark, newest) = (start + latency, newest.max(temp));
            }
            (now, is_fed) = ((start + issue).min(LAST_CYCLE), inst.is(Traits::FEEDS_NEXT));
        }
        Ok(())
    }

    #[inline]
    fn ready_at(&self, inst: &Inst) -> u32 {
        temps(self.function.uses(inst)).fold(0, |ready, temp| ready.max(self.records[temp].mark))
    }

    /// Moves to `at` the first instruction that is ready by `deadline` and has room, and returns when it is ready.
    #[inline(never)]
    fn bring_forward(&mut self, at: u32, search: &mut Search, deadline: u32, outer: Option<Temp>) -> Option<u32> {
        // A failure is recorded, and the next instruction reports it.
        let _ = self.function.cx.spend((search.end - at) / 16);
        for _ in 0..MAX_TRIES {
            let is_likely =
                |slot: &Slot| self.records.get(slot.newest_use).is_some_and(|newest| newest.mark <= deadline);
            let mut rest = (search.next..).zip(self.slots.slice(search.next..search.end));
            let (from, slot) = rest.find(|(_, slot)| slot.newest_use == BARRIER || is_likely(slot))?;
            search.next = Some(from + 1).filter(|_| slot.newest_use != BARRIER)?;
            let inst = &self.function.insts[from];
            let ready = self.ready_at(inst);
            if ready > deadline {
                continue;
            }
            let passed = self.slots.slice(core::mem::replace(&mut search.measured, from)..from);
            search.peak = passed.iter().fold(search.peak, |peak, slot| highest(peak, slot.after));
            let extra = self.growth(inst, outer);
            if self.has_room(search.peak, extra) {
                self.raise(from, at, extra);
                (search.peak, search.measured) = (sum(search.peak, extra), from + 1);
                return Some(ready);
            }
        }
        None
    }

    /// What issuing `inst` now does to the pressure. The temps up to `outer` are needed again in the loop's next round.
    #[inline]
    fn growth(&self, inst: &Inst, outer: Option<Temp>) -> Pressure {
        let (function, mut growth) = (&*self.function, Pressure::default());
        temps(function.defs(inst)).for_each(|temp| add(&mut growth, function, temp, 1));
        let dies = |&temp: &Temp| self.records[temp].uses == 1 && Some(temp) > outer;
        temps(function.uses(inst)).filter(dies).for_each(|temp| add(&mut growth, function, temp, -1));
        growth
    }
}
