//! Joins the vertex shader to the control shader, and sizes their group.
//!
//! A wave starts with the lanes of whichever stage has more vertices a patch, and the other stage runs under a condition.
//! A vertex reaches its control invocations through shared memory. If both stages have the same lanes, an invocation takes its own
//! vertex from registers.

use super::Plan;
use super::layout::{Place, clamp_vertex};
use super::usage::{self, SLOTS, is_own, is_system};
use crate::api::slot;
use crate::arena::{Result, Vec};
use crate::ir::{
    Builder, Fence, ImageForm, Inst, IoAddress, Op, Payload, Preloaded, ResourceDecl, SystemValue, Value, VariableId,
};
use crate::passes::rebuild::{Rebuild, rebuild};
use crate::passes::{self, Shader};

/// Lays out the inputs, and takes as many patches a group as the lanes and both memories allow.
#[inline(never)]
pub fn size_group(shader: &mut Shader, plan: &mut Plan, granted_bytes: u32) -> Result {
    let Plan { chip, input_vertices, output_vertices, .. } = *plan;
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

/// Puts the vertex shader's instructions before the control shader's, and returns where those now start.
#[inline(never)]
pub fn prepend<'a>(control: &mut Shader<'a>, vertex: &mut Shader<'a>, vertex_set: Option<u32>) -> Result<Value> {
    adopt_declarations(control, vertex, vertex_set)?;
    let boundary = vertex.program.insts.next_key();
    vertex.program.append(&control.program);
    core::mem::swap(&mut control.program, &mut vertex.program);
    control.interface.input_names = vertex.interface.input_names;
    control.interface.has_invariants |= vertex.interface.has_invariants;
    vertex.release_program();
    passes::count_uses(control)?;
    Ok(boundary)
}

/// Declares the vertex shader's resources and variables in the control shader, and renumbers its instructions to match.
#[inline(never)]
fn adopt_declarations<'a>(control: &mut Shader<'a>, vertex: &mut Shader<'a>, vertex_set: Option<u32>) -> Result {
    let (cx, first_variable) = (control.cx, control.interface.variables.len() as u16);
    let mut b = Builder::new(cx, &control.capabilities, &mut control.interface, 0)?;
    cx.spend(vertex.interface.variables.len() + vertex.program.insts.len())?;
    for &variable in vertex.interface.variables.iter() {
        b.variable(variable);
    }
    let mut resources = Vec::new(cx);
    for declared in vertex.interface.resources.iter() {
        let set = vertex_set.unwrap_or(declared.set);
        resources.push(b.declare_resource(&ResourceDecl { set, ..*declared }));
    }
    for inst in vertex.program.insts.iter_mut() {
        let [resource, sampler] = inst.resources();
        if resource.is_some() {
            *inst = inst.with_resource(resources[resource.0.into()]);
        } else if inst.op.payload() == Payload::Variable {
            *inst = inst.with_variable(VariableId(inst.variable().0.wrapping_add(first_variable)));
        }
        if sampler.is_some() {
            *inst = inst.with_image_form(ImageForm { sampler: resources[sampler.0.into()], ..inst.image_form() });
        }
    }
    cx.check()
}

/// Turns the vertex shader's outputs into the control shader's inputs. The control shader starts at `boundary`; without
/// one there is no vertex shader, and each input is the attribute of its slot.
#[inline(never)]
pub fn connect(shader: &mut Shader, plan: &Plan, boundary: Option<Value>) -> Result {
    let Plan { input_vertices, output_vertices, .. } = *plan;
    rebuild(shader, |r| {
        let mut vertex = Vec::filled(r.b.cx, slot::COUNT * 4, Value::NONE);
        begin_stage(&mut r.b, input_vertices < output_vertices, &plan.chip.vertex_lanes);
        let mut next = r.next()?;
        while let Some(at) = next.filter(|&at| boundary.is_some_and(|boundary| at < boundary)) {
            match r.old[at] {
                output if output.op == Op::Output => vertex[output.io().pack()] = r.value(output.exported()),
                _ => r.copy(at),
            }
            next = r.next()?;
        }
        pass_vertex(&mut r.b, plan, boundary.is_none(), &mut vertex);
        end_stage(&mut r.b, input_vertices < output_vertices);

        let crosses_waves = input_vertices != output_vertices || !input_vertices.is_power_of_two();
        if crosses_waves && plan.shared_inputs.vertex_bytes != 0 {
            r.b.emit(Inst::barrier(Fence::EXECUTION | Fence::SHARED));
        }

        begin_stage(&mut r.b, output_vertices < input_vertices, &plan.chip.control_lanes);
        while let Some(at) = next {
            copy_control(r, plan, &vertex, at);
            next = r.next()?;
        }
        end_stage(&mut r.b, output_vertices < input_vertices);
        Ok(())
    })
}

/// If the stage `has_fewer_lanes` than the wave, narrows it to so many `lanes`.
fn begin_stage(b: &mut Builder, has_fewer_lanes: bool, lanes: &Preloaded) {
    if has_fewer_lanes {
        let (count, lane) = (lanes.read(b), b.system(SystemValue::LaneId, 0));
        let takes_part = b.binary(Op::ULt, lane, count);
        b.begin_if(takes_part);
    }
}

fn end_stage(b: &mut Builder, has_fewer_lanes: bool) {
    if has_fewer_lanes {
        b.end_if();
    }
}

/// The input vertices from number `index * stride` of the group on.
fn inputs_from(b: &mut Builder, plan: &Plan, index: Value, stride: u32) -> Place {
    let address = b.with_word(Op::IMul, index, stride * plan.shared_inputs.vertex_bytes);
    Place::shared(address).plus(plan.patches * plan.shared_outputs.bytes(plan.output_vertices))
}

/// Gives a value to each word that is read, and stores those that other lanes read.
#[inline(never)]
fn pass_vertex(b: &mut Builder, plan: &Plan, from_attributes: bool, vertex: &mut Vec<Value>) {
    let index = plan.chip.vertex_in_group.read(b);
    let own = inputs_from(b, plan, index, 1);
    for word in (0..SLOTS * 4).filter(|word| plan.usage[word / 4].loaded >> (word % 4) & 1 != 0) {
        if from_attributes {
            vertex[word] = b.emit(Inst::new(Op::Input, []).with_io(IoAddress::unpack(word)));
        } else if vertex[word].is_none() {
            vertex[word] = b.word(0);
        }
        if plan.usage[word / 4].shared >> (word % 4) & 1 != 0 {
            own.plus(plan.shared_inputs.offset(word)).store(b, vertex[word]);
        }
    }
}

#[inline(never)]
fn copy_control(r: &mut Rebuild, plan: &Plan, vertex: &Vec<Value>, at: Value) {
    let inst = &r.old[at];
    let value = match inst.op {
        Op::LoadPatchInput if plan.input_vertices == plan.output_vertices && is_own(r.old, inst) => {
            vertex[inst.io().pack()]
        }
        Op::LoadPatchInput => {
            let (mut load, b) = (r.translated(at), &mut *r.b);
            let (patch, vertices) = (plan.chip.control_patch.read(b), b.word(plan.input_vertices));
            clamp_vertex(b, &mut load, vertices);
            inputs_from(b, plan, patch, plan.input_vertices).of(b, &plan.shared_inputs, &load).load(b)
        }
        _ if is_system(r.old, at, SystemValue::InvocationId) => plan.chip.invocation.read(&mut r.b),
        _ => return r.copy(at),
    };
    r.define(at, value);
}
