//! Back ends, and what they share. Each goes the same way: select, schedule, allocate registers, settle waits and
//! hazards, encode, and describe the launch.

#[cfg(feature = "launch")]
pub(crate) mod commands;
pub mod components;
pub mod constants;
#[cfg(feature = "launch")]
pub(crate) mod descriptors;
pub mod field;
#[cfg(feature = "gfx10")]
pub mod gfx10;
mod hardware;
#[cfg(feature = "ir3")]
pub mod ir3;
pub(crate) mod link;
pub mod machine;
pub mod merge;
#[cfg(feature = "nv50")]
pub mod nv50;
pub mod output;
pub mod quads;
pub mod regalloc;
pub mod resources;
pub mod schedule;
pub mod select;
pub mod source_map;
#[cfg(all(test, feature = "std"))]
mod testing;

pub use hardware::Hardware;

use crate::api::{Compiled, Request, Target};
use crate::arena::{Context, ErrorCode, Failed, Result};
use crate::back::machine::Function;
use crate::back::regalloc::File;
use crate::ir::Capabilities;
use crate::passes::{self, Shader};

/// Sees the IR after each pass, and the machine form after each step. `()` sees nothing and costs nothing.
pub trait Observer: passes::Observer {
    fn after_step(&mut self, _name: &'static str, _function: &Function) {}

    fn after_allocation(&mut self, function: &Function, _files: &[File]) {
        self.after_step("allocation", function);
    }

    /// Only if there is to be a source map.
    fn after_encoding(&mut self, _function: &Function, _placement: &source_map::Placement) {}
}

impl Observer for () {}

/// The chips that share a back end.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    None,
    Gfx10,
    Ir3,
    Nv50,
}

impl Family {
    fn of(target: Target) -> Self {
        match target {
            Target::None => Self::None,
            Target::Gfx1010 | Target::Gfx1030 => Self::Gfx10,
            Target::A330 | Target::A420 | Target::A530 | Target::A618 | Target::A630 => Self::Ir3,
            Target::Nv50 | Target::Nva3 => Self::Nv50,
        }
    }

    fn missing(self, cx: &Context) -> Failed {
        match self {
            Self::None => cx.fail(ErrorCode::InvalidRequest, "the request names no target"),
            _ => cx.unsupported("this build lacks the target"),
        }
    }
}

pub fn capabilities(cx: &Context, request: &Request) -> Result<Capabilities> {
    match Family::of(request.target) {
        #[cfg(feature = "gfx10")]
        Family::Gfx10 => gfx10::capabilities(cx, request),
        #[cfg(feature = "ir3")]
        Family::Ir3 => Ok(ir3::capabilities(request)),
        #[cfg(feature = "nv50")]
        Family::Nv50 => Ok(nv50::capabilities(request)),
        other => Err(other.missing(cx)),
    }
}

pub fn hardware(cx: &Context, target: Target) -> Result<Hardware> {
    match Family::of(target) {
        #[cfg(feature = "gfx10")]
        Family::Gfx10 => Ok(gfx10::HARDWARE),
        #[cfg(feature = "ir3")]
        Family::Ir3 => Ok(ir3::hardware(target)),
        #[cfg(feature = "nv50")]
        Family::Nv50 => Ok(nv50::hardware(target)),
        other => Err(other.missing(cx)),
    }
}

/// What a target does to the IR before the passes.
#[cfg_attr(not(all(feature = "ir3", feature = "nv50")), allow(unused_variables))]
pub fn lower(shader: &mut Shader, request: &Request, observer: &mut impl Observer) -> Result {
    #[cfg(feature = "gfx10")]
    if Family::of(request.target) == Family::Gfx10 {
        return gfx10::lower(shader, observer);
    }
    #[cfg(feature = "ir3")]
    if Family::of(request.target) == Family::Ir3 {
        ir3::limit_capabilities(shader, request);
    }
    #[cfg(feature = "nv50")]
    if Family::of(request.target) == Family::Nv50 {
        return nv50::lower(shader, request, observer);
    }
    Ok(())
}

/// Turns an optimised shader into code and launch state.
pub fn generate(
    shader: &mut Shader,
    request: &Request,
    output: &mut [u8],
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> Result {
    match Family::of(request.target) {
        #[cfg(feature = "gfx10")]
        Family::Gfx10 => gfx10::generate(shader, request, output, result, observer),
        #[cfg(feature = "ir3")]
        Family::Ir3 => ir3::generate(shader, request, output, result, observer),
        #[cfg(feature = "nv50")]
        Family::Nv50 => nv50::generate(shader, request, output, result, observer),
        other => Err(other.missing(shader.cx)),
    }
}
