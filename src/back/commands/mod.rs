//! From results to a command stream. This checks a launch, finds what is bound and bounds what is written; each
//! family's `commands` says it in its own packets.

mod check;
mod job;
mod tables;
mod writer;

pub(super) use job::Job;
pub(super) use writer::{Data, Writer};

use super::Family;
use crate::api::{Launch, Stream, Uploaded, Work, Written};
use crate::arena::{Context, Error, Result};

/// Writes the commands of a dispatch or a draw, and the descriptor tables and constants that they refer to.
///
/// After an error `written` is empty, and the stream's buffers hold no part of the launch.
#[inline(never)]
pub fn launch(launch: &Launch, stream: &mut Stream, written: &mut Written) -> core::result::Result<(), Error> {
    let cx = Context::new(&mut [], 0, None);
    let mut out = Writer::new(&cx, stream, written);
    if write(&cx, launch, &mut out).and_then(|()| out.finish()).is_err() {
        out.erase();
    }
    cx.outcome()
}

/// The size of [`Work::workspace`] for this work, on the largest chip of their target.
#[inline(never)]
pub fn workspace_bytes(stages: &[Uploaded], work: &Work) -> core::result::Result<u64, Error> {
    let cx = Context::new(&mut [], 0, None);
    let bytes = check::order(&cx, stages).and_then(|first| workspace_of(&cx, first, stages, work));
    cx.outcome().map(|()| bytes.unwrap_or(0))
}

fn write(cx: &Context, launch: &Launch, out: &mut Writer) -> Result {
    let first = check::order(cx, launch.stages)?;
    let mut job = Job::new(cx, launch, first);
    check::launch(&job, workspace_of(cx, first, launch.stages, &launch.work)?)?;
    job.place_push_constants(out)?;
    match Family::of(job.target()) {
        #[cfg(feature = "gfx10")]
        Family::Gfx10 => super::gfx10::commands::write(&job, out),
        #[cfg(feature = "ir3")]
        Family::Ir3 => super::ir3::commands::write(&job, out),
        #[cfg(feature = "nv50")]
        Family::Nv50 => super::nv50::commands::write(&job, out),
        other => Err(other.missing(cx)),
    }
}

#[cfg_attr(not(feature = "nv50"), expect(unused_variables))]
fn workspace_of(cx: &Context, first: &Uploaded, stages: &[Uploaded], work: &Work) -> Result<u64> {
    match Family::of(first.result.summary.target) {
        #[cfg(feature = "gfx10")]
        Family::Gfx10 => Ok(super::gfx10::commands::workspace_bytes(stages)),
        #[cfg(feature = "ir3")]
        Family::Ir3 => Ok(super::ir3::commands::workspace_bytes(stages)),
        #[cfg(feature = "nv50")]
        Family::Nv50 => Ok(super::nv50::commands::workspace_bytes(stages, work)),
        other => Err(other.missing(cx)),
    }
}
