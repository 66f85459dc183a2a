//! The state of a wave at its first instruction: which user SGPRs the driver fills, and which registers the hardware
//! adds after them. This also places the descriptors of a request that has no binding map.

use super::super::feedback;
use super::super::geometry::vgpr::FIRST_EARLIER;
use super::super::isa::{SGPR, VGPR, sgprs};
use super::super::survey::Survey;
use super::super::tessellation::{EVALUATION_OFFCHIP_OFFSET, control_sgpr, control_vgpr, evaluation_vgpr};
use super::registers::StageRegisters;
use crate::api::{Binding, Compiled, Place, Request, ResourceKind, Stage, Supply, SupplyKind, SupplyPlace};
use crate::arena::{Context, Result, Table};
use crate::back::machine::{Class, Operand, Temp};
use crate::back::resources::bad_binding;
use crate::ir::{Captured, Inst, Interpolation, Op, Sampling};
use crate::passes::Shader;

const MAX_TABLES: u32 = 8;
/// Keeps every offset into a table clear of wrapping round.
const MAX_TABLE_BYTES: u64 = 1 << 31;
/// Without a map the shader's arrays decide the table's length, which a driver must be able to provide for in advance.
const MAX_UNMAPPED_TABLE_BYTES: u32 = 256 << 10;

/// A bit of `SPI_PS_INPUT_ENA`. The enabled inputs fill VGPRs in the order of their bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PixelInput(u8);

impl PixelInput {
    const PERSPECTIVE_CENTER: Self = Self(1);
    const FIRST_LINEAR: u8 = 4;
    const POSITION_X: u8 = 8;
    pub const FRONT_FACE: Self = Self(12);
    pub const ANCILLARY: Self = Self(13);
    pub const COVERAGE: Self = Self(14);

    pub fn barycentrics(interpolation: Interpolation) -> Self {
        let location = match interpolation.sampling {
            Sampling::Sample => 0,
            Sampling::Center | Sampling::Offset => 1,
            Sampling::Centroid => 2,
        };
        Self(if interpolation.linear { Self::FIRST_LINEAR + location } else { location })
    }

    /// The centre's and the centroid's barycentrics of one kind.
    pub fn center_and_centroid(linear: bool) -> [Self; 2] {
        [Sampling::Center, Sampling::Centroid].map(|sampling| Self::barycentrics(Interpolation { linear, sampling }))
    }

    pub fn position(component: u8) -> Self {
        Self(Self::POSITION_X + component % 4)
    }

    fn words(self) -> u8 {
        if self.0 < Self::POSITION_X { 2 } else { 1 }
    }

    fn bit(self) -> u32 {
        1 << (self.0 % 16)
    }
}

/// A value that is in a register at the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Preload {
    /// A [`SupplyKind`] and its index.
    Supplied(u8, u16),
    GroupId(u8),
    GroupInfo,
    /// Where the attributes of the wave's primitives are, for M0.
    #[default]
    PrimitiveMask,
    LocalId(u8),
    VertexId,
    PrimitiveId,
    InstanceId,
    /// An input and one of its words.
    Pixel(PixelInput, u8),
    /// The registers that the lowering of a stage names by number.
    Sgpr(u8),
    Vgpr(u8),
}

