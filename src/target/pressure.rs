//! Reorders instructions so that fewer values are live at once, for targets where each register costs occupancy.
//!
//! The stream is rebuilt from its end, where counting uses is enough to know what may come next. The source's order is
//! kept, except where the next instruction would make more values live: then one that is ready and makes fewer live
//! goes first. So an input is read just before its first use, and a fetch stands beside the sum that consumes it.
//!
//! Only pure instructions that read no changing state are taken out of turn, and they stay in their own arm or loop.
//! Everything else keeps its order.

use crate::arena::{Result, Table, Vec};
use crate::machine::{Function, Inst, Kind, Operand, Temp, Traits};

/// How many ready instructions are weighed at each step. One that finds no room waits for its turn.
const MAX_CANDIDATES: usize = 24;
/// In place of an instruction's region, once it has been placed.
const PLACED: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct Record {
    defined_at: u32,
    /// The uses that are still to be placed.
    waiting: u32,
    is_live: bool,
}

struct Scheduler<'a, 's> {
    function: &'s Function<'a>,
    records: Table<'a, Temp, Record>,
    /// For each instruction: the marker that began its arm, or its part of a loop.
    regions: Vec<'a, u32>,
    candidates: heapless::Vec<u32, MAX_CANDIDATES>,
    live: i32,
}

fn is_movable(inst: &Inst) -> bool {
    inst.kind == Kind::Target && inst.traits == Traits::PURE
}

fn temps(operands: &[Operand]) -> impl Iterator<Item = Temp> {
    operands.iter().filter_map(Operand::temp)
}

/// Each temp counts as one register, and the first `free` cost nothing.
#[inline(never)]
pub fn lower_pressure(function: &mut Function, free: u32) -> Result {
    let (cx, len) = (function.cx, function.insts.len());
    let mut order = Vec::filled(cx, len, Inst::default());
    let mut scheduler = Scheduler {
        function,
        records: Table::filled(cx, function.classes.len(), Record::default()),
        regions: Vec::with_capacity(cx, len),
        candidates: heapless::Vec::new(),
        live: 0,
    };
    scheduler.survey()?;
    let mut latest = len;
    for place in order.iter_mut().rev() {
        cx.spend(1)?;
        while scheduler.regions.get(latest).is_none_or(|&region| region == PLACED) && latest > 0 {
            latest -= 1;
        }
        let chosen = scheduler.choose(latest, free as i32);
        scheduler.place(chosen);
        *place = scheduler.function.insts[chosen];
    }
    drop(scheduler);
    function.insts = order;
    Ok(())
}

impl Scheduler<'_, '_> {
    fn survey(&mut self) -> Result {
        let function = self.function;
        function.cx.spend(function.insts.len())?;
        let (mut outer, mut region) = (Vec::new(function.cx), 0);
        for (at, inst) in (0..).zip(function.insts.iter()) {
            match inst.kind {
                Kind::If | Kind::Loop => _ = outer.push(core::mem::replace(&mut region, at + 1)),
                Kind::Else | Kind::BreakIf => region = at + 1,
                Kind::EndIf | Kind::EndLoop => region = outer.pop().unwrap_or(0),
                _ => {}
            }
            self.regions.push(region);
            temps(function.defs(inst)).for_each(|temp| self.records[temp].defined_at = at);
            temps(function.uses(inst)).for_each(|temp| self.records[temp].waiting += 1);
        }
        Ok(())
    }

    /// The instruction to stand before all that are placed. `latest` is the one whose turn it is.
    #[inline]
    fn choose(&mut self, latest: u32, free: i32) -> u32 {
        let regions = &self.regions;
        self.candidates.retain(|&at| regions[at] != PLACED && at != latest);
        if self.candidates.is_empty() {
            return latest;
        }
        let growth = self.growth(latest);
        if growth <= 0 && !self.function.insts[latest].kind.is_marker() || self.live + growth <= free {
            return latest;
        }
        let mut best = (self.lasting_growth(latest), !latest);
        for &at in self.candidates.iter().filter(|&&at| self.regions[at] == self.regions[latest]) {
            best = best.min((self.lasting_growth(at), !at));
        }
        !best.1
    }

    /// The operands of `inst` that are not live yet, each once.
    #[inline]
    fn newly_live(&self, inst: &Inst) -> impl Iterator<Item = Temp> {
        let mut previous = Temp::NONE;
        let is_new = move |&temp: &Temp| !self.records[temp].is_live && core::mem::replace(&mut previous, temp) != temp;
        temps(self.function.uses(inst)).filter(is_new)
    }

    #[inline]
    fn live_results(&self, inst: &Inst) -> i32 {
        temps(self.function.defs(inst)).filter(|&temp| self.records[temp].is_live).count() as i32
    }

    /// How many more values are live before the instruction than after it.
    #[inline]
    fn growth(&self, at: u32) -> i32 {
        let inst = &self.function.insts[at];
        self.newly_live(inst).count() as i32 - self.live_results(inst)
    }

    /// The same, without the operands that can be made just before it from what is live anyway.
    fn lasting_growth(&self, at: u32) -> i32 {
        let inst = &self.function.insts[at];
        let is_fleeting = |temp: Temp| {
            let Record { defined_at, waiting, .. } = self.records[temp];
            let producer = &self.function.insts[defined_at];
            waiting == 1 && is_movable(producer) && producer.defs().len() == 1 && self.newly_live(producer).count() == 0
        };
        self.newly_live(inst).filter(|&temp| !is_fleeting(temp)).count() as i32 - self.live_results(inst)
    }

    #[inline]
    fn place(&mut self, at: u32) {
        let (function, inst) = (self.function, &self.function.insts[at]);
        self.regions[at] = PLACED;
        self.live -= self.live_results(inst);
        for temp in temps(function.uses(inst)) {
            let record = &mut self.records[temp];
            self.live += i32::from(!record.is_live);
            (record.waiting, record.is_live) = (record.waiting.wrapping_sub(1), true);
            let Record { defined_at, waiting: 0, .. } = *record else { continue };
            let producer = &function.insts[defined_at];
            if is_movable(producer) && temps(function.defs(producer)).all(|temp| self.records[temp].waiting == 0) {
                let _ = self.candidates.push(defined_at);
            }
        }
    }
}
