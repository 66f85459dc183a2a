//! Proves an allocation right, from the allocated function alone.
//!
//! It shares no code with the allocator, and trusts neither its liveness nor its `KILL` flags. `rules` checks where
//! each operand may be. `flow` runs the function on symbols, to show that each use finds its value on every path.

mod flow;
mod rules;

pub use crate::back::machine::print::print;

use anyhow::{Context, Result};

use super::File;
use crate::back::machine::{Function, print};

/// The error names the first instruction at fault. [`print()`] numbers them the same way.
pub fn check(function: &Function, files: &[File]) -> Result<()> {
    rules::check(function, files)?;
    flow::check(function, files)
}

fn blame<T>(function: &Function, at: u32, result: Result<T>) -> Result<T> {
    result.with_context(|| format!("{at}: {}", print::instruction(function, &function.insts[at])))
}