impl Preload {
    pub fn supplied(kind: SupplyKind, index: u32) -> Self {
        Self::Supplied(kind as u8, index as u16)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Preloaded {
    pub what: Preload,
    pub class: Class,
    pub register: u16,
}

pub struct Entry<'a> {
    cx: &'a Context<'a>,
    /// These are the function's first temps.
    pub preloaded: Table<'a, Temp, Preloaded>,
    /// A bit for each user SGPR that is taken.
    user_sgprs: u32,
    /// All the SGPRs that the hardware fills, the scratch offset apart.
    pub sgpr_count: u32,
    /// All the VGPRs that the hardware fills, used or not.
    pub vgpr_count: u32,
    pub pixel_inputs: u32,
    /// The user SGPRs kept for the scratch address. Whether they are needed is known only after allocation.
    pub scratch_address: u32,
    /// The SGPR that holds user data 0.
    pub first_user_sgpr: u32,
    pub scratch_offset: u32,
    /// A merged program must set EXEC itself, from the count at this byte of [`control_sgpr::LANE_COUNTS`].
    pub lane_count_byte: Option<u32>,
    /// Or it turns all lanes on, if either of its stages may have more.
    pub starts_all_lanes: bool,
}

pub fn descriptor_words(kind: ResourceKind) -> u32 {
    if matches!(kind, ResourceKind::Texture | ResourceKind::StorageImage) { 8 } else { 4 }
}

/// The supply for `words` user SGPRs from `register` on.
pub fn user_data(stage: Stage, kind: SupplyKind, index: u32, register: u32, words: u32) -> Supply {
    let offset = StageRegisters::of(stage).user_data + register * 4;
    Supply { kind, index, words, place: SupplyPlace::Register, offset, ..Supply::default() }
}

impl<'a> Entry<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        let preloaded = Table::with_capacity(cx, 16);
        Self {
            cx,
            preloaded,
            user_sgprs: 0,
            sgpr_count: 0,
            vgpr_count: 0,
            pixel_inputs: 0,
            scratch_address: 0,
            first_user_sgpr: 0,
            scratch_offset: 0,
            lane_count_byte: None,
            starts_all_lanes: false,
        }
    }

    pub fn user_sgpr_count(&self) -> u32 {
        u32::BITS - self.user_sgprs.leading_zeros()
    }

    pub fn find(&self, what: Preload) -> Option<Operand> {
        self.preloaded.iter().position(|preloaded| preloaded.what == what).map(|index| Operand::of(Temp(index as u32)))
    }

    #[inline(never)]
    pub fn lay_out(
        &mut self,
        shader: &Shader,
        request: &Request,
        survey: &mut Survey,
        result: &mut Compiled,
    ) -> Result {
        let stage = shader.interface.stage;
        if stage == Stage::TessControl {
            self.first_user_sgpr = control_sgpr::FIRST_USER;
            self.lane_count_byte = Some((result.summary.output_vertices > result.summary.input_vertices).into());
        }
        if request.bindings.is_some() {
            self.reserve_mapped_registers(stage, request.bindings.unwrap_or_default())?;
        }
        if stage.is_geometry() {
            (self.first_user_sgpr, self.starts_all_lanes) = (control_sgpr::FIRST_USER, true);
            for (stream, _) in (0..).zip(shader.interface.geometry.ring_words.0).filter(|&(_, words)| words != 0) {
                self.supply(stage, SupplyKind::EmittingRing, stream, 4, result)?;
            }
        } else if shader.interface.captured.is_on() {
            for buffer in feedback::buffers(&shader.interface.captured) {
                self.supply(stage, SupplyKind::FeedbackBuffer, buffer, 4, result)?;
            }
        }
        if request.grants.scratch_bytes != 0 {
            self.scratch_address = self.take_user_sgprs(stage, 2)?;
        }
        // Whether push constants fit depends on the tables, and if they do not, they add a descriptor to one.
        let others = survey.preloads.iter().filter(|what| matches!(what, Preload::Supplied(..))).count() as u32;
        let room = StageRegisters::of(stage).max_user_sgprs.saturating_sub(self.user_sgpr_count() + others);
        if survey.push_words.len() as u32 + table_sgprs(request, result) > room {
            survey.push_constants_in_memory |= !survey.push_words.is_empty();
        }
        if survey.push_constants_in_memory {
            let resources = &shader.interface.resources;
            let push =
                resources.keys().find(|&id| resources[id].kind == ResourceKind::PushConstants).unwrap_or_default();
            let last_word = result.summary.push_constant_bytes.saturating_sub(4);
            let farthest_load = Inst::new(Op::LoadUniform, []).with_resource(push).with_offset(last_word);
            survey.resources.note(shader, request.bindings, &farthest_load, result)?;
        }
        self.place_descriptors(stage, request, result)?;
        for &what in &survey.preloads {
            if let Preload::Supplied(kind, index) = what {
                self.supply(stage, SupplyKind::from_bits(kind.into()), index.into(), 1, result)?;
            }
        }
        // Those that are read first get the registers that are left, and so need not wait for two loads.
        let room = StageRegisters::of(stage).max_user_sgprs.saturating_sub(self.user_sgprs.count_ones());
        survey.push_words.truncate(room as usize);
        let words = survey.push_words.iter().fold(0u64, |words, word| words | 1 << (word % 64));
        for word in (0..64).filter(|word| words >> word & 1 != 0) {
            self.supply(stage, SupplyKind::PushConstants, word, 1, result)?;
        }
        self.add_system_values(stage, &shader.interface.captured, survey);
        self.cx.check()
    }

    /// Keeps clear all the user SGPRs that the map names, since a driver may fill them whatever the shader uses.
    fn reserve_mapped_registers(&mut self, stage: Stage, map: &[Binding]) -> Result {
        self.cx.spend(map.len() as u32)?;
        for entry in map.iter().filter(|entry| entry.place == Place::UserRegisters) {
            let (words, room) = (descriptor_words(entry.kind), StageRegisters::of(stage).max_user_sgprs);
            let mask = (1u32 << words).wrapping_sub(1).wrapping_shl(entry.offset);
            if entry.count > 1 || entry.offset % 4 != 0 || entry.offset > room - words || self.user_sgprs & mask != 0 {
                let cause = "user registers take one descriptor, at a multiple of four, apart from the others";
                return Err(bad_binding(self.cx, cause, entry.set, entry.binding));
            }
            self.user_sgprs |= mask;
        }
        Ok(())
    }

    /// One, two or four free user SGPRs, aligned to their number.
    fn take_user_sgprs(&mut self, stage: Stage, words: u32) -> Result<u32> {
        let (limit, mask) = (StageRegisters::of(stage).max_user_sgprs, (1u32 << (words % 8)) - 1);
        let first = (0..limit).find(|first| first & (words - 1) == 0 && self.user_sgprs >> first & mask == 0);
        let first = first.ok_or_else(|| self.cx.over_limit("the shader needs too many user registers", limit))?;
        self.user_sgprs |= mask << first;
        Ok(first)
    }

    fn supply(&mut self, stage: Stage, kind: SupplyKind, index: u32, words: u32, result: &mut Compiled) -> Result {
        if self.find(Preload::supplied(kind, index)).is_some() {
            return Ok(());
        }
        let register = self.take_user_sgprs(stage, words)?;
        self.list(user_data(stage, kind, index, register, words), register, result)
    }

    fn list(&mut self, supply: Supply, register: u32, result: &mut Compiled) -> Result {
        self.add(Preload::supplied(supply.kind, supply.index), sgprs(supply.words), self.first_user_sgpr + register);
        if let Some(last) = result.supplies.last_mut().filter(|last| last.kind == SupplyKind::PushConstants)
            && (last.kind, last.index + last.words, last.offset + last.words * 4)
                == (supply.kind, supply.index, supply.offset)
        {
            last.words += 1;
            return Ok(());
        }
        result.supplies.push(self.cx, "too many values to supply", supply)
    }

    fn add(&mut self, what: Preload, class: Class, register: u32) {
        self.preloaded.push(Preloaded { what, class, register: register as u16 });
    }

    fn place_descriptors(&mut self, stage: Stage, request: &Request, result: &mut Compiled) -> Result {
        if request.bindings.is_none() {
            choose_places(self.cx, result)?;
        }
        for entry in 0..result.resources.len() as u32 {
            let Some(resource) = result.resources.get_mut(entry as usize) else { break };
            let words = descriptor_words(resource.binding.kind);
            if resource.binding.stride == 0 {
                resource.binding.stride = words * 4;
            }
            let Binding { kind: _, set, binding, count, place, table, offset, stride } = resource.binding;
            let end = u64::from(offset) + u64::from(count) * u64::from(stride);
            match place {
                Place::UserRegisters => {
                    self.list(user_data(stage, SupplyKind::Descriptor, entry, offset, words), offset, result)?;
                }
                Place::Table if table < MAX_TABLES && (offset | stride) % 4 == 0 && end <= MAX_TABLE_BYTES => {
                    self.supply(stage, SupplyKind::TableAddress, table, 2, result)?;
                }
                _ => return Err(bad_binding(self.cx, "a descriptor must be at a word of table 0 to 7", set, binding)),
            }
            if count == 0 {
                self.supply(stage, SupplyKind::LastDescriptor, entry, 1, result)?;
            }
        }
        Ok(())
    }

    fn add_system_values(&mut self, stage: Stage, captured: &Captured, survey: &Survey) {
        self.sgpr_count = self.first_user_sgpr + self.user_sgpr_count();
        let sgprs = [Preload::GroupId(0), Preload::GroupId(1), Preload::GroupId(2), Preload::GroupInfo];
        for what in sgprs.into_iter().filter(|what| survey.preloads.contains(what)) {
            self.add(what, SGPR, self.sgpr_count);
            self.sgpr_count += 1;
        }
        let captures = captured.is_on() && !stage.is_geometry();
        let (first_numbered_sgpr, [vertex_id, primitive_id, instance_id]);
        (first_numbered_sgpr, self.vgpr_count, [vertex_id, primitive_id, instance_id]) = match stage {
            Stage::TessControl => {
                use control_vgpr::*;
                (0, VERTEX_IN_GROUP + 1, [VERTEX_ID, PATCH_ID, INSTANCE_ID])
            }
            Stage::TessEvaluation => {
                self.sgpr_count +=
                    if captures { feedback::sgpr_count(captured) } else { EVALUATION_OFFCHIP_OFFSET } + 1;
                (self.user_sgpr_count(), evaluation_vgpr::PATCH_IN_GROUP + 1, [0, evaluation_vgpr::PATCH_ID, 0])
            }
            // The last is a vertex shader's instance, or an evaluation shader's patch.
            _ if stage.is_geometry() => (0, FIRST_EARLIER + 1, [FIRST_EARLIER, FIRST_EARLIER + 3, FIRST_EARLIER + 3]),
            _ => {
                self.sgpr_count += if captures { feedback::sgpr_count(captured) } else { 0 };
                (self.user_sgpr_count(), 1, [0, 2, 3])
            }
        };
        for &what in &survey.preloads {
            let register = match what {
                Preload::Sgpr(number) => {
                    let place = if captures { feedback::sgpr_place(captured, number.into()) } else { number.into() };
                    self.add(what, SGPR, first_numbered_sgpr + place);
                    continue;
                }
                Preload::Vgpr(number) => number.into(),
                Preload::LocalId(component) => component.into(),
                Preload::VertexId => vertex_id,
                Preload::PrimitiveId => primitive_id,
                Preload::InstanceId => instance_id,
                Preload::Pixel(input, _) => {
                    self.pixel_inputs |= input.bit();
                    continue;
                }
                _ => continue,
            };
            self.add(what, VGPR, register);
            self.vgpr_count = self.vgpr_count.max(register + 1);
        }
        if stage == Stage::Fragment {
            self.add(Preload::PrimitiveMask, SGPR, self.sgpr_count);
            self.sgpr_count += 1;
            self.add_pixel_inputs();
        }
        self.scratch_offset = if self.first_user_sgpr != 0 { control_sgpr::SCRATCH_OFFSET } else { self.sgpr_count };
    }

    fn add_pixel_inputs(&mut self) {
        // The hardware hangs without some barycentrics, and computes w only beside perspective ones.
        let needs_w = self.pixel_inputs & PixelInput::position(3).bit() != 0;
        let choices = if needs_w { PixelInput::FIRST_LINEAR } else { PixelInput::POSITION_X };
        if self.pixel_inputs & ((1 << choices) - 1) == 0 {
            self.pixel_inputs |= PixelInput::PERSPECTIVE_CENTER.bit();
        }
        self.vgpr_count = 0;
        for input in (0..16).map(PixelInput) {
            for word in 0..if self.pixel_inputs & input.bit() != 0 { input.words() } else { 0 } {
                self.add(Preload::Pixel(input, word), VGPR, self.vgpr_count);
                self.vgpr_count += 1;
            }
        }
    }
}

