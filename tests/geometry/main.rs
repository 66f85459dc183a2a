//! Geometry shaders: what they emit on every engine, whole draws on GFX10 and a6xx, and what is refused.
#![cfg(all(feature = "std", feature = "geometry", feature = "gfx10", feature = "spirv", feature = "tgsi"))]

#[path = "../spirv/assembler.rs"]
mod assembler;
#[path = "../common/chain.rs"]
mod chain;
#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code, reason = "only its frame of a module is used")]
#[path = "../spirv/shaders.rs"]
mod shaders;

mod draws;
mod emitting;
mod mesa;
mod refusals;

use kshade::api::{Grants, State};
use kshade::host::Binary;
use kshade::internals::sim::check;
use kshade::{Request, Source, Target};

/// TGSI whose stream is `IMM[0].xxxx`.
fn geometry(input: &str, output: &str, max_vertices: u32, rest: &str) -> String {
    let (declarations, body) = rest.split_once("---").unwrap_or(("", rest));
    format!(
        "GEOM\nPROPERTY GS_INPUT_PRIMITIVE {input}\nPROPERTY GS_OUTPUT_PRIMITIVE {output}
        PROPERTY GS_MAX_OUTPUT_VERTICES {max_vertices}\n{declarations}\nIMM[0] UINT32 {{0, 1, 2, 3}}\n{body}\nEND"
    )
}

fn request<'a>(target: Target, text: &'a str, previous: Option<&'a str>, state: State) -> Request<'a> {
    let source = |text: &'a str| Source { bytes: text.as_bytes(), ..Source::default() };
    let grants = Grants { scratch_bytes: u32::MAX, ..Grants::default() };
    Request { target, source: source(text), previous: previous.map(source), state, grants, ..Request::default() }
}

fn compile(target: Target, text: &str, previous: Option<&str>, state: State) -> Binary {
    check::compile_validated(request(target, text, previous, state)).unwrap()
}
