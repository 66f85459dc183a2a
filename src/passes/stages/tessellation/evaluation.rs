//! An evaluation shader's inputs: its patch comes from the off-chip ring, and two of its coordinates from registers.

use super::Plan;
use crate::api::{Compiled, ResourceKind, SupplyKind, tess_mode};
use crate::arena::{ErrorCode, Result};
use crate::ir::{Builder, Inst, Op, SystemValue, Value};
use crate::passes::Shader;
use crate::passes::rebuild::rebuild;
use crate::passes::stages::layout::clamp_vertex;
use crate::passes::stages::usage::{self, SLOTS, all_components, is_system};

#[inline(never)]
pub fn lower(shader: &mut Shader, plan: &mut Plan, result: &mut Compiled) -> Result {
    if plan.modes & tess_mode::DOMAINS == 0 {
        let cause = "neither the evaluation shader nor state.tess_modes names a domain";
        return Err(shader.cx.fail(ErrorCode::InvalidRequest, cause));
    }
    usage::of_inputs(shader, false, &mut plan.usage)?;
    for slot in (0..SLOTS).filter(|&slot| plan.usage[slot].loaded != 0) {
        let components = plan.usage[slot].loaded & all_components(slot);
        let input = plan.ring_varying(slot, components, &shader.interface.input_names);
        result.inputs.push(shader.cx, "too many inputs", input)?;
    }
    rebuild(shader, |r| {
        while let Some(at) = r.next()? {
            let inst = r.old[at];
            let value = match inst.op {
                Op::LoadPatchInput => {
                    let load = r.translated(at);
                    load_input(&mut r.b, plan, load)
                }
                _ if is_system(r.old, at, SystemValue::PatchVertices) => vertices(&mut r.b, plan),
                _ if is_system(r.old, at, SystemValue::TessCoord) => coordinate(&mut r.b, plan, inst.system_value().1),
                _ => {
                    r.copy(at);
                    continue;
                }
            };
            r.define(at, value);
        }
        Ok(())
    })
}

fn vertices(b: &mut Builder, plan: &Plan) -> Value {
    if plan.input_vertices == 0 { b.supplied(SupplyKind::PatchVertices, 0) } else { b.word(plan.input_vertices) }
}

/// The front end has already replaced the slots that the ring lacks with zero.
fn load_input(b: &mut Builder, plan: &Plan, mut load: Inst) -> Value {
    let vertices = vertices(b, plan);
    clamp_vertex(b, &mut load, vertices);
    let bytes = b.with_word(Op::IMul, vertices, plan.ring.vertex_bytes);
    let bytes = b.with_word(Op::IAdd, bytes, plan.ring.patch_bytes);
    let patch = plan.chip.evaluation_patch.read(b);
    let (ring, before) =
        (plan.ring_start(b, ResourceKind::OffchipRing, |it| &it.evaluation_ring_offset), b.imul(patch, bytes));
    ring.indexed(b, before, 1).of(b, &plan.ring, &load).load(b)
}

fn coordinate(b: &mut Builder, plan: &Plan, axis: u32) -> Value {
    if let Some(given) = plan.chip.coordinates.get(axis as usize) {
        return given.read(b);
    } else if plan.modes & tess_mode::TRIANGLES == 0 {
        return b.float(0.0);
    }
    // Exact, so that patches agree along the edge that they share.
    let was_exact = core::mem::replace(&mut b.exact, true);
    let ([u, v], one) = (plan.chip.coordinates.each_ref().map(|given| given.read(b)), b.float(1.0));
    let sum = b.fadd(u, v);
    let w = b.fsub(one, sum);
    b.exact = was_exact;
    w
}
