//! The work budget. Passes draw on a small allowance with one subtraction; when it runs out, the budget checks the
//! total and polls the caller.

use super::{ErrorCode, Poll};
use core::cell::Cell;

/// Units of work between two polls.
const POLL_INTERVAL: u64 = 512;

pub(super) struct Budget<'a> {
    limit: u64,
    granted: Cell<u64>,
    /// What is left of `granted`; negative when overdrawn.
    allowance: Cell<i64>,
    poll: Option<Poll<'a>>,
}

impl<'a> Budget<'a> {
    pub(super) fn new(limit: u64, poll: Option<Poll<'a>>) -> Self {
        Self { limit, granted: Cell::new(0), allowance: Cell::new(0), poll }
    }

    #[inline]
    pub(super) fn take(&self, work: u32) -> bool {
        self.allowance.set(self.allowance.get() - i64::from(work));
        self.allowance.get() > 0
    }

    pub(super) fn refill(&self) -> Result<(), (ErrorCode, &'static str)> {
        let spent = self.spent();
        let left = self.limit.checked_sub(spent).ok_or((ErrorCode::OutOfBudget, "the work budget is spent"))?;
        self.poll()?;
        let allowance = left.min(POLL_INTERVAL);
        self.granted.set(spent + allowance);
        self.allowance.set(allowance as i64);
        Ok(())
    }

    pub(super) fn poll(&self) -> Result<(), (ErrorCode, &'static str)> {
        let cancels = self.poll.as_ref().is_some_and(Poll::cancels);
        if cancels { Err((ErrorCode::Cancelled, "the caller cancelled")) } else { Ok(()) }
    }

    /// Withdraws the allowance, so that the next `take` fails.
    pub(super) fn interrupt(&self) {
        self.granted.set(self.spent());
        self.allowance.set(0);
    }

    pub(super) fn spent(&self) -> u64 {
        self.granted.get().wrapping_sub(self.allowance.get() as u64)
    }
}
