//! Transform feedback, on the interpreter and on every chip that claims it.
#![cfg(all(feature = "std", feature = "feedback", feature = "spirv", feature = "tgsi"))]

#[path = "../spirv/assembler.rs"]
mod assembler;
#[path = "../common/chain.rs"]
mod chain;
#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code, reason = "only its frame of a module is used")]
#[path = "../spirv/shaders.rs"]
mod shaders;

mod capturing;
mod draws;
mod refusals;
mod whole_chain;

use kshade::api::{Capture, Feedback};
use kshade::internals::sim::check::Engine;
use kshade::{DeviceFeatures, Target};

/// What a buffer holds where nothing was captured.
const KEPT: u32 = 0xeeee;

/// The chips of this build that capture, and have what else is `needed`.
fn chips(needed: fn(&DeviceFeatures) -> bool) -> Vec<Target> {
    let has = |&target: &Target| {
        kshade::features(target).is_ok_and(|it| it.max_transform_feedback_buffers != 0 && needed(&it))
    };
    Target::ALL.into_iter().filter(has).collect()
}

fn engines(needed: fn(&DeviceFeatures) -> bool) -> Vec<Engine> {
    [Engine::FrontEnd, Engine::Optimized].into_iter().chain(chips(needed).into_iter().map(Engine::Chip)).collect()
}

/// Each buffer is a stride and a stream. Each capture is an output, its first component and their count, a buffer and
/// an offset.
fn table(buffers: &[(u32, u32)], captures: &[(u8, u8, u8, u8, u32)]) -> Feedback {
    let mut table = Feedback::default();
    for (index, &buffer) in buffers.iter().enumerate() {
        (table.strides[index], table.streams[index]) = buffer;
    }
    let capture = |&(output, first_component, components, buffer, offset)| Capture {
        output,
        first_component,
        components,
        buffer,
        offset,
    };
    table.captures.assign(&Vec::from_iter(captures.iter().map(capture))).unwrap();
    table
}
