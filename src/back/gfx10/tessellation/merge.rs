//! Joins the vertex shader to the control shader, and sizes their group.
//!
//! A wave starts with the lanes of whichever stage has more vertices a patch, and the other stage runs under a condition.
//! A vertex reaches its control invocations through LDS. If both stages have the same lanes, an invocation takes its own
//! vertex from registers.

use super::super::chip::Chip;
use super::layout::{Place, clamp_vertex};
use super::usage::{self, SLOTS, is_own, is_system};
use super::{Plan, control_sgpr, control_vgpr, patch_in_group, sgpr, vgpr};
use crate::api::{Request, slot};
use crate::arena::{Result, Vec};
use crate::back::resources::touched_by;
use crate::front::Language;
use crate::ir::{Builder, Fence, ImageForm, Inst, Op, Program, ResourceDecl, SystemValue, Traits, Value};
use crate::passes::{self, Rebuild, Shader, rebuild};

const MAX_PATCHES: u32 = 64;
const MAX_GROUP_LANES: u32 = 256;
/// A group's part of the off-chip ring.
const RING_BLOCK_BYTES: u32 = 32 << 10;
/// Half of what a group may have, so that two are resident together.
const PREFERRED_LDS_BYTES: u32 = 32 << 10;
/// TGSI numbers each stage's resources from zero, so a merged vertex shader's need a set of their own.
const TGSI_VERTEX_SET: u32 = 1;

/// Lays out the inputs, and takes as many patches a group as the lanes and both memories allow.
#[inline(never)]
pub fn size_group(shader: &mut Shader, plan: &mut Plan, chip: &Chip, granted_bytes: u32) -> Result {
    let Plan { input_vertices, output_vertices, .. } = *plan;
    usage::of_inputs(shader, input_vertices == output_vertices, &mut plan.usage)?;
    plan.shared_inputs.pack(|slot| plan.usage[slot].shared != 0);
    let lds_bytes = plan.shared_outputs.bytes(output_vertices) + plan.shared_inputs.bytes(input_vertices);
    let lanes = input_vertices.max(output_vertices);
    // Patches that synchronize must not straddle waves. Then they need no `s_barrier`, which patches that take
    // different branches could not all reach.
    let must_fit_wave = plan.synchronizes && !output_vertices.is_power_of_two();
    let demands = [
        (MAX_GROUP_LANES, lanes),
        (RING_BLOCK_BYTES, plan.ring.bytes(output_vertices)),
        (if granted_bytes == 0 { PREFERRED_LDS_BYTES } else { granted_bytes.min(PREFERRED_LDS_BYTES) }, lds_bytes),
        (chip.wave_size, if must_fit_wave { output_vertices } else { 0 }),
    ];
    let fitting = demands.iter().filter_map(|&(room, each)| room.checked_div(each));
    plan.patches = fitting.fold(MAX_PATCHES, u32::min).max(1);
    shader.interface.workgroup_size = [plan.patches * lanes, 1, 1];
    shader.interface.shared_bytes = plan.patches * lds_bytes;
    Ok(())
}

/// Puts the vertex shader's instructions before the control shader's, and returns where those now start.
#[inline(never)]
pub fn prepend<'a>(control: &mut Shader<'a>, vertex: &mut Shader<'a>, request: &Request) -> Result<Value> {
    let is_tgsi = request.previous.is_some_and(|source| Language::of(source.bytes) == Language::Tgsi);
    adopt_declarations(control, vertex, is_tgsi)?;
    let boundary = vertex.program.insts.next_key();
    append(&mut vertex.program, &control.program);
    core::mem::swap(&mut control.program, &mut vertex.program);
    control.interface.input_names = vertex.interface.input_names;
    vertex.release_program();
    passes::count_uses(control)?;
    Ok(boundary)
}

/// Declares the vertex shader's resources and variables in the control shader, and renumbers its instructions to match.
#[inline(never)]
fn adopt_declarations<'a>(control: &mut Shader<'a>, vertex: &mut Shader<'a>, is_tgsi: bool) -> Result {
    let (cx, first_variable) = (control.cx, control.interface.variables.len() as u16);
    let mut b = Builder::new(cx, &control.capabilities, &mut control.interface, 0)?;
    cx.spend(vertex.interface.variables.len() + vertex.program.insts.len())?;
    for &variable in vertex.interface.variables.iter() {
        b.variable(variable);
    }
    let mut resources = Vec::new(cx);
    for declared in vertex.interface.resources.iter() {
        let set = if is_tgsi { TGSI_VERTEX_SET } else { declared.set };
        resources.push(b.declare_resource(&ResourceDecl { set, ..*declared }));
    }
    for inst in vertex.program.insts.iter_mut() {
        let [resource, sampler] = touched_by(inst);
        if resource.is_some() {
            inst.object = resources[resource.0.into()].0;
        } else if matches!(inst.op, Op::LoadVariable | Op::StoreVariable) {
            inst.object = inst.object.wrapping_add(first_variable);
        }
        if sampler.is_some() {
            inst.imm = ImageForm { sampler: resources[sampler.0.into()], ..ImageForm::unpack(inst.imm) }.pack();
        }
    }
    cx.check()
}

