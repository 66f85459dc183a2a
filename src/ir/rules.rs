//! Folding, and the algebraic rules that the builder applies to each new instruction.

use super::{Builder, Inst, Op, Traits, Value, VariableId, eval};

pub(super) enum Rewrite {
    /// No rule applies.
    Done,
    /// The instruction was changed, and rules may apply to its new form.
    Again,
    /// The instruction is not needed: this is its value.
    Is(Value),
}

/// Simplifies an ALU instruction by one step.
pub(super) fn simplify(b: &mut Builder, inst: &mut Inst) -> Rewrite {
    let constants = inst.args.map(|arg| if arg.is_none() { Some(0) } else { b.program.constant(arg) });
    if let [Some(x), Some(y), Some(z)] = constants {
        return Rewrite::Is(b.constant(inst.ty(), eval::evaluate(inst.op, inst.ty(), [x, y, z])));
    }
    // One order for commuting operands, with a constant second, lets numbering and the rules see one form.
    let rank = |index: usize| (constants[index].is_some(), inst.args[index]);
    if inst.op.is(Traits::COMMUTES) && rank(0) > rank(1) {
        inst.args.swap(0, 1);
        return Rewrite::Again;
    }
    Rewrite::Done
}

/// Folds a constant address into `imm`. Returns the value of an instruction that is not needed.
pub(super) fn simplify_access(b: &mut Builder, inst: &mut Inst) -> Option<Value> {
    let constant = b.program.constant(inst.args[0]);
    match inst.op {
        Op::LoadVariable | Op::StoreVariable => {
            let variable = b.interface.variables[VariableId(inst.object)];
            let element = (inst.imm / 4).wrapping_add(constant.unwrap_or(0));
            let is_fixed = constant.is_some() || inst.args[0].is_none();
            if is_fixed && element >= variable.length || inst.imm % 4 >= variable.width.into() {
                return Some(b.constant(inst.ty(), 0));
            }
            if is_fixed {
                (inst.imm, inst.args[0]) = (element * 4 + inst.imm % 4, Value::NONE);
            }
        }
        Op::LoadUniform | Op::LoadBuffer | Op::StoreBuffer | Op::LoadShared | Op::StoreShared => {
            (inst.imm, inst.args[0]) = (inst.imm.wrapping_add(constant?), Value::NONE);
        }
        Op::LoadScratch | Op::StoreScratch | Op::LoadArray | Op::StoreArray => {
            (inst.imm, inst.args[0]) = (inst.imm.wrapping_add(constant?), Value::NONE);
        }
        Op::Any | Op::All | Op::ReadFirst if constant.is_some() => return Some(inst.args[0]),
        Op::Demote if constant == Some(0) => return Some(inst.args[0]),
        _ => {}
    }
    None
}
