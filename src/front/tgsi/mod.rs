//! The TGSI front end: Gallium's shader text, as Mesa has printed it since 2014.
//!
//! Some things must be known before the first instruction is translated: which registers are indexed, which constructs
//! are left early, and where subroutines are. So `parse` turns the text into a compact, checked `Shader`, and
//! `translate` walks that. `docs/tgsi.md` says what is accepted.

mod decimal;
mod keywords;
mod opcodes;
mod parse;
#[cfg(feature = "reflect")]
mod reflect;
mod scanner;
mod shader;
mod translate;

use crate::api::{Source, State};
use crate::arena::Result;
use crate::ir::Builder;
#[cfg(feature = "reflect")]
pub use reflect::reflect;
use shader::Shader;

/// In the text, and again with subroutines inlined.
const MAX_INSTRUCTIONS: u32 = 1 << 18;

#[inline(never)]
pub fn translate(b: &mut Builder, source: &Source, state: &State) -> Result {
    let cx = b.cx;
    let shader = &mut *Shader::new(cx)?;
    parse::parse(cx, source, state, shader, b.interface)?;
    translate::translate(b, shader, state)
}
