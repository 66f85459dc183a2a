//! Finds which components of a patch's slots live code reads and writes, and which slots need memory.
//!
//! A slot can stay in registers if no index is dynamic and one invocation sees all that happens to it. For a per-vertex
//! slot that is the vertex's own invocation. For a per-patch slot it is the first, provided that no other reads the slot,
//! and that no other writes it without the first writing too; of racing writes, any may win.

use crate::api::slot;
use crate::arena::{BitSet, Fixed, Result, Vec};
use crate::ir::{Inst, Op, Program, SystemValue, Traits, Value};
use crate::passes::Shader;
use core::ops::Range;

/// The slots that a patch can have.
pub const SLOTS: u32 = slot::PATCH + slot::PATCH_COUNT;

pub fn is_per_patch(slot: u32) -> bool {
    slot >= slot::TESS_LEVEL_OUTER
}

/// The components that a slot has.
pub fn all_components(slot: u32) -> u8 {
    if slot == slot::TESS_LEVEL_INNER { 0b11 } else { 0b1111 }
}

/// Each mask has a bit for each component.
#[derive(Clone, Copy, Default)]
pub struct SlotUse {
    pub loaded: u8,
    pub stored: u8,
    /// Stored by every invocation before any loads them, so that they need no zeroing.
    pub preset: u8,
    /// Reached in a way that registers cannot serve.
    pub shared: u8,
}

pub type Usage = Fixed<SlotUse, { SLOTS as usize }>;

/// The slots that a patch access can reach, and the components.
pub fn reach(program: &Program, access: &Inst) -> (Range<u32>, u8) {
    let (first, words) = (access.io().slot, access.address());
    let span = if words.is_some() { access.slot_count().max(1) } else { 1 };
    let keeps_component = words.is_none() || program.known(words).zeros >= 2;
    (first..(first + span).min(SLOTS), if keeps_component { 1 << access.io().component } else { 0b1111 })
}

pub fn is_system(program: &Program, value: Value, which: SystemValue) -> bool {
    program.insts.get(value).is_some_and(|inst| inst.is_system_value(which))
}

/// Whether an access is to a fixed word of the invocation's own vertex.
pub fn is_own(program: &Program, access: &Inst) -> bool {
    let is_fixed_in_vertex = access.address().is_none() && !is_per_patch(access.io().slot);
    is_fixed_in_vertex && is_system(program, access.vertex(), SystemValue::InvocationId)
}

/// `has_own_vertex` says that an invocation's own input vertex is in its registers.
#[inline(never)]
pub fn of_inputs(shader: &Shader, has_own_vertex: bool, usage: &mut Usage) -> Result {
    usage.0.fill(SlotUse::default());
    for (_, load) in shader.live().filter(|(_, inst)| inst.op == Op::LoadPatchInput) {
        let (slots, components) = reach(&shader.program, load);
        shader.cx.spend(1 + slots.len() as u32 / 8)?;
        for slot in slots {
            usage[slot].loaded |= components;
            usage[slot].shared |= if has_own_vertex && is_own(&shader.program, load) { 0 } else { components };
        }
    }
    shader.cx.spend(shader.program.insts.len() / 4)
}

/// Which invocations of a patch run a piece of code.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Runners {
    #[default]
    AllOrNone,
    OnlyFirst,
    Unknown,
}

#[inline(never)]
pub fn of_outputs(shader: &Shader, usage: &mut Usage) -> Result {
    let program = &shader.program;
    usage.0.fill(SlotUse::default());
    // The values that may differ within a patch, and for each open construct the runners outside it.
    let (mut varying, mut outside) = (BitSet::<Value>::new(shader.cx, program.insts.len()), Vec::new(shader.cx));
    let mut runners = Runners::AllOrNone;
    for (at, inst) in shader.live() {
        shader.cx.spend(1)?;
        if inst.op.is(Traits::READS | Traits::EFFECT | Traits::PHI | Traits::CROSS_LANE)
            || is_system(program, at, SystemValue::InvocationId)
            || is_system(program, at, SystemValue::LaneId)
            || program.uses(at).any(|operand| varying.contains(operand))
        {
            varying.insert(at);
        }
        let narrowed = |outer, condition, holds| match outer {
            _ if outer == Runners::OnlyFirst || selects_first(program, condition, holds) => Runners::OnlyFirst,
            _ if condition.is_none() || varying.contains(condition) => Runners::Unknown,
            _ => outer,
        };
        match inst.op {
            Op::If | Op::Loop => {
                outside.push((runners, inst.condition()));
                runners = narrowed(runners, inst.condition(), true);
            }
            Op::Else => {
                let (outer, condition) = *outside.top();
                runners = narrowed(outer, condition, false);
            }
            Op::EndIf | Op::EndLoop => runners = outside.pop().unwrap_or_default().0,
            Op::LoadPatchOutput | Op::StorePatchOutput => {
                note_output(shader, inst, runners, outside.is_empty(), usage)?
            }
            _ => {}
        }
    }
    Ok(())
}

fn note_output(shader: &Shader, access: &Inst, runners: Runners, always_runs: bool, usage: &mut Usage) -> Result {
    let ((slots, components), is_store) = (reach(&shader.program, access), access.op == Op::StorePatchOutput);
    let is_own = is_own(&shader.program, access);
    let is_fixed_in_patch = access.address().is_none() && access.vertex().is_none() && is_per_patch(slots.start);
    let first_sees_it = runners == Runners::OnlyFirst || is_store && runners == Runners::AllOrNone;
    shader.cx.spend(slots.len() as u32 / 8)?;
    for slot in slots {
        let used = &mut usage[slot];
        *if is_store { &mut used.stored } else { &mut used.loaded } |= components;
        if is_store && always_runs && (is_own || is_fixed_in_patch) {
            used.preset |= components & !used.loaded;
        }
        if !(is_own || is_fixed_in_patch && first_sees_it) {
            used.shared |= components;
        }
    }
    Ok(())
}

/// Whether `condition`, which may be absent, plainly equals `holds` in no invocation but the first.
fn selects_first(program: &Program, condition: Value, holds: bool) -> bool {
    let is_test = |value: Value| {
        let test = &program[value];
        test.op == if holds { Op::IEq } else { Op::INe }
            && is_system(program, test.args[0], SystemValue::InvocationId)
            && program.constant(test.args[1]) == Some(0)
    };
    program.insts.get(condition).is_some_and(|inst| {
        is_test(condition) || inst.op == if holds { Op::And } else { Op::Or } && program.uses(condition).any(is_test)
    })
}
