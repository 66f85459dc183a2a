//! Orders each block so that independent work fills the delay slots and hides the fetches.
//!
//! It is list scheduling from the end of the block, where counting users is enough to know what may come next. Of the
//! instructions that would not stall, the one at the end of the longest chain goes in. That works breadth first, which
//! takes registers; once those of the present occupancy are used up, only the source's own order may take more.
//!
//! Memory, a0.x and each component of p0 are *resources*: their writers keep their order, and a reader stays between
//! its two writers. That is all the allocation that a0.x and p0 need.

use super::chip::Occupancy;
use super::isa::{self, FULL_DELAY, Form};
use super::operand::{A0, FULL_FILE, P0, STATE_FILE};
use crate::arena::{BitSet, Boxed, Fixed, Result, Table, Vec};
use crate::back::machine::{Function, Inst, Kind, Operand, Temp, Traits};

/// The slots that are worth putting between an instruction and the `(ss)`, or the `(sy)`, that waits for it.
const LOCAL_LATENCY: u32 = 3;
const REMOTE_LATENCY: u32 = 64;
/// What a `nop` costs, and what it costs to wait early, when other waves can run meanwhile.
const NOP_COST: u32 = 4;
const LOCAL_WAIT_COST: u32 = 1;
const REMOTE_WAIT_COST: u32 = 13;
/// How many ready instructions are compared at each step, and among how many words of the set they are sought.
const CANDIDATES: u32 = 12;
const SEARCHED_WORDS: u32 = 16;
/// A block with this many fetches may use this many registers.
const MANY_FETCHES: u32 = 4;
const FETCH_REGISTERS: u32 = 48;
/// Registers to leave for the gaps between vectors.
const SLACK: u32 = 1;

const MEMORY: u32 = 0;
const RESOURCES: usize = 6;
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct Node {
    /// The slots of the longest chain from the start of the block.
    depth: u32,
    /// How many slots must follow it, for the sake of the users that have their places.
    due: u32,
    /// The instructions that must follow it and have no place yet.
    followers: u32,
    /// The previous writer of the resource that it writes, or of memory if it reads that.
    previous: u32,
    /// A bit for each resource.
    reads: u8,
    writes: u8,
    form: Form,
}

impl Node {
    /// The slots that should lie between it and a user that has this much slack.
    #[inline]
    fn latency(&self, slack: u32) -> u32 {
        match self.form {
            form if form.is_arithmetic() && self.writes >> 1 == 0 => FULL_DELAY - slack,
            form if form.is_arithmetic() => FULL_DELAY,
            form if form.is_remote() => REMOTE_LATENCY,
            Form::Undefined => 0,
            _ => LOCAL_LATENCY,
        }
    }
}

struct Scheduler<'a, 's> {
    function: &'s mut Function<'a>,
    occupancy: &'s Occupancy,
    /// The most registers that there can be, and those that the present occupancy allows.
    ceiling: u32,
    limit: u32,
    /// The node that defines each temp of the current block. Those of earlier blocks have none yet.
    definers: Table<'a, Temp, u32>,
    live: BitSet<'a, Temp>,
    pressure: u32,
    /// The block's instructions, in the source's order, and a node for each.
    insts: Vec<'a, Inst>,
    nodes: Vec<'a, Node>,
    /// A bit for each node without followers.
    ready: Vec<'a, u64>,
    /// The slots after the place being filled.
    slots: u32,
    /// A fetch has its place, and nothing that waits for one has come before it yet. `(sy)` waits for all fetches, so
    /// those that are ready should join it.
    is_batching: bool,
}

/// Returns how many registers can be used at no cost.
#[inline(never)]
pub fn schedule(function: &mut Function, occupancy: &Occupancy, ceiling: u32) -> Result<u32> {
    let (cx, temps) = (function.cx, function.classes.len());
    let scheduler = &mut *Boxed::new(cx, || Scheduler {
        function,
        occupancy,
        ceiling,
        limit: occupancy.step_above(0).min(ceiling),
        definers: Table::filled(cx, temps, NONE),
        live: BitSet::new(cx, temps),
        pressure: 0,
        insts: Vec::new(cx),
        nodes: Vec::new(cx),
        ready: Vec::new(cx),
        slots: 0,
        is_batching: false,
    })?;
    // Each block ends with a marker or the `end`. The first instruction is the entry.
    let mut last = scheduler.function.insts.len().saturating_sub(1);
    while last > 0 {
        let before = scheduler.function.insts.slice(0..last).iter().rposition(|inst| inst.kind != Kind::Target);
        let first = before.unwrap_or(0) as u32 + 1;
        scheduler.block(first, last)?;
        last = first - 1;
    }
    Ok(scheduler.limit)
}

