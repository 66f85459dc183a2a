//! A disassembler and a simulator for AMD GFX10 (RDNA 1 and 2), written without sight of the compiler's encoder.
//!
//! The simulator knows what the hardware would: code bytes, [`Memory`] and the [`registers`] that a driver wrote. It
//! runs whole waves, and fails where the hardware would silently go wrong: on a missing wait, a hazard, a broken export
//! rule, or a register or address beyond what the launch state declares. Whatever was not written holds poison.
//!
//! `isa` has the instructions, which `decode` reads and `print` shows. `execute` runs the waves of one workgroup, and
//! `launch` starts them for each stage. `commands` does all that as a command stream says.
//!
//! Where the witnesses are silent or disagree, the simulator does this:
//!
//! - `v_cvt_f32_f64` rounds by the mode of singles, as Mesa assumes. LLVM sets the mode of doubles instead.
//! - A D16 load of floats rounds toward zero. Mesa calls that rounding undefined.
//! - Float atomics round to nearest and keep denormals, whatever the MODE register says.
//! - A comparison with DPP, and SGPRs that run into VCC, are executed. ACO uses both, though LLVM decodes neither.

mod commands;
pub(crate) mod decode;
pub mod descriptor;
mod execute;
pub(crate) mod isa;
mod launch;
mod listing;
mod print;
mod program;
pub mod registers;

pub use super::memory::{Memory, Permission};
pub use commands::{Packet, execute, packets, register_writes};
pub use execute::Meter;
pub use launch::{DomainPoint, Gpu, Patches, Primitive, Primitives, Quad, VertexIds};
pub use listing::{disassemble, rows};
pub use program::{Program, mnemonic};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chip {
    Gfx1010,
    Gfx1030,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaveSize {
    Wave32,
    Wave64,
}

impl WaveSize {
    pub fn lanes(self) -> usize {
        match self {
            WaveSize::Wave32 => 32,
            WaveSize::Wave64 => 64,
        }
    }
}

/// A good poison: a NaN as a float, far out of range as an index, and a mix of lanes as a mask.
pub const POISON: u32 = 0x7fed_bad5;
