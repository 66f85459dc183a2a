//! Image instructions that do not filter: fetches, queries, and storage images, which are plain memory in `g[]`.

use super::super::isa::{self, Op, test, texture};
use super::super::operand::*;
use super::memory::Global;
use super::resources::{Element, Elements};
use super::sampling::Arguments;
use super::{Selector, Words};
use crate::api::{ResourceKind, SupplyKind};
use crate::arena::{Fixed, Result};
use crate::back::machine::Operand;
use crate::ir::{self, Dim, ImageForm, ImageOperands, ResourceId};

const TEXEL_BYTES: u32 = 16;
/// A two-dimensional address has its row in the high half.
const ROW: u32 = 1 << 16;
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
        let (form, mask) = (ImageForm::unpack(inst.imm), u32::from(self.layout.notes[self.at]) & 0xf);
        let slots = texture::slots(image.slot, sampler.slot);
        let access = &Access { op: inst.op, form, operands: self.program.operands(inst), image, slots, mask };
        let kind = self.shader.interface.resources[ResourceId(inst.object)].kind;
        let is_storage = matches!(kind, ResourceKind::StorageImage | ResourceKind::StorageTexelBuffer);
        if form.sparse {
            return Err(self.cx.unsupported("the chip has no sparse images"));
        } else if is_storage && form.multisampled {
            return Err(self.cx.unsupported("the chip has no multisampled storage images"));
        } else if !is_storage && form.dim == Dim::Cube && form.arrayed {
            self.require_gt215("the G80 has no cube arrays")?;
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
            _ => self.storage_access(access)?,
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

    #[inline(never)]
    fn storage_size(&mut self, access: &Access) -> Words {
        let mut size = Fixed([0, 1, 2, 2].map(|axis| self.property(access.image, SupplyKind::ImageSize, axis)));
        if access.form.dim == Dim::D1 {
            size[1] = size[2];
        } else if access.form.dim == Dim::Cube {
            // A sixth, for any number of faces that an address can hold.
            let scaled = self.compute(Op::Mul24, 0, [size[2], Operand::constant(0xaaab)]);
            size[2] = self.shift(Op::ShiftRight, scaled, 18);
        }
        size
    }

    fn texel_place(&mut self, access: &Access) -> Global {
        let coordinate = |axis| (axis < access.axes()).then(|| self.argument(access, ImageOperands::COORDINATE + axis));
        let layer = access.has(ImageOperands::LAYER).then(|| self.argument(access, ImageOperands::LAYER));
        let (x, y, z) = (self.argument(access, ImageOperands::COORDINATE), coordinate(1), layer.or(coordinate(2)));
        let mut address = self.compute(Op::Mul24, 0, [x, Operand::constant(TEXEL_BYTES)]);
        let row = match (y, z) {
            (Some(y), Some(z)) => {
                let height = self.property(access.image, SupplyKind::ImageSize, 1);
                Some(self.compute(Op::Mad24, 0, [z, height, y]))
            }
            _ => y.or(z),
        };
        match row {
            Some(row) => address = self.compute(Op::Mad24, 0, [row, Operand::constant(ROW), address]),
            None => address = self.shift(Op::ShiftLeft, x, TEXEL_BYTES.ilog2()),
        }
        let mut inside = None;
        for (axis, coordinate) in (0..).zip([Some(x), y, z]) {
            let Some(coordinate) = coordinate else { continue };
            let size = self.property(access.image, SupplyKind::ImageSize, axis);
            let below = self.compute(Op::ISet, test::bits(test::LESS), [coordinate, size]);
            inside = Some(inside.map_or(below, |inside| self.compute(Op::And, 0, [inside, below])));
        }
        Global { slot: access.image.slot, address, guard: self.guard_on_last() }
    }

    #[inline(never)]
    fn storage_access(&mut self, access: &Access) -> Result<Words> {
        let data = [0, 1, 2, 3].map(|index| self.argument(access, ImageOperands::DATA + index));
        let place = self.texel_place(access);
        Ok(match access.op {
            ir::Op::LoadImage => self.load_global(place, (u32::BITS - access.mask.leading_zeros()).next_power_of_two()),
            ir::Op::StoreImage => {
                let data = Fixed(data.map(|word| self.own_register(word)));
                self.store_global(place, data, 4);
                Words::default()
            }
            _ => first_word(self.global_atomic(place, access.form.atomic, [data[0], data[1]])?),
        })
    }
}

pub(super) fn first_word(word: Operand) -> Words {
    Fixed([word, Operand::NONE, Operand::NONE, Operand::NONE])
}
