//! The command stream of a dispatch on a4xx to a6xx, or of a draw on a6xx.
//!
//! `context` has the state that never changes and the flushes, `program` a stage's registers, code and private memory,
//! `constants` and `tables` its resources, and `dispatch`, `draw` and `feedback` the rest. `packets` hides how the generations frame
//! them. A launch's workspace is a page for the command processor, the rings of `tessellation`, and then each stage's private memory.

mod borders;
mod constants;
mod context;
mod dispatch;
mod draw;
mod feedback;
mod packets;
mod program;
mod registers;
mod tables;
mod tessellation;

use super::chip::Chip;
use super::descriptors::check_reach;
use super::state::fields::stages::in_stage;
use crate::api::{Stage, Uploaded, launch_step};
use crate::arena::Result;
use crate::back::commands::{Data, Job, Writer};

/// Within the workspace: the word that events write, a copy of an indirect dispatch's counts, and where each feedback
/// buffer ended and resumes.
const STAMP_AT: u64 = 0;
const COUNTS_AT: u64 = 64;
const FEEDBACK_ENDS_AT: u64 = 128;
const FEEDBACK_STARTS_AT: u64 = 256;
const RINGS_AT: u64 = 4096;

struct Emitter<'e, 'j, 'w> {
    job: &'e Job<'j>,
    out: &'e mut Writer<'w>,
    chip: &'static Chip,
}

pub fn workspace_bytes(stages: &[Uploaded]) -> u64 {
    let summaries = stages.iter().map(|stage| &stage.result.summary);
    let private = summaries.flat_map(|summary| program::programs(summary).map(|_| program::private_bytes(summary)));
    private.fold(private_memory_at(stages), u64::wrapping_add)
}

fn private_memory_at(stages: &[Uploaded]) -> u64 {
    RINGS_AT + if tessellation::control(stages).is_some() { tessellation::RINGS_BYTES } else { 0 }
}

pub fn write(job: &Job, out: &mut Writer) -> Result {
    let (chip, work) = (Chip::of(job.target()), job.work());
    if chip.generation == 3 || !chip.is_a6xx() && !job.is_dispatch() {
        return Err(job.cx.unsupported("a command stream for a draw on an Adreno before a6xx"));
    }
    for range in [work.workspace, work.indirect, work.indices] {
        check_reach(job.cx, chip, range.address, range.bytes)?;
    }
    let emitter = &mut Emitter { job, out, chip };
    emitter.check_tessellation()?;
    if work.includes(launch_step::CONTEXT) {
        emitter.context();
    }
    if work.includes(launch_step::FLUSH_BEFORE) {
        emitter.flush_before();
    }
    if work.includes(launch_step::PIPELINE) {
        if job.is_dispatch() { emitter.compute_pipeline() } else { emitter.draw_pipeline() }?;
    }
    if work.includes(launch_step::RESOURCES) {
        emitter.resources()?;
    }
    if let Some(table) = job.feedback() {
        emitter.begin_feedback(table)?;
    }
    if job.is_dispatch() { emitter.dispatch() } else { emitter.draw() }?;
    if job.feedback().is_some() {
        emitter.end_feedback();
    }
    if work.includes(launch_step::FLUSH_AFTER) {
        emitter.flush_after();
    }
    Ok(())
}

/// A stage's entry among those for the vertex, the fragment and the compute stage.
fn of_stage<T>(stage: Stage, [vertex, fragment, compute]: [T; 3]) -> T {
    match stage {
        Stage::Fragment => fragment,
        Stage::Compute => compute,
        _ => vertex,
    }
}

/// Likewise its register, which for the stages between the first two is the counterpart of the vertex shader's.
fn register_of(stage: Stage, registers: [u16; 3]) -> u16 {
    in_stage(stage, of_stage(stage, registers))
}

impl Emitter<'_, '_, '_> {
    fn resources(&mut self) -> Result {
        if self.chip.is_a6xx() {
            self.tables_in_memory()?;
        } else {
            // A stage has one copy of its constants and descriptors, which an earlier dispatch may still be reading.
            self.wait_for_idle();
            self.tables_in_packets()?;
        }
        for stage in self.job.stages() {
            program::programs(&stage.result.summary).try_for_each(|program| self.constants(stage, &program))?;
        }
        if self.job.is_dispatch() { Ok(()) } else { self.attributes() }
    }

    /// Takes words of the stream's data.
    fn reserve(&mut self, words: u32, alignment: u32) -> Result<Data> {
        let data = self.out.reserve(words, alignment)?;
        check_reach(self.job.cx, self.chip, data.address, 4 * u64::from(words)).map(|()| data)
    }
}
