//! What each id stands for, and the checks on an operand that keep the IR well typed.

use super::types::TypeId;
use super::{Opcode, Translator};
use crate::arena::{ErrorCode, Failed, Fixed, Result, Subject};
use crate::ir::{Type, Value};
use bitflags::bitflags;
use core::ops::{Deref, Range};
use spirv::Decoration;

const WRONG_TYPE: &str = "an operand or a result has the wrong type";

/// Says what [`Definition::data`] is.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// Its latest annotation so far, counted from one.
    #[default]
    Undefined,
    /// Where its scalars start.
    Value,
    /// A chain from a raw address, which is a value and a pointer: where its scalar is, and then its place.
    Address,
    /// Its place among the pointers. The type is its own if it may become a variable pointer.
    Pointer,
    /// An image, a sampler or both: where the two places of their pointers are, among the scalars.
    Handle,
    /// The position of its `OpImageTexelPointer`.
    Texel,

    // Unlike those above, these are not defined anew each time that a function is inlined.
    Type,
    /// Of pointers that are never values. The type is that of the pointee.
    PointerType,
    /// A `BlockId`.
    Label,
    /// The position of its `OpFunction`.
    Function,
    GlslInstructions,
    IgnoredInstructions,
    UnknownInstructions,
}

bitflags! {
    #[derive(Clone, Copy, Default)]
    pub(super) struct Marks: u8 {
        /// `NoContraction`, or an `FPFastMathMode` that leaves something out.
        const EXACT = 1 << 0;
        /// A variable that the entry point lists.
        const INTERFACE = 1 << 1;
        /// A function that is being inlined.
        const ACTIVE = 1 << 2;
        /// It is decorated `Coherent` or `Volatile`.
        const COHERENT = 1 << 3;
        // Its `FPRoundingMode`.
        const ROUNDS_TO_EVEN = 1 << 4;
        const ROUNDS_TO_ZERO = 1 << 5;
        const ROUNDS_UP = 1 << 6;
        const ROUNDS_DOWN = 1 << 7;
        const DIRECTED_ROUNDING = Self::ROUNDS_TO_ZERO.bits() | Self::ROUNDS_UP.bits() | Self::ROUNDS_DOWN.bits();
        const ROUNDING = Self::ROUNDS_TO_EVEN.bits() | Self::DIRECTED_ROUNDING.bits();
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Definition {
    pub kind: Kind,
    pub marks: Marks,
    pub ty: TypeId,
    pub data: u32,
}

const _: () = assert!(size_of::<Definition>() == 8);

/// The types on which an instruction works. The IR does not tell floats from integers, so only widths are checked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Domain {
    Floats,
    Integers,
    Words,
    Booleans,
}

/// A value of any type.
#[derive(Clone, Copy, Default)]
pub(super) struct Operand {
    pub ty: TypeId,
    pub start: u32,
    pub len: u32,
}

impl Operand {
    pub fn range(&self) -> Range<u32> {
        self.start..self.start + self.len
    }
}

/// A scalar or a vector.
#[derive(Clone, Copy, Default)]
pub(super) struct Vector {
    values: Fixed<Value, 4>,
    width: u32,
}

impl Vector {
    #[inline]
    pub fn from_fn(width: u32, mut component: impl FnMut(u32) -> Value) -> Self {
        let mut vector = Self { width: width.min(4), ..Self::default() };
        for index in 0..vector.width {
            vector.values[index] = component(index);
        }
        vector
    }

    #[inline]
    pub fn scalar(value: Value) -> Self {
        Self::from_fn(1, |_| value)
    }

    #[inline]
    pub fn map(&self, mut change: impl FnMut(Value) -> Value) -> Self {
        Self::from_fn(self.width, |index| change(self.values[index]))
    }

    #[inline]
    pub fn width(&self) -> u32 {
        self.width
    }

    /// Component `index`, or the last if there are fewer. So a scalar serves as a vector of any width.
    #[inline]
    pub fn at(&self, index: u32) -> Value {
        self.values[index.min(self.width.wrapping_sub(1))]
    }
}

impl Deref for Vector {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        self.values.0.get(..self.width as usize).unwrap_or_default()
    }
}

