//! Buffers and storage images before a6xx, where the hardware takes a byte offset on trust and a descriptor only from
//! the instruction. So an access is skipped unless it lies within the size that the driver supplies, and one to an
//! array of resources is written out for each element. A load that is skipped gives zeros.

use super::super::isa::memory;
use super::super::isa::{self, Form, at};
use super::super::operand::*;
use super::descriptors::Element;
use super::memory::{Action, Transfer};
use super::{Selector, Words, present};
use crate::api::SupplyKind;
use crate::arena::{Fixed, Result};
use crate::back::machine::{Kind, Operand, Traits};
use crate::back::select::Select;
use crate::ir::{self, Op};

/// The words of [`SupplyKind::ImageLayout`]: a pitch for each axis, then the address.
const LAYOUT_WORDS: u32 = 4;
/// No image is longer than this along any axis.
const MAX_COORDINATE: u32 = (1 << 27) - 1;

impl Selector<'_, '_> {
    fn property(&mut self, element: &Element, kind: SupplyKind, word: u32) -> Operand {
        let words = match kind {
            SupplyKind::BufferAddress => self.chip.address_words(),
            SupplyKind::ImageSize => 3,
            SupplyKind::ImageLayout => LAYOUT_WORDS,
            _ => 1,
        };
        self.supplied(kind, element.entry, element.count * words, element.number * words + word)
    }

    #[inline(never)]
    pub(super) fn guarded(&mut self, inst: &ir::Inst, transfer: &Transfer, word: Operand) -> Result<Words> {
        let (first, mut chosen) = (self.element_of(inst), Fixed([ZERO; 4]));
        let is_divergent =
            inst.op.is_image() || self.shader.is_divergent(transfer.address) || self.shader.is_divergent(first.index);
        for number in if first.index.is_some() { 0..first.count } else { first.number..first.number + 1 } {
            self.cx.spend(8)?;
            let element = Element { number, ..first };
            let mut condition = self.is_inside(inst, transfer, &element);
            if first.index.is_some() {
                // The last element stands for all beyond it too.
                let test = if number + 1 == first.count { isa::CMPS_U | isa::GE } else { isa::EQUALS };
                let is_named = self.compute(test, [self.values[first.index], Operand::constant(number)]);
                condition = self.both(condition, is_named);
            }
            if condition.is_none() {
                return Ok(self.access_slot(inst, transfer, &element, word));
            }
            let skip = self.branch_if(condition).opposite();
            self.marker(Kind::If, skip, is_divergent);
            let words = self.access_slot(inst, transfer, &element, word);
            self.join_words(&words, &mut chosen, is_divergent);
        }
        Ok(chosen)
    }

    /// `a && b`, where an absent `a` holds.
    fn both(&mut self, a: Operand, b: Operand) -> Operand {
        if a.is_none() { b } else { self.logic(Op::And, a, b) }
    }

    #[inline(never)]
    fn is_inside(&mut self, inst: &ir::Inst, transfer: &Transfer, element: &Element) -> Operand {
        let (kind, lasts) = match transfer.action {
            Action::Size => return Operand::NONE,
            _ if inst.op.is_image() => (SupplyKind::ImageSize, self.texel(inst)),
            _ => {
                let last = self.plus(self.operand(transfer.address), transfer.offset + 4 * transfer.count - 1);
                (SupplyKind::BufferSize, [last, Operand::NONE, Operand::NONE])
            }
        };
        (0..).zip(lasts).filter(|(_, last)| !last.is_none()).fold(Operand::NONE, |so_far, (axis, last)| {
            let size = self.property(element, kind, axis);
            let is_below = self.compute(isa::CMPS_U | isa::LT, [last, size]);
            self.both(so_far, is_below)
        })
    }

    /// From the start of the resource, or on a4xx from address zero.
    fn byte_offset(&mut self, inst: &ir::Inst, transfer: &Transfer, element: &Element) -> Operand {
        let is_absolute = self.chip.generation == 4;
        if !inst.op.is_image() {
            let offset = self.plus(self.operand(transfer.address), transfer.offset);
            let base = is_absolute.then(|| self.property(element, SupplyKind::BufferAddress, 0));
            return base.map_or(offset, |base| self.compute(isa::ADD_U, [base, offset]));
        }
        let base =
            if is_absolute { self.property(element, SupplyKind::ImageLayout, LAYOUT_WORDS - 1) } else { Operand::NONE };
        let bytes =
            (0..).zip(self.texel(inst)).filter(|(_, place)| !place.is_none()).fold(base, |sum, (axis, place)| {
                let pitch = self.property(element, SupplyKind::ImageLayout, axis);
                self.multiply((place, MAX_COORDINATE), (pitch, u32::MAX), sum)
            });
        match transfer.action {
            Action::Atomic(_) if !is_absolute => self.compute(isa::SHR_B, [bytes, Operand::constant(2)]),
            _ => bytes,
        }
    }

    #[inline(never)]
    fn access_slot(&mut self, inst: &ir::Inst, transfer: &Transfer, element: &Element, word: Operand) -> Words {
        let (is_image, is_a5xx) = (inst.op.is_image(), self.chip.generation == 5);
        let (offset_field, data_field) = match transfer.action {
            Action::Size => {
                let kind = if is_image { SupplyKind::ImageSize } else { SupplyKind::BufferSize };
                return Fixed([0, 1, 2, 3].map(|word| {
                    if word < transfer.count { self.property(element, kind, word) } else { Operand::NONE }
                }));
            }
            Action::Load if inst.op == Op::LoadUniform => {
                let words = [0, self.chip.address_words() - 1];
                let base = words.map(|word| self.property(element, SupplyKind::BufferAddress, word));
                return self.load_global(transfer, base);
            }
            Action::Load => (Field::Bit14, Field::Bit1),
            Action::Store => (Field::Bit32, Field::Bit1),
            Action::Atomic(_) => (Field::Bit1, Field::Bit14),
        };
        let offset = [self.byte_offset(inst, transfer, element), if is_a5xx { ZERO } else { Operand::NONE }];
        self.add_vector(present(&offset), offset_field);
        self.add_vector(present(&transfer.data.0), data_field);
        let dimensions = self.add_coordinates(inst, word);
        let opcode = self.resource_opcode(inst, transfer.action);
        let mut bits = self.shape(opcode, inst, transfer, if is_image { dimensions } else { 4 })
            | at(element.slot(), memory::DESCRIPTOR);
        if !is_a5xx && matches!(transfer.action, Action::Atomic(_)) {
            bits &= !memory::TYPED;
        }
        self.issue(transfer.form(), bits, transfer.traits(inst), transfer.mask())
    }

    /// These chips are only known to load one word with each `ldg`.
    #[inline(never)]
    pub(super) fn load_global(&mut self, transfer: &Transfer, [low, high]: [Operand; 2]) -> Words {
        let near = (transfer.offset % memory::LDG_REACH).min(memory::LDG_REACH - 4 * transfer.count);
        let far = self.plus(self.operand(transfer.address), transfer.offset - near);
        let address = match self.chip.address_words() {
            1 if far == ZERO => [low, Operand::NONE],
            1 => [self.compute(isa::ADD_U, [low, far]), Operand::NONE],
            _ => self.add_wide([low, high], far),
        };
        let mut words = Words::default();
        for word in 0..transfer.count {
            self.add_vector(present(&address), Field::Bit14);
            words[word] =
                self.issue(Form::Remote, memory::LDG | memory::loading(near + 4 * word, 1), Traits::PURE, 1)[0];
        }
        words
    }
}
