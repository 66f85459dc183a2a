//! The middle end, against the IR interpreter and by counting what is left.
#![cfg(feature = "std")]

mod arithmetic;
mod arrays;
mod bench;
mod control;
mod divergence;
mod generated;
mod guards;
mod memory;
mod snapshots;
mod vectors;
mod widths;
