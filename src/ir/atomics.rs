//! The atomic operations, and which of them a chip has.
//!
//! An atomic has the type of its value: a word, or 64 bits. Each gives the old value. An exchange of floats is an
//! exchange of their bits.

use super::{Builder, ImageForm, Inst, Modes, Op, Type, Value};

/// `CompareExchange` stores only if the old value equals the comparand.
#[repr(u8)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::FromRepr)]
pub enum AtomicOp {
    #[default]
    Add,
    IMin,
    IMax,
    UMin,
    UMax,
    And,
    Or,
    Xor,
    Exchange,
    CompareExchange,
    FAdd,
    FMin,
    FMax,
}

impl AtomicOp {
    /// The largest byte offset that fits beside the operation.
    pub const MAX_OFFSET: u32 = (1 << 24) - 1;

    /// What makes the new value of the old one and the operand. The exchanges have none.
    pub fn arithmetic(self) -> Option<Op> {
        Some(match self {
            Self::Add => Op::IAdd,
            Self::IMin => Op::IMin,
            Self::IMax => Op::IMax,
            Self::UMin => Op::UMin,
            Self::UMax => Op::UMax,
            Self::And => Op::And,
            Self::Or => Op::Or,
            Self::Xor => Op::Xor,
            Self::FAdd => Op::FAdd,
            Self::FMin => Op::FMin,
            Self::FMax => Op::FMax,
            Self::Exchange | Self::CompareExchange => return None,
        })
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FMin | Self::FMax)
    }
}

/// The atomics that a chip has on one kind of memory: a bit for each operation, on words and on 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AtomicSet(u32);

impl AtomicSet {
    /// Those of integers, on words. A back end whose chip lacks even these refuses them itself.
    pub const WORDS: Self = Self((2 << AtomicOp::CompareExchange as u32) - 1);
    /// Those of integers, on words and on 64 bits.
    pub const INTEGERS: Self = Self(Self::WORDS.0 | Self::WORDS.0 << 16);
    pub const ALL: Self = Self(u32::MAX);

    const fn bit(op: AtomicOp, ty: Type) -> u32 {
        1 << (op as u32 + if matches!(ty, Type::Double) { 16 } else { 0 })
    }

    pub const fn with(self, op: AtomicOp, ty: Type) -> Self {
        Self(self.0 | Self::bit(op, ty))
    }

    pub fn has(self, op: AtomicOp, ty: Type) -> bool {
        self.0 & Self::bit(op, ty) != 0
    }
}

/// What a chip lacks of these becomes a loop around `CompareExchange`, if it has that at the same width.
#[derive(Clone, Copy, Debug)]
pub struct Atomics {
    pub buffer: AtomicSet,
    pub global: AtomicSet,
    pub shared: AtomicSet,
    pub image: AtomicSet,
}

impl Atomics {
    pub const WORDS: Self = Self::everywhere(AtomicSet::WORDS);

    pub const fn everywhere(set: AtomicSet) -> Self {
        Self { buffer: set, global: set, shared: set, image: set }
    }

    /// Those of the memory that one of the four atomic ops reaches.
    pub fn of(&self, op: Op) -> AtomicSet {
        match op {
            Op::AtomicBuffer => self.buffer,
            Op::AtomicGlobal => self.global,
            Op::AtomicShared => self.shared,
            _ => self.image,
        }
    }
}

impl ImageForm {
    /// The width of an `AtomicImage`.
    pub fn atomic_type(self) -> Type {
        if self.wide { Type::Double } else { Type::Word }
    }
}

impl Builder<'_, '_> {
    /// An atomic on what `access` would load or store, in a buffer, in shared memory or at a raw address. It has the type
    /// of `value`, and its address is aligned to that.
    pub fn atomic(&mut self, mut access: Inst, atomic: AtomicOp, [value, comparand]: [Value; 2]) -> Value {
        if access.offset() > AtomicOp::MAX_OFFSET {
            access = self.without_offset(access);
        }
        let (op, descriptor) = match Modes::of(access.op) {
            Modes::BUFFER => (Op::AtomicBuffer, access.descriptor()),
            Modes::GLOBAL => (Op::AtomicGlobal, access.raw_address()[1]),
            _ => (Op::AtomicShared, Value::NONE),
        };
        let ty = self.program[value].ty();
        self.require_atomic(op, atomic, ty);
        let inst = Inst::new(op, []).with_resource(access.resource()).with_atomic(atomic, access.offset());
        self.emit_list(inst.with_type(ty), &[access.address(), descriptor, value, comparand])
    }

    /// Refuses the shader unless the chip has the atomic, or a loop can stand for it.
    pub(super) fn require_atomic(&self, op: Op, atomic: AtomicOp, ty: Type) {
        let set = self.capabilities.widths.atomics.of(op);
        if !set.has(atomic, ty) && !set.has(AtomicOp::CompareExchange, ty) {
            self.cx.unsupported("the chip has no 64-bit atomics on this kind of memory");
        } else if atomic.is_float() && ty == Type::Double {
            self.require_float64();
        }
    }
}
