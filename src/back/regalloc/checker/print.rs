//! The machine form as text, for error messages.
//!
//! `%7:1.r4` is temp 7 of file 1 in the register at unit 4, `s4` is a spill slot, and `x2` gives a size in units.

use crate::back::machine::{Constraints, Function, Inst, Kind, Operand, Traits};

pub fn print(function: &Function) -> String {
    let mut depth = 0usize;
    let line = |(at, inst): (usize, &Inst)| {
        depth = depth.saturating_sub(matches!(inst.kind, Kind::Else | Kind::EndIf | Kind::EndLoop).into());
        let text = format!("{at:4}: {}{}\n", "  ".repeat(depth), instruction(function, inst));
        depth += usize::from(matches!(inst.kind, Kind::If | Kind::Else | Kind::Loop));
        text
    };
    function.insts.iter().enumerate().map(line).collect()
}

pub(super) fn instruction(function: &Function, inst: &Inst) -> String {
    let list = |all: &[Operand]| all.iter().map(|one| operand(function, one)).collect::<Vec<_>>().join(", ");
    let mut words = Vec::new();
    if !inst.defs().is_empty() {
        words.push(format!("{} =", list(function.defs(inst))));
    }
    if inst.is(Traits::DIVERGENT) {
        words.push("divergent".into());
    }
    words.push(if inst.kind == Kind::Target { format!("op{}", inst.op) } else { format!("{:?}", inst.kind) });
    if !inst.uses().is_empty() {
        words.push(list(function.uses(inst)));
    }
    words.join(" ")
}

pub(super) fn operand(function: &Function, operand: &Operand) -> String {
    let class = operand.temp().and_then(|temp| function.classes.get(temp));
    let mut text = match (class, operand.bits()) {
        (Some(class), _) => format!("%{}:{}", operand.value, class.file),
        (None, Some(bits)) => format!("{bits:#x}"),
        (None, None) => "_".into(),
    };
    if operand.register != Operand::NO_REGISTER {
        text += &format!(".{}{}", if operand.is(Constraints::IN_SLOT) { 's' } else { 'r' }, operand.register);
    }
    if let Some(class) = class.filter(|class| class.size != 1) {
        text += &format!("x{}", class.size);
    }
    let shown = Constraints::TEMP | Constraints::CONSTANT | Constraints::IN_SLOT | Constraints::TARGET;
    for (name, _) in operand.constraints.difference(shown).iter_names() {
        text += &format!(" {}", name.to_lowercase());
    }
    text
}
