//! One look at the live instructions, for what must be known before the first is selected: the resources, the inputs
//! and outputs, and what the hardware and the driver must preload.

use super::geometry;
use super::isa::HALF_LANES;
use super::state::entry::{PixelInput, Preload};
use crate::api::{Compiled, Request, ResourceKind, Stage, State, SupplyKind, slot, state_flag};
use crate::arena::{Context, Fixed, Result};
use crate::back::resources::{self, Resources};
use crate::ir::{
    DerivativeGroup, Dim, Fence, FloatModes, Inst, IoAddress, LanePattern, Op, OpSet, ResourceDecl, SystemValue, Traits,
};
use crate::passes::Shader;

/// A bit for each component of each slot.
pub type Components = Fixed<u8, { slot::COUNT as usize }>;

fn mark(components: &mut Components, IoAddress { slot, component }: IoAddress) {
    components[slot] |= 1 << component;
}

pub struct Survey<'a> {
    pub resources: Resources<'a>,
    pub inputs: Components,
    pub outputs: Components,
    /// A bit for each fragment input slot that is interpolated.
    pub interpolated: u64,
    pub preloads: heapless::Vec<Preload, 48>,
    /// The words of the push constants that go in registers, in the order of their first reading. The entry's layout
    /// drops those that have no room.
    pub push_words: heapless::Vec<u8, 32>,
    /// Some others are read.
    pub push_constants_in_memory: bool,
    pub takes_derivatives: bool,
    /// It does so in a fragment shader, whose quads are filled up for that.
    pub runs_helpers: bool,
    pub discards: bool,
    pub asks_if_helper: bool,
    pub writes_memory: bool,
    /// It writes something that a buffer may overlap, which an image with texels of its own layout does not.
    pub writes_buffers: bool,
    /// It reaches shared memory, or may move values between lanes through that unit.
    pub uses_lds: bool,
    /// It moves values between the halves of a wave of 64, through shared VGPRs.
    pub shares_vgprs: bool,
    pub float_modes: FloatModes,
    /// It has a fence on buffers and images, after which it must see what other waves wrote.
    pub fences_memory: bool,
    /// A bit for each colour target that is exported, and for each of those that takes packed halves.
    pub color_targets: u32,
    pub half_color_targets: u32,
}

/// The word that a load of push constants reads, if a register could hold it.
fn fixed_word(load: &Inst) -> Option<u8> {
    (load.address().is_none() && load.offset() < 64 * 4).then_some((load.offset() / 4) as u8)
}

fn is_push_constant(shader: &Shader, inst: &Inst) -> bool {
    inst.op == Op::LoadUniform && shader.interface.resources[inst.resource()].kind == ResourceKind::PushConstants
}

/// Whether `inst` reaches a tessellation ring. Such accesses bypass the caches that are not shared by all stages.
pub fn is_ring_access(shader: &Shader, inst: &Inst) -> bool {
    let kind = || shader.interface.resources[inst.resource()].kind;
    matches!(inst.op, Op::LoadBuffer | Op::StoreBuffer)
        && matches!(kind(), ResourceKind::OffchipRing | ResourceKind::FactorRing)
}

/// Whether a `Shuffle` or a `Swizzle` may take a lane's value to the other half of a wave of 64, other than by an SGPR.
pub fn crosses_halves(shader: &Shader, inst: &Inst) -> bool {
    shader.capabilities.wave_size > HALF_LANES
        && match (inst.op, inst.lane_pattern()) {
            (Op::Shuffle, _) => shader.is_divergent(inst.args[1]),
            (_, LanePattern::Rotate { cluster, .. }) => u32::from(cluster) > HALF_LANES,
            (_, pattern) => pattern.source(0) >= HALF_LANES,
        }
}

