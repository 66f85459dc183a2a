//! One instruction: an op, a type, up to three operands, and a payload that `payload.rs` reads and writes by name.

use super::{Op, Traits, Type};
use bitflags::bitflags;

crate::key! {
    /// The position of an instruction, and so its result. `NONE` is an absent operand.
    Value(u32)
}

impl Value {
    pub fn next(self) -> Self {
        Self(self.0.wrapping_add(1))
    }
}

const TYPE_BITS: u8 = 7;

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u8 {
        /// A float operation that must round as written, and honour NaN and infinity.
        const EXACT = 1 << 3;
        /// A memory access that other workgroups must see, or that must see theirs. It is never shared or dropped.
        const COHERENT = 1 << 4;
        /// A `Demote` after which the source means the lane to do nothing more, though it runs on as a helper.
        const KILLS = 1 << 5;
        /// A `Loop` that the source asks to have unrolled.
        const UNROLLS = 1 << 6;
        /// An `Output` that other shaders must compute alike, or a float operation that is exact only in case it feeds one.
        const INVARIANT = 1 << 7;
        /// The low bits hold the type, so that an instruction stays within 20 bytes.
        const _ = TYPE_BITS;
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    pub flags: Flags,
    /// These two are the payload, which only `payload.rs` interprets.
    pub(super) object: u16,
    pub(super) imm: u32,
    /// The operands, then `NONE`. For a list, its start and length in the pool; read those through
    /// [`Program::operands`](super::Program::operands).
    pub args: [Value; 3],
}

const _: () = assert!(size_of::<Inst>() == 20);

impl Inst {
    /// A word without operands or payload.
    pub const fn bare(op: Op) -> Self {
        Self { op, flags: Flags::empty(), object: 0, imm: 0, args: [Value::NONE; 3] }
    }

    /// An instruction with up to three operands. It is a boolean if `op` is a test.
    #[inline(always)]
    pub fn new<const N: usize>(op: Op, operands: [Value; N]) -> Self {
        const { assert!(N <= 3) };
        let args = core::array::from_fn(|index| operands.get(index).copied().unwrap_or_default());
        let ty = if op.is(Traits::TEST) { Type::Bool } else { Type::Word };
        Self { op, flags: Flags::from_bits_retain(ty as u8), object: 0, imm: 0, args }
    }

    /// Adds flags, which may be another instruction's. The type stays.
    #[inline]
    pub fn with_flags(self, flags: Flags) -> Self {
        Self { flags: self.flags | Flags::from_bits_retain(flags.bits() & !TYPE_BITS), ..self }
    }

    #[inline]
    pub fn with_type(self, ty: Type) -> Self {
        Self { flags: Flags::from_bits_retain(self.flags.bits() & !TYPE_BITS | ty as u8), ..self }
    }

    /// The type of its result, or of the value that it stores.
    #[inline]
    pub fn ty(&self) -> Type {
        Type::from_repr(self.flags.bits() & TYPE_BITS).unwrap_or_default()
    }

    #[inline]
    pub fn has_basic_type(&self) -> bool {
        self.flags.bits() & TYPE_BITS <= Type::Bool as u8
    }

    /// The same instruction with another op, whose payload is of the same kind.
    #[inline]
    pub fn with_op(self, op: Op) -> Self {
        Self { op, ..self }
    }

    /// The same instruction with other operands.
    #[inline]
    pub fn with_args(self, args: [Value; 3]) -> Self {
        Self { args, ..self }
    }

    /// All but the operands, for a hash.
    #[inline]
    pub(super) fn head(&self) -> [u32; 2] {
        [u32::from(self.object) | u32::from(self.flags.bits()) << 16 | (self.op as u32) << 24, self.imm]
    }

    pub fn is_coherent(&self) -> bool {
        self.flags.contains(Flags::COHERENT)
    }

    pub fn is_exact(&self) -> bool {
        self.flags.contains(Flags::EXACT)
    }
}
