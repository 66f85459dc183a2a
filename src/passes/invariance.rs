//! Gives back their freedom to the float operations that feed no invariant output.
//!
//! Two shaders must compute such an output alike, whatever else each does. A front end cannot yet tell what leads to it,
//! so it builds every operation as written, and marks those that have no other reason. Here a search from the outputs
//! finds the ones that matter. It also starts from every store and every branch, through which a value might get there.

use super::Shader;
use super::rebuild::rebuild;
use crate::arena::{BitSet, Result, Vec};
use crate::ir::{Flags, Inst, Op, Traits, Value};

#[inline(never)]
pub(super) fn run(shader: &mut Shader) -> Result<bool> {
    if !shader.interface.has_invariants {
        return Ok(false);
    }
    let feeding = find_feeding(shader)?;
    let is_free = |at, inst: &Inst| inst.flags.contains(Flags::INVARIANT) && !feeding.contains(at);
    if !shader.live().any(|(at, inst)| is_free(at, inst)) {
        return Ok(false);
    }
    rebuild(shader, |r| {
        while let Some(at) = r.next()? {
            if is_free(at, &r.old[at]) {
                let mut inst = r.translated(at);
                inst.flags.remove(Flags::EXACT | Flags::INVARIANT);
                let value = r.b.emit(inst);
                r.define(at, value);
            } else {
                r.copy(at);
            }
        }
        Ok(())
    })?;
    Ok(true)
}

fn is_root(inst: &Inst) -> bool {
    match inst.op {
        Op::Output => inst.flags.contains(Flags::INVARIANT),
        op => op.is(Traits::EFFECT | Traits::MARKER),
    }
}

#[inline(never)]
fn find_feeding<'a>(shader: &Shader<'a>) -> Result<BitSet<'a, Value>> {
    let (mut feeding, mut pending) = (BitSet::new(shader.cx, shader.program.insts.len()), Vec::new(shader.cx));
    for (root, _) in shader.live().filter(|(_, inst)| is_root(inst)) {
        feeding.insert(root);
        pending.push(root);
        while let Some(at) = pending.pop() {
            shader.cx.spend(1 + shader.program.operands(&shader.program[at]).len() as u32 / 4)?;
            shader.program.uses(at).filter(|&operand| feeding.insert(operand)).for_each(|new| _ = pending.push(new));
        }
    }
    Ok(feeding)
}
