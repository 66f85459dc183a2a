//! Code that runs in every lane, active or not, and the exchange between the halves of a wave of 64.

use super::super::isa::*;
use super::Emitter;

const ALL_ONES: u32 = u32::MAX;

impl Emitter<'_, '_> {
    /// Fills EXEC, or puts it back. Every move of the allocator's puts it back first, so their spare pair can hold it.
    #[inline(never)]
    pub(super) fn switch_lanes(&mut self) {
        self.runs_all_lanes = !self.runs_all_lanes;
        if self.runs_all_lanes {
            self.mask_op(S_OR_SAVEEXEC, code::SPARE, &[Argument::constant(ALL_ONES)]);
        } else {
            self.mask_op(S_MOV, code::EXEC, &[self.mask(code::SPARE)]);
        }
    }

    /// Lane *n* of a shared VGPR is lane *n* of both halves. Each half leaves its values in one, and permutes the other.
    /// EXEC is full before and after, so both registers are wholly written.
    #[inline(never)]
    pub(super) fn permute_other_half(&mut self, result: Argument, address: Argument, value: Argument) {
        let first = self.chip.granted_vgprs(self.frame.vgprs);
        let (from_low, from_high) = (Argument::vgpr(first), Argument::vgpr(first + 1));
        self.move_rows(Dpp::HIGH_HALF, from_high, value);
        self.op(S_MOV, Argument::register(code::EXEC + 1), &[Argument::constant(0)]);
        self.op(V_MOV, from_low, &[value]);
        self.op(DS_BPERMUTE, from_high, &[address, from_high]);
        self.mask_op(S_NOT, code::EXEC, &[self.mask(code::EXEC)]);
        self.op(DS_BPERMUTE, from_low, &[address, from_low]);
        self.mask_op(S_MOV, code::EXEC, &[Argument::constant(ALL_ONES)]);
        self.move_rows(Dpp::LOW_HALF, result, from_high);
        self.move_rows(Dpp::HIGH_HALF, result, from_low);
    }

    #[inline(never)]
    fn move_rows(&mut self, rows: Dpp, to: Argument, from: Argument) {
        let mut copy = Hardware::new(V_MOV, to, &[from]);
        (copy.imm, copy.modifiers) = (rows.bits(), Modifiers::DPP);
        self.put(&copy);
    }
}
