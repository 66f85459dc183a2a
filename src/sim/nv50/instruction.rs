//! A decoded Tesla instruction: what the decoder makes, the disassembler prints and the simulator runs.
//!
//! The short, immediate and long encodings of one operation decode to the same [`Op`], so only the decoder knows
//! about bit positions.

/// The kind of program, which gives some encodings their meaning: one bit selects `a[]` or `s[]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProgramKind {
    Vertex,
    Geometry,
    Fragment,
    Compute,
}

/// The chip that introduced an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Since {
    G80,
    G84,
    G200,
    Gt215,
    /// Double precision, which later chips dropped again.
    G200Only,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Short,
    Immediate,
    Long,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bits,
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub kind: Kind,
    pub bits: u32,
}

impl Type {
    pub const B32: Type = Type::raw(32);
    pub const F32: Type = Type::float(32);
    pub const F64: Type = Type::float(64);

    pub const fn raw(bits: u32) -> Type {
        Type { kind: Kind::Bits, bits }
    }

    pub const fn float(bits: u32) -> Type {
        Type { kind: Kind::Float, bits }
    }

    pub const fn integer(signed: bool, bits: u32) -> Type {
        Type { kind: if signed { Kind::Signed } else { Kind::Unsigned }, bits }
    }

    /// The number that the low bits of `word` stand for.
    pub fn extend(self, word: u32) -> i64 {
        let unused = 32 - self.bits;
        match self.kind {
            Kind::Signed => i64::from((word << unused) as i32 >> unused),
            _ => i64::from(word << unused >> unused),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Attribute,
    Primitive,
    Output,
    Varying,
    Constant(u8),
    Shared,
    Local,
}

/// A place in one of the 16-bit address spaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub space: Space,
    pub access: Type,
    /// The address register; number 0 always holds zero.
    pub base: u8,
    pub offset: i32,
    /// The offset is added to the address register after the access, instead of to the address.
    pub increment: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Operand {
    #[default]
    None,
    /// A result that is only wanted for its flags.
    Sink,
    /// `bits` wide, from the start of register `number`.
    Register {
        number: u8,
        bits: u32,
    },
    /// Twice the register's number, plus one for the high half.
    Half(u8),
    Immediate(u32),
    Flags(u8),
    Address(u8),
    Special(u8),
    Memory(Memory),
    Global {
        slot: u8,
        register: u8,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Source {
    pub operand: Operand,
    pub negate: bool,
    pub absolute: bool,
    pub invert: bool,
}

impl From<Operand> for Source {
    fn from(operand: Operand) -> Source {
        Source { operand, ..Source::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Down,
    Up,
    Zero,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sum {
    Add,
    Subtract,
    SubtractReversed,
    AddCarry,
}

/// The factors of an integer product. `high` keeps bits 16 to 47 of a 24-bit one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Product {
    pub factors: [Type; 2],
    pub high: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logic {
    And,
    Or,
    Xor,
    Second,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Reciprocal,
    ReciprocalRoot,
    Log2,
    Sine,
    Cosine,
    Exp2,
    PrepareSine,
    PrepareExp2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conversion {
    pub to: Type,
    pub from: Type,
    pub rounding: Option<Rounding>,
    /// Rounds to a whole number, rather than to the precision of `to`.
    pub whole: bool,
}

/// The lane that a `quadop` takes its first operand from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuadLane {
    Fixed(u8),
    Horizontal,
    Vertical,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuadOp {
    Add,
    SubtractReversed,
    Subtract,
    Second,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    Add,
    Exchange,
    CompareExchange,
    Increment,
    Decrement,
    Max,
    Min,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextureOp {
    Auto,
    Fetch,
    Bias,
    Lod,
    Size,
    Prepare,
    QueryLod,
    Coverage,
    Gather,
}

/// Arguments and results share the registers from `first` on. The results are packed by `mask`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Texture {
    pub op: TextureOp,
    pub cube: bool,
    /// Skips pixels that will not be written.
    pub live: bool,
    /// Takes derivatives outside fragment programs too.
    pub derivatives: bool,
    pub first: u8,
    pub arguments: u8,
    pub mask: u8,
    pub texture: u8,
    pub sampler: u8,
    pub offsets: Option<[i32; 3]>,
}

/// Operations that read or change the program counter, the lane mask or the stack. Targets are byte addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    Discard,
    Branch(u32),
    BranchIndirect { limited: bool },
    Call { target: u32, limited: bool },
    PushReturn { target: u32, limited: bool },
    Return,
    PushBreak(u32),
    Break,
    PushJoin(u32),
    QuadOn,
    QuadPop,
    Barrier { arrive: bool, wait: bool, number: u8, count: Option<u32> },
    Trap,
    Breakpoint,
}

impl Control {
    pub fn target(self) -> Option<u32> {
        use Control::*;
        match self {
            Branch(target) | PushBreak(target) | PushJoin(target) | Call { target, .. } | PushReturn { target, .. } => {
                Some(target)
            }
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// `lanes` has a bit for each lane of a quad.
    Move {
        bits: u32,
        lanes: u8,
        special_unit: bool,
    },
    /// A move to or from a flag, address or special register.
    Transfer,
    ShiftAddress,
    AddAddress,
    LoadAttribute {
        lanes: u8,
    },
    /// From `c[]` or `s[]`.
    LoadNear {
        lock: bool,
    },
    /// To `o[]` or `s[]`.
    StoreNear {
        unlock: bool,
    },
    /// From `l[]` or `g[]`.
    Load(Type),
    /// To `l[]` or `g[]`.
    Store(Type),
    Atomic(Atomic, Type),
    Vote {
        all: bool,
    },
    Sum(Sum, u32),
    Multiply(Product),
    MultiplyAdd(Sum, Product),
    AbsoluteDifference(Type),
    /// The bits of the test stand for less, equal, greater and unordered.
    Compare(u8, Type),
    Min(Type),
    Max(Type),
    ShiftLeft(Type),
    ShiftRight(Type),
    Logic(Logic, u32),
    FloatAdd(Rounding, Type),
    FloatMultiply(Rounding, Type),
    FloatMultiplyAdd,
    FusedMultiplyAdd(Rounding),
    Select,
    Function(Function),
    Convert(Conversion),
    Quad([QuadOp; 4], QuadLane),
    Interpolate {
        centroid: bool,
        flat: bool,
    },
    Texture(Texture),
    Emit,
    Restart,
    Nop,
    PerformanceEvent,
    Control(Control),
}

/// A test, by its hardware number, of one flag register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Predicate {
    pub test: u8,
    pub flags: u8,
}

impl Predicate {
    pub const NEVER: u8 = 0;
    pub const ALWAYS: u8 = 15;
}

/// What a long instruction does beside its operation, whatever its predicate says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    None,
    /// The active lanes end after the operation.
    Exit,
    /// The warp reconverges before the operation.
    Join,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub form: Form,
    pub since: Since,
    pub marker: Marker,
    /// Its flag register also supplies the carry of [`Sum::AddCarry`].
    pub predicate: Predicate,
    pub op: Op,
    pub saturate: bool,
    pub flags_out: Option<u8>,
    /// Where the result goes: for a store, the memory.
    pub destination: Operand,
    pub sources: [Source; 3],
}

impl Instruction {
    pub fn bytes(&self) -> u32 {
        if self.form == Form::Short { 4 } else { 8 }
    }
}
