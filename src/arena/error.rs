//! Errors as plain data: a code for programs, a cause for people, and a place in the source.

/// Proof that an error is recorded in the [`Context`](super::Context). It has no size, so `?` costs one test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failed;

pub type Result<T = ()> = core::result::Result<T, Failed>;

#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
    /// The shader needs scratch, shared memory, registers or raw addresses beyond what the request grants.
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
}

/// A place in the source. All zero where an error has none.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// In SPIR-V, the offset of the instruction in words.
    pub word: u32,
    /// In text, counted from 1. In a builder's record, the line is the number of the call and the column is zero.
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error {
    pub code: ErrorCode,
    pub cause: &'static str,
    pub subject: Subject,
    pub number: u32,
    pub position: Position,
}
