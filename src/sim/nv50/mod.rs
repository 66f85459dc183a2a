//! NVIDIA Tesla: a decoder, a disassembler and a simulator of the G80 and GT215.
//!
//! `execute` runs a command stream. Behind it, [`Gpu`] runs one program from its bytes, the bound memory and the class
//! methods. Arithmetic follows envytools' hardware tests. Where the hardware is not documented, the simulator assumes this:
//!
//! | Subject | Assumption |
//! |---|---|
//! | A divergent `bra` | The taken lanes run first, and the others are pushed. `break` pushes nothing |
//! | `join`, `exit` | Both ignore the predicate. `join` acts before its instruction, and `exit` after |
//! | `discard` | The lane goes on as a helper until its quad has no visible lane |
//! | Derivatives | They come from lanes 0, 1 and 2 of the quad, active or not. A `live` fetch poisons helpers |
//! | `c[]` | Its size is rounded up to 256 bytes. The padding is poison, and beyond it reads are zero |
//! | `vote`, `ld lock` | True sets the sign flag, and false the zero flag. One lane of a warp gets a lock at a time |
//! | Textures | Nine bits of a layer count, and it is clamped. Gather reads red. `texquerylod` has 8 fractional bits |
//! | Multisampling | A texel is a block of 2x1, 2x2 or 4x2 samples in a larger plain texture |
//! | Special functions | They are correctly rounded. The hardware approximates them, so code must not rely on the last bits |

mod commands;
mod decode;
mod execute;
mod flags;
pub mod instruction;
mod listing;
pub mod methods;
mod print;

pub use commands::{execute, register_writes};
pub use decode::decode;
pub use execute::{Chip, Emitted, Fragment, Global, Gpu, Interpolant, Primitive, Quad, Vertex};
pub use instruction::ProgramKind;
pub use listing::{disassemble, rows};
