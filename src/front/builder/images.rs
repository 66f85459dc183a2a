//! Textures, samplers and storage images.

use super::{Class, Definition, Translator};
use crate::api::builder::record::Kind;
use crate::api::{ResourceKind, Stage};
use crate::arena::Result;
use crate::ir::{Dim, ImageForm, ImageOperands, Op, ResourceId, Type, Value};

/// By [`Shape`](crate::api::builder::Shape): the dimensions, whether it has layers, and whether it has samples.
const SHAPES: [(Dim, bool, bool); 7] = [
    (Dim::D1, false, false),
    (Dim::D2, false, false),
    (Dim::D3, false, false),
    (Dim::D2, true, false),
    (Dim::Cube, false, false),
    (Dim::D2, false, true),
    (Dim::Buffer, false, false),
];

impl Translator<'_, '_, '_> {
    #[inline(never)]
    pub(super) fn declare_image(&mut self, kind: Kind) -> Result {
        let shape = SHAPES.get(self.number(0) as usize);
        let &(dim, arrayed, multisampled) = shape.ok_or_else(|| self.cx.invalid("an unknown shape of image"))?;
        self.result.detail = ImageForm { dim, arrayed, multisampled, integer: self.has(1), ..<_>::default() }.pack();
        match (kind, dim) {
            (Kind::Sampler, _) => self.bind(Class::Sampler, ResourceKind::Sampler),
            (Kind::Texture, Dim::Buffer) => self.bind(Class::Texture, ResourceKind::UniformTexelBuffer),
            (Kind::Texture, _) => self.bind(Class::Texture, ResourceKind::Texture),
            (_, Dim::Buffer) => self.bind(Class::StorageImage, ResourceKind::StorageTexelBuffer),
            _ => {
                self.require(dim != Dim::Cube && !multisampled, "only a texture can be a cube or have samples")?;
                self.bind(Class::StorageImage, ResourceKind::StorageImage)
            }
        }
    }

    #[inline(never)]
    pub(super) fn use_image(&mut self, kind: Kind, image: &Definition) -> Result {
        let (mut form, mut operands) = (ImageForm::unpack(image.detail), ImageOperands::default());
        let is_texture = image.class == Class::Texture;
        let has_levels = is_texture && !form.multisampled && form.dim != Dim::Buffer;
        let (op, results) = match kind {
            Kind::Size => {
                operands[ImageOperands::LOD] = if has_levels { self.b.word(0) } else { Value::NONE };
                let axes = if form.dim == Dim::Cube { 2 } else { form.dim.coordinates() };
                (Op::QuerySize, axes + u32::from(form.arrayed))
            }
            Kind::Sample if has_levels => {
                let sampler = self.operand(1)?;
                self.require(sampler.class == Class::Sampler, "an operand is not a sampler")?;
                (form.sampler, operands[ImageOperands::LOD]) = (ResourceId(sampler.object), self.optional_word(3)?);
                if !self.has(3) {
                    self.require_stage(Stage::Fragment)?;
                }
                (Op::Sample, 4)
            }
            Kind::Load if form.dim != Dim::Cube && (has_levels || form.multisampled == self.has(2)) => {
                let place = if form.multisampled { ImageOperands::SAMPLE } else { ImageOperands::LOD };
                operands[place] = self.optional_word(2)?;
                (if is_texture { Op::Fetch } else { Op::LoadImage }, 4)
            }
            Kind::Store if !is_texture => {
                let texel = self.words(1, 4)?;
                (0..4).for_each(|component| operands[ImageOperands::DATA + component] = texel[component]);
                (Op::StoreImage, 0)
            }
            Kind::Atomic | Kind::CompareExchange if !is_texture => {
                (form.atomic, operands[ImageOperands::DATA], operands[ImageOperands::DATA + 1]) =
                    self.atomic_operands(kind, Type::Word)?;
                self.require(
                    form.integer != form.atomic.is_float(),
                    "the atomic operation does not suit the image's texels",
                )?;
                (Op::AtomicImage, 1)
            }
            _ => return Err(self.cx.invalid("an image of this kind and shape does not allow the call")),
        };
        if kind != Kind::Size {
            let axes = form.dim.coordinates();
            let coordinates = self.words(if kind == Kind::Load { 1 } else { 2 }, axes + u32::from(form.arrayed))?;
            (0..axes).for_each(|axis| operands[ImageOperands::COORDINATE + axis] = coordinates[axis]);
            operands[ImageOperands::LAYER] = coordinates[axes];
        }
        let access = self.b.image(op, ResourceId(image.object), form, &operands);
        for result in 0..results {
            let value = self.b.extract(access, result);
            self.give(value);
        }
        Ok(())
    }
}
