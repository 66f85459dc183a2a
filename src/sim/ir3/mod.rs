//! Adreno (ir3), a3xx to a6xx: a decoder, a disassembler and a simulator.
//!
//! The simulator knows only what a driver would give the chip: a command stream and memory, which `execute` takes; or
//! code, a [`Shader`]'s launch state and [`Resources`]. The hardware has no interlocks, so whatever would race there is an
//! error here. Its rules are read from Mesa, and not from hardware: `rules` has the forms that a chip can run, `hazards`
//! the delays and waits, and `control` the branches.

mod bindings;
mod chain;
mod chip;
mod clock;
mod commands;
mod control;
pub mod decode;
mod direct;
mod execute;
mod geometry;
mod hazards;
pub mod isa;
mod listing;
mod print;
mod registers;
mod resources;
mod rules;
mod shader;
mod stages;
mod state;
mod tessellation;
mod wave;

pub use bindings::Table;
pub use chain::{Link, Primitive};
pub use chip::Chip;
pub use commands::{execute, register_writes};
pub use direct::run_without_stream;
pub use geometry::{Emission, Geometry};
pub use listing::{disassemble, rows};
pub use registers::Footprint;
pub use resources::Resources;
pub use rules::check_instruction;
pub use shader::Shader;
pub use stages::{Compute, Fragment, Inputs, Prefetch, Thread, Varying, Weights};
pub use tessellation::{Evaluation, Factors, Patches};
