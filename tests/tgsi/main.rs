//! The TGSI front end. What runs does so on the interpreter and on every chip's simulator.
#![cfg(all(feature = "std", feature = "tgsi"))]

#[path = "../common/mod.rs"]
mod common;

mod arithmetic;
mod control;
mod errors;
mod extras;
mod indexing;
mod keywords;
mod memory;
mod reflection;
mod stages;
mod state;
mod text;
mod textures;
mod wide;

use common::{Shader, close, exact, floats};
use kshade::api::State;
use kshade::internals::ir::Form;
use kshade::internals::passes::Shader as Translated;
use kshade::internals::sim::Verifier;
use kshade::internals::sim::check::{Options, with_ir};
use kshade::{Error, ErrorCode, Request, Source, Target};
use serde_json::{Value, json};

/// The chips that may lack compute shaders, writable memory, or the features of OpenGL 4.
const OLD_CHIPS: &[Target] = &[Target::A330, Target::A420, Target::Nv50, Target::Nva3];
const ALL_BUT_GFX10: &[Target] =
    &[Target::A330, Target::A420, Target::A530, Target::A618, Target::A630, Target::Nv50, Target::Nva3];
const NO_TESSELLATION: &[Target] = &[Target::A330, Target::A420, Target::A530, Target::Nv50, Target::Nva3];

/// A vertex shader that computes `OUT[1]` from four attributes. `body` may start with declarations.
fn vertex(body: &str) -> Shader {
    let end = if body.contains("END\n") { "" } else { "\nEND" };
    Shader::tgsi(&format!("VERT\nDCL IN[0..3]\nDCL OUT[0], POSITION\nDCL OUT[1], GENERIC[0]\n{body}{end}"))
}

fn inputs(vectors: &[Vec<u32>]) -> Value {
    vectors.iter().enumerate().map(|(index, words)| (index.to_string(), json!(words))).collect()
}

fn ints<const N: usize>(values: [i32; N]) -> Vec<u32> {
    values.map(|value| value as u32).to_vec()
}

/// A run of [`vertex`].
fn gives(attributes: &[Vec<u32>], result: Value) -> Value {
    json!({"inputs": inputs(attributes), "expect": {"outputs": {"1": result}}})
}

/// Looks at what the front end makes of `text`.
fn translated<T>(text: impl AsRef<[u8]>, state: State, look: impl FnOnce(&Translated) -> T) -> Result<T, Error> {
    let request = Request { source: Source { bytes: text.as_ref(), ..Source::default() }, state, ..Request::default() };
    let validated = |shader: &Translated, verifier: &mut Verifier| {
        std::mem::take(verifier).verdict(Form::Loose).map(|()| look(shader))
    };
    with_ir(&request, false, Options::default().capabilities, &mut Verifier::default(), validated)
        .map_err(|error| error.downcast().unwrap_or_else(|error| panic!("{error:#}\n{}", text.as_ref().escape_ascii())))
}
