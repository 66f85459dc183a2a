//! Arrays that lie in VGPRs. M0 holds the index, which is the same in all lanes.

use super::*;

impl Selector<'_, '_> {
    pub(super) fn new_array(&mut self, ir: &ir::Inst) -> Operand {
        let class = Class { is_array: true, ..Class::new(VECTOR_FILE, ir.length() as u8, 1) };
        self.define(inst(ZERO_ARRAY, Traits::FENCE), class, &[])
    }

    pub(super) fn array_access(&mut self, ir: &ir::Inst) -> Operand {
        let (index, array) = (ir.address(), ir.array());
        if index.is_some() && core::mem::replace(&mut self.m0, M0Holds::Index(index)) != M0Holds::Index(index) {
            let index = self.scalar_source(index);
            self.function.push(inst(S_MOV, Traits::FENCE), &[M0], &[index]);
        }
        let (array, relative) = (self.operand(array), if index.is_some() { M0 } else { Operand::NONE });
        if ir.op == Op::LoadArray {
            return self.define(inst(READ_ARRAY, Traits::PURE).imm(ir.offset()), VGPR, &[array, relative]);
        }
        let value = self.operand(ir.stored());
        self.function.push(inst(WRITE_ARRAY, Traits::FENCE).imm(ir.offset()), &[], &[array, value, relative]);
        Operand::NONE
    }
}
