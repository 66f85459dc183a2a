//! Adreno (ir3), a3xx to a6xx: a decoder, a disassembler and a simulator.
//!
//! The simulator knows only what a driver would give the chip: code, a [`Shader`]'s launch state, constants and
//! [`Resources`]. The hardware has no interlocks, so whatever would race there is an error here. `docs/ir3-simulator.md`
//! lists the rules.

mod chip;
mod clock;
mod control;
pub mod decode;
mod execute;
mod hazards;
pub mod isa;
mod launch;
mod print;
mod registers;
mod resources;
mod rules;
mod shader;
mod stages;
mod wave;

pub use chip::Chip;
pub use launch::{run, run_timed};
pub use print::disassemble;
pub use registers::Footprint;
pub use resources::{Resources, Table};
pub use rules::check_instruction;
pub use shader::Shader;
pub use stages::{Compute, Fragment, Prefetch, Thread, Varying, Weights};
