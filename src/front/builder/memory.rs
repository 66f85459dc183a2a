//! Variables, arrays, shared memory and buffers: each is an array of vectors, and every index is kept inside it.

use super::{Class, Definition, Translator};
use crate::api::builder::record::Kind;
use crate::api::{ResourceKind, Stage};
use crate::arena::Result;
use crate::front::addresses::{element_address, require_addresses};
use crate::ir::{AtomicOp, Inst, Op, ResourceId, Type, Value, Variable, VariableId};

const WORD_BYTES: u32 = 4;
/// The IR's buffer addresses stay below this.
const BUFFER_BYTES: u32 = 1 << 31;
/// What every family can bind as a uniform buffer. No chip has more shared memory either.
const MAX_DECLARED_BYTES: u32 = 64 << 10;
/// Sets and bindings share a word in an error.
const MAX_BINDING: u32 = 0xffff;

/// In a place's `width`, the components lie below the type.
const COMPONENTS: u32 = 0xff;

/// By [`AtomicOp`](crate::api::builder::AtomicOp).
const ATOMICS: [AtomicOp; 12] = {
    use AtomicOp::*;
    [Add, IMin, IMax, UMin, UMax, And, Or, Xor, Exchange, FAdd, FMin, FMax]
};

impl Definition {
    /// The bytes of a place's element.
    fn stride(&self) -> u32 {
        self.width * self.ty.bytes()
    }
}

