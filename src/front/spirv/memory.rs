//! Variables, loads and stores. An aggregate is moved one vector at a time, and a vector one component at a time.

use super::Translator;
use super::decorations::Qualifiers;
use super::ids::{Kind, Operand, Vector};
use super::limits::MAX_ADDRESS;
use super::pointers::{Pointer, Storage};
use super::types::{Shape, TypeId, aligned};
use crate::arena::{Result, Vec};
use crate::front::outputs::patch_input;
use crate::ir::{Flags, Inst, IoAddress, Op, Type, Value, Variable, VariableId, VectorLayout};

/// The instructions that move a vector, but for the value that is stored.
pub(super) struct Access {
    /// That of the first component.
    pub first: Inst,
    pub step: u32,
    pub width: u32,
}

impl Access {
    #[inline]
    pub fn component(&self, index: u32) -> Inst {
        self.first.advanced(index * self.step)
    }
}

/// Variables.
impl Translator<'_, '_, '_> {
    /// Makes an IR variable for each path through the structs of `ty`, with the arrays on that path flattened.
    #[inline(never)]
    pub(super) fn private_variable(&mut self, ty: TypeId, source_id: u32) -> Result<Pointer> {
        if !self.types[ty].is_plain {
            return Err(self.cx.unsupported("variables that hold images, samplers or runtime arrays"));
        }
        let object = self.b.interface.variables.next_key().0;
        let (mut next, mut pending) = (Some((ty, 1u32)), Vec::new(self.cx));
        while let Some((ty, length)) = next {
            let info = self.types[ty];
            self.cx.spend(1)?;
            next = match info.shape {
                Shape::Array | Shape::Matrix => Some((info.element, length.saturating_mul(info.length))),
                Shape::Struct if info.variables != 0 => {
                    let members = self.members.slice(info.member_range());
                    for member in members.iter().rev() {
                        pending.push((member.ty, length));
                    }
                    pending.pop()
                }
                Shape::Struct => pending.pop(),
                _ => {
                    self.b.variable(Variable { ty: info.scalar, width: info.scalars as u8, length, source_id });
                    pending.pop()
                }
            };
        }
        self.cx.check().map(|()| Pointer { object, ..Pointer::new(Storage::Variable, ty) })
    }

    #[inline(never)]
    pub(super) fn function_variable(&mut self) -> Result {
        let pointer = self.private_variable(self.lookup(self.word(0), Kind::PointerType)?.ty, self.word(1))?;
        if !self.has_initializer() && self.is_in_loop() {
            // The function is called again and again, and each call starts from zero.
            let zero = self.zeros(pointer.ty)?;
            self.store(&pointer, zero)?;
        }
        self.define_variable(&pointer)
    }

    /// A value of type `ty` whose every scalar is zero or false.
    #[inline(never)]
    pub(super) fn zeros(&mut self, ty: TypeId) -> Result<Operand> {
        let zeros = Operand { ty, start: self.scalars.len(), len: self.value_size(ty)? };
        self.begin_walk(&Pointer::new(Storage::Variable, ty));
        while let Some(leaf) = self.next_leaf()? {
            let info = &self.types[leaf.ty];
            self.cx.spend(info.scalars / 2)?;
            let zero = self.b.constant(info.scalar, 0);
            self.scalars.resize(self.scalars.len() + info.scalars, zero);
        }
        Ok(zeros)
    }
}

