//! What lies where in the workspace. All but the last part follow from the stages alone, so they stay in place for a
//! launch that omits its pipeline.

use super::indirect;
use crate::api::{Range, ResourceKind, SupplyPlace, Target, Uploaded, Work};
use crate::arena::Fixed;
use crate::back::nv50::chip::WARP_LANES;
use crate::back::nv50::descriptors::BUFFER_GRAIN;
use crate::back::nv50::feedback;

/// The hardware has a place for 32 warps on each multiprocessor: eight clusters of two on the G80, and four of three on
/// the GT215.
const G80_WARPS: u64 = 32 * 8 * 2;
const GT215_WARPS: u64 = 32 * 4 * 3;
/// A fence reads from each of eight memory partitions.
const FENCE_BYTES: u64 = 2048;

pub struct Workspace {
    pub stack: u64,
    pub local: u64,
    pub fence: Range,
    /// The `c0[]` of each stage.
    pub constants: Fixed<Range, 3>,
    /// For transform feedback: the offsets at which a draw resumes, and the reports of where it stopped.
    pub stream_offsets: Range,
    pub stream_reports: u64,
    pub semaphore: u64,
    /// Where an indirect launch's commands are made.
    pub commands: Range,
    pub bytes: u64,
}

impl Workspace {
    pub fn new(stages: &[Uploaded], work: &Work) -> Self {
        let results = || stages.iter().map(|stage| stage.result);
        let is_g80 = results().any(|result| result.summary.target == Target::Nv50);
        let warps = if is_g80 { G80_WARPS } else { GT215_WARPS };
        let has_fence = results().any(|it| it.resources.iter().any(|it| it.binding.kind == ResourceKind::FenceBuffer));
        let (stack, local) = results().fold((0, 0), |(stack, local), result| {
            (result.summary.stack_bytes.max(stack), result.summary.scratch_stride.max(local))
        });

        let mut used = 0;
        let mut take = |bytes: u64| {
            let bytes = bytes.next_multiple_of(BUFFER_GRAIN.into());
            used += bytes;
            Range { address: work.workspace.address.wrapping_add(used - bytes), bytes }
        };
        let stack = take(warps * u64::from(stack)).address;
        let local = take(warps * u64::from(WARP_LANES) * u64::from(local)).address;
        let fence = take(if has_fence { FENCE_BYTES } else { 0 });
        let constants = Fixed([0, 1, 2].map(|index| take(stages.get(index).map_or(0, constant_bytes))));
        let has_counters = !is_g80 && results().any(|result| feedback::table_of(result).is_some());
        let [stream_offsets, reports] = [(); 2].map(|()| take(if has_counters { BUFFER_GRAIN.into() } else { 0 }));
        let semaphore = take(if work.is_indirect() || work.is_indexed() || has_counters { 4 } else { 0 }).address;
        let commands = take(if work.is_indirect() { 4 * u64::from(indirect::command_words(stages, work)) } else { 0 });
        Self {
            stack,
            local,
            fence,
            constants,
            stream_offsets,
            stream_reports: reports.address,
            semaphore,
            commands,
            bytes: used,
        }
    }
}

fn constant_bytes(stage: &Uploaded) -> u64 {
    let supplies = stage.result.supplies.iter().filter(|supply| supply.place == SupplyPlace::Constant);
    4 * supplies.map(|supply| u64::from(supply.offset) + u64::from(supply.words)).max().unwrap_or(0)
}
