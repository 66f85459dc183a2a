//! Finds the slots and the tessellation modes that neighbouring stages share. Either stage comes to the same mask.

use anyhow::{Result, ensure};
use kshade::api::{MAX_PATCH_VERTICES, Stage, State, slot, state_flag};
use kshade::internals::ir::{Op, Tessellation};
use kshade::internals::sim::check::{self, Options};
use kshade::{Request, Target};

use crate::request::{Job, stage_name};

/// A stage, and a bit for each slot that its live code reads or writes.
pub struct Slots {
    pub stage: Stage,
    read: u128,
    written: u128,
    tessellation: Tessellation,
}

/// Of a job that is not linked yet.
pub fn slots(job: &Job) -> Result<Slots> {
    // Any size will do to learn the slots of a control shader that declares none.
    let request = Request { state: State { output_vertices: MAX_PATCH_VERTICES, ..job.state }, ..job.request() };
    let found = check::with_ir(&request, true, Options::default().capabilities, &mut (), |shader, ()| {
        let (stage, tessellation) = (shader.interface.stage, shader.interface.tessellation);
        let mut slots = Slots { stage, read: 0, written: 0, tessellation };
        for (_, inst) in shader.live() {
            let (mask, is_indexed) = match inst.op {
                Op::Input | Op::Interpolate => (&mut slots.read, false),
                Op::Output => (&mut slots.written, false),
                Op::LoadPatchInput => (&mut slots.read, inst.args[0].is_some()),
                Op::StorePatchOutput => (&mut slots.written, inst.args[0].is_some()),
                _ => continue,
            };
            let (first, count) = (inst.io().slot, if is_indexed { inst.slot_count().max(1) } else { 1 });
            (first..slot::COUNT).take(count as usize).for_each(|slot| *mask |= 1 << slot);
        }
        Ok(slots)
    });
    found.map_err(|error| job.file.blame(error))
}

/// Whether the stage before it is part of its request.
pub fn takes_previous(target: Target, stage: Stage) -> bool {
    stage == Stage::TessControl || stage == Stage::Geometry && target.merges_geometry()
}

/// Adds to a geometry shader's `state` what the evaluation shader that is merged with it knows of the control shader.
pub fn inherit(state: &mut State, evaluation: &State) {
    let State { varyings, patch_varyings, tess_modes, patch_vertices, .. } = *evaluation;
    let flags = state.flags | evaluation.flags & state_flag::LINKED;
    *state = State { varyings, patch_varyings, tess_modes, patch_vertices, flags, ..*state };
}

/// Adds to `state` what the stage `own` must know of its neighbours.
pub fn link(state: &mut State, previous: Option<&Slots>, own: &Slots, next: Option<&Slots>) -> Result<()> {
    if let Some(previous) = previous {
        let shared = shared_slots(previous, own)?;
        if matches!(own.stage, Stage::TessEvaluation | Stage::Fragment) {
            set_mask(state, shared);
        }
        if own.stage == Stage::TessEvaluation {
            state.tess_modes |= previous.tessellation.modes();
            state.patch_vertices = match own.tessellation.output_vertices {
                0 => previous.tessellation.output_vertices,
                declared => declared,
            };
        }
    }
    if let Some(next) = next {
        let shared = shared_slots(own, next)?;
        if matches!(own.stage, Stage::TessEvaluation | Stage::Geometry) {
            state.fragment_varyings = shared as u64;
            state.flags |= state_flag::FRAGMENT_LINKED;
        } else {
            set_mask(state, shared);
            (state.tess_modes, state.output_vertices) = (next.tessellation.modes(), next.tessellation.output_vertices);
        }
    }
    Ok(())
}

fn shared_slots(earlier: &Slots, later: &Slots) -> Result<u128> {
    use Stage::*;
    let fit = matches!(
        (earlier.stage, later.stage),
        (Vertex, TessControl)
            | (TessControl, TessEvaluation)
            | (Vertex | TessEvaluation, Geometry)
            | (Vertex | TessEvaluation | Geometry, Fragment)
    );
    ensure!(fit, "a {} shader cannot follow a {} shader", stage_name(later.stage), stage_name(earlier.stage));
    if later.stage != Fragment {
        return Ok(earlier.written & later.read);
    }
    // With two-sided lighting, the rasteriser passes a back colour as the front one.
    let back_colors = (later.read >> slot::FRONT_COLOR & 3) << slot::BACK_COLOR;
    // No source writes the primitive's id, but on some chips the earlier stage has to pass it on.
    Ok((earlier.written | 1 << slot::PRIMITIVE_ID) & (later.read | back_colors))
}

fn set_mask(state: &mut State, slots: u128) {
    (state.varyings, state.patch_varyings) = (slots as u64, (slots >> slot::PATCH) as u32);
    state.flags |= state_flag::LINKED;
}
