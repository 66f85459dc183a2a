//! Float arithmetic under modes that folding does not follow. No rule touches it, unless its operands are constants and
//! its result is the same in every mode.

use crate::ir::eval::{evaluate, is_exact_on_every_chip};
use crate::ir::{Builder, Inst, Op, Traits};

/// Whether `inst` must be built just as it is.
#[inline(never)]
pub(super) fn forbid_rules(b: &Builder, inst: &Inst) -> bool {
    let may_round = match inst.op {
        Op::FNeg | Op::FAbs => false,
        op => op.is(Traits::FLOAT) || matches!(op, Op::IToF | Op::UToF | Op::Ldexp),
    };
    if !may_round || b.interface.float_modes.suit_folding() {
        return false;
    }
    if b.program.is_float64(inst) {
        b.require_float64();
    }
    let constants = inst.args.map(|value| if value.is_none() { Some(0) } else { b.program.constant(value) });
    let [Some(x), Some(y), Some(z)] = constants else { return true };
    !b.program.is_basic(inst) || !is_exact_on_every_chip(inst.op, [x, y, z], evaluate(inst.op, inst.ty(), [x, y, z]))
}
