//! Textures, and storage images too, whose instructions have the same form. Results are packed: only the components
//! that the program uses get a register.

use super::atomics::{AtomicData, data_words};
use super::descriptors::Element;
use super::texture_address::Address;
use super::*;
use crate::ir::{Dim, ImageForm, ImageOperands};

/// `LAST_LEVEL` in word 3 of a descriptor, which for a multisampled image is the logarithm of its samples.
const LAST_LEVEL_BITS: (u32, u32) = (16, 4);
/// Fields of a descriptor: the word, the lowest bit and the width. The sizes are those of level 0, less one.
const WIDTH_LOW: (u16, (u32, u32)) = (1, (30, 2));
const WIDTH_HIGH: (u16, (u32, u32)) = (2, (0, 14));
const HEIGHT: (u16, (u32, u32)) = (2, (14, 16));
const BASE_LEVEL: (u16, (u32, u32)) = (3, (12, 4));
const LEVELS_COMPONENT: u32 = 3;

/// One image instruction of the IR, unpacked.
pub(super) struct Access<'i> {
    pub ir: &'i ir::Inst,
    pub form: ImageForm,
    pub operands: ImageOperands,
}

/// The values of the `DIM` field.
enum Shape {
    Line,
    Plane,
    Volume,
    Cube,
    LineArray,
    PlaneArray,
    Multisampled,
    MultisampledArray,
}

fn low_bits(count: u32) -> u32 {
    !u32::MAX.wrapping_shl(count)
}

fn shape(access: &Access) -> Shape {
    let ImageForm { dim, arrayed, multisampled, .. } = access.form;
    let by_direction = !matches!(access.ir.op, Op::LoadImage | Op::StoreImage | Op::AtomicImage | Op::Fetch);
    match (dim, arrayed) {
        (_, false) if multisampled => Shape::Multisampled,
        (_, true) if multisampled => Shape::MultisampledArray,
        (Dim::D1 | Dim::Buffer, false) => Shape::Line,
        (Dim::D2, false) => Shape::Plane,
        (Dim::D3, _) => Shape::Volume,
        (Dim::Cube, _) if by_direction => Shape::Cube,
        (Dim::D1 | Dim::Buffer, true) => Shape::LineArray,
        (Dim::D2, true) | (Dim::Cube, _) => Shape::PlaneArray,
    }
}

impl Selector<'_, '_> {
    /// An image instruction's value is its first result. The others have the next temps.
    pub(super) fn image_result(&self, extract: &ir::Inst) -> Operand {
        let (first, present) = (self.values[extract.args[0]], u32::from(self.image_results[extract.args[0]]));
        let before = (present & low_bits(extract.index())).count_ones();
        if present.wrapping_shr(extract.index()) & 1 == 0 {
            ZERO
        } else {
            Operand::of(Temp(first.value.wrapping_add(before)))
        }
    }

    pub(super) fn find_image_results(&mut self) {
        if self.shader.analysis.live_ops.contains(Op::Extract) {
            self.image_results.resize(self.values.len(), 0);
            for (_, extract) in self.shader.live().filter(|(_, ir)| ir.op == Op::Extract) {
                self.image_results[extract.args[0]] |= 1u8.wrapping_shl(extract.index());
            }
        }
    }

    #[inline(never)]
    pub(super) fn image(&mut self, at: Value, ir: &ir::Inst) -> Operand {
        let access = Access { ir, form: ir.image_form(), operands: self.shader.program.image_operands(ir) };
        let (image, index) = (ir.resource(), access.operands[ImageOperands::IMAGE]);
        let used = self.image_results.get(at).map_or(0, |&used| used.into());
        let (first, present) = match ir.op {
            Op::QuerySize if access.form.dim == Dim::Buffer => (self.buffer_size(image, index), 1),
            Op::QuerySamples => {
                let samples = self.read_descriptor(image, index, |this, descriptor| {
                    let logarithm = this.scalar_field(word_of(descriptor, 3), LAST_LEVEL_BITS);
                    this.salu(S_LSHL, &[ONE, if access.form.multisampled { logarithm } else { ZERO }])
                });
                (samples, 1)
            }
            Op::QuerySize if access.form.arrayed && access.form.dim == Dim::Cube => self.cube_array_size(&access),
            Op::QuerySize if self.has_plain_size(&access) => (self.size_from_descriptor(&access), 0b11),
            _ => self.access_image(&access, used),
        };
        if let Some(results) = self.image_results.get_mut(at) {
            *results = present as u8;
        }
        first
    }

