//! Rules for what is not arithmetic: chiefly, moving the constant part of an address into its offset.

use super::{build, with_constant};
use crate::ir::{Builder, Inst, Op, Value};

/// The last sixteen bytes below 2^31.
const LAST_VECTOR: u32 = (1 << 31) - 16;

/// Returns the value of an instruction that is not needed.
#[inline]
pub(in crate::ir) fn simplify_access(b: &mut Builder, inst: &mut Inst) -> Option<Value> {
    let constant = b.program.constant(inst.args[0]);
    match inst.op {
        Op::LoadVariable | Op::StoreVariable => {
            let variable = b.interface.variables[inst.variable()];
            let element = inst.element().wrapping_add(constant.unwrap_or(0));
            let is_fixed = constant.is_some() || inst.address().is_none();
            if is_fixed && element >= variable.length || inst.component() >= variable.width.into() {
                return Some(b.constant(inst.ty(), 0));
            }
            if is_fixed {
                *inst = inst.with_element(element).with_address(Value::NONE);
            }
        }
        Op::LoadConstant if let Some(address) = constant => {
            let word = b.interface.constants.get(inst.offset().wrapping_add(address) / 4);
            return Some(b.word(word.copied().unwrap_or(0)));
        }
        Op::LoadUniform
        | Op::LoadConstant
        | Op::LoadBuffer
        | Op::StoreBuffer
        | Op::LoadShared
        | Op::StoreShared
        | Op::LoadScratch
        | Op::StoreScratch
        | Op::LoadArray
        | Op::StoreArray
        | Op::LoadPatchInput
        | Op::LoadPatchOutput
        | Op::StorePatchOutput
            if inst.address().is_some() =>
        {
            let is_patch = matches!(inst.op, Op::LoadPatchInput | Op::LoadPatchOutput | Op::StorePatchOutput);
            let (address, offset) = match constant {
                Some(offset) => (Value::NONE, offset),
                // A patch access names its array by its slot, for as long as it has an address.
                None if is_patch => return None,
                None => split_address(b, inst.address())?,
            };
            *inst = inst.advanced(offset).with_address(address);
            if inst.offset() > i32::MAX as u32 {
                // It is a stray, and stays one where back ends can still count past it.
                *inst = inst.with_offset(inst.offset() | LAST_VECTOR).advanced(1 << 31);
            }
        }
        Op::Any | Op::All | Op::ReadFirst if constant.is_some() => return Some(inst.args[0]),
        Op::Demote if constant == Some(0) => return Some(inst.args[0]),
        _ => {}
    }
    None
}

/// An address as a smaller one and a constant, so that neighbouring accesses share the smaller. Hardware adds an offset
/// without wrapping, so the sum must be known not to wrap either.
#[inline(never)]
fn split_address(b: &mut Builder, address: Value) -> Option<(Value, u32)> {
    let inst = b.program[address];
    if !b.known(address).is_natural() {
        return None;
    }
    let (inner, constant) = with_constant(b, &inst, inst.op)?;
    let scale = match inst.op {
        Op::IAdd => return Some((inner, constant)),
        Op::Shl => 1 << (constant % 32),
        Op::IMul => constant,
        _ => return None,
    };
    let (index, addend) = with_constant(b, &b.program[inner], Op::IAdd)?;
    Some((build(b, inst.op, index, inst.args[1]), addend.wrapping_mul(scale)))
}
