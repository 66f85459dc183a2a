//! Decoded instructions. One variant stands for each layout of operands.

/// Declares the operations of an opcode field, each with its number and mnemonic.
macro_rules! opcodes {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $code:literal $text:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($variant),* }

        impl $name {
            pub fn from_code(code: u32) -> Option<Self> {
                match code { $($code => Some(Self::$variant),)* _ => None }
            }

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text),* }
            }
        }
    };
}

/// A scalar register, numbered `4 * n + component`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg {
    pub number: u16,
    pub half: bool,
}

impl Reg {
    /// r48.x, the first of the registers that hold one value for a whole wave.
    pub const FIRST_SHARED: u16 = 48 * 4;
    pub const SHARED_COUNT: u16 = 8 * 4;
    pub const A0: Reg = Reg::half(61 * 4);
    pub const A1: Reg = Reg::half(61 * 4 + 1);
    pub const P0: Reg = Reg::full(62 * 4);
    /// r63.x, which stands for no register.
    pub const NONE: u16 = 63 * 4;

    pub const fn full(number: u16) -> Reg {
        Reg { number, half: false }
    }

    pub const fn half(number: u16) -> Reg {
        Reg { number, half: true }
    }

    /// The register `count` scalars further on.
    pub fn plus(self, count: u32) -> Reg {
        Reg { number: self.number + count as u16, ..self }
    }

    pub fn is_shared(self) -> bool {
        (Reg::FIRST_SHARED..Reg::FIRST_SHARED + Reg::SHARED_COUNT).contains(&self.number)
    }

    pub fn is_address(self) -> bool {
        self.number / 4 == Reg::A0.number / 4
    }

    pub fn is_predicate(self) -> bool {
        self.number / 4 == Reg::P0.number / 4
    }
}

/// Where an operand of categories 1 to 4 lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(u16),
    Constant(u16),
    /// `r<a0.x + n>`.
    RelativeRegister(i16),
    /// `c<a0.x + n>`.
    RelativeConstant(i16),
    Immediate(i32),
    /// An index into [`FLOAT_TABLE`].
    TableFloat(u8),
}

impl Place {
    pub fn is_relative(self) -> bool {
        matches!(self, Place::RelativeRegister(_) | Place::RelativeConstant(_))
    }
}

/// The floats that category 2 can name directly.
pub const FLOAT_TABLE: [(&str, f32); 12] = {
    use std::f32::consts::*;
    [
        ("0.0", 0.0),
        ("0.5", 0.5),
        ("1.0", 1.0),
        ("2.0", 2.0),
        ("e", E),
        ("pi", PI),
        ("1/pi", FRAC_1_PI),
        ("1/log2(e)", LN_2),
        ("log2(e)", LOG2_E),
        ("1/log2(10)", LOG10_2),
        ("log2(10)", LOG2_10),
        ("4.0", 4.0),
    ]
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub place: Place,
    pub half: bool,
    /// On a bit operation, the complement.
    pub negate: bool,
    pub absolute: bool,
    /// `(r)`: moves on by one scalar with each repeat.
    pub steps: bool,
}

impl Operand {
    pub fn new(place: Place, half: bool) -> Operand {
        Operand { place, half, negate: false, absolute: false, steps: false }
    }

