//! Errors as text. The compiler never calls this, and it is all inline, so an object for C holds none of it.

use core::fmt::{self, Display, Formatter};

use crate::arena::{Position, Subject};
use crate::{Error, ErrorCode};

impl Display for ErrorCode {
    #[inline]
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            ErrorCode::Ok => "no error",
            ErrorCode::InvalidRequest => "invalid request",
            ErrorCode::InvalidSource => "invalid source",
            ErrorCode::Unsupported => "unsupported",
            ErrorCode::Limit => "over a limit",
            ErrorCode::NotGranted => "not granted",
            ErrorCode::ArenaTooSmall | ErrorCode::OutputTooSmall => "out of memory",
            ErrorCode::OutOfBudget => "out of budget",
            ErrorCode::Cancelled => "cancelled",
            ErrorCode::Internal => "internal error",
        })
    }
}

impl Display for Error {
    #[inline]
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.position {
            Position { line: 0, word: 0, .. } => {}
            Position { line: 0, word, .. } => write!(f, "word {word}: ")?,
            Position { line, column: 0, .. } => write!(f, "call {line}: ")?,
            Position { line, column, .. } => write!(f, "line {line}, column {column}: ")?,
        }
        write!(f, "{}: {}", self.code, self.cause)?;
        let number = self.number;
        let kind = match self.subject {
            Subject::None => return Ok(()),
            Subject::Limit => return write!(f, " (the limit is {number})"),
            Subject::Needed => return write!(f, " ({number} needed)"),
            Subject::Binding => return write!(f, " (set {}, binding {})", number >> 16, number & 0xffff),
            Subject::SpirvId => return write!(f, " (%{number})"),
            Subject::Slot => "slot",
            Subject::FeedbackBuffer => "feedback buffer",
            Subject::SpirvOpcode => "opcode",
            Subject::SpirvCapability => "capability",
            Subject::SpirvBuiltIn => "built-in",
            Subject::SpirvDecoration => "decoration",
            Subject::SpirvExecutionMode => "execution mode",
            Subject::SpirvStorageClass => "storage class",
        };
        #[cfg(feature = "spirv")]
        if let Some(written) = write_spirv_name(f, kind, self.subject, number) {
            return written;
        }
        write!(f, " ({kind} {number})")
    }
}

impl core::error::Error for Error {}

/// `None` if the number has no name.
#[cfg(feature = "spirv")]
#[inline]
fn write_spirv_name(f: &mut Formatter, kind: &str, subject: Subject, number: u32) -> Option<fmt::Result> {
    let name: &dyn fmt::Debug = match subject {
        Subject::SpirvOpcode => return Some(write!(f, " (Op{:?})", spirv::Op::from_u32(number)?)),
        Subject::SpirvCapability => &spirv::Capability::from_u32(number)?,
        Subject::SpirvBuiltIn => &spirv::BuiltIn::from_u32(number)?,
        Subject::SpirvDecoration => &spirv::Decoration::from_u32(number)?,
        Subject::SpirvExecutionMode => &spirv::ExecutionMode::from_u32(number)?,
        Subject::SpirvStorageClass => &spirv::StorageClass::from_u32(number)?,
        _ => return None,
    };
    Some(write!(f, " ({kind} {name:?})"))
}
