//! A branch waits six slots for its predicate. Where its own block has too little to fill them, the first arithmetic of
//! the next block moves above it.

use super::isa::Form;
use super::operand::{FULL_FILE, HALF_FILE};
use crate::arena::Result;
use crate::back::machine::{Function, Inst, Kind, Operand, Traits};

/// A block with this much arithmetic is likely to fill the delay by itself.
const BUSY_BLOCK: usize = 8;
/// A chain of two fits in the delay.
const MAX_MOVED: u32 = 2;
/// How far into the next block they are sought.
const WINDOW: u32 = 8;

#[inline(never)]
pub fn fill_branch_delays(function: &mut Function) -> Result {
    let mut start = 0;
    while let Some(length) = next_marker(function, start) {
        let (marker, inst) = (start + length, function.insts[start + length]);
        function.cx.spend(WINDOW)?;
        let is_branch =
            matches!(inst.kind, Kind::If | Kind::BreakIf) && function.uses(&inst).last().is_some_and(is_state);
        let lifts = is_branch && !is_busy(function.insts.slice(start..marker));
        start = 1 + if lifts { lift_above(function, marker) } else { marker };
    }
    Ok(())
}

/// How far from `start` it is.
fn next_marker(function: &Function, start: u32) -> Option<u32> {
    let rest = function.insts.slice(start..function.insts.len());
    (0..)
        .zip(rest)
        .inspect(|&(at, _)| function.cx.pace(at))
        .find(|(_, inst)| inst.kind != Kind::Target)
        .map(|found| found.0)
}

fn is_busy(block: &[Inst]) -> bool {
    block.iter().filter(|inst| Form::of(inst).is_arithmetic() && !inst.is_gap()).nth(BUSY_BLOCK - 1).is_some()
}

/// Returns where the marker is then.
fn lift_above(function: &mut Function, first_place: u32) -> u32 {
    let mut marker = first_place;
    for at in (marker + 1..function.insts.len()).take(WINDOW as usize) {
        let inst = function.insts[at];
        if inst.kind != Kind::Target || marker == first_place + MAX_MOVED {
            break;
        }
        if can_pass(function, &inst, function.insts.slice(marker + 1..at)) {
            (marker..at).rev().for_each(|other| function.insts[other + 1] = function.insts[other]);
            function.insts[marker] = inst;
            marker += 1;
        }
    }
    marker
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
