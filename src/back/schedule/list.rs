//! Chooses the next node and places it, before all that have their places.

use super::graph::{Graph, LiveRange, NO_NODE, Node};
use super::{Pressure, Stall, Timing};
use crate::arena::{Result, Vec};

/// How many ready nodes are compared at each step, and how far before the latest they are sought.
const CANDIDATES: u32 = 12;
const CANDIDATES_BEFORE_A_LOAD: u32 = 48;
const WINDOW: u32 = 256;
/// So many loads that are being held back count as one candidate, so that they do not hide the work that covers them.
const LOADS_A_CANDIDATE: u32 = 3;

/// With this many registers to spare, a candidate's own growth is not worth counting.
const AMPLE_ROOM: Pressure = Pressure { vector: 4, scalar: 0 };

/// With fewer scalar registers than this to spare, no load goes earlier than its latency asks.
const SCALAR_RESERVE: i16 = 36;

/// A bit for each node.
struct NodeSet<'a>(Vec<'a, u64>);

impl NodeSet<'_> {
    fn insert(&mut self, node: u32) {
        self.0[node / 64] |= 1 << (node % 64);
    }

    fn remove(&mut self, node: u32) {
        self.0[node / 64] &= !(1 << (node % 64));
    }

    /// The members from `start` up to, and without, `end`, the last first.
    fn descending(&self, start: u32, end: u32) -> impl Iterator<Item = u32> {
        let (mut word, mut rest) = (end / 64, self.0[end / 64] & !(u64::MAX << (end % 64)));
        core::iter::from_fn(move || {
            while rest == 0 {
                word = word.checked_sub(1).filter(|&word| word >= start / 64)?;
                rest = self.0[word];
            }
            let bit = rest.checked_ilog2()?;
            rest ^= 1 << bit;
            Some(word * 64 + bit).filter(|&node| node >= start)
        })
    }
}

/// What candidates are compared by; the least wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank(u64);

impl Rank {
    const fn new(stall: u32, depth: u32) -> Self {
        Self((stall as u64) << 48 | !depth as u64)
    }

    /// Between the stall and the depth in importance.
    fn with_growth(self, growth: i16) -> Self {
        Self(self.0 | u64::from(growth.abs_diff(i16::MIN)) << 32)
    }

    fn stalls(self) -> bool {
        self.0 >> 48 != 0
    }
}

/// The nodes that a candidate would pass, if they keep their turns.
struct Passed {
    first: u32,
    /// The pressure before the first, and the highest among them.
    level: Pressure,
    peak: Pressure,
}

pub(super) struct List<'a> {
    pub graph: Graph<'a>,
    /// The positions of the instructions that have their places, the last first.
    pub order: Vec<'a, u32>,
    /// The registers that cost nothing.
    pub limit: Pressure,
    /// What is live before the nodes that have their places.
    pressure: Pressure,
    /// The nodes without places whose followers all have theirs.
    ready: NodeSet<'a>,
    /// All nodes from here on have their places.
    end: u32,
    /// The cycles after the place being filled.
    now: u32,
    /// Of the load placed last, until something that waits for such a load comes before it.
    clause: u8,
    pub saves_registers_for_loads: bool,
    /// This block's loads could use all the registers, so its arithmetic keeps its order and takes no more than it must.
    is_crowded: bool,
}

impl<'a> List<'a> {
    pub fn new(graph: Graph<'a>) -> Self {
        let cx = graph.cx;
        Self {
            graph,
            order: Vec::new(cx),
            limit: Pressure::default(),
            pressure: Pressure::default(),
            ready: NodeSet(Vec::new(cx)),
            end: 0,
            now: 0,
            clause: 0,
            saves_registers_for_loads: false,
            is_crowded: false,
        }
    }

    /// For when the graph is built.
    pub fn start(&mut self) {
        self.begin_block(self.graph.last_appetite);
        self.end = self.graph.nodes.len();
        self.order = Vec::with_capacity(self.graph.cx, self.end);
        self.ready.0.resize(self.end / 64 + 1, 0);
        for (index, _) in self.graph.nodes.entries().filter(|(_, node)| node.followers == 0) {
            self.ready.insert(index);
        }
    }

    fn begin_block(&mut self, appetite: i16) {
        self.is_crowded = self.saves_registers_for_loads && appetite > self.limit.vector;
        self.clause = 0;
    }

