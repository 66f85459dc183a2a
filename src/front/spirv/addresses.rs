//! Physical storage buffers. Unlike any other pointer, a raw address is a value too: a 64-bit scalar that can be
//! stored, chosen between and cast. An access chain from one is both at once.

use super::ids::{Definition, Kind};
use super::pointers::{Index, Pointer, Storage};
use super::types::{Number, Shape, TypeId, TypeInfo, Width};
use super::{Opcode, Translator};
use crate::arena::Result;
use crate::front::wide::Wide;
use crate::ir::{Type, Value};

/// Where a [`Kind::Address`] has its pointer's place, after its two words.
const PLACE: u32 = 2;

impl Translator<'_, '_, '_> {
    /// `OpTypeForwardPointer`, which has no `pointee` yet, or an `OpTypePointer` to a physical storage buffer.
    #[inline(never)]
    pub(super) fn declare_address_type(&mut self, pointee: TypeId) -> Result {
        crate::front::wide::require_addresses(self.b)?;
        let Definition { kind, ty, .. } = self.definition(self.word(0));
        if kind == Kind::Type && self.types[ty].is_address && self.types[ty].element.is_none() {
            self.types[ty].element = pointee;
            return Ok(());
        }
        let stride_or_members = self.decorations_of(self.word(0))?.stride_or_set;
        let scalar = self.scalar_type(Number::Integer, Width::Double);
        self.define_type(TypeInfo { is_address: true, element: pointee, stride_or_members, ..scalar })
    }

    /// The pointer that the value `id` is.
    #[inline(never)]
    pub(super) fn address_as_pointer(&self, id: u32) -> Result<Pointer> {
        let Definition { kind, ty, data, .. } = self.definition(id);
        match kind {
            Kind::Address => Ok(self.pointers[self.scalars[data + PLACE].0]),
            Kind::Value if self.types[ty].is_address && self.types[ty].element.is_some() => {
                let [low, high] = [0, 1].map(|word| self.checked(self.scalars[data + word], Type::Word));
                Ok(Pointer { dynamic: low?, outer: high?, ..Pointer::new(Storage::Global, self.types[ty].element) })
            }
            _ => Err(self.wrong_id(id)),
        }
    }

    /// Moves a raw address on by `index` times `stride` bytes.
    #[inline(never)]
    pub(super) fn advance_address(&mut self, pointer: &mut Pointer, index: Wide, stride: u32) {
        let distance = Wide::constant(self.b, stride.into()).times(self.b, index);
        let moved = Wide { low: pointer.dynamic, high: pointer.outer }.plus(self.b, distance);
        (pointer.dynamic, pointer.outer) = (moved.low, moved.high);
    }

    /// An array that has a length is still kept to it. One without may be indexed by any signed number.
    #[inline(never)]
    pub(super) fn address_chain(&mut self, mut pointer: Pointer) -> Result {
        self.require(pointer.storage == Storage::Global, "only a raw address can be stepped past its pointee")?;
        let steps_base = self.inst.is(Opcode::PtrAccessChain) || self.inst.is(Opcode::InBoundsPtrAccessChain);
        for operand in 3..self.inst.operand_count() {
            let is_step = steps_base && operand == 3;
            let parent = self.types[if is_step { self.operand(2)?.ty } else { pointer.ty }];
            if is_step || parent.shape == Shape::Array && parent.length == 0 {
                self.require(parent.stride_or_members != 0, "an array or a pointer has no stride")?;
                let index = self.wide(operand, 0, true)?;
                self.advance_address(&mut pointer, index, parent.stride_or_members);
                pointer.ty = if is_step { pointer.ty } else { parent.element };
            } else {
                let index = self.index_operand(operand)?;
                self.descend(&mut pointer, Index::of(&self.b.program, index))?;
            }
        }
        self.resolve_component(&mut pointer);
        let (ty, base) = (self.type_operand(0)?, Wide { low: pointer.dynamic, high: pointer.outer });
        self.require(self.types[ty].is_address, "a chain from a raw address does not give one")?;
        let Wide { low, high } = Wide::constant(self.b, pointer.offset.into()).plus(self.b, base);
        let (start, place) = (self.scalars.len(), self.pointers.push(pointer));
        self.scalars.extend_from_slice(&[low, high, Value(place)]);
        self.define(self.word(1), Kind::Address, ty, start)
    }
}
