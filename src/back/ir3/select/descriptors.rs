//! Finds the descriptor of an access, and reaches storage buffers and images on a6xx, where the descriptor bounds them.

use super::super::isa::memory::{self, Atomic};
use super::super::isa::{self, Form, at, by_generation, texture};
use super::super::operand::*;
use super::super::state::fields::fragment::PREFETCH_IS_BINDLESS;
use super::super::survey::sets::Home;
use super::memory::{Action, Transfer};
use super::reuse::Derived;
use super::{Selector, Words, present};
use crate::api::SupplyKind;
use crate::arena::{Fixed, Result};
use crate::back::machine::{Constraints, Operand, Traits};
use crate::back::resources::{bad_binding, clamp_element};
use crate::back::select::Select;
use crate::ir::{self, Dim, ImageOperands, Op, ResourceId, Value};

/// One element of an array of resources, or any that `index` names.
#[derive(Clone, Copy)]
pub struct Element {
    /// The array's entry in the result, its length, and where its descriptors are.
    pub entry: u32,
    pub count: u32,
    pub home: Home,
    pub number: u32,
    pub index: Value,
}

impl Element {
    pub fn slot(&self) -> u32 {
        self.home.first + self.number * self.home.step
    }
}

impl Selector<'_, '_> {
    pub(super) fn element(&self, id: ResourceId, index: Value) -> Element {
        let (entry, binding) = (self.survey.resources.entry(id), self.survey.resources.binding(self.result, id));
        // Where the launch decides the length, even a constant index is clamped by the code.
        let constant = self.program.constant(index).filter(|&number| binding.count != 0 || number == 0);
        let known = constant.or((index.is_none() || binding.count == 1).then_some(0));
        let (number, index) = known.map_or((0, index), |number| (clamp_element(&binding, number), Value::NONE));
        Element { entry, count: binding.count, home: Home::of(&binding), number, index }
    }

    /// The buffer or image of an access.
    pub(super) fn element_of(&self, inst: &ir::Inst) -> Element {
        let index = match inst.op {
            ir::image_ops!() => self.listed(inst, ImageOperands::IMAGE),
            Op::AtomicBuffer => self.program.atomic_operands(inst).descriptor,
            _ => inst.descriptor(),
        };
        self.element(inst.resource(), index)
    }

    /// The slot of an element, or its index in a set, kept inside its array.
    pub(super) fn slot(&mut self, element: &Element) -> Operand {
        let mut index = self.operand(element.index);
        if element.index.is_some() && element.count == 0 {
            let last = self.supplied(SupplyKind::LastDescriptor, element.entry, 1, 0);
            index = self.compute(isa::MIN_U, [index, last]);
        } else if element.index.is_some() && self.bound(element.index) >= element.count {
            let last = element.count.saturating_sub(1);
            index = self.once((index, Derived::AtMost(last)), |this| {
                this.compute(isa::MIN_U, [index, Operand::constant(last)])
            });
        }
        if element.index.is_some() && element.home.step != 1 {
            let step = element.home.step;
            index =
                self.multiply((index, element.count.wrapping_sub(1)), (Operand::constant(step), step), Operand::NONE);
        }
        self.plus(index, element.slot())
    }

    /// The bits that name the texture and the sampler of an access. What registers that takes join the list.
    #[inline(never)]
    pub(super) fn texture_descriptors(&mut self, inst: &ir::Inst) -> u64 {
        let image = self.element_of(inst);
        let sampler = matches!(inst.op, Op::Sample | Op::Gather | Op::QueryLod)
            .then(|| self.element(inst.image_form().sampler, self.listed(inst, ImageOperands::SAMPLER)));
        let slots = [self.slot(&image), sampler.map_or(ZERO, |sampler| self.slot(&sampler))];
        let sampler = sampler.unwrap_or(image);
        // An a3xx has one mode, in which the threads may differ.
        let is_divergent = self.chip.generation > 3
            && (self.shader.is_divergent(image.index) || self.shader.is_divergent(sampler.index));
        let immediates = match slots.map(|slot| slot.bits()) {
            [Some(image @ ..texture::TEXTURE_REACH), Some(sampler @ ..texture::SAMPLER_REACH)] => {
                Some(at(sampler, texture::SAMPLER) | at(image, texture::TEXTURE))
            }
            _ => None,
        };
        match (image.home.set, sampler.home.set, immediates) {
            (None, None, Some(bits)) => bits,
            (None, None, None) => {
                let halves = slots.map(|slot| self.narrow(slot));
                self.add_vector(&halves, Field::Bit21);
                texture::INDEXED | if is_divergent { texture::NONUNIFORM } else { 0 }
            }
            (Some(set), Some(other), Some(bits)) if set == other => {
                texture::in_set(set) | texture::SET_IMMEDIATE | bits
            }
            (Some(set), Some(other), _) => {
                self.add_vector(&slots, Field::Bit21);
                if set != other {
                    let a1 = self.set_state(A1, Form::Move, isa::MOV_HALF, &[Operand::constant(other.into())]);
                    self.list.push(a1);
                }
                texture::in_set(set) | texture::set_indexed(is_divergent, set != other)
            }
            _ => {
                let binding = self.survey.resources.binding(self.result, inst.resource());
                let cause = "a texture and its sampler must both be in slots, or both in tables";
                bad_binding(self.cx, cause, binding.set, binding.binding);
                0
            }
        }
    }