fn append(program: &mut Program, more: &Program) {
    let (first_value, first_in_pool) = (program.insts.len(), program.pool.len());
    let moved = |value: Value| if value.is_some() { Value(value.0 + first_value) } else { value };
    for &value in more.pool.iter() {
        program.pool.push(moved(value));
    }
    for mut inst in more.insts.iter().copied() {
        if inst.op.is(Traits::LIST) {
            inst.args[0].0 += first_in_pool;
        } else {
            inst.args = inst.args.map(moved);
        }
        inst.imm += if inst.op.is(Traits::MARKER) { first_value } else { 0 };
        program.insts.push(inst);
    }
    program.ops = program.ops.union(more.ops);
}

/// Turns the vertex shader's outputs into the control shader's inputs. The control shader starts at `boundary`; without
/// one there is no vertex shader, and each input is the attribute of its slot.
#[inline(never)]
pub fn connect(shader: &mut Shader, plan: &Plan, boundary: Option<Value>) -> Result {
    let Plan { input_vertices, output_vertices, .. } = *plan;
    rebuild(shader, |r| {
        let mut vertex = Vec::filled(r.b.cx, slot::COUNT * 4, Value::NONE);
        begin_stage(&mut r.b, input_vertices < output_vertices, 0);
        let mut next = r.next()?;
        while let Some(at) = next.filter(|&at| boundary.is_some_and(|boundary| at < boundary)) {
            match r.old[at] {
                Inst { op: Op::Output, imm, args: [value, ..], .. } => vertex[imm] = r.value(value),
                _ => r.copy(at),
            }
            next = r.next()?;
        }
        pass_vertex(&mut r.b, plan, boundary.is_none(), &mut vertex);
        end_stage(&mut r.b, input_vertices < output_vertices);

        let crosses_waves = input_vertices != output_vertices || !input_vertices.is_power_of_two();
        if crosses_waves && plan.shared_inputs.vertex_bytes != 0 {
            r.b.emit(Inst::new(Op::Barrier, []).with_imm((Fence::EXECUTION | Fence::SHARED).bits()));
        }

        begin_stage(&mut r.b, output_vertices < input_vertices, 1);
        while let Some(at) = next {
            copy_control(r, plan, &vertex, at);
            next = r.next()?;
        }
        end_stage(&mut r.b, output_vertices < input_vertices);
        Ok(())
    })
}

/// If the stage `has_fewer_lanes` than the wave, narrows it to the count in `byte` of the hardware's counts.
fn begin_stage(b: &mut Builder, has_fewer_lanes: bool, byte: u32) {
    if has_fewer_lanes {
        let (counts, lane) = (sgpr(b, control_sgpr::LANE_COUNTS), b.system(SystemValue::LaneId, 0));
        let count = b.with_word(Op::UShr, counts, byte * 8);
        let count = b.with_word(Op::And, count, 0xff);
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
    let index = vgpr(b, control_vgpr::VERTEX_IN_GROUP);
    let own = inputs_from(b, plan, index, 1);
    for word in (0..SLOTS * 4).filter(|word| plan.usage[word / 4].loaded >> (word % 4) & 1 != 0) {
        if from_attributes {
            vertex[word] = b.emit(Inst::new(Op::Input, []).with_imm(word));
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
        Op::LoadPatchInput if plan.input_vertices == plan.output_vertices && is_own(r.old, inst) => vertex[inst.imm],
        Op::LoadPatchInput => {
            let (mut load, b) = (r.translated(at), &mut *r.b);
            let (patch, vertices) = (patch_in_group(b), b.word(plan.input_vertices));
            clamp_vertex(b, &mut load, vertices);
            inputs_from(b, plan, patch, plan.input_vertices).of(b, &plan.shared_inputs, &load).load(b)
        }
        _ if is_system(r.old, at, SystemValue::InvocationId) => {
            let (both, b) = (vgpr(&mut r.b, control_vgpr::PATCH_AND_INVOCATION), &mut *r.b);
            let (first_bit, bits) = (b.word(8), b.word(5));
            b.ternary(Op::UBitField, both, first_bit, bits)
        }
        _ => return r.copy(at),
    };
    r.define(at, value);
}
