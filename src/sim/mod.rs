//! Host-only evidence that the emitted code is right: decoders, disassemblers and simulators.
//!
//! Nothing here shares an opcode table or arithmetic with the compiler, so a mistake on one side shows on the other.

pub mod case;
pub mod check;
mod chip;
pub mod cycles;
pub mod driver;
#[cfg(feature = "gfx10")]
pub mod gfx10;
pub mod ir;
#[cfg(feature = "ir3")]
pub mod ir3;
pub mod listing;
pub mod machine;
pub mod memory;
pub mod names;
#[cfg(feature = "nv50")]
pub mod nv50;
pub mod probe;
pub mod raster;
pub mod surface;
pub mod tessellator;
pub mod texel;
pub mod texture;
mod watchdog;

pub use chip::{disassemble, execute, register_writes, rows, run, run_poisoned};
pub use watchdog::Runaway;
mod verifier;

pub use verifier::Verifier;
