//! What the lowering of tessellation must know of a chip.

use super::{Builder, Op, SystemValue, Value};

/// A control shader passes its outputs to the evaluation shader through one ring, and the levels through another.
#[derive(Clone, Copy, Debug)]
pub struct Tessellator {
    /// The patch's number in the rings, or in its group's part of them.
    pub control_patch: Preloaded,
    pub evaluation_patch: Preloaded,
    pub coordinates: [Preloaded; 2],
    /// For triangles, quads and isolines: a patch's words in the factor ring, as packed addresses of the levels or of
    /// the primitive's id.
    pub factors: [&'static [u32]; 3],
    /// Absent on a chip with a [`Chain`](super::Chain).
    pub merged: Option<MergedControl>,
}

/// A group of patches runs its vertex and control shaders as one program, which has shared memory. The rings are buffers.
#[derive(Clone, Copy, Debug)]
pub struct MergedControl {
    /// How many of the wave's lanes are vertices, and how many are control invocations.
    pub vertex_lanes: Preloaded,
    pub control_lanes: Preloaded,
    pub vertex_in_group: Preloaded,
    pub invocation: Preloaded,
    /// Where the group's part of each ring starts, in bytes.
    pub control_ring_offset: Preloaded,
    pub factor_offset: Preloaded,
    pub evaluation_ring_offset: Preloaded,
    pub max_patches: u32,
    pub max_group_lanes: u32,
    pub ring_group_bytes: u32,
    pub preferred_shared_bytes: u32,
}

/// A number that the hardware puts in a register, or in some of its bits, before a shader starts.
#[derive(Clone, Copy, Debug)]
pub struct Preloaded {
    file: SystemValue,
    register: u32,
    first_bit: u32,
    bits: u32,
}

impl Preloaded {
    pub const fn of_wave(register: u32) -> Self {
        Self { file: SystemValue::WaveRegister, register, first_bit: 0, bits: u32::BITS }
    }

    pub const fn of_lane(register: u32) -> Self {
        Self { file: SystemValue::LaneRegister, ..Self::of_wave(register) }
    }

    pub const fn field(self, first_bit: u32, bits: u32) -> Self {
        Self { first_bit, bits, ..self }
    }

    pub fn read(&self, b: &mut Builder) -> Value {
        let whole = b.system(self.file, self.register);
        let shifted = b.with_word(Op::UShr, whole, self.first_bit);
        b.with_word(Op::And, shifted, !u32::MAX.unbounded_shl(self.bits))
    }
}
