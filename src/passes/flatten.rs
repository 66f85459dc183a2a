//! If-conversion: an `If` with short arms that are safe to run in every lane becomes both arms and selects.

use super::Shader;
use super::rebuild::rebuild;
use crate::arena::{BitSet, Result, Vec};
use crate::ir::{Inst, Op, Program, Traits, Value};

/// The cost of what may not run outside its arm.
const BARRED: u32 = 1 << 20;

#[inline(never)]
pub(super) fn run(shader: &mut Shader) -> Result<bool> {
    let Some(chosen) = choose(shader)? else { return Ok(false) };
    rebuild(shader, |r| {
        while let Some(at) = r.next()? {
            match r.old[at].op {
                Op::If => r.begin_if(at, chosen.contains(at)),
                Op::Demote => {
                    let condition = r.value(r.old[at].condition());
                    let condition = r.where_reached(condition);
                    r.b.emit(r.old[at].with_args([condition, Value::NONE, Value::NONE]));
                }
                _ => r.copy(at),
            }
        }
        Ok(())
    })?;
    Ok(true)
}

/// The positions of the `If`s to flatten, if there are any.
#[inline(never)]
fn choose<'a>(shader: &Shader<'a>) -> Result<Option<BitSet<'a, Value>>> {
    if !shader.analysis.live_ops.contains(Op::If) {
        return Ok(None);
    }
    let (mut chosen, mut outer_costs, mut cost) = (None, Vec::new(shader.cx), 0u32);
    shader.cx.spend(shader.analysis.live_count())?;
    for (_, inst) in shader.live() {
        match inst.op {
            Op::If => drop(outer_costs.push(core::mem::take(&mut cost))),
            Op::EndIf => {
                if cost <= shader.capabilities.flatten_limit {
                    chosen.get_or_insert_with(|| BitSet::new(shader.cx, 0)).insert(inst.opening());
                } else {
                    cost = BARRED;
                }
                cost = cost.saturating_add(outer_costs.pop().unwrap_or(0));
            }
            _ if outer_costs.is_empty() => {}
            _ => cost = cost.saturating_add(cost_of(&shader.program, inst)),
        }
    }
    Ok(chosen)
}

fn cost_of(program: &Program, inst: &Inst) -> u32 {
    match inst.op {
        // The modifiers are free, and a phi only counts in the `If` around its own.
        Op::Const | Op::Else | Op::FNeg | Op::FAbs | Op::FSat | Op::Not | Op::Demote | Op::System | Op::Supplied => 0,
        Op::Truncate | Op::High | Op::Bitcast => 0,
        Op::Rcp | Op::Rsq | Op::Sqrt | Op::Exp2 | Op::Log2 | Op::Sin | Op::Cos | Op::SinTurns | Op::CosTurns => 2,
        Op::UDiv | Op::URem | Op::IDiv | Op::IRem if program.constant(inst.args[1]).is_none() => 16,
        Op::LoadUniform if inst.descriptor().is_none() => u32::from(inst.address().is_some()) * 2,
        Op::Input | Op::Phi => 1,
        Op::Interpolate if !inst.is_interpolated_at_offset() => 1,
        op if op.is(Traits::ALU) => 1,
        _ => BARRED,
    }
}
