//! The built-in inputs that are not varyings: what the hardware tells a lane, and what follows from that.

use super::Translator;
use super::pointers::Pointer;
use crate::api::{ResourceKind, Stage, SupplyKind};
use crate::ir::{Inst, Op, SystemValue, Type, Value};
use spirv::BuiltIn;

impl Translator<'_, '_, '_> {
    /// Component `index` of the built-in that `pointer` is in. An error is recorded for the caller's next check.
    #[inline(never)]
    pub(super) fn built_in(&mut self, pointer: &Pointer, index: u32) -> Value {
        let value = BuiltIn::from_u32(pointer.object.into()).and_then(|which| match self.stage() {
            Stage::Compute => self.compute_built_in(which, index).or_else(|| self.common_built_in(which, index)),
            _ => self.graphics_built_in(which, index).or_else(|| self.common_built_in(which, index)),
        });
        match value {
            Some(value) if self.checked(value, self.types[pointer.ty].scalar).is_ok() => value,
            _ => {
                self.unsupported_built_in(pointer.object);
                self.b.constant(Type::Word, 0)
            }
        }
    }

    fn graphics_built_in(&mut self, which: BuiltIn, index: u32) -> Option<Value> {
        use {BuiltIn as B, Stage::*};
        let (stage, b) = (self.stage(), &mut *self.b);
        Some(match (stage, which, index) {
            (Vertex, B::VertexIndex, 0) => b.system(SystemValue::VertexIndex, 0),
            (Vertex, B::InstanceIndex, 0) => {
                let (instance, base) = (b.system(SystemValue::InstanceId, 0), b.supplied(SupplyKind::BaseInstance, 0));
                b.iadd(instance, base)
            }
            (Vertex, B::BaseVertex, 0) => b.supplied(SupplyKind::BaseVertex, 0),
            (Vertex, B::BaseInstance, 0) => b.supplied(SupplyKind::BaseInstance, 0),
            (Vertex, B::DrawIndex, 0) => b.supplied(SupplyKind::DrawIndex, 0),
            (TessControl | Geometry, B::InvocationId, 0) => b.system(SystemValue::InvocationId, 0),
            (TessControl | TessEvaluation | Geometry, B::PrimitiveId, 0) => b.system(SystemValue::PrimitiveId, 0),
            (TessControl | TessEvaluation, B::PatchVertices, 0) => b.system(SystemValue::PatchVertices, 0),
            (TessEvaluation, B::TessCoord, ..3) => b.system(SystemValue::TessCoord, index),
            (Fragment, B::FragCoord, ..4) => b.system(SystemValue::FragCoord, index),
            (Fragment, B::FrontFacing, 0) => b.system(SystemValue::FrontFacing, 0),
            (Fragment, B::HelperInvocation, 0) => b.emit(Inst::new(Op::IsHelper, [])),
            (Fragment, B::SampleId, 0) => b.system(SystemValue::SampleId, 0),
            (Fragment, B::SampleMask, 0) => b.system(SystemValue::SampleMaskIn, 0),
            (Fragment, B::SamplePosition, ..2) => {
                let sample = b.system(SystemValue::SampleId, 0);
                self.sample_position(sample, index)
            }
            (_, B::ViewIndex, 0) => b.supplied(SupplyKind::ViewIndex, 0),
            _ => return None,
        })
    }

    /// Coordinate `axis` of a sample within its pixel.
    pub(super) fn sample_position(&mut self, sample: Value, axis: u32) -> Value {
        let b = &mut *self.b;
        if self.state.samples <= 1 {
            return b.float(0.5);
        }
        let positions = b.resource(ResourceKind::SamplePositions, 0, 0, 1);
        b.declare_bytes(positions, self.state.samples * 8);
        let sample = b.clamp_index(sample, self.state.samples.min(u32::BITS));
        let address = b.with_word(Op::IMul, sample, 8);
        b.emit(Inst::new(Op::LoadUniform, [address]).with_resource(positions).with_offset(axis * 4))
    }

    fn compute_built_in(&mut self, which: BuiltIn, index: u32) -> Option<Value> {
        let [width, height, depth] = self.b.interface.workgroup_size;
        let size = *self.b.interface.workgroup_size.get(index as usize)?;
        Some(match (which, index) {
            (BuiltIn::NumWorkgroups, _) => self.b.supplied(SupplyKind::GroupCount, index),
            (BuiltIn::WorkgroupSize, _) => self.b.word(size),
            (BuiltIn::WorkgroupId, _) => self.b.system(SystemValue::GroupId, index),
            (BuiltIn::LocalInvocationId, _) => self.local_id(index, size),
            (BuiltIn::GlobalInvocationId, _) => {
                let (group, local) = (self.b.system(SystemValue::GroupId, index), self.local_id(index, size));
                self.scale_and_add(group, size, local)
            }
            (BuiltIn::LocalInvocationIndex, 0) => {
                let (x, y, z) = (self.local_id(0, width), self.local_id(1, height), self.local_id(2, depth));
                let row = self.scale_and_add(z, height, y);
                self.scale_and_add(row, width, x)
            }
            (BuiltIn::SubgroupId, 0) => self.b.system(SystemValue::WaveId, 0),
            (BuiltIn::NumSubgroups, 0) => {
                let wave_size = self.b.capabilities.wave_size;
                self.b.word((width * height * depth - 1).checked_div(wave_size)? + 1)
            }
            _ => return None,
        })
    }

    fn local_id(&mut self, axis: u32, size: u32) -> Value {
        if size == 1 { self.b.word(0) } else { self.b.local_id(axis) }
    }

    fn scale_and_add(&mut self, value: Value, scale: u32, addend: Value) -> Value {
        let scaled = self.b.with_word(Op::IMul, value, scale);
        self.b.iadd(scaled, addend)
    }

    fn common_built_in(&mut self, which: BuiltIn, index: u32) -> Option<Value> {
        let wave_size = self.b.capabilities.wave_size;
        Some(match (which, index) {
            (BuiltIn::DeviceIndex, 0) => self.b.word(0),
            (BuiltIn::SubgroupSize, 0) if wave_size != 0 => self.b.word(wave_size),
            (BuiltIn::SubgroupLocalInvocationId, 0) => self.b.system(SystemValue::LaneId, 0),
            (_, ..4) if wave_size != 0 => return self.lane_mask(which, index),
            _ => return None,
        })
    }
}