    /// The register, if the operand names one directly.
    pub fn register(self) -> Option<Reg> {
        let Place::Register(number) = self.place else { return None };
        Some(Reg { number, half: self.half })
    }
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub ss: bool,
    pub sy: bool,
    pub jp: bool,
    pub ul: bool,
    /// `(rptN)`: issues N more times.
    pub repeat: u32,
    /// `(nopN)`: idle slots that follow.
    pub nops: u32,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub enum Body {
    Flow(Flow),
    Move(Move),
    Permute(Permute),
    /// `movmsk`: the mask of active threads, a register to each repeat.
    ActiveMask(Reg),
    Alu(Alu),
    Texture(Texture),
    Memory(Memory),
    Barrier(Barrier),
}

opcodes! {
    /// Category 0. The kinds of branch share opcode 1, and are numbered here from 32.
    FlowOp {
        Nop = 0 "nop", Jump = 2 "jump", Call = 3 "call", Ret = 4 "ret", Kill = 5 "kill", End = 6 "end",
        Emit = 7 "emit", Cut = 8 "cut", ChainMask = 9 "chmask", ChainShader = 10 "chsh", GetOne = 21 "getone",
        PreambleStart = 23 "shps", PreambleEnd = 24 "shpe", PredicateTrue = 29 "predt", PredicateFalse = 30 "predf",
        PredicateEnd = 31 "prede", Branch = 32 "br", BranchOr = 33 "brao", BranchAnd = 34 "braa",
        BranchAny = 36 "bany", BranchAll = 37 "ball",
    }
}

#[derive(Clone, Debug)]
pub struct Flow {
    pub op: FlowOp,
    /// `(eq)`: helper threads end here.
    pub ends_helpers: bool,
    pub conditions: Vec<Predicate>,
    /// In instructions, from this one.
    pub offset: Option<i32>,
}

#[derive(Clone, Copy, Debug)]
pub struct Predicate {
    pub component: u32,
    pub inverted: bool,
}

opcodes! {
    Type {
        F16 = 0 "f16", F32 = 1 "f32", U16 = 2 "u16", U32 = 3 "u32", S16 = 4 "s16", S32 = 5 "s32", U8 = 6 "u8",
        U8In32 = 7 "u8_32",
    }
}

impl Type {
    pub fn is_half(self) -> bool {
        !matches!(self, Type::F32 | Type::U32 | Type::S32)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::F32)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Type::S16 | Type::S32)
    }

    /// In memory.
    pub fn bytes(self) -> u32 {
        match self {
            Type::U8 | Type::U8In32 => 1,
            Type::F16 | Type::U16 | Type::S16 => 2,
            Type::F32 | Type::U32 | Type::S32 => 4,
        }
    }

    pub fn mask(self) -> u32 {
        u32::MAX >> (32 - 8 * self.bytes())
    }

    pub fn is_byte(self) -> bool {
        matches!(self, Type::U8 | Type::U8In32)
    }
}

opcodes! { Rounding { Zero = 0 "", Even = 1 "(even)", Up = 2 "(pos_infinity)", Down = 3 "(neg_infinity)" } }

#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    pub from: Type,
    pub to: Type,
    pub rounding: Rounding,
}

/// `mov`, `cov` and `mova`.
#[derive(Clone, Debug)]
pub struct Move {
    pub conversion: Conversion,
    pub destination: Operand,
    pub source: Operand,
}

opcodes! { PermuteOp { Swizzle = 0 "swz", Gather = 1 "gat", Scatter = 2 "sct" } }

/// Moves that read all their sources before they write.
#[derive(Clone, Debug)]
pub struct Permute {
    pub op: PermuteOp,
    pub conversion: Conversion,
    pub destinations: Vec<Reg>,
    pub sources: Vec<Reg>,
}

opcodes! {
    /// Categories 2 to 4, as `category << 8 | opcode`. The second set of category 3 is numbered from 0x310.
    AluOp {
        AddF = 0x200 "add.f", MinF = 0x201 "min.f", MaxF = 0x202 "max.f", MulF = 0x203 "mul.f", SignF = 0x204 "sign.f",
        CmpsF = 0x205 "cmps.f", AbsNegF = 0x206 "absneg.f", CmpvF = 0x207 "cmpv.f", Floor = 0x209 "floor.f",
        Ceil = 0x20a "ceil.f", RoundEven = 0x20b "rndne.f", RoundAway = 0x20c "rndaz.f", Trunc = 0x20d "trunc.f",
        AddU = 0x210 "add.u", AddS = 0x211 "add.s", SubU = 0x212 "sub.u", SubS = 0x213 "sub.s", CmpsU = 0x214 "cmps.u",
        CmpsS = 0x215 "cmps.s", MinU = 0x216 "min.u", MinS = 0x217 "min.s", MaxU = 0x218 "max.u", MaxS = 0x219 "max.s",
        AbsNegS = 0x21a "absneg.s", And = 0x21c "and.b", Or = 0x21d "or.b", Not = 0x21e "not.b", Xor = 0x21f "xor.b",
        CmpvU = 0x221 "cmpv.u", CmpvS = 0x222 "cmpv.s", MulU24 = 0x230 "mul.u24", MulS24 = 0x231 "mul.s24",
        MulLow = 0x232 "mull.u", BitReverse = 0x233 "bfrev.b", ClzS = 0x234 "clz.s", ClzB = 0x235 "clz.b",
        Shl = 0x236 "shl.b", Shr = 0x237 "shr.b", Ashr = 0x238 "ashr.b", Bary = 0x239 "bary.f", Mgen = 0x23a "mgen.b",
        GetBit = 0x23b "getbit.b", CountBits = 0x23d "cbits.b", Flat = 0x279 "flat.b",

        MadU16 = 0x300 "mad.u16", MadshU16 = 0x301 "madsh.u16", MadS16 = 0x302 "mad.s16", MadshM16 = 0x303 "madsh.m16",
        MadU24 = 0x304 "mad.u24", MadS24 = 0x305 "mad.s24", MadF16 = 0x306 "mad.f16", MadF32 = 0x307 "mad.f32",
        SelB16 = 0x308 "sel.b16", SelB32 = 0x309 "sel.b32", SelS16 = 0x30a "sel.s16", SelS32 = 0x30b "sel.s32",
        SelF16 = 0x30c "sel.f16", SelF32 = 0x30d "sel.f32", SadS16 = 0x30e "sad.s16", SadS32 = 0x30f "sad.s32",
        Shrm = 0x318 "shrm", Shlm = 0x319 "shlm", Shrg = 0x31a "shrg", Shlg = 0x31b "shlg", Andg = 0x31c "andg",

        Rcp = 0x400 "rcp", Rsq = 0x401 "rsq", Log2 = 0x402 "log2", Exp2 = 0x403 "exp2", Sin = 0x404 "sin",
        Cos = 0x405 "cos", Sqrt = 0x406 "sqrt", HalfRsq = 0x409 "hrsq", HalfLog2 = 0x40a "hlog2",
        HalfExp2 = 0x40b "hexp2",
    }
}

