//! What a geometry shader reads and emits. Its `a[]` starts with a pointer into `p[]` for each vertex of the primitive.

use super::super::isa::Op;
use super::super::operand::*;
use super::Selector;
use super::addresses::Address;
use super::legalize::Made;
use crate::back::machine::Operand;
use crate::back::select::Select;
use crate::ir::{self, Value};

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn geometry(&mut self, inst: &ir::Inst) -> Operand {
        match inst.op {
            ir::Op::LoadPatchInput => {
                let word = self.survey.input_word(self.stage(), inst.io().pack());
                let address = Address::scaled(self.vertex_pointer(inst.vertex()), 0, word * 4);
                return self.memory_operand(place(Space::Primitive, 0), address);
            }
            ir::Op::EmitVertex => {
                self.effect(Op::Emit, 0, &[], &[]);
                self.vertex_start = self.out.function.insts.len();
            }
            _ => self.effect(Op::Restart, 0, &[], &[]),
        }
        Operand::NONE
    }

    /// Only a fixed word of `a[]` can go straight to an address register.
    fn vertex_pointer(&mut self, vertex: Value) -> Operand {
        let index = self.values.get(vertex).copied().unwrap_or(Operand::constant(0));
        if let Some(index) = index.bits() {
            return place(Space::Attribute, index * 4);
        }
        self.once(Made::Step { op: Op::LoadAttribute, bits: [0; 2], sources: [index, Operand::NONE] }, |this| {
            let address = Address::scaled(this.register(index), 2, 0);
            let bits = this.address_bits(address, 4);
            this.pure(Op::LoadAttribute, bits, &[])
        })
    }
}
