//! Markers become branches and EXEC changes. Only now, with the allocator's copies in place, is it known which arms are
//! empty and which are too short to be worth skipping.

use super::super::isa::*;
use super::Emitter;
use super::labels::Label;
use crate::arena::{Result, Vec};
use crate::back::machine::{Constraints, Function, Inst, Kind, Operand, Traits};
use crate::back::regalloc::RegisterSet;
use core::ops::Range;

/// A divergent arm of at most this many plain instructions is run even if no lane takes it.
const SHORT_ARM: u32 = 6;
/// So many moves may go before the other arm, and so many of its instructions are searched for what they overwrite.
const MOST_EARLY_MOVES: usize = 16;
const FARTHEST_LOOK: usize = 64;

#[derive(Clone, Copy, Default)]
pub struct Construct {
    /// The second arm of an `If`, or the top of a loop.
    inner: Label,
    end: Label,
    /// An `If` with both arms.
    switches_arms: bool,
    /// Its second arm has gone before the first.
    is_second_done: bool,
}

/// Points the `imm` of each `If` at its `Else`, of each `Else` at its `EndIf`, and of each `Loop` at its end.
pub fn link_markers(function: &mut Function) -> Result {
    function.cx.spend(function.insts.len() / 4)?;
    let mut open = Vec::new(function.cx);
    for at in function.insts.keys() {
        let kind = function.insts[at].kind;
        if matches!(kind, Kind::Else | Kind::EndIf | Kind::EndLoop) {
            function.insts[open.pop().unwrap_or(u32::MAX)].imm = at;
        }
        if matches!(kind, Kind::If | Kind::Else | Kind::Loop) {
            open.push(at);
        }
    }
    Ok(())
}

fn is_inverted(marker: &Inst) -> bool {
    modifiers(marker).contains(Modifiers::INVERTED)
}

pub(super) fn is_pseudo(inst: &Inst, opcode: Opcode) -> bool {
    inst.kind == Kind::Target && Opcode::of(inst) == opcode
}

impl Emitter<'_, '_> {
    fn inst_at(&self, at: u32) -> Inst {
        self.function.insts.get(at).copied().unwrap_or_default()
    }

    /// Whether the arm that the marker at `at` begins has nothing to do. A reload of the saved mask counts as work.
    fn is_arm_empty(&self, at: u32) -> bool {
        let arm = self.function.insts.slice(at + 1..self.inst_at(at).imm);
        arm.iter().all(|inst| is_pseudo(inst, FLIP_EXEC))
    }

    /// Scalar loads and scalar loops need an active lane to get their operands from, so such an arm must be skipped.
    fn skip_if_no_lanes(&mut self, arm: Range<u32>, target: Label) {
        let is_plain = |inst: &Inst| match (inst.kind, Opcode::of(inst)) {
            (Kind::Move, _) => true,
            (Kind::Target, opcode) => {
                opcode.is_valu() || matches!(opcode.format(), Format::Sop1 | Format::Sop2) || opcode == DEMOTE
            }
            _ => false,
        };
        if arm.end - arm.start > SHORT_ARM || !self.function.insts.slice(arm).iter().all(is_plain) {
            self.branch(S_CBRANCH_EXECZ, target);
        }
    }

    /// The mask of a divergent branch.
    fn condition(&self, marker: &Inst) -> Option<Argument> {
        self.function
            .uses(marker)
            .last()
            .filter(|operand| !operand.is(Constraints::EDGE))
            .map(|mask| self.argument(mask))
    }

    /// Lowers the marker at `at`, and returns how many instructions that covered.
    #[inline(never)]
    pub(super) fn lower_marker(&mut self, at: u32, marker: &Inst) -> u32 {
        match marker.kind {
            Kind::If => self.begin_if(at, marker, None),
            Kind::Else => {
                let Construct { inner, end, switches_arms, is_second_done } = *self.constructs.top();
                if switches_arms && !marker.is(Traits::DIVERGENT) {
                    self.branch(S_BRANCH, end);
                }
                self.bind(inner);
                if is_second_done {
                    return marker.imm - at;
                }
            }
            Kind::Loop => {
                let construct =
                    Construct { inner: self.labels.new_label(), end: self.labels.new_label(), ..Construct::default() };
                self.constructs.push(construct);
                self.prepare_for_loop(at + 1..marker.imm);
                self.bind(construct.inner);
            }
            Kind::BreakIf if self.inst_at(at + 1).kind == Kind::EndLoop => {
                self.break_if(marker, true);
                self.close();
                return 2;
            }
            Kind::BreakIf => self.break_if(marker, false),
            Kind::EndLoop if !modifiers(marker).contains(Modifiers::UNCONDITIONAL) => {
                let top = self.constructs.top().inner;
                self.branch(S_BRANCH, top);
                self.close();
            }
            _ => self.close(),
        }
        1
    }

