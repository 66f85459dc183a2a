//! The geometry stage is a program of its own, with a primitive in each lane. The vertex shader's result map fills `p[]`,
//! the shader writes a vertex to `o[]` and emits it, and a second result map picks the rasteriser's inputs from that.
//!
//! The hardware runs it once a primitive, so all invocations share the room for what one run may emit.

use super::methods::graphics::*;
use super::survey::Survey;
use crate::api::{Request, Summary};
use crate::arena::Result;
use crate::back::Observer;
use crate::passes::Shader;
use crate::passes::stages::standalone;

/// The words of all the vertices that one primitive becomes. It is the limit that Mesa states.
const MAX_EMITTED_WORDS: u32 = 1024;

#[inline(never)]
pub fn lower(shader: &mut Shader, request: &Request, observer: &mut impl Observer) -> Result {
    let cause = "this chip links a geometry shader to its vertex shader, and takes none as `previous`";
    shader.cx.require(request.previous.is_none(), cause)?;
    standalone::lower(shader, observer)
}

/// The stage's own methods, with their values.
pub fn describe(shader: &Shader, survey: &Survey, summary: &mut Summary) -> Result<[(u32, u32); 4]> {
    let geometry = &shader.interface.geometry;
    geometry.report(summary);
    let (words, vertices) = (survey.outputs.len().max(1), summary.emitted_vertices * summary.invocations);
    if words * vertices > MAX_EMITTED_WORDS {
        let cause = "a geometry shader emits too many components in all of its invocations";
        return Err(shader.cx.over_limit(cause, MAX_EMITTED_WORDS));
    }
    Ok([
        (GP_REG_ALLOC_RESULT, words),
        (GP_VERTEX_OUTPUT_COUNT, vertices),
        (GP_OUTPUT_PRIMITIVE_TYPE, geometry.output_corners.into()),
        (VP_GP_BUILTIN_ATTR_EN, PRIMITIVE_ID.of(survey.reads_primitive_id)),
    ])
}
