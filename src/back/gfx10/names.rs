//! GFX10's words for printing the machine form.

use super::isa::{ABSOLUTE, FROM_HIGH, HIGH_FROM_HIGH, NEGATED, Opcode, code};
use crate::back::machine::print::Names;
use crate::back::machine::{Inst, Operand};

pub const NAMES: Names = Names {
    opcode,
    place,
    modifiers: &[(NEGATED, "neg"), (ABSOLUTE, "abs"), (FROM_HIGH, "op_sel"), (HIGH_FROM_HIGH, "op_sel_hi")],
};

fn opcode(inst: &Inst) -> String {
    format!("{:?}", Opcode::of(inst)).to_lowercase()
}

fn place(operand: &Operand) -> String {
    match operand.register {
        code::EXEC => "exec".into(),
        code::M0 => "m0".into(),
        code::NULL => "null".into(),
        code::VCC => "vcc".into(),
        number @ code::ZERO.. => format!("#{number}"),
        register => format!("s{register}"),
    }
}
