//! Storage images: how many channels an access moves, and which unit reads them.
//!
//! An a4xx has no `ldib`. Its `ldgb` gives a texel's bits as they lie, which is right only for one 32-bit channel. Any
//! other format is read through a texture slot, and that unit's cache sees no store of the same launch. An a6xx
//! reads there what cannot change.

use super::super::isa::{self, Form, Type, texture};
use super::super::locations::span;
use super::super::operand::*;
use super::memory::{Action, Transfer};
use super::{Selector, Words, present};
use crate::arena::{Fixed, Result};
use crate::back::machine::Operand;
use crate::ir::{self, Dim, ImageForm, ImageOperands, Op, TexelFormat, TexelKind, Value};

const CUBE_FACES: u32 = 6;

impl Selector<'_, '_> {
    fn format(&self, inst: &ir::Inst) -> TexelFormat {
        self.shader.interface.resources[inst.resource()].format
    }

    /// The type of the registers that hold a texel, of a texture too.
    pub(super) fn texel_type(&self, inst: &ir::Inst) -> Type {
        match self.format(inst).kind {
            _ if !inst.image_form().integer => Type::F32,
            TexelKind::Sint => Type::S32,
            _ => Type::U32,
        }
    }

    pub(super) fn storage_image(&mut self, inst: &ir::Inst, form: &ImageForm, mask: u32) -> Result<Words> {
        match (inst.op, self.is_read_as_texture(inst)?) {
            _ if form.multisampled => Err(self.cx.unsupported("the chip has no multisampled storage images")),
            (Op::LoadImage, true) => Ok(self.load_through_texture(inst, form, mask)),
            (Op::LoadImage, false) => self.load_texel(inst, form, mask),
            (Op::QuerySize, as_texture) => self.image_size(inst, form, as_texture && self.chip.is_a6xx()),
            (Op::StoreImage | Op::AtomicImage, _) => self.change_texel(inst, form),
            _ => Err(self.unselectable()),
        }
    }

    fn access_image(&mut self, inst: &ir::Inst, action: Action, count: u32, data: Words) -> Result<Words> {
        self.access_resource(inst, &Transfer { action, address: Value::NONE, offset: 0, count, data })
    }

    fn load_texel(&mut self, inst: &ir::Inst, form: &ImageForm, mask: u32) -> Result<Words> {
        if self.chip.generation != 4 {
            // Before a6xx Mesa never loads fewer channels than the format may have.
            let count = if self.chip.is_a6xx() { span(mask).max(1) } else { 4 };
            return self.access_image(inst, Action::Load, count, Words::default());
        } else if self.format(inst).bits != [32, 0, 0, 0] {
            let cause = "the chip loads an image that is not R32 only from a texture slot, so it cannot be written too";
            return Err(self.cx.unsupported(cause));
        }
        let red = self.access_image(inst, Action::Load, 1, Words::default())?[0];
        Ok(Fixed([red, ZERO, ZERO, if form.integer { ONE } else { float(1.0) }]))
    }

    #[inline(never)]
    fn load_through_texture(&mut self, inst: &ir::Inst, form: &ImageForm, mask: u32) -> Words {
        let [x, y, third] = self.texel(inst);
        let flags = match form.dim {
            _ if third.is_none() => 0,
            Dim::D3 => texture::THREE_D,
            _ => texture::ARRAY,
        };
        self.add_vector(present(&[x, if y.is_none() { ZERO } else { y }, third]), Field::Bit1);
        let bits = texture::ISAM | texture::FULL | flags | texture::result(self.texel_type(inst));
        self.issue_texture(inst, Form::Remote, bits, mask)
    }

    fn change_texel(&mut self, inst: &ir::Inst, form: &ImageForm) -> Result<Words> {
        let data = |index: u32| self.listed(inst, ImageOperands::DATA + index);
        if inst.op == Op::AtomicImage {
            let data = self.atomic_data(form.atomic, data(0), data(1));
            return self.access_image(inst, Action::Atomic(form.atomic), 1, data);
        }
        // Nothing says that an a4xx drops the channels that the format lacks.
        let format = self.format(inst);
        let count = if self.chip.generation == 4 && format.is_known() { format.channels() } else { 4 };
        let mut texel = Words::default();
        for channel in 0..count {
            texel[channel] = if data(channel).is_some() { self.values[data(channel)] } else { ZERO };
        }
        self.access_image(inst, Action::Store, count, texel)
    }

    fn image_size(&mut self, inst: &ir::Inst, form: &ImageForm, as_texture: bool) -> Result<Words> {
        let mut words = match form.dim {
            _ if !as_texture => self.access_image(inst, Action::Size, 3, Words::default())?,
            Dim::Cube => self.query(inst, &ImageForm { dim: Dim::D2, arrayed: true, ..*form }, 0b111),
            _ => self.query(inst, form, self.survey.results[self.walk.at].into()),
        };
        match form.dim {
            // `resinfo` gives the layers in y, and a supply has them in z.
            Dim::D1 if !self.chip.is_a6xx() => words[1] = words[2],
            // Exact for as many faces as an image can have.
            Dim::Cube => {
                let scaled =
                    self.compute(isa::MUL_S24, [words[2], Operand::constant((1u32 << 18).div_ceil(CUBE_FACES))]);
                words[2] = self.compute(isa::SHR_B, [scaled, Operand::constant(18)]);
            }
            _ => {}
        }
        Ok(words)
    }
}
