//! A `no_std`, allocation-bounded GPU shader compiler, for kernel drivers and firmware.
//!
//! [`compile`] takes a [`Request`] and two buffers of the caller's: an arena to work in, and room for the code. It cannot
//! panic, allocates nothing else, and stops when its budget is spent or the caller's poll function says so.
//!
//! ```
//! use core::mem::MaybeUninit;
//! use kshade::{Compiled, Request, Source, Target};
//!
//! let text = "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\nMOV OUT[0], IN[0]\nEND";
//! let source = Source { bytes: text.as_bytes(), ..Source::default() };
//! let request = Request { target: Target::Gfx1010, source, ..Request::default() };
//!
//! let (mut arena, mut code) = ([MaybeUninit::uninit(); 64 << 10], [0; 4 << 10]);
//! let mut result = Compiled::default();
//! kshade::compile(&request, &mut arena, &mut code, &mut result)?;
//!
//! // The code ends with `s_endpgm`, and `result` has the registers that launch it.
//! assert!(code[..result.summary.code_bytes as usize].ends_with(&0xbf81_0000_u32.to_le_bytes()));
//! assert!(!result.registers.is_empty());
//! # Ok::<(), kshade::Error>(())
//! ```
//!
//! [`api`] has the request and the result, and [`ffi`] is the same for C. `docs/architecture.md` is the guide to the
//! compiler itself.
#![cfg_attr(not(feature = "std"), no_std)]
// Front ends and families each use their own part of the shared code, so only a build with all of them can tell what is dead.
#![cfg_attr(
    not(all(
        feature = "spirv",
        feature = "tgsi",
        feature = "builder",
        feature = "gfx10",
        feature = "ir3",
        feature = "nv50"
    )),
    allow(dead_code, unused_imports)
)]

pub mod api;
mod arena;
mod back;
mod cache;
mod features;
pub mod ffi;
mod front;
mod grants;
#[cfg(feature = "std")]
pub mod host;
#[cfg(feature = "std")]
#[doc(hidden)]
pub mod internals;
mod ir;
mod passes;
mod pipeline;
#[cfg(feature = "std")]
mod sim;

#[cfg(feature = "builder")]
pub use api::builder;
pub use api::{Compiled, DeviceFeatures, Linkage, Request, Source, Target, suggested_arena_bytes, usual_arena_bytes};
pub use arena::{Error, ErrorCode, Grant, List, Poll, PollFunction, Position, Subject};
#[cfg(feature = "launch")]
pub use back::commands::{launch, workspace_bytes};
#[cfg(feature = "launch")]
pub use back::descriptors::{describe, describe_sampler, lay_out_image};
pub use back::link::link;
pub use cache::Cache;
pub use features::features;
#[cfg(feature = "source-map")]
pub use front::locate::locate;
#[cfg(feature = "reflect")]
pub use front::reflect::reflect;
pub use pipeline::compile;

use arena::key;

/// Descriptors for AMD GFX10.
#[cfg(feature = "gfx10")]
pub mod gfx10 {
    pub use crate::back::gfx10::state::descriptor::*;
}

/// Placing code for NVIDIA Tesla.
#[cfg(feature = "nv50")]
pub mod nv50 {
    pub use crate::back::nv50::{PREFETCH_BYTES, place_code};
}
