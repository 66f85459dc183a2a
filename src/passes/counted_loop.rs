//! Builds a loop that counts, for the passes that add one.

use crate::ir::{Builder, Flags, Op, Value};

/// A loop being built, whose counter starts at zero.
pub(super) struct CountedLoop {
    pub counter: Value,
}

impl CountedLoop {
    pub fn begin(b: &mut Builder) -> Self {
        let zero = b.word(0);
        b.begin_loop();
        Self { counter: b.loop_phi(zero) }
    }

    /// Goes round while the stepped counter is below `limit`.
    pub fn end(self, b: &mut Builder, step: u32, limit: u32) {
        let limit = b.word(limit);
        self.end_at(b, step, limit);
    }

    /// The same with a `limit` from before the loop. It is known to end if `step` is one.
    pub fn end_at(self, b: &mut Builder, step: u32, limit: Value) {
        let next = b.with_word(Op::IAdd, self.counter, step);
        let is_done = b.binary(Op::UGe, next, limit);
        b.break_if(is_done, Flags::empty());
        b.close_loop_phi(self.counter, next);
        b.end_loop();
    }
}
