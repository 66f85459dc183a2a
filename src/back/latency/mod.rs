//! Hides latency, for targets whose hardware stalls at the first use of a result.
//!
//! The source's order is kept wherever it costs nothing. `hoist` moves each load up, with the arithmetic that makes
//! its address. Then `fill` follows the code with a clock, and where an instruction would wait, brings forward a later
//! one that need not. Both consult the register pressure at each point that they pass, and never raise it past a limit.
//!
//! Only pure instructions move, never across a marker or a fence. So state that the allocator cannot see stays in order,
//! provided that whatever changes it is a fence or feeds the next instruction.

mod fill;
mod hoist;

pub use fill::Timing;

use crate::arena::{Fixed, Result, Table, Vec};
use crate::back::machine::{Function, Inst, Kind, Operand, Temp, Traits};

/// Units in use in the first two register files. The others are not watched.
pub type Pressure = Fixed<i16, 2>;

#[derive(Clone, Copy, Default)]
struct Record {
    /// The uses that have not been passed yet.
    uses: u32,
    /// Each step has its own use for this.
    mark: u32,
}

/// What a search wants to know of an instruction, without a look at its operands.
#[derive(Clone, Copy, Default)]
struct Slot {
    /// The pressure after it.
    after: Pressure,
    /// The operand that was made last, and so is likely to be ready last; or one of the two values below.
    newest_use: Temp,
}

const IMMOVABLE: Temp = Temp(u32::MAX - 1);
const BARRIER: Temp = Temp::NONE;

pub struct Scheduler<'a, 'f> {
    function: &'f mut Function<'a>,
    records: Table<'a, Temp, Record>,
    slots: Vec<'a, Slot>,
    limits: Pressure,
}

fn temps(operands: &[Operand]) -> impl Iterator<Item = Temp> {
    operands.iter().filter_map(Operand::temp)
}

fn sum(a: Pressure, b: Pressure) -> Pressure {
    Fixed([a[0].wrapping_add(b[0]), a[1].wrapping_add(b[1])])
}

fn highest(a: Pressure, b: Pressure) -> Pressure {
    Fixed([a[0].max(b[0]), a[1].max(b[1])])
}

fn is_barrier(inst: &Inst) -> bool {
    inst.kind.is_marker() || inst.is(Traits::FENCE)
}

/// Adds `sign` times the size of `temp` to `pressure`.
#[inline]
fn add(pressure: &mut Pressure, function: &Function, temp: Temp, sign: i16) {
    let class = function.classes[temp];
    let units = sign * i16::from(class.size);
    *pressure = sum(*pressure, Fixed([0, 1].map(|file| if class.file == file { units } else { 0 })));
}

impl<'a, 'f> Scheduler<'a, 'f> {
    /// `choose_limits` is given the peak pressure of the code as it stands.
    #[inline(never)]
    pub fn run(
        function: &'f mut Function<'a>,
        use_counts: Table<'a, Temp, u32>,
        choose_limits: impl FnOnce(Pressure) -> Pressure,
        timing: impl Fn(&Inst) -> Timing,
    ) -> Result {
        let cx = function.cx;
        let mut records = Table::filled(cx, use_counts.len(), Record::default());
        records.iter_mut().zip(use_counts.iter()).for_each(|(record, &uses)| *record = Record { uses, mark: uses });
        drop(use_counts);
        let slots = Vec::filled(cx, function.insts.len(), Slot::default());
        let mut scheduler = Self { function, records, slots, limits: Pressure::default() };
        scheduler.limits = choose_limits(scheduler.measure()?);
        scheduler.hoist_loads()?;
        scheduler.fill_stalls(timing)
    }

    /// Goes by stream order, except that what a loop takes from outside lives to its end. Counts each mark down to zero.
    #[inline(never)]
    fn measure(&mut self) -> Result<Pressure> {
        let function = &*self.function;
        let (mut pressure, mut peak, mut newest) = (Pressure::default(), Pressure::default(), Temp(0));
        // For each open loop: the newest temp before it, and what dies with it.
        let mut loops = Vec::<(Temp, Pressure)>::new(function.cx);
        let mut is_fed = false;
        for ((_, inst), slot) in function.insts.entries().zip(self.slots.iter_mut()) {
            function.cx.spend(1)?;
            let mut newest_use = Temp(0);
            for temp in temps(function.uses(inst)) {
                let left = &mut self.records[temp].mark;
                (*left, newest_use) = (left.wrapping_sub(1), newest_use.max(temp));
                if *left == 0 {
                    match loops.last_mut().filter(|(newest, _)| temp <= *newest) {
                        Some((_, dying)) => add(dying, function, temp, -1),
                        None => add(&mut pressure, function, temp, -1),
                    }
                }
            }
            if is_barrier(inst) {
                newest_use = BARRIER;
                match inst.kind {
                    Kind::Loop => _ = loops.push((newest, Pressure::default())),
                    Kind::EndLoop => pressure = sum(pressure, loops.pop().unwrap_or_default().1),
                    _ => {}
                }
            } else if is_fed || inst.traits & (Traits::PURE | Traits::READS) != Traits::PURE {
                newest_use = IMMOVABLE;
            }
            for temp in temps(function.defs(inst)).filter(|&temp| self.records[temp].uses != 0) {
                add(&mut pressure, function, temp, 1);
                newest = temp;
            }
            (*slot, peak, is_fed) =
                (Slot { after: pressure, newest_use }, highest(peak, pressure), inst.is(Traits::FEEDS_NEXT));
        }
        Ok(peak)
    }

    /// Whether `extra` may be added to `pressure`.
    #[inline]
    fn has_room(&self, pressure: Pressure, extra: Pressure) -> bool {
        (0..2).all(|file| extra[file] <= 0 || pressure[file].saturating_add(extra[file]) <= self.limits[file])
    }

    /// Moves the instruction at `from` up to `to`. It adds `extra` to the pressure of all that it passes.
    #[inline]
    fn raise(&mut self, from: u32, to: u32, extra: Pressure) {
        let (before, mut slot, mut inst) = (self.slots[to - 1].after, self.slots[from], self.function.insts[from]);
        slot.after = before;
        let (insts, slots) = (self.function.insts.slice_mut(to..from + 1), self.slots.slice_mut(to..from + 1));
        for (place, place_slot) in insts.iter_mut().zip(slots) {
            inst = core::mem::replace(place, inst);
            slot = core::mem::replace(place_slot, Slot { after: sum(slot.after, extra), ..slot });
        }
    }
}
