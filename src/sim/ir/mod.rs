//! An interpreter of the IR.
//!
//! Running a case here, before and after the passes, tells whether a fault is a front end's, a pass's or a back end's.

mod image;
mod interpret;
mod memory;
mod stage;

pub use interpret::{run, run_optimized};
