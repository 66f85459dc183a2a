//! The Adreno back end: what its code looks like, and that it runs right in the simulator, which fails any missing
//! delay slot or flag.
#![cfg(all(feature = "std", feature = "ir3", feature = "tgsi"))]

#[path = "../common/mod.rs"]
mod common;

#[cfg(feature = "spirv")]
#[path = "../spirv/assembler.rs"]
#[allow(dead_code, reason = "these tests use a part of it")]
mod assembler;
#[cfg(all(feature = "tessellation", feature = "geometry"))]
#[path = "../common/chain.rs"]
mod chain;
#[cfg(all(feature = "spirv", feature = "subgroups"))]
#[path = "../common/lanes.rs"]
mod lanes;
#[cfg(feature = "spirv")]
#[path = "../spirv/shaders.rs"]
#[allow(dead_code, reason = "these tests use a part of it")]
mod shaders;

mod arrays;
mod fragments;
mod guards;
#[cfg(feature = "spirv")]
mod halves;
mod launch;
mod limits;
mod preamble;
mod precedent;
mod scheduling;
#[cfg(all(feature = "tessellation", feature = "geometry"))]
mod stages;
#[cfg(all(feature = "spirv", feature = "subgroups"))]
mod subgroups;
#[cfg(feature = "spirv")]
mod texture_reads;
mod textures;
mod vectors;

use common::*;
use kshade::api::Grants;
use kshade::host::Binary;
use kshade::internals::sim::check::{Engine, compile_validated};
use kshade::internals::sim::ir3::{Chip, disassemble};
use kshade::{Request, Source, Target};
use serde_json::{Value, json};

fn request(target: Target, text: &str) -> Request<'_> {
    let source = Source { bytes: text.as_bytes(), ..Source::default() };
    Request { target, source, grants: Grants { scratch_bytes: u32::MAX, ..Grants::default() }, ..Request::default() }
}

fn compile(target: Target, text: &str) -> Binary {
    compile_validated(request(target, text)).unwrap()
}

fn listing_of(binary: &Binary) -> String {
    disassemble(Chip::from_target(binary.result.summary.target).unwrap(), binary.code()).unwrap().join("\n")
}

fn listing(text: &str) -> String {
    listing_of(&compile(Target::A630, text))
}

/// How many times the instructions that contain `text` are issued.
fn count(listing: &str, text: &str) -> usize {
    let issues = |line: &str| line.split_once("(rpt").map_or(1, |(_, rest)| 1 + rest[..1].parse::<usize>().unwrap());
    listing.lines().filter(|line| line.contains(text)).map(issues).sum()
}

/// Bits `low` to `high` of a register.
fn field(binary: &Binary, offset: u32, low: u32, high: u32) -> u32 {
    let write = binary.result.registers.iter().find(|write| write.offset == offset).unwrap();
    write.value >> low & u32::MAX >> (31 - high + low)
}

#[track_caller]
fn check_on(targets: &[Target], text: &str, run: Value) {
    Shader::tgsi(text).run(run).check_on(&targets.iter().map(|&target| Engine::Chip(target)).collect::<Vec<_>>());
}

/// A vertex shader whose position is `IN[0]`, and which computes `OUT[1]`. `body` may start with declarations.
fn vertex(body: &str) -> String {
    format!(
        "VERT\nDCL IN[0]\nDCL IN[1]\nDCL OUT[0], POSITION\nDCL OUT[1], GENERIC[0]\nDCL CONST[0][0..15]\nDCL TEMP[0..99]
         DCL ADDR[0..1]\n{body}\nMOV OUT[0], IN[0]\nEND"
    )
}

/// A fragment shader with two varyings and a 2D texture.
fn fragment(body: &str) -> String {
    format!(
        "FRAG\nDCL IN[0], GENERIC[0], PERSPECTIVE\nDCL IN[1], GENERIC[1], PERSPECTIVE\nDCL OUT[0], COLOR\nDCL SAMP[0]
         DCL SVIEW[0], 2D, FLOAT\nDCL CONST[0][0..3]\nDCL TEMP[0..9]\n{body}\nEND"
    )
}

/// A run of a [`vertex`] shader.
fn turns(input: impl AsRef<[u32]>, constants: &[u32], output: impl AsRef<[u32]>) -> Value {
    let inputs = json!({"0": [0, 0, 0, 0], "1": input.as_ref()});
    json!({"inputs": inputs, "buffers": {"CONST[0]": constants}, "expect": {"outputs": {"1": exact(output)}}})
}

/// A run of a [`fragment`] shader. The texture has two texels, 1 to 4 and 5 to 8.
fn paints(first: [f32; 4], color: [f32; 4]) -> Value {
    let texels = floats([1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]);
    let texture = json!({"dim": "2D", "type": "f32", "size": [2, 1, 1], "wrap": "clamp", "texels": texels});
    let inputs = json!({"0": floats(first), "1": floats([0.0; 4])});
    json!({"inputs": inputs, "textures": {"SAMP[0]": texture}, "expect": {"outputs": {"0": close(color)}}})
}
