//! The dependences between instructions, found in one forward walk that also measures chains and register pressure.
//!
//! Liveness goes by stream order, except that what a loop takes from outside lives to the loop's end.

use super::profile::{Profile, Span};
use super::{Costs, Demand, Pressure, States, Timing};
use crate::arena::{Context, Fixed, Result, Table, Vec};
use crate::back::machine::{Function, Inst, Kind, Temp, Traits};
use core::ops::Range;

pub(super) const NO_NODE: u32 = u32::MAX;

/// An instruction, with those that feed it. Nodes are numbered in the source's order.
#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    /// Where the instruction is in the stream.
    pub position: u32,
    first_edge: u32,
    end_edge: u32,
    /// The nodes that must follow it and have no place yet.
    pub followers: u32,
    /// The length of the longest chain before it in its block.
    pub depth: u32,
    /// The same, counting only loads into vector registers.
    pub load_depth: u16,
    /// How many cycles should follow it, for the sake of the users that have their places.
    pub due: u32,
    /// How many more registers are live before it than after it, if it keeps its turn. None once it has its place.
    pub growth: Pressure,
    /// How far the pressure before it in its block rises above that after it, in the source's order.
    pub rise: Pressure,
    pub results: Pressure,
    pub timing: Timing,
    pub feeders: u8,
    /// No earlier node of its block has a longer chain before it.
    pub is_deepest: bool,
    /// The same for [`Node::load_depth`].
    pub waits_longest: bool,
    pub states: States,
}

impl Node {
    pub fn edges(&self) -> Range<u32> {
        self.first_edge..self.end_edge
    }

    pub fn is_load(&self) -> bool {
        self.timing.clause != 0
    }
}

/// From a node to one that must come before it.
#[derive(Clone, Copy, Default)]
pub(super) struct Edge {
    pub from: u32,
    /// What it carries, unless it only keeps an order.
    pub temp: Temp,
    pub delay: u16,
}

#[derive(Clone, Copy)]
pub(super) struct LiveRange {
    pub definer: u32,
    /// The last node to use it in the source's order. [`NO_NODE`] once any user has its place.
    pub last_user: u32,
    pub size: Pressure,
    /// While the graph is built: the uses still to come.
    uses: u32,
}

impl Default for LiveRange {
    fn default() -> Self {
        Self { definer: NO_NODE, last_user: NO_NODE, size: Pressure::default(), uses: 0 }
    }
}

/// The node that ends a block.
#[derive(Clone, Copy, Default)]
pub(super) struct Barrier {
    pub node: u32,
    /// The vector registers with which all of the block's loads could be in flight at once.
    pub appetite: i16,
}

pub(super) struct Graph<'a> {
    pub cx: &'a Context<'a>,
    pub nodes: Vec<'a, Node>,
    pub edges: Vec<'a, Edge>,
    pub ranges: Table<'a, Temp, LiveRange>,
    /// The markers and fences, which end the blocks.
    pub barriers: Vec<'a, Barrier>,
    /// That of the nodes after the last barrier.
    pub last_appetite: i16,
    pub demand: Demand,
    pub profile: Profile<'a>,
    /// The vector registers of this block's loads that nothing has read yet.
    unread: i16,
    /// Whether any node has a delay to cover.
    pub has_delays: bool,
    /// For each open loop: its first node, and the length of `carried` there.
    loops: Vec<'a, (u32, u32)>,
    /// The outer values whose last use is in an open loop.
    carried: Vec<'a, Temp>,
    /// The last writer of each kind of state.
    writers: Fixed<u32, { u8::BITS as usize }>,
}

/// What the walk knows of the current block.
#[derive(Default)]
struct Block {
    first_node: u32,
    span: Span,
    loads: u32,
    loaded_registers: i16,
    load_depth: u16,
    peak: Pressure,
}

