//! Types, each with its size under the four layouts that are not spelt out by decorations: as a run of scalars, as IR
//! variables, as interface locations, and as bytes of shared memory, where each scalar is aligned to its own size.
//! Sizes saturate, and are checked where they are used.

use super::decorations::{Decorations, Qualifiers};
use super::formats::texel_format;
use super::ids::{Definition, Kind};
use super::limits::{MAX_TYPE_DEPTH, MAX_TYPES, MAX_VALUE_SCALARS};
use super::pointers::Storage;
use super::references::HANDLE_WORDS;
use super::{Opcode, Translator};
use crate::api::ResourceKind;
use crate::arena::Result;
use crate::ir::{Dim, TexelFormat, Type};

crate::key! {
    TypeId(u16)
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Shape {
    /// `void` and function types.
    #[default]
    Nothing,
    Scalar,
    Vector,
    Matrix,
    /// A length of zero is a runtime array.
    Array,
    Struct,
    /// A variable pointer. Its `element` is the pointee, and it may have a stride.
    Pointer,
    Image,
    Sampler,
    SampledImage,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Number {
    #[default]
    Float,
    Integer,
    Bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct ImageType {
    pub dim: Dim,
    pub arrayed: bool,
    pub multisampled: bool,
    pub storage: bool,
    pub subpass: bool,
    /// A texel is one 64-bit integer, which the chip sees as two channels.
    pub wide: bool,
    /// Unknown unless it is for storage.
    pub format: TexelFormat,
}

impl ImageType {
    pub fn resource_kind(&self) -> ResourceKind {
        match (self.storage, self.dim == Dim::Buffer) {
            (false, false) => ResourceKind::Texture,
            (false, true) => ResourceKind::UniformTexelBuffer,
            (true, false) => ResourceKind::StorageImage,
            (true, true) => ResourceKind::StorageTexelBuffer,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct TypeInfo {
    pub shape: Shape,
    /// Of a scalar, a vector, a matrix or an image's texels.
    pub number: Number,
    pub scalar: Type,
    pub is_signed: bool,
    /// A scalar that is a raw address. Its `element` is the pointee, and it may have a stride.
    pub is_address: bool,
    pub image: ImageType,
    /// It has a size.
    pub is_plain: bool,
    /// It is or holds a variable pointer, an image or a sampler.
    pub holds_references: bool,
    /// What a variable pointer points into.
    pub storage: Storage,
    /// For a struct, or an array of them: the qualifiers of the struct and of its first member, and `SAMPLE` if any
    /// member has it.
    pub qualifiers: Qualifiers,
    pub depth: u8,
    /// In memory: that of its widest scalar.
    pub alignment: u8,
    /// The type of each child; for a sampled image, that of the image.
    pub element: TypeId,
    /// One for each vector or scalar that is reached by a different path through structs.
    pub variables: u16,
    pub locations: u16,
    /// The number of children.
    pub length: u32,
    /// An array's declared stride, or the place of a struct's first member.
    pub stride_or_members: u32,
    pub scalars: u32,
    pub shared_bytes: u32,
}

impl TypeInfo {
    #[inline]
    pub fn is_leaf(&self) -> bool {
        !matches!(self.shape, Shape::Nothing | Shape::Matrix | Shape::Array | Shape::Struct)
    }

    #[inline]
    pub fn is_runtime_array(&self) -> bool {
        self.shape == Shape::Array && self.length == 0
    }

    /// The declared stride of an array or a pointer, or zero.
    #[inline]
    pub fn stride(&self) -> u32 {
        self.stride_or_members
    }

    /// The places of a struct's members.
    #[inline]
    pub fn member_range(&self) -> core::ops::Range<u32> {
        self.stride_or_members..self.stride_or_members + self.length
    }

    /// The type of its scalars in memory, where a boolean is a word.
    #[inline]
    pub fn in_memory(&self) -> Type {
        if self.scalar == Type::Bool { Type::Word } else { self.scalar }
    }

    /// The components that each of its scalars takes as an input or an output.
    #[inline]
    pub fn io_components(&self) -> u32 {
        1 + u32::from(self.scalar == Type::Double)
    }

    /// `length` copies of `self`, whose id is `element`.
    fn repeated(&self, shape: Shape, element: TypeId, length: u32) -> Self {
        let copies = match shape {
            Shape::Vector => 1 + u16::from(self.scalar == Type::Double && length > 2),
            _ => length.min(u16::MAX.into()) as u16,
        };
        Self {
            shape,
            element,
            length,
            is_plain: self.is_plain && length != 0,
            depth: self.depth + 1,
            locations: self.locations.saturating_mul(copies),
            scalars: self.scalars.saturating_mul(length),
            shared_bytes: self.shared_bytes.saturating_mul(length),
            stride_or_members: 0,
            is_address: false,
            ..*self
        }
    }
}

/// `bytes`, rounded up to an `alignment` that is a power of two, or zero for none.
pub(super) fn aligned(bytes: u32, alignment: u8) -> u32 {
    let spare = u32::from(alignment.saturating_sub(1));
    bytes.saturating_add(spare) & !spare
}

#[derive(Clone, Copy, Default)]
pub(super) struct Member {
    pub ty: TypeId,
    pub first_variable: u16,
    pub first_scalar: u32,
    pub shared_offset: u32,
    /// Without [`Qualifiers::LOCATION`], the location counts from that of the struct.
    pub decorations: Decorations,
}

impl Translator<'_, '_, '_> {
    /// The number of scalars in a value of type `ty`.
    #[inline]
    pub(super) fn value_size(&self, ty: TypeId) -> Result<u32> {
        let info = &self.types[ty];
        self.require(info.is_plain, "no value can have this type")?;
        self.limit(info.scalars, MAX_VALUE_SCALARS, "a value has too many scalars").map(|()| info.scalars)
    }

    #[inline]
    pub(super) fn member(&self, parent: &TypeInfo, index: u32) -> Result<&Member> {
        self.require(parent.shape == Shape::Struct, "a type is not the struct that it must be")?;
        self.require(index < parent.length, "a struct has no such member")?;
        Ok(&self.members[parent.member_range().start + index])
    }

    /// `ty` without the arrays around it.
    pub(super) fn innermost(&self, ty: TypeId) -> &TypeInfo {
        &self.types[self.innermost_type(ty)]
    }

    pub(super) fn innermost_type(&self, mut ty: TypeId) -> TypeId {
        // An element is declared before its array, so this ends.
        while let Some(&TypeInfo { shape: Shape::Array, element, .. }) = self.types.get(ty) {
            ty = element;
        }
        ty
    }

    /// A pointer type that has no values is kept as its pointee: such a pointer takes its storage from its variable.
    pub(super) fn declare_pointer_type(&mut self) -> Result {
        use spirv::StorageClass::*;
        let (class, pointee) = (self.word(1), self.type_operand(2)?);
        if class == PhysicalStorageBuffer as u32 {
            return self.declare_address_type(pointee);
        }
        let storage = match self.entry.has_variable_pointers.then(|| spirv::StorageClass::from_u32(class)).flatten() {
            Some(StorageBuffer) => Storage::Buffer,
            Some(Workgroup) => Storage::Shared,
            Some(UniformConstant) => Storage::Descriptor,
            _ => return self.define(self.word(0), Kind::PointerType, pointee, 0),
        };
        self.declare_variable_pointer_type(storage, pointee)
    }

    /// What the result of the current `OpVariable` points to.
    #[inline]
    pub(super) fn variable_type(&self) -> Result<TypeId> {
        match self.definition(self.word(0)) {
            Definition { kind: Kind::PointerType, ty, .. } => Ok(ty),
            Definition { kind: Kind::Type, ty, .. } if self.types[ty].shape == Shape::Pointer => {
                Ok(self.types[ty].element)
            }
            _ => Err(self.wrong_id(self.word(0))),
        }
    }

    pub(super) fn scalar_type(&mut self, number: Number, scalar: Type) -> TypeInfo {
        self.entry.has_other_widths |= !scalar.is_basic();
        let mut info = TypeInfo { shape: Shape::Scalar, number, scalar, is_plain: true, ..TypeInfo::default() };
        (info.scalars, info.variables, info.locations) = (1, 1, 1);
        info.shared_bytes = info.in_memory().bytes();
        info.alignment = info.shared_bytes as u8;
        info
    }

    fn number_type(&mut self, number: Number) -> Result<TypeInfo> {
        // After its width, an integer has its signedness, and a float may have an encoding.
        let (is_float, detail) = (number == Number::Float, self.optional_word(2));
        let scalar = match self.word(1) {
            _ if is_float && detail.is_some() => return Err(self.cx.unsupported("floats that are not IEEE's")),
            8 if !is_float => Type::Byte,
            16 => Type::Half,
            32 => Type::Word,
            64 => Type::Double,
            _ => return Err(self.cx.unsupported("numbers of this width")),
        };
        Ok(TypeInfo { is_signed: detail == Some(1), ..self.scalar_type(number, scalar) })
    }

    #[inline(never)]
    pub(super) fn declare_type(&mut self, opcode: Opcode) -> Result {
        let info = match opcode {
            Opcode::TypeBool => self.scalar_type(Number::Bool, Type::Bool),
            Opcode::TypeInt => self.number_type(Number::Integer)?,
            Opcode::TypeFloat => self.number_type(Number::Float)?,
            Opcode::TypeVector => self.small_array_type(Shape::Vector, Shape::Scalar)?,
            Opcode::TypeMatrix => self.small_array_type(Shape::Matrix, Shape::Vector)?,
            Opcode::TypeArray | Opcode::TypeRuntimeArray => self.array_type()?,
            Opcode::TypeStruct => self.struct_type()?,
            Opcode::TypeImage => self.image_type()?,
            Opcode::TypeSampler => TypeInfo::reference(Shape::Sampler, HANDLE_WORDS),
            Opcode::TypeSampledImage => {
                let image = self.types[self.type_operand(1)?];
                self.require(image.shape == Shape::Image, "a sampled image is not made of an image")?;
                TypeInfo { shape: Shape::SampledImage, ..image }
            }
            _ => TypeInfo::default(),
        };
        self.define_type(info)
    }

    pub(super) fn define_type(&mut self, info: TypeInfo) -> Result {
        self.limit(info.depth.into(), MAX_TYPE_DEPTH, "types nest too deeply")?;
        self.limit(self.types.len() + 1, MAX_TYPES, "too many types")?;
        let ty = self.types.push(info);
        self.define(self.word(0), Kind::Type, ty, 0)
    }

    fn small_array_type(&self, shape: Shape, element_shape: Shape) -> Result<TypeInfo> {
        let (element, length) = (self.type_operand(1)?, self.word(2));
        let is_valid = self.types[element].shape == element_shape && matches!(length, 2..=4);
        self.require(is_valid, "a vector or a matrix must have two to four scalars or columns")?;
        Ok(self.types[element].repeated(shape, element, length))
    }

    fn array_type(&mut self) -> Result<TypeInfo> {
        let (element, is_sized) = (self.type_operand(1)?, self.inst.is(Opcode::TypeArray));
        let length = if is_sized { self.constant(2)? } else { 0 };
        self.require(length != 0 || !is_sized, "an array has no elements")?;
        let stride_or_members = self.decorations_of(self.word(0))?.stride_or_set;
        Ok(TypeInfo { stride_or_members, ..self.types[element].repeated(Shape::Array, element, length) })
    }

    #[inline(never)]
    fn struct_type(&mut self) -> Result<TypeInfo> {
        let (first, length) = (self.members.len(), self.inst.operand_count().saturating_sub(1));
        let mut info =
            TypeInfo { shape: Shape::Struct, is_plain: true, length, stride_or_members: first, ..TypeInfo::default() };
        for index in 1..=length {
            let ty = self.type_operand(index)?;
            let member = &self.types[ty];
            let is_open_end = index == length && member.is_runtime_array() && self.types[member.element].is_plain;
            self.require(member.is_plain || is_open_end, "a member has no size, and is no runtime array at the end")?;
            let shared_offset = aligned(info.shared_bytes, member.alignment);
            let (first_variable, first_scalar) = (info.variables, info.scalars);
            self.members.push(Member { ty, first_variable, first_scalar, shared_offset, ..Member::default() });
            info.shared_bytes = shared_offset.saturating_add(member.shared_bytes);
            info.alignment = info.alignment.max(member.alignment);
            info.is_plain &= member.is_plain;
            info.holds_references |= member.holds_references;
            info.depth = info.depth.max(member.depth + 1);
            info.variables = info.variables.saturating_add(member.variables);
            info.locations = info.locations.saturating_add(member.locations);
            info.scalars = info.scalars.saturating_add(member.scalars);
        }
        info.shared_bytes = aligned(info.shared_bytes, info.alignment);
        info.qualifiers = self.take_decorations(self.word(0), first)?.qualifiers;
        info.qualifiers |= self.members.get(first).map(|member| member.decorations.qualifiers).unwrap_or_default();
        // A member with no location of its own follows the one before.
        let (mut next, mut located) = (0, Qualifiers::empty());
        for Member { ty, decorations, .. } in self.members.slice_mut(first..first + length) {
            if !decorations.has(Qualifiers::LOCATION) {
                decorations.location = next;
                decorations.qualifiers |= located;
            }
            next = decorations.location.saturating_add(self.types[*ty].locations);
            located = decorations.qualifiers & Qualifiers::LOCATION;
            info.qualifiers |= (decorations.qualifiers | self.types[*ty].qualifiers) & Qualifiers::SAMPLE;
        }
        Ok(info)
    }

    fn image_type(&self) -> Result<TypeInfo> {
        const USED_WITHOUT_SAMPLER: u32 = 2;
        let declared = spirv::Dim::from_u32(self.word(2));
        let dim = match declared {
            Some(spirv::Dim::Dim1D) => Dim::D1,
            Some(spirv::Dim::Dim2D | spirv::Dim::DimSubpassData) => Dim::D2,
            Some(spirv::Dim::Dim3D) => Dim::D3,
            Some(spirv::Dim::DimCube) => Dim::Cube,
            Some(spirv::Dim::DimBuffer) => Dim::Buffer,
            _ => return Err(self.cx.unsupported("rectangle and tile images")),
        };
        let subpass = declared == Some(spirv::Dim::DimSubpassData);
        let (arrayed, multisampled) = (self.word(4) != 0, self.word(5) != 0);
        let exists =
            !(arrayed && (subpass || matches!(dim, Dim::D3 | Dim::Buffer))) && (!multisampled || dim == Dim::D2);
        self.require(exists, "an image of this shape cannot be arrayed or multisampled")?;
        let &TypeInfo { number, scalar, .. } = &self.types[self.type_operand(1)?];
        let wide = (number, scalar) == (Number::Integer, Type::Double);
        if scalar != Type::Word && !wide {
            return Err(self.cx.unsupported("images of 8- or 16-bit numbers, or of 64-bit floats"));
        }
        let storage = self.word(6) == USED_WITHOUT_SAMPLER && !subpass;
        let format = texel_format(self.word(7)).ok_or_else(|| self.cx.unsupported("an unknown image format"))?;
        let format = if storage { format } else { TexelFormat::UNKNOWN };
        Ok(TypeInfo {
            number,
            image: ImageType { dim, arrayed, multisampled, storage, subpass, wide, format },
            ..TypeInfo::reference(Shape::Image, HANDLE_WORDS)
        })
    }
}
