//! Variable pointers and chosen images: references, as values that can be selected, stored and returned.
//!
//! A reference is a few words. Its *tag* is the number of its variable, from one, so that null is all zeros; the others
//! are the index of its descriptor and its byte offset. A module can put any bits there, so nothing is believed until an
//! access, which is made once for each variable that the reference [can have come from](super::origins), with the offset
//! clamped to that variable. Of the reads, the one whose tag matches is selected; a write goes under an `If`. So null, or
//! a forged tag, reads zero and writes nothing.

use super::decorations::Qualifiers;
use super::ids::{Definition, Domain, Kind, Operand};
use super::limits::MAX_ADDRESS;
use super::pointers::{GlobalId, Index, Layout, Pointer, Storage};
use super::types::{Number, Shape, TypeId, TypeInfo};
use super::{Opcode, Translator};
use crate::arena::Result;
use crate::ir::{Op, Type, Value};

/// The tag, the descriptor and the offset.
const POINTER_WORDS: u32 = 3;
/// The tag and the descriptor of an image, and those of a sampler.
pub(super) const HANDLE_WORDS: u32 = 4;

/// A variable that a pointer may be in, and the test of whether it is.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub global: GlobalId,
    pub is_meant: Value,
}

impl TypeInfo {
    pub fn reference(shape: Shape, words: u32) -> Self {
        Self {
            shape,
            number: Number::Integer,
            is_plain: true,
            holds_references: true,
            alignment: Type::Word.bytes() as u8,
            variables: 1,
            locations: 1,
            scalars: words,
            shared_bytes: words * Type::Word.bytes(),
            ..Self::default()
        }
    }

    pub fn is_handle(&self) -> bool {
        matches!(self.shape, Shape::Image | Shape::Sampler | Shape::SampledImage)
    }
}

/// From pointers to values, and back.
impl Translator<'_, '_, '_> {
    #[inline(never)]
    pub(super) fn declare_variable_pointer_type(&mut self, storage: Storage, pointee: TypeId) -> Result {
        let stride_or_members = self.decorations_of(self.word(0))?.stride_or_set;
        let reference = TypeInfo::reference(Shape::Pointer, POINTER_WORDS);
        self.define_type(TypeInfo { storage, element: pointee, stride_or_members, ..reference })
    }

    /// [`Translator::operand`], where a pointer or an image may stand too.
    #[inline]
    pub(super) fn any_value(&mut self, index: u32) -> Result<Operand> {
        match self.definition(self.word(index)).kind {
            Kind::Pointer | Kind::Handle => self.reference_as_value(self.word(index)),
            _ => self.operand(index),
        }
    }

    #[inline(never)]
    fn reference_as_value(&mut self, id: u32) -> Result<Operand> {
        let (Definition { kind, ty, data, .. }, start) = (self.definition(id), self.scalars.len());
        if kind == Kind::Handle && self.types[ty].is_handle() {
            for place in [self.scalars[data].0, self.scalars[data + 1].0] {
                self.push_identity(&self.pointers[place].clone());
            }
            return Ok(Operand { ty, start, len: HANDLE_WORDS });
        }
        if kind == Kind::Handle || !self.types.get(ty).is_some_and(|ty| ty.shape == Shape::Pointer) {
            return Err(self.wrong_id(id));
        }
        let mut pointer = self.pointers[data];
        let is_in_matrix = pointer.layout.contains(Layout::STRIDED) && pointer.component.is_none();
        let is_array_of_buffers = pointer.layout.contains(Layout::DESCRIPTORS) && pointer.storage == Storage::Buffer;
        let may_vary = pointer.storage == self.types[ty].storage && !is_in_matrix && !is_array_of_buffers;
        self.require(may_vary, "a variable pointer cannot point here")?;
        self.push_identity(&pointer);
        let offset = self.whole_offset(&mut pointer);
        self.scalars.push(offset);
        Ok(Operand { ty, start, len: POINTER_WORDS })
    }

    /// Pushes the tag and the descriptor.
    pub(super) fn push_identity(&mut self, pointer: &Pointer) {
        let identity = [self.tag(pointer), if pointer.outer.is_some() { pointer.outer } else { self.b.word(0) }];
        self.scalars.extend_from_slice(&identity);
    }

    fn tag(&mut self, pointer: &Pointer) -> Value {
        if pointer.is_chosen() { pointer.tag } else { self.b.word(u32::from(pointer.object) + 1) }
    }

    fn whole_offset(&mut self, pointer: &mut Pointer) -> Value {
        self.resolve_component(pointer);
        let offset = self.b.word(pointer.offset);
        if pointer.dynamic.is_some() { self.b.iadd(pointer.dynamic, offset) } else { offset }
    }

    /// The pointer that the value `id` is.
    #[inline(never)]
    pub(super) fn value_as_pointer(&mut self, id: u32) -> Result<Pointer> {
        let Definition { kind, ty, data, .. } = self.definition(id);
        if kind != Kind::Value || self.types[ty].shape != Shape::Pointer {
            return self.address_as_pointer(id);
        }
        let TypeInfo { storage, element, .. } = self.types[ty];
        let mut pointer = self.chosen_pointer(id, data, storage, element)?;
        pointer.dynamic = self.checked(self.scalars[data + 2], Type::Word)?;
        Ok(pointer)
    }

    /// A pointer with the tag and the descriptor at `start`, which are scalars of `id`.
    pub(super) fn chosen_pointer(&mut self, id: u32, start: u32, storage: Storage, ty: TypeId) -> Result<Pointer> {
        let mut pointer = Pointer::new(storage, ty);
        pointer.object = self.first_origin(id)?.0;
        pointer.tag = self.checked(self.scalars[start], Type::Word)?;
        pointer.outer = self.checked(self.scalars[start + 1], Type::Word)?;
        // The words do not say what the members on the way were decorated with.
        pointer.qualifiers = self.entry.coherence;
        pointer.layout.set(Layout::DECLARED, storage == Storage::Shared && self.entry.has_workgroup_blocks);
        pointer.layout.set(Layout::DESCRIPTORS, storage == Storage::Descriptor && self.types[ty].shape == Shape::Array);
        Ok(pointer)
    }
}

