//! What each instruction does to a wave, a file to a unit of the chip.

mod alu;
mod arithmetic;
mod flow;
mod memory;
mod storage;
mod texture;

pub use arithmetic::narrow;
