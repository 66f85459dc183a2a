//! Errors as text. The core has no `core::fmt`, so this is for hosts only.

use std::fmt::{self, Display, Formatter};

use crate::arena::{Position, Subject};
use crate::{Error, ErrorCode};

impl Display for ErrorCode {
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
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.position {
            Position { line: 0, word: 0, .. } => {}
            Position { line: 0, word, .. } => write!(f, "word {word}: ")?,
            Position { line, column: 0, .. } => write!(f, "call {line}: ")?,
            Position { line, column, .. } => write!(f, "line {line}, column {column}: ")?,
        }
        write!(f, "{}: {}", self.code, self.cause)?;
        subject(self.subject, self.number).map_or(Ok(()), |subject| write!(f, " ({subject})"))
    }
}

impl std::error::Error for Error {}

fn subject(subject: Subject, number: u32) -> Option<String> {
    let named = |kind: &str| spirv_name(subject, number).unwrap_or_else(|| format!("{kind} {number}"));
    Some(match subject {
        Subject::None => return None,
        Subject::Limit => format!("the limit is {number}"),
        Subject::Needed => format!("{number} needed"),
        Subject::Binding => format!("set {}, binding {}", number >> 16, number & 0xffff),
        Subject::Slot => format!("slot {number}"),
        Subject::SpirvOpcode => named("opcode"),
        Subject::SpirvCapability => named("capability"),
        Subject::SpirvBuiltIn => named("built-in"),
        Subject::SpirvDecoration => named("decoration"),
        Subject::SpirvExecutionMode => named("execution mode"),
        Subject::SpirvStorageClass => named("storage class"),
        Subject::SpirvId => format!("%{number}"),
    })
}

#[cfg(feature = "spirv")]
fn spirv_name(subject: Subject, number: u32) -> Option<String> {
    match subject {
        Subject::SpirvOpcode => spirv::Op::from_u32(number).map(|op| format!("Op{op:?}")),
        Subject::SpirvCapability => spirv::Capability::from_u32(number).map(|name| format!("capability {name:?}")),
        Subject::SpirvDecoration => spirv::Decoration::from_u32(number).map(|name| format!("decoration {name:?}")),
        Subject::SpirvExecutionMode => {
            spirv::ExecutionMode::from_u32(number).map(|name| format!("execution mode {name:?}"))
        }
        Subject::SpirvStorageClass => {
            spirv::StorageClass::from_u32(number).map(|name| format!("storage class {name:?}"))
        }
        _ => spirv::BuiltIn::from_u32(number).map(|name| format!("built-in {name:?}")),
    }
}

#[cfg(not(feature = "spirv"))]
fn spirv_name(_: Subject, _: u32) -> Option<String> {
    None
}