/// The instructions.
impl Translator<'_, '_, '_> {
    /// The pointer at operand `index`, under the memory operands at `mask_index`.
    #[inline]
    fn accessed_pointer(&self, index: u32, mask_index: u32) -> Result<Pointer> {
        let mut pointer = self.pointer(index)?;
        if mask_index < self.inst.operand_count() {
            pointer.qualifiers |= self.memory_operands(mask_index)?.0;
        }
        Ok(pointer)
    }

    #[inline(never)]
    pub(super) fn load_instruction(&mut self) -> Result {
        let pointer = self.accessed_pointer(2, 3)?;
        if pointer.storage == Storage::Descriptor {
            return self.load_handle();
        }
        let value = self.load(&pointer)?;
        self.define_result(value.range())
    }

    #[inline(never)]
    pub(super) fn store_instruction(&mut self) -> Result {
        self.store(&self.accessed_pointer(0, 2)?, self.operand(1)?)
    }

    #[inline(never)]
    pub(super) fn copy_memory(&mut self) -> Result {
        // The first memory operands are the target's, and the source's too unless it has its own after them.
        let count = self.inst.operand_count();
        let second = if count > 2 { self.memory_operands(2)?.1 } else { count };
        let value = self.load(&self.accessed_pointer(1, if second < count { second } else { 2 })?)?;
        self.store(&self.accessed_pointer(0, 2)?, value)?;
        self.scalars.truncate(value.start);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn array_length(&mut self) -> Result {
        let pointer = self.pointer(2)?;
        let block = &self.types[pointer.ty];
        self.require(pointer.storage == Storage::Buffer && block.shape == Shape::Struct, "only a buffer has a length")?;
        let member = self.member(block, self.word(3))?;
        let (array, offset) = (self.types[member.ty], pointer.offset.saturating_add(member.decorations.number));
        self.require(array.shape == Shape::Array && array.stride() != 0, "only an array has a length")?;
        let buffer = self.resource_of(&pointer);
        let b = &mut *self.b;
        let mut bytes = b.emit(Inst::new(Op::BufferSize, [pointer.outer]).with_resource(buffer));
        if offset != 0 {
            bytes = b.with_word(Op::UMax, bytes, offset);
            bytes = b.with_word(Op::ISub, bytes, offset);
        }
        let length = b.with_word(Op::UDiv, bytes, array.stride());
        self.define_word(length)
    }
}

