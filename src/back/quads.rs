//! A derivative under divergent control flow reads registers of inactive lanes. Its result is then undefined, but it must
//! not show what another program left there. So each such register that no common code has written starts as zero.

use crate::arena::{Result, Vec};
use crate::back::machine::{Class, Constraints, Function, Inst, Kind, Operand, Traits};
use crate::back::regalloc::RegisterSet;
use core::ops::Range;

/// Runs on allocated code. `reads_quad` says which instructions read their operands of `file` in the whole quad.
#[inline(never)]
pub fn clear_exposed_registers(function: &mut Function, file: u8, reads_quad: impl Fn(&Inst) -> bool) -> Result {
    let cx = function.cx;
    if !function.insts.entries().any(|(_, inst)| inst.is(Traits::DIVERGENT)) {
        return Ok(());
    }
    let (mut written, mut cleared, mut moves) = (RegisterSet::EMPTY, RegisterSet::EMPTY, Vec::new(cx));
    // The depth of the outermost divergent construct.
    let (mut depth, mut divergent_from) = (0u32, u32::MAX);
    for at in function.insts.keys() {
        let inst = function.insts[at];
        match inst.kind {
            Kind::If | Kind::Loop => {
                depth += 1;
                divergent_from = divergent_from.min(if inst.is(Traits::DIVERGENT) { depth } else { u32::MAX });
            }
            Kind::EndIf | Kind::EndLoop => {
                divergent_from = if divergent_from == depth { u32::MAX } else { divergent_from };
                depth = depth.saturating_sub(1);
            }
            Kind::Target if depth >= divergent_from && reads_quad(&inst) => {
                for index in inst.uses() {
                    let operand = function.operands[index];
                    if let Some((class, units)) = registers(function, &operand, file) {
                        clear(function, class, units.clone(), &written.union(&cleared), &mut moves);
                        cleared.insert(units);
                    }
                }
            }
            _ if depth == 0 => {
                let defs = function.defs(&inst).iter().filter_map(|def| registers(function, def, file));
                defs.for_each(|(_, units)| written.insert(units));
            }
            _ => {}
        }
    }
    insert_after_entry(function, &moves);
    cx.check()
}

fn registers(function: &Function, operand: &Operand, file: u8) -> Option<(Class, Range<u32>)> {
    let (class, first) = (function.classes[operand.temp()?], u32::from(operand.register));
    (class.file == file && !operand.is(Constraints::IN_SLOT)).then_some((class, first..first + u32::from(class.size)))
}

/// Half of a register may be written, and preloaded at that. The rest is then cleared unit by unit.
fn clear(function: &mut Function, class: Class, units: Range<u32>, known: &RegisterSet, moves: &mut Vec<Inst>) {
    let class = if known.contains_any(units.clone()) { Class { size: 1, align: 1, ..class } } else { class };
    for unit in units.step_by(usize::from(class.size).max(1)).filter(|&unit| !known.contains_any(unit..unit + 1)) {
        let target = Operand { register: unit as u16, ..function.temp(class) };
        moves.push(function.with_operands(
            Inst::new(Kind::Move, 0, Traits::empty()),
            &[target],
            &[Operand::constant(0)],
        ));
    }
}

fn insert_after_entry(function: &mut Function, moves: &[Inst]) {
    let (insts, count) = (&mut function.insts, moves.len() as u32);
    let (start, end) = (u32::from(insts.first().is_some_and(|first| first.kind == Kind::Entry)), insts.len());
    insts.resize(end + count, Inst::default());
    for at in (start..end).rev().take_while(|_| count != 0) {
        function.cx.pace(at);
        insts[at + count] = insts[at];
    }
    (start..).zip(moves).for_each(|(at, inst)| insts[at] = *inst);
}
