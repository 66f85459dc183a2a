//! The C ABI: its layout, its checks on a request, and a C program that uses it.
#![cfg(all(feature = "std", feature = "spirv", feature = "gfx10"))]
#![allow(unsafe_code)]

mod calls;
mod layout;
mod programs;

const SHADER: &[u8] = include_bytes!("../../examples/shaders/histogram.comp.spv");
