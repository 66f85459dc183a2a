//! Orders the instructions of each block: list scheduling, from the end of the block, with the family's [`Costs`].
//!
//! Going backwards, counting users is enough to know what may come next, and the live values are known exactly. Of the
//! instructions that are ready, the one that stalls least goes in, then the one at the end of the longest chain, then
//! the latest in the source. So a load is held back until its latency is covered, and a chip without latencies keeps the
//! source's order. An instruction leaves its turn only while registers are free; when they run out, the one that makes
//! the fewest values live goes first. Where a block's loads could use every register, a family may ask that only the loads
//! on a chain count, so that arithmetic stays in order and leaves the registers to them.
//!
//! - `graph` finds the dependences, the chains and the register pressure, in one forward walk.
//! - `profile` tells from that walk what more registers would gain.
//! - `list` chooses and places.
//!
//! Nothing crosses a marker or a fence. Other state that the allocator cannot see must feed the next instruction, or be
//! named as a [`States`] bit.

mod graph;
mod list;
mod pressure;
mod profile;

pub use pressure::Pressure;
pub use profile::Profile;

use crate::arena::{Boxed, Result, Vec};
use crate::back::machine::{Class, Function, Inst, Traits};
use graph::Graph;
use list::List;

/// What it costs to stand closer to a user than the delay asks. Only the order of the costs matters.
#[derive(Clone, Copy)]
pub enum Stall {
    EachCycle(u8),
    /// However long the wait is, since other waves run meanwhile.
    Once(u8),
}

/// How an instruction takes time, in the family's cycles.
#[derive(Clone, Copy)]
pub struct Timing {
    /// Until the next instruction can start. With zero, it covers no other's delay.
    pub issue: u8,
    /// What should lie between it and a user of its results.
    pub delay: u16,
    /// What it adds to the length of a chain.
    pub weight: u16,
    pub stall: Stall,
    /// [`Costs::slack`] shortens its delay.
    pub is_forwarded: bool,
    /// Loads that share a number other than zero go side by side where they can.
    pub clause: u8,
}

impl Timing {
    /// A delay that is never covered, so that the instruction goes as early as its registers allow.
    pub const EARLIEST: u16 = u16::MAX;
}

impl Default for Timing {
    fn default() -> Self {
        Self { issue: 0, delay: 0, weight: 0, stall: Stall::Once(0), is_forwarded: false, clause: 0 }
    }
}

/// The state outside the register files that an instruction touches, a bit for each kind. The writers of one kind keep
/// their order, and a reader stays between its two writers.
#[derive(Clone, Copy, Default)]
pub struct States {
    pub reads: u8,
    pub writes: u8,
}

impl States {
    pub const MEMORY: u8 = 1;

    fn is_empty(self) -> bool {
        self.reads | self.writes == 0
    }

    /// Takes all memory, and every effect, for one kind.
    pub fn from_traits(inst: &Inst) -> Self {
        let memory_if = |touches| if touches { Self::MEMORY } else { 0 };
        Self { reads: memory_if(inst.is(Traits::READS)), writes: memory_if(!inst.is(Traits::PURE)) }
    }
}

/// What the code needs in the order in which it was selected.
#[derive(Clone, Copy, Default)]
pub struct Demand {
    pub peak: Pressure,
    /// The most loads in one block that may join a clause.
    pub loads: u32,
}

/// A family's model of its chip.
pub trait Costs {
    /// The register files that [`Pressure`] counts.
    const VECTOR_FILE: u8;
    const SCALAR_FILE: Option<u8> = None;

    /// Whether to keep arithmetic in order where the loads of a block could use all the registers.
    const SAVES_REGISTERS_FOR_LOADS: bool = false;

    /// What a temp of `class` adds while it lives.
    fn pressure_of(&self, class: Class) -> Pressure {
        let units_in = |file| if Some(class.file) == file { class.size.into() } else { 0 };
        Pressure { vector: units_in(Some(Self::VECTOR_FILE)), scalar: units_in(Self::SCALAR_FILE) }
    }

    fn timing(&self, inst: &Inst, states: States) -> Timing;

    fn states(&self, _function: &Function, inst: &Inst) -> States {
        States::from_traits(inst)
    }

    /// How many cycles sooner than its delay a forwarded result can be source number `position` of `user`.
    fn slack(&self, _user: &Inst, _position: u32) -> u16 {
        0
    }

    /// What should lie between a writer of some state and a reader of it.
    fn state_delay(&self, _writer: &Inst, _reader: &Inst) -> u16 {
        0
    }

    /// The registers that cost nothing.
    fn free_registers(&self, demand: Demand) -> Pressure;

    /// The vector registers to use, if some beyond the `free` ones are worth their cost in occupancy.
    fn registers_worth_using(&self, free: i16, _profile: &Profile) -> i16 {
        free
    }

    /// The vector registers that cost nothing more, once `needed` could not be avoided.
    fn free_registers_above(&self, needed: i16) -> i16;
}

/// Reorders `function`, and closes the gaps that dead code left. Returns how many vector registers cost nothing.
/// It has a frame of its own, so that the allocator's does not lie on it.
#[inline(never)]
pub fn schedule<C: Costs>(function: &mut Function, costs: &C) -> Result<u32> {
    let cx = function.cx;
    let mut list = Boxed::new(cx, || List::new(Graph::new(function)))?;
    list.graph.build(function, costs)?;
    let demand = list.graph.demand;
    list.limit = costs.free_registers(demand);
    cx.spend(list.graph.profile.blocks())?;
    list.limit.vector = costs.registers_worth_using(list.limit.vector, &list.graph.profile);
    if !list.graph.has_delays && demand.peak.vector <= list.limit.vector {
        function.close_gaps();
        return Ok(list.limit.vector as u32);
    }
    list.saves_registers_for_loads = C::SAVES_REGISTERS_FOR_LOADS;
    list.start();
    while let Some(needed) = list.run()? {
        list.limit.vector = costs.free_registers_above(needed);
    }
    let (order, limit) = (core::mem::replace(&mut list.order, Vec::new(cx)), list.limit.vector);
    drop(list);
    function.reorder(order.keys().rev().map(|place| order[place]));
    cx.check().map(|()| limit as u32)
}
