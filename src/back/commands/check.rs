//! What makes a launch safe on any chip: the stages fit together, all that they use is bound and long enough, and the
//! command processor reads no index or count from outside its buffer.

use super::Job;
use crate::api::{
    Feedback, MAX_FEEDBACK_BUFFERS, MAX_GROUPS, MAX_STAGES, MAX_SUPPLIED_GROUP_LANES, ResourceKind, Stage, Target,
    UPLOAD_ALIGNMENT, Uploaded, WORKSPACE_ALIGNMENT, launch_step, topology,
};
use crate::arena::{Context, ErrorCode, Result, Subject};

const DISPATCH_RECORD_BYTES: u64 = 12;
const DRAW_RECORD_BYTES: u64 = 16;
const INDEXED_DRAW_RECORD_BYTES: u64 = 20;

/// Checks that the stages make a pipeline, and gives the first.
pub fn order<'s>(cx: &Context, stages: &'s [Uploaded<'s>]) -> Result<&'s Uploaded<'s>> {
    use Stage::*;
    let first = stages.first().ok_or_else(|| cx.bad_request("a launch has no stage"))?;
    cx.require(stages.len() <= MAX_STAGES, "a launch has too many stages")?;
    let mut earlier = Any;
    for stage in stages {
        let summary = &stage.result.summary;
        cx.require(summary.target != Target::None, "a stage failed to compile")?;
        cx.require(summary.target == first.result.summary.target, "the stages were compiled for different targets")?;
        let follows = match (earlier, summary.stage) {
            _ if summary.evaluates_patches() => earlier == TessControl,
            (_, Geometry) => earlier == if summary.target.merges_geometry() { Any } else { Vertex },
            (Any, Compute | Vertex | TessControl) | (Vertex | TessEvaluation | Geometry, Fragment) => true,
            _ => false,
        };
        cx.require(follows, "the stages are not in an order that can run")?;
        earlier = summary.stage;
    }
    cx.require(earlier != TessControl, "a control shader needs an evaluation shader after it")?;
    Ok(first)
}

pub fn launch(job: &Job, workspace_bytes: u64) -> Result {
    let (cx, work) = (job.cx, job.work());
    cx.require(work.omit & !launch_step::ALL == 0, "work.omit has a bit that is no step")?;
    cx.require(
        work.primitive_restart | work.early_depth <= 1 && work.reserved == 0,
        "a flag of the work is not 0 or 1",
    )?;
    if work.workspace.bytes < workspace_bytes || work.workspace.address == 0 && workspace_bytes != 0 {
        return Err(too_short(cx, "the workspace is too small", workspace_bytes));
    }
    cx.require(is_aligned(work.workspace.address, WORKSPACE_ALIGNMENT), "the workspace is not aligned to 4 KiB")?;
    for (index, stage) in job.stages().iter().enumerate() {
        upload(cx, stage, index == 0)?;
        if work.includes(launch_step::RESOURCES) {
            resources(job, stage)?;
        }
    }
    if !job.launch.feedback.is_empty() {
        feedback(job)?;
    }
    if job.is_dispatch() { dispatch(job) } else { draw(job) }
}

fn feedback(job: &Job) -> Result {
    let (cx, used, given) = (job.cx, job.feedback().map_or(0, Feedback::buffers), job.launch.feedback.len());
    cx.require(
        used != 0,
        "the launch has feedback buffers, and its last stage before the rasteriser captures nothing",
    )?;
    cx.require(given <= MAX_FEEDBACK_BUFFERS, "the launch has too many feedback buffers")?;
    for number in (0..MAX_FEEDBACK_BUFFERS as u32).filter(|number| used >> number & 1 != 0) {
        let cause = match job.launch.feedback.get(number as usize).filter(|it| it.range.address != 0) {
            None => "the launch lacks a feedback buffer",
            Some(it) if !is_aligned(it.range.address | it.counter | u64::from(it.offset), 4) => {
                "a feedback buffer, its offset or its counter is not aligned to a word"
            }
            // Nothing says that a chip's sum of an offset and a primitive is wider than 32 bits.
            Some(it) if it.range.bytes >= 1 << 31 => "a feedback buffer must be shorter than 2 GiB",
            Some(it) if it.offset > it.bytes() => "a feedback buffer's offset is past its end",
            Some(it) if it.resumes > 1 => "a feedback buffer's `resumes` is not 0 or 1",
            Some(it) if it.resumes == 1 && it.counter == 0 => "a feedback buffer resumes, and has no counter",
            Some(_) => continue,
        };
        return Err(cx.fail_on(ErrorCode::InvalidRequest, cause, Subject::FeedbackBuffer, number));
    }
    Ok(())
}

fn upload(cx: &Context, stage: &Uploaded, is_first: bool) -> Result {
    let is_placed = stage.address != 0 && is_aligned(stage.address, UPLOAD_ALIGNMENT);
    cx.require(is_placed, "a stage's address is zero, or not a multiple of 256")?;
    cx.require(stage.output.len() >= stage.result.summary.upload_bytes as usize, "a stage's output is cut short")?;
    let is_linked = stage.linkage.is_some_and(|linkage| !linkage.registers.is_empty());
    cx.require(is_linked != is_first, "each stage but the first needs its linkage with the one before")
}

