//! What the hardware tells the tessellation stages, and the memory that they have.

use crate::api::slot;
use crate::ir::{MergedControl, Preloaded, Tessellator};

/// The SGPRs that the hardware fills for a merged program, before the user data.
pub mod control_sgpr {
    pub const OFFCHIP_OFFSET: u32 = 2;
    pub const LANE_COUNTS: u32 = 3;
    pub const FACTOR_OFFSET: u32 = 4;
    pub const SCRATCH_OFFSET: u32 = 5;
    pub const FIRST_USER: u32 = 8;
}

pub mod control_vgpr {
    pub const PATCH_ID: u32 = 0;
    pub const PATCH_AND_INVOCATION: u32 = 1;
    pub const VERTEX_ID: u32 = 2;
    pub const VERTEX_IN_GROUP: u32 = 3;
    pub const INSTANCE_ID: u32 = 5;
}

/// Counted from the end of the user data. The one before it is for stream-out, and always there.
pub const EVALUATION_OFFCHIP_OFFSET: u32 = 1;

pub mod evaluation_vgpr {
    pub const U: u32 = 0;
    pub const V: u32 = 1;
    pub const PATCH_IN_GROUP: u32 = 2;
    pub const PATCH_ID: u32 = 3;
}

const OUTER: u32 = slot::TESS_LEVEL_OUTER * 4;
const INNER: u32 = slot::TESS_LEVEL_INNER * 4;

pub const TESSELLATOR: Tessellator = Tessellator {
    control_patch: Preloaded::of_lane(control_vgpr::PATCH_AND_INVOCATION).field(0, 8),
    evaluation_patch: Preloaded::of_lane(evaluation_vgpr::PATCH_IN_GROUP),
    coordinates: [Preloaded::of_lane(evaluation_vgpr::U), Preloaded::of_lane(evaluation_vgpr::V)],
    factors: [
        &[OUTER, OUTER + 1, OUTER + 2, INNER],
        &[OUTER, OUTER + 1, OUTER + 2, OUTER + 3, INNER, INNER + 1],
        &[OUTER + 1, OUTER],
    ],
    merged: Some(MERGED_CONTROL),
};

pub const MERGED_CONTROL: MergedControl = MergedControl {
    vertex_lanes: Preloaded::of_wave(control_sgpr::LANE_COUNTS).field(0, 8),
    control_lanes: Preloaded::of_wave(control_sgpr::LANE_COUNTS).field(8, 8),
    vertex_in_group: Preloaded::of_lane(control_vgpr::VERTEX_IN_GROUP),
    invocation: Preloaded::of_lane(control_vgpr::PATCH_AND_INVOCATION).field(8, 5),
    control_ring_offset: Preloaded::of_wave(control_sgpr::OFFCHIP_OFFSET),
    factor_offset: Preloaded::of_wave(control_sgpr::FACTOR_OFFSET),
    evaluation_ring_offset: Preloaded::of_wave(EVALUATION_OFFCHIP_OFFSET),
    max_patches: 64,
    max_group_lanes: 256,
    ring_group_bytes: 32 << 10,
    // Half of what a group may have, so that two are resident together.
    preferred_shared_bytes: 32 << 10,
};
