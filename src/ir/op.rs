//! Every operation, in one table: its operands, its meaning and the traits that passes ask about.

use super::Type;
use bitflags::bitflags;

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// A function of its operands alone, which [`eval`](super::eval) computes.
        const ALU = 1 << 0;
        /// The first two operands may change places.
        const COMMUTES = 1 << 1;
        /// The result is a boolean.
        const TEST = 1 << 2;
        /// The operands are floats.
        const FLOAT = 1 << 3;
        /// Reads what cannot change while the shader runs, so it may be shared, moved or repeated.
        const STABLE = 1 << 4;
        /// Reads what a store may change.
        const READS = 1 << 5;
        /// Has an effect, and stays even if its result is unused.
        const EFFECT = 1 << 6;
        /// Depends on which lanes are active, so it may not move across control flow.
        const CROSS_LANE = 1 << 7;
        const MARKER = 1 << 8;
        const PHI = 1 << 9;
        /// The operands are a list in the program's pool.
        const LIST = 1 << 10;
    }
}

/// What an instruction holds beside its operands. Each kind names the accessors of [`Inst`](super::Inst) that read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payload {
    None,
    /// `bits`.
    Bits,
    /// `index`.
    Index,
    /// `length`.
    Length,
    /// `system_value`.
    System,
    /// `supplied`.
    Supplied,
    /// `io`.
    Io,
    /// `io` and `interpolation`.
    Interpolated,
    /// `io` and `slot_count`.
    Patch,
    /// `vector_layout`.
    Vector,
    /// `variable`, `element` and `component`.
    Variable,
    /// `resource`.
    Resource,
    /// `offset`.
    Offset,
    /// `resource` and `offset`.
    Buffer,
    /// `atomic`.
    Atomic,
    /// `resource` and `atomic`.
    BufferAtomic,
    /// `resource` and `image_form`.
    Image,
    /// `fence`.
    Fence,
    /// `lane_pattern`.
    Pattern,
    /// `reduction`.
    Reduction,
    /// `arm_end` or `opening`.
    Link,
}