/// A phi is most likely read by arithmetic.
#[inline]
fn slack(inst: &Inst, position: u32) -> u32 {
    if inst.kind == Kind::Target { Form::of(inst) } else { Form::Move }.slack(isa::bits_of(inst), position).0
}

fn resource_bit(state: &Operand) -> u8 {
    if state.register == A0 { 2 } else { 4 << (state.register.wrapping_sub(P0) % 4) }
}

impl Scheduler<'_, '_> {
    fn block(&mut self, first: u32, last: u32) -> Result {
        let count = last + 1 - first;
        self.function.cx.spend(count + self.function.insts[last].uses().len() as u32 / 2)?;
        self.insts.resize(count, Inst::default());
        self.insts.keys().for_each(|index| self.insts[index] = self.function.insts[first + index]);
        self.build_nodes();
        self.ready.clear();
        self.ready.resize(count.div_ceil(64), 0);
        for index in self.nodes.keys().filter(|&index| self.nodes[index].followers == 0 && index != count - 1) {
            self.ready[index / 64] |= 1 << (index % 64);
        }
        (self.slots, self.is_batching) = (0, false);
        // Fetches in flight hide latency as well as more waves do.
        let fetches = self.nodes.entries().filter(|(_, node)| node.form.is_remote()).count() as u32;
        if fetches >= MANY_FETCHES {
            self.limit = self.limit.max(self.occupancy.step_above(FETCH_REGISTERS).min(self.ceiling));
        }
        self.place(count - 1);
        for at in (first..last).rev() {
            let index = self.choose()?;
            self.ready[index / 64] &= !(1 << (index % 64));
            self.place(index);
            self.function.insts[at] = self.insts[index];
        }
        Ok(())
    }

    #[inline(never)]
    fn build_nodes(&mut self) {
        let function = &*self.function;
        let mut writers = Fixed([NONE; RESOURCES]);
        self.nodes.resize(self.insts.len(), Node::default());
        for (index, inst) in self.insts.entries() {
            let mut node = Node { form: Form::of(inst), previous: NONE, ..Node::default() };
            for (position, used) in (0..).zip(function.uses(inst)) {
                let Some(temp) = used.temp() else { continue };
                // Nothing else has a register yet.
                if used.register != Operand::NO_REGISTER {
                    node.reads |= resource_bit(used);
                }
                let Some(definer) = self.nodes.get_mut(self.definers[temp]) else { continue };
                definer.followers += 1;

                node.depth = node.depth.max(definer.depth + 1 + definer.latency(slack(inst, position)));
            }
            if inst.kind == Kind::Target && node.form != Form::End {
                for def in function.defs(inst) {
                    let Some(temp) = def.temp() else { continue };
                    self.definers[temp] = index;
                    if function.classes[temp].file == STATE_FILE {
                        node.writes = resource_bit(def);
                    }
                }
                node.reads |= u8::from(inst.is(Traits::READS)) << MEMORY;
                node.writes |= u8::from(!inst.is(Traits::PURE)) << MEMORY;
            }
            if node.writes != 0 {
                node.previous = core::mem::replace(&mut writers[node.writes.trailing_zeros()], index);
                let since = self.nodes.slice_mut(node.previous.wrapping_add(1)..index);
                for reader in since.iter_mut().filter(|other| other.reads & node.writes != 0) {
                    reader.followers += 1;
                    node.depth = node.depth.max(reader.depth + 1);
                }
            } else if node.reads & 1 << MEMORY != 0 {
                node.previous = writers[MEMORY];
            }
            if let Some(previous) = self.nodes.get_mut(node.previous) {
                previous.followers += 1;
                node.depth = node.depth.max(previous.depth + 1);
            }
            self.nodes[index] = node;
        }
    }

