//! The machine form as text, for `--trace` and for error messages.
//!
//! `%7:1.r4` is temp 7 of file 1 in the register at unit 4, `s4` is a spill slot, and `x2` gives a size in units. An
//! operand's constraints follow it, and what the family keeps in an instruction's spare fields comes last, in brackets.

use super::{Constraints, Function, Inst, Kind, Operand, Traits};

/// A family's words for its own parts of the machine form.
pub struct Names {
    pub opcode: fn(&Inst) -> String,
    /// An operand that is neither a temp nor a constant.
    pub place: fn(&Operand) -> String,
    /// The target's bits of an operand's constraints. One without a name is not shown.
    pub modifiers: &'static [(Constraints, &'static str)],
}

impl Names {
    /// For code of no family.
    pub const NUMBERS: Self = Self {
        opcode: |inst| format!("op{}", inst.op),
        place: |operand| format!("r{}", operand.register),
        modifiers: &[],
    };
}

/// Each line starts with its instruction's position.
pub fn print(function: &Function) -> String {
    let mut depth = 0usize;
    let line = |(at, inst): (usize, &Inst)| {
        depth = depth.saturating_sub(inst.kind.ends_scope().into());
        let text = format!("{at:4}: {}{}\n", "  ".repeat(depth), instruction(function, inst));
        depth += usize::from(inst.kind.begins_scope());
        text
    };
    function.insts.iter().enumerate().filter(|(_, inst)| !inst.is_gap()).map(line).collect()
}

pub fn instruction(function: &Function, inst: &Inst) -> String {
    let list = |all: &[Operand]| all.iter().map(|one| operand(function, one)).collect::<Vec<_>>().join(", ");
    let mut words = Vec::new();
    if !inst.defs().is_empty() {
        words.push(format!("{} =", list(function.defs(inst))));
    }
    if inst.is(Traits::DIVERGENT) {
        words.push("divergent".into());
    }
    words.push(if inst.kind == Kind::Target { (function.names.opcode)(inst) } else { format!("{:?}", inst.kind) });
    if !inst.uses().is_empty() {
        words.push(list(function.uses(inst)));
    }
    if (inst.modifiers, inst.imm) != (0, 0) {
        words.push(format!("[{:#x} {:#x}]", inst.modifiers, inst.imm));
    }
    words.join(" ")
}

pub fn operand(function: &Function, operand: &Operand) -> String {
    let class = operand.temp().and_then(|temp| function.classes.get(temp));
    let has_register = operand.register != Operand::NO_REGISTER;
    let mut text = match (class, operand.bits()) {
        (Some(class), _) => format!("%{}:{}", operand.value, class.file),
        (None, Some(bits)) => format!("{bits:#x}"),
        (None, None) if has_register => (function.names.place)(operand),
        (None, None) => "_".into(),
    };
    if has_register && operand.is(Constraints::TEMP | Constraints::CONSTANT) {
        text += &format!(".{}{}", if operand.is(Constraints::IN_SLOT) { 's' } else { 'r' }, operand.register);
    }
    if let Some(class) = class.filter(|class| class.size != 1) {
        text += &format!("x{}", class.size);
    }
    let shown = Constraints::TEMP | Constraints::CONSTANT | Constraints::IN_SLOT | Constraints::TARGET;
    for (name, _) in operand.constraints.difference(shown).iter_names() {
        text += &format!(" {}", name.to_lowercase());
    }
    for (_, name) in function.names.modifiers.iter().filter(|(bit, _)| operand.is(*bit)) {
        text += &format!(" {name}");
    }
    text
}
