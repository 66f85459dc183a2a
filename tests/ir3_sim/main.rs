//! The Adreno simulator, on short programs: each rule has one that keeps it and one that breaks it.
#![cfg(all(feature = "std", feature = "ir3"))]

mod arithmetic;
mod bench;
mod control;
mod decoding;
mod draw;
mod feedback;
mod fragment;
mod geometry;
mod hazards;
mod launch;
mod memory;
mod tessellation;
