//! One instruction, and the small records that are packed into its `imm` and `object` fields.

use super::{Op, Traits};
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

/// Floats and integers are both words: the operation says how to read one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Type {
    #[default]
    Word,
    Bool,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u8 {
        /// The result's type; see [`Inst::ty`].
        const BOOL = 1 << 0;
        /// A float operation that must round as written, and honour NaN and infinity.
        const EXACT = 1 << 1;
        /// A memory access that other workgroups must see, or that must see theirs. It is never shared or dropped.
        const COHERENT = 1 << 2;
        /// A `Demote` after which the source means the lane to do nothing more, though it runs on as a helper.
        const KILLS = 1 << 3;
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    pub flags: Flags,
    /// A resource or a variable, for most ops that have one. In arithmetic and phis, this and `imm` hold what is
    /// [`Known`](super::Known).
    pub object: u16,
    pub imm: u32,
    /// The operands, then `NONE`. For a list, its start and length in the pool; read those through
    /// [`Program::operands`](super::Program::operands).
    pub args: [Value; 3],
}

const _: () = assert!(size_of::<Inst>() == 20);

impl Inst {
    /// An instruction with up to three operands. It is a boolean if `op` is a test.
    #[inline]
    pub fn new<const N: usize>(op: Op, operands: [Value; N]) -> Self {
        const { assert!(N <= 3) };
        let args = core::array::from_fn(|index| operands.get(index).copied().unwrap_or_default());
        let flags = if op.is(Traits::TEST) { Flags::BOOL } else { Flags::empty() };
        Self { op, flags, object: 0, imm: 0, args }
    }

    #[inline]
    pub fn with_imm(self, imm: u32) -> Self {
        Self { imm, ..self }
    }

    #[inline]
    pub fn with_object(self, object: u16) -> Self {
        Self { object, ..self }
    }

    #[inline]
    pub fn with_flags(self, flags: Flags) -> Self {
        Self { flags: self.flags | flags, ..self }
    }

    #[inline]
    pub fn with_type(mut self, ty: Type) -> Self {
        self.flags.set(Flags::BOOL, ty == Type::Bool);
        self
    }

    #[inline]
    pub fn ty(&self) -> Type {
        if self.flags.contains(Flags::BOOL) { Type::Bool } else { Type::Word }
    }

    pub fn is_exact(&self) -> bool {
        self.flags.contains(Flags::EXACT)
    }

    /// The operation and the byte offset of an atomic that is not on an image.
    pub fn atomic(&self) -> (AtomicOp, u32) {
        (AtomicOp::from_bits(self.imm >> 24), self.imm & AtomicOp::MAX_OFFSET)
    }
}

/// Declares an enum that is stored in some bits of an instruction.
macro_rules! packed_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub enum $name {
            #[default]
            $($(#[$variant_doc])* $variant),*
        }

        impl $name {
            pub fn from_bits(bits: u32) -> Self {
                [$(Self::$variant),*].get(bits as usize).copied().unwrap_or_default()
            }
        }
    };
}
pub(super) use packed_enum;

packed_enum! {
    /// What the hardware tells a lane about itself. For those with components, `object` is the component.
    SystemValue {
        /// With the base vertex added.
        VertexIndex,
        /// Without the base instance.
        InstanceId,
        PrimitiveId,
        /// x and y from the top left with centres at halves, z, and 1/w.
        FragCoord,
        /// A boolean.
        FrontFacing,
        SampleId,
        SampleMaskIn,
        LocalId,
        GroupId,
        /// The lane's number within its wave.
        LaneId,
        /// The wave's number within its workgroup.
        WaveId,
        /// The output vertex that a control shader's lane computes.
        InvocationId,
        PatchVertices,
        TessCoord,
        /// For a back end's own lowering: what the hardware puts in register `object`, of the wave or of the lane.
        WaveRegister,
        LaneRegister,
    }
}

packed_enum! {
    /// Each gives the old value. `CompareExchange` stores only if that equals the comparand.
    AtomicOp { Add, IMin, IMax, UMin, UMax, And, Or, Xor, Exchange, CompareExchange }
}

impl AtomicOp {
    /// The largest byte offset that fits in `imm` beside the operation.
    pub const MAX_OFFSET: u32 = (1 << 24) - 1;
}

packed_enum! {
    /// Where in the pixel an input is interpolated.
    Sampling { Center, Centroid, Sample, Offset }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interpolation {
    pub sampling: Sampling,
    /// Linear in screen space: without perspective correction.
    pub linear: bool,
}

impl Interpolation {
    pub fn pack(self) -> u16 {
        self.sampling as u16 | u16::from(self.linear) << 2
    }

    pub fn unpack(bits: u16) -> Self {
        Self { sampling: Sampling::from_bits(u32::from(bits & 3)), linear: bits & 4 != 0 }
    }
}

/// One component of a [`slot`](crate::api::slot).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct IoAddress {
    pub slot: u32,
    pub component: u32,
}

impl IoAddress {
    pub fn pack(self) -> u32 {
        self.slot * 4 + self.component
    }

    pub fn unpack(bits: u32) -> Self {
        Self { slot: bits / 4, component: bits % 4 }
    }
}

bitflags! {
    /// What a barrier orders.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Fence: u32 {
        /// The workgroup's lanes wait for each other.
        const EXECUTION = 1 << 0;
        /// Shared memory, and a control shader's outputs.
        const SHARED = 1 << 1;
        /// Buffers and images.
        const MEMORY = 1 << 2;
        /// With `MEMORY`: no other workgroup need see the order.
        const WITHIN_GROUP = 1 << 3;
    }
}
