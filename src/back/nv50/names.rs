//! Tesla's words for printing the machine form.

use super::isa::Op;
use super::operand::*;
use crate::back::machine::Operand;
use crate::back::machine::print::Names;

pub const NAMES: Names = Names {
    opcode: |inst| format!("{:?}", Op::of(inst)),
    place,
    modifiers: &[
        (NEGATE, "neg"),
        (ABSOLUTE, "abs"),
        (INVERT, "not"),
        (MINUS, "minus"),
        (LOW_HALF, "low"),
        (HIGH_HALF, "high"),
    ],
};

fn place(operand: &Operand) -> String {
    let space = match operand.space() {
        Space::Constant => format!("c{}", operand.bank()),
        Space::Attribute => "a".into(),
        Space::Primitive => "p".into(),
        Space::Shared => "s".into(),
        Space::Output => "o".into(),
        Space::Reserved => "reserved".into(),
        Space::Zero => return "zero".into(),
        Space::Register | Space::Immediate | Space::None => return "_".into(),
    };
    match operand.address_register() {
        0 => format!("{space}[{:#x}]", operand.value),
        register => format!("{space}[$a{register} + {:#x}]", operand.value),
    }
}
