//! Array placement. What promotion leaves are the columns that are indexed dynamically. Each variable's columns become
//! selects, register arrays, scratch memory or constants of the upload, whichever the target makes cheapest; one array
//! never drags another along.

mod constant;
mod lower;
mod plan;

use super::rebuild::rebuild;
use super::{Shader, divergence};
use crate::api::{ArrayHome, ArrayPlacement, Compiled, MAX_REPORTED_ARRAYS};
use crate::arena::{Boxed, Result};
use crate::ir::Op;
use plan::Plan;

/// Returns whether there was any array. Those that became selects are left as variables with constant indices, for
/// promotion.
#[inline(never)]
pub(super) fn run(shader: &mut Shader, result: &mut Compiled) -> Result<bool> {
    if !shader.analysis.live_ops.contains(Op::LoadVariable) {
        return Ok(false);
    }
    divergence::analyze(shader, divergence::Scope::Wave)?;
    let plan = &mut *Boxed::new(shader.cx, || Plan::new(shader.cx))?;
    plan.make(shader)?;
    for array in plan.arrays.iter().take(MAX_REPORTED_ARRAYS - result.arrays.len()) {
        let placement = ArrayPlacement {
            source_id: shader.interface.variables[array.variable].source_id,
            length: array.length,
            components: array.components,
            home: array.storage,
            offset: array.offset,
            bytes: if matches!(array.storage, ArrayHome::Scratch | ArrayHome::Upload) { array.bytes() } else { 0 },
        };
        result.arrays.push(shader.cx, "too many arrays", placement)?;
    }
    rebuild(shader, |r| lower::run(r, plan))?;
    Ok(true)
}