/// Looking up. An `index` is that of an operand of the current instruction.
impl Translator<'_, '_, '_> {
    #[inline]
    pub(super) fn definition(&self, id: u32) -> Definition {
        self.ids.get(id).copied().unwrap_or_default()
    }

    #[inline]
    pub(super) fn lookup(&self, id: u32, kind: Kind) -> Result<Definition> {
        let definition = self.definition(id);
        if definition.kind == kind { Ok(definition) } else { Err(self.wrong_id(id)) }
    }

    #[cold]
    pub(super) fn wrong_id(&self, id: u32) -> Failed {
        let cause = match self.definition(id).kind {
            Kind::Undefined => "an id is used before it is defined",
            _ => "an id is the wrong kind of thing for its use",
        };
        self.cx.fail_on(ErrorCode::InvalidSource, cause, Subject::SpirvId, id)
    }

    #[inline]
    pub(super) fn type_operand(&self, index: u32) -> Result<TypeId> {
        Ok(self.lookup(self.word(index), Kind::Type)?.ty)
    }

    pub(super) fn operand(&self, index: u32) -> Result<Operand> {
        let Definition { kind: Kind::Value | Kind::Address, ty, data, .. } = self.definition(self.word(index)) else {
            return Err(self.wrong_id(self.word(index)));
        };
        Ok(Operand { ty, start: data, len: self.types[ty].scalars })
    }

    /// The type of the scalars of `ty`, which must be in `domain`.
    pub(super) fn type_within(&self, ty: TypeId, domain: Domain) -> Result<Type> {
        let scalar = self.types[ty].scalar;
        let is_within = match domain {
            Domain::Floats => matches!(scalar, Type::Half | Type::Word | Type::Double),
            Domain::Integers => scalar != Type::Bool,
            Domain::Words => scalar == Type::Word,
            Domain::Booleans => scalar == Type::Bool,
        };
        self.require(is_within, WRONG_TYPE).map(|()| scalar)
    }

    /// The type in `domain` that the scalars of an operand must have.
    #[inline]
    pub(super) fn operand_type(&self, index: u32, domain: Domain) -> Result<Type> {
        match domain {
            Domain::Booleans => Ok(Type::Bool),
            _ if self.entry.has_other_widths => self.type_within(self.operand(index)?.ty, domain),
            _ => Ok(Type::Word),
        }
    }

    /// A scalar or a vector whose components are all of type `ty`.
    #[inline(never)]
    pub(super) fn vector_of(&self, index: u32, ty: Type) -> Result<Vector> {
        let scalars = self.scalars.slice(self.operand(index)?.range());
        self.require(matches!(scalars.len(), 1..=4), "an operand is not a scalar or a vector")?;
        let mut vector = Vector { width: scalars.len() as u32, ..Vector::default() };
        for (component, &scalar) in vector.values.0.iter_mut().zip(scalars) {
            *component = self.checked(scalar, ty)?;
        }
        Ok(vector)
    }

    #[inline]
    pub(super) fn checked(&self, value: Value, ty: Type) -> Result<Value> {
        self.require(self.b.program[value].ty() == ty, WRONG_TYPE).map(|()| value)
    }

    /// A scalar or a vector of any type.
    pub(super) fn any_vector(&self, index: u32) -> Result<Vector> {
        self.vector_of(index, self.types[self.operand(index)?.ty].scalar)
    }

    /// A vector with `width` components or more.
    pub(super) fn vector_at_least(&self, index: u32, ty: Type, width: u32) -> Result<Vector> {
        let vector = self.vector_of(index, ty)?;
        self.require(vector.width >= width, "an operand has too few components").map(|()| vector)
    }

    #[inline(never)]
    pub(super) fn scalar_of(&self, index: u32, ty: Type) -> Result<Value> {
        let operand = self.operand(index)?;
        self.require(operand.len == 1, "an operand is not a scalar")?;
        self.checked(self.scalars[operand.start], ty)
    }

    /// A scalar of any width that is no boolean.
    #[inline]
    pub(super) fn number(&self, index: u32) -> Result<Value> {
        self.scalar_of(index, self.operand_type(index, Domain::Integers)?)
    }

    #[inline]
    pub(super) fn condition(&self, index: u32) -> Result<Value> {
        self.scalar_of(index, Type::Bool)
    }

    /// One that needs more than 32 bits is past every limit, and saturates.
    pub(super) fn constant(&self, index: u32) -> Result<u32> {
        let bits = self.b.program.wide_constant(self.number(index)?);
        bits.map(|bits| bits.min(u32::MAX.into()) as u32).ok_or_else(|| self.cx.invalid("an operand is not a constant"))
    }
}