    /// What names the texture and the sampler of a prefetch in its command, and their indices if they are in sets.
    pub(super) fn prefetched_descriptors(&self, inst: &ir::Inst) -> (u32, u32) {
        let [image, sampler] = inst.resources().map(|id| Home::of(&self.survey.resources.binding(self.result, id)));
        let named = |image: u32, sampler: u32| sampler << 7 | image << 11;
        match image.set.zip(sampler.set) {
            Some(sets) => {
                (named(sets.0.into(), sets.1.into()) | PREFETCH_IS_BINDLESS, image.first << 16 | sampler.first)
            }
            None => (named(image.first, sampler.first), 0),
        }
    }

    /// The bits that name the descriptor of an access. If that takes a register, it joins the list.
    pub(super) fn descriptor(&mut self, inst: &ir::Inst) -> u64 {
        let element = self.element_of(inst);
        let slot = self.slot(&element);
        let immediate = slot.bits().filter(|&slot| slot < memory::DESCRIPTOR_REACH);
        let index = immediate.map(|slot| at(slot, memory::DESCRIPTOR)).unwrap_or_else(|| {
            self.add_vector(&[slot], Field::Bit41);
            if self.shader.is_divergent(element.index) { memory::NONUNIFORM_INDEX } else { memory::UNIFORM_INDEX }
        });
        index | element.home.set.map_or(0, memory::in_set)
    }

    /// Whether the texture unit serves an access to a storage buffer or image. Fails if a map asks that of it in vain.
    pub(super) fn is_read_as_texture(&self, inst: &ir::Inst) -> Result<bool> {
        let as_texture = self.survey.is_read_as_texture(self.result, inst.resource());
        if as_texture && inst.op.is(ir::Traits::EFFECT) {
            let binding = self.survey.resources.binding(self.result, inst.resource());
            return Err(bad_binding(
                self.cx,
                "what is in a texture slot cannot be written",
                binding.set,
                binding.binding,
            ));
        } else if as_texture && inst.is_coherent() {
            return Err(self.cx.unsupported("the chip cannot load coherently from what is in a texture slot"));
        }
        Ok(as_texture)
    }

    /// A word of a buffer, or its size, through the texture unit. To that a buffer is one row of texels.
    #[inline(never)]
    pub(super) fn read_as_texture(&mut self, inst: &ir::Inst, transfer: &Transfer) -> Words {
        let words = texture::result(isa::Type::U32);
        if transfer.action == Action::Size {
            let length = self.issue_texture(inst, Form::Remote, texture::GETBUF | words, 1)[0];
            return Fixed([self.compute(isa::SHL_B, [length, Operand::constant(2)]); 4]);
        }
        let coordinates = self.in_first_row(transfer);
        self.add_vector(&coordinates, Field::Bit1);
        self.issue_texture(inst, Form::Remote, texture::ISAM | texture::FULL | words, 1)
    }

    /// A word's number, and zero. The two are made side by side where that is possible, since the allocator would else
    /// find their neighbouring registers taken, and copy them just before the fetch.
    fn in_first_row(&mut self, transfer: &Transfer) -> [Operand; 2] {
        let column = self.scaled(transfer.address, 2, transfer.offset / 4);
        let is_recent = self.function.definition(column).is_some_and(|at| at + 1 == self.function.insts.len());
        let Some((bits, sources)) = self.binary_producer(column).filter(|_| is_recent) else { return [column, ZERO] };
        let row = self.function.temp(WORD);
        self.function.push(Form::Move.inst(isa::MOV, Traits::PURE | Traits::FEEDS_NEXT), &[row], &[ZERO]);
        [self.pure(Form::Binary, bits, WORD, present(&sources)), row]
    }

