//! The stages' code and methods. A stage's code segment starts at its upload, so no branch needs relocating.

use super::channel::{Channel, Program, graphics};
use super::workspace::Workspace;
use crate::api::{Stage, SupplyKind, Target};
use crate::arena::Result;
use crate::back::commands::Job;
use crate::back::link::written;
use crate::back::nv50::descriptors::BUFFER_GRAIN;
use crate::back::nv50::link::{NO_INTERPOLANTS, SHARED_BY_STAGES, map_results};
use crate::back::nv50::relocate::PREFETCH_BYTES;

/// The rasteriser always runs a fragment shader. This one stands in where a draw has none.
static BLANK: [u64; 4] = [
    0x0403c780_10007e01, // mov b32 $r0 $r63
    0x0403c780_10007e05, // mov b32 $r1 $r63
    0x0403c780_10007e09, // mov b32 $r2 $r63
    0x0403c781_10007e0d, // exit mov b32 $r3 $r63
];

pub fn write(job: &Job, channel: &mut Channel, workspace: &Workspace) -> Result {
    channel.write_address(channel.class.stack_address, workspace.stack, &[]);
    channel.write_address(channel.class.local_address, workspace.local, &[]);
    for stage in job.stages() {
        channel.write_address(Program::of(stage.result.summary.stage).code_address, stage.address, &[]);
        let starts = stage.result.supplies.iter().filter(|supply| supply.kind == SupplyKind::CodeAddress);
        starts.for_each(|start| channel.write(start.offset, 0));
    }
    job.writes().for_each(|write| channel.write(write.offset, write.value));
    // Each link knows only two of the three stages.
    for shared in SHARED_BY_STAGES.into_iter().filter(|_| job.geometry().is_some()) {
        channel.write(shared, job.stages().iter().map(|stage| written(stage.result, shared)).fold(0, u32::max));
    }
    if !job.is_dispatch() && job.stage(Stage::Fragment).is_none() { blank_fragments(job, channel) } else { Ok(()) }
}

#[inline(never)]
fn blank_fragments(job: &Job, channel: &mut Channel) -> Result {
    use graphics::*;
    place_code(channel, Stage::Fragment, &BLANK)?;
    let results = BLANK.len() as u32;
    let own = [(FP_START_ID, 0), (FP_REG_ALLOC_TEMP, results), (FP_RESULT_COUNT, results)];
    let plain = [(FP_CONTROL, 0), (FP_DEPTH_CONTROL, 0)];
    own.into_iter().chain(plain).for_each(|(method, value)| channel.write(method, value));
    if job.target() != Target::Nv50 {
        channel.write(FP_MULTISAMPLE, 0);
        channel.write(SAMPLE_SHADING, MIN_SAMPLES.of(1u32));
    }
    map_results(job.cx, job.last_vertex_stage().result, &NO_INTERPOLANTS, &mut |method, value| {
        channel.write(method, value)
    })
}

/// Puts one of our own shaders into the stream's data, and makes that the stage's code segment.
pub fn place_code(channel: &mut Channel, stage: Stage, code: &[u64]) -> Result {
    let data = channel.out.reserve(2 * code.len() as u32 + PREFETCH_BYTES / 4, BUFFER_GRAIN)?;
    (0..).zip(code).for_each(|(index, &bits)| channel.out.copy(data, 2 * index, &[bits as u32, (bits >> 32) as u32]));
    channel.write_address(Program::of(stage).code_address, data.address, &[]);
    Ok(())
}