/// Defining.
impl Translator<'_, '_, '_> {
    #[inline]
    pub(super) fn definition_mut(&mut self, id: u32) -> Result<&mut Definition> {
        if id == 0 || id >= self.ids.len() {
            self.make_room_for(id)?;
        }
        Ok(&mut self.ids[id])
    }

    #[cold]
    fn make_room_for(&mut self, id: u32) -> Result {
        if id == 0 || id >= self.module.id_bound() {
            return Err(self.cx.fail_on(ErrorCode::InvalidSource, "an id is out of bounds", Subject::SpirvId, id));
        }
        self.limit(id, self.module.id_limit(), "an id is too high for a module of this size")?;
        self.cx.spend((id - self.ids.len()) / 16)?;
        self.ids.resize(id + 1, Definition::default());
        self.cx.check()
    }

    #[inline(never)]
    pub(super) fn define(&mut self, id: u32, kind: Kind, ty: TypeId, data: u32) -> Result {
        let definition = self.definition_mut(id)?;
        if definition.kind != Kind::Undefined && definition.kind.max(kind) >= Kind::Type {
            return Err(self.cx.fail_on(ErrorCode::InvalidSource, "an id is defined twice", Subject::SpirvId, id));
        }
        *definition = Definition { kind, ty, data, marks: definition.marks };
        if definition.marks.intersects(Marks::ROUNDING) && !self.inst.is(Opcode::FConvert) {
            let cause = "a rounding mode on anything but OpFConvert";
            return Err(self.unsupported_decoration(cause, Decoration::FPRoundingMode as u32));
        }
        Ok(())
    }

    /// Makes `scalars` the result of the current instruction.
    #[inline(never)]
    pub(super) fn define_result(&mut self, scalars: Range<u32>) -> Result {
        let (ty, id) = self.result()?;
        let fits = scalars.end.wrapping_sub(scalars.start) == self.value_size(ty)?;
        self.require(fits, "a result does not have the size of its type")?;
        self.define(id, Kind::Value, ty, scalars.start)
    }

    /// Makes the scalars that were pushed since there were `start` the result.
    #[inline]
    pub(super) fn define_pushed(&mut self, start: u32) -> Result {
        self.define_result(start..self.scalars.len())
    }

    #[inline(never)]
    pub(super) fn define_scalars(&mut self, scalars: &[Value]) -> Result {
        let start = self.scalars.len();
        self.scalars.extend_from_slice(scalars);
        self.define_pushed(start)
    }

    /// [`Translator::define_pushed`], for arithmetic: the float controls apply to it.
    #[inline]
    pub(super) fn define_computed(&mut self, start: u32) -> Result {
        if self.entry.has_other_widths || self.entry.floats.flushes_words {
            self.check_and_flush(start..self.scalars.len(), self.result()?.0)?;
        }
        self.define_pushed(start)
    }

    pub(super) fn define_computed_scalars(&mut self, scalars: &[Value]) -> Result {
        let start = self.scalars.len();
        self.scalars.extend_from_slice(scalars);
        self.define_computed(start)
    }

    /// The type and id of the current instruction's result.
    #[inline]
    pub(super) fn result(&self) -> Result<(TypeId, u32)> {
        if let Some(result) = self.entry.wrapped_result {
            return Ok(result);
        }
        Ok((self.type_operand(0)?, self.word(1)))
    }

    pub(super) fn result_id(&self) -> u32 {
        self.entry.wrapped_result.map_or_else(|| self.word(1), |(_, id)| id)
    }
}
