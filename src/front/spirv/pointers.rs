//! Pointers exist only during translation. An access chain works out an address in the units of its storage, as a
//! constant part and a dynamic one, and clamps each index to its own array on the way.

use super::Translator;
use super::decorations::Qualifiers;
use super::ids::Kind;
use super::limits::MAX_ADDRESS;
use super::types::{Shape, TypeId, TypeInfo, aligned};
use crate::api::ResourceKind;
use crate::arena::Result;
use crate::front::addresses::element_address;
use crate::ir::{BufferChecks, Op, Program, ResourceDecl, ResourceId, Value};
use bitflags::bitflags;

crate::key! {
    GlobalId(u16)
}

/// Says what a pointer's `object`, `offset` and `dynamic` are.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Storage {
    /// The first IR variable; four times the element, plus the component; elements.
    #[default]
    Variable,
    /// Variables too, which are written out when the shader ends.
    Output,
    /// The global; bytes; bytes.
    Uniform,
    Buffer,
    Shared,
    /// A physical storage buffer: nothing; bytes; a raw address.
    Global,
    /// An image or a sampler: the global, and no address.
    Descriptor,
    /// The end of what may be reached; a packed `IoAddress`; components.
    Input,
    PatchInput,
    PatchOutput,
    /// Where an `Output` goes in the end.
    Export,
    /// An input that is no varying: the built-in's number; components; components.
    BuiltIn,
}

bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(super) struct Layout: u8 {
        /// The next index chooses a descriptor.
        const DESCRIPTORS = 1 << 0;
        /// The next index chooses a vertex of the patch.
        const VERTICES = 1 << 1;
        /// A built-in, whose array elements are consecutive components.
        const COMPACT = 1 << 2;
        /// A column of a row-major matrix.
        const STRIDED = 1 << 3;
        /// The cull distances.
        const CULL = 1 << 4;
        /// Shared memory with offsets and strides, as in a buffer.
        const DECLARED = 1 << 5;
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Pointer {
    pub storage: Storage,
    pub layout: Layout,
    pub qualifiers: Qualifiers,
    /// The pointee. With a `component`, the vector that holds it.
    pub ty: TypeId,
    pub object: u16,
    pub matrix_stride: u16,
    /// The declared stride of the array that the pointee is an element of. Zero if there is none, or it does not fit.
    pub array_stride: u16,
    pub offset: u32,
    pub dynamic: Value,
    /// The descriptor or the vertex.
    pub outer: Value,
    /// An index into the vector that is not known to be in range.
    pub component: Value,
    /// Says which variable a [chosen](super::references) pointer is in. `object` is then the first that it may be in,
    /// and `dynamic` may be anything.
    pub tag: Value,
    /// What `dynamic` can be. In memory, its highest value. In the interface, a bit for each multiple of
    /// [`Pointer::grain`].
    pub reach: u64,
}

impl Pointer {
    pub fn new(storage: Storage, ty: TypeId) -> Self {
        let mut pointer = Self { storage, ty, ..Self::default() };
        pointer.reach = pointer.is_interface().into();
        pointer
    }

    #[inline]
    pub fn is_interface(&self) -> bool {
        use Storage::*;
        matches!(self.storage, Input | PatchInput | PatchOutput | Export | BuiltIn)
    }

    #[inline]
    pub fn is_chosen(&self) -> bool {
        self.tag.is_some()
    }

    #[inline]
    pub fn global(&self) -> GlobalId {
        GlobalId(self.object)
    }

    /// Whether offsets and strides come from decorations.
    #[inline]
    fn has_declared_layout(&self) -> bool {
        matches!(self.storage, Storage::Uniform | Storage::Buffer | Storage::Global)
            || self.layout.contains(Layout::DECLARED)
    }

    /// In memory, the bytes from the start of `vector` to its end.
    pub fn extent(&self, vector: &TypeInfo) -> u32 {
        vector.scalars.saturating_sub(1) * self.component_step(vector) + vector.in_memory().bytes()
    }

    /// In the interface, the components from one array element to the next are a multiple of this.
    pub fn grain(&self) -> u32 {
        if self.layout.contains(Layout::COMPACT) { 1 } else { 4 }
    }

    /// From one component of `vector` to the next.
    #[inline]
    pub fn component_step(&self, vector: &TypeInfo) -> u32 {
        match self.storage {
            _ if self.layout.contains(Layout::STRIDED) => self.matrix_stride.into(),
            Storage::Uniform | Storage::Buffer | Storage::Global | Storage::Shared => vector.in_memory().bytes(),
            Storage::Variable | Storage::Output => 1,
            _ => vector.io_components(),
        }
    }
}

/// A resource or a shared variable. It takes no room in the interface until it is used.
#[derive(Clone, Copy, Default)]
pub(super) struct Global {
    pub id: u32,
    pub ty: TypeId,
    /// The next variable that a chosen pointer may be in, if it may be in this one.
    pub next: GlobalId,
    pub storage: Storage,
    pub kind: ResourceKind,
    pub set: u32,
    pub binding: u32,
    /// Descriptors, or bytes of shared memory.
    pub count: u32,
    /// Its `ResourceId`, or its address in shared memory.
    pub place: Option<u32>,
    /// Some access is a store, or comes with no promise that there is none.
    pub may_change: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Index {
    Constant(u32),
    Dynamic(Value),
}

impl Index {
    pub fn of(program: &Program, value: Value) -> Self {
        program.constant(value).map_or(Self::Dynamic(value), Self::Constant)
    }
}

impl Translator<'_, '_, '_> {
    #[inline]
    pub(super) fn pointer(&mut self, index: u32) -> Result<Pointer> {
        let definition = self.definition(self.word(index));
        if definition.kind == Kind::Pointer {
            Ok(self.pointers[definition.data])
        } else {
            self.value_as_pointer(self.word(index))
        }
    }

    pub(super) fn define_pointer(&mut self, pointer: &Pointer) -> Result {
        let place = self.pointers.push(*pointer);
        self.define(self.word(1), Kind::Pointer, self.definition(self.word(0)).ty, place)
    }

    #[inline]
    pub(super) fn resource_of(&mut self, global: GlobalId, pointee: TypeId) -> ResourceId {
        let global = &mut self.globals[global];
        let Global { kind, set, binding, count, .. } = *global;
        let place = global.place.get_or_insert_with(|| {
            let format = self.types[pointee].image.format;
            self.b.declare_resource(&ResourceDecl { kind, set, binding, count, format, ..Default::default() }).0.into()
        });
        ResourceId(*place as u16)
    }

    #[inline(never)]
    pub(super) fn access_chain(&mut self) -> Result {
        let mut pointer = self.pointer(2)?;
        if pointer.storage == Storage::Global {
            return self.address_chain(pointer);
        }
        for operand in 3..self.inst.operand_count() {
            let index = self.index_operand(operand)?;
            self.descend(&mut pointer, Index::of(&self.b.program, index))?;
        }
        self.define_pointer(&pointer)
    }

    /// Makes `pointer` point to child `index` of its pointee.
    #[inline(never)]
    pub(super) fn descend(&mut self, pointer: &mut Pointer, index: Index) -> Result {
        let parent = self.types[pointer.ty];
        pointer.array_stride = 0;
        match (parent.shape, index) {
            (Shape::Struct, Index::Constant(index)) => return self.descend_to_member(pointer, &parent, index),
            (Shape::Vector, Index::Constant(index)) if index < parent.length && pointer.component.is_none() => {
                pointer.offset = pointer.offset.saturating_add(index * pointer.component_step(&parent));
            }
            (Shape::Vector, _) if pointer.component.is_none() => {
                pointer.component = self.index_value(index);
                return Ok(());
            }
            (Shape::Array, _) if pointer.layout.intersects(Layout::DESCRIPTORS | Layout::VERTICES) => {
                self.descend_outer(pointer, &parent, index);
            }
            (Shape::Array | Shape::Matrix, _) => self.descend_to_element(pointer, &parent, index)?,
            _ => return Err(self.cx.invalid("an index does not fit the type that it selects from")),
        }
        pointer.ty = parent.element;
        Ok(())
    }

    fn index_value(&mut self, index: Index) -> Value {
        match index {
            Index::Constant(index) => self.b.word(index),
            Index::Dynamic(index) => index,
        }
    }

    fn descend_to_member(&mut self, pointer: &mut Pointer, parent: &TypeInfo, index: u32) -> Result {
        let member = *self.member(parent, index)?;
        pointer.ty = member.ty;
        pointer.qualifiers = pointer.qualifiers & Qualifiers::INHERITED | member.decorations.qualifiers;
        match pointer.storage {
            Storage::Variable | Storage::Output => {
                pointer.object = pointer.object.saturating_add(member.first_variable)
            }
            _ if pointer.has_declared_layout() => {
                self.require(member.decorations.has(Qualifiers::OFFSET), "a member of a buffer has no offset")?;
                pointer.offset = pointer.offset.saturating_add(member.decorations.number);
                pointer.matrix_stride = member.decorations.stride_or_set as u16;
            }
            Storage::Shared => pointer.offset = pointer.offset.saturating_add(member.shared_offset),
            _ => self.locate(pointer, &member.decorations)?,
        }
        Ok(())
    }

    /// The back end keeps descriptors and vertices in range, since only it knows how many there are.
    fn descend_outer(&mut self, pointer: &mut Pointer, array: &TypeInfo, index: Index) {
        let mut index = self.index_value(index);
        if pointer.outer.is_some() {
            let (row, column) =
                (self.b.with_word(Op::IMul, pointer.outer, array.length), self.b.clamp_index(index, array.length));
            index = self.b.iadd(row, column);
        }
        pointer.outer = index;
        pointer.layout -= Layout::VERTICES;
        if self.types[array.element].shape != Shape::Array {
            pointer.layout -= Layout::DESCRIPTORS;
        }
    }

    fn descend_to_element(&mut self, pointer: &mut Pointer, array: &TypeInfo, index: Index) -> Result {
        let element = &self.types[array.element];
        let (mut length, mut dynamic_stride) = (array.length, None);
        // However its address wraps, an access stays in an array that is all of its buffer.
        let is_whole_buffer = (pointer.storage, length, pointer.offset) == (Storage::Buffer, 0, 0)
            && pointer.dynamic.is_none()
            && self.b.capabilities.buffer_checks != BufferChecks::BelowLimit;
        let stride = match pointer.storage {
            Storage::Variable | Storage::Output => {
                // The levels further out count in whole arrays of this length.
                pointer.offset = pointer.offset.saturating_mul(length);
                if pointer.dynamic.is_some() {
                    pointer.dynamic = self.b.with_word(Op::IMul, pointer.dynamic, length);
                }
                dynamic_stride = Some(1);
                4
            }
            _ if pointer.has_declared_layout() => {
                let stride = self.declared_stride(pointer, array)?;
                pointer.array_stride = u16::try_from(stride).unwrap_or(0);
                if length == 0 {
                    let room = u64::from(MAX_ADDRESS).saturating_sub(pointer.reach + u64::from(pointer.offset));
                    length = (room as u32).checked_div(stride).unwrap_or(0);
                }
                stride
            }
            Storage::Shared => element.shared_bytes,
            _ => u32::from(element.locations) * pointer.grain(),
        };
        let last = length.saturating_sub(1);
        let index = match index {
            Index::Constant(index) => {
                pointer.offset = pointer.offset.saturating_add(index.min(last).saturating_mul(stride));
                return Ok(());
            }
            Index::Dynamic(index) if is_whole_buffer => index,
            Index::Dynamic(index) => {
                self.extend_reach(pointer, last, stride)?;
                self.b.clamp_index(index, length)
            }
        };
        self.add_to_dynamic(pointer, index, dynamic_stride.unwrap_or(stride));
        Ok(())
    }

    fn add_to_dynamic(&mut self, pointer: &mut Pointer, index: Value, stride: u32) {
        if pointer.storage == Storage::Global {
            pointer.dynamic = element_address(self.b, pointer.dynamic, index, false, stride);
            return;
        }
        let step = if stride == 1 { index } else { self.b.with_word(Op::IMul, index, stride) };
        pointer.dynamic = if pointer.dynamic.is_some() { self.b.iadd(pointer.dynamic, step) } else { step };
    }

    /// Turns a dynamic component into address arithmetic, where the vector-indexing pass cannot serve.
    pub(super) fn resolve_component(&mut self, pointer: &mut Pointer) {
        if pointer.component.is_some() {
            let vector = self.types[pointer.ty];
            let step = pointer.component_step(&vector);
            let index = self.b.clamp_index(core::mem::take(&mut pointer.component), vector.length);
            self.add_to_dynamic(pointer, index, step);
            pointer.reach += u64::from(step * vector.length.saturating_sub(1));
            pointer.layout -= Layout::STRIDED;
            pointer.ty = vector.element;
        }
    }

    fn declared_stride(&self, pointer: &mut Pointer, array: &TypeInfo) -> Result<u32> {
        // So the dynamic part of an address is aligned for every scalar that it can reach.
        let is_valid = |stride: u32| stride != 0 && aligned(stride, array.alignment) == stride;
        if array.shape == Shape::Array {
            self.require(is_valid(array.stride()), "an array's stride is missing or misaligned")?;
            return Ok(array.stride());
        }
        self.require(is_valid(pointer.matrix_stride.into()), "a matrix's stride is missing or misaligned")?;
        if pointer.qualifiers.contains(Qualifiers::ROW_MAJOR) {
            pointer.layout |= Layout::STRIDED;
            return Ok(array.in_memory().bytes());
        }
        Ok(pointer.matrix_stride.into())
    }

    /// Notes that up to `last` times `stride` is added to the dynamic part.
    fn extend_reach(&self, pointer: &mut Pointer, last: u32, stride: u32) -> Result {
        if !pointer.is_interface() {
            pointer.reach = (pointer.reach + u64::from(last) * u64::from(stride)).min(u32::MAX.into());
            return Ok(());
        }
        let bits = if pointer.grain() == 1 { stride } else { stride / 4 };
        let fits = last.saturating_mul(bits.max(1)) <= pointer.reach.leading_zeros();
        self.require(fits, "an array of inputs or outputs has more locations than exist")?;
        pointer.reach = (0..=last).fold(0, |reach, element| reach | pointer.reach.wrapping_shl(element * bits));
        Ok(())
    }

    /// Starts a walk over the scalars and vectors in what `root` points to.
    pub(super) fn begin_walk(&mut self, root: &Pointer) {
        self.walk.clear();
        self.walk.push((*root, 0));
    }

    /// The next scalar or vector of the walk.
    #[inline(never)]
    pub(super) fn next_leaf(&mut self) -> Result<Option<Pointer>> {
        while let Some((parent, next)) = self.walk.last_mut() {
            let (mut child, index) = (*parent, *next);
            *next += 1;
            self.cx.spend(1)?;
            let info = &self.types[child.ty];
            if info.is_leaf() {
                self.walk.pop();
                return Ok(Some(child));
            }
            if index >= info.length || info.scalars == 0 {
                self.walk.pop();
                continue;
            }
            self.descend(&mut child, Index::Constant(index))?;
            if self.types[child.ty].is_leaf() {
                return Ok(Some(child));
            }
            self.walk.push((child, 0));
        }
        Ok(None)
    }
}
