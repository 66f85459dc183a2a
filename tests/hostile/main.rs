//! Shaders that are made to be slow, to run for ever, or to show what another program left behind.
#![cfg(all(feature = "std", feature = "spirv", feature = "tgsi"))]

#[path = "../spirv/assembler.rs"]
mod assembler;
#[path = "../common/mod.rs"]
mod common;

mod findings;
mod growth;
mod shapes;

use kshade::api::Grants;
use kshade::internals::sim::check::Engine;
use kshade::{Request, Source, Target};

fn chips() -> impl Iterator<Item = Target> {
    Engine::all().into_iter().filter_map(|engine| if let Engine::Chip(target) = engine { Some(target) } else { None })
}

fn request(target: Target, bytes: &[u8]) -> Request<'_> {
    let grants = Grants { scratch_bytes: u32::MAX, ..Grants::default() };
    Request { target, source: Source { bytes, ..Source::default() }, grants, ..Request::default() }
}