    /// Places nodes until all have their places, or until one takes the vector registers further past the limit. Then it
    /// returns how many are live.
    pub fn run(&mut self) -> Result<Option<i16>> {
        loop {
            // Whatever follows the latest node without a place has one, so that node is ready.
            let Some(latest) = self.ready.descending(0, self.end).next() else { return Ok(None) };
            self.graph.cx.spend(2)?;
            self.end = latest + 1;
            let block_start = self.graph.barriers.last().map_or(0, |barrier| barrier.node + 1);
            let chosen = if latest < block_start {
                let appetite = self.graph.barriers.pop().unwrap_or_default().appetite;
                self.begin_block(appetite);
                latest
            } else {
                self.choose(latest, block_start.max(latest.saturating_sub(WINDOW)))
            };
            let before = self.pressure.vector;
            self.place(chosen);
            if self.pressure.vector > self.limit.vector.max(before) {
                return Ok(Some(self.pressure.vector));
            }
        }
    }

    fn rank(&self, node: &Node) -> Rank {
        if node.is_load()
            && let Some(rank) = self.rank_load(node)
        {
            return rank;
        }
        let stall = match (node.due.saturating_sub(self.now), node.timing.stall) {
            (0, _) => 0,
            (cycles, Stall::EachCycle(cost)) => cycles.min(u8::MAX.into()) * u32::from(cost),
            (_, Stall::Once(cost)) => cost.into(),
        };
        Rank::new(stall, if self.is_crowded { node.load_depth.into() } else { node.depth })
    }

    /// Where a load is not ranked by its stall.
    fn rank_load(&self, load: &Node) -> Option<Rank> {
        const FIRST: Rank = Rank::new(0, u32::MAX);
        let remaining = load.due.saturating_sub(self.now);
        // Where registers are short, loads that go in one batch would leave none in flight while it is used.
        let may_join = !self.is_crowded || load.results.vector == 0 || remaining == 0;
        if load.timing.clause == self.clause && may_join {
            return Some(FIRST);
        }
        let is_short =
            self.saves_registers_for_loads && self.pressure.scalar > self.limit.scalar.wrapping_sub(SCALAR_RESERVE);
        let latency = u32::from(load.timing.weight);
        let is_covered = remaining.saturating_add(latency) <= Timing::EARLIEST.into();
        (is_short && load.timing.delay == Timing::EARLIEST)
            .then(|| if is_covered { FIRST } else { Rank::new(latency, 0) })
    }

    /// The best of the ready nodes from `first` on. `latest` is the one whose turn it is, and is always among them.
    fn choose(&self, latest: u32, first: u32) -> u32 {
        let in_turn = &self.graph.nodes[latest];
        let room = self.limit.vector.wrapping_sub(self.pressure.vector).max(0);
        if in_turn.growth.vector > room {
            return self.choose_for_pressure(latest, first, room);
        }
        let is_unbeatable = |rank: Rank, node: &Node| {
            !rank.stalls() && self.clause == 0 && if self.is_crowded { node.waits_longest } else { node.is_deepest }
        };
        let (mut best_rank, mut best) = (self.rank(in_turn), latest);
        if is_unbeatable(best_rank, in_turn) {
            return latest;
        }
        let is_tight = !(self.pressure + in_turn.rise + AMPLE_ROOM).fits(self.limit);
        let mut passed = Passed { first: latest + 1, level: self.pressure, peak: self.pressure };
        let mut seen = 0;
        for index in self.ready.descending(first, latest) {
            let (node, rank) = (&self.graph.nodes[index], self.rank(&self.graph.nodes[index]));
            seen += if node.is_load() { 1 } else { LOADS_A_CANDIDATE };
            if seen > CANDIDATES * LOADS_A_CANDIDATE && !self.looks_further(best, seen) {
                break;
            }
            if rank >= best_rank || is_tight && !self.may_pass(index, &mut passed) {
                continue;
            }
            (best_rank, best) = (rank, index);
            if is_unbeatable(rank, node) {
                break;
            }
        }
        best
    }

