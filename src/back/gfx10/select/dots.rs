//! Dot products of packed bytes and halves.

use super::*;

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn dot(&mut self, ir: &ir::Inst) -> Operand {
        let [a, b] = [self.vgpr(ir.args[0]), self.vgpr(ir.args[1])];
        let addend = self.vector_source(ir.args[2]);
        let (opcode, parts, signed) = match ir.op {
            Op::UDot4 | Op::UDot4Sat => (Some(V_DOT4_U32), Part::BYTES, [false; 2]),
            Op::IDot4 | Op::IDot4Sat => (Some(V_DOT4_I32), Part::BYTES, [true; 2]),
            Op::UDot2 => (Some(V_DOT2_U32), Part::HALVES, [false; 2]),
            Op::IDot2 => (Some(V_DOT2_I32), Part::HALVES, [true; 2]),
            Op::MixedDot4 => (None, Part::BYTES, [true, false]),
            _ => (None, Part::HALVES, [true, false]),
        };
        if let Some(opcode) = opcode.filter(|_| self.chip.has_dot_products()) {
            let mut modifiers = Modifiers::empty();
            modifiers.set(Modifiers::CLAMP, matches!(ir.op, Op::UDot4Sat | Op::IDot4Sat));
            let sources = [a, b, addend].map(|source| source.with(HIGH_FROM_HIGH));
            return self.define(inst(opcode, Traits::PURE).modified(modifiers), VGPR, &sources);
        }
        // A signed product of 24 bits holds either kind of part, and runs at full rate.
        parts.iter().fold(addend, |sum, pair| {
            let [first, second] = pair.map(|part| {
                let multiply = inst(V_MUL_I32_I24, Traits::PURE).modified(Modifiers::PARTS).imm(part.of_both(signed));
                self.define(multiply, VGPR, &[a, b])
            });
            self.valu(V_ADD3, &[first, second, sum])
        })
    }
}
