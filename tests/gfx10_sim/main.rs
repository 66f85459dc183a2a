//! Tests of the GFX10 simulator and disassembler, on listings that `llvm-mc` assembled.
#![cfg(all(feature = "std", feature = "gfx10"))]

mod arithmetic;
mod bench;
mod clock;
mod floats;
mod graphics;
mod memory;
mod rules;
