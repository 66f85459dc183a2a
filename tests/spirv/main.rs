//! The SPIR-V front end, through shaders in assembly. Each runs in the IR interpreter and on every chip's simulator.
#![cfg(all(feature = "std", feature = "spirv"))]

#[path = "../common/mod.rs"]
mod common;

mod arithmetic;
mod assembler;
mod bytes;
mod composites;
mod compute;
mod control;
mod dots;
mod doubles;
mod enumerants;
mod floats;
mod glsl;
mod halves;
mod images;
mod indexing;
mod interface;
mod memory;
mod modules;
mod references;
mod reflection;
mod refusals;
mod shaders;
mod subgroups;
mod termination;
mod wide;
