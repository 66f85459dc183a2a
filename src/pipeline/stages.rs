//! The part of a compile that a tessellation or a geometry stage adds: a control shader is merged with the vertex shader
//! before it, and a geometry shader with the vertex or the evaluation shader. A chip that chains the two gets both
//! programs, one after the other.

use super::{Programs, translate};
use crate::api::{Compiled, Request, Source, Stage, State, state_flag, tess_mode};
use crate::arena::{self, Boxed, Context, ErrorCode};
use crate::front::Language;
use crate::passes::stages::chained::Earlier;
use crate::passes::stages::tessellation::{self, Setting};
use crate::passes::stages::{geometry, replayed};
use crate::passes::{Observer, Shader};

/// TGSI numbers each stage's resources from zero, so those of a merged earlier stage need a set of their own.
const TGSI_PREVIOUS_SET: u32 = 1;

#[inline(always)]
pub(super) fn lower(
    programs: &mut Programs,
    request: &Request,
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> arena::Result {
    match programs.current.interface.stage {
        stage if stage.is_geometry() => lower_geometry(programs, request, result, observer),
        Stage::TessControl | Stage::TessEvaluation => lower_tessellation(programs, request, result, observer),
        _ if request.previous.is_some() => Err(misfit(&programs.current)),
        _ => Ok(()),
    }
}

#[inline(never)]
fn lower_tessellation(
    programs: &mut Programs,
    request: &Request,
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> arena::Result {
    let shader = &mut programs.current;
    require_tessellator(shader)?;
    // The mask is for the link between the two tessellation stages.
    let mut previous = translate_previous(shader, request, state_flag::LINKED)?;
    tessellation::lower(shader, &mut previous, &setting(request, &request.source), result, observer)?;
    programs.start_with(previous);
    Ok(())
}

#[inline(never)]
fn lower_geometry(
    programs: &mut Programs,
    request: &Request,
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> arena::Result {
    let shader = &mut programs.current;
    let merged = shader.capabilities.merged_geometry.filter(|_| cfg!(feature = "gfx10"));
    if let Some(chip) = merged.filter(|chip| shader.capabilities.wave_size != chip.wave_size) {
        // The stage was not known when the size of a subgroup went into the code.
        start_again(shader, request, chip.wave_size)?;
        translate(shader, &request.source, &request.state, request, observer)?;
    }
    let mut previous = translate_previous(shader, request, state_flag::FRAGMENT_LINKED)?;
    if let (Some(previous), Some(source)) = (previous.as_deref_mut(), &request.previous) {
        previous.capabilities.tessellator = merged.map(|chip| chip.tessellator).or(previous.capabilities.tessellator);
        require_tessellator(previous)?;
        tessellation::lower(previous, &mut None, &setting(request, source), result, observer)?;
    }
    if let Some(chip) = merged {
        let earlier = previous.as_deref_mut().map(|previous| (previous, previous_set(request)));
        geometry::lower(shader, chip, earlier, result, observer)?;
    } else if let Some(chain) = shader.capabilities.chain() {
        replayed::lower(shader, chain, (&mut previous, previous_set(request)), result, observer)?;
    }
    programs.start_with(previous);
    Ok(())
}

fn require_tessellator(shader: &Shader) -> arena::Result {
    match shader.interface.stage {
        Stage::TessControl | Stage::TessEvaluation if shader.capabilities.tessellator.is_none() => {
            Err(shader.cx.unsupported(if cfg!(feature = "tessellation") {
                "the chip has no tessellation"
            } else {
                "tessellation, in a build without it"
            }))
        }
        _ => Ok(()),
    }
}

impl<'a> Programs<'a> {
    /// On a chip that chains programs, `earlier` is compiled first.
    fn start_with(&mut self, earlier: Earlier<'a>) {
        if let Some(mut earlier) = earlier.filter(|_| self.current.capabilities.chain().is_some()) {
            core::mem::swap(&mut self.current, &mut *earlier);
            self.later = Some(earlier);
        }
    }
}

#[inline(never)]
fn start_again(shader: &mut Shader, request: &Request, wave_size: u32) -> arena::Result {
    core::mem::swap(shader, &mut *empty_shader(shader.cx, request)?);
    shader.capabilities.wave_size = wave_size;
    Ok(())
}

#[inline(never)]
fn empty_shader<'a>(cx: &'a Context<'a>, request: &Request) -> arena::Result<Boxed<'a, Shader<'a>>> {
    let capabilities = crate::back::capabilities(cx, request)?.within(&request.grants);
    Boxed::new(cx, || Shader::new(cx, capabilities))
}

fn is_tgsi(source: &Source) -> bool {
    Language::of(source.bytes) == Language::Tgsi
}

fn previous_set(request: &Request) -> Option<u32> {
    request.previous.as_ref().is_some_and(is_tgsi).then_some(TGSI_PREVIOUS_SET)
}

/// For the tessellation stage in `source`.
fn setting<'r>(request: &'r Request, source: &Source) -> Setting<'r> {
    Setting {
        state: &request.state,
        granted_shared_bytes: request.grants.shared_bytes,
        implied_modes: if is_tgsi(source) { tess_mode::LOWER_LEFT_ORIGIN } else { 0 },
        vertex_set: previous_set(request),
    }
}

/// The stage that `later` is merged with, if the request has one. It sees neither the clip planes nor `later_flags`.
#[inline(always)]
fn translate_previous<'a>(
    later: &Shader<'a>,
    request: &Request,
    later_flags: u32,
) -> arena::Result<Option<Boxed<'a, Shader<'a>>>> {
    let (cx, Some(source)) = (later.cx, &request.previous) else { return Ok(None) };
    let state =
        Boxed::new(cx, || State { flags: request.state.flags & !later_flags, clip_planes: 0, ..request.state })?;
    let mut earlier = empty_shader(cx, request)?;
    earlier.capabilities.wave_size = later.capabilities.wave_size;
    translate(&mut earlier, source, &state, request, &mut ())?;
    if earlier.program.origins.is_kept() {
        earlier.program.origins.values_mut().for_each(|origin| origin.in_previous = 1);
    }
    match (earlier.interface.stage, later.interface.stage) {
        (Stage::Vertex, Stage::TessControl) | (Stage::Vertex | Stage::TessEvaluation, Stage::Geometry) => {
            Ok(Some(earlier))
        }
        _ => Err(misfit(later)),
    }
}

#[cold]
fn misfit(shader: &Shader) -> arena::Failed {
    let cause = "a previous stage must be a vertex shader before a control shader, or a vertex or an evaluation shader \
                 before a geometry shader";
    shader.cx.fail(ErrorCode::InvalidRequest, cause)
}