/// How an operation reads its sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Float,
    Signed,
    Unsigned,
    Bits,
}

impl AluOp {
    pub fn domain(self) -> Domain {
        use AluOp::*;
        match self {
            AddS | SubS | CmpsS | CmpvS | MinS | MaxS | AbsNegS | MulS24 | ClzS | MadS16 | MadS24 | SelS16 | SelS32
            | SadS16 | SadS32 => Domain::Signed,
            AddU | SubU | CmpsU | CmpvU | MinU | MaxU | MulU24 | MulLow | MadU16 | MadshU16 | MadshM16 | MadU24
            | SelB16 | SelB32 | Shrm | Shlm | Shrg | Shlg | Andg => Domain::Unsigned,
            And | Or | Not | Xor | BitReverse | ClzB | Shl | Shr | Ashr | Mgen | GetBit | CountBits => Domain::Bits,
            _ => Domain::Float,
        }
    }

    pub fn fetches_varying(self) -> bool {
        matches!(self, AluOp::Bary | AluOp::Flat)
    }
}

opcodes! { Condition { Lt = 0 "lt", Le = 1 "le", Gt = 2 "gt", Ge = 3 "ge", Eq = 4 "eq", Ne = 5 "ne" } }

#[derive(Clone, Debug)]
pub struct Alu {
    pub op: AluOp,
    pub category: u32,
    pub condition: Option<Condition>,
    pub saturate: bool,
    /// `(ei)`: frees the varying storage.
    pub ends_input: bool,
    pub destination: Reg,
    pub sources: Vec<Operand>,
}

opcodes! {
    /// Category 5. The quad shuffles share opcode 31, and are numbered here from 32.
    TextureOp {
        Fetch = 0 "isam", FetchLod = 1 "isaml", FetchSample = 2 "isamm", Sample = 3 "sam", SampleBias = 4 "samb",
        SampleLod = 5 "saml", SampleGradient = 6 "samgq", GetLod = 7 "getlod", GetSize = 10 "getsize",
        GetBufferSize = 11 "getbuf", GetPosition = 12 "getpos", GetInfo = 13 "getinfo", Dsx = 14 "dsx", Dsy = 15 "dsy",
        GatherR = 16 "gather4r", GatherG = 17 "gather4g", GatherB = 18 "gather4b", GatherA = 19 "gather4a",
        Gradient0 = 20 "samgp0", Gradient1 = 21 "samgp1", Gradient2 = 22 "samgp2", Gradient3 = 23 "samgp3",
        FineDsx = 24 "dsxpp.1", FineDsy = 25 "dsypp.1", TargetPosition = 26 "rgetpos", TargetInfo = 27 "rgetinfo",
        QuadBroadcast = 32 "quad_shuffle.brcst", QuadHorizontal = 33 "quad_shuffle.horiz",
        QuadVertical = 34 "quad_shuffle.vert", QuadDiagonal = 35 "quad_shuffle.diag",
    }
}

impl TextureOp {
    pub fn has_texture(self) -> bool {
        use TextureOp::*;
        !matches!(self, Dsx | Dsy | FineDsx | FineDsy | TargetPosition | TargetInfo) && !self.is_quad_shuffle()
    }

    pub fn has_sampler(self) -> bool {
        use TextureOp::*;
        self.has_texture() && !matches!(self, GetSize | GetBufferSize | GetPosition | GetInfo)
    }

