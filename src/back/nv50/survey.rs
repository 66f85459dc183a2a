//! Where a shader's inputs, outputs and resources are. The hardware packs inputs without gaps, so all of them must be
//! known before the first is read: one scan finds them, and lists them in the result.

use super::chip::{Chip, MAX_SHARED_BYTES, WARP_LANES};
use super::isa;
use super::operand::BANK_BYTES;
use crate::api::{Binding, Compiled, NO_BINDING, Place, Request, Resource, ResourceKind, Stage, Varying, slot};
use crate::arena::{Context, Fixed, Result, Table};
use crate::back::components::Components;
use crate::back::resources::{self, Resources, SlotFile};
use crate::ir::{Fence, Inst, IoAddress, Op, OpSet, ResourceDecl, SystemValue, Value};
use crate::passes::Shader;

pub const ATTRIBUTES: u32 = 16;
/// The entries of the result map, of which the position takes four.
const MAX_RESULTS: u32 = 64;
pub const MAX_VARYING_WORDS: u32 = MAX_RESULTS - 4;
pub const W: u32 = 3;
/// The bytes at the start of `s[]` that describe the launch.
const HEADER_BYTES: u32 = 16;
/// With the one parameter that there can be.
pub const MAX_SHARED_START: u32 = HEADER_BYTES + 4;

/// The part of `s[]`, after the shader's variables, in which the lanes of a warp pass values to each other.
#[derive(Clone, Copy, Default)]
pub struct Exchange {
    /// A byte for each thread, and a word for each.
    pub has_marks: bool,
    pub has_words: bool,
    pub marks_at: u32,
    pub words_at: u32,
    /// With the padding before it.
    pub bytes: u32,
}

impl Exchange {
    /// With both a mark and a word.
    pub const THREAD_BYTES: u32 = 1 + 4;
}

pub struct Survey<'a> {
    pub resources: Resources<'a>,
    /// Vertex attributes, the words of a geometry shader's vertices, or a fragment shader's flat inputs.
    pub inputs: Components,
    pub interpolated: Components,
    /// Those of `interpolated` without perspective correction.
    pub linear: Components,
    pub outputs: Components,
    /// The components of the fragment's position that `v[]` starts with.
    pub position: u32,
    pub reads_vertex_id: bool,
    pub reads_instance_id: bool,
    /// In a geometry shader.
    pub reads_primitive_id: bool,
    /// The block's z comes as a launch parameter, after the header.
    pub reads_group_layer: bool,
    /// It asks for the number of its lane or its warp, or has an exchange.
    pub numbers_threads: bool,
    pub exchange: Exchange,
    /// The `g[]` slot that fences read, if they have anything to order.
    pub fence_slot: Option<u32>,
    /// For an image instruction, a bit for each result in use. For a value that a vertex shader exports, one more than
    /// the packed address of its first output. Otherwise zero.
    pub notes: Table<'a, Value, u8>,
}

impl<'a> Survey<'a> {
    pub fn new(cx: &'a Context<'a>, values: u32) -> Self {
        let none = Components::default();
        Self {
            resources: Resources::new(cx),
            inputs: none,
            interpolated: none,
            linear: none,
            outputs: none,
            position: 1 << W,
            reads_vertex_id: false,
            reads_instance_id: false,
            reads_primitive_id: false,
            reads_group_layer: false,
            numbers_threads: false,
            exchange: Exchange::default(),
            fence_slot: None,
            notes: Table::filled(cx, values, 0),
        }
    }

    #[inline(never)]
    pub fn scan(&mut self, shader: &Shader, request: &Request, result: &mut Compiled) -> Result {
        shader.cx.spend(shader.program.insts.len())?;
        let mut has_fence = false;
        for (at, inst) in shader.live() {
            match inst.op {
                Op::Barrier => has_fence |= orders_device(inst.fence()),
                Op::Input | Op::LoadPatchInput => self.inputs.insert(inst.io().pack()),
                Op::Interpolate => {
                    self.interpolated.insert(inst.io().pack());
                    if inst.interpolation().linear {
                        self.linear.insert(inst.io().pack());
                    }
                }
                Op::Output => self.note_output(shader, inst),
                Op::ReadLane => self.exchange.has_marks |= shader.is_divergent(inst.args[1]),
                Op::System => self.note_system_value(shader.interface.stage, inst),
                Op::Extract => self.notes[inst.args[0]] |= 1 << (inst.index() % 8),
                _ if inst.resources()[0].is_some() => {
                    self.resources.note(shader, request.bindings, &shader.program[at], result)?;
                }
                _ => {}
            }
        }
        self.list_resources(shader, request.bindings, has_fence, result)?;
        match shader.interface.stage {
            Stage::Vertex | Stage::Geometry => self.list_vertex_interface(shader, result),
            Stage::Fragment => self.list_fragment_interface(shader, result),
            _ => Ok(()),
        }
    }

