//! What a driver uses beside `compile`: the builder, the link and launch calls, and the cache.
#![cfg(all(feature = "std", feature = "builder", feature = "tgsi", feature = "gfx10"))]

mod building;
mod cache;
#[path = "../common/mod.rs"]
mod common;
mod launch;
mod link;
mod misuse;
mod numbers;
mod pipeline_state;
mod released;
mod subgroups;

use kshade::api::Stage;
use kshade::builder::Builder;
use kshade::{Request, Source, Target};

fn record(stage: Stage, build: impl FnOnce(&Builder)) -> Vec<u8> {
    let mut buffer = vec![0xa5; 1 << 16];
    let b = Builder::new(&mut buffer, stage);
    build(&b);
    b.finish().bytes.to_vec()
}

fn request(target: Target, bytes: &[u8]) -> Request<'_> {
    Request { target, source: Source { bytes, ..Source::default() }, ..Request::default() }
}

/// The chips of this build.
fn targets() -> impl Iterator<Item = Target> {
    use kshade::internals::sim::check::Engine;
    Engine::all().into_iter().filter_map(|engine| if let Engine::Chip(target) = engine { Some(target) } else { None })
}
