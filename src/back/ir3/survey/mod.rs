//! One scan of the program, for all that must be settled before the first instruction: what the hardware preloads and
//! prefetches, which uniforms go to the constant file, and the slots of the resources.

pub mod ranges;
pub mod sets;
pub mod slots;
mod texture_reads;

use super::chip::Chip;
use super::isa::texture;
use super::stages::{self, preloaded};
use crate::api::{Compiled, Request, ResourceKind, Stage, SupplyKind, slot, state_flag};
use crate::arena::{BitSet, Boxed, Context, Fixed, Result, Table, Vec};
use crate::back::components::Components;
use crate::back::resources::Resources;
use crate::ir::{self, Dim, ImageOperands, Inst, Interpolation, Op, OpSet, Sampling, SystemValue, Value};
use crate::passes::Shader;
use crate::passes::preamble::Preamble;
use ranges::Ranges;
use sets::Home;

const MAX_PREFETCHES: usize = 4;
/// The textures that a prefetch can name.
const PREFETCH_REACH: u32 = 32;
const BINDLESS_PREFETCH_REACH: u32 = 1 << 16;

/// What the hardware can put in registers before the shader starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Preload {
    /// All the registers that a chain keeps, the primitive's id among them.
    Header,
    /// Of an evaluation shader, as are the next two.
    PrimitiveId,
    Patch,
    TessCoord,
    PerspectivePixel,
    LinearPixel,
    PerspectiveCentroid,
    LinearCentroid,
    PerspectiveSample,
    LinearSample,
    PositionXy,
    PositionZw,
    Face,
    SampleId,
    SampleMask,
    VertexId,
    InstanceId,
    LocalId,
    GroupId,
}

impl Preload {
    pub const ALL: [Self; 19] = {
        use Preload::*;
        [
            Header,
            PrimitiveId,
            Patch,
            TessCoord,
            PerspectivePixel,
            LinearPixel,
            PerspectiveCentroid,
            LinearCentroid,
            PerspectiveSample,
            LinearSample,
            PositionXy,
            PositionZw,
            Face,
            SampleId,
            SampleMask,
            VertexId,
            InstanceId,
            LocalId,
            GroupId,
        ]
    };

    /// The pair of barycentric weights for an input.
    pub fn weights(Interpolation { sampling, linear }: Interpolation) -> Self {
        let first = match sampling {
            Sampling::Center | Sampling::Offset => Self::PerspectivePixel,
            Sampling::Centroid => Self::PerspectiveCentroid,
            Sampling::Sample => Self::PerspectiveSample,
        };
        Fixed(Self::ALL)[first as u32 + u32::from(linear)]
    }

    pub const fn bit(self) -> u32 {
        1 << self as u32
    }
}

pub struct Survey<'a> {
    pub preamble: Preamble<'a>,
    pub resources: Resources<'a>,
    /// Of their entries: the storage buffers and images that are loaded from, those that are so coherently, and those in
    /// sets that the texture unit reads.
    loaded: BitSet<'a>,
    coherent: BitSet<'a>,
    read_in_sets: BitSet<'a>,
    pub ranges: Boxed<'a, Ranges>,
    /// Some uniform is outside the ranges, or indexed.
    pub loads_uniforms: bool,
    /// A bit for each [`Preload`] that the code reads.
    preloads: u32,
    pub counts_lanes: bool,
    pub takes_derivatives: bool,
    /// Vertex attributes, or a fragment shader's flat inputs.
    pub inputs: Components,
    pub interpolated: Components,
    pub outputs: Components,
    /// A fragment shader's `Input`s and `Interpolate`s.
    pub fetches: Vec<'a, Value>,
    /// The samples that are taken before the shader starts.
    pub prefetches: heapless::Vec<Value, MAX_PREFETCHES>,
    /// For each of them: its word of `SP_FS_PREFETCH_CMD`, but for the destination, and of `SP_FS_BINDLESS_PREFETCH`.
    pub prefetch_commands: heapless::Vec<(u32, u32), MAX_PREFETCHES>,
    /// For an image instruction, a bit for each result in use. Empty if there is none.
    pub results: Table<'a, Value, u8>,
    /// Where the x of each varying is.
    pub locations: Fixed<u8, { slot::PATCH as usize }>,
    pub locations_end: u32,
    /// One past the highest slot of the textures, the samplers, the storage and the uniform buffers.
    pub slots: Fixed<u32, 4>,
    /// A bit for each of those four kinds that has a descriptor in a set, and for each set in use.
    pub bindless_tables: u8,
    pub sets: u8,
}