    #[inline(never)]
    pub fn place_exchange(&mut self, shader: &Shader, chip: &Chip) {
        const BALLOTS: OpSet = OpSet::of(&[Op::Ballot, Op::Elect, Op::ReadFirst]);
        let (ops, interface) = (shader.analysis.live_ops, &shader.interface);
        let votes = !chip.has(isa::Op::VoteAny) && ops.intersects(const { OpSet::of(&[Op::Any, Op::All]) });
        let has_marks = self.exchange.has_marks || votes || ops.intersects(BALLOTS);
        let has_words = ops.contains(Op::ReadFirst) || ops.intersects(OpSet::LANES);
        if interface.stage != Stage::Compute || !has_marks && !has_words {
            return;
        }
        let threads = interface.workgroup_size.into_iter().fold(1, u32::wrapping_mul).next_multiple_of(WARP_LANES);
        // No warp's marks may straddle what one address register reaches.
        let free = self.shared_start() + interface.shared_bytes.min(MAX_SHARED_BYTES);
        let marks_at = free.next_multiple_of(WARP_LANES);
        let words_at = marks_at + threads * u32::from(has_marks);
        let bytes = words_at + 4 * threads * u32::from(has_words) - free;
        self.exchange = Exchange { has_marks, has_words, marks_at, words_at, bytes };
        self.numbers_threads = true;
    }

    /// Gives the shader's resources their slots, and adds those that only the hardware needs.
    #[inline(never)]
    fn list_resources(
        &mut self,
        shader: &Shader,
        map: Option<&[Binding]>,
        has_fence: bool,
        result: &mut Compiled,
    ) -> Result {
        let has_fence = has_fence && slots_in_use(result, File::Global) != 0;
        if has_fence {
            let buffer = ResourceDecl { kind: ResourceKind::FenceBuffer, count: 1, ..ResourceDecl::default() };
            resources::add(shader.cx, map, &buffer, result)?;
        }
        assign_slots(shader, map.is_some(), result)?;
        if let Some(buffer) = result.resources.last_mut().filter(|_| has_fence) {
            (buffer.read, self.fence_slot) = (true, Some(buffer.binding.offset));
        }
        // A fetch names no sampler, but gives nothing unless the first is bound.
        let is_first_sampler = |it: &Resource| (it.binding.kind, it.binding.offset) == (ResourceKind::Sampler, 0);
        if slots_in_use(result, File::Texture) != 0 && !result.resources.iter().any(is_first_sampler) {
            let (kind, place) = (ResourceKind::Sampler, Place::Slot);
            let binding = Binding { kind, set: NO_BINDING, binding: NO_BINDING, count: 1, place, ..Binding::default() };
            result.resources.push(
                shader.cx,
                "too many resources",
                Resource { binding, read: true, ..<_>::default() },
            )?;
        }
        Ok(())
    }

    fn note_output(&mut self, shader: &Shader, output: &Inst) {
        self.outputs.insert(output.io().pack());
        if shader.interface.stage == Stage::Vertex && self.notes[output.exported()] == 0 {
            self.notes[output.exported()] = u8::try_from(output.io().pack() + 1).unwrap_or(0);
        }
    }

    fn note_system_value(&mut self, stage: Stage, inst: &Inst) {
        let (which, component) = inst.system_value();
        match which {
            SystemValue::VertexIndex => self.reads_vertex_id = true,
            SystemValue::InstanceId => self.reads_instance_id = true,
            SystemValue::FragCoord => self.position |= 1 << (component % 4),
            SystemValue::PrimitiveId if stage.is_geometry() => self.reads_primitive_id = true,
            SystemValue::PrimitiveId => self.inputs.insert(slot::PRIMITIVE_ID * 4),
            SystemValue::LaneId | SystemValue::WaveId => self.numbers_threads = true,
            SystemValue::GroupId => self.reads_group_layer |= component == 2,
            _ => {}
        }
    }

