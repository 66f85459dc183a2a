//! The part of a compile that a tessellation stage adds: a control shader is merged with the vertex shader before it.

use super::{empty_shader, translate};
use crate::api::{Compiled, Request, Source, Stage, State, state_flag, tess_mode};
use crate::arena::{self, Boxed, ErrorCode};
use crate::front::Language;
use crate::passes::stages::tessellation::{self, Setting};
use crate::passes::{Observer, Shader};

/// TGSI numbers each stage's resources from zero, so a merged vertex shader's need a set of their own.
const TGSI_VERTEX_SET: u32 = 1;

#[inline(never)]
pub(super) fn lower(
    shader: &mut Shader,
    request: &Request,
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> arena::Result {
    if request.previous.is_none() && !matches!(shader.interface.stage, Stage::TessControl | Stage::TessEvaluation) {
        return Ok(());
    }
    let is_tgsi = |source: &Source| Language::of(source.bytes) == Language::Tgsi;
    let mut previous = translate_previous(shader, request)?;
    let setting = Setting {
        state: &request.state,
        granted_shared_bytes: request.grants.shared_bytes,
        implied_modes: if is_tgsi(&request.source) { tess_mode::LOWER_LEFT_ORIGIN } else { 0 },
        vertex_set: request.previous.as_ref().is_some_and(is_tgsi).then_some(TGSI_VERTEX_SET),
    };
    tessellation::lower(shader, previous.as_deref_mut(), &setting, result, observer)
}

/// The vertex shader that a control shader is merged with, if the request has one.
#[inline]
fn translate_previous<'a>(control: &Shader<'a>, request: &Request) -> arena::Result<Option<Boxed<'a, Shader<'a>>>> {
    let (cx, Some(source)) = (control.cx, &request.previous) else { return Ok(None) };
    // The mask and the clip planes are for later stages.
    let flags = request.state.flags & !state_flag::LINKED;
    let state = Boxed::new(cx, || State { flags, clip_planes: 0, ..request.state })?;
    let mut vertex = empty_shader(cx, request)?;
    translate(&mut vertex, source, &state, request, &mut ())?;
    if (vertex.interface.stage, control.interface.stage) != (Stage::Vertex, Stage::TessControl) {
        return Err(
            cx.fail(ErrorCode::InvalidRequest, "a previous stage must be a vertex shader before a control shader")
        );
    }
    Ok(Some(vertex))
}
