//! The register allocator and its checker, on functions that no target made.
#![cfg(feature = "std")]

mod bench;
mod copies;
mod corruptions;
mod generator;
mod hints;
mod pressure;
mod random;