impl<'a> Graph<'a> {
    /// Takes the function's use counts, and first gives back what selection reserved in vain.
    pub fn new(function: &mut Function<'a>) -> Self {
        let (cx, count) = (function.cx, function.live_count());
        function.insts.shrink_to_fit();
        function.operands.shrink_to_fit();
        let mut ranges = Table::filled(cx, function.temps.len(), LiveRange::default());
        let temps = core::mem::replace(&mut function.temps, Table::new(cx));
        ranges.iter_mut().zip(temps.entries()).for_each(|(range, (_, temp))| range.uses = temp.uses);
        drop(temps);
        Self {
            cx,
            nodes: Vec::with_capacity(cx, count),
            edges: Vec::with_capacity(cx, count * 2),
            ranges,
            barriers: Vec::new(cx),
            last_appetite: 0,
            demand: Demand::default(),
            profile: Profile::new(cx),
            unread: 0,
            has_delays: false,
            loops: Vec::new(cx),
            carried: Vec::new(cx),
            writers: Fixed([NO_NODE; _]),
        }
    }

    pub fn build(&mut self, function: &Function, costs: &impl Costs) -> Result {
        let (mut node, mut block, mut pressure) = (Node::default(), Block::default(), Pressure::default());
        for (position, inst) in (0..).zip(function.insts.iter()).filter(|(_, inst)| !inst.is_gap()) {
            function.cx.spend(1 + inst.operands().len() as u32 / 8)?;
            let index = self.nodes.len();
            for (source, used) in (0..).zip(function.uses(inst)) {
                let Some(temp) = used.temp() else { continue };
                let range = &mut self.ranges[temp];
                range.uses = range.uses.wrapping_sub(1);
                let LiveRange { definer, last_user, size, uses } = *range;
                range.last_user = index;
                // A square has one source.
                if last_user != index {
                    self.add_edge(&mut node, definer, temp, || costs.slack(inst, source), block.first_node);
                }
                if uses == 0 && self.loops.last().is_some_and(|&(start, _)| definer < start) {
                    self.carried.push(temp);
                } else if uses == 0 {
                    node.growth += size;
                }
            }
            let mut member = Temp::NONE;
            for def in function.defs(inst) {
                let Some(temp) = def.temp() else { continue };
                let size = costs.pressure_of(function.classes[temp]);
                if let Some(range) = self.ranges.get_mut(temp).filter(|range| range.uses != 0) {
                    (range.definer, range.size, member) = (index, size, temp);
                    node.results += size;
                } else if let Some(range) = self.ranges.get_mut(member) {
                    // Scalar vectors are aligned, so the hole that an unused word leaves is of little use to others.
                    range.size.scalar = range.size.scalar.wrapping_add(size.scalar);
                    node.results.scalar = node.results.scalar.wrapping_add(size.scalar);
                }
            }
            if inst.is(Traits::FEEDS_NEXT) {
                node.feeders = node.feeders.wrapping_add(1);
                continue;
            }
            node.states = costs.states(function, inst);
            (node.position, node.timing) = (position, costs.timing(inst, node.states));
            if inst.kind != Kind::Target || inst.is(Traits::FENCE) || position + 1 == function.insts.len() {
                let appetite = self.sum_up(&block);
                self.barriers.push(Barrier { node: index, appetite });
                self.end_block(&mut node, inst, function)?;
                block = Block { first_node: index + 1, ..Block::default() };
            } else {
                if !node.states.is_empty() {
                    let delay_after = |writer: &Node| costs.state_delay(&function.insts[writer.position], inst);
                    self.order_by_state(&mut node, block.first_node, delay_after);
                }
                (node.is_deepest, block.span.depth) =
                    (node.depth >= block.span.depth, block.span.depth.max(node.depth));
                (node.waits_longest, block.load_depth) =
                    (node.load_depth >= block.load_depth, block.load_depth.max(node.load_depth));
                block.span.issue += u32::from(node.timing.issue);
                if node.is_load() {
                    self.note_load(&node, &mut block, pressure);
                }
            }
            (node.growth, node.end_edge) = (node.growth - node.results, self.edges.len());
            pressure -= node.growth;
            self.has_delays |= node.timing.delay != 0;
            block.peak = block.peak.max(pressure);
            (node.rise, self.demand.peak) = (block.peak - pressure, self.demand.peak.max(pressure));
            self.nodes.push(node);
            node = Node { first_edge: node.end_edge, ..Node::default() };
        }
        self.last_appetite = self.sum_up(&block);
        function.cx.check()
    }

