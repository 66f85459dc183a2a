//! What a thread starts with and what it leaves: preloads, attributes, varyings, system values and outputs.
//!
//! The entry defines a vector for each preload, each prefetch and each attribute, in that order, and `end` uses one for
//! each output. The launch state names whatever registers those get.
//!
//! Every varying is fetched in the first block and before any discard, so that all threads come by the `(ei)` that
//! frees their storage.

use super::super::isa::{self, Form, Type, memory, texture};
use super::super::locations::span;
use super::super::operand::*;
use super::super::stages::{self, header_words};
use super::super::survey::{Preload, preload_for};
use super::reuse::Derived;
use super::{Selector, Words, present};
use crate::api::{Stage, SupplyKind};
use crate::arena::{Fixed, Result};
use crate::back::machine::{Constraints, Inst, Kind, Operand, Temp, Traits};
use crate::back::select::Select;
use crate::ir::{self, ImageOperands, IoAddress, Op, OpSet, Sampling, SystemValue, Value};

/// x and y of a fragment's position come in this many steps to a pixel.
const SUBPIXELS: u32 = 16;

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn enter(&mut self) -> Result {
        if self.stage() == Stage::Compute && self.chip.generation == 4 {
            self.constants.skip(4);
        }
        for preload in self.survey.preloads() {
            self.preload(preload)?;
        }
        for index in 0..self.survey.prefetches.len() {
            self.prefetch(self.survey.prefetches.get(index).copied().unwrap_or_default());
        }
        let attributes = if self.stage() == Stage::Vertex { self.survey.inputs } else { Default::default() };
        for slot in attributes.slots() {
            let (temps, defs) = self.new_vector(WORD, attributes.of_slot(slot));
            self.list.extend_from_slice(present(&defs.0));
            self.words.resize(self.words.len().max(slot + 1), Words::default());
            self.words[slot] = temps;
        }
        self.function.push(Inst::new(Kind::Entry, 0, Traits::empty()), &self.list, &[]);
        self.list.clear();
        Ok(())
    }

    /// What the main program needs before its first instruction. It follows the preamble.
    #[inline(never)]
    pub(super) fn prepare_main(&mut self) -> Result {
        for index in self.survey.fetches.keys() {
            self.cx.spend(1)?;
            let at = self.survey.fetches[index];
            self.values[at] = self.fetch(&self.program[at])?;
        }
        let ops = self.shader.analysis.live_ops;
        if ops.contains(Op::IsHelper) {
            let is_uncovered = self.compute(isa::EQUALS, [self.preloaded(Preload::SampleMask, 0), ZERO]);
            self.helper = self.new_array(FULL_FILE, 1);
            self.store_element(self.helper, Operand::NONE, 0, is_uncovered);
        }
        let reads_lanes = ops.intersects(const { OpSet::of(&[Op::Shuffle, Op::ReadLane]) });
        if reads_lanes || ops.intersects(const { OpSet::of(&[Op::Ballot, Op::ReadFirst]) }) {
            self.broadcast = self.new_array(SHARED_FILE, self.mask_words());
        }
        // The thread that is to write it may not be active.
        if reads_lanes {
            self.post(ZERO);
        }
        self.outputs.resize(self.survey.outputs.len(), ZERO);
        Ok(())
    }

    fn preload(&mut self, preload: Preload) -> Result {
        use Preload::*;
        match preload {
            LinearCentroid if self.chip.generation == 4 => {
                return Err(self.cx.unsupported("the chip has no centroid interpolation without perspective"));
            }
            PerspectiveSample | LinearSample => self.require(5, "the chip has no interpolation at a sample")?,
            SampleId | SampleMask => self.require(4, "the chip has no sample id and no coverage input")?,
            _ => {}
        }
        let (class, mask) = match preload {
            LocalId if self.stage() != Stage::Compute => {
                return Err(self.cx.unsupported("the chip has no lane numbers or shuffles outside compute"));
            }
            PrimitiveId if self.stage() != Stage::TessEvaluation => {
                return Err(self.cx.unsupported("the chip lacks a system value"));
            }
            Header => (WORD, (1 << header_words(&self.shader.interface)) - 1),
            GroupId if self.chip.generation == 4 => return Ok(()),
            GroupId => (SHARED, 0b111),
            LocalId => (WORD, 0b111),
            Face | SampleId => (HALF, 0b1),
            SampleMask | VertexId | InstanceId | PrimitiveId | Patch => (WORD, 0b1),
            _ => (WORD, 0b11),
        };
        self.preloaded[preload as u32] = self.function.temps.len() as u8;
        let (_, mut defs) = self.new_vector(class, mask);
        if preload == Header || preload == PerspectivePixel && !self.survey.prefetches.is_empty() {
            defs[0] = defs[0].fixed(0);
        }
        self.list.extend_from_slice(present(&defs.0));
        Ok(())
    }

    fn preloaded(&self, preload: Preload, component: u32) -> Operand {
        Operand::of(Temp(u32::from(self.preloaded[preload as u32]).wrapping_add(component)))
    }

    fn prefetch(&mut self, at: Value) {
        const PLAIN_SAMPLE: u32 = 4 << 27;
        let (inst, mask) = (&self.program[at], u32::from(self.survey.results[at]) & 0xf);
        let (named, indices) = self.prefetched_descriptors(inst);
        let location = self.location(&self.program[self.listed(inst, ImageOperands::COORDINATE)]);
        // There is room for one for each prefetch.
        let _ = self.survey.prefetch_commands.push((location | named | mask << 22 | PLAIN_SAMPLE, indices));
        let (temps, defs) = self.new_vector(WORD, mask);
        for &def in present(&defs.0) {
            self.list.push(if def.is(UNWRITTEN) { def } else { def.with(PREFETCHED) });
        }
        self.values[at] = Operand::constant(self.words.push(temps));
    }

    fn location(&self, input: &ir::Inst) -> u32 {
        let IoAddress { slot, component } = input.io();
        u32::from(self.survey.locations[slot]) + component
    }

    /// A varying. For one at an offset: the place among the words of what it takes to move it there.
    fn fetch(&mut self, input: &ir::Inst) -> Result<Operand> {
        let (location, interpolation) = (self.location(input), input.interpolation());
        let (named, traits) = (Operand::constant(location), Traits::PURE | Traits::READS);
        let weights = if input.op == Op::Input { Preload::PerspectivePixel } else { Preload::weights(interpolation) };
        let (bits, uses) = match (input.op, self.chip.generation) {
            (Op::Input, 4 | 5) => {
                return Ok(self.issue(Form::FlatVarying, memory::LDLV | memory::loading(location, 1), traits, 1)[0]);
            }
            (Op::Input, 6) => (isa::FLAT_B, [named, named, Operand::NONE]),
            _ => (isa::BARY_F, [named, self.preloaded(weights, 0), self.preloaded(weights, 1).in_vector(1)]),
        };
        let value = self.function.temp(WORD);
        self.function.push(Form::Varying.inst(bits, traits), &[value], present(&uses));
        if input.op == Op::Input || interpolation.sampling != Sampling::Offset {
            return Ok(value);
        }
        // What is linear on the screen can be moved along its derivatives. With perspective that is value / w, and 1 / w.
        let divisor = if interpolation.linear { Operand::NONE } else { self.preloaded(Preload::PositionZw, 1) };
        let dividend = if interpolation.linear { value } else { self.compute(isa::MUL_F, [value, divisor]) };
        let first = self.words.len();
        for &linear in present(&[dividend, divisor]) {
            let slopes = [self.derivative(texture::DSX, linear)?, self.derivative(texture::DSY, linear)?];
            self.words.push(Fixed([linear, slopes[0], slopes[1], Operand::NONE]));
        }
        Ok(Operand::constant(first))
    }

    fn move_to_offset(&mut self, input: &ir::Inst) -> Operand {
        let ([x, y, _], first) = (self.operands(input), self.values[self.walk.at].value);
        let mut moved = |index: u32| {
            let [centre, across, down, _] = self.words[index].0;
            let beside = self.multiply_add(ir::Type::Word, [across, x, centre]);
            self.multiply_add(ir::Type::Word, [down, y, beside])
        };
        let dividend = moved(first);
        if input.interpolation().linear {
            return dividend;
        }
        let divisor = moved(first + 1);
        let w = self.compute(isa::RCP, [divisor]);
        self.compute(isa::MUL_F, [dividend, w])
    }

    #[inline(never)]
    pub(super) fn exit(&mut self) {
        if stages::IS_BUILT && self.shader.interface.chained_to.is_some() {
            return self.chain();
        }
        let (outputs, mut next) = (self.survey.outputs, 0);
        for slot in outputs.slots() {
            let (mask, mut members) = (outputs.of_slot(slot), Fixed([ZERO; 4]));
            for component in (0..4).filter(|component| mask >> component & 1 != 0) {
                (members[component], next) = (self.outputs[next], next + 1);
            }
            self.add_run(members.0.get(..span(mask) as usize).unwrap_or_default(), Constraints::empty());
        }
        self.push_listed(Form::End.inst(isa::END, Traits::empty()), &[]);
    }

    /// The second program finds the header where the first did.
    fn chain(&mut self) {
        for word in 0..header_words(&self.shader.interface) {
            let kept = self.preloaded(Preload::Header, word);
            self.list.push(if word == 0 { kept.fixed(0) } else { kept.in_vector(word) });
        }
        self.push_listed(Form::End.inst(isa::CHMASK, Traits::empty()), &[]);
    }

    #[inline]
    pub(super) fn input(&mut self, inst: &ir::Inst) -> Operand {
        if self.stage() == Stage::Vertex {
            self.words[inst.io().slot][inst.io().component]
        } else if inst.is_interpolated_at_offset() {
            self.move_to_offset(inst)
        } else {
            self.values[self.walk.at]
        }
    }

    #[inline]
    pub(super) fn output(&mut self, inst: &ir::Inst) -> Operand {
        self.outputs[self.survey.outputs.rank(inst.io().pack())] = self.values[inst.exported()];
        Operand::NONE
    }

    /// Word number `word` of the `words` that the driver supplies.
    pub(super) fn supplied(&mut self, kind: SupplyKind, index: u32, words: u32, word: u32) -> Operand {
        indexed(CONSTANT_FILE, self.constants.supplied(kind, index, words) / 4 + word)
    }

    #[inline(never)]
    pub(super) fn system_value(&mut self, inst: &ir::Inst) -> Result<Operand> {
        use SystemValue::*;
        let (which, component) = inst.system_value();
        let preload =
            preload_for(which, component).ok_or_else(|| self.cx.unsupported("the chip lacks a system value"))?;
        let first = self.preloaded(preload, 0);
        Ok(match which {
            VertexIndex if !self.chip.is_a6xx() => {
                let base = self.supplied(SupplyKind::BaseVertex, 0, 1, 0);
                self.compute(isa::ADD_U, [first, base])
            }
            FragCoord if component < 2 => {
                let steps = self.convert(Type::U32, Type::F32, self.preloaded(preload, component));
                self.compute(isa::MUL_F, [steps, float(1.0 / SUBPIXELS as f32)])
            }
            FragCoord => self.preloaded(preload, component % 2),
            FrontFacing => self.compute(isa::at_width(isa::EQUALS, ir::Type::Half), [first, ZERO]),
            SampleId => self.convert(Type::U16, Type::U32, first),
            GroupId if self.chip.generation == 4 => indexed(CONSTANT_FILE, self.survey.ranges.words() + component),
            LocalId | GroupId => self.preloaded(preload, component),
            LaneId => self.place_in(self.lanes()),
            WaveId => {
                let index = self.thread_index();
                self.compute(isa::SHR_B, [index, Operand::constant(self.lanes().trailing_zeros())])
            }
            VertexIndex | InstanceId | SampleMaskIn => first,
            PrimitiveId => match header_words(&self.shader.interface) {
                0 => first,
                words => self.preloaded(Preload::Header, words - 1),
            },
            LaneRegister if preload == Preload::Header => self.preloaded(preload, component),
            LaneRegister => self.preloaded(preload, component.saturating_sub(stages::preloaded::U)),
            InvocationId | PatchVertices | TessCoord | WaveRegister => {
                return Err(self.unselectable());
            }
        })
    }

    /// The thread's number in its workgroup. Waves are filled in that order.
    fn thread_index(&mut self) -> Operand {
        let interface = &self.shader.interface;
        let mut index = Operand::NONE;
        for axis in (0..3).rev().filter(|&axis| axis == 0 || interface.axis_length(axis) > 1) {
            let id = self.preloaded(Preload::LocalId, axis);
            index = match index {
                Operand::NONE => id,
                _ if interface.is_size_supplied => {
                    let length = self.supplied(SupplyKind::GroupSize, axis, 1, 0);
                    self.compute(isa::MAD_S24, [length, index, id])
                }
                _ => self.compute(isa::MAD_S24, [Operand::constant(interface.axis_length(axis)), index, id]),
            };
        }
        index
    }

    /// The thread's number in its run of `lanes`, which is a power of two.
    #[inline(never)]
    pub(super) fn place_in(&mut self, lanes: u32) -> Operand {
        self.once((Operand::NONE, Derived::Place(lanes)), |this| {
            let index = this.thread_index();
            this.compute(isa::AND_B, [index, Operand::constant(lanes.wrapping_sub(1))])
        })
    }

    /// The whole part of `value`, if that is x or y of the fragment's position.
    pub(super) fn pixel_number(&mut self, value: Value) -> Option<Operand> {
        let inst = &self.program[value];
        let (_, axis) = inst.system_value();
        (inst.is_system_value(SystemValue::FragCoord) && axis < 2).then(|| {
            let steps = self.preloaded(Preload::PositionXy, axis);
            self.compute(isa::SHR_B, [steps, Operand::constant(SUBPIXELS.ilog2())])
        })
    }
}
