//! What a lane starts with and what it leaves: attributes, varyings, system values and results.

use super::super::chip::{Features, WARP_LANES};
use super::super::isa::{Op, interpolation, quad};
use super::super::operand::*;
use super::super::survey::W;
use super::Selector;
use crate::api::{Stage, SupplyKind, slot};
use crate::arena::{Fixed, Result};
use crate::back::machine::{Constraints, Inst, Kind, Operand, Traits};
use crate::ir::{self, Interpolation, Sampling, SystemValue, Value};

/// Where the halves that describe a launch are in `s[]`, and the first parameter after them.
const BLOCK_SIZE: u32 = 2;
const GRID_SIZE: u32 = 8;
const BLOCK_ID: u32 = 12;
const GROUP_LAYER: u32 = 16;
/// In a geometry shader's `a[]`, after the pointers to six vertices.
const PRIMITIVE_ID: u32 = 0x18;
/// Where y and z are in the word that a compute lane starts with.
const THREAD_Y_SHIFT: u32 = 16;
const THREAD_Z_SHIFT: u32 = 26;

impl Selector<'_, '_> {
    /// Whatever goes unused here is dropped again.
    #[inline(never)]
    pub(super) fn enter(&mut self) {
        match self.stage() {
            Stage::Compute => {
                self.preloaded[0] = self.temp();
                self.out.function.push(Inst::new(Kind::Entry, 0, Traits::PURE), &[self.preloaded[0].fixed(0)], &[]);
                if self.survey.numbers_threads {
                    self.thread = self.thread_index();
                    self.clear_exchange();
                }
            }
            Stage::Fragment => {
                for (index, sampling) in [(0, 0), (1, interpolation::CENTROID)] {
                    let inverse = self.interpolate(self.survey.position_word(W), sampling);
                    self.preloaded[index] = self.pure(Op::Rcp, 0, &[inverse]);
                }
            }
            _ => {}
        }
    }

    /// A fragment's results are taken from its first registers. Gaps among them become zero.
    #[inline(never)]
    pub(super) fn exit(&mut self) {
        if self.stage() == Stage::Fragment {
            self.list.resize(self.survey.result_registers(), Operand::NONE);
        }
        for register in self.list.keys() {
            let source = if self.list[register].is_none() { ZERO } else { self.list[register] };
            self.list[register] = self.own_register(source).fixed(register as u16);
        }
        self.out.function.push(Op::Exit.inst(0, Traits::empty()), &[], &self.list);
    }

    pub(super) fn input(&mut self, inst: &ir::Inst) -> Operand {
        let address = inst.io().pack();
        match self.stage() {
            Stage::Vertex => place(Space::Attribute, self.survey.inputs.rank(address) * 4),
            _ => self.interpolate(self.survey.flat_word(address), interpolation::FLAT),
        }
    }

    pub(super) fn output(&mut self, inst: &ir::Inst) -> Result<Operand> {
        let (value, address) = (inst.exported(), inst.io().pack());
        if self.stage() == Stage::Fragment {
            if inst.io().slot == slot::SAMPLE_MASK {
                self.require(Features::SAMPLE_SHADING, "the G80 cannot export a sample mask")?;
            }
            self.list.resize(self.survey.result_registers(), Operand::NONE);
            if let Some(result) = self.list.get_mut(self.survey.result_register(address)) {
                *result = self.values[value];
            }
        } else if !self.is_exported_early(value, address) {
            self.export(value, address);
        }
        Ok(Operand::NONE)
    }

    /// A constant may stand inside a construct, and an image's note means something else.
    fn is_exported_early(&self, value: Value, address: u32) -> bool {
        let op = self.program[value].op;
        u32::from(self.survey.notes[value]) == address + 1 && op != ir::Op::Const && !op.is_image()
    }