    /// Adds the bits that describe the texels of an image, or the words of a buffer.
    pub(super) fn shape(&self, bits: u64, inst: &ir::Inst, transfer: &Transfer, dimensions: u32) -> u64 {
        let bits = bits | memory::shape(dimensions, transfer.count);
        match transfer.action {
            _ if !inst.op.is_image() => bits,
            Action::Load | Action::Store => memory::with_type(bits, self.texel_type(inst)) | memory::TYPED,
            _ => bits | memory::TYPED,
        }
    }

    /// x, y and the slice or layer of a texel. A 1D image has no y.
    pub(super) fn texel(&self, inst: &ir::Inst) -> [Operand; 3] {
        let at = |place| self.operand(self.listed(inst, place));
        let third = if inst.image_form().dim == Dim::D3 { ImageOperands::COORDINATE + 2 } else { ImageOperands::LAYER };
        [at(ImageOperands::COORDINATE), at(ImageOperands::COORDINATE + 1), at(third)]
    }

    /// The number of the buffer's word that an access starts at, if its instruction takes one.
    pub(super) fn word_number(&mut self, inst: &ir::Inst, transfer: &Transfer) -> Operand {
        match inst.op {
            Op::LoadBuffer | Op::StoreBuffer | Op::AtomicBuffer => {
                self.scaled(transfer.address, 2, transfer.offset / 4)
            }
            _ => Operand::NONE,
        }
    }

    /// Adds the coordinates of a texel, or the number of a buffer's `word`, to the list. Returns how many there are.
    pub(super) fn add_coordinates(&mut self, inst: &ir::Inst, word: Operand) -> u32 {
        let coordinates = match inst.op.is_image().then(|| self.texel(inst)) {
            Some([x, Operand::NONE, layer]) => [x, layer, Operand::NONE],
            Some(texel) => texel,
            None => [word, Operand::NONE, Operand::NONE],
        };
        self.add_vector(present(&coordinates), Field::Bit24);
        present(&coordinates).len() as u32
    }

    /// This generation's opcode for an access to a buffer or an image.
    pub(super) fn resource_opcode(&self, inst: &ir::Inst, action: Action) -> u64 {
        match (action, inst.op.is_image()) {
            (Action::Load, false) => self.chip.pick(by_generation::LOAD_BUFFER),
            (Action::Load, true) => self.chip.pick(by_generation::LOAD_IMAGE),
            (Action::Store, false) => self.chip.pick(by_generation::STORE_BUFFER),
            (Action::Store, true) => self.chip.pick(by_generation::STORE_IMAGE),
            (Action::Atomic(operation), _) => {
                let layout = if self.chip.is_a6xx() { Atomic::Described } else { Atomic::Slot };
                memory::atomic(layout, operation) | self.chip.pick(by_generation::ATOMIC)
            }
            (Action::Size, _) => memory::RESINFO_B,
        }
    }

    #[inline(never)]
    pub(super) fn described(&mut self, inst: &ir::Inst, transfer: &Transfer) -> Words {
        let bits = self.resource_opcode(inst, transfer.action) | self.descriptor(inst);
        match transfer.action {
            Action::Size => {
                let dimensions = if inst.op.is_image() { 3 } else { 1 };
                let bits = bits | memory::shape(dimensions, 1);
                let mut sizes = self.issue(Form::Local, bits, transfer.traits(inst), 0b111);
                if inst.op == Op::BufferSize {
                    sizes[0] = self.compute(isa::SHL_B, [sizes[0], Operand::constant(2)]);
                }
                return sizes;
            }
            Action::Load => {}
            Action::Store => self.add_vector(present(&transfer.data.0), Field::Bit32),
            // The result takes the register before the data.
            Action::Atomic(_) => {
                let run = [self.pure(Form::Undefined, 0, WORD, &[]), transfer.data[0], transfer.data[1]];
                self.add_run(present(&run), Operand::NONE.in_field(Field::Bit32).constraints | Constraints::TIED);
            }
        }
        let word = self.word_number(inst, transfer);
        let dimensions = self.add_coordinates(inst, word);
        self.issue(
            transfer.form(),
            self.shape(bits, inst, transfer, dimensions),
            transfer.traits(inst),
            transfer.mask(),
        )
    }
}