    /// What is waited for before a loop need not be waited for in each round.
    fn prepare_for_loop(&mut self, body: Range<u32>) {
        if let Some(counts) = self.pending.waits.for_all_registers() {
            self.wait(counts);
        }
        if !self.survey.uses_lds || self.function.cx.spend((body.end - body.start) / 8).is_err() {
            return;
        }
        let (mut has_vector_memory, mut has_lds) = (false, false);
        for inst in self.function.insts.slice(body) {
            let format = Opcode::of(inst).format();
            let may_spill = inst.kind == Kind::Move && self.frame.scratch_bytes != 0;
            has_vector_memory |=
                format.is_vector_memory() || may_spill || is_pseudo(inst, BARRIER) && self.survey.fences_memory;
            has_lds |= format == Format::Ds;
        }
        if has_lds {
            self.pending.waits.assume_lds_stores();
        }
        if self.chip.is_first_generation()
            && let Some(remedy) = self.pending.hazards.enter_loop(has_vector_memory, has_lds)
        {
            self.put_word(remedy);
        }
    }

    fn close(&mut self) {
        let end = self.constructs.pop().unwrap_or_default().end;
        self.bind(end);
    }

    /// With `save`, EXEC is copied there in the same instruction. An empty first arm turns the condition round.
    fn begin_if(&mut self, at: u32, marker: &Inst, save: Option<Argument>) {
        let otherwise = marker.imm;
        let (first_is_empty, second_is_empty) = (self.is_arm_empty(at), self.is_arm_empty(otherwise));
        let (inner, end) = (self.labels.new_label(), self.labels.new_label());
        let switches_arms = !first_is_empty && !second_is_empty;
        if let (true, Some(save), Some(condition)) = (switches_arms, save, self.condition(marker))
            && self.begin_with_second_arm(at, marker, save, condition)
        {
            self.constructs.push(Construct { inner, end, switches_arms: false, is_second_done: true });
            return self.skip_if_no_lanes(at + 1..otherwise, inner);
        }
        self.constructs.push(Construct { inner, end, switches_arms, is_second_done: false });
        let inverted = is_inverted(marker) != first_is_empty;
        let (arm, skipped_to) = if first_is_empty {
            (otherwise + 2..self.inst_at(otherwise).imm.max(otherwise + 2), end)
        } else {
            (at + 1..otherwise, inner)
        };
        let Some(condition) = self.condition(marker) else {
            return self.branch(if inverted { S_CBRANCH_SCC1 } else { S_CBRANCH_SCC0 }, skipped_to);
        };
        match save {
            Some(save) => self.save_and_narrow(save, condition, inverted),
            None => {
                self.mask_op(if inverted { S_ANDN2 } else { S_AND }, code::EXEC, &[self.mask(code::EXEC), condition])
            }
        }
        self.skip_if_no_lanes(arm, skipped_to);
    }

    fn save_and_narrow(&mut self, save: Argument, condition: Argument, inverted: bool) {
        self.op(self.chip.on_mask(if inverted { S_ANDN1_SAVEEXEC } else { S_AND_SAVEEXEC }), save, &[condition]);
    }

    /// A second arm that only moves values into VGPRs goes first, where it waits for no load of the other. It runs in the
    /// other's lanes too, if they do not need what it overwrites. Returns whether it went, and the first arm has begun.
    #[inline(never)]
    fn begin_with_second_arm(&mut self, at: u32, marker: &Inst, save: Argument, condition: Argument) -> bool {
        let (function, otherwise) = (self.function, marker.imm);
        let arm = function.insts.slice(otherwise + 1..self.inst_at(otherwise).imm);
        let moves = arm.iter().filter(|inst| !is_pseudo(inst, FLIP_EXEC));
        if arm.len() > MOST_EARLY_MOVES + 1 || !moves.clone().all(|inst| self.is_vector_move(inst)) {
            return false;
        }
        let mut written = RegisterSet::EMPTY;
        moves.clone().flat_map(|inst| function.defs(inst)).for_each(|def| written.insert(self.vgprs_of(def)));
        let is_harmless = !self.may_read(at + 1..otherwise + 1, written);
        if !is_harmless {
            // A derivative would read the moved values in place of its neighbours' coordinates.
            if self.survey.takes_derivatives {
                return false;
            }
            self.save_and_narrow(save, condition, !is_inverted(marker));
        }
        let mut rest = arm;
        while let Some(next) = rest.first() {
            let done = if is_pseudo(next, FLIP_EXEC) { 1 } else { self.lower_moves(rest) };
            rest = rest.get(done as usize..).unwrap_or_default();
        }
        if is_harmless {
            self.save_and_narrow(save, condition, is_inverted(marker));
        } else {
            self.mask_op(S_ANDN2, code::EXEC, &[save, self.mask(code::EXEC)]);
        }
        true
    }

