//! The allocator's copies, spills and reloads. They may stand between a test and its branch, so none changes SCC.

use super::super::isa::*;
use super::Emitter;
use crate::back::machine::{Class, Constraints, Inst, Operand};

impl Emitter<'_, '_> {
    #[inline(never)]
    pub(super) fn lower_move(&mut self, inst: &Inst) {
        let (&[to], &[from]) = (self.function.defs(inst), self.function.uses(inst)) else { return };
        let class = self.function.classes[to.temp().unwrap_or_default()];
        match class.file {
            SCALAR_FILE => self.move_scalars(class, &to, &from),
            VECTOR_FILE => self.move_vectors(class, &to, &from),
            _ => {
                // The moves of the scalar file come after these, so its spare register is free.
                let saved = Argument::registers(code::SPARE, self.chip.mask().size);
                self.mask_op(S_MOV, code::SPARE, &[self.mask(code::EXEC)]);
                self.mask_op(S_MOV, code::EXEC, &[Argument::constant(u32::MAX)]);
                self.move_vectors(class, &to, &from);
                self.mask_op(S_MOV, code::EXEC, &[saved]);
            }
        }
    }

    /// Lowers the first of `moves`, or the first two if they clear neighbouring VGPRs. Returns how many.
    #[inline(never)]
    pub(super) fn lower_moves(&mut self, moves: &[Inst]) -> u32 {
        let cleared = |at: usize| {
            let inst = moves.get(at).filter(|inst| self.is_vector_move(inst))?;
            let &[to, from] = self.function.operands.slice(inst.operands()) else { return None };
            Some(self.argument(&to)).filter(|to| to.size == 1 && from.bits() == Some(0)).map(|to| to.code)
        };
        if let (Some(one), Some(other)) = (cleared(0), cleared(1))
            && one.abs_diff(other) == 1
        {
            self.clear_pair(one.min(other));
            return 2;
        }
        moves.iter().take(1).for_each(|inst| self.lower_move(inst));
        1
    }

    /// No move has 64 bits, but a shift has.
    pub(super) fn clear_pair(&mut self, first: u16) {
        self.op(V_LSHRREV_B64, Argument::registers(first, 2), &[Argument::constant(0); 2]);
    }

    fn move_vectors(&mut self, class: Class, to: &Operand, from: &Operand) {
        let (target, source) = (self.argument(to), self.argument(from));
        let first_slot = self.frame.first_slot_bytes[u32::from(class.file)];
        let offset = |slot: &Operand, word: u32| first_slot + (u32::from(slot.register) + word) * 4;
        for word in 0..class.size.into() {
            if to.is(Constraints::IN_SLOT) {
                self.access_slot(SCRATCH_STORE, Argument::NONE, &[Argument::NONE, source.word(word)], offset(to, word));
            } else if from.is(Constraints::IN_SLOT) {
                self.access_slot(SCRATCH_LOAD, target.word(word), &[], offset(from, word));
            } else {
                self.op(V_MOV, target.word(word), &[source.word(word)]);
            }
        }
    }

    fn access_slot(&mut self, opcode: Opcode, result: Argument, sources: &[Argument], offset: u32) {
        let mut access = Hardware::new(opcode, result, sources);
        access.imm = offset;
        self.put_scratch_access(&mut access);
    }

    /// A slot is a lane of a VGPR.
    fn move_scalars(&mut self, class: Class, to: &Operand, from: &Operand) {
        let (target, source) = (self.argument(to), self.argument(from));
        let (spills, reloads) = (to.is(Constraints::IN_SLOT), from.is(Constraints::IN_SLOT));
        // A constant fills both words only if its sign does.
        if class.size == 2 && !spills && !reloads && matches!(from.bits(), None | Some(0 | u32::MAX)) {
            return self.op(S_MOV.widened(), target, &[source]);
        }
        for word in 0..class.size.into() {
            let slot = u32::from(if spills { to.register } else { from.register }) + word;
            let holder = Argument::vgpr(self.frame.first_lane_vgpr + (slot >> self.chip.wave_size.trailing_zeros()));
            let lane = Argument::constant(slot & (self.chip.wave_size - 1));
            match (spills, reloads) {
                (true, _) => self.op(V_WRITELANE, holder, &[source.word(word), lane]),
                (_, true) => self.op(V_READLANE, target.word(word), &[holder, lane]),
                _ => self.op(S_MOV, target.word(word), &[source.word(word)]),
            }
        }
    }
}
