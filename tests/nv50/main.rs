//! The Tesla back end: what its code looks like, and that it runs right in the simulator.
#![cfg(all(feature = "std", feature = "nv50", feature = "tgsi"))]

#[path = "../common/mod.rs"]
mod common;
// TGSI has no other widths than 32 bits, so those tests are in SPIR-V.
#[cfg(feature = "spirv")]
#[path = "../spirv/assembler.rs"]
#[allow(dead_code, reason = "a part of it is enough here")]
mod assembler;
#[cfg(all(feature = "spirv", feature = "subgroups"))]
#[path = "../common/lanes.rs"]
mod lanes;
#[cfg(feature = "spirv")]
#[path = "../spirv/shaders.rs"]
#[allow(dead_code, reason = "a part of it is enough here")]
mod shaders;

mod arrays;
mod branches;
mod descriptors;
#[cfg(feature = "feedback")]
mod feedback;
mod floats;
mod fragments;
#[cfg(feature = "geometry")]
mod geometry;
mod images;
mod launch;
mod memory;
#[cfg(feature = "spirv")]
mod modes;
mod registers;
mod resources;
mod selection;
mod streams;
#[cfg(all(feature = "spirv", feature = "subgroups"))]
mod subgroups;
mod textures;
#[cfg(feature = "spirv")]
mod widths;

use common::*;
use kshade::api::Grants;
use kshade::host::Binary;
use kshade::internals::sim::check::{Engine, compile_validated};
use kshade::{ErrorCode, Request, Source, Target};
use serde_json::{Value, json};

const BOTH: [Engine; 2] = [Engine::Chip(Target::Nv50), Engine::Chip(Target::Nva3)];
const GT215: [Engine; 1] = [Engine::Chip(Target::Nva3)];

fn request(text: &str) -> Request<'_> {
    let source = Source { bytes: text.as_bytes(), ..Source::default() };
    let grants = Grants { scratch_bytes: u32::MAX, ..Grants::default() };
    Request { target: Target::Nva3, source, grants, ..Request::default() }
}

fn compile(text: &str) -> Binary {
    compile_validated(request(text)).unwrap()
}

/// An instruction a line.
fn listing(text: &str) -> String {
    let binary = compile(text);
    kshade::internals::sim::disassemble(binary.code(), Target::Nva3, binary.result.summary.stage, 0).unwrap()
}

/// How many lines of `listing` hold `part`.
fn count(listing: &str, part: &str) -> usize {
    listing.lines().filter(|line| line.contains(part)).count()
}

fn method(binary: &Binary, offset: u32) -> u32 {
    binary.result.registers.iter().find(|write| write.offset == offset).unwrap().value
}

/// A vertex shader that computes `OUT[0]` from two attributes. `body` may start with declarations.
fn vertex(body: &str) -> String {
    format!("VERT\nDCL IN[0..1]\nDCL OUT[0], POSITION\nDCL CONST[0][0..255]\nDCL TEMP[0..3]\n{body}\nEND")
}

/// A run of a [`vertex`] shader.
fn gives(first: impl AsRef<[u32]>, second: impl AsRef<[u32]>, result: Value) -> Value {
    json!({"inputs": {"0": first.as_ref(), "1": second.as_ref()}, "expect": {"outputs": {"0": result}}})
}

/// A compute shader of `lanes` lanes. `TEMP[0].x` is four times the lane's number, `TEMP[1].x` is the lane's word of
/// `BUFFER[0]`, and it is stored back at the end. `IMM[0]` is `{0, 1, 4, 16}`.
fn per_lane(lanes: u32, body: &str) -> String {
    format!(
        "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH {lanes}\nDCL SV[0], THREAD_ID\nDCL BUFFER[0]\nDCL CONST[0][0]
         DCL MEMORY[0], SHARED\nDCL TEMP[0..199]\nIMM UINT32 {{0, 1, 4, 16}}\nUMUL TEMP[0].x, SV[0].x, IMM[0].z
         LOAD TEMP[1].x, BUFFER[0], TEMP[0].x\n{body}\nSTORE BUFFER[0].x, TEMP[0].x, TEMP[1].x\nEND"
    )
}

/// A run of a [`per_lane`] shader, with 3 in each uniform.
fn turns(before: &[u32], after: &[u32]) -> Value {
    let buffers = json!({"BUFFER[0]": before, "CONST[0]": [3, 3, 3, 3]});
    json!({"groups": [1, 1, 1], "buffers": buffers, "expect": {"buffers": {"BUFFER[0]": exact(after)}}})
}