    /// Adds a block to the profile, and returns its [`Barrier::appetite`].
    fn sum_up(&mut self, block: &Block) -> i16 {
        self.profile.add(Span { loops: self.loops.len() as u8, ..block.span });
        if block.loads < 2 { 0 } else { block.span.settled.saturating_add(block.loaded_registers) }
    }

    fn note_load(&mut self, load: &Node, block: &mut Block, pressure: Pressure) {
        let (span, registers) = (&mut block.span, load.results.vector);
        span.register_cycles = span.register_cycles.saturating_add(registers as u32 * u32::from(load.timing.weight));
        span.settled = span.settled.max(pressure.vector.wrapping_sub(self.unread));
        self.unread = self.unread.wrapping_add(registers);
        block.loads += 1;
        block.loaded_registers = block.loaded_registers.saturating_add(registers);
        self.demand.loads = self.demand.loads.max(block.loads);
    }

    /// `node` is the one being built, and uses `temp`. A feeder's result has no node yet, and needs no edge.
    #[inline]
    fn add_edge(&mut self, node: &mut Node, from: u32, temp: Temp, slack: impl FnOnce() -> u16, block_start: u32) {
        let Some(definer) = self.nodes.get_mut(from) else { return };
        let slack = if definer.timing.is_forwarded { slack() } else { 0 };
        definer.followers += 1;
        if from >= block_start {
            if definer.is_load() && definer.followers == 1 {
                self.unread = self.unread.wrapping_sub(definer.results.vector);
            }
            let waited = if definer.is_load() && definer.results.vector != 0 { definer.timing.weight } else { 0 };
            node.load_depth = node.load_depth.max(definer.load_depth.saturating_add(waited));
            node.depth = node.depth.max(definer.depth.wrapping_add(definer.timing.weight.saturating_sub(slack).into()));
        }
        self.edges.push(Edge { from, temp, delay: definer.timing.delay.saturating_sub(slack) });
    }

    fn end_block(&mut self, node: &mut Node, barrier: &Inst, function: &Function) -> Result {
        let index = self.nodes.len();
        (self.writers, self.unread) = (Fixed([NO_NODE; _]), 0);
        if barrier.kind == Kind::Loop {
            self.loops.push((index, self.carried.len()));
        } else if barrier.kind == Kind::EndLoop {
            // The loop's end is one more use of each value that it carries, unless an outer loop carries that too.
            let (_, first) = self.loops.pop().unwrap_or_default();
            let (outer_start, mut kept) = (self.loops.last().map_or(0, |&(start, _)| start), first);
            for entry in first..self.carried.len() {
                function.cx.spend(1)?;
                let temp = self.carried[entry];
                let LiveRange { definer, last_user, size, .. } = self.ranges[temp];
                if definer < outer_start {
                    (self.carried[kept], kept) = (temp, kept + 1);
                    continue;
                }
                if last_user != index {
                    self.add_edge(node, definer, temp, || u16::MAX, index);
                }
                (self.ranges[temp].last_user, node.growth) = (index, node.growth + size);
            }
            self.carried.truncate(kept);
        }
        Ok(())
    }

    fn order_by_state(&mut self, node: &mut Node, block_start: u32, delay_after: impl Fn(&Node) -> u16) {
        let (index, States { reads, writes }) = (self.nodes.len(), node.states);
        let mut kinds = reads | writes;
        while kinds != 0 {
            let kind = kinds.trailing_zeros();
            let (bit, writer) = (1 << kind, self.writers[kind]);
            kinds &= !bit;
            if let Some(delay) = self.nodes.get(writer).map(&delay_after) {
                self.add_order(node, writer, delay);
            }
            if writes & bit != 0 {
                self.writers[kind] = index;
                for other in writer.wrapping_add(1).max(block_start)..index {
                    if self.nodes[other].states.reads & bit != 0 {
                        self.add_order(node, other, 0);
                    }
                }
            }
        }
    }

    fn add_order(&mut self, node: &mut Node, from: u32, delay: u16) {
        let earlier = &mut self.nodes[from];
        earlier.followers += 1;
        node.load_depth = node.load_depth.max(earlier.load_depth);
        node.depth = node.depth.max(earlier.depth.wrapping_add(earlier.timing.weight.min(1).into()));
        self.edges.push(Edge { from, temp: Temp::NONE, delay });
    }
}
