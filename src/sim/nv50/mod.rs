//! NVIDIA Tesla: a decoder, a disassembler and a simulator of the G80 and GT215.
//!
//! `execute` runs a command stream. Behind it, [`Gpu`] runs one program from its bytes, the bound memory and the class
//! methods. `docs/nv50.md` says what counts as a failure, and what is assumed where the hardware is not documented.

mod commands;
mod decode;
mod execute;
mod flags;
pub mod instruction;
pub mod methods;
mod print;

pub use commands::{execute, register_writes};
pub use decode::decode;
pub use execute::{Chip, Emitted, Fragment, Global, Gpu, Interpolant, Primitive, Quad, Vertex};
pub use instruction::ProgramKind;
pub use print::disassemble;