    pub fn is_quad_shuffle(self) -> bool {
        use TextureOp::*;
        matches!(self, QuadBroadcast | QuadHorizontal | QuadVertical | QuadDiagonal)
    }

    pub fn is_fine_derivative(self) -> bool {
        matches!(self, TextureOp::FineDsx | TextureOp::FineDsy)
    }
}

#[derive(Clone, Debug)]
pub struct Texture {
    pub op: TextureOp,
    pub result: Type,
    pub write_mask: u32,
    pub destination: Reg,
    /// Coordinates, reference, layer and projector; gradients from the fifth.
    pub first: Option<Reg>,
    /// Offsets, then level or bias.
    pub second: Option<Reg>,
    pub three_d: bool,
    pub array: bool,
    pub shadow: bool,
    pub offset: bool,
    pub projected: bool,
    /// The bit that only `isam` has, and whose absence Mesa prints as `.1d`.
    pub vector_fetch: bool,
    pub binding: TextureBinding,
}

#[derive(Clone, Copy, Debug)]
pub struct TextureBinding {
    pub indices: TextureIndices,
    /// The descriptor set, if bindless.
    pub set: Option<u32>,
    /// a1.x holds the sampler's set, and above it any immediate texture index.
    pub uses_a1: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum TextureIndices {
    Immediate {
        texture: u32,
        sampler: u32,
    },
    /// `.s2en`: the texture and then the sampler, in halves or, if bindless, in full registers.
    Registers {
        pair: Reg,
        uniform: bool,
    },
}

/// An 8-bit source of category 6.
#[derive(Clone, Copy, Debug)]
pub enum Field {
    Register(Reg),
    Immediate(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    /// A workgroup's shared memory.
    Local,
    Private,
    /// What geometry stages pass to each other.
    Stage,
}

#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub space: Space,
    pub base: Reg,
    /// In bytes; with an index, in words.
    pub offset: i32,
    /// A register that is added, after a shift to the left.
    pub index: Option<(Reg, u32)>,
}

opcodes! {
    AtomicOp {
        Add = 16 "add", Sub = 17 "sub", Exchange = 18 "xchg", Increment = 19 "inc", Decrement = 20 "dec",
        CompareExchange = 21 "cmpxchg", Min = 22 "min", Max = 23 "max", And = 24 "and", Or = 25 "or", Xor = 26 "xor",
    }
}

opcodes! {
    ShuffleMode { Xor = 1 "xor", Up = 2 "up", Down = 3 "down", RotateUp = 6 "rup", RotateDown = 7 "rdown" }
}

/// What a buffer or image instruction moves.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub typed: bool,
    pub dimensions: u32,
    pub element: Type,
    pub count: u32,
}

/// Names a descriptor.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    pub index: Field,
    /// All threads of the wave name the same one.
    pub uniform: bool,
    /// The descriptor set, if bindless.
    pub set: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Load,
    Store,
    Atomic(AtomicOp),
    Size,
}

/// An access to a storage buffer or image.
#[derive(Clone, Copy, Debug)]
pub struct Resource {
    pub access: Access,
    pub shape: Shape,
    pub binding: Binding,
    pub destination: Option<Reg>,
    /// What is stored. An a6xx atomic names the register before it, which takes the result.
    pub data: Option<Reg>,
    /// For a buffer, the index of a word.
    pub coordinates: Option<Field>,
    /// Before a6xx, the same place once more, in bytes.
    pub byte_offset: Option<Field>,
    /// Before a6xx: `ldib` or `stib`, as opposed to `ldgb` or `stgb`.
    pub image_opcode: bool,
    pub a6xx_form: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Memory {
    Load { element: Type, count: u32, destination: Reg, address: Address },
    Store { element: Type, count: u32, source: Reg, address: Address },
    Atomic { op: AtomicOp, shape: Shape, space: Space, destination: Reg, address: Field, data: Field },
    LoadVarying { element: Type, count: u32, destination: Reg, location: u32 },
    LoadUniform { count: u32, component: u32, destination: Reg, vec4: Field, binding: Binding },
    CopyUniform { vec4_count: u32, vec4: Field, binding: Binding },
    StoreConstant { element: Type, count: u32, source: Reg, offset: u32, uses_a1: bool },
    Shuffle { mode: ShuffleMode, element: Type, destination: Reg, source: Reg, distance: Field },
    Resource(Resource),
}

/// `bar` and `fence`.
#[derive(Clone, Copy, Debug)]
pub struct Barrier {
    pub waits_for_group: bool,
    pub global: bool,
    pub local: bool,
    pub reads: bool,
    pub writes: bool,
}