/// The user SGPRs that tables take, with the padding that aligning them may leave.
fn table_sgprs(request: &Request, result: &Compiled) -> u32 {
    let in_tables =
        result.resources.iter().map(|resource| resource.binding).filter(|entry| entry.place == Place::Table);
    if request.bindings.is_some() {
        2 * in_tables.fold(0u32, |tables, entry| tables | 1 << (entry.table % MAX_TABLES)).count_ones()
    } else {
        2 + 3 * in_tables.filter(|entry| entry.count == 0).count() as u32
    }
}

/// The default layout. Descriptors of a size lie together, in the order of first use, so that one load can fetch several.
fn choose_places(cx: &Context, result: &mut Compiled) -> Result {
    let (mut offset, mut tables) = (0u32, 1);
    let rank = |kind| if kind == ResourceKind::VertexBuffer { 1 } else { 2 * u32::from(descriptor_words(kind) == 4) };
    for round in 0..3 {
        for entry in result.resources.iter_mut().map(|resource| &mut resource.binding) {
            if rank(entry.kind) != round {
                continue;
            } else if entry.count == 0 {
                entry.table = tables;
                tables += 1;
            } else {
                entry.offset = offset;
                offset = offset.saturating_add(entry.count.saturating_mul(descriptor_words(entry.kind) * 4));
            }
        }
    }
    if offset > MAX_UNMAPPED_TABLE_BYTES {
        let cause = "the descriptors take too many bytes; a binding map lifts this limit";
        return Err(cx.over_limit(cause, MAX_UNMAPPED_TABLE_BYTES));
    } else if tables > MAX_TABLES {
        return Err(
            cx.over_limit("too many descriptor arrays have no size; a binding map lifts this limit", MAX_TABLES - 1)
        );
    }
    Ok(())
}
