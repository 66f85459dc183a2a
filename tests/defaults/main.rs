//! What a request with default settings may rely on, on every chip.
#![cfg(all(feature = "std", feature = "spirv", feature = "tgsi"))]

#[allow(dead_code)]
#[path = "../spirv/assembler.rs"]
mod assembler;
#[path = "../common/mod.rs"]
mod common;
mod grants;
mod guards;
mod helpers;
#[allow(dead_code)]
#[path = "../spirv/shaders.rs"]
mod shaders;
mod volatile;

use kshade::internals::sim::check::Engine;
use kshade::{Request, Source, Target};

fn chips() -> impl Iterator<Item = Target> {
    Engine::all().into_iter().filter_map(|engine| if let Engine::Chip(target) = engine { Some(target) } else { None })
}

fn request(target: Target, bytes: &[u8]) -> Request<'_> {
    Request { target, source: Source { bytes, ..Source::default() }, ..Request::default() }
}
