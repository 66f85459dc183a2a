//! System values, inputs and outputs. An output is kept in a variable until the shader ends.

use super::Translator;
use crate::api::builder::{Interpolation as Mode, SystemValue as Public};
use crate::api::{Stage, SupplyKind, slot};
use crate::arena::{Context, Fixed, Result, Vec};
use crate::front::outputs::{Outputs, fragment_input};
use crate::ir::{
    Inst, Interface, Interpolation, IoAddress, Op, Sampling, SystemValue, Type, Value, Variable, VariableId,
};

const MAX_WORKGROUP_SIZE: u32 = 1024;

#[derive(Clone, Copy, Default)]
pub(super) struct Slot {
    input_mode: Option<Mode>,
    output: VariableId,
    output_width: u8,
}

pub(super) fn slots<'a>(cx: &'a Context<'a>) -> Vec<'a, Slot> {
    Vec::filled(cx, slot::COUNT, Slot::default())
}

/// The components that a stage can read from a slot.
fn input_width(stage: Stage, number: u32) -> u32 {
    match (stage, number) {
        (Stage::Vertex, ..slot::ATTRIBUTE_COUNT) => 4,
        (Stage::Fragment, ..slot::BACK_COLOR | slot::FOG | slot::CLIP_DISTANCE..slot::POSITION) => 4,
        (Stage::Fragment, slot::POINT_COORD) => 2,
        (Stage::Fragment, slot::PRIMITIVE_ID | slot::LAYER | slot::VIEWPORT) => 1,
        _ => 0,
    }
}

/// The components that a stage can write to a slot.
fn output_width(stage: Stage, number: u32) -> u32 {
    match (stage, number) {
        (Stage::Vertex, ..=slot::FOG | slot::CLIP_DISTANCE..=slot::POSITION) => 4,
        (Stage::Vertex, slot::LAYER | slot::VIEWPORT | slot::POINT_SIZE) => 1,
        (Stage::Fragment, slot::COLOR_TARGET..slot::DEPTH) => 4,
        (Stage::Fragment, slot::DEPTH..slot::COUNT) => 1,
        _ => 0,
    }
}

/// What a result calls a slot: its location, as in SPIR-V.
fn name(number: u32) -> u8 {
    match number {
        ..=slot::FOG => number as u8,
        slot::COLOR_TARGET..slot::DEPTH => (number - slot::COLOR_TARGET) as u8,
        _ => Interface::UNNAMED,
    }
}