    /// Writes a vertex output as soon as its value is known, which frees the register.
    #[inline]
    pub(super) fn export_early(&mut self) {
        if let Some(address) = u32::from(self.survey.notes[self.walk.at]).checked_sub(1)
            && self.is_exported_early(self.walk.at, address)
        {
            self.export(self.walk.at, address);
        }
    }

    fn export(&mut self, value: Value, address: u32) {
        let (source, output) = (self.values[value], place(Space::Output, self.survey.output_word(address) * 4));
        let producer =
            self.amendable(source).filter(|&position| position >= self.vertex_start && self.is_private(value));
        let position = producer.unwrap_or_else(|| {
            self.copy(source);
            self.out.function.insts.len().wrapping_sub(1)
        });
        let inst = &mut self.out.function.insts[position];
        inst.traits.remove(Traits::PURE);
        self.out.function.operands[inst.defs().start] = output;
    }

    fn interpolate(&mut self, word: u32, bits: u64) -> Operand {
        self.pure(Op::Interpolate, interpolation::word(word) | bits, &[])
    }

    /// The hardware interpolates value / w on the screen, so the multiplier is w.
    #[inline(never)]
    pub(super) fn varying(&mut self, inst: &ir::Inst) -> Result<Operand> {
        let Interpolation { sampling, linear } = inst.interpolation();
        let word = self.survey.interpolated_word(inst.io().pack());
        // Where the shader runs once a sample, that sample is the centroid.
        let is_centroid = matches!(sampling, Sampling::Centroid | Sampling::Sample);
        if sampling == Sampling::Offset {
            let value = self.interpolate_at(word, inst)?;
            if linear {
                return Ok(value);
            }
            let inverse = self.interpolate_at(self.survey.position_word(W), inst)?;
            let w = self.compute(Op::Rcp, 0, [inverse]);
            return Ok(self.compute(Op::FMul, 0, [value, w]));
        }
        let bits = if is_centroid { interpolation::CENTROID } else { 0 };
        if linear {
            return Ok(self.interpolate(word, bits));
        }
        let bits = bits | interpolation::word(word) | interpolation::MULTIPLIED;
        Ok(self.pure(Op::Interpolate, bits, &[self.preloaded[u32::from(is_centroid)]]))
    }

    /// What is linear on the screen can be moved along its derivatives exactly.
    fn interpolate_at(&mut self, word: u32, inst: &ir::Inst) -> Result<Operand> {
        let ([x, y, _], centre) = (self.operands(inst), self.interpolate(word, 0));
        let mut value = centre;
        for (direction, offset) in [(quad::ACROSS, x), (quad::DOWN, y)] {
            let slope = self.derivative(direction, centre)?;
            value = self.compute(Op::FMad, 0, [slope, offset, value]);
        }
        Ok(value)
    }

    pub(super) fn supplied(&mut self, inst: &ir::Inst) -> Operand {
        match inst.supplied() {
            (SupplyKind::GroupCount, axis @ (0 | 1)) => self.launch_value(GRID_SIZE + axis * 2),
            (SupplyKind::GroupSize, axis) => self.block_size(axis),
            (kind, index) => constant_at(0, self.out.constants.supplied(kind, index, 1)),
        }
    }

    fn launch_value(&mut self, offset: u32) -> Operand {
        self.pure(Op::Widen, 0, &[place(Space::Shared, offset).with(LOW_HALF)])
    }

