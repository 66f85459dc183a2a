//! The start of a shader, and its inputs: system values, vertex attributes and interpolation.

use super::super::state::entry::PixelInput;
use super::descriptors::Element;
use super::lanes::with_dpp;
use super::*;
use crate::api::{ResourceKind, Stage, SupplyKind, slot};
use crate::back::resources::varying;
use crate::ir::{IoAddress, Sampling, SystemValue, long_reciprocal};

const MAX_FRAGMENT_ATTRIBUTES: u32 = 32;
/// Where the sample's number is in the ancillary VGPR.
const SAMPLE_ID_BITS: [Operand; 2] = [Operand::constant(8), Operand::constant(4)];
/// The `v_interp_mov` source that is the provoking vertex's value.
const PROVOKING_VERTEX: Operand = Operand::physical(code::FIRST_VGPR + 2);

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn enter(&mut self) -> Result {
        for preloaded in self.entry.preloaded.iter() {
            let temp = self.function.temp(preloaded.class);
            self.defs.push(temp.fixed(preloaded.register));
        }
        self.push_listed(Inst::new(Kind::Entry, 0, Traits::FENCE));
        match self.shader.interface.stage {
            Stage::Vertex | Stage::TessControl => self.fetch_attributes(),
            stage if stage.is_geometry() => {
                self.point_m0_at_wave();
                self.fetch_attributes()
            }
            Stage::Fragment => {
                self.centroids = [self.corrected_centroid(false), self.corrected_centroid(true)];
                self.number_attributes()
            }
            _ => Ok(()),
        }
    }

    fn list_input(&mut self, slot: u32, place: u32, flat: bool) -> Result {
        let input = varying(slot, self.survey.inputs[slot].into(), self.shader.interface.input_names[slot], place);
        self.result.inputs.push(self.shader.cx, "too many inputs", crate::api::Varying { flat, ..input })
    }

    /// The hardware's vertex and instance numbers lack their bases.
    fn with_base(&mut self, id: Preload, base: SupplyKind) -> Operand {
        match (self.entry.find(id), self.entry.find(Preload::supplied(base, 0))) {
            (Some(id), Some(base)) => self.valu_on(V_ADD_U32, [base, id]),
            _ => Operand::NONE,
        }
    }

    /// The element of an attribute that `divisor` instances share. The base is not divided.
    #[inline(never)]
    fn divided_instance(&mut self, divisor: u32) -> Operand {
        let (id, base) = (Preload::InstanceId, Preload::supplied(SupplyKind::BaseInstance, 0));
        let (id, base, log) = (self.preloaded(id), self.preloaded(base), divisor.checked_ilog2().unwrap_or(0));
        let mut scaled = id;
        if !divisor.is_power_of_two() {
            let high = self.valu_on(V_MUL_HI_U32, [Operand::constant(long_reciprocal(divisor)), id]);
            let difference = self.valu_on(V_SUB_U32, [id, high]);
            let half = self.valu_on(V_LSHRREV, [Operand::constant(1), difference]);
            scaled = self.valu_on(V_ADD_U32, [half, high]);
        }
        let quotient = self.valu_on(V_LSHRREV, [Operand::constant(log), scaled]);
        self.valu_on(V_ADD_U32, [base, quotient])
    }

    /// The descriptor holds the format, so one load serves any. An unaligned attribute has one for each component.
    #[inline(never)]
    fn fetch_attributes(&mut self) -> Result {
        self.vertex_index = self.with_base(Preload::VertexId, SupplyKind::BaseVertex);
        let instance_index = self.with_base(Preload::InstanceId, SupplyKind::BaseInstance);
        for entry in 0..self.result.resources.len() as u32 {
            let buffer = self.binding(entry);
            if buffer.kind != ResourceKind::VertexBuffer {
                continue;
            }
            let attribute = buffer.binding;
            let components = u8::BITS - self.survey.inputs[attribute].leading_zeros();
            let index = match self.result.divisor(attribute) {
                0 => self.vertex_index,
                1 => instance_index,
                divisor => self.divided_instance(divisor),
            };
            let (loads, words) = if buffer.count == 1 { (1, components) } else { (components, 1) };
            // The descriptors come first, so that the components' temps have consecutive numbers.
            let mut descriptors = Fixed([Operand::NONE; 4]);
            (0..loads).for_each(|load| descriptors[load] = self.descriptor(entry, Element::at(load)));
            self.attributes[attribute] = self.function.classes.next_key().0;
            for load in 0..loads {
                self.new_vector(VGPR, words);
                self.uses.extend_from_slice(&[descriptors[load], index, ZERO]);
                let fetch = inst(FORMATTED_LOADS[words - 1], Traits::PURE);
                self.push_listed(fetch.modified(Modifiers::IDXEN));
            }
            self.list_input(attribute, attribute, false)?;
        }
        Ok(())
    }

    fn number_attributes(&mut self) -> Result {
        for slot in (0..slot::PATCH).filter(|&slot| self.survey.inputs[slot] != 0) {
            let attribute = self.result.inputs.len() as u32;
            if attribute == MAX_FRAGMENT_ATTRIBUTES {
                return Err(self.shader.cx.over_limit("too many fragment inputs", MAX_FRAGMENT_ATTRIBUTES));
            }
            self.attributes[slot] = attribute;
            self.list_input(slot, attribute, self.survey.interpolated >> slot & 1 == 0)?;
        }
        if !self.result.inputs.is_empty() {
            self.point_m0_at_attributes();
        }
        Ok(())
    }

    fn point_m0_at_attributes(&mut self) {
        if core::mem::replace(&mut self.m0, M0Holds::PrimitiveMask) != M0Holds::PrimitiveMask {
            self.function.push(inst(S_MOV, Traits::FENCE), &[M0], &[self.preloaded(Preload::PrimitiveMask)]);
        }
    }

    /// `v_interp_*` of one component.
    fn read_attribute(&mut self, opcode: Opcode, address: IoAddress, uses: &[Operand]) -> Operand {
        self.point_m0_at_attributes();
        let place = self.attributes[address.slot] * 4 + address.component;
        let result = self.function.temp(VGPR);
        // The first half writes the result before the second reads j.
        let def = if opcode == INTERPOLATE { result.with(Constraints::EARLY) } else { result };
        self.function.push(inst(opcode, Traits::PURE).imm(place), &[def], uses);
        result
    }

    #[inline(never)]
    pub(super) fn input(&mut self, ir: &ir::Inst) -> Operand {
        match ir.op {
            Op::Supplied => {
                let (kind, index) = ir.supplied();
                self.preloaded(Preload::supplied(kind, index))
            }
            Op::System => {
                let (which, component) = ir.system_value();
                self.system_value(which, component as u8)
            }
            Op::Input if self.shader.interface.stage == Stage::Fragment => {
                self.read_attribute(V_INTERP_MOV, ir.io(), &[PROVOKING_VERTEX])
            }
            Op::Input => Operand::of(Temp(self.attributes[ir.io().slot] + ir.io().component)),
            Op::Interpolate => {
                let weights = self.barycentrics(ir);
                self.read_attribute(INTERPOLATE, ir.io(), &weights)
            }
            _ => self.valu(self.cannot_select(), &[]),
        }
    }

    /// If it is asked for the centre too, the hardware computes no centroid for a wave whose quads are all fully covered.
    /// It says so in the top bit of the primitive mask.
    fn corrected_centroid(&mut self, linear: bool) -> Option<[Operand; 2]> {
        let find =
            |input| Some([self.entry.find(Preload::Pixel(input, 0))?, self.entry.find(Preload::Pixel(input, 1))?]);
        let [center, centroid] = PixelInput::center_and_centroid(linear);
        let (center, centroid) = (find(center)?, find(centroid)?);
        let is_skipped = self.compare(V_CMP_LT_I32, &[self.preloaded(Preload::PrimitiveMask), ZERO]);
        let i = self.valu(V_CNDMASK, &[centroid[0], center[0], is_skipped]);
        Some([i, self.valu(V_CNDMASK, &[centroid[1], center[1], is_skipped])])
    }

    fn barycentrics(&mut self, ir: &ir::Inst) -> [Operand; 2] {
        let interpolation = ir.interpolation();
        let weights = [0, 1].map(|word| self.preloaded(Preload::Pixel(PixelInput::barycentrics(interpolation), word)));
        match interpolation.sampling {
            Sampling::Center | Sampling::Sample => return weights,
            Sampling::Centroid => return self.centroids[usize::from(interpolation.linear)].unwrap_or(weights),
            Sampling::Offset => {}
        }
        let (is_linear, offset) = (interpolation.linear, [ir.args[0], ir.args[1]]);
        [(0, weights[0]), (1, weights[1])].map(|(word, weight)| {
            self.once(Made::Barycentric { is_linear, word, offset }, |this| {
                [Op::DdxCoarse, Op::DdyCoarse].into_iter().zip(offset).fold(weight, |moved, (axis, offset)| {
                    let (slope, offset) = (this.derivative(axis, weight), this.float_source(offset));
                    this.valu(V_FMA, &[slope, offset, moved])
                })
            })
        })
    }

    /// Lanes 0 and 1 of a quad are its top row. `value` is a VGPR, and may be negated.
    pub(super) fn derivative(&mut self, op: Op, value: Operand) -> Operand {
        let (from, to) = match op {
            Op::DdxCoarse => ([0, 0, 0, 0], [1, 1, 1, 1]),
            Op::DdyCoarse => ([0, 0, 0, 0], [2, 2, 2, 2]),
            Op::DdxFine => ([0, 0, 2, 2], [1, 1, 3, 3]),
            Op::DdyFine => ([0, 1, 0, 1], [2, 3, 2, 3]),
            _ => return self.valu(self.cannot_select(), &[]),
        };
        let (from, to) = if value.is(NEGATED) { (to, from) } else { (from, to) };
        let value = Operand::of(Temp(value.value));
        let start = self.define(with_dpp(V_MOV, Dpp::quad(from)), VGPR, &[value]);
        self.define(with_dpp(V_SUB_F32, Dpp::quad(to)), VGPR, &[value, start])
    }

    fn sample_id(&mut self) -> Operand {
        let ancillary = self.preloaded(Preload::Pixel(PixelInput::ANCILLARY, 0));
        self.valu(V_BFE_U32, &[ancillary, SAMPLE_ID_BITS[0], SAMPLE_ID_BITS[1]])
    }

    fn system_value(&mut self, which: SystemValue, component: u8) -> Operand {
        let pixel = |input| self.preloaded(Preload::Pixel(input, 0));
        match which {
            SystemValue::VertexIndex => self.vertex_index,
            SystemValue::InstanceId => self.preloaded(Preload::InstanceId),
            SystemValue::PrimitiveId if self.shader.interface.stage == Stage::Fragment => {
                let address = IoAddress { slot: slot::PRIMITIVE_ID, component: 0 };
                self.read_attribute(V_INTERP_MOV, address, &[PROVOKING_VERTEX])
            }
            SystemValue::PrimitiveId => self.preloaded(Preload::PrimitiveId),
            SystemValue::FragCoord if component == 3 => self.valu(V_RCP, &[pixel(PixelInput::position(component))]),
            SystemValue::FragCoord => pixel(PixelInput::position(component)),
            SystemValue::FrontFacing => self.compare(V_CMP_LT_F32, &[ZERO, pixel(PixelInput::FRONT_FACE)]),
            SystemValue::SampleId => self.sample_id(),
            SystemValue::SampleMaskIn if self.shader.interface.is_per_sample => {
                // The hardware gives the whole pixel's coverage.
                let coverage = pixel(PixelInput::COVERAGE);
                let sample = self.sample_id();
                let bit = self.valu(V_LSHLREV, &[sample, ONE]);
                self.valu(V_AND, &[coverage, bit])
            }
            SystemValue::SampleMaskIn => pixel(PixelInput::COVERAGE),
            SystemValue::LocalId => self.preloaded(Preload::LocalId(component)),
            SystemValue::GroupId => self.preloaded(Preload::GroupId(component)),
            SystemValue::WaveRegister => self.preloaded(Preload::Sgpr(component)),
            SystemValue::LaneRegister => self.preloaded(Preload::Vgpr(component)),
            SystemValue::LaneId => self.lane_id(),
            SystemValue::WaveId => self.scalar_field(self.preloaded(Preload::GroupInfo), self.chip.wave_id_bits),
            SystemValue::InvocationId | SystemValue::PatchVertices | SystemValue::TessCoord => {
                self.valu(self.cannot_select(), &[])
            }
        }
    }

    pub(super) fn scalar_field(&mut self, word: Operand, (offset, width): (u32, u32)) -> Operand {
        self.salu(S_BFE, &[word, Operand::constant(offset | width << 16)])
    }
}
