//! Image instructions that do not filter: fetches and queries.

use super::super::chip::Features;
use super::super::isa::{self, Op, texture};
use super::super::operand::*;
use super::descriptors::{Element, Elements};
use super::sampling::Arguments;
use super::{Selector, Words};
use crate::api::{ResourceKind, SupplyKind};
use crate::arena::{Fixed, Result};
use crate::back::machine::Operand;
use crate::ir::{self, Dim, ImageForm, ImageOperands, ResourceDecl};

/// The result of a size query that counts the levels.
const LEVELS: u32 = 3;

/// An image instruction on one element of its resources.
#[derive(Clone, Copy)]
pub(super) struct Access<'s> {
    pub op: ir::Op,
    pub form: ImageForm,
    operands: &'s [ir::Value],
    pub image: Element,
    /// The bits that name the texture and the sampler.
    pub slots: u64,
    /// A bit for each result in use.
    pub mask: u32,
}

impl Access<'_> {
    pub fn value(&self, place: u32) -> ir::Value {
        self.operands.get(place as usize).copied().unwrap_or_default()
    }

    pub fn has(&self, place: u32) -> bool {
        self.value(place).is_some()
    }

    /// How many coordinates name a texel within a layer or a face.
    pub fn axes(&self) -> u32 {
        if self.form.dim == Dim::Cube { 2 } else { self.form.dim.coordinates() }
    }
}

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn image(&mut self, inst: &ir::Inst, [image, sampler]: Elements) -> Result<Words> {
        use ir::Op::*;
        let (form, mask) = (inst.image_form(), u32::from(self.survey.notes[self.walk.at]) & 0xf);
        let slots = texture::slots(image.slot, sampler.slot);
        let access = &Access { op: inst.op, form, operands: self.program.operands(inst), image, slots, mask };
        let ResourceDecl { kind, format, .. } = self.shader.interface.resources[inst.resource()];
        let is_storage = matches!(kind, ResourceKind::StorageImage | ResourceKind::StorageTexelBuffer);
        if form.sparse {
            return Err(self.cx.unsupported("the chip has no sparse images"));
        } else if is_storage && form.multisampled {
            return Err(self.cx.unsupported("the chip has no multisampled storage images"));
        } else if !is_storage && form.dim == Dim::Cube && form.arrayed {
            self.require(Features::CUBE_ARRAYS, "the G80 has no cube arrays")?;
        }
        Ok(match inst.op {
            Sample | Gather | QueryLod => self.sample(access)?,
            Fetch => self.fetch(access),
            QuerySize if is_storage => self.storage_size(access),
            QuerySize => self.texture_size(access),
            QueryLevels => first_word(self.query_size(access, ZERO, 1 << LEVELS)[LEVELS]),
            QuerySamples => {
                let log2 = self.property(image, SupplyKind::ImageSamples, 0);
                first_word(self.compute(Op::ShiftLeft, 0, [Operand::constant(1), log2]))
            }
            LoadImage | StoreImage | AtomicImage => self.storage_access(access, format.bytes())?,
            _ => self.not_lowered()?,
        })
    }

    /// The operand at `place`, or zero if it is absent.
    pub(super) fn argument(&self, access: &Access, place: u32) -> Operand {
        self.values.get(access.value(place)).copied().unwrap_or(Operand::constant(0))
    }

    pub(super) fn query_size(&mut self, access: &Access, level: Operand, mask: u32) -> Words {
        self.texture(Op::Texture, texture::SIZE | access.slots, &Arguments::of(level), mask)
    }

    /// To the hardware, a multisampled texel is a block of plain ones. These are log2 of its width and height.
    fn sample_block(&mut self, access: &Access) -> [Operand; 2] {
        let log2 = self.property(access.image, SupplyKind::ImageSamples, 0);
        let down = self.step(Op::ShiftRight, isa::shift_count(1), [log2, Operand::NONE]);
        [self.step(Op::IAdd, 0, [log2, down.with(MINUS)]), down]
    }

    /// Its column in the block, which is bits 0 and 2 of its number, and its row, which is bit 1.
    fn sample_place(&mut self, sample: Operand) -> [Operand; 2] {
        if let Some(number) = sample.bits() {
            return [number & 1 | number >> 1 & 2, number >> 1 & 1].map(Operand::constant);
        }
        let upper = self.step(Op::ShiftRight, isa::shift_count(1), [sample, Operand::NONE]);
        let [low, row, high] = [(sample, 1), (upper, 1), (upper, 2)]
            .map(|(word, mask)| self.step(Op::And, 0, [word, Operand::constant(mask)]));
        [self.step(Op::IAdd, 0, [low, high]), row]
    }

    #[inline(never)]
    fn texture_size(&mut self, access: &Access) -> Words {
        let mut size = self.query_size(access, self.argument(access, ImageOperands::LOD), access.mask);
        if access.form.multisampled {
            for (axis, log2) in (0..).zip(self.sample_block(access)).filter(|(axis, _)| access.mask >> axis & 1 != 0) {
                size[axis] = self.compute(Op::ShiftRight, 0, [size[axis], log2]);
            }
        }
        size
    }

    #[inline(never)]
    fn fetch(&mut self, access: &Access) -> Words {
        let mut arguments = Arguments::default();
        (0..access.axes()).for_each(|axis| arguments.push(self.argument(access, ImageOperands::COORDINATE + axis)));
        if access.form.multisampled {
            let place = self.sample_place(self.argument(access, ImageOperands::SAMPLE));
            for ((axis, log2), within) in (0..).zip(self.sample_block(access)).zip(place) {
                let corner = self.step(Op::ShiftLeft, 0, [arguments.words[axis], log2]);
                arguments.words[axis] = self.offset_by(corner, within);
            }
        }
        if access.form.arrayed {
            arguments.push(self.argument(access, ImageOperands::LAYER));
        }
        arguments.push(self.argument(access, ImageOperands::LOD));
        self.texture(Op::Texture, texture::FETCH | access.slots, &arguments, access.mask)
    }
}

fn first_word(word: Operand) -> Words {
    Fixed([word, Operand::NONE, Operand::NONE, Operand::NONE])
}
