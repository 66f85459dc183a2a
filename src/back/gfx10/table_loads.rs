//! Fetches neighbouring descriptors with one load.
//!
//! The scheduler leaves a block's descriptor loads side by side. Within such a run, two loads that together make a whole
//! wider one are joined, smallest first. Nothing is read that was not read before, so a table needs no padding.

use super::isa::{NULL, Opcode, SCALAR_LOADS};
use crate::arena::Result;
use crate::back::machine::{Constraints, Function, Inst, Operand, Traits};

/// A load has at most sixteen words, so at most this many descriptors.
const MAX_DESCRIPTORS: usize = 4;

#[inline(never)]
pub fn merge(function: &mut Function) -> Result {
    let is_load = |(_, inst): &(u32, &Inst)| inst.is(Traits::DESCRIPTOR_LOAD);
    // Most shaders have nothing to join.
    if function.insts.entries().filter(is_load).nth(1).is_none() {
        return Ok(());
    }
    let (mut run_start, mut kept) = (0, 0);
    for at in function.insts.keys() {
        let mut inst = function.insts[at];
        let mut position = kept;
        kept += 1;
        if !inst.is(Traits::DESCRIPTOR_LOAD) || function.uses(&inst).get(1) != Some(&NULL) {
            run_start = kept;
        }
        // The joined load takes its partner's place, and may then find another.
        while let Some((partner, joined)) = (run_start..kept).filter(|&other| other != position).find_map(|other| {
            let partner = function.insts[other];
            Some((other, join(function, &partner, &inst).or_else(|| join(function, &inst, &partner))?))
        }) {
            function.cx.spend(kept - run_start)?;
            kept -= 1;
            function.insts[position] = function.insts[kept];
            (inst, position) = (joined, if partner == kept { position } else { partner });
        }
        function.insts[position] = inst;
    }
    function.insts.truncate(kept);
    Ok(())
}

fn join(function: &mut Function, low: &Inst, high: &Inst) -> Option<Inst> {
    let words_log2 = SCALAR_LOADS.0.iter().position(|&load| load == Opcode::of(low))?;
    let (twice_as_wide, bytes) = (*SCALAR_LOADS.0.get(words_log2 + 1)?, 4 << words_log2);
    if low.op != high.op || low.imm + bytes != high.imm || function.uses(low) != function.uses(high) {
        return None;
    }
    let mut defs = heapless::Vec::<Operand, MAX_DESCRIPTORS>::from_slice(function.defs(low)).ok()?;
    for def in function.defs(high) {
        defs.push(def.with(Constraints::ADJACENT)).ok()?;
    }
    let mut joined = *low;
    joined.op = twice_as_wide as u16;
    Some(function.with_operands(joined, &defs, &[*function.uses(low).first()?, NULL]))
}
