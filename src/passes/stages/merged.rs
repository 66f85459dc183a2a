//! Two stages as one program. The earlier one runs first, each lane for a vertex, and leaves its outputs to the later.

use crate::api::slot;
use crate::arena::{Result, Vec};
use crate::ir::{
    Builder, FloatModes, ImageForm, Inst, IoAddress, Op, Payload, Preloaded, ResourceDecl, SystemValue, Value,
    VariableId,
};
use crate::passes::rebuild::Rebuild;
use crate::passes::{self, Shader};

/// Puts the earlier stage's instructions before the later stage's, and returns where those now start.
#[inline(never)]
pub fn prepend<'a>(later: &mut Shader<'a>, earlier: &mut Shader<'a>, earlier_set: Option<u32>) -> Result<Value> {
    // One mode holds for the whole program. A stage that must flush denormals does so itself.
    if !FloatModes::KEEPS_DENORMALS.contains(later.interface.float_modes ^ earlier.interface.float_modes) {
        return Err(later.cx.unsupported("two stages that run as one program, and round differently"));
    }
    later.interface.float_modes |= earlier.interface.float_modes;
    adopt_declarations(later, earlier, earlier_set)?;
    let boundary = earlier.program.insts.next_key();
    earlier.program.append(&later.program);
    core::mem::swap(&mut later.program, &mut earlier.program);
    later.interface.input_names = earlier.interface.input_names;
    later.interface.has_invariants |= earlier.interface.has_invariants;
    earlier.release_program();
    passes::count_uses(later)?;
    Ok(boundary)
}

/// Declares the earlier stage's resources and variables in the later stage, and renumbers its instructions to match.
#[inline(never)]
fn adopt_declarations<'a>(later: &mut Shader<'a>, earlier: &mut Shader<'a>, earlier_set: Option<u32>) -> Result {
    let (cx, first_variable) = (later.cx, later.interface.variables.len() as u16);
    let mut b = Builder::new(cx, &later.capabilities, &mut later.interface, 0)?;
    cx.spend(earlier.interface.variables.len() + earlier.program.insts.len())?;
    for &variable in earlier.interface.variables.iter() {
        b.variable(variable);
    }
    let mut resources = Vec::new(cx);
    for declared in earlier.interface.resources.iter() {
        let set = earlier_set.unwrap_or(declared.set);
        resources.push(b.declare_resource(&ResourceDecl { set, ..*declared }));
    }
    for inst in earlier.program.insts.iter_mut() {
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

/// If the stage `has_fewer_lanes` than the wave, narrows it to so many `lanes`.
pub fn begin_stage(b: &mut Builder, has_fewer_lanes: bool, lanes: &Preloaded) {
    if has_fewer_lanes {
        let (count, lane) = (lanes.read(b), b.system(SystemValue::LaneId, 0));
        let takes_part = b.binary(Op::ULt, lane, count);
        b.begin_if(takes_part);
    }
}

pub fn end_stage(b: &mut Builder, has_fewer_lanes: bool) {
    if has_fewer_lanes {
        b.end_if();
    }
}

/// The outputs of the earlier stage, for the lane's vertex.
pub struct Vertex<'a> {
    words: Vec<'a, Value>,
    /// There is no earlier stage, and each word is the attribute of its slot.
    is_fetched: bool,
}

impl<'a> Vertex<'a> {
    /// Copies the earlier stage, which ends at `boundary` if there is one. Also gives the later stage's first instruction.
    pub fn compute(r: &mut Rebuild<'a, '_>, boundary: Option<Value>) -> Result<(Self, Option<Value>)> {
        let (mut words, mut next) = (Vec::filled(r.b.cx, slot::COUNT * 4, Value::NONE), r.next()?);
        while let Some(at) = next.filter(|&at| boundary.is_some_and(|boundary| at < boundary)) {
            match r.old[at] {
                output if output.op == Op::Output => words[output.io().pack()] = r.value(output.exported()),
                _ => r.copy(at),
            }
            next = r.next()?;
        }
        Ok((Self { words, is_fetched: boundary.is_none() }, next))
    }

    /// By its packed address. What the stage does not write is zero.
    pub fn word(&mut self, b: &mut Builder, word: u32) -> Value {
        if self.words[word].is_none() {
            let attribute = Inst::new(Op::Input, []).with_io(IoAddress::unpack(word));
            self.words[word] = if self.is_fetched { b.emit(attribute) } else { b.word(0) };
        }
        self.words[word]
    }
}