/// Arithmetic.
impl Translator<'_, '_, '_> {
    /// `OpPtrAccessChain`. The first step is not clamped, since the array around the pointee is not known.
    #[inline(never)]
    pub(super) fn stepping_chain(&mut self) -> Result {
        let mut pointer = self.pointer(2)?;
        if pointer.storage == Storage::Global {
            return self.address_chain(pointer);
        }
        let may_step = matches!(pointer.storage, Storage::Buffer | Storage::Shared);
        self.require(may_step, "only a pointer into a storage buffer or shared memory can step past its pointee")?;
        let elements = self.number(3)?;
        let elements = self.b.resize(elements, Type::Word, true);
        let pointee = &self.types[pointer.ty];
        if pointee.shape == Shape::Struct && pointee.qualifiers.intersects(Qualifiers::BLOCK) {
            // The next block is the next descriptor.
            pointer.outer = if pointer.outer.is_some() { self.b.iadd(pointer.outer, elements) } else { Value::NONE };
        } else if self.b.program.constant(elements) != Some(0) {
            let (stride, offset) = (self.pointer_stride(2)?, self.whole_offset(&mut pointer));
            let distance = self.b.with_word(Op::IMul, elements, stride);
            (pointer.tag, pointer.dynamic) = (self.tag(&pointer), self.b.iadd(offset, distance));
            (pointer.offset, pointer.reach) = (0, 0);
        }
        for operand in 4..self.inst.operand_count() {
            let index = self.index_operand(operand)?;
            self.descend(&mut pointer, Index::of(&self.b.program, index))?;
        }
        self.define_pointer(&pointer)
    }

    /// Of the variable pointer at operand `index`. Where the layout is ours, so is the stride. A type that declares none
    /// leaves it to the array that the pointer was taken from.
    fn pointer_stride(&self, index: u32) -> Result<u32> {
        let Definition { kind, ty, data, .. } = self.definition(self.word(index));
        let ty = self.types.get(ty).filter(|ty| ty.shape == Shape::Pointer);
        let stride = ty.map_or(0, |ty| match ty.storage {
            Storage::Shared if !self.entry.has_workgroup_blocks => self.types[ty.element].shared_bytes,
            _ if ty.stride() == 0 && kind == Kind::Pointer => self.pointers[data].array_stride.into(),
            _ => ty.stride(),
        });
        self.require(stride != 0, "a pointer has no stride, or the module has no variable pointers").map(|()| stride)
    }

    /// `OpPtrEqual`, `OpPtrNotEqual` and `OpPtrDiff`.
    #[inline(never)]
    pub(super) fn compare_pointers(&mut self, opcode: Opcode) -> Result {
        let (x, y) = (self.any_value(2)?, self.any_value(3)?);
        if self.types[x.ty].is_address && opcode != Opcode::PtrDiff {
            return self.componentwise(opcode);
        }
        self.require([x, y].iter().all(|it| self.types[it.ty].shape == Shape::Pointer), "an operand is not a pointer")?;
        let (mut equal, mut words) = (self.b.boolean(true), [Value::NONE; 2]);
        for index in 0..POINTER_WORDS {
            let word = |of: Operand| self.checked(self.scalars[of.start + index], Type::Word);
            words = [word(x)?, word(y)?];
            let is_same = self.b.ieq(words[0], words[1]);
            equal = self.b.and(equal, is_same);
        }
        let result = match opcode {
            Opcode::PtrEqual => equal,
            Opcode::PtrNotEqual => self.b.not(equal),
            _ => {
                let (stride, ty) = (self.pointer_stride(2)?, self.type_within(self.result()?.0, Domain::Integers)?);
                let bytes = self.b.isub(words[0], words[1]);
                let elements = self.b.with_word(Op::IDiv, bytes, stride);
                self.b.resize(elements, ty, true)
            }
        };
        self.define_scalars(&[result])
    }
}

