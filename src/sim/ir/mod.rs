//! The IR on the host: a printer, a validator and an interpreter.
//!
//! Running a case here, before and after the passes, tells whether a fault is a front end's, a pass's or a back end's.

mod image;
mod interpret;
mod memory;
mod print;
mod stage;
mod validate;

pub use interpret::{run, run_optimized};
pub use print::print;
pub use validate::{Form, Validator, validate};
