//! Front ends: from a source language to loose IR. They know a target only through its capabilities.

#[cfg(any(feature = "spirv", feature = "builder"))]
mod addresses;
#[cfg(any(feature = "spirv", feature = "builder"))]
mod bitcasts;
#[cfg(feature = "builder")]
pub mod builder;
pub mod feedback;
pub mod floats;
#[cfg(feature = "source-map")]
pub mod locate;
pub mod outputs;
#[cfg(feature = "reflect")]
pub mod reflect;
#[cfg(feature = "spirv")]
pub mod spirv;
#[cfg(feature = "tgsi")]
pub mod tgsi;

use crate::api::{RECORD_MAGIC, Source, State, state_flag};
use crate::arena::{Context, Position, Result};
use crate::ir::{Builder, Capabilities, Interface, Program};

pub const MAX_SOURCE_BYTES: u32 = 16 << 20;
const SPIRV_MAGIC: u32 = 0x0723_0203;
#[cfg(not(all(feature = "spirv", feature = "tgsi", feature = "builder")))]
const NO_FRONT_END: &str = "this build has no front end for the source's language";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Spirv,
    Tgsi,
    /// A record of builder calls.
    Builder,
}

impl Language {
    pub fn of(bytes: &[u8]) -> Self {
        match bytes.first_chunk() {
            Some(&word) if [u32::from_le_bytes(word), u32::from_be_bytes(word)].contains(&SPIRV_MAGIC) => Self::Spirv,
            Some(&RECORD_MAGIC) => Self::Builder,
            _ => Self::Tgsi,
        }
    }
}

fn check_length(cx: &Context, source: &Source) -> Result {
    match source.bytes.len() > MAX_SOURCE_BYTES as usize {
        true => Err(cx.over_limit("the source has too many bytes", MAX_SOURCE_BYTES)),
        false => Ok(()),
    }
}

/// Translates `source`, in whichever language it is, into `interface` and `program`.
#[inline(never)]
pub fn translate<'a>(
    cx: &'a Context<'a>,
    capabilities: &Capabilities,
    source: &Source,
    state: &State,
    interface: &mut Interface<'a>,
    program: &mut Program<'a>,
) -> Result {
    check_length(cx, source)?;
    let expected_instructions = (source.bytes.len() as u32 / 16).min(4096);
    let mut builder = Builder::new(cx, capabilities, interface, expected_instructions)?;
    if cfg!(feature = "source-map") && state.has(state_flag::SOURCE_MAP) {
        builder.program.origins.set_from(0, Default::default());
    }
    match Language::of(source.bytes) {
        #[cfg(feature = "spirv")]
        Language::Spirv => spirv::translate(&mut builder, source, state)?,
        #[cfg(feature = "tgsi")]
        Language::Tgsi => tgsi::translate(&mut builder, source, state)?,
        #[cfg(feature = "builder")]
        Language::Builder => builder::translate(&mut builder, source, state)?,
        #[cfg(not(all(feature = "spirv", feature = "tgsi", feature = "builder")))]
        _ => Err(cx.unsupported(NO_FRONT_END))?,
    }
    cx.set_position(Position::default());
    if builder.interface.captured.is_on() {
        feedback::check_stage(&builder)?;
    }
    builder.finish(program)
}
