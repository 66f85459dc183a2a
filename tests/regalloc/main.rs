//! The register allocator and its checker, on functions that no target made.
#![cfg(feature = "std")]

mod bench;
mod generator;
mod random;
