//! Expands the arithmetic that a target lacks into arithmetic that it has.
//!
//! One expansion may need another, as division needs multiply-high. Each is a function that emits the op itself where
//! the target has it, so they call each other freely, and never in a circle.

mod bits;
mod division;
mod dots;
mod floats;

use super::Shader;
use super::rebuild::{Rebuild, rebuild};
use crate::arena::Result;
use crate::ir::{Builder, Capabilities, Inst, Op, Program, Traits, Value, dot_ops};

#[inline(never)]
pub(super) fn run(shader: &mut Shader) -> Result<bool> {
    if !shader.analysis.live_ops.intersects(shader.capabilities.missing)
        || !shader.live().any(|(_, inst)| is_missing(&shader.capabilities, &shader.program, inst))
    {
        return Ok(false);
    }
    rebuild(shader, |r| {
        while let Some(at) = r.next()? {
            if is_missing(r.b.capabilities, r.old, &r.old[at]) { replace(r, at)? } else { r.copy(at) }
        }
        Ok(())
    })?;
    Ok(true)
}

#[inline]
pub(super) fn is_missing(capabilities: &Capabilities, program: &Program, inst: &Inst) -> bool {
    capabilities.missing.contains(inst.op) && inst.op.is(Traits::ALU) && program.is_basic(inst)
}

#[inline(never)]
pub(super) fn replace(r: &mut Rebuild, at: Value) -> Result {
    let inst = r.translated(at);
    let value = expand(&mut r.b, &inst)?;
    r.define(at, value);
    Ok(())
}

fn expand(b: &mut Builder, inst: &Inst) -> Result<Value> {
    let [x, y, z] = inst.args;
    // The formulas count on every rounding, unless they are as approximate as what they replace.
    b.exact =
        inst.is_exact() || !matches!(inst.op, Op::Sin | Op::Cos | Op::SinTurns | Op::CosTurns | Op::Sqrt | Op::FMad);
    let value = match inst.op {
        Op::UDiv | Op::URem => division::unsigned(b, x, y, inst.op == Op::URem),
        Op::IDiv | Op::IRem => division::signed(b, x, y, inst.op == Op::IRem),
        Op::UMulHigh => division::multiply_high(b, x, y),
        Op::IMulHigh => division::signed_multiply_high(b, x, y),
        Op::IAbs => bits::magnitude(b, x),
        Op::UBitField => bits::unsigned_field(b, x, y, z),
        Op::IBitField => bits::signed_field(b, x, y, z),
        Op::BitCount => bits::count(b, x),
        Op::BitReverse => bits::reverse(b, x),
        Op::FindLsb => bits::find_lowest(b, x),
        Op::FindMsb => bits::find_highest(b, x),
        dot_ops!() => dots::expand(b, inst.op, inst.args),
        _ => {
            floats::expand(b, inst).ok_or_else(|| b.cx.internal("a target lacks an operation that has no expansion"))?
        }
    };
    b.exact = false;
    Ok(value)
}

/// `bits` where `condition` holds, and `otherwise` elsewhere.
fn constant_if(b: &mut Builder, condition: Value, bits: u32, otherwise: Value) -> Value {
    let constant = b.word(bits);
    b.select(condition, constant, otherwise)
}
