//! Starts loads early. Each moves up its block, gathering the arithmetic that it depends on, until it meets an operand
//! that cannot come along, an earlier load that should go first, or a point where its result would not fit. Loads end up
//! side by side, and one wait serves them all.

use super::{Pressure, Scheduler, add, is_barrier, sum, temps};
use crate::arena::{Fixed, Result};
use crate::back::machine::{Inst, Traits};

/// How many instructions a load may pass, and how many it may take along.
const WINDOW: u32 = 128;
const MAX_FEEDERS: usize = 12;
const LOADS: Traits = Traits::DESCRIPTOR_LOAD.union(Traits::SCALAR_LOAD).union(Traits::VECTOR_LOAD);

/// The order in which kinds of load should go; zero for anything else.
fn rank(inst: &Inst) -> u8 {
    (inst.traits & LOADS).bits()
}

impl Scheduler<'_, '_> {
    /// A temp's mark is the position of the load at hand if that depends on it.
    #[inline(never)]
    pub(super) fn hoist_loads(&mut self) -> Result {
        for at in self.function.insts.keys() {
            if rank(&self.function.insts[at]) != 0 {
                self.hoist(at)?;
            }
        }
        Ok(())
    }

    fn hoist(&mut self, at: u32) -> Result {
        let function = &*self.function;
        let (load, mut extra) = (&function.insts[at], Pressure::default());
        temps(function.defs(load)).for_each(|temp| add(&mut extra, function, temp, 1));
        temps(function.uses(load)).for_each(|temp| self.records[temp].mark = at);
        // A vector needs a gap of its size, which the remains of other vectors may break up.
        let gaps = Fixed([0, (extra[1] - 1).max(0)]);
        let (mut feeders, mut to, mut to_extra) = (heapless::Vec::<u32, MAX_FEEDERS>::new(), at, extra);
        let mut passing = at;
        while passing > at.saturating_sub(WINDOW).max(1) {
            passing -= 1;
            let (other, is_fed) = (&function.insts[passing], function.insts[passing - 1].is(Traits::FEEDS_NEXT));
            let may_change_memory = load.is(Traits::READS) && !other.is(Traits::PURE | Traits::FEEDS_NEXT);
            if is_barrier(other) || may_change_memory || (1..=rank(load)).contains(&rank(other)) {
                break;
            }
            if temps(function.defs(other)).any(|temp| self.records[temp].mark == at) {
                if other.traits != Traits::PURE || is_fed || feeders.push(passing).is_err() {
                    break;
                }
                temps(function.uses(other)).for_each(|temp| self.records[temp].mark = at);
                let is_shared = |&temp: &_| self.records[temp].uses > 1;
                temps(function.defs(other)).filter(is_shared).for_each(|temp| add(&mut extra, function, temp, 1));
            } else if !self.has_room(self.slots[passing - 1].after, sum(extra, gaps)) {
                break;
            } else if !is_fed {
                (to, to_extra) = (passing, extra);
            }
        }
        function.cx.spend(1 + (at - passing) * (1 + feeders.len() as u32) / 4)?;
        for &feeder in feeders.iter().rev() {
            if feeder > to {
                self.raise(feeder, to, Pressure::default());
                to += 1;
            }
        }
        if to < at {
            self.raise(at, to, to_extra);
        }
        Ok(())
    }
}