    fn has_plain_size(&self, access: &Access) -> bool {
        let ImageForm { dim, arrayed, .. } = access.form;
        let is_divergent = |place| self.shader.is_divergent(access.operands[place]);
        matches!(dim, Dim::D2 | Dim::Cube)
            && !arrayed
            && !is_divergent(ImageOperands::IMAGE)
            && !is_divergent(ImageOperands::LOD)
    }

    /// The width and the height. Asking the texture unit would take as long as a sample.
    fn size_from_descriptor(&mut self, access: &Access) -> Operand {
        let entry = self.survey.resources.entry(access.ir.resource());
        let element = self.element(entry, access.operands[ImageOperands::IMAGE]);
        let descriptor = self.descriptor(entry, element);
        let field = |this: &mut Self, (word, bits)| this.scalar_field(word_of(descriptor, word), bits);
        let (low, high, mut level) = (field(self, WIDTH_LOW), field(self, WIDTH_HIGH), field(self, BASE_LEVEL));
        let lod = access.operands[ImageOperands::LOD];
        if lod.is_some() && self.shader.program.constant(lod) != Some(0) {
            let lod = self.scalar_source(lod);
            level = self.salu(S_ADD, &[level, lod]);
        }
        let [width, height] = [self.salu(S_LSHL2_ADD, &[high, low]), field(self, HEIGHT)].map(|less_one| {
            let whole = self.salu(S_ADD, &[less_one, ONE]);
            self.salu(S_LSHR, &[whole, level])
        });
        let first = self.salu(S_MAX_U32, &[width, ONE]);
        self.salu(S_MAX_U32, &[height, ONE]);
        first
    }

    /// The hardware counts faces.
    fn cube_array_size(&mut self, access: &Access) -> (Operand, u32) {
        let first = self.access_image(access, 0b111).0.value;
        let sixth = self.make_vgpr(Operand::constant(u32::MAX / 6 + 1));
        let width = self.valu(V_MOV, &[Operand::of(Temp(first))]);
        self.valu(V_MOV, &[Operand::of(Temp(first.wrapping_add(1)))]);
        self.valu(V_MUL_HI_U32, &[Operand::of(Temp(first.wrapping_add(2))), sixth]);
        (width, 0b111)
    }

