//! Watches a simulation from outside: follows one lane of one program, and tells which instruction a failure is at.
//!
//! A launch goes through a driver, a command stream and fixed-function units before a wave starts. None of those should
//! know of a debugger, so the lane that is followed is noted for the thread, as a logger is.

use std::cell::RefCell;
use std::fmt;

use crate::api::Stage;

/// A shader that hangs would fill the memory.
pub const MAX_STEPS: usize = 100_000;

/// The context of an error at an instruction.
#[derive(Debug)]
pub struct FailedAt {
    /// In bytes from the start of its program.
    pub offset: u32,
    pub description: String,
}

impl fmt::Display for FailedAt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.description)
    }
}

/// An instruction that the lane's wave issued.
#[derive(Clone, Debug)]
pub struct Step {
    pub offset: u32,
    /// Whether the lane was on.
    pub is_active: bool,
    /// The registers whose values it changed, the wave's own among them.
    pub changes: Vec<(String, u32)>,
}

/// What to follow. A launch also runs the made-up stages around the program.
pub struct Subject {
    pub code: Vec<u8>,
    /// Where the second program of a chain starts in `code`, or zero.
    pub chained_offset: u32,
    pub stage: Stage,
    /// Counted through each program's waves in the order in which they start, without helpers and unused lanes.
    pub lane: usize,
}

struct Probe {
    subject: Subject,
    /// In the first program, and in the second.
    lanes_started: [usize; 2],
    steps: Vec<Step>,
}

thread_local! {
    static PROBE: RefCell<Option<Probe>> = const { RefCell::new(None) };
}

/// The result of `simulate`, and the first [`MAX_STEPS`] of the lane. There are none if no such lane started.
pub fn follow<T>(subject: Subject, simulate: impl FnOnce() -> T) -> (T, Vec<Step>) {
    PROBE.set(Some(Probe { subject, lanes_started: [0; 2], steps: Vec::new() }));
    let result = simulate();
    (result, PROBE.take().map(|probe| probe.steps).unwrap_or_default())
}

/// Whether a probe follows a lane of the program that `is_subject` tells.
#[cfg(any(feature = "gfx10", feature = "nv50"))]
pub(super) fn watches(is_subject: impl FnOnce(&Subject) -> bool) -> bool {
    PROBE.with_borrow(|probe| probe.as_ref().is_some_and(|probe| is_subject(&probe.subject)))
}

/// Where the program that `code` begins with starts in the subject, if a probe follows a lane of it.
#[cfg(feature = "ir3")]
pub(super) fn start_of(code: &[u8]) -> Option<u32> {
    PROBE.with_borrow(|probe| {
        let subject = &probe.as_ref()?.subject;
        let (first, last) = subject.code.split_at(subject.chained_offset as usize);
        let programs = [(subject.chained_offset, last), (0, first)];
        programs.into_iter().find(|(_, own)| !own.is_empty() && code.starts_with(own)).map(|(start, _)| start)
    })
}

/// Each wave of the program at `start` calls this as it begins, and learns which lane of those in `mask` is followed.
pub(super) fn claim(start: u32, mask: u128) -> Option<usize> {
    PROBE.with_borrow_mut(|probe| {
        let probe = probe.as_mut()?;
        let started = &mut probe.lanes_started[usize::from(start != 0)];
        let rank = probe.subject.lane.checked_sub(*started);
        *started += mask.count_ones() as usize;
        (0..u128::BITS as usize).filter(|lane| mask >> lane & 1 != 0).nth(rank?)
    })
}

/// Notes a step from the lane's registers before and after it, and returns whether more steps are wanted.
pub(super) fn record(
    offset: u32,
    is_active: bool,
    before: &[u32],
    after: &[u32],
    name: impl Fn(usize) -> String,
) -> bool {
    let changed = (0..after.len()).filter(|&index| before[index] != after[index]);
    let step = Step { offset, is_active, changes: changed.map(|index| (name(index), after[index])).collect() };
    PROBE.with_borrow_mut(|probe| {
        probe.as_mut().is_some_and(|probe| {
            probe.steps.push(step);
            probe.steps.len() < MAX_STEPS
        })
    })
}
