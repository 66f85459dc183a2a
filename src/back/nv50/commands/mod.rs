//! The command stream of a launch: methods of the 3D and the compute class, in packets for a channel's FIFO.
//!
//! `context` has the state that no shader changes, `pipeline` the stages, `resources` what they read, and `work` the
//! dispatch or the draw. The chip has no indirect launch, so `indirect` has the `expander` write the commands of one.
//! `stream_output` stands around a draw that captures.

mod channel;
mod context;
mod expander;
mod indirect;
mod pipeline;
mod resources;
mod stream_output;
mod work;
mod workspace;

use crate::api::launch_step::*;
use crate::api::{Uploaded, Work};
use crate::arena::Result;
use crate::back::commands::{Job, Writer};
use channel::{COMPUTE, Channel, GRAPHICS, any, graphics};
use workspace::Workspace;

/// For `TEX_CACHE_CTL`.
const INVALIDATE_TEXELS: u32 = 0x20;

pub fn workspace_bytes(stages: &[Uploaded], work: &Work) -> u64 {
    Workspace::new(stages, work).bytes
}

pub fn write(job: &Job, out: &mut Writer) -> Result {
    let (work, class) = (job.work(), if job.is_dispatch() { &COMPUTE } else { &GRAPHICS });
    let (channel, workspace) = (&mut Channel { cx: job.cx, out, class }, &Workspace::new(job.stages(), work));
    channel.check_address(work.workspace.address.saturating_add(workspace.bytes));
    if work.includes(CONTEXT) {
        context::write(channel, job.target());
    }
    if work.includes(FLUSH_BEFORE) {
        channel.write(any::SERIALIZE, 0);
        channel.write(class.tex_cache_ctl, INVALIDATE_TEXELS);
        if !job.is_dispatch() {
            channel.write(graphics::VERTEX_ARRAY_FLUSH, 0);
        }
    }
    if work.is_indirect() {
        indirect::expand(job, channel, workspace)?;
    }
    let resumes = stream_output::resumes(job);
    if resumes {
        stream_output::read_counters(job, channel, workspace)?;
    }
    // The shaders of those two take the place of the compute and the fragment shader.
    let binds_pipeline = work.includes(PIPELINE) || work.is_indirect() || resumes;
    if binds_pipeline {
        pipeline::write(job, channel, workspace)?;
    }
    if work.includes(RESOURCES) {
        resources::bind(job, channel, workspace)?;
    }
    resources::supply(job, channel)?;
    // Every stage starts at offset 0 of its own segment, so what is cached there may be another shader's.
    if binds_pipeline || work.includes(RESOURCES) || work.includes(FLUSH_BEFORE) {
        channel.write(class.code_cb_flush, 0);
    }
    if let Some(table) = job.feedback() {
        stream_output::begin(job, table, channel, workspace)?;
    }
    work::start(job, channel, workspace)?;
    if job.feedback().is_some() {
        stream_output::end(job, channel, workspace)?;
    }
    if work.includes(FLUSH_AFTER) {
        channel.write(any::SERIALIZE, 0);
    }
    Ok(())
}
