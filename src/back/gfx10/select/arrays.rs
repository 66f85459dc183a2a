//! Arrays that lie in VGPRs. M0 holds the index, which is the same in all lanes.

use super::*;

impl Selector<'_, '_> {
    pub(super) fn new_array(&mut self, ir: &ir::Inst) -> Operand {
        let class = Class { is_array: true, ..Class::new(VECTOR_FILE, ir.length() as u8, 1) };
        self.define(inst(ZERO_ARRAY, Traits::FENCE), class, &[])
    }

    pub(super) fn array_access(&mut self, ir: &ir::Inst) -> Operand {
        let (index, array) = (ir.address(), ir.array());
        if ir.op == Op::StoreArray {
            let temp = Temp(self.operand(array).value);
            let is_all_zero = self.walk.at >= self.outer_loop_end && !self.written_arrays.contains(temp);
            if is_all_zero && self.shader.program.constant(ir.stored()) == Some(0) {
                return Operand::NONE;
            }
            self.written_arrays.insert(temp);
        }
        if index.is_some() && core::mem::replace(&mut self.m0, M0Holds::Index(index)) != M0Holds::Index(index) {
            let index = self.scalar_source(index);
            // Interpolation and messages read M0 too, without saying so.
            let has_other_readers =
                self.survey.preloads.contains(&Preload::PrimitiveMask) || self.shader.interface.stage.is_geometry();
            let traits = if has_other_readers { Traits::FENCE } else { Traits::empty() };
            self.function.push(inst(S_MOV, traits), &[M0], &[index]);
        }
        let (array, relative) = (self.operand(array), if index.is_some() { M0 } else { Operand::NONE });
        if ir.op == Op::LoadArray {
            return self.define(
                inst(READ_ARRAY, Traits::PURE | Traits::READS).imm(ir.offset()),
                VGPR,
                &[array, relative],
            );
        }
        let value = self.operand(ir.stored());
        self.function.push(inst(WRITE_ARRAY, Traits::empty()).imm(ir.offset()), &[], &[array, value, relative]);
        Operand::NONE
    }
}
