//! Tessellation: whole chains against the IR interpreter on GFX10 and a6xx, and on GFX10 where outputs go, and the launch state.
#![cfg(all(feature = "std", feature = "gfx10", feature = "spirv", feature = "tgsi"))]

mod chain;
mod launch;
mod stores;

use kshade::api::{Grants, State, state_flag};
use kshade::host::Binary;
use kshade::internals::sim::check;
use kshade::{Request, Source, Target};

/// Two invocations each write a component of patch output 0, and an outer level, by a dynamic index.
const COMPONENTS: &[u8] = include_bytes!("shaders/components.tesc.spv");

fn request(source: &[u8], state: State) -> Request<'_> {
    let grants = Grants { scratch_bytes: u32::MAX, ..Grants::default() };
    Request {
        target: Target::Gfx1010,
        source: Source { bytes: source, ..Source::default() },
        state,
        grants,
        ..Request::default()
    }
}

fn compile(source: impl AsRef<[u8]>, state: State) -> Binary {
    check::compile_validated(request(source.as_ref(), state)).unwrap()
}

/// `state` with these slots as the mask.
fn linked(state: State, slots: impl IntoIterator<Item = u32>) -> State {
    let mask = slots.into_iter().fold(0u128, |mask, slot| mask | 1 << slot);
    State {
        varyings: mask as u64,
        patch_varyings: (mask >> 64) as u32,
        flags: state.flags | state_flag::LINKED,
        ..state
    }
}
