//! NVIDIA Tesla: a decoder, a disassembler and a simulator of the G80 and GT215.
//!
//! [`Gpu`] runs code from its bytes, the bound memory and the class methods alone, and [`run`] drives it from a
//! compiler result. `docs/nv50.md` has the contract between the two, what counts as a failure, and what is assumed
//! where the hardware is not documented.

mod decode;
mod execute;
mod flags;
pub mod instruction;
mod launch;
pub mod methods;
mod print;

pub use decode::decode;
pub use execute::{Chip, Fragment, Global, Gpu, Interpolant, Quad, Vertex};
pub use instruction::ProgramKind;
pub use launch::{Surface, fragment_lane, run};
pub use print::disassemble;