impl Translator<'_, '_, '_> {
    pub(super) fn workgroup_size(&mut self) -> Result {
        self.require_stage(Stage::Compute)?;
        self.require(!self.workgroup_is_fixed, "the workgroup's size is set twice, or after a system value")?;
        let [x, y, z, _] = self.call.operands;
        let lanes = x.saturating_mul(y).saturating_mul(z);
        self.require(lanes != 0, "the workgroup is empty")?;
        self.limit(lanes, MAX_WORKGROUP_SIZE, "the workgroup is too large")?;
        (self.b.interface.workgroup_size, self.workgroup_is_fixed) = ([x, y, z], true);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn system(&mut self) -> Result {
        use Public::*;
        const ALL: [Public; 11] = [
            GlobalId,
            LocalId,
            GroupId,
            GroupCount,
            VertexIndex,
            InstanceIndex,
            FragCoord,
            FrontFacing,
            SampleId,
            LaneId,
            SubgroupSize,
        ];
        let which = *ALL.get(self.call.variant() as usize).ok_or_else(|| self.cx.invalid("an unknown system value"))?;
        let (stage, width) = match which {
            GlobalId | LocalId | GroupId | GroupCount => (Stage::Compute, 3),
            VertexIndex | InstanceIndex => (Stage::Vertex, 1),
            FragCoord => (Stage::Fragment, 4),
            FrontFacing | SampleId => (Stage::Fragment, 1),
            LaneId | SubgroupSize => (self.b.interface.stage, 1),
        };
        self.require_stage(stage)?;
        self.workgroup_is_fixed = true;
        self.b.interface.is_per_sample |= which == SampleId;
        for axis in 0..width {
            let value = self.system_component(which, axis);
            self.give(value);
        }
        Ok(())
    }

    fn system_component(&mut self, which: Public, axis: u32) -> Value {
        let b = &mut *self.b;
        match which {
            Public::GlobalId | Public::LocalId => {
                let size = Fixed(b.interface.workgroup_size)[axis];
                let local = if size == 1 { b.word(0) } else { b.system(SystemValue::LocalId, axis) };
                if which == Public::LocalId {
                    return local;
                }
                let group = b.system(SystemValue::GroupId, axis);
                let first = b.with_word(Op::IMul, group, size);
                b.iadd(first, local)
            }
            Public::GroupId => b.system(SystemValue::GroupId, axis),
            Public::GroupCount => b.supplied(SupplyKind::GroupCount, axis),
            Public::VertexIndex => b.system(SystemValue::VertexIndex, 0),
            Public::InstanceIndex => {
                let (instance, base) = (b.system(SystemValue::InstanceId, 0), b.supplied(SupplyKind::BaseInstance, 0));
                b.iadd(instance, base)
            }
            Public::FragCoord => b.system(SystemValue::FragCoord, axis),
            Public::FrontFacing => b.system(SystemValue::FrontFacing, 0),
            Public::SampleId => b.system(SystemValue::SampleId, 0),
            Public::LaneId => b.system(SystemValue::LaneId, 0),
            Public::SubgroupSize => b.word(b.wave_size()),
        }
    }

    #[inline(never)]
    pub(super) fn input(&mut self) -> Result {
        let (stage, slot, width) = (self.b.interface.stage, self.number(0), self.number(1));
        self.require((1..=input_width(stage, slot)).contains(&width), "the stage has no such input, or not so wide")?;
        let mode = [Mode::Smooth, Mode::Flat, Mode::Linear, Mode::Centroid].get(self.call.variant() as usize).copied();
        self.require(mode.is_some(), "an unknown interpolation")?;
        if stage == Stage::Fragment {
            let earlier = core::mem::replace(&mut self.slots[slot].input_mode, mode);
            self.require(earlier.is_none() || earlier == mode, "an input is interpolated in two ways")?;
            let is_integer = matches!(slot, slot::PRIMITIVE_ID | slot::LAYER | slot::VIEWPORT);
            self.require(!is_integer || mode == Some(Mode::Flat), "an input that is an integer is not flat")?;
        }
        self.b.interface.input_names[slot] = name(slot);
        let sampling = if mode == Some(Mode::Centroid) { Sampling::Centroid } else { Sampling::Center };
        let varies = Interpolation { sampling, linear: mode == Some(Mode::Linear) };
        let interpolation = (mode != Some(Mode::Flat)).then_some(varies);
        for at in (0..width).map(|component| IoAddress { slot, component }) {
            let value = match stage {
                Stage::Vertex => self.b.emit(Inst::new(Op::Input, []).with_io(at)),
                _ => fragment_input(self.b, self.state, at, interpolation, [Value::NONE; 2]),
            };
            self.give(value);
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn output(&mut self) -> Result {
        let (slot, width) = (self.number(1), self.values(0)?.width);
        let values = self.words(0, width)?;
        self.require(
            width <= output_width(self.b.interface.stage, slot),
            "the stage has no such output, or not so wide",
        )?;
        let entry = &mut self.slots[slot];
        if entry.output.is_none() {
            entry.output = self.b.variable(Variable { ty: Type::Word, width: 4, length: 1, source_id: 0 });
        }
        entry.output_width = entry.output_width.max(width as u8);
        for component in 0..width {
            self.b.store_variable(entry.output, component, Value::NONE, values[component]);
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn write_outputs(&mut self) -> Result {
        let mut outputs = Outputs::new(self.cx);
        for slot in self.slots.keys().filter(|&slot| self.slots[slot].output.is_some()) {
            let Slot { output, output_width, .. } = self.slots[slot];
            for component in 0..output_width.into() {
                outputs.set(IoAddress { slot, component }, self.b.load_variable(output, component, Value::NONE));
            }
            self.b.interface.output_names[slot] = name(slot);
            if let slot::CLIP_DISTANCE..slot::POSITION = slot {
                self.b.interface.clip_distances = (slot - slot::CLIP_DISTANCE) * 4 + u32::from(output_width);
            }
        }
        outputs.emit(self.b, self.state)
    }
}
