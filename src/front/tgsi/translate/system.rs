//! System values. One that is a single number fills all four components.

use super::{Channels, Translator, linkage};
use crate::api::{ResourceKind, Stage, SupplyKind, slot, state_flag};
use crate::arena::Fixed;
use crate::front::outputs;
use crate::front::tgsi::shader::Semantic;
use crate::ir::{Inst, IoAddress, Op, SystemValue, Value};

/// Two floats.
const SAMPLE_POSITION_BYTES: u32 = 8;

impl Translator<'_, '_, '_> {
    #[inline(never)]
    pub(super) fn system_value(&mut self, semantic: Semantic, component: u32) -> Value {
        use Semantic::*;
        let b = &mut *self.b;
        match (semantic, component) {
            (VERTEXID, _) => b.system(SystemValue::VertexIndex, 0),
            (VERTEXID_NOBASE, _) => {
                let (index, base) = (b.system(SystemValue::VertexIndex, 0), b.supplied(SupplyKind::BaseVertex, 0));
                b.isub(index, base)
            }
            (BASEVERTEX, _) => b.supplied(SupplyKind::BaseVertex, 0),
            (INSTANCEID, _) => b.system(SystemValue::InstanceId, 0),
            (BASEINSTANCE, _) => b.supplied(SupplyKind::BaseInstance, 0),
            (DRAWID, _) => b.supplied(SupplyKind::DrawIndex, 0),

            (PRIM_ID, _) if b.interface.stage == Stage::Fragment => self.flat_scalar(slot::PRIMITIVE_ID),
            (PRIM_ID, _) => b.system(SystemValue::PrimitiveId, 0),
            (INVOCATIONID, _) => b.system(SystemValue::InvocationId, 0),
            (VERTICESIN, _) => b.system(SystemValue::PatchVertices, 0),
            (TESSCOORD, 0..3) => b.system(SystemValue::TessCoord, component),
            (TESSOUTER, _) => self.tessellation_level(slot::TESS_LEVEL_OUTER * 4 + component),
            (TESSINNER, _) => self.tessellation_level(slot::TESS_LEVEL_INNER * 4 + component),

            (POSITION, _) => self.fragment_position(component),
            (FACE, _) => self.face(component, u32::MAX, 0, 1),
            (PCOORD, _) => self.point_coordinate(component),
            (SAMPLEID, _) => b.system(SystemValue::SampleId, 0),
            (SAMPLEMASK, 0) => b.system(SystemValue::SampleMaskIn, 0),
            (SAMPLEPOS, 0..2) => {
                let sample = b.system(SystemValue::SampleId, 0);
                self.sample_position(sample, component)
            }
            (HELPER_INVOCATION, _) => self.mask_of(self.began_as_helper),

            (THREAD_ID, 0..3) => b.system(SystemValue::LocalId, component),
            (BLOCK_ID, 0..3) => b.system(SystemValue::GroupId, component),
            (GRID_SIZE, 0..3) => b.supplied(SupplyKind::GroupCount, component),
            (BLOCK_SIZE, 0..3) => b.workgroup_size(component),

            (SUBGROUP_INVOCATION, _) => b.system(SystemValue::LaneId, 0),
            (SUBGROUP_SIZE, _) => b.word(b.wave_size()),
            (SUBGROUP_EQ_MASK | SUBGROUP_GE_MASK | SUBGROUP_GT_MASK | SUBGROUP_LE_MASK | SUBGROUP_LT_MASK, _) => {
                self.lane_mask(semantic, component)
            }
            _ => b.word(0),
        }
    }

    fn tessellation_level(&mut self, address: u32) -> Value {
        let load = Inst::new(Op::LoadPatchInput, []).with_slot_count(1).with_io(IoAddress::unpack(address));
        if linkage::exists(address) { outputs::patch_input(self.b, self.state, load) } else { self.b.word(0) }
    }

    fn fragment_position(&mut self, component: u32) -> Value {
        let (b, properties) = (&mut *self.b, &self.shader.properties);
        let mut value = b.system(SystemValue::FragCoord, component);
        if component == 1 && properties.lower_left_origin != self.state.has(state_flag::BOTTOM_UP_FRAMEBUFFER) {
            let height = b.supplied(SupplyKind::FramebufferHeight, 0);
            value = b.fsub(height, value);
        }
        if component < 2 && properties.integer_pixel_center { b.with_float(Op::FAdd, value, -0.5) } else { value }
    }

    /// `(front or back, 0, 0, one)`: floats as an input, integers as a system value.
    pub(super) fn face(&mut self, component: u32, front: u32, back: u32, one: u32) -> Value {
        if component != 0 {
            return self.b.word(if component == 3 { one } else { 0 });
        }
        let is_front = self.b.system(SystemValue::FrontFacing, 0);
        self.b.select_words(is_front, front, back)
    }

    pub(super) fn sample_position(&mut self, sample: Value, axis: u32) -> Value {
        if self.state.samples <= 1 {
            return self.b.float(0.5);
        }
        let buffer = self.b.resource(ResourceKind::SamplePositions, 0, 0, 1);
        self.b.declare_bytes(buffer, self.state.samples * SAMPLE_POSITION_BYTES);
        let sample = self.b.clamp_index(sample, self.state.samples.min(u32::BITS));
        let address = self.b.with_word(Op::Shl, sample, SAMPLE_POSITION_BYTES.ilog2());
        self.b.emit(Inst::new(Op::LoadUniform, [address]).with_resource(buffer).with_offset(axis * 4))
    }

    /// CLOCK: the subgroup's, in x and y.
    #[inline(never)]
    pub(super) fn clock(&mut self) -> Channels {
        let (now, zero) = (self.b.clock(false), self.b.word(0));
        let [low, high] = self.b.unpack(now);
        Fixed([low, high, zero, zero])
    }
}