    /// The best of the ready nodes. They are met latest first, so a tie keeps the source's order.
    #[inline]
    fn choose(&mut self) -> Result<u32> {
        while self.ready.last() == Some(&0) {
            self.ready.pop();
        }
        let room = self.limit.saturating_sub(SLACK) as i32 - self.pressure as i32;
        let (mut best, mut compared) = ((u64::MAX, 0), 0);
        for word in (self.ready.len().saturating_sub(SEARCHED_WORDS)..self.ready.len()).rev() {
            let mut rest = self.ready[word];
            while let Some(bit) = rest.checked_ilog2().filter(|_| compared < CANDIDATES) {
                let index = word * 64 + bit;
                (rest, compared) = (rest ^ 1 << bit, compared + 1);
                let node = &self.nodes[index];
                let stall = match node.due.saturating_sub(self.slots) {
                    0 => 0,
                    slots if node.form.is_arithmetic() => slots * NOP_COST,
                    _ if node.form.is_remote() && self.is_batching => 0,
                    _ if node.form.is_remote() => REMOTE_WAIT_COST,
                    _ => LOCAL_WAIT_COST,
                };
                let depth = if self.is_batching && node.form.is_remote() { u32::MAX } else { node.depth };
                let mut cost = u64::from(stall) << 48 | u64::from(!depth);
                if room < 4 {
                    let growth = self.growth(index);
                    if growth > room.max(0) && compared > 1 {
                        continue;
                    } else if room <= 0 {
                        cost |= ((growth + 128) as u64) << 32;
                    }
                }
                best = best.min((cost, !index));
            }
        }
        self.function.cx.spend(1 + compared / 4)?;
        Ok(!best.1)
    }

    #[inline]
    fn weight(&self, temp: Temp) -> u32 {
        let class = self.function.classes[temp];
        if class.file == FULL_FILE { class.size.into() } else { 0 }
    }

    /// How many more registers are live before node `index` than after it.
    fn growth(&self, index: u32) -> i32 {
        let inst = &self.insts[index];
        let total = |operands: &[Operand], is_live: bool| -> u32 {
            let temps = operands.iter().filter_map(Operand::temp);
            temps.filter(|&temp| self.live.contains(temp) == is_live).map(|temp| self.weight(temp)).sum()
        };
        total(self.function.uses(inst), false) as i32 - total(self.function.defs(inst), true) as i32
    }

    /// Puts node `index` before those that have their places.
    #[inline]
    fn place(&mut self, index: u32) {
        let (inst, node) = (self.insts[index], self.nodes[index]);
        if node.form.is_arithmetic() {
            self.slots = self.slots.max(node.due) + 1;
        }
        for at in inst.defs() {
            let Some(temp) = self.take_temp(at) else { continue };
            if self.live.remove(temp) {
                self.pressure -= self.weight(temp);
            }
        }
        for (position, at) in (0..).zip(inst.uses()) {
            let Some(temp) = self.take_temp(at) else { continue };
            if self.live.insert(temp) {
                self.pressure += self.weight(temp);
            }
            let definer = self.definers[temp];
            if let Some(latency) = self.nodes.get(definer).map(|it| it.latency(slack(&inst, position))) {
                self.release(definer, latency);
            }
        }
        if node.writes != 0 {
            for other in node.previous.wrapping_add(1)..index {
                if self.nodes[other].reads & node.writes != 0 {
                    self.release(other, 0);
                }
            }
        }
        if node.previous != NONE {
            let is_forwarded = node.form == Form::LoadElement && self.nodes[node.previous].form == Form::StoreElement;
            self.release(node.previous, if is_forwarded { FULL_DELAY - node.form.slack(0, 0).0 } else { 0 });
        }
        self.is_batching |= node.form.is_remote();
        if self.pressure > self.limit {
            self.limit = self.occupancy.step_above(self.pressure).min(self.ceiling);
        }
    }

    /// The temp of an operand. One that stands for a0.x or p0 becomes that register, since its place is now fixed.
    #[inline]
    fn take_temp(&mut self, at: u32) -> Option<Temp> {
        let operand = &mut self.function.operands[at];
        let temp = operand.temp()?;
        if self.function.classes[temp].file == STATE_FILE {
            *operand = Operand::physical(operand.register);
        }
        Some(temp)
    }

    /// One follower of node `index` has its place, and wants `latency` slots between them.
    #[inline]
    fn release(&mut self, index: u32, latency: u32) {
        let node = &mut self.nodes[index];
        self.is_batching &= !node.form.is_remote() || latency == 0;
        node.due = node.due.max(self.slots + latency);
        node.followers = node.followers.wrapping_sub(1);
        if node.followers == 0 {
            self.ready.resize(self.ready.len().max(index / 64 + 1), 0);
            self.ready[index / 64] |= 1 << (index % 64);
        }
    }
}
