//! How the workspace is divided: a page for the fence of a draw, the two rings of tessellation, the ring of a geometry
//! shader, and scratch memory.

use super::super::state::registers::{SCRATCH_BLOCK_BYTES, WAVESIZE};
use super::super::tessellation::MERGED_CONTROL;
use crate::api::{Stage, Target, Uploaded, WORKSPACE_ALIGNMENT};

const FACTOR_BYTES_PER_ENGINE: u32 = 48 << 10;
const OFFCHIP_BLOCKS_PER_ENGINE: u32 = 128;
/// The invocations that a geometry shader's ring has room for: two waves for each of the 32 that may run.
const INVOCATIONS_PER_ENGINE: u32 = 2 * 32 * 64;
/// Twenty compute units, with 32 waves each.
const MOST_SCRATCH_WAVES_PER_ENGINE: u32 = 640;
/// The largest workgroup must fit.
const LEAST_SCRATCH_WAVES_PER_ENGINE: u32 = 32;
/// Beyond this, fewer waves run at once.
const USUAL_SCRATCH_BYTES_PER_ENGINE: u32 = 64 << 20;

/// Sizes are zero for what the stages do not need.
#[derive(Clone, Copy, Default)]
pub struct Workspace {
    address: u64,
    fence_bytes: u32,
    pub factor_bytes: u32,
    pub offchip_blocks: u32,
    pub geometry_bytes: u32,
    pub scratch_waves: u32,
    /// For each wave.
    pub scratch_blocks: u32,
}

impl Workspace {
    pub fn new(stages: &[Uploaded], address: u64) -> Self {
        let mut it = Self { address, ..Self::default() };
        for summary in stages.iter().map(|stage| &stage.result.summary) {
            let engines = if summary.target == Target::Gfx1010 { 2 } else { 4 };
            if summary.stage != Stage::Compute {
                it.fence_bytes = WORKSPACE_ALIGNMENT;
            }
            if summary.stage == Stage::TessControl {
                it.factor_bytes = engines * FACTOR_BYTES_PER_ENGINE;
                it.offchip_blocks = engines * OFFCHIP_BLOCKS_PER_ENGINE;
            }
            if summary.stage.is_geometry() {
                let invocation_bytes = summary.emitted_vertices.saturating_mul(summary.emitted_vertex_bytes);
                it.geometry_bytes = invocation_bytes.saturating_mul(engines * INVOCATIONS_PER_ENGINE);
            }
            let blocks = summary.scratch_stride.saturating_mul(summary.wave_size).div_ceil(SCRATCH_BLOCK_BYTES);
            if blocks > it.scratch_blocks {
                let waves = USUAL_SCRATCH_BYTES_PER_ENGINE / SCRATCH_BLOCK_BYTES / blocks;
                it.scratch_waves = engines * waves.clamp(LEAST_SCRATCH_WAVES_PER_ENGINE, MOST_SCRATCH_WAVES_PER_ENGINE);
                it.scratch_blocks = blocks.min(WAVESIZE.largest());
            }
        }
        it
    }

    pub fn fence(&self) -> u64 {
        self.address
    }

    pub fn factor_ring(&self) -> u64 {
        self.address.wrapping_add(self.fence_bytes.into())
    }

    pub fn offchip_ring(&self) -> u64 {
        self.factor_ring().wrapping_add(self.factor_bytes.into())
    }

    pub fn offchip_bytes(&self) -> u32 {
        self.offchip_blocks * MERGED_CONTROL.ring_group_bytes
    }

    pub fn scratch(&self) -> u64 {
        self.geometry_ring().wrapping_add(self.geometry_bytes.into())
    }

    pub fn geometry_ring(&self) -> u64 {
        self.offchip_ring().wrapping_add(self.offchip_bytes().into())
    }

    pub fn end(&self) -> u64 {
        self.scratch()
            .wrapping_add(u64::from(self.scratch_waves * self.scratch_blocks) * u64::from(SCRATCH_BLOCK_BYTES))
    }
}
