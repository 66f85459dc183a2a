//! Storage images, which are plain memory in `g[]`. Their texels are packed already; see [`texels`](super::super::texels).
//!
//! An access happens only inside the image, and only if the image's texels have the size that the access is for. So a
//! shader that declares the wrong format reaches nothing. With no declared format there is an access for each size.

use super::super::isa::{Op, test};
use super::super::operand::ZERO;
use super::super::texels::FORMAT_RESULT;
use super::memory::Global;
use super::textures::Access;
use super::{Selector, Words};
use crate::api::SupplyKind;
use crate::arena::{Fixed, Result};
use crate::back::machine::Operand;
use crate::ir::{self, Dim, ImageOperands};

const TEXEL_SIZES: [u32; 5] = [1, 2, 4, 8, 16];
/// The words of [`SupplyKind::ImageLayout`].
const TEXEL_STEP: u32 = 0;
const ROW_STEP: u32 = 1;
const SLICE_STEP: u32 = 2;
/// The step to the next slice has so many low zeros, which lets a 24-bit multiply take it.
const SLICE_ALIGN_LOG2: u32 = 8;
const NOTHING: Operand = Operand::constant(0);

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn storage_size(&mut self, access: &Access) -> Words {
        let mut size = Words::default();
        if access.mask >> FORMAT_RESULT & 1 != 0 {
            size[FORMAT_RESULT] = self.property(access.image, SupplyKind::ImageFormat, 0);
        }
        (0..3).for_each(|axis| size[axis] = self.property(access.image, SupplyKind::ImageSize, axis));
        if access.form.dim == Dim::D1 {
            size[1] = size[2];
        } else if access.form.dim == Dim::Cube {
            // A sixth, for any number of faces that an address can hold.
            let scaled = self.compute(Op::Mul24, 0, [size[2], Operand::constant(0xaaab)]);
            size[2] = self.shift(Op::ShiftRight, scaled, 18);
        }
        size
    }

    /// The address of the texel's row, and whether the texel is inside the image.
    #[inline(never)]
    fn texel_row(&mut self, access: &Access) -> (Operand, Operand) {
        let coordinate = |axis| (axis < access.axes()).then(|| self.argument(access, ImageOperands::COORDINATE + axis));
        let layer = access.has(ImageOperands::LAYER).then(|| self.argument(access, ImageOperands::LAYER));
        let (x, y, z) = (self.argument(access, ImageOperands::COORDINATE), coordinate(1), layer.or(coordinate(2)));
        let mut row = NOTHING;
        if let Some(y) = y {
            let step = self.property(access.image, SupplyKind::ImageLayout, ROW_STEP);
            row = self.compute(Op::Mul24, 0, [y, step]);
        }
        if let Some(z) = z {
            let step = self.property(access.image, SupplyKind::ImageLayout, SLICE_STEP);
            let step = self.shift(Op::ShiftRight, step, SLICE_ALIGN_LOG2);
            let z = self.shift(Op::ShiftLeft, z, SLICE_ALIGN_LOG2);
            row = self.compute(Op::Mad24, 0, [z, step, row]);
        }
        let mut inside = None;
        for (axis, coordinate) in (0..).zip([Some(x), y, z]) {
            let Some(coordinate) = coordinate else { continue };
            let size = self.property(access.image, SupplyKind::ImageSize, axis);
            let below = self.compute(Op::ISet, test::bits(test::LESS), [coordinate, size]);
            inside = Some(inside.map_or(below, |inside| self.compute(Op::And, 0, [inside, below])));
        }
        (row, inside.unwrap_or(ZERO))
    }

    /// Where the texel is if texels have `bytes` bytes.
    #[inline(never)]
    fn texel_place(&mut self, access: &Access, (row, inside): (Operand, Operand), bytes: u32) -> Global {
        let x = self.argument(access, ImageOperands::COORDINATE);
        // Only a buffer, which has no rows, can be wider than 24 bits.
        let address = match row {
            NOTHING => self.shift(Op::ShiftLeft, x, bytes.trailing_zeros()),
            _ => self.compute(Op::Mad24, 0, [x, Operand::constant(bytes), row]),
        };
        let step = self.property(access.image, SupplyKind::ImageLayout, TEXEL_STEP);
        let has_size = self.step(Op::ISet, test::bits(test::EQUAL), [step, Operand::constant(bytes)]);
        self.compute(Op::And, 0, [inside, has_size]);
        Global { slot: access.image.slot, address, guard: self.guard_on_last(), miss: Operand::NONE }
    }

    /// `declared_bytes` is the size of a texel, or zero if the source does not say.
    #[inline(never)]
    pub(super) fn storage_access(&mut self, access: &Access, declared_bytes: u32) -> Result<Words> {
        let least = if access.op == ir::Op::AtomicImage { 4 } else { 1 };
        let (row, mut results) = (self.texel_row(access), Fixed([NOTHING; 4]));
        for bytes in TEXEL_SIZES.into_iter().filter(|&bytes| bytes >= least && [0, bytes].contains(&declared_bytes)) {
            let words = self.texel_access(access, row, bytes)?;
            // An access that does not happen gives zeros.
            for index in (0..4).filter(|&index| !words[index].is_none()) {
                results[index] = match results[index] {
                    NOTHING => words[index],
                    earlier => self.compute(Op::Or, 0, [earlier, words[index]]),
                };
            }
        }
        Ok(results)
    }

    #[inline(never)]
    fn texel_access(&mut self, access: &Access, row: (Operand, Operand), bytes: u32) -> Result<Words> {
        let mut data = Fixed([0, 1, 2, 3].map(|index| self.argument(access, ImageOperands::DATA + index)));
        if access.op == ir::Op::StoreImage {
            (0..bytes.div_ceil(4)).for_each(|index| data[index] = self.own_register(data[index]));
        }
        let (place, mut words) = (self.texel_place(access, row, bytes), Words::default());
        match access.op {
            ir::Op::LoadImage => {
                let wanted = (u32::BITS - access.mask.leading_zeros()).next_power_of_two();
                words = self.load_global(place, bytes.min(wanted * 4));
            }
            ir::Op::StoreImage => self.store_global(place, data, bytes),
            ir::Op::AtomicImage => words[0] = self.global_atomic(place, access.form.atomic, [data[0], data[1]])?,
            _ => self.not_lowered()?,
        }
        Ok(words)
    }
}