impl<'a> Survey<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self {
            resources: Resources::new(cx),
            inputs: Components::default(),
            outputs: Components::default(),
            interpolated: 0,
            preloads: heapless::Vec::new(),
            push_words: heapless::Vec::new(),
            push_constants_in_memory: false,
            takes_derivatives: false,
            runs_helpers: false,
            discards: false,
            asks_if_helper: false,
            writes_memory: false,
            writes_buffers: false,
            uses_lds: false,
            shares_vgprs: false,
            float_modes: FloatModes::empty(),
            fences_memory: false,
            color_targets: 0,
            half_color_targets: 0,
        }
    }

    /// Whether `inst` reads a push constant that is in a register.
    pub fn is_preloaded(&self, shader: &Shader, inst: &Inst) -> bool {
        is_push_constant(shader, inst) && fixed_word(inst).is_some_and(|word| self.push_words.contains(&word))
    }

    /// Whether the shader keeps the mask of the lanes that are not helpers.
    pub fn tracks_live_lanes(&self) -> bool {
        self.runs_helpers || self.discards || self.asks_if_helper
    }

    #[inline(never)]
    pub fn take(&mut self, shader: &Shader, request: &Request, result: &mut Compiled) -> Result {
        let program = &shader.program;
        shader.cx.spend(program.insts.len())?;
        let is_fragment = shader.interface.stage == Stage::Fragment;
        let has_quads = is_fragment || shader.interface.derivative_group != DerivativeGroup::None;
        for at in program.insts.keys().filter(|&at| !program[at].op.is(Traits::ALU) && shader.analysis.is_live(at)) {
            let inst = &program[at];
            match inst.op {
                Op::Const | Op::Extract => continue,
                Op::Input => mark(&mut self.inputs, inst.io()),
                Op::Output => mark(&mut self.outputs, inst.io()),
                Op::Interpolate => {
                    mark(&mut self.inputs, inst.io());
                    self.interpolated |= 1 << (inst.io().slot % 64);
                    self.need(shader, Preload::Pixel(PixelInput::barycentrics(inst.interpolation()), 0));
                }
                Op::System => {
                    let (which, component) = inst.system_value();
                    self.note_system_value(shader, which, component as u8)?;
                }
                Op::Supplied => {
                    let (kind, index) = inst.supplied();
                    self.need(shader, Preload::supplied(kind, index));
                }
                Op::LoadShared | Op::StoreShared | Op::AtomicShared => self.uses_lds = true,
                Op::Shuffle | Op::Swizzle => {
                    self.uses_lds = true;
                    self.shares_vgprs |= crosses_halves(shader, inst);
                }
                Op::Barrier => self.fences_memory |= inst.fence().contains(Fence::MEMORY),
                Op::Demote => self.discards = true,
                Op::IsHelper => self.asks_if_helper = true,
                Op::StoreBuffer if is_ring_access(shader, inst) => {}
                op if OpSet::MEMORY_WRITES.contains(op) => {
                    self.writes_memory = true;
                    self.writes_buffers |= !op.is_image() || inst.image_form().dim == Dim::Buffer;
                }
                _ if is_push_constant(shader, inst) => {
                    let is_listed = |word| self.push_words.contains(&word) || self.push_words.push(word).is_ok();
                    let is_listed = fixed_word(inst).is_some_and(is_listed);
                    self.push_constants_in_memory |= !is_listed;
                    continue;
                }
                _ => {}
            }
            self.takes_derivatives |= has_quads && program.takes_derivatives(at);
            self.resources.note(shader, request.bindings, inst, result)?;
        }
        (self.runs_helpers, self.float_modes) = (self.takes_derivatives && is_fragment, shader.interface.float_modes);
        match shader.interface.stage {
            Stage::Vertex | Stage::TessControl | Stage::TessEvaluation => {
                self.note_vertex_stage(shader, request, result)?
            }
            stage if stage.is_geometry() => {
                let rasterized = shader.interface.emitted.iter().filter(|word| word.stream == 0);
                rasterized.for_each(|word| mark(&mut self.outputs, word.address));
                self.need(shader, Preload::Sgpr(geometry::sgpr::WAVE_INFO as u8));
                self.need(shader, Preload::Sgpr(geometry::sgpr::RING_OFFSET as u8));
                self.note_vertex_stage(shader, request, result)?
            }
            Stage::Fragment => self.note_fragment_stage(shader, &request.state),
            _ => {}
        }
        shader.cx.check()
    }

    pub fn need(&mut self, shader: &Shader, preload: Preload) {
        if !self.preloads.contains(&preload) && self.preloads.push(preload).is_err() {
            shader.cx.over_limit("too many system values", self.preloads.capacity() as u32);
        }
    }

    fn need_vertex_index(&mut self, shader: &Shader) {
        self.need(shader, Preload::VertexId);
        self.need(shader, Preload::supplied(SupplyKind::BaseVertex, 0));
    }

    fn note_system_value(&mut self, shader: &Shader, which: SystemValue, component: u8) -> Result {
        let preload = match (shader.interface.stage, which) {
            (Stage::Vertex | Stage::TessControl | Stage::Geometry, SystemValue::VertexIndex) => {
                self.need_vertex_index(shader);
                return Ok(());
            }
            (Stage::Vertex | Stage::TessControl | Stage::Geometry, SystemValue::InstanceId) => Preload::InstanceId,
            (
                Stage::Vertex | Stage::TessControl | Stage::TessEvaluation | Stage::Geometry,
                SystemValue::PrimitiveId,
            ) => Preload::PrimitiveId,
            (Stage::Fragment, SystemValue::PrimitiveId) => {
                self.inputs[slot::PRIMITIVE_ID] |= 1;
                return Ok(());
            }
            (Stage::Fragment, SystemValue::FragCoord) => Preload::Pixel(PixelInput::position(component), 0),
            (Stage::Fragment, SystemValue::FrontFacing) => Preload::Pixel(PixelInput::FRONT_FACE, 0),
            (Stage::Fragment, SystemValue::SampleId) => Preload::Pixel(PixelInput::ANCILLARY, 0),
            (Stage::Fragment, SystemValue::SampleMaskIn) => {
                self.need(shader, Preload::Pixel(PixelInput::ANCILLARY, 0));
                Preload::Pixel(PixelInput::COVERAGE, 0)
            }
            (Stage::Compute, SystemValue::LocalId) => Preload::LocalId(component),
            (Stage::Compute, SystemValue::GroupId) => Preload::GroupId(component),
            (Stage::Compute, SystemValue::WaveId) => Preload::GroupInfo,
            (_, SystemValue::WaveRegister) => Preload::Sgpr(component),
            (_, SystemValue::LaneRegister) => Preload::Vgpr(component),
            (_, SystemValue::LaneId) => return Ok(()),
            _ => return Err(shader.cx.unsupported("a built-in input that this stage lacks")),
        };
        self.need(shader, preload);
        Ok(())
    }

    fn note_fragment_stage(&mut self, shader: &Shader, state: &State) {
        /// Targets 0 and 1.
        const BOTH_SOURCES: u32 = 0b11;
        if self.inputs.0.iter().any(|&components| components != 0) {
            self.need(shader, Preload::PrimitiveMask);
        }
        for target in 0..slot::COLOR_TARGET_COUNT {
            self.color_targets |= u32::from(self.outputs[slot::COLOR_TARGET + target] != 0) << target;
        }
        let integers = u32::from(shader.interface.integer_color_targets);
        self.half_color_targets = state.half_color_targets & !integers;
        if shader.interface.is_dual_source {
            // The blender hangs unless it gets both sources, and it reads both in the format of the first.
            self.color_targets |= BOTH_SOURCES;
            let is_half = state.half_color_targets & 1 != 0 && integers & BOTH_SOURCES == 0;
            self.half_color_targets = if is_half { BOTH_SOURCES } else { 0 };
        }
    }

    fn note_vertex_stage(&mut self, shader: &Shader, request: &Request, result: &mut Compiled) -> Result {
        let are_all_unaligned = request.state.has(state_flag::UNALIGNED_ATTRIBUTES);
        // A control shader without a vertex shader fetches any per-vertex slot.
        for attribute in 0..slot::PATCH {
            if self.inputs[attribute] == 0 {
                continue;
            }
            let is_unaligned =
                are_all_unaligned || request.state.unaligned_attributes.unbounded_shr(attribute) & 1 != 0;
            let (kind, descriptors) = (ResourceKind::VertexBuffer, if is_unaligned { 4 } else { 1 });
            let buffer = ResourceDecl { kind, binding: attribute, count: descriptors, ..ResourceDecl::default() };
            let entry = resources::add(shader.cx, request.bindings, &buffer, result)?;
            if result.resources.last().is_some_and(|resource| resource.binding.count != descriptors) {
                let cause = "an unaligned attribute takes four descriptors in a table";
                return Err(resources::bad_binding(shader.cx, cause, 0, attribute));
            }
            result.resources.iter_mut().skip(entry as usize).for_each(|resource| resource.read = true);
            if u64::from(request.state.instanced_attributes) >> attribute & 1 == 0 {
                self.need_vertex_index(shader);
            } else {
                self.need(shader, Preload::InstanceId);
                self.need(shader, Preload::supplied(SupplyKind::BaseInstance, 0));
            }
        }
        // Only a geometry shader writes the primitive's number, so the hardware provides it where the next stage asks.
        let stage = shader.interface.stage;
        if matches!(stage, Stage::Vertex | Stage::TessEvaluation)
            && request.state.for_outputs_of(stage).is_linked_to(slot::PRIMITIVE_ID)
        {
            self.outputs[slot::PRIMITIVE_ID] = 1;
            self.need(shader, Preload::PrimitiveId);
        }
        Ok(())
    }
}
