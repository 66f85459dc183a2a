//! The clock of a wave that takes no branch, for a listing. It needs no data.

use super::clock::Clock;
use super::waits::Waits;
use crate::sim::gfx10::WaveSize;
use crate::sim::gfx10::isa::scalar_ops::{Action, wait_limits};
use crate::sim::gfx10::isa::{Body, Instruction};

pub struct Estimate {
    clock: Clock,
    waits: Waits,
}

impl Estimate {
    pub fn new(size: WaveSize) -> Self {
        Self { clock: Clock::new(size), waits: Waits::new(true, u32::MAX) }
    }

    /// The cycles that the next instruction takes, and those of them in which it waits.
    pub fn issue(&mut self, instruction: &Instruction) -> (u64, u64) {
        let Self { clock, waits } = self;
        let (start, stalled) = (clock.now, clock.stalled);
        waits.issue(instruction, u64::MAX, Vec::new(), clock.issue(instruction));
        if let Body::Scalar(scalar) = &instruction.body {
            match scalar.op.action {
                Action::Wait => {
                    for (counter, limit, _) in wait_limits(scalar.immediate) {
                        clock.wait_until(waits.wait(counter, limit));
                    }
                }
                Action::WaitFor(counter) => clock.wait_until(waits.wait(counter, scalar.immediate.into())),
                _ => {}
            }
        }
        (clock.now - start, clock.stalled - stalled)
    }
}
