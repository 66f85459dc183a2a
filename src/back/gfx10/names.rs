//! GFX10's words for printing the machine form.

use super::isa::{ABSOLUTE, NAMED_OPCODES, NEGATED, Opcode, code};
use crate::back::machine::print::Names;
use crate::back::machine::{Inst, Operand};

pub const NAMES: Names = Names { opcode, place, modifiers: &[(NEGATED, "neg"), (ABSOLUTE, "abs")] };

/// A variant shows as the opcode that it is counted from, as in `s_load+2`.
fn opcode(inst: &Inst) -> String {
    let own = Opcode::of(inst);
    match NAMED_OPCODES.iter().filter(|(base, _)| base.0 <= own.0).max_by_key(|(base, _)| base.0) {
        Some((base, name)) if *base == own => name.to_lowercase(),
        Some((base, name)) => format!("{}+{}", name.to_lowercase(), own.0 - base.0),
        None => format!("op{}", own.0),
    }
}

fn place(operand: &Operand) -> String {
    match operand.register {
        code::EXEC => "exec".into(),
        code::M0 => "m0".into(),
        code::NULL => "null".into(),
        code::VCC => "vcc".into(),
        register => format!("s{register}"),
    }
}
