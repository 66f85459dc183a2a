//! The C ABI: its layout, its checks on a request, and the C programs that use it.
#![cfg(all(feature = "std", feature = "spirv", feature = "builder", feature = "gfx10"))]
#![allow(unsafe_code)]

mod calls;
#[path = "../common/mod.rs"]
mod common;
mod helpers;
mod launch;
mod layout;
mod pm4;
mod programs;
mod released;
mod shaders;

const SHADER: &[u8] = include_bytes!("../../examples/shaders/histogram.comp.spv");
