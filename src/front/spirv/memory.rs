//! Variables, loads and stores. An aggregate is moved one vector at a time, and a vector one component at a time.

use super::Translator;
use super::decorations::Qualifiers;
use super::ids::{Operand, Vector};
use super::limits::MAX_ADDRESS;
use super::pointers::{Pointer, Storage};
use super::references::Target;
use super::types::{Shape, TypeId, aligned};
use crate::arena::{Result, Vec};
use crate::front::outputs::patch_input;
use crate::ir::{Flags, Inst, IoAddress, Op, ResourceId, Type, Value, Variable, VariableId, VectorLayout};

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

    /// One `word` of a 64-bit component in a patch, where a vector may run on into the next slot.
    fn patch_word(&self, index: u32, word: u32) -> Inst {
        let access = self.component(index).advanced(word);
        access.with_slot_count(access.slot_count().saturating_sub(access.io().slot - self.first.io().slot))
    }
}

/// Variables.
impl Translator<'_, '_, '_> {
    /// Makes an IR variable for each path through the structs of `ty`, with the arrays on that path flattened.
    #[inline(never)]
    pub(super) fn private_variable(&mut self, ty: TypeId, source_id: u32) -> Result<Pointer> {
        self.require(self.types[ty].is_plain, "a variable has no size")?;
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
        let ty = self.variable_type()?;
        if self.types[ty].shape == Shape::Nothing {
            // Some compilers declare a variable for a function's result even if that is `void`.
            return Ok(());
        }
        let pointer = self.private_variable(ty, self.word(1))?;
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
    fn accessed_pointer(&mut self, index: u32, mask_index: u32) -> Result<Pointer> {
        let mut pointer = self.pointer(index)?;
        if mask_index < self.inst.operand_count() {
            pointer.qualifiers |= self.memory_operands(mask_index)?.0;
        }
        Ok(pointer)
    }

    #[inline(never)]
    pub(super) fn load_instruction(&mut self) -> Result {
        let pointer = self.accessed_pointer(2, 3)?;
        if pointer.storage == Storage::Descriptor && self.types[pointer.ty].is_handle() {
            return self.load_handle();
        }
        let value = self.load(&pointer)?;
        self.define_result(value.range())
    }

    #[inline(never)]
    pub(super) fn store_instruction(&mut self) -> Result {
        let (pointer, value) = (self.accessed_pointer(0, 2)?, self.any_value(1)?);
        self.store(&pointer, value)
    }

    #[inline(never)]
    pub(super) fn copy_memory(&mut self) -> Result {
        // The first memory operands are the target's, and the source's too unless it has its own after them.
        let count = self.inst.operand_count();
        let second = if count > 2 { self.memory_operands(2)?.1 } else { count };
        let source = self.accessed_pointer(1, if second < count { second } else { 2 })?;
        let (value, target) = (self.load(&source)?, self.accessed_pointer(0, 2)?);
        self.store(&target, value)?;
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
        let (mut rest, mut bytes) = (pointer.global(), self.b.word(0));
        while let Some(Target { global, is_meant }) = self.next_target(&pointer, &mut rest)? {
            let size = Inst::new(Op::BufferSize, [self.descriptor_in(&pointer, global)]);
            let buffer = self.resource_of(global, pointer.ty);
            let size = self.b.emit(size.with_resource(buffer));
            bytes = self.b.select(is_meant, size, bytes);
        }
        let b = &mut *self.b;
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
    pub(super) fn pointee(&self, pointer: &Pointer) -> TypeId {
        if pointer.component.is_some() { self.types[pointer.ty].element } else { pointer.ty }
    }

    #[inline(never)]
    pub(super) fn load(&mut self, pointer: &Pointer) -> Result<Operand> {
        let ty = self.pointee(pointer);
        let value = Operand { ty, start: self.scalars.len(), len: self.value_size(ty)? };
        if self.types[ty].is_leaf() {
            self.load_part(pointer)?;
        } else {
            self.begin_walk(pointer);
            while let Some(leaf) = self.next_leaf()? {
                self.load_part(&leaf)?;
            }
        }
        Ok(value)
    }

    #[inline(always)]
    fn load_part(&mut self, leaf: &Pointer) -> Result {
        if leaf.storage == Storage::Descriptor {
            // It is the image and the sampler.
            self.push_identity(leaf);
            self.push_identity(leaf);
            return self.require(self.types[leaf.ty].is_handle(), "a descriptor is neither an image nor a sampler");
        }
        if leaf.is_chosen() { self.load_chosen(leaf) } else { self.load_leaf(leaf) }
    }

    #[inline(always)]
    fn store_part(&mut self, leaf: &Pointer, start: u32) -> Result {
        if leaf.is_chosen() { self.store_chosen(leaf, start) } else { self.store_leaf(leaf, start) }
    }

    /// Pushes the scalars that it loads.
    #[inline(always)]
    pub(super) fn load_leaf(&mut self, pointer: &Pointer) -> Result {
        match pointer.storage {
            Storage::Input | Storage::BuiltIn => self.load_input(pointer),
            _ => self.load_stored(pointer),
        }
    }

    #[inline(never)]
    fn load_input(&mut self, pointer: &Pointer) -> Result {
        let vector = self.read_input(pointer, None)?;
        self.scalars.extend_from_slice(&vector);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn load_stored(&mut self, pointer: &Pointer) -> Result {
        let (access, info) = (self.access(pointer, false)?, &self.types[pointer.ty]);
        let is_converted = info.scalar != access.first.ty();
        if is_converted && info.scalar == Type::Double {
            self.load_wide_patch_values(&access);
            return Ok(());
        }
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
    fn load_wide_patch_values(&mut self, access: &Access) {
        for index in 0..access.width {
            let words = [0, 1].map(|word| match access.patch_word(index, word) {
                load if load.op == Op::LoadPatchInput => patch_input(self.b, self.state, load),
                load => self.b.emit(load),
            });
            self.scalars.push(self.b.pack(Type::Double, words));
        }
    }

    #[inline(never)]
    pub(super) fn store(&mut self, pointer: &Pointer, value: Operand) -> Result {
        let ty = self.pointee(pointer);
        self.require(self.value_size(ty)? == value.len, "a value does not have the size of the place that it goes to")?;
        if self.types[ty].is_leaf() {
            return self.store_part(pointer, value.start);
        }
        let mut start = value.start;
        self.begin_walk(pointer);
        while let Some(leaf) = self.next_leaf()? {
            self.store_part(&leaf, start)?;
            start += self.types[leaf.ty].scalars;
        }
        Ok(())
    }

    /// Stores the scalars from `start` on.
    #[inline(never)]
    pub(super) fn store_leaf(&mut self, pointer: &Pointer, start: u32) -> Result {
        let (access, info) = (self.access(pointer, true)?, &self.types[pointer.ty]);
        let is_converted = info.scalar != access.first.ty();
        if pointer.storage == Storage::Output {
            self.written_outputs.insert(VariableId(pointer.object));
        }
        for index in 0..access.width {
            let value = self.checked(self.scalars[start + index], info.scalar)?;
            if is_converted && info.scalar == Type::Double {
                let [low, high] = self.b.unpack(value);
                self.b.emit(access.patch_word(index, 0).storing(low));
                self.b.emit(access.patch_word(index, 1).storing(high));
                continue;
            }
            let stored = if is_converted { info.scalar_to_word(self.b, value) } else { value };
            self.b.emit(access.component(index).storing(stored));
        }
        Ok(())
    }

    /// How to load or store the scalar or vector at `pointer`. A boolean in memory is a word, and a patch holds only
    /// words.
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
            Storage::Shared => self.shared_access(pointer, first)?,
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
        self.check_alignment(pointer)?;
        access = match pointer.storage {
            Storage::Global => access.with_raw_address(self.b.unpack(pointer.dynamic)),
            _ => access.with_resource(self.resource_of(pointer.global(), pointer.ty)),
        };
        if pointer.storage == Storage::Buffer {
            let promises = pointer.qualifiers & (Qualifiers::UNSHARED | Qualifiers::COHERENT);
            self.globals[pointer.global()].may_change |= access.op.is_store() || promises != Qualifiers::UNSHARED;
        }
        if pointer.storage == Storage::Uniform {
            self.b.declare_bytes(access.resource(), last as u32 + ty.bytes());
        } else if pointer.qualifiers.contains(Qualifiers::COHERENT) {
            access = access.with_flags(Flags::COHERENT);
        }
        Ok(access.with_type(ty))
    }

    /// Call it after the last access. Several variables may have one binding, and each must agree.
    #[inline(never)]
    pub(super) fn note_unchanging_buffers(&mut self) {
        for may_change in [false, true].into_iter().filter(|_| !self.entry.has_aliases) {
            for (_, global) in self.globals.entries().filter(|(_, global)| global.may_change == may_change) {
                if let (Storage::Buffer | Storage::Descriptor, Some(resource)) = (global.storage, global.place) {
                    self.b.interface.resources[ResourceId(resource as u16)].is_unchanging = !may_change;
                }
            }
        }
    }

    /// Of the scalar or vector at `pointer`, in a declared layout.
    #[inline]
    pub(super) fn check_alignment(&self, pointer: &Pointer) -> Result {
        let info = &self.types[pointer.ty];
        let bits = pointer.offset | pointer.component_step(info);
        self.require(aligned(bits, info.alignment) == bits, "an offset or a stride is misaligned")
    }

    /// Component `index` of `vector`, or the first if there is no such.
    pub(super) fn pick(&mut self, vector: &Vector, index: Value) -> Value {
        (1..vector.width()).fold(vector.at(0), |picked, component| {
            let is_wanted = self.b.with_word(Op::IEq, index, component);
            self.b.select(is_wanted, vector.at(component), picked)
        })
    }
}