    #[inline(never)]
    pub(super) fn system_value(&mut self, inst: &ir::Inst) -> Result<Operand> {
        use SystemValue::*;
        let (survey, (which, component)) = (self.survey, inst.system_value());
        Ok(match (which, self.stage()) {
            (VertexIndex, Stage::Vertex) => {
                let id = place(Space::Attribute, survey.inputs.len() * 4);
                if self.chip.features.contains(Features::VERTEX_ID_BASE) {
                    return Ok(id);
                }
                let base = constant_at(0, self.out.constants.supplied(SupplyKind::BaseVertex, 0, 1));
                self.compute(Op::IAdd, 0, [id, base])
            }
            (InstanceId, Stage::Vertex) => {
                place(Space::Attribute, (survey.inputs.len() + u32::from(survey.reads_vertex_id)) * 4)
            }
            (FragCoord, Stage::Fragment) => {
                let sampling = if self.shader.interface.is_per_sample { interpolation::CENTROID } else { 0 };
                self.interpolate(survey.position_word(component), sampling)
            }
            (FrontFacing, Stage::Fragment) => self.interpolate(interpolation::FACING, interpolation::FLAT),
            (PrimitiveId, Stage::Fragment) => {
                self.interpolate(survey.flat_word(slot::PRIMITIVE_ID * 4), interpolation::FLAT)
            }
            // Mesa has no `c[]` beside it.
            (PrimitiveId, stage) if stage.is_geometry() => self.copy(place(Space::Attribute, PRIMITIVE_ID)),
            (SampleId, Stage::Fragment) => {
                self.require_op(Op::ReadSampleId, "the G80 has no sample id")?;
                self.pure(Op::ReadSampleId, 0, &[])
            }
            (LocalId, Stage::Compute) => self.local_id(component),
            (GroupId, Stage::Compute) if component < 2 => self.launch_value(BLOCK_ID + component * 2),
            (GroupId, Stage::Compute) => place(Space::Shared, GROUP_LAYER),
            (WaveId, Stage::Compute) => self.shift(Op::ShiftRight, self.thread, WARP_LANES.ilog2()),
            (LaneId, stage) => {
                let id = if stage == Stage::Compute { self.thread } else { self.pure(Op::ReadPhysicalId, 0, &[]) };
                self.masked(id, WARP_LANES - 1)
            }
            (SampleMaskIn, _) => return Err(self.cx.unsupported("the chip cannot read a fragment's coverage")),
            _ => return Err(self.cx.unsupported("the chip lacks a system value in this stage")),
        })
    }

    /// The counter has 32 bits. As in Mesa they are the high word, so that differences are right when it wraps.
    pub(super) fn clock(&mut self) -> Operand {
        let ticks = self.temp();
        self.out.function.push(Op::ReadClock.inst(0, Traits::FENCE), &[ticks], &[]);
        self.several_results(Fixed([Operand::constant(0), ticks, Operand::NONE, Operand::NONE]))
    }

    pub(super) fn block_size(&mut self, axis: u32) -> Operand {
        let interface = &self.shader.interface;
        if interface.is_size_supplied {
            return self.launch_value(BLOCK_SIZE + axis * 2);
        }
        Operand::constant(interface.axis_length(axis))
    }

    fn thread_index(&mut self) -> Operand {
        let index = (0..3).rev().fold(Operand::constant(0), |outer, axis| match self.local_id(axis) {
            id if outer.bits().is_some() => id,
            id => {
                let size = self.block_size(axis);
                self.compute(Op::Mad24, 0, [outer, size, id])
            }
        });
        self.own_register(index)
    }

    /// The fields of the axes that have only one thread are zero, and need no masking.
    fn local_id(&mut self, axis: u32) -> Operand {
        let packed = self.preloaded[0].without(Constraints::TARGET);
        let is_single = |axis| self.shader.interface.axis_length(axis) == 1;
        let is_last = (axis + 1..3).all(is_single);
        match axis {
            _ if is_single(axis) => Operand::constant(0),
            0 if is_last => packed,
            0 => self.masked(packed, (1 << THREAD_Y_SHIFT) - 1),
            1 => {
                let upper = self.shift(Op::ShiftRight, packed, THREAD_Y_SHIFT);
                if is_last { upper } else { self.masked(upper, (1 << (THREAD_Z_SHIFT - THREAD_Y_SHIFT)) - 1) }
            }
            _ => self.shift(Op::ShiftRight, packed, THREAD_Z_SHIFT),
        }
    }
}
