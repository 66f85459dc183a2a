//! The part of a compile that a tessellation or a geometry stage adds: a control shader is merged with the vertex shader
//! before it, and a geometry shader with the vertex or the evaluation shader.

use super::{empty_shader, translate};
use crate::api::{Compiled, Request, Source, Stage, State, state_flag, tess_mode};
use crate::arena::{self, Boxed, ErrorCode};
use crate::front::Language;
use crate::passes::stages::geometry;
use crate::passes::stages::tessellation::{self, Setting};
use crate::passes::{Observer, Shader};

/// TGSI numbers each stage's resources from zero, so those of a merged earlier stage need a set of their own.
const TGSI_PREVIOUS_SET: u32 = 1;

#[inline(always)]
pub(super) fn lower(
    shader: &mut Shader,
    request: &Request,
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> arena::Result {
    match shader.interface.stage {
        stage if stage.is_geometry() => lower_geometry(shader, request, result, observer),
        Stage::TessControl | Stage::TessEvaluation => lower_tessellation(shader, request, result, observer),
        _ if request.previous.is_some() => Err(misfit(shader)),
        _ => Ok(()),
    }
}

#[inline(never)]
fn lower_tessellation(
    shader: &mut Shader,
    request: &Request,
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> arena::Result {
    // The mask is for the link between the two tessellation stages.
    let mut previous = translate_previous(shader, request, state_flag::LINKED)?;
    tessellation::lower(shader, previous.as_deref_mut(), &setting(request, &request.source), result, observer)
}

#[inline(never)]
fn lower_geometry(
    shader: &mut Shader,
    request: &Request,
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> arena::Result {
    let Some(chip) = shader.capabilities.merged_geometry else { return Ok(()) };
    if shader.capabilities.wave_size != chip.wave_size {
        // The stage was not known when the size of a subgroup went into the code.
        start_again(shader, request, chip.wave_size)?;
        translate(shader, &request.source, &request.state, request, observer)?;
    }
    let mut previous = translate_previous(shader, request, state_flag::FRAGMENT_LINKED)?;
    if let (Some(previous), Some(source)) = (previous.as_deref_mut(), &request.previous) {
        previous.capabilities.tessellator = Some(chip.tessellator);
        tessellation::lower(previous, None, &setting(request, source), result, observer)?;
    }
    let earlier = previous.as_deref_mut().map(|previous| (previous, previous_set(request)));
    geometry::lower(shader, chip, earlier, result, observer)
}

#[inline(never)]
fn start_again(shader: &mut Shader, request: &Request, wave_size: u32) -> arena::Result {
    core::mem::swap(shader, &mut *empty_shader(shader.cx, request)?);
    shader.capabilities.wave_size = wave_size;
    Ok(())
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