fn resources(job: &Job, stage: &Uploaded) -> Result {
    use ResourceKind::*;
    let push_bytes = stage.result.summary.push_constant_bytes;
    if job.launch.push_constants.len() < push_bytes as usize {
        return Err(too_short(job.cx, "the push constants are too short", push_bytes.into()));
    }
    for resource in stage.result.resources.iter().filter(|resource| Job::is_the_drivers(resource)) {
        for element in 0..job.count(stage, resource)? {
            let range = job.range(job.bound(stage, resource, element)?)?;
            if matches!(resource.binding.kind, UniformBuffer | ClipPlanes | SamplePositions)
                && range.bytes < resource.bytes.into()
            {
                return Err(job.misbound("a uniform buffer is shorter than the shader's block", &resource.binding));
            }
        }
    }
    if core::ptr::eq(stage, job.first) && !job.is_dispatch() {
        stage.result.inputs.iter().try_for_each(|input| job.attribute(input.slot.into()).map(drop))?;
    }
    Ok(())
}

fn dispatch(job: &Job) -> Result {
    if job.first.result.summary.workgroup_size == [0; 3] {
        let lanes = job.work().workgroup_size.into_iter().fold(1, u32::saturating_mul);
        job.cx.require(lanes != 0, "the shader leaves the workgroup's size to the launch, which gives none")?;
        if lanes > MAX_SUPPLIED_GROUP_LANES {
            return Err(job
                .cx
                .over_limit("lanes in a workgroup whose size the launch gives", MAX_SUPPLIED_GROUP_LANES));
        }
    }
    if job.work().is_indirect() {
        return record(job, DISPATCH_RECORD_BYTES);
    }
    if job.work().groups.iter().any(|&count| count > MAX_GROUPS) {
        return Err(job.cx.over_limit("workgroups in one dimension", MAX_GROUPS));
    }
    Ok(())
}

fn draw(job: &Job) -> Result {
    let (cx, work) = (job.cx, job.work());
    cx.require(work.topology <= topology::PATCH_LIST, "the topology is unknown")?;
    let is_tessellated = job.stage(Stage::TessControl).is_some();
    cx.require(
        is_tessellated == (work.topology == topology::PATCH_LIST),
        "patches go with tessellation, and only they",
    )?;
    if let Some(geometry) = job.geometry().filter(|_| !is_tessellated) {
        let fits = geometry.input_topology() == Some(as_list(work.topology));
        cx.require(fits, "the topology does not give the primitives that the geometry shader reads")?;
    }
    cx.require(matches!(work.samples, 0 | 1 | 2 | 4 | 8), "a pixel has 1, 2, 4 or 8 samples")?;
    cx.require(matches!(work.index_bytes, 0 | 2 | 4), "an index has 2 or 4 bytes")?;
    if work.is_indexed() {
        let is_placed = work.indices.address != 0 && is_aligned(work.indices.address, work.index_bytes);
        cx.require(is_placed, "the indices' address is zero, or not a multiple of their size")?;
        let needed = (u64::from(work.first) + u64::from(work.count)) * u64::from(work.index_bytes);
        if !work.is_indirect() && work.indices.bytes < needed {
            return Err(too_short(cx, "the index buffer is too short", needed));
        }
    }
    if work.is_indirect() {
        record(job, if work.is_indexed() { INDEXED_DRAW_RECORD_BYTES } else { DRAW_RECORD_BYTES })?;
    }
    Ok(())
}

/// The list of the primitives that a topology makes.
fn as_list(topology: u32) -> u32 {
    use topology::*;
    match topology {
        LINE_STRIP => LINE_LIST,
        TRIANGLE_STRIP | TRIANGLE_FAN => TRIANGLE_LIST,
        LINE_STRIP_WITH_ADJACENCY => LINE_LIST_WITH_ADJACENCY,
        TRIANGLE_STRIP_WITH_ADJACENCY => TRIANGLE_LIST_WITH_ADJACENCY,
        list => list,
    }
}

fn record(job: &Job, bytes: u64) -> Result {
    let indirect = job.work().indirect;
    if indirect.bytes < bytes {
        return Err(too_short(job.cx, "the indirect buffer is too short", bytes));
    }
    job.cx.require(is_aligned(indirect.address, 4), "the indirect buffer is not aligned to a word")
}

fn is_aligned(address: u64, power_of_two: u32) -> bool {
    address as u32 & power_of_two.wrapping_sub(1) == 0
}

fn too_short(cx: &Context, cause: &'static str, needed: u64) -> crate::arena::Failed {
    cx.fail_on(ErrorCode::InvalidRequest, cause, Subject::Needed, needed.try_into().unwrap_or(u32::MAX))
}