    /// Returns the first result, and the mask of those present.
    #[inline(never)]
    fn access_image(&mut self, access: &Access, used: u32) -> (Operand, u32) {
        let Access { ir, form, operands } = access;
        let mut address = Address::new();
        let opcode = self.image_address(access, &mut address);
        let is_buffer = form.dim == Dim::Buffer;
        let is_sparse = form.sparse && !ir.op.is(ir::Traits::EFFECT);

        let has_sampler = matches!(ir.op, Op::Sample | Op::Gather | Op::QueryLod);
        let image = self.survey.resources.entry(ir.resource());
        let sampler = has_sampler.then(|| self.survey.resources.entry(form.sampler));
        let mut elements = [
            self.element(image, operands[ImageOperands::IMAGE]),
            sampler.map_or(Element::FIRST, |sampler| self.element(sampler, operands[ImageOperands::SAMPLER])),
        ];
        let waterfall = self.begin_waterfall(&mut elements, ir.op.is(ir::Traits::EFFECT));
        let image = self.descriptor(image, elements[0]);
        self.uses.push(image);
        match sampler {
            _ if is_buffer => self.uses.extend_from_slice(&[address.first().copied().unwrap_or_default(), ZERO]),
            Some(sampler) if ir.op == Op::Gather => self.list_gather_sampler(sampler, elements[1]),
            _ => {
                let sampler = sampler.map_or(Operand::NONE, |sampler| self.descriptor(sampler, elements[1]));
                self.uses.push(sampler);
            }
        }
        // Data goes in the third place of an image instruction, and the fourth of a buffer's.
        if !is_buffer && !is_sparse && !ir.op.is(ir::Traits::EFFECT) {
            self.uses.push(Operand::NONE);
        }

        let data = |count: usize| operands.0.0.get(ImageOperands::DATA as usize..).and_then(|rest| rest.get(..count));
        let (mut instruction, components, mut present, first) = match ir.op {
            Op::StoreImage => {
                let zero = self.make_vgpr(ZERO);
                let format = self.shader.interface.resources[ir.resource()].format;
                let channels = if format.is_known() && !is_buffer { format.channels().max(1) } else { 4 };
                for (index, &value) in (0..).zip(data(channels as usize).unwrap_or_default()) {
                    let operand = if value.is_some() { self.vgpr(value) } else { zero };
                    self.uses.push(operand.in_vector(index));
                }
                let opcode = if is_buffer { BUFFER_STORE_FORMAT_XYZW } else { IMAGE_STORE };
                (self.effect(opcode, ir.is_coherent()), low_bits(channels), 0, Operand::NONE)
            }
            Op::AtomicImage => {
                let (ty, returns) = (form.atomic_type(), used != 0);
                let count = data_words(form.atomic, ty);
                let mut words = AtomicData::new();
                for (index, &value) in (0..).zip(data(count as usize).unwrap_or_default()) {
                    _ = words.push(self.vector_member(value, index));
                }
                let result = self.list_atomic_data(&words, returns);
                let atomics = Atomics::of(form.atomic, ty);
                let opcode = if is_buffer { atomics.buffer } else { atomics.image };
                let present = if returns { low_bits(ty.bits() / 32) } else { 0 };
                (self.effect(opcode, returns), low_bits(count), present, result)
            }
            _ => {
                let (components, present) = components_to_read(access, used);
                let opcode = if is_buffer { FORMATTED_LOADS[present.count_ones() - 1] } else { opcode };
                let first = self.list_results(present.count_ones(), is_sparse);
                (self.vector_load(opcode, ir), components, present, first)
            }
        };
        if is_sparse {
            present |= 1 << ImageForm::RESIDENCY;
            instruction = instruction.modified(Modifiers::TFE);
        }
        let instruction = if is_buffer {
            instruction.modified(Modifiers::IDXEN)
        } else {
            self.list_address(&address);
            instruction.imm(components | (shape(access) as u32) << 4).modified(self.addressing(access, has_sampler))
        };
        self.push_listed(instruction);
        (self.end_waterfall(waterfall, first, present.count_ones()), present)
    }

    fn addressing(&self, access: &Access, has_sampler: bool) -> Modifiers {
        let is_explicit = access.operands.has(ImageOperands::LOD) || access.operands.has(ImageOperands::DDX);
        match access.ir.op {
            _ if !has_sampler => Modifiers::UNORM,
            Op::Sample | Op::QueryLod if !is_explicit && self.in_divergent_flow() => Modifiers::READS_QUAD,
            _ => Modifiers::empty(),
        }
    }

    /// A sparse read writes either the texel or the status, so both start as zero.
    fn list_results(&mut self, texel_words: u32, is_sparse: bool) -> Operand {
        if !is_sparse {
            return self.new_vector(VGPR, texel_words);
        }
        for index in 0..=texel_words {
            let zero = self.make_vgpr(ZERO);
            self.uses.push(if index == 0 { zero.with(Constraints::TIED) } else { zero.in_vector(index) });
        }
        let first = self.new_vector(VGPR, texel_words + 1);
        self.defs[0] = first.with(Constraints::TIED);
        first
    }

    /// A few addresses may be anywhere; more must form a vector.
    fn list_address(&mut self, address: &Address) {
        let scattered = address.len() as u32 <= self.chip.max_scattered_addresses;
        for (index, &operand) in (0..).zip(address) {
            self.uses.push(if scattered { operand } else { operand.in_vector(index) });
        }
    }
}

/// The instruction's component mask, and the mask of the IR's results that it gives.
fn components_to_read(access: &Access, used: u32) -> (u32, u32) {
    let (texel, form) = ((used & 0b1111).max(1), &access.form);
    let compares = access.operands.has(ImageOperands::REFERENCE);
    match access.ir.op {
        Op::Gather => (if compares { 1 } else { 1 << form.gather_component }, 0b1111),
        Op::Sample if compares => (1, 1),
        Op::QueryLevels => (1 << LEVELS_COMPONENT, 1),
        // A buffer gives its components from the first on.
        _ if form.dim == Dim::Buffer => (0, u32::MAX >> texel.leading_zeros()),
        _ => (texel, texel),
    }
}