/// Declares the ops in groups. Each group is also a macro for the pattern of its ops, so that a match can pass over a
/// whole group and still have no wildcard: a new op then fails to compile wherever its group is taken apart.
macro_rules! ops {
    ($($group:ident {
        $($(#[$doc:meta])* $name:ident($($operand:ident),*) $([$payload:ident])? $($traits:ident)*;)*
    })*) => {
        #[repr(u8)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub enum Op {
            #[default]
            $($($(#[$doc])* $name,)*)*
        }

        $(
            macro_rules! $group {
                () => { $($crate::ir::Op::$name)|* };
            }
            pub(crate) use $group;
        )*

        impl Op {
            pub const ALL: &[Op] = &[$($(Op::$name,)*)*];

            /// How many operands it takes, optional ones included. Zero for a list.
            #[inline]
            pub const fn arity(self) -> u32 {
                const TABLE: &[u8; 256] = &by_op(&[$($(<[&str]>::len(&[$(stringify!($operand)),*]) as u8,)*)*]);
                TABLE[self as u8 as usize] as u32
            }

            #[inline]
            pub const fn traits(self) -> Traits {
                const TABLE: &[u16; 256] = &by_op(&[$($(0 $(| Traits::$traits.bits())*,)*)*]);
                Traits::from_bits_retain(TABLE[self as u8 as usize])
            }

            pub const fn payload(self) -> Payload {
                const TABLE: &[Payload; 256] = &by_op(&[$($([$(Payload::$payload,)? Payload::None][0],)*)*]);
                TABLE[self as u8 as usize]
            }
        }
    };
}

/// A table with an entry for every byte. The optimiser can lose sight of an op's range, and would then check the index.
const fn by_op<T: Copy>(entries: &[T]) -> [T; 256] {
    let mut table = [entries[0]; 256];
    table.split_at_mut(entries.len()).0.copy_from_slice(entries);
    table
}

// An operation's operands have the type of its result, unless it is a test or says otherwise.
ops! {
    value_ops {
        /// A boolean is 0 or 1. A constant that needs more than 32 bits is a `Pack` of two.
        Const() [Bits] STABLE;
        /// One result of an image instruction.
        Extract(of) [Index] STABLE;
    }

    // On halves, words and 64 bits, which have no `FMulLegacy` and nothing from `Exp2` to `CosTurns`. A word's denormals
    // may be flushed. Without `Flags::EXACT`, rules may round otherwise and ignore zero's sign.
    float_ops {
        FAdd(a, b) ALU FLOAT COMMUTES;
        FMul(a, b) ALU FLOAT COMMUTES;
        /// Zero times anything is zero.
        FMulLegacy(a, b) ALU FLOAT COMMUTES;
        /// `a * b + c`, fused or not as the target prefers. With `Flags::EXACT`, fused wherever the chip can.
        FMad(a, b, c) ALU FLOAT COMMUTES;
        /// Of a NaN and a number, the number.
        FMin(a, b) ALU FLOAT COMMUTES;
        FMax(a, b) ALU FLOAT COMMUTES;
        FNeg(a) ALU FLOAT;
        FAbs(a) ALU FLOAT;
        /// Clamps to 0..=1; NaN gives 0.
        FSat(a) ALU FLOAT;
        Floor(a) ALU FLOAT;
        Ceil(a) ALU FLOAT;
        Trunc(a) ALU FLOAT;
        RoundEven(a) ALU FLOAT;
        Fract(a) ALU FLOAT;
        /// On 64 bits alone, where it and the next three are right to the last bit or two.
        FDiv(a, b) ALU FLOAT;
        Rcp(a) ALU FLOAT;
        Rsq(a) ALU FLOAT;
        Sqrt(a) ALU FLOAT;
        /// On 64 bits alone: the chip's approximations, right to 20 bits, from which the four above are expanded.
        RcpEstimate(a) ALU FLOAT;
        RsqEstimate(a) ALU FLOAT;
        Exp2(a) ALU FLOAT;
        Log2(a) ALU FLOAT;
        Sin(radians) ALU FLOAT;
        Cos(radians) ALU FLOAT;
        SinTurns(turns) ALU FLOAT;
        CosTurns(turns) ALU FLOAT;
        /// The exponent is a signed word.
        Ldexp(a, exponent) ALU;
        /// In 0.5..1 with the sign of `a`, or zero.
        FrexpMantissa(a) ALU FLOAT;
        /// A word.
        FrexpExponent(a) ALU FLOAT;
        /// False if either is NaN, as are `FGe` and `FEq`.
        FLt(a, b) ALU FLOAT TEST;
        FGe(a, b) ALU FLOAT TEST;
        FEq(a, b) ALU FLOAT TEST COMMUTES;
        /// True if either is NaN.
        FNe(a, b) ALU FLOAT TEST COMMUTES;
    }

    // The operand may have any width.
    conversion_ops {
        /// Toward zero, as is `FToU`; NaN gives 0. A word saturates, and other widths are then undefined.
        FToI(a) ALU FLOAT;
        FToU(a) ALU FLOAT;
        IToF(a) ALU;
        UToF(a) ALU;
        /// The nearest 16-bit float to a word, in the low half of a word whose high half is zero.
        FToHalfBits(a) ALU FLOAT;
        /// The 16-bit float in the low half of a word.
        HalfBitsToF(a) ALU;
    }

    // From one type to another.
    width_ops {
        /// The nearest float of the other width.
        FConvert(a) ALU FLOAT;
        ZeroExtend(a) ALU;
        SignExtend(a) ALU;
        /// The low bits.
        Truncate(a) ALU;
        /// The upper of two halves or of two words.
        High(a) ALU;
        /// Two halves as a word or a pair, or two words as 64 bits.
        Pack(low, high) ALU;
        /// A word as a pair of halves, or the reverse.
        Bitcast(a) ALU;
    }

    // Integers wrap. A shift's count is a word, and is taken modulo the width.
    integer_ops {
        IAdd(a, b) ALU COMMUTES;
        ISub(a, b) ALU;
        IMul(a, b) ALU COMMUTES;
        /// Division by zero gives all ones, as does `URem`.
        UDiv(a, b) ALU;
        URem(a, b) ALU;
        /// The unsigned operation on the magnitudes, negated if the signs differ.
        IDiv(a, b) ALU;
        /// The unsigned operation on the magnitudes, negated if `a` is negative.
        IRem(a, b) ALU;
        IAbs(a) ALU;
        IMin(a, b) ALU COMMUTES;
        IMax(a, b) ALU COMMUTES;
        UMin(a, b) ALU COMMUTES;
        UMax(a, b) ALU COMMUTES;
        Shl(a, count) ALU;
        UShr(a, count) ALU;
        IShr(a, count) ALU;
        IEq(a, b) ALU TEST COMMUTES;
        INe(a, b) ALU TEST COMMUTES;
        ILt(a, b) ALU TEST;
        IGe(a, b) ALU TEST;
        ULt(a, b) ALU TEST;
        UGe(a, b) ALU TEST;
    }

    // On any integer type, but a back end meets only words. An offset, a width, a count and a bit's number are words.
    word_ops {
        UMulHigh(a, b) ALU COMMUTES;
        IMulHigh(a, b) ALU COMMUTES;
        /// The offset and the width are taken modulo the type's width, so a front end treats a whole value apart.
        UBitField(a, offset, width) ALU;
        IBitField(a, offset, width) ALU;
        BitCount(a) ALU;
        BitReverse(a) ALU;
        /// All ones if no bit is set, as for `FindMsb`.
        FindLsb(a) ALU;
        FindMsb(a) ALU;
    }

    // On words that hold four bytes or two halves: the sum of the products, plus `c`. `Mixed` has a signed `a` and an
    // unsigned `b`. Those that end in `Sat` saturate, and the rest wrap.
    dot_ops {
        UDot4(a, b, c) ALU COMMUTES;
        IDot4(a, b, c) ALU COMMUTES;
        MixedDot4(a, b, c) ALU;
        UDot4Sat(a, b, c) ALU COMMUTES;
        IDot4Sat(a, b, c) ALU COMMUTES;
        UDot2(a, b, c) ALU COMMUTES;
        IDot2(a, b, c) ALU COMMUTES;
        MixedDot2(a, b, c) ALU;
    }

    // On any type.
    logic_ops {
        And(a, b) ALU COMMUTES;
        Or(a, b) ALU COMMUTES;
        Xor(a, b) ALU COMMUTES;
        Not(a) ALU;
        Select(condition, then, otherwise) ALU;
    }

    // Words, but for `FrontFacing`.
    interface_ops {
        System() [System] STABLE;
        /// A word from the driver.
        Supplied() [Supplied] STABLE;
        /// A result of the preamble, of any type. Only a back end that has split one off meets it.
        Precomputed() [Index] STABLE;
        /// A vertex attribute, or a fragment input that is flat.
        Input() [Io] STABLE;
        /// A fragment input. The offset from the pixel's centre is there only for
        /// [`Sampling::Offset`](super::Sampling::Offset).
        Interpolate(x, y) [Interpolated] STABLE;
        /// The final value of an output. These end the program, outside all control flow, one a component. The control
        /// stage has none, and in the geometry stage they stand just before each `EmitVertex`.
        Output(value) [Io] EFFECT;
    }

    // An address, a descriptor, a vertex or an index may be absent. A load or a store of a variable, a buffer, a raw
    // address or shared memory has the type of its value, and is aligned to that or to a word. An atomic has the type of
    // its value too. The rest move words.
    memory_ops {
        /// Not a value but an address: component `index` of the vector at `address`. It stands for the address operand
        /// of a load or store of component 0. The vector-indexing pass removes it.
        Component(address, index) [Vector] STABLE;
        /// The address counts elements. Out of range, an access is dropped, gives zero, or lands elsewhere in the
        /// variable.
        LoadVariable(address) [Variable] READS;
        StoreVariable(address, value) [Variable] EFFECT;
        /// At byte `offset + address` of element `descriptor` of a resource. The front end keeps the address inside
        /// the declared array, and the sum below 2^31 but as [`BufferChecks`](super::BufferChecks) allows. The back end
        /// keeps the access inside the buffer, and `descriptor` inside its array.
        LoadUniform(address, descriptor) [Buffer] STABLE;
        LoadBuffer(address, descriptor) [Buffer] READS;
        StoreBuffer(address, descriptor, value) [Buffer] EFFECT;
        /// The list is [`AtomicOperands`](super::AtomicOperands), as for the other atomics.
        AtomicBuffer() [BufferAtomic] EFFECT LIST;
        /// At an offset below 2^31 from a raw 64-bit address. Nothing keeps it anywhere, so it may only run in lanes
        /// that asked for it.
        LoadGlobal(low, high) [Offset] READS;
        StoreGlobal(low, high, value) [Offset] EFFECT;
        AtomicGlobal() [Atomic] EFFECT LIST;
        /// In bytes.
        BufferSize(descriptor) [Resource] STABLE;
        /// At byte `offset + address` of the workgroup's memory. The front end keeps it inside its variable.
        LoadShared(address) [Offset] READS;
        StoreShared(address, value) [Offset] EFFECT;
        AtomicShared() [Atomic] EFFECT LIST;
        /// Of a patch, or of a geometry shader's primitive: the component `address` words after the one named, of `vertex` or (if that is absent) of the
        /// patch. The front end keeps the address inside the array's slots. The back end keeps `vertex` inside the
        /// patch.
        LoadPatchInput(address, vertex) [Patch] STABLE;
        LoadPatchOutput(address, vertex) [Patch] READS;
        StorePatchOutput(address, vertex, value) [Patch] EFFECT;
        /// At byte `offset + address` of the lane's scratch memory. Array placement makes these, in range.
        LoadScratch(address) [Offset] READS;
        StoreScratch(address, value) [Offset] EFFECT;
        /// At byte `offset + address` of [`Interface::constants`](super::Interface). Array placement makes these, in range.
        LoadConstant(address) [Offset] STABLE;
        /// Starts the life of a register array, all zero. It stands outside all control flow.
        NewArray() [Length] EFFECT;
        /// Word `offset + address` of a `NewArray`. Array placement makes these, in range.
        LoadArray(address, array) [Offset] READS;
        StoreArray(address, array, value) [Offset] EFFECT;
    }

    // The list is `ImageOperands`, all words. `Extract` gives results 0 to 3, and with `sparse` a fifth that is zero if
    // all texels were resident.
    image_ops {
        /// With neither a level nor gradients, it takes derivatives. With a reference there is one result.
        Sample() [Image] STABLE LIST;
        Gather() [Image] STABLE LIST;
        /// From a texture or a uniform texel buffer, at integer coordinates.
        Fetch() [Image] STABLE LIST;
        /// The size in each dimension (two for a cube), then the layers (or cubes) of an array.
        QuerySize() [Image] STABLE LIST;
        QueryLevels() [Image] STABLE LIST;
        QuerySamples() [Image] STABLE LIST;
        /// The level that would be read, then the level before clamping.
        QueryLod() [Image] STABLE LIST;
        /// From a storage image or a storage texel buffer. A cube's face, plus six for each cube before, is the layer.
        LoadImage() [Image] READS LIST;
        StoreImage() [Image] EFFECT LIST;
        AtomicImage() [Image] EFFECT LIST;
    }

    derivative_ops {
        DdxCoarse(a) STABLE CROSS_LANE;
        DdyCoarse(a) STABLE CROSS_LANE;
        DdxFine(a) STABLE CROSS_LANE;
        DdyFine(a) STABLE CROSS_LANE;
    }

    wave_ops {
        /// Where `condition` holds, the lane becomes a helper: it runs on, without effects. In a lowered geometry shader
        /// it gives no vertex.
        Demote(condition) EFFECT;
        IsHelper() READS TEST;
        Any(condition) CROSS_LANE TEST;
        All(condition) CROSS_LANE TEST;
        /// One word of the mask of active lanes where `condition` holds.
        Ballot(condition) [Index] CROSS_LANE;
        /// True in the lowest active lane.
        Elect() CROSS_LANE TEST;
        /// From the lowest active lane. It is no boolean.
        ReadFirst(a) CROSS_LANE;
        Barrier() [Fence] EFFECT CROSS_LANE;
        /// 64 bits that count up. Clock 0 is the wave's own, and 1 the device's.
        Clock() [Index] EFFECT;
    }

    // On any type. A back end meets words, and another type only if its `Widths` list the op. Only active lanes take
    // part. Reading any other gives zero or a value that this shader computed: never what a register held before.
    lane_ops {
        /// `a` in the lane that each lane names, modulo the wave's size.
        Shuffle(a, lane) CROSS_LANE;
        /// The same where all lanes name one lane. If they do not, the lowest active one decides.
        ReadLane(a, lane) CROSS_LANE;
        /// By `LanePattern::Xor` or `Rotate`.
        Swizzle(a) [Pattern] CROSS_LANE;
        /// By `LanePattern::QuadBroadcast` or `QuadSwap`. Like a derivative, it needs a fragment shader's helper lanes.
        QuadSwizzle(a) [Pattern] CROSS_LANE;
        /// Every lane of a cluster gets the same result.
        Reduce(a) [Reduction] CROSS_LANE;
        InclusiveScan(a) [Reduction] CROSS_LANE;
        ExclusiveScan(a) [Reduction] CROSS_LANE;
    }

    geometry_ops {
        /// The `Output`s before it are vertex `number` of a stream. All streams together keep to the declared maximum.
        EmitVertex(number) [Index] EFFECT;
        /// The stream's next vertex starts a strip.
        EndPrimitive() [Index] EFFECT;
        /// What lowering makes of an `Output`: the word at byte `offset + address` of the invocation's part of a ring.
        /// The stream is a constant.
        StoreEmitted(address, value, stream) [Offset] EFFECT;
        /// On a chip whose shaders capture by themselves: an address, and up to four words for a feedback buffer.
        StoreCaptured() [Index] EFFECT LIST;
        /// Lowering ends each invocation with this.
        EndEmitting() EFFECT;
    }

    marker_ops {
        If(condition) [Link] MARKER;
        /// Always there.
        Else() [Link] MARKER;
        EndIf() [Link] MARKER;
        Loop() [Link] MARKER;
        BreakIf(condition) [Link] MARKER;
        /// Goes round again, unless `BreakIf true` stands just before it.
        EndLoop() [Link] MARKER;
    }

    phi_ops {
        Phi(then, otherwise) PHI;
        /// The only operand that points forwards is `again`.
        LoopPhi(first, again) PHI;
        /// The list has a value for each `BreakIf` of the loop, in order.
        ExitPhi() PHI LIST;
    }
}

/// The pattern of the ops that are [`Traits::ALU`].
macro_rules! arithmetic_ops {
    () => {
        $crate::ir::float_ops!()
            | $crate::ir::conversion_ops!()
            | $crate::ir::width_ops!()
            | $crate::ir::integer_ops!()
            | $crate::ir::word_ops!()
            | $crate::ir::dot_ops!()
            | $crate::ir::logic_ops!()
    };
}

/// The pattern of all the rest.
macro_rules! other_ops {
    () => {
        $crate::ir::value_ops!()
            | $crate::ir::interface_ops!()
            | $crate::ir::memory_ops!()
            | $crate::ir::image_ops!()
            | $crate::ir::derivative_ops!()
            | $crate::ir::wave_ops!()
            | $crate::ir::lane_ops!()
            | $crate::ir::geometry_ops!()
            | $crate::ir::marker_ops!()
            | $crate::ir::phi_ops!()
    };
}
pub(crate) use {arithmetic_ops, other_ops};

impl Op {
    /// Whether it has any of `traits`.
    #[inline]
    pub const fn is(self, traits: Traits) -> bool {
        self.traits().intersects(traits)
    }

    pub const fn is_image(self) -> bool {
        matches!(self, image_ops!())
    }

    pub const fn is_store(self) -> bool {
        use Op::*;
        matches!(
            self,
            StoreVariable | StoreBuffer | StoreGlobal | StoreShared | StorePatchOutput | StoreScratch | StoreArray
        )
    }

    /// Whether its result has the type of its first operand.
    #[inline]
    pub const fn keeps_type(self) -> bool {
        const TABLE: [bool; Op::ALL.len()] = {
            use Op::*;
            let (mut table, mut rest) = ([false; _], Op::ALL);
            while let [op, tail @ ..] = rest {
                table[*op as usize] = !op.is(Traits::TEST)
                    && !matches!(op, FrexpExponent | BitCount | FindLsb | FindMsb | Select)
                    && matches!(
                        op,
                        float_ops!()
                            | integer_ops!()
                            | word_ops!()
                            | logic_ops!()
                            | derivative_ops!()
                            | lane_ops!()
                            | ReadFirst
                    );
                rest = tail;
            }
            table
        };
        TABLE[self as usize]
    }

    /// Whether the operands after the first are words whatever the type.
    pub const fn takes_count(self) -> bool {
        matches!(
            self,
            Op::Shl | Op::UShr | Op::IShr | Op::Ldexp | Op::UBitField | Op::IBitField | Op::Shuffle | Op::ReadLane
        )
    }

    /// Whether it is an ALU op that takes or gives a 64-bit float, with a result of type `to` from a first operand of
    /// type `from`.
    pub fn is_float64(self, to: Type, from: Type) -> bool {
        to == Type::Double && matches!(self, Op::IToF | Op::UToF | Op::FConvert | Op::Ldexp)
            || from == Type::Double && self.is(Traits::FLOAT)
    }

    /// Whether it reads its integer operands as signed.
    pub const fn is_signed(self) -> bool {
        use Op::*;
        matches!(self, IDiv | IRem | IAbs | IMin | IMax | IShr | ILt | IGe | IMulHigh | IBitField | IToF | SignExtend)
    }

    /// The test that is true exactly when this one is false.
    pub fn negation(self) -> Option<Op> {
        Some(match self {
            Op::FEq => Op::FNe,
            Op::FNe => Op::FEq,
            Op::IEq => Op::INe,
            Op::INe => Op::IEq,
            Op::ILt => Op::IGe,
            Op::IGe => Op::ILt,
            Op::ULt => Op::UGe,
            Op::UGe => Op::ULt,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OpSet([u64; 3]);

const _: () = assert!(Op::ALL.len() <= 3 * 64);

impl OpSet {
    pub const EMPTY: Self = Self([0; 3]);
    /// What changes memory that outlives the shader.
    pub const MEMORY_WRITES: Self = {
        use Op::*;
        Self::of(&[StoreBuffer, AtomicBuffer, StoreGlobal, AtomicGlobal, StoreImage, AtomicImage])
    };

    pub const DOTS: Self = {
        use Op::*;
        Self::of(&[UDot4, IDot4, MixedDot4, UDot4Sat, IDot4Sat, UDot2, IDot2, MixedDot2])
    };
    pub const LANES: Self = {
        use Op::*;
        Self::of(&[Shuffle, ReadLane, Swizzle, QuadSwizzle, Reduce, InclusiveScan, ExclusiveScan])
    };

    /// For constants.
    pub const fn of(ops: &[Op]) -> Self {
        let (mut set, mut rest) = (Self::EMPTY, ops);
        while let [op, tail @ ..] = rest {
            set.insert(*op);
            rest = tail;
        }
        set
    }

    #[inline]
    pub const fn insert(&mut self, op: Op) {
        self.0[op as usize / 64] |= 1 << (op as u32 % 64);
    }

    pub const fn remove(&mut self, op: Op) {
        self.0[op as usize / 64] &= !(1 << (op as u32 % 64));
    }

    #[inline]
    pub const fn contains(&self, op: Op) -> bool {
        self.0[op as usize / 64] >> (op as u32 % 64) & 1 != 0
    }

    pub const fn intersects(self, other: Self) -> bool {
        self.0[0] & other.0[0] | self.0[1] & other.0[1] | self.0[2] & other.0[2] != 0
    }

    pub const fn union(self, other: Self) -> Self {
        Self([self.0[0] | other.0[0], self.0[1] | other.0[1], self.0[2] | other.0[2]])
    }
}
