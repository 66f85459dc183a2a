//! AMD GFX10 (RDNA 1 and 2), in wave64 and wave32.
//!
//! A wave has scalar registers (SGPRs) and a scalar unit for what its lanes share, and vector registers (VGPRs) for the
//! rest. The EXEC mask says which lanes are active; a boolean is such a mask too. Nothing interlocks on memory, so the
//! code counts its own outstanding loads.
//!
//! `chip` and `isa` describe the hardware, and `capabilities` tells the passes of it. `survey` finds what a shader needs,
//! `select` chooses its instructions, and `encode` turns them into words, with the waits and remedies that `hazards` asks
//! for. `state` and `link` give what a driver writes to launch it.

mod allocate;
mod capabilities;
mod chip;
#[cfg(feature = "launch")]
pub(super) mod commands;
#[cfg(feature = "launch")]
pub(super) mod descriptors;
mod encode;
mod feedback;
mod geometry;
mod hardware;
mod hazards;
pub mod isa;
mod link;
#[cfg(feature = "std")]
mod names;
pub mod scalar_operands;
mod schedule;
mod select;
pub(crate) mod state;
mod survey;
mod table_loads;
mod tessellation;
mod vertex_exports;

pub use capabilities::capabilities;
pub(super) use hardware::HARDWARE;
pub(super) use link::link;
pub use state::descriptor::*;

use super::source_map::{self, Placement};
use super::{Observer, output};
use crate::api::{Compiled, Request};
use crate::arena::{Boxed, Result, Vec};
use crate::back::machine::Function;
use crate::passes::Shader;
use allocate::Frame;
use chip::Chip;
use state::entry::Entry;
use survey::Survey;

/// What the steps of the back end learn and pass on.
struct Job<'a> {
    chip: Chip,
    survey: Boxed<'a, Survey<'a>>,
    entry: Entry<'a>,
    function: Function<'a>,
    frame: Frame,
    words: Vec<'a, u32>,
    placement: Placement<'a>,
    /// The footprint of a geometry shader's copy shader.
    copy_vgprs: u32,
}

#[inline]
pub(super) fn lower(shader: &mut Shader, observer: &mut impl Observer) -> Result {
    let captures = shader.interface.captured.is_on() && !shader.interface.stage.is_geometry();
    if captures { feedback::store_vertex(shader, observer) } else { Ok(()) }
}

#[inline(never)]
pub fn generate<'a>(
    shader: &mut Shader<'a>,
    request: &Request,
    output: &mut [u8],
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> Result {
    let (cx, mut chip) = (shader.cx, Chip::new(shader.cx, request)?);
    if shader.interface.stage.is_geometry() {
        chip.wave_size = shader.capabilities.wave_size;
        geometry::size_group(&mut shader.interface, &request.grants);
    }
    let survey = Boxed::new(cx, || Survey::new(cx))?;
    let job = &mut *Boxed::new(cx, || Job {
        chip,
        survey,
        entry: Entry::new(cx),
        function: Function::new(cx, shader.analysis.live_count() * 5 / 4),
        frame: Frame::default(),
        words: Vec::new(cx),
        placement: Placement::new(cx),
        copy_vgprs: 0,
    })?;
    job.survey.take(shader, request, result)?;
    job.entry.lay_out(shader, request, &mut job.survey, result)?;
    select::select(shader, request, job, result)?;
    shader.release_program();
    observer.after_step("selection", &job.function);

    let ceiling = allocate::vector_ceiling(shader, request, job)?;
    scalar_operands::fold(&mut job.function)?;
    super::schedule::schedule(&mut job.function, &schedule::Model { chip: &chip, ceiling })?;
    table_loads::merge(&mut job.function)?;
    observer.after_step("scheduling", &job.function);
    allocate::allocate(shader, job, ceiling, observer)?;
    result.summary.scratch_stride = state::scratch_stride(cx, job, request.grants.scratch_bytes)?;
    if job.survey.takes_derivatives {
        let reads_quad = |inst: &_| isa::modifiers(inst).contains(isa::Modifiers::READS_QUAD);
        super::quads::clear_exposed_registers(&mut job.function, isa::VECTOR_FILE, reads_quad)?;
    }
    encode::encode(job, request, result)?;
    if !shader.interface.constants.is_empty() {
        job.words.extend_from_slice(&shader.interface.constants);
        let summary = &mut result.summary;
        (summary.constants_offset, summary.constants_bytes) =
            (summary.upload_bytes, shader.interface.constants.len() * 4);
        summary.upload_bytes += summary.constants_bytes;
    }
    if shader.interface.stage.is_geometry() {
        encode::append_copy_shader(shader, request, job, result)?;
    }
    state::describe(shader, request, job, result)?;
    source_map::append(&job.function, &job.placement, &mut job.words, &mut result.summary, observer);
    output::write(cx, &job.words, output, &mut result.summary)
}