impl<'a> Survey<'a> {
    pub fn new(cx: &'a Context<'a>, preamble: Preamble<'a>) -> Result<Boxed<'a, Self>> {
        let ranges = Boxed::new(cx, Ranges::default)?;
        Boxed::new(cx, || Self {
            preamble,
            resources: Resources::new(cx),
            loaded: BitSet::new(cx, 0),
            coherent: BitSet::new(cx, 0),
            read_in_sets: BitSet::new(cx, 0),
            ranges,
            loads_uniforms: false,
            preloads: 0,
            counts_lanes: false,
            takes_derivatives: false,
            inputs: Components::default(),
            interpolated: Components::default(),
            outputs: Components::default(),
            fetches: Vec::new(cx),
            prefetches: heapless::Vec::new(),
            prefetch_commands: heapless::Vec::new(),
            results: Table::new(cx),
            locations: Fixed::default(),
            locations_end: 0,
            slots: Fixed::default(),
            bindless_tables: 0,
            sets: 0,
        })
    }

    /// A bit for each [`Preload`] that the code reads.
    pub fn needs(&self) -> u32 {
        self.preloads
    }

    /// The preloads that get registers, in order. The chip may write all of the position if any of it is enabled.
    pub fn preloads(&self) -> impl Iterator<Item = Preload> + use<> {
        const POSITION: u32 = Preload::PositionXy.bit() | Preload::PositionZw.bit();
        let mut rest = self.preloads | if self.preloads & POSITION != 0 { POSITION } else { 0 };
        if rest & Preload::Header.bit() != 0 {
            rest &= !Preload::PrimitiveId.bit();
        }
        core::iter::from_fn(move || {
            let preload = Preload::ALL.get(rest.trailing_zeros() as usize)?;
            rest &= rest - 1;
            Some(*preload)
        })
    }

    #[inline(never)]
    pub fn take(&mut self, shader: &mut Shader, chip: &Chip, request: &Request, result: &mut Compiled) -> Result {
        if !chip.is_a6xx() && request.state.samples <= 1 && shader.interface.stage == Stage::Fragment {
            interpolate_at_centre(shader);
        }
        self.ranges.reserve(shader, chip, self.preamble.results.len());
        let (program, stage) = (&shader.program, shader.interface.stage);
        shader.cx.spend(program.insts.len())?;
        let may_prefetch = chip.is_a6xx() && !request.state.has(state_flag::NO_PREFETCH);
        let (mut depth, first_entry) = (0u32, result.resources.len());
        if stages::header_words(&shader.interface) != 0 {
            self.preloads = Preload::Header.bit();
        }
        for (at, inst) in shader.live().filter(|(_, inst)| !inst.op.is(ir::Traits::ALU)) {
            match inst.op {
                Op::Const | Op::Precomputed => {}
                Op::LoadUniform => self.note_uniform(shader, chip, request, at, result)?,
                Op::Input | Op::Interpolate => self.note_input(chip, stage, at, inst),
                Op::Output => self.outputs.insert(inst.io().pack()),
                Op::System => self.note_system_value(chip, inst),
                Op::Supplied => self.ranges.counts.note(inst.supplied().0),
                Op::IsHelper => self.preloads |= Preload::SampleMask.bit(),
                Op::Extract => self.results[inst.args[0]] |= 1 << (inst.index() % 8),
                Op::If | Op::Loop => depth += 1,
                Op::EndIf | Op::EndLoop => depth = depth.wrapping_sub(1),
                op => {
                    if op.is_image() {
                        self.results.resize(program.insts.len(), 0);
                    }
                    if may_prefetch && depth == 0 && is_plain_sample(shader, inst) {
                        // The others are sampled by the code.
                        let _ = self.prefetches.push(at);
                    }
                    self.takes_derivatives |= stage == Stage::Fragment && program.takes_derivatives(at);
                    self.resources.note(shader, request.bindings, inst, result)?;
                    self.note_load(inst);
                }
            }
        }
        if shader.analysis.live_ops.intersects(const { OpSet::of(&[Op::LoadBuffer, Op::LoadImage]) }) {
            self.choose_texture_reads(shader, chip, request.bindings.is_some(), result);
        }
        if shader.analysis.live_ops.intersects(OpSet::LANES) {
            self.preloads |= Preload::LocalId.bit();
        }
        self.ranges.close(shader, chip);
        self.assign_slots(shader, chip, request.bindings.is_some(), first_entry, result)?;
        let resources = &self.resources;
        self.prefetches.retain(|&at| {
            let [image, sampler] = program[at].resources().map(|id| resources.binding(result, id));
            (image.count, sampler.count) == (1, 1) && is_within_prefetch(Home::of(&image), Home::of(&sampler))
        });
        Ok(())
    }

    fn note_uniform(
        &mut self,
        shader: &Shader,
        chip: &Chip,
        request: &Request,
        at: Value,
        result: &mut Compiled,
    ) -> Result {
        let load = &shader.program[at];
        self.loads_uniforms |= load.address().is_some();
        let declared = &shader.interface.resources[load.resource()];
        let is_pushed = declared.kind == ResourceKind::PushConstants;
        // The preamble reads one element of an array, which is not worth the room for all.
        let is_read_once = at >= self.preamble.start && load.address().is_some();
        let may_promote =
            is_pushed || declared.count == 1 && !is_read_once && !request.state.has(state_flag::NO_PROMOTED_UNIFORMS);
        let is_promoted = may_promote && self.ranges.promote(shader, load, chip.upload_unit);
        self.loads_uniforms |= !is_promoted;
        if is_pushed && is_promoted {
            return Ok(());
        }
        self.resources.note(shader, request.bindings, load, result)
    }

    fn note_input(&mut self, chip: &Chip, stage: Stage, at: Value, inst: &Inst) {
        if stage == Stage::Fragment {
            self.fetches.push(at);
        }
        if inst.op == Op::Input {
            self.inputs.insert(inst.io().pack());
            // An a3xx fetches a flat input like any other.
            if stage == Stage::Fragment && chip.generation == 3 {
                self.preloads |= Preload::PerspectivePixel.bit();
            }
            return;
        }
        let interpolation = inst.interpolation();
        self.interpolated.insert(inst.io().pack());
        self.preloads |= Preload::weights(interpolation).bit();
        if interpolation.sampling == Sampling::Offset {
            self.takes_derivatives = true;
            self.preloads |= if interpolation.linear { 0 } else { Preload::PositionZw.bit() };
        }
    }

    fn note_system_value(&mut self, chip: &Chip, inst: &Inst) {
        let (which, component) = inst.system_value();
        if which == SystemValue::VertexIndex && !chip.is_a6xx() {
            self.ranges.counts.note(SupplyKind::BaseVertex);
        }
        self.counts_lanes |= matches!(which, SystemValue::LaneId | SystemValue::WaveId);
        self.preloads |= preload_for(which, component).map_or(0, Preload::bit);
    }
}

fn is_within_prefetch(image: Home, sampler: Home) -> bool {
    match (image.set, sampler.set) {
        (None, None) => image.first < PREFETCH_REACH && sampler.first < texture::SAMPLER_REACH,
        (Some(_), Some(_)) => image.first.max(sampler.first) < BINDLESS_PREFETCH_REACH,
        _ => false,
    }
}

/// With one sample, that sample and the centroid are at the centre; but a chip before a6xx does not make their weights so.
fn interpolate_at_centre(shader: &mut Shader) {
    for inst in shader.program.insts.iter_mut().filter(|inst| inst.op == Op::Interpolate) {
        let interpolation = inst.interpolation();
        if matches!(interpolation.sampling, Sampling::Centroid | Sampling::Sample) {
            *inst = inst.with_interpolation(Interpolation { sampling: Sampling::Center, ..interpolation });
        }
    }
}

/// The preload that a system value is made from.
pub fn preload_for(which: SystemValue, component: u32) -> Option<Preload> {
    Some(match which {
        SystemValue::VertexIndex => Preload::VertexId,
        SystemValue::InstanceId => Preload::InstanceId,
        SystemValue::FragCoord if component < 2 => Preload::PositionXy,
        SystemValue::FragCoord => Preload::PositionZw,
        SystemValue::FrontFacing => Preload::Face,
        SystemValue::SampleId => Preload::SampleId,
        SystemValue::SampleMaskIn => Preload::SampleMask,
        SystemValue::LocalId | SystemValue::LaneId | SystemValue::WaveId => Preload::LocalId,
        SystemValue::GroupId => Preload::GroupId,
        SystemValue::PrimitiveId if stages::IS_BUILT => Preload::PrimitiveId,
        SystemValue::LaneRegister if stages::IS_BUILT => match component {
            preloaded::HEADER | preloaded::CONTROL_PATCH => Preload::Header,
            preloaded::EVALUATION_PATCH => Preload::Patch,
            _ => Preload::TessCoord,
        },
        _ => return None,
    })
}

/// Whether `inst` samples a 2D texture at two neighbouring varyings, and takes nothing else.
fn is_plain_sample(shader: &Shader, inst: &Inst) -> bool {
    let program = &shader.program;
    let (form, operands) = (inst.image_form(), program.operands(inst));
    let location = |value: Value| {
        let coordinate = program.insts.get(value)?;
        (coordinate.op == Op::Interpolate && coordinate.interpolation() == Interpolation::default())
            .then_some(coordinate.io().pack())
    };
    let Some(&[u, v]) = operands.get(ImageOperands::COORDINATE as usize..) else { return false };
    (inst.op, form.dim, form.integer, form.sparse) == (Op::Sample, Dim::D2, false, false)
        && location(u).is_some_and(|first| first % 4 != 3 && location(v) == Some(first + 1))
}