    /// Empty for anything but an ordinary VGPR.
    fn vgprs_of(&self, operand: &Operand) -> Range<u32> {
        let class =
            operand.temp().filter(|_| !operand.is(Constraints::IN_SLOT)).map(|temp| self.function.classes[temp]);
        let size = class.filter(|class| class.file == VECTOR_FILE).map_or(0, |class| class.size);
        if size == 0 { 0..0 } else { operand.register.into()..u32::from(operand.register) + u32::from(size) }
    }

    pub(super) fn is_vector_move(&self, inst: &Inst) -> bool {
        let &[to, from] = self.function.operands.slice(inst.operands()) else { return false };
        let is_plain = inst.modifiers == 0 && !from.is(Constraints::IN_SLOT);
        (inst.kind == Kind::Move || is_pseudo(inst, V_MOV)) && is_plain && !self.vgprs_of(&to).is_empty()
    }

    /// Whether an arm, with the marker that ends it, may read any of `vgprs` before it has written that. Only its first
    /// block is looked at.
    fn may_read(&self, arm: Range<u32>, mut vgprs: RegisterSet) -> bool {
        for inst in self.function.insts.slice(arm).iter().take(FARTHEST_LOOK) {
            if inst.kind.is_marker() || self.function.uses(inst).iter().any(|it| vgprs.contains_any(self.vgprs_of(it)))
            {
                return true;
            }
            self.function.defs(inst).iter().for_each(|def| vgprs.remove(self.vgprs_of(def)));
            if vgprs.count() == 0 {
                return false;
            }
        }
        true
    }

    /// At the very end of a loop, the branch is the one that goes round.
    fn break_if(&mut self, marker: &Inst, is_last: bool) {
        let Construct { inner: top, end, .. } = *self.constructs.top();
        let leaves = if modifiers(marker).contains(Modifiers::UNCONDITIONAL) {
            S_BRANCH
        } else if let Some(condition) = self.condition(marker) {
            self.mask_op(
                if is_inverted(marker) { S_AND } else { S_ANDN2 },
                code::EXEC,
                &[self.mask(code::EXEC), condition],
            );
            S_CBRANCH_EXECZ
        } else if is_inverted(marker) {
            S_CBRANCH_SCC0
        } else {
            S_CBRANCH_SCC1
        };
        if !is_last {
            self.branch(leaves, end);
        } else if leaves != S_BRANCH {
            self.branch(leaves.opposite_branch(), top);
        }
    }

    /// Lowers one of the pseudo-instructions that go with markers, and returns how many instructions that covered.
    #[inline(never)]
    pub(super) fn lower_exec_change(&mut self, at: u32, opcode: Opcode, saved: Argument) -> u32 {
        let exec = self.mask(code::EXEC);
        match opcode {
            SAVE_EXEC => {
                // Presets may go first, so that one instruction still saves and narrows EXEC.
                let function = self.function;
                let is_preset = |inst: &&Inst| {
                    inst.kind == Kind::Move && function.uses(inst).iter().all(|from| from.bits().is_some())
                };
                let presets = function.insts.slice(at + 1..function.insts.len()).iter().take_while(is_preset);
                let next = at + 1 + presets.clone().count() as u32;
                if self.inst_at(next).kind == Kind::If {
                    presets.for_each(|preset| self.lower_move(preset));
                    self.begin_if(next, &self.inst_at(next), Some(saved));
                    return next + 1 - at;
                }
                self.op(self.chip.on_mask(S_MOV), saved, &[exec]);
            }
            FLIP_EXEC if self.constructs.top().switches_arms => {
                self.mask_op(S_ANDN2, code::EXEC, &[saved, exec]);
                let marker =
                    (0..at).rev().map(|at| self.inst_at(at)).find(|inst| inst.kind == Kind::Else).unwrap_or_default();
                let end = self.constructs.top().end;
                self.skip_if_no_lanes(at + 1..marker.imm.max(at + 1), end);
            }
            RESTORE_EXEC if !self.is_exec_replaced_after(at) => self.mask_op(S_MOV, code::EXEC, &[saved]),
            _ => {}
        }
        1
    }

    /// Whether nothing depends on EXEC between `at` and the next restore, or the end of the program.
    fn is_exec_replaced_after(&self, mut at: u32) -> bool {
        loop {
            at += 1;
            match self.function.insts.get(at) {
                None => return true,
                Some(inst) if inst.kind == Kind::EndIf => {}
                Some(inst) if inst.kind == Kind::Else && self.is_arm_empty(at) => at = inst.imm,
                Some(inst) if is_pseudo(inst, RESTORE_EXEC) => return true,
                Some(inst) => return is_pseudo(inst, self.chip.on_mask(S_MOV)) && self.function.defs(inst) == [EXEC],
            }
        }
    }
}
