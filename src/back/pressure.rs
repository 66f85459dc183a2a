//! Reorders instructions so that fewer values are live at once, for targets where each register costs occupancy.
//!
//! The stream is rebuilt from its end, where counting uses is enough to know what may come next. The source's order is
//! kept, except where the next instruction would make more values live: then one that is ready and makes fewer live
//! goes first. So an input is read just before its first use, and a fetch stands beside the sum that consumes it.
//!
//! Only pure instructions that read no changing state are taken out of turn, and they stay in their own arm or loop.
//! Everything else keeps its order.

use crate::arena::{Result, Table, Vec};
use crate::back::machine::{Function, Inst, Kind, Operand, Temp, Traits};

/// How many ready instructions are weighed at each step. One that finds no room waits for its turn.
const MAX_CANDIDATES: usize = 24;
/// In place of an instruction's region, once it has been placed.
const PLACED: u32 = u32::MAX;

/// All that matters here of one instruction.
#[derive(Clone, Copy, Default)]
struct Node {
    /// The marker that began its arm, or its part of a loop.
    region: u32,
    /// Its part of `sources`.
    first_source: u32,
    end_source: u32,
    /// The uses of its results that are still to be placed.
    waiting: u32,
    results: u16,
    is_movable: bool,
    is_marker: bool,
}

#[derive(Clone, Copy, Default)]
struct Record {
    defined_at: u32,
    is_live: bool,
}

struct Scheduler<'a> {
    nodes: Vec<'a, Node>,
    sources: Vec<'a, Temp>,
    records: Table<'a, Temp, Record>,
    candidates: heapless::Vec<u32, MAX_CANDIDATES>,
    live: i32,
}

/// Each temp counts as one register, and the first `free` cost nothing.
#[inline(never)]
pub fn lower_pressure(function: &mut Function, free: u32) -> Result {
    let (cx, len) = (function.cx, function.insts.len());
    let mut order = Vec::filled(cx, len, Inst::default());
    let mut scheduler = Scheduler {
        nodes: Vec::with_capacity(cx, len),
        sources: Vec::with_capacity(cx, len * 2),
        records: Table::filled(cx, function.classes.len(), Record::default()),
        candidates: heapless::Vec::new(),
        live: 0,
    };
    scheduler.survey(function)?;
    let mut latest = len.saturating_sub(1);
    for place in order.iter_mut().rev() {
        cx.spend(1)?;
        while scheduler.nodes[latest].region == PLACED && latest > 0 {
            latest -= 1;
        }
        let chosen = scheduler.choose(latest, free as i32);
        scheduler.place(chosen);
        *place = function.insts[chosen];
    }
    function.insts = order;
    Ok(())
}

impl Scheduler<'_> {
    #[inline(never)]
    fn survey(&mut self, function: &Function) -> Result {
        function.cx.spend(function.insts.len())?;
        let (mut outer, mut region) = (Vec::new(function.cx), 0);
        for (at, inst) in function.insts.entries() {
            match inst.kind {
                Kind::If | Kind::Loop => _ = outer.push(core::mem::replace(&mut region, at + 1)),
                Kind::Else | Kind::BreakIf => region = at + 1,
                Kind::EndIf | Kind::EndLoop => region = outer.pop().unwrap_or(0),
                _ => {}
            }
            let (first_source, mut previous, mut results) = (self.sources.len(), Temp::NONE, 0);
            for temp in function.uses(inst).iter().filter_map(Operand::temp) {
                // A square has one source.
                if core::mem::replace(&mut previous, temp) != temp {
                    self.sources.push(temp);
                    self.nodes[self.records[temp].defined_at].waiting += 1;
                }
            }
            for temp in function.defs(inst).iter().filter_map(Operand::temp) {
                (self.records[temp].defined_at, results) = (at, results + 1);
            }
            let (is_movable, is_marker) =
                (inst.kind == Kind::Target && inst.traits == Traits::PURE, inst.kind.is_marker());
            let end_source = self.sources.len();
            self.nodes.push(Node { region, first_source, end_source, waiting: 0, results, is_movable, is_marker });
        }
        Ok(())
    }

    /// The instruction to stand before all that are placed. `latest` is the one whose turn it is.
    #[inline]
    fn choose(&mut self, latest: u32, free: i32) -> u32 {
        let node = &self.nodes[latest];
        let growth = self.newly_live(node).count() as i32 - i32::from(node.results);
        // A marker is the last chance for what may go after its construct.
        if growth <= 0 && !node.is_marker || self.live + growth <= free {
            return latest;
        }
        self.candidates.retain(|&at| at < latest && self.nodes[at].region != PLACED);
        let mut ready = self.candidates.iter().filter(|&&at| self.nodes[at].region == node.region).peekable();
        if ready.peek().is_none() {
            return latest;
        }
        !ready.fold((self.lasting_growth(latest), !latest), |best, &at| best.min((self.lasting_growth(at), !at))).1
    }

    #[inline]
    fn newly_live(&self, node: &Node) -> impl Iterator<Item = &Record> {
        let sources = self.sources.slice(node.first_source..node.end_source);
        sources.iter().map(|&temp| &self.records[temp]).filter(|record| !record.is_live)
    }

    /// How many more values are live before an instruction than after it, leaving out the sources that can be made
    /// just before it from what is live anyway.
    fn lasting_growth(&self, at: u32) -> i32 {
        let is_fleeting = |source: &Record| {
            let producer = &self.nodes[source.defined_at];
            producer.waiting == 1 && producer.is_movable && self.newly_live(producer).next().is_none()
        };
        let node = &self.nodes[at];
        self.newly_live(node).filter(|source| !is_fleeting(source)).count() as i32 - i32::from(node.results)
    }

    #[inline]
    fn place(&mut self, at: u32) {
        let node = &mut self.nodes[at];
        node.region = PLACED;
        self.live -= i32::from(node.results);
        for &temp in self.sources.slice(node.first_source..node.end_source) {
            let record = &mut self.records[temp];
            self.live += i32::from(!core::mem::replace(&mut record.is_live, true));
            let (defined_at, producer) = (record.defined_at, &mut self.nodes[record.defined_at]);
            producer.waiting = producer.waiting.wrapping_sub(1);
            if producer.waiting == 0 && producer.is_movable {
                if self.candidates.is_full() {
                    self.candidates.retain(|&at| self.nodes[at].region != PLACED);
                }
                let _ = self.candidates.push(defined_at);
            }
        }
    }
}
