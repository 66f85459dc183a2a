//! Physical storage buffers. Unlike any other pointer, a raw address is a value too: a 64-bit scalar that can be
//! stored, chosen between and cast. An access chain from one is both at once.

use super::ids::{Definition, Kind};
use super::pointers::{Index, Pointer, Storage};
use super::types::{Number, TypeId, TypeInfo};
use super::{Opcode, Translator};
use crate::arena::Result;
use crate::front::addresses::{element_address, require_addresses};
use crate::ir::{Op, Type, Value};

impl Translator<'_, '_, '_> {
    /// `OpTypeForwardPointer`, which has no `pointee` yet, or an `OpTypePointer` to a physical storage buffer.
    #[inline(never)]
    pub(super) fn declare_address_type(&mut self, pointee: TypeId) -> Result {
        require_addresses(self.b)?;
        let Definition { kind, ty, .. } = self.definition(self.word(0));
        if kind == Kind::Type && self.types[ty].is_address && self.types[ty].element.is_none() {
            self.types[ty].element = pointee;
            return Ok(());
        }
        let stride_or_members = self.decorations_of(self.word(0))?.stride_or_set;
        let scalar = self.scalar_type(Number::Integer, Type::Double);
        self.define_type(TypeInfo { is_address: true, element: pointee, stride_or_members, ..scalar })
    }

    /// The pointer that the value `id` is.
    #[inline(never)]
    pub(super) fn address_as_pointer(&self, id: u32) -> Result<Pointer> {
        let Definition { kind, ty, data, .. } = self.definition(id);
        match kind {
            Kind::Address => Ok(self.pointer_of_address(data)),
            Kind::Value if self.types[ty].is_address && self.types[ty].element.is_some() => {
                let dynamic = self.checked(self.scalars[data], Type::Double)?;
                Ok(Pointer { dynamic, ..Pointer::new(Storage::Global, self.types[ty].element) })
            }
            _ => Err(self.wrong_id(id)),
        }
    }

    /// An array that has a length is still kept to it. One without may be indexed by any signed number.
    #[inline(never)]
    pub(super) fn address_chain(&mut self, mut pointer: Pointer) -> Result {
        let steps_base = self.inst.is(Opcode::PtrAccessChain) || self.inst.is(Opcode::InBoundsPtrAccessChain);
        for operand in 3..self.inst.operand_count() {
            let is_step = steps_base && operand == 3;
            let parent = self.types[if is_step { self.operand(2)?.ty } else { pointer.ty }];
            if is_step || parent.is_runtime_array() {
                self.require(parent.stride() != 0, "an array or a pointer has no stride")?;
                let index = self.number(operand)?;
                pointer.dynamic = element_address(self.b, pointer.dynamic, index, true, parent.stride());
                pointer.ty = if is_step { pointer.ty } else { parent.element };
            } else {
                let index = self.index_operand(operand)?;
                self.descend(&mut pointer, Index::of(&self.b.program, index))?;
            }
        }
        self.resolve_component(&mut pointer);
        let ty = self.type_operand(0)?;
        self.require(self.types[ty].is_address, "a chain from a raw address does not give one")?;
        let address = self.b.with_word(Op::IAdd, pointer.dynamic, pointer.offset);
        self.define_address(ty, address, pointer)
    }

    /// A [`Kind::Address`] has two entries among the scalars. The second is no value, but an index into the pointers.
    #[inline]
    fn define_address(&mut self, ty: TypeId, address: Value, pointer: Pointer) -> Result {
        let (start, index) = (self.scalars.len(), self.pointers.push(pointer));
        self.scalars.extend_from_slice(&[address, Value(index)]);
        self.define(self.word(1), Kind::Address, ty, start)
    }

    /// The pointer of the [`Kind::Address`] whose scalars begin at `start`.
    fn pointer_of_address(&self, start: u32) -> Pointer {
        self.pointers[self.scalars[start + 1].0]
    }
}