/// Accesses.
impl Translator<'_, '_, '_> {
    /// The next variable that `pointer` may be in. `rest` starts as its [`Pointer::global`]. A pointer that is not
    /// chosen has just that one.
    #[inline(never)]
    pub(super) fn next_target(&mut self, pointer: &Pointer, rest: &mut GlobalId) -> Result<Option<Target>> {
        let tag = self.tag(pointer);
        while let Some(candidate) = self.globals.get(*rest) {
            self.cx.spend(1)?;
            let global = core::mem::replace(rest, candidate.next);
            if candidate.storage != pointer.storage {
                continue;
            }
            let is_meant = self.b.with_word(Op::IEq, tag, u32::from(global.0) + 1);
            match self.b.program.constant(is_meant) {
                Some(0) => continue,
                Some(_) => *rest = GlobalId::NONE,
                None => {}
            }
            return Ok(Some(Target { global, is_meant }));
        }
        Ok(None)
    }

    /// The index of `pointer`'s descriptor, if `global` is an array of them.
    pub(super) fn descriptor_in(&self, pointer: &Pointer, global: GlobalId) -> Value {
        let is_single = self.globals[global].count == 1 || pointer.storage == Storage::Shared;
        if is_single && pointer.is_chosen() { Value::NONE } else { pointer.outer }
    }

    /// Makes `place`, which starts as `pointer`, the scalar or vector at `pointer` in its next target that is large enough, aligned and clamped.
    /// Returns the test of whether that is the one.
    #[inline(never)]
    pub(super) fn next_place(
        &mut self,
        pointer: &Pointer,
        rest: &mut GlobalId,
        place: &mut Pointer,
    ) -> Result<Option<Value>> {
        if !pointer.is_chosen() {
            return Ok(core::mem::take(rest).is_some().then(|| self.b.boolean(true)));
        }
        while let Some(Target { global, is_meant }) = self.next_target(pointer, rest)? {
            *place = Pointer { object: global.0, outer: self.descriptor_in(pointer, global), ..*pointer };
            let info = &self.types[pointer.ty];
            let size = if pointer.storage == Storage::Shared { self.globals[global].count } else { MAX_ADDRESS + 1 };
            let Some(room) = size.checked_sub(pointer.offset.saturating_add(pointer.extent(info))) else { continue };
            let whole_units = !u32::from(info.alignment.saturating_sub(1));
            let aligned = self.b.with_word(Op::And, pointer.dynamic, whole_units);
            place.dynamic = self.b.with_word(Op::UMin, aligned, room & whole_units);
            (place.tag, place.reach) = (Value::NONE, (room & whole_units).into());
            return Ok(Some(is_meant));
        }
        Ok(None)
    }

    /// Starts code that runs only where `condition` holds.
    pub(super) fn begin_guard(&mut self, condition: Value) {
        if self.b.program.constant(condition).is_none() {
            self.b.begin_if(condition);
        }
    }

    /// Ends that code. Returns whether it was under an `If`, whose phis come next.
    pub(super) fn end_guard(&mut self, condition: Value) -> bool {
        let is_open = self.b.program.constant(condition).is_none();
        if is_open {
            self.b.end_if();
        }
        is_open
    }

    /// Pushes the scalar or vector at a chosen pointer.
    #[inline(never)]
    pub(super) fn load_chosen(&mut self, pointer: &Pointer) -> Result {
        let TypeInfo { scalar, scalars: width, .. } = self.types[self.pointee(pointer)];
        let (start, mut rest, mut place) = (self.scalars.len(), pointer.global(), *pointer);
        self.scalars.resize(start + width, self.b.constant(scalar, 0));
        while let Some(is_meant) = self.next_place(pointer, &mut rest, &mut place)? {
            self.load_leaf(&place)?;
            for index in start..start + width {
                self.scalars[index] = self.b.select(is_meant, self.scalars[index + width], self.scalars[index]);
            }
            self.scalars.truncate(start + width);
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn store_chosen(&mut self, pointer: &Pointer, start: u32) -> Result {
        self.require(pointer.storage != Storage::Descriptor, "this storage cannot be written")?;
        let (mut rest, mut place) = (pointer.global(), *pointer);
        while let Some(is_meant) = self.next_place(pointer, &mut rest, &mut place)? {
            self.begin_guard(is_meant);
            self.store_leaf(&place, start)?;
            self.end_guard(is_meant);
        }
        Ok(())
    }
}
