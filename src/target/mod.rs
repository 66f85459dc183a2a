//! Back ends, and what they share.

#[cfg(feature = "gfx10")]
pub mod gfx10;

use crate::api::{Compiled, Request};
use crate::arena::{Context, Result};
use crate::ir::Capabilities;
use crate::passes::{Observer, Shader};

pub fn capabilities(cx: &Context, _request: &Request) -> Result<Capabilities> {
    Err(cx.unsupported("this build lacks the target"))
}

pub fn generate(
    shader: &mut Shader,
    _request: &Request,
    _output: &mut [u8],
    _result: &mut Compiled,
    _observer: &mut impl Observer,
) -> Result {
    Err(shader.cx.unsupported("this build lacks the target"))
}
