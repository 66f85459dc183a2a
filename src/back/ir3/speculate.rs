//! A branch waits six slots for its predicate. Where its own block has too little to fill them, the first arithmetic of
//! the next block moves above it.

use super::isa::Form;
use super::operand::{FULL_FILE, HALF_FILE};
use crate::arena::Result;
use crate::back::machine::{Function, Inst, Kind, Operand, Traits};

/// A block with this much arithmetic is likely to fill the delay by itself.
const BUSY_BLOCK: u32 = 8;
/// A chain of two fits in the delay.
const MAX_MOVED: u32 = 2;
/// How far into the next block they are sought.
const WINDOW: u32 = 8;

#[inline(never)]
pub fn fill_branch_delays(function: &mut Function) -> Result {
    let mut arithmetic = 0;
    for at in function.insts.keys() {
        function.cx.pace(at);
        let inst = function.insts[at];
        if inst.kind == Kind::Target {
            arithmetic += u32::from(Form::of(&inst).is_arithmetic() && !inst.is_gap());
            continue;
        }
        let has_predicate = function.uses(&inst).last().is_some_and(is_state);
        if matches!(inst.kind, Kind::If | Kind::BreakIf) && has_predicate && arithmetic < BUSY_BLOCK {
            function.cx.spend(WINDOW)?;
            lift_above(function, at);
        }
        // If the marker moved down, it is met again, and must then stay.
        arithmetic = if function.insts[at].kind == Kind::Target { BUSY_BLOCK } else { 0 };
    }
    Ok(())
}

fn lift_above(function: &mut Function, first_place: u32) {
    let mut marker = first_place;
    for at in (marker + 1..function.insts.len()).take(WINDOW as usize) {
        let inst = function.insts[at];
        if inst.kind != Kind::Target || marker == first_place + MAX_MOVED {
            return;
        }
        if can_pass(function, &inst, function.insts.slice(marker + 1..at)) {
            (marker..at).rev().for_each(|other| function.insts[other + 1] = function.insts[other]);
            function.insts[marker] = inst;
            marker += 1;
        }
    }
}

/// Only a0.x and p0 have their registers yet.
fn is_state(operand: &Operand) -> bool {
    operand.temp().is_some() && operand.register != Operand::NO_REGISTER
}

fn can_pass(function: &Function, inst: &Inst, earlier: &[Inst]) -> bool {
    let is_free = |temp| {
        let class = function.classes[temp];
        let defines = |other: &Inst| function.defs(other).iter().any(|def| def.temp() == Some(temp));
        matches!(class.file, FULL_FILE | HALF_FILE) && !class.is_array && !earlier.iter().any(defines)
    };
    matches!(Form::of(inst), Form::Binary | Form::Ternary)
        && !earlier.last().is_some_and(|feeder| feeder.is(Traits::FEEDS_NEXT))
        && inst.traits == Traits::PURE
        && function.defs(inst).iter().chain(function.uses(inst)).filter_map(Operand::temp).all(is_free)
}
