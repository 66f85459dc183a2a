//! The middle end, against the IR interpreter and by counting what is left.
#![cfg(feature = "std")]

mod arithmetic;
mod arrays;
mod atomics;
mod bench;
mod control;
mod divergence;
mod dots;
mod doubles;
mod float_modes;
mod generated;
mod guards;
mod lanes;
mod memory;
mod snapshots;
mod vectors;
mod widths;
