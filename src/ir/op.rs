//! Every operation, in one table: its operands, its meaning and the traits that passes ask about.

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

macro_rules! ops {
    ($($(#[$doc:meta])* $name:ident($($operand:ident),*) $($traits:ident)*;)*) => {
        #[repr(u8)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub enum Op {
            #[default]
            $($(#[$doc])* $name,)*
        }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$name),*];

            /// How many operands it takes, optional ones included. Zero for a list.
            #[inline]
            pub const fn arity(self) -> u32 {
                const TABLE: &[u8] = &[$(<[&str]>::len(&[$(stringify!($operand)),*]) as u8),*];
                TABLE[self as usize] as u32
            }

            #[inline]
            pub const fn traits(self) -> Traits {
                const TABLE: &[u16] = &[$(0 $(| Traits::$traits.bits())*),*];
                Traits::from_bits_retain(TABLE[self as usize])
            }
        }
    };
}

ops! {
    /// `imm` holds the bits; a boolean is 0 or 1.
    Const() STABLE;
    /// Result number `imm` of an image instruction.
    Extract(of) STABLE;

    // Floats. Denormals may be flushed. Without `Flags::EXACT`, rules may round otherwise and ignore zero's sign.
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
    Rcp(a) ALU FLOAT;
    Rsq(a) ALU FLOAT;
    Sqrt(a) ALU FLOAT;
    Exp2(a) ALU FLOAT;
    Log2(a) ALU FLOAT;
    Sin(radians) ALU FLOAT;
    Cos(radians) ALU FLOAT;
    SinTurns(turns) ALU FLOAT;
    CosTurns(turns) ALU FLOAT;
    /// The exponent is an integer.
    Ldexp(a, exponent) ALU;
    /// In 0.5..1 with the sign of `a`, or zero.
    FrexpMantissa(a) ALU FLOAT;
    FrexpExponent(a) ALU FLOAT;
    /// False if either is NaN, as are `FGe` and `FEq`.
    FLt(a, b) ALU FLOAT TEST;
    FGe(a, b) ALU FLOAT TEST;
    FEq(a, b) ALU FLOAT TEST COMMUTES;
    /// True if either is NaN.
    FNe(a, b) ALU FLOAT TEST COMMUTES;

    /// Toward zero and saturating, as is `FToU`; NaN gives 0.
    FToI(a) ALU FLOAT;
    FToU(a) ALU FLOAT;
    IToF(a) ALU;
    UToF(a) ALU;
    /// The nearest 16-bit float, in the low half of a word whose high half is zero.
    FToHalfBits(a) ALU FLOAT;
    /// The 16-bit float in the low half of a word.
    HalfBitsToF(a) ALU;

    // Integers wrap. Shift counts and bit offsets are taken modulo 32.
    IAdd(a, b) ALU COMMUTES;
    ISub(a, b) ALU;
    IMul(a, b) ALU COMMUTES;
    UMulHigh(a, b) ALU COMMUTES;
    IMulHigh(a, b) ALU COMMUTES;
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
    /// The width is taken modulo 32 too, so a front end treats a whole word apart.
    UBitField(a, offset, width) ALU;
    IBitField(a, offset, width) ALU;
    BitCount(a) ALU;
    BitReverse(a) ALU;
    /// All ones if no bit is set, as for `FindMsb`.
    FindLsb(a) ALU;
    FindMsb(a) ALU;
    IEq(a, b) ALU TEST COMMUTES;
    INe(a, b) ALU TEST COMMUTES;
    ILt(a, b) ALU TEST;
    IGe(a, b) ALU TEST;
    ULt(a, b) ALU TEST;
    UGe(a, b) ALU TEST;

    // On words or on booleans.
    And(a, b) ALU COMMUTES;
    Or(a, b) ALU COMMUTES;
    Xor(a, b) ALU COMMUTES;
    Not(a) ALU;
    Select(condition, then, otherwise) ALU;

    /// `imm` is a [`SystemValue`](super::SystemValue).
    System() STABLE;
    /// A word from the driver: `imm` is a [`SupplyKind`](crate::api::SupplyKind), and `object` its index.
    Supplied() STABLE;
    /// A vertex attribute, or a fragment input that is flat. `imm` is an [`IoAddress`](super::IoAddress).
    Input() STABLE;
    /// A fragment input at `imm`; `object` is an [`Interpolation`](super::Interpolation). The offset from the pixel's
    /// centre is there only for [`Sampling::Offset`](super::Sampling::Offset).
    Interpolate(x, y) STABLE;
    /// The final value of the output at `imm`. These end the program, outside all control flow, one a component.
    /// The control stage has none.
    Output(value) EFFECT;

    /// Not a value but an address: component `index` of the vector at `address`, which may be absent. It stands for the
    /// address operand of a load or store whose `imm` names component 0. Here `imm` is the vector's width and `object`
    /// the step from one component to the next, in the address's units. The vector-indexing pass removes it.
    Component(address, index) STABLE;

    /// Component `imm % 4` of element `imm / 4 + element` of variable `object`. The element may be absent. Out of
    /// range, an access is dropped, gives zero, or lands elsewhere in the variable.
    LoadVariable(element) READS;
    StoreVariable(element, value) EFFECT;
    /// The word at byte `imm + address` of element `descriptor` of resource `object`. Both operands may be absent. The
    /// front end keeps the address inside the declared array, and the sum below 2^31. The back end keeps the access
    /// inside the buffer, and `descriptor` inside its array.
    LoadUniform(address, descriptor) STABLE;
    LoadBuffer(address, descriptor) READS;
    StoreBuffer(address, descriptor, value) EFFECT;
    /// The list is `address, descriptor, value, comparand`; the top 8 bits of `imm` are the
    /// [`AtomicOp`](super::AtomicOp).
    AtomicBuffer() EFFECT LIST;
    /// The word at byte `imm` from a raw 64-bit address. Nothing keeps it anywhere, so it may only run in lanes that
    /// asked for it. `imm` is below 2^31.
    LoadGlobal(low, high) READS;
    StoreGlobal(low, high, value) EFFECT;
    /// The list is `low, high, value, comparand`, and `imm` is as for `AtomicBuffer`.
    AtomicGlobal() EFFECT LIST;
    /// In bytes.
    BufferSize(descriptor) STABLE;
    /// The word at byte `imm + address` of the workgroup's memory. The front end keeps it inside its variable.
    LoadShared(address) READS;
    StoreShared(address, value) EFFECT;
    /// The list and `imm` are as for `AtomicBuffer`.
    AtomicShared() EFFECT LIST;
    /// Tessellation: the component `address` words after `imm`, of `vertex` or (if that is absent) of the patch. The
    /// front end keeps the address inside the array, which spans `object` slots from that of `imm`. The back end keeps
    /// `vertex` inside the patch.
    LoadPatchInput(address, vertex) STABLE;
    LoadPatchOutput(address, vertex) READS;
    StorePatchOutput(address, vertex, value) EFFECT;
    /// The word at byte `imm + address` of the lane's scratch memory. Array placement makes these, in range.
    LoadScratch(address) READS;
    StoreScratch(address, value) EFFECT;
    /// Starts the life of a register array of `imm` words, all zero. It stands outside all control flow.
    NewArray() EFFECT;
    /// Word `imm + index` of a `NewArray`. The index may be absent. Array placement makes these, in range.
    LoadArray(index, array) READS;
    StoreArray(index, array, value) EFFECT;

    // Images. `object` is the resource, `imm` an `ImageForm` and the list `ImageOperands`. `Extract` gives results 0
    // to 3, and with `sparse` a fifth that is zero if all texels were resident.
    /// With neither a level nor gradients, it takes derivatives. With a reference there is one result.
    Sample() STABLE LIST;
    Gather() STABLE LIST;
    /// From a texture or a uniform texel buffer, at integer coordinates.
    Fetch() STABLE LIST;
    /// The size in each dimension (two for a cube), then the layers (or cubes) of an array.
    QuerySize() STABLE LIST;
    QueryLevels() STABLE LIST;
    QuerySamples() STABLE LIST;
    /// The level that would be read, then the level before clamping.
    QueryLod() STABLE LIST;
    /// From a storage image or a storage texel buffer. A cube's face, plus six for each cube before, is the layer.
    LoadImage() READS LIST;
    StoreImage() EFFECT LIST;
    AtomicImage() EFFECT LIST;

    DdxCoarse(a) STABLE CROSS_LANE;
    DdyCoarse(a) STABLE CROSS_LANE;
    DdxFine(a) STABLE CROSS_LANE;
    DdyFine(a) STABLE CROSS_LANE;
    /// Where `condition` holds, the lane becomes a helper: it runs on, without effects.
    Demote(condition) EFFECT;
    IsHelper() READS TEST;

    Any(condition) CROSS_LANE TEST;
    All(condition) CROSS_LANE TEST;
    /// Word `imm` of the mask of active lanes where `condition` holds.
    Ballot(condition) CROSS_LANE;
    /// True in the lowest active lane.
    Elect() CROSS_LANE TEST;
    /// A word from the lowest active lane.
    ReadFirst(a) CROSS_LANE;
    /// `imm` is a [`Fence`](super::Fence).
    Barrier() EFFECT CROSS_LANE;

    /// `imm` is the position of the `Else`.
    If(condition) MARKER;
    /// Always there. `imm` is the position of the `EndIf`.
    Else() MARKER;
    /// `imm` is the position of the `If`.
    EndIf() MARKER;
    Phi(then, otherwise) PHI;
    /// `imm` is the position of the `EndLoop`.
    Loop() MARKER;
    /// The only operand that points forwards is `again`.
    LoopPhi(first, again) PHI;
    /// `imm` is the position of the `Loop`.
    BreakIf(condition) MARKER;
    /// Goes round again, unless `BreakIf true` stands just before it. `imm` is the position of the `Loop`.
    EndLoop() MARKER;
    /// The list has a value for each `BreakIf` of the loop, in order.
    ExitPhi() PHI LIST;
}

impl Op {
    /// Whether it has any of `traits`.
    #[inline]
    pub const fn is(self, traits: Traits) -> bool {
        self.traits().intersects(traits)
    }

    pub const fn is_image(self) -> bool {
        Op::Sample as u8 <= self as u8 && self as u8 <= Op::AtomicImage as u8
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

    #[inline]
    pub const fn contains(self, op: Op) -> bool {
        self.0[op as usize / 64] >> (op as u32 % 64) & 1 != 0
    }

    pub const fn intersects(self, other: Self) -> bool {
        self.0[0] & other.0[0] | self.0[1] & other.0[1] | self.0[2] & other.0[2] != 0
    }

    pub const fn union(self, other: Self) -> Self {
        Self([self.0[0] | other.0[0], self.0[1] | other.0[1], self.0[2] | other.0[2]])
    }
}
