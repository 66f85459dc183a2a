//! What stands between the entry points and the functions: decorations, types, constants and global variables.

use super::decorations::{Decorations, Qualifiers};
use super::ids::{Domain, Kind, Marks};
use super::limits::{MAX_DESCRIPTORS, MAX_GLOBALS};
use super::pointers::{Global, Layout, Pointer, Storage};
use super::types::{Number, Shape, TypeId, TypeInfo};
use super::{Opcode, Translator};
use crate::api::ResourceKind;
use crate::arena::{ErrorCode, Result, Subject};
use crate::ir::Type;
use spirv::{BuiltIn, StorageClass};

impl Translator<'_, '_, '_> {
    /// Reads from the current instruction up to the first function.
    #[inline(never)]
    pub(super) fn read_declarations(&mut self) -> Result {
        while !self.inst.is(Opcode::Function) {
            // Names are a good part of most modules.
            if !self.inst.is(Opcode::Name) && !self.inst.is(Opcode::MemberName) {
                self.declaration()?;
            }
            self.advance()?;
        }
        let functions = self.inst.at;
        self.annotations.clear();
        self.annotations.shrink_to_fit();
        self.finish_execution_modes()?;
        if cfg!(feature = "feedback") && self.entry.captures {
            self.list_captures()?;
        }
        (self.b.exact, self.b.invariant) = (self.entry.exact, self.b.interface.has_invariants);
        self.initialize_patch_outputs()?;
        self.seek(functions)
    }

    #[inline]
    pub(super) fn declaration(&mut self) -> Result {
        use Opcode::*;
        match self.opcode() {
            opcode @ (Decorate | MemberDecorate | DecorateId | DecorateString | MemberDecorateString) => {
                self.decorate(opcode)
            }
            GroupDecorate | GroupMemberDecorate => self.decorate_from_group(),
            TypePointer => self.declare_pointer_type(),
            TypeForwardPointer => self.declare_address_type(TypeId::NONE),
            opcode @ (TypeVoid | TypeFunction | TypeBool | TypeInt | TypeFloat | TypeVector | TypeMatrix
            | TypeArray | TypeRuntimeArray | TypeStruct | TypeImage | TypeSampler | TypeSampledImage) => {
                self.declare_type(opcode)
            }
            Constant | SpecConstant => self.scalar_constant(Domain::Integers, self.word(2)),
            ConstantTrue | SpecConstantTrue => self.scalar_constant(Domain::Booleans, 1),
            ConstantFalse | SpecConstantFalse => self.scalar_constant(Domain::Booleans, 0),
            ConstantComposite | SpecConstantComposite => self.composite_constant(),
            ConstantNull | Undef => self.zero_value(),
            SpecConstantOp => self.specialized_operation(),
            Variable => self.global_variable(),
            ExecutionMode | ExecutionModeId => self.execution_mode(),
            Name | MemberName | Source | SourceContinued | SourceExtension | String | ModuleProcessed | Line
            | NoLine | DecorationGroup => Ok(()),
            ExtInst | ExtInstWithForwardRefsKHR => self.lookup(self.word(2), Kind::IgnoredInstructions).map(drop),
            _ if self.inst.is(Nop) => Ok(()),
            _ if self.is_core_function_instruction() => Err(self.misplaced_instruction()),
            _ => Err(self.unsupported_instruction()),
        }
    }

    fn is_core_function_instruction(&self) -> bool {
        let is_between = |first: Opcode, last: Opcode| (first as u32..=last as u32).contains(&self.inst.opcode);
        is_between(Opcode::Extension, Opcode::Capability) || is_between(Opcode::FunctionParameter, Opcode::Unreachable)
    }

    fn scalar_constant(&mut self, domain: Domain, low: u32) -> Result {
        let (decorations, declared) = (self.decorations_of(self.word(1))?, self.type_operand(0)?);
        let mut bits = u64::from(self.optional_word(3).unwrap_or(0)) << u32::BITS | u64::from(low);
        if decorations.has(Qualifiers::SPEC_ID) {
            bits = self.specialization(decorations.number, declared)?.unwrap_or(bits);
        }
        let value = match self.type_within(declared, domain)? {
            Type::Bool => self.b.boolean(bits != 0),
            ty => self.b.wide_constant(ty, bits & ty.mask()),
        };
        self.define_scalars(&[value])
    }

    /// The request's value for constant `id`. One of 64 bits is two entries, the low word first, or one that is extended.
    #[inline(never)]
    fn specialization(&self, id: u32, ty: TypeId) -> Result<Option<u64>> {
        let (given, info) = (self.source.specializations, &self.types[ty]);
        self.cx.spend(u32::try_from(given.len() / 8).unwrap_or(u32::MAX))?;
        let mut words = given.iter().filter(|given| given.id == id).map(|given| given.bits);
        Ok(words.next().map(|low| match words.next() {
            _ if info.scalar != Type::Double => low.into(),
            Some(high) => u64::from(high) << u32::BITS | u64::from(low),
            None if info.number == Number::Float => f64::from(f32::from_bits(low)).to_bits(),
            None if info.is_signed => Type::Word.signed(low.into()) as u64,
            None => low.into(),
        }))
    }

    #[inline(never)]
    fn composite_constant(&mut self) -> Result {
        let decorations = self.decorations_of(self.word(1))?;
        if decorations.has(Qualifiers::BUILT_IN) && decorations.built_in == BuiltIn::WorkgroupSize as u16 {
            self.entry.workgroup_size = Some([self.constant(2)?, self.constant(3)?, self.constant(4)?]);
        }
        self.construct()
    }

    /// The operands are constants, so the builder folds the operation.
    #[inline(never)]
    fn specialized_operation(&mut self) -> Result {
        self.entry.wrapped_result = Some(self.result()?);
        self.inst.unwrap_operation(self.word(2));
        self.pure_instruction(self.opcode())?;
        self.entry.wrapped_result = None;
        Ok(())
    }

    #[inline(never)]
    fn global_variable(&mut self) -> Result {
        let (ty, id) = (self.variable_type()?, self.word(1));
        let decorations = self.decorations_of(id)?;
        let is_listed = self.definition(id).marks.contains(Marks::INTERFACE);
        let pointer = match StorageClass::from_u32(self.word(2)) {
            Some(StorageClass::Input | StorageClass::Output) if !is_listed => return Ok(()),
            Some(
                StorageClass::PushConstant
                | StorageClass::Uniform
                | StorageClass::StorageBuffer
                | StorageClass::UniformConstant,
            ) if !is_listed && self.module.lists_all_variables => return Ok(()),
            Some(StorageClass::Input) => self.input_variable(ty, &decorations)?,
            Some(StorageClass::Output) => self.output_variable(ty, &decorations)?,
            Some(StorageClass::Private) => self.private_variable(ty, id)?,
            Some(StorageClass::Workgroup) => return self.workgroup_variable(ty, &decorations),
            Some(StorageClass::PushConstant) => {
                self.require(self.types[ty].is_plain, "push constants have no fixed size")?;
                let global = Global { kind: ResourceKind::PushConstants, count: 1, ..Global::default() };
                return self.define_global(Pointer::new(Storage::Uniform, ty), global);
            }
            Some(class @ (StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant)) => {
                return self.resource_variable(class, ty, &decorations);
            }
            _ => {
                let (cause, class) = ("a global variable's storage class", self.word(2));
                return Err(self.cx.fail_on(ErrorCode::Unsupported, cause, Subject::SpirvStorageClass, class));
            }
        };
        self.define_variable(&pointer)
    }

    /// Makes `pointer` the result of the current `OpVariable`, and stores its initialiser. That of a control
    /// shader's output waits for the other declarations.
    pub(super) fn define_variable(&mut self, pointer: &Pointer) -> Result {
        if self.has_initializer() && pointer.storage != Storage::PatchOutput {
            let value = self.any_value(3)?;
            self.store(pointer, value)?;
        }
        self.define_pointer(pointer)
    }

    /// Of the current `OpVariable`.
    pub(super) fn has_initializer(&self) -> bool {
        self.inst.operand_count() > 3
    }

    pub(super) fn define_global(&mut self, pointer: Pointer, global: Global) -> Result {
        if self.has_initializer() {
            // Shared memory starts as zero anyway.
            let is_implied = pointer.storage == Storage::Shared && self.is_zero(self.operand(3)?.range())?;
            self.require(is_implied, "a resource has an initialiser, or shared memory has one that is not zero")?;
        }
        self.limit(self.globals.len() + 1, MAX_GLOBALS, "too many global variables")?;
        let object =
            self.globals.push(Global { id: self.word(1), ty: pointer.ty, storage: pointer.storage, ..global }).0;
        self.define_pointer(&Pointer { object, ..pointer })
    }

    fn resource_variable(&mut self, class: StorageClass, ty: TypeId, decorations: &Decorations) -> Result {
        let info @ &TypeInfo { shape, qualifiers, .. } = self.innermost(ty);
        let (storage, kind) = match (class, shape) {
            (StorageClass::UniformConstant, Shape::Sampler) => (Storage::Descriptor, ResourceKind::Sampler),
            (StorageClass::UniformConstant, Shape::Image | Shape::SampledImage) => {
                (Storage::Descriptor, info.image.resource_kind())
            }
            (StorageClass::UniformConstant, _) => return Err(self.cx.unsupported("uniforms outside a block")),
            (StorageClass::Uniform, Shape::Struct) if !qualifiers.contains(Qualifiers::BUFFER_BLOCK) => {
                (Storage::Uniform, ResourceKind::UniformBuffer)
            }
            (_, Shape::Struct) => (Storage::Buffer, ResourceKind::StorageBuffer),
            _ => return Err(self.cx.invalid("a buffer is not a struct")),
        };
        let (mut count, mut level) = (1u32, &self.types[ty]);
        while level.shape == Shape::Array {
            count = count.saturating_mul(level.length);
            level = &self.types[level.element];
        }
        self.limit(count, MAX_DESCRIPTORS, "an array has too many descriptors")?;
        let mut pointer = Pointer::new(storage, ty);
        pointer.qualifiers = decorations.qualifiers & Qualifiers::INHERITED;
        pointer.layout.set(Layout::DESCRIPTORS, self.types[ty].shape == Shape::Array);
        let (set, binding) = (decorations.stride_or_set, decorations.number);
        self.define_global(pointer, Global { kind, set, binding, count, ..Global::default() })
    }
}
