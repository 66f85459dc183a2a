//! NVIDIA Tesla: a decoder, a disassembler and a simulator of the G80 and GT215.
//!
//! [`Gpu`] runs code from its bytes, the bound memory and the class methods alone. `docs/nv50.md` lists what it treats
//! as a failure, and what it assumes where the hardware is not documented.

mod decode;
mod disassemble;
mod flags;
mod gpu;
pub mod instruction;
pub mod methods;
mod raster;

pub use decode::decode;
pub use disassemble::disassemble;
pub use gpu::{Chip, Fragment, Global, Gpu, Interpolant, Quad, Vertex};
pub use instruction::ProgramKind;
pub use raster::fragment_lane;
