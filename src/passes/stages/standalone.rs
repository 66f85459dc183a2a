//! The geometry stage, lowered for a chip that runs it as a program of its own, once for each primitive.
//!
//! The invocations become the rounds of a loop. Each `LoadPatchInput` that is left names a fixed word of a vertex that
//! the primitive has, so the back end may pack the words that are read.

use super::copies;
use super::layout::clamp_vertex;
use super::usage::{is_system, reach};
use crate::api::slot;
use crate::arena::{BitSet, Result};
use crate::ir::{Builder, Inst, IoAddress, Op, SystemValue, Value, Variable, VariableId};
use crate::passes::counted_loop::CountedLoop;
use crate::passes::rebuild::{Rebuild, rebuild};
use crate::passes::{Observer, Shader};

/// A longer array is cleared by a loop.
const MAX_STRAIGHT_CLEARING: u32 = 16;

#[inline(never)]
pub fn lower(shader: &mut Shader, observer: &mut impl Observer) -> Result {
    copies::simplify_and_bypass(shader, observer)?;
    connect(shader)?;
    shader.is_strict = true;
    observer.after_pass("lower geometry", &shader.interface, &shader.program);
    Ok(())
}

#[inline(never)]
fn connect(shader: &mut Shader) -> Result {
    let (invocations, outlasting) = (shader.interface.geometry.invocations(), outlasting_arrays(shader)?);
    let unwritten = [slot::POSITION, slot::POINT_SIZE].map(|slot| is_unwritten(shader, slot).then_some(slot));
    rebuild(shader, |r| {
        let rounds = (invocations > 1).then(|| CountedLoop::begin(&mut r.b));
        let invocation = rounds.as_ref().map_or_else(|| r.b.word(0), |rounds| rounds.counter);
        for variable in r.b.interface.variables.keys().filter(|&it| rounds.is_some() && outlasting.contains(it)) {
            clear(&mut r.b, variable)?;
        }
        while let Some(at) = r.next()? {
            match r.old[at].op {
                Op::LoadPatchInput => load_input(r, at)?,
                Op::Output if unwritten.contains(&Some(r.old[at].io().slot)) => {}
                _ if is_system(r.old, at, SystemValue::InvocationId) => r.define(at, invocation),
                _ => r.copy(at),
            }
        }
        if let Some(rounds) = rounds {
            r.b.end_primitive(0);
            rounds.end(&mut r.b, 1, invocations);
        }
        Ok(())
    })
}

/// A block of built-ins declares outputs that the shader may never write. Unless they are captured, they need no room.
fn is_unwritten(shader: &Shader, slot: u32) -> bool {
    let mut outputs = shader.live().filter(|(_, inst)| inst.op == Op::Output && inst.io().slot == slot);
    outputs.all(|(_, output)| shader.program.constant(output.exported()) == Some(0))
        && shader.interface.captured.words.iter().all(|word| word.address.slot != slot)
}

/// Those in which one invocation could find what another has stored: all but the ones that each fills alike at its start.
fn outlasting_arrays<'a>(shader: &Shader<'a>) -> Result<BitSet<'a, VariableId>> {
    let (mut outlasting, mut loaded, mut depth) = (BitSet::new(shader.cx, 0), BitSet::new(shader.cx, 0), 0u32);
    shader.cx.spend(shader.program.insts.len())?;
    for (_, inst) in shader.live() {
        match inst.op {
            Op::If | Op::Loop => depth += 1,
            Op::EndIf | Op::EndLoop => depth = depth.saturating_sub(1),
            Op::LoadVariable => _ = loaded.insert(inst.variable()),
            Op::StoreVariable if depth != 0 || inst.address().is_some() || loaded.contains(inst.variable()) => {
                outlasting.insert(inst.variable());
            }
            _ => {}
        }
    }
    Ok(outlasting)
}

#[inline(never)]
fn clear(b: &mut Builder, variable: VariableId) -> Result {
    let Variable { ty, width, length, .. } = b.interface.variables[variable];
    let zero = b.constant(ty, 0);
    let clear_element = |b: &mut Builder, first: u32, index: Value| {
        (0..u32::from(width)).for_each(|component| b.store_variable(variable, first * 4 + component, index, zero));
    };
    if length <= MAX_STRAIGHT_CLEARING {
        (0..length).for_each(|element| clear_element(b, element, Value::NONE));
    } else {
        let elements = CountedLoop::begin(b);
        clear_element(b, 0, elements.counter);
        elements.end(b, 1, length);
    }
    b.cx.spend(4 * length.min(MAX_STRAIGHT_CLEARING))
}

/// An index into an array of inputs chooses among the words that it can reach.
#[inline(never)]
fn load_input(r: &mut Rebuild, at: Value) -> Result {
    let (mut load, (slots, components), b) = (r.translated(at), reach(r.old, &r.old[at]), &mut *r.b);
    let vertices = b.word(b.interface.geometry.input_vertices.into());
    clamp_vertex(b, &mut load, vertices);
    let (address, first, mut value) = (load.address(), load.io().pack(), Value::NONE);
    for word in (first..slots.end * 4).filter(|word| components >> (word % 4) & 1 != 0) {
        b.cx.spend(4)?;
        let fixed = Inst::new(Op::LoadPatchInput, [Value::NONE, load.vertex()]);
        let candidate = b.emit(fixed.with_io(IoAddress::unpack(word)).with_slot_count(1));
        value = if value.is_none() {
            candidate
        } else {
            let is_wanted = b.with_word(Op::IEq, address, word - first);
            b.select(is_wanted, candidate, value)
        };
    }
    r.define(at, value);
    Ok(())
}
