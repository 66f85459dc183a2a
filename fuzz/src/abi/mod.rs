//! Calls through the C ABI.

mod builder;
mod cache;
mod compile;
mod launch;

use std::ptr;

use anyhow::Result;
use kshade::ffi::{CRequest, CSource};
use kshade::{Request, Source};

use crate::choices::Choices;

/// What an output buffer holds before a call.
const UNTOUCHED: u8 = 0xa5;
const SHADERS: [&[u8]; 5] = [
    include_bytes!("../../../examples/shaders/sprite.vert.spv"),
    include_bytes!("../../../examples/shaders/sprite.frag.spv"),
    include_bytes!("../../../examples/shaders/histogram.comp.spv"),
    include_bytes!("../../../examples/shaders/rings.tgsi"),
    include_bytes!("../../../tests/tessellation/shaders/components.tesc.spv"),
];

pub fn check(input: &[u8]) -> Result<()> {
    let choices = &mut Choices(input);
    match choices.below(10) {
        0..4 => builder::check(choices),
        4 => cache::check(choices),
        5 | 6 => launch::check(choices),
        _ => {
            // The shader's choices come last, since it takes all that are left.
            let (own, rest) = choices.0.split_at(choices.0.len().min(128));
            compile::check(&mut Choices(own), &mut Choices(rest))
        }
    }
}

pub fn describe(input: &[u8]) -> String {
    let choices = &mut Choices(input);
    if choices.below(10) < 4 { builder::describe(choices) } else { format!("{input:02x?}") }
}

fn c_source(source: &Source) -> CSource {
    CSource {
        bytes: if source.bytes.is_empty() { ptr::null() } else { source.bytes.as_ptr().cast() },
        length: source.bytes.len(),
        entry_point: source.entry_point.as_ptr().cast(),
        entry_point_length: source.entry_point.len(),
        specializations: source.specializations.as_ptr(),
        specialization_count: source.specializations.len(),
        stage: source.stage as u32,
        reserved: 0,
    }
}

pub fn c_request(request: &Request) -> CRequest {
    CRequest {
        size: size_of::<CRequest>() as u32,
        target: request.target as u32,
        source: c_source(&request.source),
        previous: c_source(&request.previous.unwrap_or_default()),
        bindings: request.bindings.map_or(ptr::null(), <[_]>::as_ptr),
        binding_count: request.bindings.map_or(0, <[_]>::len),
        state: request.state,
        grants: request.grants,
        state_reserved: [0; _],
        grants_reserved: [0; _],
        poll: None,
        poll_data: ptr::null_mut(),
        pipeline: request.pipeline.map_or(ptr::null(), ptr::from_ref),
        feedback: request.feedback.map_or(ptr::null(), ptr::from_ref),
    }
}
