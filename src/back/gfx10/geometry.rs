//! What the hardware tells a geometry shader, and how many primitives make a group.
//!
//! The shader runs with the stage before it as one program, always in wave64. It stores each vertex in a ring and sends a
//! message. Once a wave is done, the hardware starts a copy shader in the VS stage for each vertex that it emitted.

use super::tessellation::{MERGED_CONTROL, TESSELLATOR, evaluation_vgpr};
use crate::api::Grants;
use crate::ir::{Geometry, Interface, MergedControl, MergedGeometry, Preloaded, Tessellator};

/// The SGPRs that the hardware fills. The scratch offset and the user data are where a control shader has them.
pub mod sgpr {
    pub const RING_OFFSET: u32 = 2;
    /// A byte each: the lanes of both stages, the id that the wave's messages carry, and its number in the group.
    pub const WAVE_INFO: u32 = 3;
    pub const OFFCHIP_OFFSET: u32 = 4;
}

/// The offset and the width of that id.
pub const MESSAGE_ID_BITS: (u32, u32) = (16, 8);

pub mod vgpr {
    /// Each has the numbers of two of the primitive's vertices.
    pub const VERTEX_PAIRS: [u32; 3] = [0, 1, 4];
    pub const PRIMITIVE_ID: u32 = 2;
    pub const INVOCATION: u32 = 3;
    /// The earlier stage's four follow, as it would have them alone.
    pub const FIRST_EARLIER: u32 = 5;
}

/// The operands of `s_sendmsg`. The first two take a stream.
pub mod message {
    pub const STREAM_SHIFT: u32 = 8;
    pub const CUT: u32 = 0x12;
    pub const EMIT: u32 = 0x22;
    pub const DONE: u32 = 0x03;
}

/// In an invocation's words: where streams 1 to 3 start in the ring, and where the last ends. A wave's part of the ring
/// has all its lanes' stream 0, then their stream 1, and so on.
pub const STREAM_ENDS: [u32; 4] = [0x28a60, 0x28a64, 0x28a68, VGT_GSVS_RING_ITEMSIZE];
const VGT_GSVS_RING_ITEMSIZE: u32 = 0x28ab0;

/// The ring interleaves the words of so many lanes.
pub const INTERLEAVED_LANES: u32 = 16;

const fn vertex(index: usize) -> Preloaded {
    Preloaded::of_lane(vgpr::VERTEX_PAIRS[index / 2]).field(index as u32 % 2 * 16, 16)
}

const fn earlier(register: u32) -> Preloaded {
    Preloaded::of_lane(vgpr::FIRST_EARLIER + register)
}

pub const MERGED_GEOMETRY: MergedGeometry = MergedGeometry {
    wave_size: 64,
    vertex_lanes: Preloaded::of_wave(sgpr::WAVE_INFO).field(0, 8),
    invocation_lanes: Preloaded::of_wave(sgpr::WAVE_INFO).field(8, 8),
    wave_in_group: Preloaded::of_wave(sgpr::WAVE_INFO).field(24, 4),
    vertices: [vertex(0), vertex(1), vertex(2), vertex(3), vertex(4), vertex(5)],
    primitive_id: Preloaded::of_lane(vgpr::PRIMITIVE_ID),
    invocation: Preloaded::of_lane(vgpr::INVOCATION).field(0, 5),
    tessellator: &Tessellator {
        evaluation_patch: earlier(evaluation_vgpr::PATCH_IN_GROUP),
        merged: Some(MergedControl {
            evaluation_ring_offset: Preloaded::of_wave(sgpr::OFFCHIP_OFFSET),
            ..MERGED_CONTROL
        }),
        coordinates: [earlier(evaluation_vgpr::U), earlier(evaluation_vgpr::V)],
        ..TESSELLATOR
    },
    // They are the stride of a descriptor.
    max_emitted_words: super::state::descriptor::STRIDE.largest() / 4,
};

const USUAL_PRIMITIVES: u32 = 64;
const MAX_VERTICES: u32 = 255;
/// With adjacency or several invocations.
const MAX_INVOCATIONS: u32 = 127;

/// The most that one group has.
#[derive(Clone, Copy)]
pub struct Group {
    pub primitives: u32,
    pub vertices: u32,
}

impl Group {
    pub fn new(geometry: &Geometry, grants: &Grants) -> Self {
        let (corners, preferred) = (u32::from(geometry.input_vertices), MERGED_CONTROL.preferred_shared_bytes);
        // Most adjacent vertices belong to another primitive of the group.
        let own_vertices = if corners > 3 { corners / 2 } else { corners };
        let room = if grants.shared_bytes == 0 { preferred } else { grants.shared_bytes.min(preferred) };
        let stride = u32::from(geometry.input_stride);
        let demands = [(MAX_INVOCATIONS, geometry.invocations()), (room, stride * own_vertices)];
        let fitting = demands.iter().filter_map(|&(room, each)| room.checked_div(each));
        let primitives = fitting.fold(USUAL_PRIMITIVES, u32::min).max(1);
        Self { primitives, vertices: if stride == 0 { MAX_VERTICES } else { (primitives * own_vertices).max(corners) } }
    }
}

#[inline(never)]
pub fn size_group(interface: &mut Interface, grants: &Grants) {
    let (group, geometry) = (Group::new(&interface.geometry, grants), interface.geometry);
    interface.workgroup_size = [group.vertices.max(group.primitives * geometry.invocations()), 1, 1];
    interface.shared_bytes = group.vertices * u32::from(geometry.input_stride);
}