    /// Of a vertex or a geometry shader.
    fn list_vertex_interface(&mut self, shader: &Shader, result: &mut Compiled) -> Result {
        let (cx, interface) = (shader.cx, &shader.interface);
        let has_attributes = !interface.stage.is_geometry();
        if has_attributes && self.inputs.rank(ATTRIBUTES * 4) != self.inputs.len() {
            return Err(cx.over_limit("an input is beyond the chip's vertex attributes", ATTRIBUTES));
        } else if !has_attributes && self.inputs.len() > MAX_RESULTS {
            return Err(cx.over_limit("the shader has more input components than the chip's result map", MAX_RESULTS));
        }
        if self.outputs.len() > MAX_RESULTS {
            return Err(cx.over_limit("the shader has more output components than the chip's result map", MAX_RESULTS));
        }
        for slot in self.inputs.slots() {
            let input =
                entry(&self.inputs, slot, interface.input_names[slot], self.input_word(interface.stage, slot * 4));
            result.inputs.push(cx, "too many inputs", input)?;
        }
        // The hardware draws nothing unless some input is enabled.
        if has_attributes && result.inputs.is_empty() && !self.reads_vertex_id && !self.reads_instance_id {
            self.inputs.insert(0);
        }
        for slot in self.outputs.slots() {
            let output = entry(&self.outputs, slot, interface.output_names[slot], self.output_word(slot * 4));
            result.outputs.push(cx, "too many outputs", output)?;
        }
        Ok(())
    }

    fn list_fragment_interface(&self, shader: &Shader, result: &mut Compiled) -> Result {
        let (cx, interface) = (shader.cx, &shader.interface);
        if self.interpolated.len() + self.inputs.len() > MAX_VARYING_WORDS {
            let cause = "the shader has more input components than the chip's result map";
            return Err(cx.over_limit(cause, MAX_VARYING_WORDS));
        }
        for slot in self.interpolated.slots() {
            let input = entry(&self.interpolated, slot, interface.input_names[slot], self.interpolated_word(slot * 4));
            result.inputs.push(cx, "too many inputs", input)?;
        }
        for slot in self.inputs.slots() {
            let input = entry(&self.inputs, slot, interface.input_names[slot], self.flat_word(slot * 4));
            result.inputs.push(cx, "too many inputs", Varying { flat: true, ..input })?;
        }
        for slot in self.outputs.slots() {
            if slot == slot::STENCIL {
                return Err(cx.unsupported("the chip has no stencil export"));
            }
            let output = entry(&self.outputs, slot, interface.output_names[slot], self.result_register(slot * 4));
            result.outputs.push(cx, "too many outputs", output)?;
        }
        Ok(())
    }

    pub fn position_word(&self, component: u32) -> u32 {
        (self.position & !(!0 << (component % 4))).count_ones()
    }

    pub fn interpolated_word(&self, address: u32) -> u32 {
        self.position.count_ones() + self.interpolated.rank(address)
    }

    pub fn flat_word(&self, address: u32) -> u32 {
        self.position.count_ones() + self.interpolated.len() + self.inputs.rank(address)
    }

    pub fn writes(&self, slot: u32) -> bool {
        self.outputs.of_slot(slot) != 0
    }

    /// The colour targets up to the last that is written.
    pub fn color_count(&self) -> u32 {
        (0..slot::COLOR_TARGET_COUNT)
            .rfind(|target| self.writes(slot::COLOR_TARGET + target))
            .map_or(0, |last| last + 1)
    }

    /// The register that holds a fragment output at the end: colours first, then the sample mask, then depth.
    pub fn result_register(&self, address: u32) -> u32 {
        match IoAddress::unpack(address).slot {
            slot::SAMPLE_MASK => self.color_count() * 4,
            slot::DEPTH => self.color_count() * 4 + u32::from(self.writes(slot::SAMPLE_MASK)),
            _ => address.wrapping_sub(slot::COLOR_TARGET * 4),
        }
    }

