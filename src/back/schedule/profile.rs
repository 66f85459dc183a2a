//! How long a wave would take with so many registers, for a family that weighs more loads in flight against fewer waves.
//!
//! A load holds its registers for its whole latency. So a block's loads, with a number of registers to share, cannot be
//! done sooner than the sum of those products over that number, nor sooner than their longest chain.

use crate::arena::{Context, Vec};

/// A loop is taken to make two to the power of this many rounds, up to some depth.
const ROUNDS_LOG2: u32 = 3;
const DEEPEST_LOOP: u32 = 3;

/// What the forward walk measures of a block.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    /// The cycles that its instructions take to issue, and those of its longest chain.
    pub issue: u32,
    pub depth: u32,
    /// Over its loads: their vector registers times their latencies.
    pub register_cycles: u32,
    /// The most vector registers that hold something else than a load on its way.
    pub settled: i16,
    /// How many loops it is in.
    pub loops: u8,
}

pub struct Profile<'a> {
    /// Those with loads.
    spans: Vec<'a, Span>,
    /// The cycles in which a wave issues.
    pub issue: u32,
}

impl Span {
    fn weigh(&self, cycles: u32) -> u32 {
        cycles.saturating_mul(1 << (ROUNDS_LOG2 * u32::from(self.loops).min(DEEPEST_LOOP)))
    }
}

impl<'a> Profile<'a> {
    pub(super) fn new(cx: &'a Context<'a>) -> Self {
        Self { spans: Vec::new(cx), issue: 0 }
    }

    pub(super) fn add(&mut self, span: Span) {
        self.issue = self.issue.saturating_add(span.weigh(span.issue));
        if span.register_cycles != 0 {
            self.spans.push(span);
        }
    }

    /// How many blocks [`Profile::cycles`] visits.
    pub fn blocks(&self) -> u32 {
        self.spans.len()
    }

    /// For a wave that has the core to itself.
    pub fn cycles(&self, registers: i16) -> u32 {
        self.spans.iter().fold(self.issue, |cycles, span| {
            let room = registers.wrapping_sub(span.settled).max(1) as u32;
            // A loaded value waits about as long again for its users, and a quarter of the work is ready to fill a wait.
            let waiting = span.depth.max((span.register_cycles / room.max(1)).saturating_mul(2));
            cycles.saturating_add(span.weigh(waiting - waiting.min(span.issue) / 4))
        })
    }
}
