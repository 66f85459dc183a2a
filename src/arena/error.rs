//! Errors as plain data: a code for programs, a cause for people, and a place in the source.

/// Proof that an error is recorded in the [`Context`](super::Context). It has no size, so `?` costs one test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failed;

pub type Result<T = ()> = core::result::Result<T, Failed>;

#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum ErrorCode {
    #[default]
    Ok = 0,
    /// The request is malformed, or does not fit the shader.
    InvalidRequest = 1,
    /// The source breaks the rules of its language.
    InvalidSource = 2,
    /// The source is valid, but needs a feature that the compiler or the chip lacks.
    Unsupported = 3,
    /// The source goes past a stated limit of the compiler or the chip.
    Limit = 4,
    /// The shader needs scratch, stack, shared memory, registers, push constants or raw addresses beyond what the request grants.
    NotGranted = 5,
    ArenaTooSmall = 6,
    OutputTooSmall = 7,
    OutOfBudget = 8,
    Cancelled = 9,
    /// A fault in the compiler.
    Internal = 10,
}

/// What an error's number counts or names.
#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Subject {
    #[default]
    None = 0,
    /// The limit that was passed.
    Limit = 1,
    /// The amount that would have been enough.
    Needed = 2,
    /// A descriptor set in the high 16 bits and a binding in the low 16.
    Binding = 3,
    SpirvOpcode = 4,
    SpirvCapability = 5,
    SpirvBuiltIn = 6,
    SpirvId = 7,
    /// The slot of an input or an output.
    Slot = 8,
    SpirvDecoration = 9,
    SpirvExecutionMode = 10,
    SpirvStorageClass = 11,
    /// The number of a buffer of transform feedback.
    FeedbackBuffer = 12,
}

/// The field of the request's grants that is too low.
#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Grant {
    #[default]
    None = 0,
    ScratchBytes = 1,
    SharedBytes = 2,
    Registers = 3,
    RawAddresses = 4,
    PushConstantBytes = 5,
    StackBytes = 6,
}

/// A place in the source. All zero where an error has none.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Position {
    /// In SPIR-V, the offset of the instruction in words.
    pub word: u32,
    /// In text, counted from 1. In a builder's record, the line is the number of the call and the column is zero.
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Error {
    pub code: ErrorCode,
    pub cause: &'static str,
    pub subject: Subject,
    pub number: u32,
    pub position: Position,
    /// With [`ErrorCode::NotGranted`]: the grant that must be raised to `number`.
    pub grant: Grant,
}

impl Error {
    /// An error with no number and no place.
    pub const fn new(code: ErrorCode, cause: &'static str) -> Self {
        let position = Position { word: 0, line: 0, column: 0 };
        Self { code, cause, subject: Subject::None, number: 0, position, grant: Grant::None }
    }
}