/// Moving values.
impl Translator<'_, '_, '_> {
    /// The type of what `pointer` points to.
    #[inline]
    fn pointee(&self, pointer: &Pointer) -> TypeId {
        if pointer.component.is_some() { self.types[pointer.ty].element } else { pointer.ty }
    }

    #[inline(never)]
    pub(super) fn load(&mut self, pointer: &Pointer) -> Result<Operand> {
        let ty = self.pointee(pointer);
        let value = Operand { ty, start: self.scalars.len(), len: self.value_size(ty)? };
        if self.types[ty].is_leaf() {
            self.load_leaf(pointer)?;
        } else {
            self.begin_walk(pointer);
            while let Some(leaf) = self.next_leaf()? {
                self.load_leaf(&leaf)?;
            }
        }
        Ok(value)
    }

    /// Pushes the scalars that it loads.
    #[inline(never)]
    fn load_leaf(&mut self, pointer: &Pointer) -> Result {
        if matches!(pointer.storage, Storage::Input | Storage::BuiltIn) {
            let vector = self.read_input(pointer, None)?;
            self.scalars.extend_from_slice(&vector);
            return Ok(());
        }
        let (access, info) = (self.access(pointer, false)?, &self.types[pointer.ty]);
        let is_converted = info.scalar != access.first.ty();
        for index in 0..access.width {
            let loaded = match pointer.storage {
                Storage::PatchInput => patch_input(self.b, self.state, access.component(index)),
                _ => self.b.emit(access.component(index)),
            };
            self.scalars.push(if is_converted { info.word_to_scalar(self.b, loaded) } else { loaded });
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn store(&mut self, pointer: &Pointer, value: Operand) -> Result {
        let ty = self.pointee(pointer);
        self.require(self.value_size(ty)? == value.len, "a value does not have the size of the place that it goes to")?;
        if self.types[ty].is_leaf() {
            return self.store_leaf(pointer, value.start);
        }
        let mut start = value.start;
        self.begin_walk(pointer);
        while let Some(leaf) = self.next_leaf()? {
            self.store_leaf(&leaf, start)?;
            start += self.types[leaf.ty].scalars;
        }
        Ok(())
    }

    /// Stores the scalars from `start` on.
    #[inline(never)]
    fn store_leaf(&mut self, pointer: &Pointer, start: u32) -> Result {
        let (access, info) = (self.access(pointer, true)?, &self.types[pointer.ty]);
        let is_converted = info.scalar != access.first.ty();
        if pointer.storage == Storage::Output {
            self.written_outputs.insert(VariableId(pointer.object));
        }
        for index in 0..access.width {
            let value = self.checked(self.scalars[start + index], info.scalar)?;
            let stored = if is_converted { info.scalar_to_word(self.b, value) } else { value };
            self.b.emit(access.component(index).storing(stored));
        }
        Ok(())
    }

    /// How to load or store the scalar or vector at `pointer`. A boolean in memory is a word, and so is every number in a
    /// patch.
    #[inline]
    pub(super) fn access(&mut self, pointer: &Pointer, is_store: bool) -> Result<Access> {
        let info = &self.types[pointer.ty];
        let (width, step) = (info.scalars, pointer.component_step(info));
        let op = match (pointer.storage, is_store) {
            (Storage::Variable | Storage::Output, false) => Op::LoadVariable,
            (Storage::Variable | Storage::Output, true) => Op::StoreVariable,
            (Storage::Uniform, false) => Op::LoadUniform,
            (Storage::Buffer, false) => Op::LoadBuffer,
            (Storage::Buffer, true) => Op::StoreBuffer,
            (Storage::Global, false) => Op::LoadGlobal,
            (Storage::Global, true) => Op::StoreGlobal,
            (Storage::Shared, false) => Op::LoadShared,
            (Storage::Shared, true) => Op::StoreShared,
            (Storage::PatchInput, false) => Op::LoadPatchInput,
            (Storage::PatchOutput, false) => Op::LoadPatchOutput,
            (Storage::PatchOutput, true) => Op::StorePatchOutput,
            (Storage::BuiltIn, _) => return Err(self.unsupported_built_in(pointer.object)),
            _ => return Err(self.cx.invalid("this storage cannot be written")),
        };
        let mut first = Inst::new(op, [pointer.dynamic, pointer.outer]).with_offset(pointer.offset);
        first = match pointer.storage {
            Storage::Variable | Storage::Output => {
                first.with_variable(VariableId(pointer.object)).with_type(info.scalar)
            }
            Storage::Shared => {
                // It has no cache, so it is coherent without being asked.
                first.flags.set(Flags::COHERENT, pointer.qualifiers.contains(Qualifiers::VOLATILE));
                first.with_type(info.in_memory()).advanced(self.shared_base(pointer)?)
            }
            Storage::Uniform | Storage::Buffer | Storage::Global => self.buffer_access(pointer, first, step)?,
            _ => first.with_slot_count(self.claim_slots(pointer)?).with_io(IoAddress::unpack(self.io_address(pointer))),
        };
        if pointer.component.is_none() {
            return Ok(Access { first, step, width });
        }
        let component = Inst::new(Op::Component, [pointer.dynamic, pointer.component]);
        let address = self.b.emit(component.with_vector_layout(VectorLayout { width, step }));
        Ok(Access { first: first.with_address(address), step, width: 1 })
    }

    /// Completes `access`, to memory whose layout the shader declares, once that layout has been checked.
    #[inline]
    fn buffer_access(&mut self, pointer: &Pointer, mut access: Inst, step: u32) -> Result<Inst> {
        let info = &self.types[pointer.ty];
        let ty = info.in_memory();
        let last = u64::from(pointer.offset) + pointer.reach + u64::from(info.scalars.saturating_sub(1) * step);
        let last_word = last + u64::from(ty.bytes().saturating_sub(Type::Word.bytes()));
        self.limit(last_word.min(u32::MAX.into()) as u32, MAX_ADDRESS, "a buffer's layout is too large")?;
        let is_aligned = aligned(pointer.offset | step, info.alignment) == pointer.offset | step;
        self.require(is_aligned, "an offset or a stride is misaligned")?;
        access = match pointer.storage {
            Storage::Global => access.with_raw_address(self.b.unpack(pointer.dynamic)),
            _ => access.with_resource(self.resource_of(pointer)),
        };
        if pointer.storage == Storage::Uniform {
            self.b.declare_bytes(access.resource(), last as u32 + ty.bytes());
        } else if pointer.qualifiers.contains(Qualifiers::COHERENT) {
            access = access.with_flags(Flags::COHERENT);
        }
        Ok(access.with_type(ty))
    }

    /// `pointer` with its dynamic component turned into address arithmetic, for an atomic operation.
    pub(super) fn scalar_address(&mut self, mut pointer: Pointer) -> Result<Pointer> {
        self.resolve_component(&mut pointer);
        let info = &self.types[pointer.ty];
        self.require_atomic_width(info.scalar)?;
        let is_word = info.shape == Shape::Scalar && info.scalar == Type::Word;
        let is_shared = matches!(pointer.storage, Storage::Buffer | Storage::Global | Storage::Shared);
        self.require(is_word && is_shared, "an atomic operation needs a number in a buffer or in shared memory")?;
        Ok(pointer)
    }

    /// Component `index` of `vector`, or the first if there is no such.
    pub(super) fn pick(&mut self, vector: &Vector, index: Value) -> Value {
        (1..vector.width()).fold(vector.at(0), |picked, component| {
            let is_wanted = self.b.with_word(Op::IEq, index, component);
            self.b.select(is_wanted, vector.at(component), picked)
        })
    }
}