    /// The word of `o[]` for a vertex output.
    pub fn output_word(&self, address: u32) -> u32 {
        word_in_vertex(&self.outputs, address)
    }

    /// The word of `a[]` for an attribute, or of a vertex in `p[]` for a geometry shader's input.
    pub fn input_word(&self, stage: Stage, address: u32) -> u32 {
        if stage.is_geometry() { word_in_vertex(&self.inputs, address) } else { self.inputs.rank(address) }
    }

    /// From a shader with no result the hardware still takes a colour.
    pub fn result_registers(&self) -> u32 {
        match self.result_register(slot::DEPTH * 4) + u32::from(self.writes(slot::DEPTH)) {
            0 => 4,
            registers => registers,
        }
    }

    /// Where the shader's own variables start in `s[]`.
    pub fn shared_start(&self) -> u32 {
        HEADER_BYTES + 4 * u32::from(self.reads_group_layer)
    }
}

/// The order is Mesa's: the position and the point size, the distances, the primitive's id, layer and viewport, and then
/// the varyings. So these runs of slots are in the reverse of their own order.
fn word_in_vertex(components: &Components, address: u32) -> u32 {
    let (start, end) = match address / 4 {
        slot::POSITION.. => (slot::POSITION, slot::COUNT),
        slot::CLIP_DISTANCE.. => (slot::CLIP_DISTANCE, slot::POSITION),
        slot::PRIMITIVE_ID.. => (slot::PRIMITIVE_ID, slot::CLIP_DISTANCE),
        _ => (0, slot::PRIMITIVE_ID),
    };
    components.len() - components.rank(end * 4) + components.rank(address) - components.rank(start * 4)
}

fn entry(components: &Components, slot: u32, name: u8, place: u32) -> Varying {
    resources::varying(slot, components.of_slot(slot), name, place)
}

/// Whether other workgroups must see accesses in the order that `fence` gives them.
pub fn orders_device(fence: Fence) -> bool {
    fence.contains(Fence::MEMORY) && !fence.contains(Fence::WITHIN_GROUP)
}

/// The sets of slots that instructions name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum File {
    Constant,
    Texture,
    Sampler,
    Global,
}

impl File {
    fn of(kind: ResourceKind) -> Self {
        use ResourceKind::*;
        match kind {
            UniformBuffer | PushConstants | ClipPlanes | SamplePositions => Self::Constant,
            Texture | UniformTexelBuffer => Self::Texture,
            Sampler => Self::Sampler,
            _ => Self::Global,
        }
    }
}

/// One more than the last slot of `file` that a resource has.
pub fn slots_in_use(result: &Compiled, file: File) -> u32 {
    let bindings = result.resources.iter().map(|it| &it.binding).filter(|binding| File::of(binding.kind) == file);
    bindings.map(|binding| binding.offset.saturating_add(binding.count.max(1))).max().unwrap_or(0)
}

/// Gives each resource its slots, or checks those that the map gave it.
fn assign_slots(shader: &Shader, is_mapped: bool, result: &mut Compiled) -> Result {
    let cx = shader.cx;
    let mut files = Fixed([
        SlotFile { next: 1, end: 16, shortage: "the shader needs more constant buffers than the chip has" },
        SlotFile { next: 0, end: 128, shortage: "the shader needs more textures than the chip has" },
        SlotFile { next: 0, end: 16, shortage: "the shader needs more samplers than the chip has" },
        SlotFile { next: 0, end: 16, shortage: "the shader needs more global memory slots than the chip has" },
    ]);
    for resource in result.resources.iter_mut() {
        let (file, binding) = (File::of(resource.binding.kind), &mut resource.binding);
        if file == File::Global && shader.interface.stage != Stage::Compute {
            return Err(cx.unsupported("the chip has no storage buffers or images outside compute"));
        } else if !is_mapped && binding.count == 0 {
            return Err(cx.unsupported("the chip has no descriptor tables for an unsized array of resources"));
        } else if resource.bytes > BANK_BYTES {
            return Err(cx.over_limit("a uniform is beyond the chip's constant buffer", BANK_BYTES));
        }
        files[file as u32].place(cx, binding, is_mapped)?;
    }
    Ok(())
}
