//! The GFX10 back end: what its code looks like, and that it runs right in the simulator, which fails any missing wait
//! or hazard remedy.
#![cfg(all(feature = "std", feature = "gfx10", feature = "spirv", feature = "tgsi"))]

#[allow(dead_code)]
#[path = "../spirv/assembler.rs"]
mod assembler;
#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code)]
#[path = "../spirv/shaders.rs"]
mod shaders;

#[cfg(feature = "float64")]
mod atomics;
mod attributes;
mod bindings;
mod branches;
mod descriptors;
#[cfg(feature = "float64")]
mod doubles;
mod extras;
mod fences;
mod integers;
#[cfg(all(feature = "subgroups", feature = "float64"))]
mod lanes;
mod latency;
mod launch;
mod loads;
mod masks;
mod pixels;
mod pressure;
mod scalar_operands;
mod selection;
mod streams;
mod widths;

use common::*;
use kshade::api::Grants;
use kshade::host::Binary;
use kshade::internals::sim::check::{Engine, compile_validated};
use kshade::internals::sim::gfx10::{Chip, WaveSize, disassemble};
use kshade::{ErrorCode, Request, Source, Target};
use serde_json::json;

const BOTH: [Engine; 2] = [Engine::Chip(Target::Gfx1010), Engine::Chip(Target::Gfx1030)];

fn request(source: &(impl AsRef<[u8]> + ?Sized)) -> Request<'_> {
    let source = Source { bytes: source.as_ref(), ..Source::default() };
    let grants = Grants { scratch_bytes: u32::MAX, ..Grants::default() };
    Request { target: Target::Gfx1010, source, grants, ..Request::default() }
}

fn register(binary: &Binary, offset: u32) -> u32 {
    binary.result.registers.iter().find(|write| write.offset == offset).unwrap().value
}

fn listing_of(binary: &Binary) -> String {
    let chip = if binary.result.summary.target == Target::Gfx1010 { Chip::Gfx1010 } else { Chip::Gfx1030 };
    disassemble(binary.code(), chip, WaveSize::Wave64)
}

fn listing(text: &str) -> String {
    listing_of(&compile_validated(request(text)).unwrap())
}

/// How many instructions of `listing` start with `mnemonic`.
fn count(listing: &str, mnemonic: &str) -> usize {
    listing.lines().filter(|line| line.trim_start().starts_with(mnemonic)).count()
}

/// A compute shader of `lanes` lanes. `TEMP[0].x` is four times the lane's number, `TEMP[1].x` is the lane's word of
/// `BUFFER[0]`, and it is stored back at the end. `IMM[0]` is `{0, 1, 4, 16}`.
fn per_lane(lanes: u32, body: &str) -> String {
    format!(
        "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH {lanes}\nDCL SV[0], THREAD_ID\nDCL BUFFER[0]\nDCL CONST[0][0..255]
         DCL TEMP[0..199]\nIMM UINT32 {{0, 1, 4, 16}}\nUMUL TEMP[0].x, SV[0].x, IMM[0].z
         LOAD TEMP[1].x, BUFFER[0], TEMP[0].x\n{body}\nSTORE BUFFER[0].x, TEMP[0].x, TEMP[1].x\nEND"
    )
}

/// A run of a [`per_lane`] shader.
fn turns(constants: &[u32], before: &[u32], after: &[u32]) -> serde_json::Value {
    let buffers = json!({"BUFFER[0]": before, "CONST[0]": constants});
    json!({"groups": [1, 1, 1], "buffers": buffers, "expect": {"buffers": {"BUFFER[0]": exact(after)}}})
}
