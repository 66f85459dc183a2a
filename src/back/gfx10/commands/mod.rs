//! The command stream of a launch, for the graphics ring: a file for each of its steps, written in `packets`.

mod context;
mod feedback;
mod flush;
mod packets;
mod pipeline;
mod supplies;
mod work;
mod workspace;

use super::descriptors::check_address;
use crate::api::{Uploaded, launch_step};
use crate::arena::Result;
use crate::back::commands::{Job, Writer};
use packets::Packets;
use workspace::Workspace;

pub fn workspace_bytes(stages: &[Uploaded]) -> u64 {
    Workspace::new(stages, 0).end()
}

#[inline(never)]
pub fn write(job: &Job, out: &mut Writer) -> Result {
    let (work, packets) = (job.work(), &mut Packets::new(out));
    let workspace = &Workspace::new(job.stages(), work.workspace.address);
    for address in [work.workspace.address, work.indirect.address, work.indices.address] {
        check_address(job.cx, address)?;
    }
    if work.includes(launch_step::CONTEXT) {
        context::write(job.target(), packets);
    }
    if work.includes(launch_step::FLUSH_BEFORE) {
        flush::before(packets);
    }
    if work.includes(launch_step::PIPELINE) {
        pipeline::write(job, workspace, packets);
    }
    for stage in job.stages() {
        check_address(job.cx, stage.address)?;
        supplies::write(job, stage, workspace, packets)?;
    }
    if job.is_dispatch() {
        work::dispatch(job, packets);
    } else {
        let table = job.feedback();
        table.map_or(Ok(()), |table| feedback::begin(job, table, packets))?;
        work::draw(job, packets)?;
        if table.is_some() {
            feedback::end(job, packets);
        }
    }
    match work.includes(launch_step::FLUSH_AFTER) {
        true if job.is_dispatch() => flush::after_dispatch(packets),
        true => flush::after_draw(packets, workspace.fence()),
        false => {}
    }
    packets.pad();
    Ok(())
}