    /// A load should not follow the wait for another, so it is worth a longer search for what does that waiting.
    fn looks_further(&self, best: u32, seen: u32) -> bool {
        let best = &self.graph.nodes[best];
        let is_behind_a_wait = best.is_load() && best.results.vector != 0 && !best.waits_longest;
        self.saves_registers_for_loads && is_behind_a_wait && seen <= CANDIDATES_BEFORE_A_LOAD * LOADS_A_CANDIDATE
    }

    /// Whether what node `index` makes live has room all the way back to its turn.
    fn may_pass(&self, index: u32, passed: &mut Passed) -> bool {
        let growth = self.growth(&self.graph.nodes[index]);
        if !growth.grows() {
            return true;
        }
        let further = index + 1..core::mem::replace(&mut passed.first, index + 1);
        // A failure is recorded, and the next step reports it.
        _ = self.graph.cx.spend(further.len() as u32 / 16);
        for node in self.graph.nodes.slice(further).iter().rev() {
            passed.level += node.growth;
            passed.peak = passed.peak.max(passed.level);
        }
        passed.peak.has_room(growth, self.limit)
    }

    /// As [`List::choose`], when the node in turn has no room. Any that makes fewer values live may go first.
    fn choose_for_pressure(&self, latest: u32, first: u32, room: i16) -> u32 {
        let in_turn = &self.graph.nodes[latest];
        let own_growth = self.lasting_growth(in_turn);
        let mut best = (self.rank(in_turn).with_growth(own_growth), latest);
        for index in self.ready.descending(first, latest).take(CANDIDATES as usize) {
            let node = &self.graph.nodes[index];
            // It can do no better than to make nothing live.
            if self.rank(node).with_growth(node.results.vector.wrapping_neg()) >= best.0 {
                continue;
            }
            let growth = self.lasting_growth(node);
            let rank = self.rank(node).with_growth(growth);
            if (growth <= room || growth < own_growth) && rank < best.0 {
                best = (rank, index);
            }
        }
        best.1
    }

    /// The values that placing `node` would make live.
    fn newly_live(&self, node: &Node) -> impl Iterator<Item = &LiveRange> {
        let ranges = self.graph.edges.slice(node.edges()).iter().filter_map(|edge| self.graph.ranges.get(edge.temp));
        ranges.filter(|range| range.last_user != NO_NODE)
    }

    /// How many more registers would be live before `node` than after it.
    fn growth(&self, node: &Node) -> Pressure {
        self.newly_live(node).fold(Pressure::default(), |sum, range| sum + range.size) - node.results
    }

    /// The same for vector registers, leaving out the sources that can be made just before it from what is live anyway.
    fn lasting_growth(&self, node: &Node) -> i16 {
        let is_fleeting = |definer: &Node| {
            definer.followers == 1
                && definer.states.is_empty()
                && !definer.is_load()
                && self.newly_live(definer).next().is_none()
        };
        let lasting = self.newly_live(node).filter(|range| !is_fleeting(&self.graph.nodes[range.definer]));
        (lasting.fold(Pressure::default(), |sum, range| sum + range.size) - node.results).vector
    }

    fn place(&mut self, index: u32) {
        let Graph { nodes, edges, ranges, .. } = &mut self.graph;
        let node = nodes[index];
        self.ready.remove(index);
        for feeder in 0..u32::from(node.feeders) + 1 {
            self.order.push(node.position - feeder);
        }
        if node.timing.issue != 0 {
            let start = if node.timing.delay == Timing::EARLIEST { self.now } else { self.now.max(node.due) };
            self.now = start.wrapping_add(node.timing.issue.into());
        }
        self.pressure -= node.results;
        for edge in edges.slice(node.edges()) {
            if let Some(range) = ranges.get_mut(edge.temp).filter(|range| range.last_user != NO_NODE) {
                self.pressure += range.size;
                nodes[core::mem::replace(&mut range.last_user, NO_NODE)].growth -= range.size;
            }
            let earlier = &mut nodes[edge.from];
            earlier.due = earlier.due.max(self.now.wrapping_add(edge.delay.into()));
            earlier.followers = earlier.followers.wrapping_sub(1);
            if earlier.followers == 0 {
                self.ready.insert(edge.from);
            }
            if earlier.timing.clause == self.clause && edge.delay != 0 {
                self.clause = 0;
            }
        }
        nodes[index].growth = Pressure::default();
        if node.is_load() {
            self.clause = node.timing.clause;
        }
    }
}