impl Translator<'_, '_, '_> {
    /// Declares the resource whose set and binding are the call's last two operands.
    pub(super) fn bind(&mut self, class: Class, kind: ResourceKind) -> Result {
        let [.., set, binding] = self.call.operands;
        self.limit(set.max(binding), MAX_BINDING, "a set or a binding is too large")?;
        (self.result.class, self.result.object) = (class, self.b.resource(kind, set, binding, 1).0);
        Ok(())
    }

    /// Makes a variable of the result's type and size.
    fn declare_variable(&mut self) {
        let Definition { ty, width, length, .. } = self.result;
        let variable = Variable { ty, width: width as u8, length, source_id: self.definitions.len() };
        (self.result.class, self.result.object) = (Class::Variable, self.b.variable(variable).0);
    }

    #[inline(never)]
    pub(super) fn variable(&mut self) -> Result {
        let initial = self.values(0)?;
        (self.result.ty, self.result.width, self.result.length) = (initial.ty, initial.width, 1);
        self.declare_variable();
        for component in 0..initial.width {
            self.b.store_variable(VariableId(self.result.object), component, Value::NONE, initial.at(component));
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn declare_memory(&mut self, kind: Kind) -> Result {
        let element = self.number((kind == Kind::Pointer).into());
        (self.result.width, self.result.ty) = (element & COMPONENTS, self.number_type(element & !COMPONENTS)?);
        self.require((1..=4).contains(&self.result.width), "an element is not one to four numbers wide")?;
        let stride = self.result.stride();
        let is_unsized = matches!(kind, Kind::StorageBuffer | Kind::Pointer);
        let length = if is_unsized { BUFFER_BYTES.checked_div(stride).unwrap_or(0) } else { self.number(1) };
        self.require(length != 0, "an array has no elements")?;
        self.result.length = length;
        // Some chips reach a narrow number through the word that holds it.
        let bytes = length.saturating_mul(stride).saturating_add(WORD_BYTES - 1) & !(WORD_BYTES - 1);
        match kind {
            Kind::Array => self.declare_variable(),
            Kind::StorageBuffer => self.bind(Class::Buffer, ResourceKind::StorageBuffer)?,
            Kind::Pointer => {
                (self.result.class, self.result.values) = (Class::Pointer, self.words(0, 2)?);
                require_addresses(self.b)?;
            }
            Kind::Shared => {
                self.require_stage(Stage::Compute)?;
                // Aligned, so that a back end can move an element in one access.
                let alignment = stride & stride.wrapping_neg();
                let start = (self.b.interface.shared_bytes + alignment - 1) & !(alignment - 1);
                self.limit(start.saturating_add(bytes), MAX_DECLARED_BYTES, "the shared arrays have too many bytes")?;
                (self.result.class, self.result.detail) = (Class::Shared, start);
                self.b.interface.shared_bytes = start + bytes;
            }
            _ => {
                self.limit(bytes, MAX_DECLARED_BYTES, "a uniform buffer or the push constants have too many bytes")?;
                if kind == Kind::PushConstants {
                    self.call.operands = [0; 4];
                    self.bind(Class::Uniform, ResourceKind::PushConstants)?;
                } else {
                    self.bind(Class::Uniform, ResourceKind::UniformBuffer)?;
                }
                self.b.declare_bytes(ResourceId(self.result.object), bytes);
            }
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn use_memory(&mut self, kind: Kind, place: &Definition) -> Result {
        let is_memory =
            matches!(place.class, Class::Variable | Class::Shared | Class::Uniform | Class::Buffer | Class::Pointer);
        self.require(is_memory && kind != Kind::Sample, "the call's first operand is not a place that it can use")?;
        match kind {
            Kind::Load => self.load(place),
            Kind::Store => self.store(place),
            Kind::Size => self.length(place),
            _ => self.atomic(kind, place),
        }
    }

    /// An instruction with the address of the element whose index is an operand.
    fn locate(&mut self, op: Op, place: &Definition, operand: u32) -> Result<Inst> {
        let mut index = self.optional_word(operand)?;
        if place.class == Class::Pointer {
            let mut address = [place.values[0], place.values[1]];
            if index.is_some() {
                let base = self.b.pack(Type::Double, address);
                let element = element_address(self.b, base, index, false, place.stride());
                address = self.b.unpack(element);
            }
            return Ok(Inst::new(op, []).with_raw_address(address));
        } else if index.is_some() && place.class != Class::Variable {
            let inside = self.b.clamp_index(index, place.length);
            index = self.b.with_word(Op::IMul, inside, place.stride());
        }
        let access = Inst::new(op, []).with_address(index);
        Ok(match place.class {
            Class::Variable => access.with_variable(VariableId(place.object)),
            Class::Shared => access.with_offset(place.detail),
            _ => access.with_resource(ResourceId(place.object)),
        })
    }

    fn load(&mut self, place: &Definition) -> Result {
        self.require(!self.has(2), "only a texture has levels or samples to fetch")?;
        let (op, step) = match place.class {
            Class::Variable => (Op::LoadVariable, 1),
            Class::Shared => (Op::LoadShared, place.ty.bytes()),
            Class::Uniform => (Op::LoadUniform, place.ty.bytes()),
            Class::Pointer => (Op::LoadGlobal, place.ty.bytes()),
            _ => (Op::LoadBuffer, place.ty.bytes()),
        };
        let first = self.locate(op, place, 1)?.with_type(place.ty);
        for component in 0..place.width {
            let value = self.b.emit(first.advanced(component * step));
            self.give(value);
        }
        Ok(())
    }

    fn store(&mut self, place: &Definition) -> Result {
        let value = self.values(1)?;
        self.require((value.ty, value.width) == (place.ty, place.width), "a value does not have its place's type")?;
        let (op, step) = match place.class {
            Class::Variable => (Op::StoreVariable, 1),
            Class::Shared => (Op::StoreShared, place.ty.bytes()),
            Class::Uniform => return Err(self.cx.invalid("a uniform buffer or a push constant is written")),
            Class::Pointer => (Op::StoreGlobal, place.ty.bytes()),
            _ => (Op::StoreBuffer, place.ty.bytes()),
        };
        let first = self.locate(op, place, 2)?;
        for component in 0..place.width {
            self.b.emit(first.advanced(component * step).storing(value.at(component)));
        }
        Ok(())
    }

    /// An atomic call's operation, value and comparand.
    pub(super) fn atomic_operands(&self, kind: Kind, ty: Type) -> Result<(AtomicOp, Value, Value)> {
        let value = self.numbers(1, ty, 1)?[0];
        if kind == Kind::CompareExchange {
            return Ok((AtomicOp::CompareExchange, value, self.numbers(3, ty, 1)?[0]));
        }
        let op =
            ATOMICS.get(self.call.variant() as usize).ok_or_else(|| self.cx.invalid("an unknown atomic operation"))?;
        Ok((*op, value, Value::NONE))
    }

    fn atomic(&mut self, kind: Kind, place: &Definition) -> Result {
        let op = match (place.class, place.width, place.ty.is_narrow()) {
            (Class::Shared, 1, false) => Op::LoadShared,
            (Class::Buffer, 1, false) => Op::LoadBuffer,
            (Class::Pointer, 1, false) => Op::LoadGlobal,
            _ => {
                return Err(self
                    .cx
                    .invalid("an atomic operation needs single words or 64 bits that invocations share"));
            }
        };
        let (atomic, value, comparand) = self.atomic_operands(kind, place.ty)?;
        let access = self.locate(op, place, 2)?;
        let old = self.b.atomic(access, atomic, [value, comparand]);
        self.give(old);
        Ok(())
    }

    fn length(&mut self, place: &Definition) -> Result {
        self.require(place.class != Class::Pointer, "the memory at a pointer has no size")?;
        let length = if place.class == Class::Buffer {
            let bytes = self.b.emit(Inst::new(Op::BufferSize, []).with_resource(ResourceId(place.object)));
            self.b.with_word(Op::UDiv, bytes, place.stride())
        } else {
            self.b.word(place.length)
        };
        self.give(length);
        Ok(())
    }
}
