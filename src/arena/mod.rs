//! What one compilation may use: the caller's memory, a work budget, and one place for an error.
//!
//! The core may not panic, yet its passes should read like ordinary Rust. So failure is sticky. A full arena or a
//! stray index records an error in the [`Context`] and hands back a harmless stand-in, and soon
//! [`Context::spend`] returns `Err`. Every loop spends, so a failed compilation ends promptly.

mod bits;
mod budget;
mod error;
mod faults;
mod fixed;
#[allow(unsafe_code)]
mod lock;
#[allow(unsafe_code)]
mod memory;
#[allow(unsafe_code)]
mod poll;
#[allow(unsafe_code)]
mod ring;
mod runs;
#[allow(unsafe_code)]
mod table;

pub use bits::BitSet;
pub use error::{Error, ErrorCode, Failed, Grant, Position, Result, Subject};
pub use fixed::{Fixed, List};
pub use lock::TryLock;
pub use poll::{Poll, PollFunction};
pub use ring::{Reader, Ring};
pub use runs::Runs;
pub(crate) use table::key;
pub use table::{Boxed, Key, Table, Vec};

use budget::Budget;
use core::cell::Cell;
use core::mem::MaybeUninit;
use memory::Memory;

const STRAY_INDEX: Error = Error::new(ErrorCode::Internal, "an index is outside its table");

const STEPS_BETWEEN_PAUSES: u32 = 1024;

/// The resources of one compilation. Every container borrows it.
pub struct Context<'a> {
    /// Counts as an error. It does not interrupt the budget, so `spend` may go on until the next poll.
    index_strayed: Cell<bool>,
    position: Cell<Position>,
    budget: Budget<'a>,
    memory: Memory<'a>,
    error: Cell<Option<Error>>,
}

impl<'a> Context<'a> {
    /// `arena` may have any alignment and contents. `budget` counts units of work, about one an instruction a pass.
    pub fn new(arena: &'a mut [MaybeUninit<u8>], budget: u64, poll: Option<Poll<'a>>) -> Self {
        faults::note_failure(false);
        Self {
            memory: Memory::new(arena),
            budget: Budget::new(budget, poll),
            position: Cell::default(),
            error: Cell::new(None),
            index_strayed: Cell::new(false),
        }
    }

    /// Charges `work` units, polls the caller now and then, and reports any failure so far.
    #[inline]
    pub fn spend(&self, work: u32) -> Result {
        if self.budget.take(work) { Ok(()) } else { self.settle_budget() }
    }

    #[cold]
    #[inline(never)]
    fn settle_budget(&self) -> Result {
        self.check()?;
        self.budget.refill().map_err(|(code, cause)| self.fail(code, cause))
    }

    /// Polls the caller now and then, in a scan that is too cheap to charge and that cannot stop half-way. `step`
    /// counts by ones, up or down. A cancellation is recorded for the next [`Context::spend`].
    #[inline]
    pub fn pace(&self, step: u32) {
        if step % STEPS_BETWEEN_PAUSES == STEPS_BETWEEN_PAUSES - 1 {
            self.pause();
        }
    }

    #[cold]
    #[inline(never)]
    fn pause(&self) {
        if self.check().is_ok() {
            _ = self.budget.poll().map_err(|(code, cause)| self.fail(code, cause));
        }
    }

    /// Reports any failure so far.
    pub fn check(&self) -> Result {
        if self.index_strayed.get() || self.error.get().is_some() { Err(Failed) } else { Ok(()) }
    }

    /// Sets the place in the source that later errors name.
    #[inline]
    pub fn set_position(&self, position: Position) {
        self.position.set(position);
    }

    pub fn position(&self) -> Position {
        self.position.get()
    }

    /// Records an error about something with a number, such as an opcode. The first error wins, since later ones
    /// are its consequences.
    #[cold]
    #[inline(never)]
    pub fn fail_on(&self, code: ErrorCode, cause: &'static str, subject: Subject, number: u32) -> Failed {
        if self.check().is_ok() {
            self.error.set(Some(Error { subject, number, position: self.position.get(), ..Error::new(code, cause) }));
        }
        faults::note_failure(true);
        self.budget.interrupt();
        Failed
    }

    #[cold]
    #[inline(never)]
    pub fn fail(&self, code: ErrorCode, cause: &'static str) -> Failed {
        self.fail_on(code, cause, Subject::None, 0)
    }

    /// The caller's request is malformed.
    pub fn bad_request(&self, cause: &'static str) -> Failed {
        self.fail(ErrorCode::InvalidRequest, cause)
    }

    /// An error in the request about one binding.
    pub fn bad_binding(&self, cause: &'static str, set: u32, binding: u32) -> Failed {
        self.fail_on(ErrorCode::InvalidRequest, cause, Subject::Binding, set.min(0xffff) << 16 | binding.min(0xffff))
    }

    /// The caller's request is malformed, unless this holds.
    pub fn require(&self, holds: bool, cause: &'static str) -> Result {
        if holds { Ok(()) } else { Err(self.bad_request(cause)) }
    }

    /// The source breaks the rules of its language.
    pub fn invalid(&self, cause: &'static str) -> Failed {
        self.fail(ErrorCode::InvalidSource, cause)
    }

    /// The source is valid, and needs `feature`.
    pub fn unsupported(&self, feature: &'static str) -> Failed {
        self.fail(ErrorCode::Unsupported, feature)
    }

    /// The source goes past a stated limit.
    pub fn over_limit(&self, what: &'static str, limit: u32) -> Failed {
        self.fail_on(ErrorCode::Limit, what, Subject::Limit, limit)
    }

    /// The shader needs `grant` to be at least `needed`.
    #[cold]
    #[inline(never)]
    pub fn not_granted(&self, grant: Grant, needed: u32) -> Failed {
        let cause = match grant {
            Grant::ScratchBytes => "the shader needs more scratch memory than is granted",
            Grant::SharedBytes => "the shader needs more shared memory than is granted",
            Grant::Registers => "the shader needs more registers than are granted",
            Grant::PushConstantBytes => "the shader reads more push constants than are granted",
            Grant::StackBytes => "the shader needs a deeper control-flow stack than is granted",
            Grant::RawAddresses | Grant::None => "raw addresses need grants.raw_addresses",
        };
        let (is_first, is_amount) = (self.check().is_ok(), grant != Grant::RawAddresses);
        self.fail_on(ErrorCode::NotGranted, cause, if is_amount { Subject::Needed } else { Subject::None }, needed);
        self.error.set(self.error.get().map(|error| if is_first { Error { grant, ..error } } else { error }));
        Failed
    }

    /// The compiler broke one of its own rules.
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn internal(&self, cause: &'static str) -> Failed {
        faults::report(cause);
        self.fail(ErrorCode::Internal, cause)
    }

    /// The first error, as the caller gets it.
    #[inline(never)]
    pub(crate) fn outcome(&self) -> core::result::Result<(), Error> {
        self.error().map_or(Ok(()), Err)
    }

    pub fn error(&self) -> Option<Error> {
        self.error.get().or(self.index_strayed.get().then_some(STRAY_INDEX))
    }

    /// For between two attempts at a compilation.
    pub(crate) fn replace_error(&self, error: Option<Error>) {
        self.error.set(error);
        self.position.take();
    }

    /// The smallest arena, at this alignment, that would have served so far.
    pub fn arena_peak(&self) -> usize {
        self.memory.peak()
    }

    /// The smallest budget that would have served so far.
    pub fn work_spent(&self) -> u64 {
        self.budget.spent()
    }
}
