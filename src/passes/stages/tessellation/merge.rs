//! Joins the vertex shader to the control shader, and sizes their group.
//!
//! A wave starts with the lanes of whichever stage has more vertices a patch, and the other stage runs under a condition.
//! A vertex reaches its control invocations through shared memory. If both stages have the same lanes, an invocation takes its own
//! vertex from registers.

use super::Plan;
use crate::arena::Result;
use crate::ir::{Builder, Fence, Inst, MergedControl, Op, SystemValue, Value};
use crate::passes::Shader;
use crate::passes::rebuild::{Rebuild, rebuild};
use crate::passes::stages::layout::{Place, clamp_vertex};
use crate::passes::stages::merged::{Vertex, begin_stage, end_stage};
use crate::passes::stages::usage::{self, SLOTS, is_own, is_system};

/// Lays out the inputs, and takes as many patches a group as the lanes and both memories allow.
#[inline(never)]
pub fn size_group(shader: &mut Shader, plan: &mut Plan, chip: &MergedControl, granted_bytes: u32) -> Result {
    let Plan { input_vertices, output_vertices, .. } = *plan;
    usage::of_inputs(shader, input_vertices == output_vertices, &mut plan.usage)?;
    plan.shared_inputs.pack(|slot| plan.usage[slot].shared != 0);
    let shared_bytes = plan.shared_outputs.bytes(output_vertices) + plan.shared_inputs.bytes(input_vertices);
    let lanes = input_vertices.max(output_vertices);
    // Patches that synchronize must not straddle waves. Then they need no barrier, which patches that take
    // different branches could not all reach.
    let must_fit_wave = plan.synchronizes && !output_vertices.is_power_of_two();
    let preferred = chip.preferred_shared_bytes;
    let demands = [
        (chip.max_group_lanes, lanes),
        (chip.ring_group_bytes, plan.ring.bytes(output_vertices)),
        (if granted_bytes == 0 { preferred } else { granted_bytes.min(preferred) }, shared_bytes),
        (shader.capabilities.wave_size, if must_fit_wave { output_vertices } else { 0 }),
    ];
    let fitting = demands.iter().filter_map(|&(room, each)| room.checked_div(each));
    plan.patches = fitting.fold(chip.max_patches, u32::min).max(1);
    shader.interface.workgroup_size = [plan.patches * lanes, 1, 1];
    shader.interface.shared_bytes = plan.patches * shared_bytes;
    Ok(())
}

/// Turns the vertex shader's outputs into the control shader's inputs. The control shader starts at `boundary`; without
/// one there is no vertex shader, and each input is the attribute of its slot.
#[inline(never)]
pub fn connect(shader: &mut Shader, plan: &Plan, chip: &MergedControl, boundary: Option<Value>) -> Result {
    let Plan { input_vertices, output_vertices, .. } = *plan;
    rebuild(shader, |r| {
        begin_stage(&mut r.b, input_vertices < output_vertices, &chip.vertex_lanes);
        let (mut vertex, mut next) = Vertex::compute(r, boundary)?;
        pass_vertex(&mut r.b, plan, chip, &mut vertex);
        end_stage(&mut r.b, input_vertices < output_vertices);

        let crosses_waves = input_vertices != output_vertices || !input_vertices.is_power_of_two();
        if crosses_waves && plan.shared_inputs.vertex_bytes != 0 {
            r.b.emit(Inst::barrier(Fence::EXECUTION | Fence::SHARED));
        }

        begin_stage(&mut r.b, output_vertices < input_vertices, &chip.control_lanes);
        while let Some(at) = next {
            copy_control(r, plan, chip, &mut vertex, at);
            next = r.next()?;
        }
        end_stage(&mut r.b, output_vertices < input_vertices);
        Ok(())
    })
}

/// The input vertices from number `index * stride` of the group on.
fn inputs_from(b: &mut Builder, plan: &Plan, index: Value, stride: u32) -> Place {
    let address = b.with_word(Op::IMul, index, stride * plan.shared_inputs.vertex_bytes);
    Place::shared(address).plus(plan.patches * plan.shared_outputs.bytes(plan.output_vertices))
}

/// Gives a value to each word that is read, and stores those that other lanes read.
#[inline(never)]
fn pass_vertex(b: &mut Builder, plan: &Plan, chip: &MergedControl, vertex: &mut Vertex) {
    let index = chip.vertex_in_group.read(b);
    let own = inputs_from(b, plan, index, 1);
    for word in (0..SLOTS * 4).filter(|word| plan.usage[word / 4].loaded >> (word % 4) & 1 != 0) {
        let value = vertex.word(b, word);
        if plan.usage[word / 4].shared >> (word % 4) & 1 != 0 {
            own.plus(plan.shared_inputs.offset(word)).store(b, value);
        }
    }
}

#[inline(never)]
fn copy_control(r: &mut Rebuild, plan: &Plan, chip: &MergedControl, vertex: &mut Vertex, at: Value) {
    let inst = &r.old[at];
    let value = match inst.op {
        Op::LoadPatchInput if plan.input_vertices == plan.output_vertices && is_own(r.old, inst) => {
            vertex.word(&mut r.b, inst.io().pack())
        }
        Op::LoadPatchInput => {
            let (mut load, b) = (r.translated(at), &mut *r.b);
            let (patch, vertices) = (plan.chip.control_patch.read(b), b.word(plan.input_vertices));
            clamp_vertex(b, &mut load, vertices);
            inputs_from(b, plan, patch, plan.input_vertices).of(b, &plan.shared_inputs, &load).load(b)
        }
        _ if is_system(r.old, at, SystemValue::InvocationId) => chip.invocation.read(&mut r.b),
        _ => return r.copy(at),
    };
    r.define(at, value);
}
