//! Comparisons and logic that give lane masks. A user that can take a mask inverted spares the `Not`.

use super::opcodes::vector_comparison;
use super::*;
use crate::ir::SystemValue;

/// How many instructions before a test its opposite is looked for.
const OPPOSITE_REACH: u32 = 3;

impl Selector<'_, '_> {
    /// A mask for `condition`, and whether it is inverted.
    pub(super) fn mask_of(&mut self, condition: Value) -> (Operand, bool) {
        match self.shader.program[condition] {
            ir::Inst { op: Op::Not, args: [inner, ..], .. } if !self.inverts_for_free(inner) => {
                (self.operand(inner), true)
            }
            _ => match self.opposite_mask(condition) {
                Some(opposite) => (opposite, true),
                None => (self.operand(condition), false),
            },
        }
    }

    fn inverts_for_free(&self, test: Value) -> bool {
        vector_comparison(self.shader.program[test].op, Type::Word, true).is_some()
            && self.shader.has_one_use(test)
            && !self.is_scalar(test)
    }

    fn vector_test(&mut self, test: &ir::Inst, inverted: bool) -> Operand {
        let (ty, [a, b, _]) = (self.shader.program.operand_type(test), test.args);
        let opcode = vector_comparison(test.op, ty, inverted).unwrap_or_else(|| self.cannot_select());
        if ty == Type::Double {
            let sources = self.compared_doubles(test);
            return self.compare(opcode, &sources);
        }
        let is_float = test.op.is(ir::Traits::FLOAT);
        let sources = [a, b].map(|value| {
            if ty == Type::Half { self.half_source(value, is_float) } else { self.source_for(test.op, value) }
        });
        self.compare(opcode, &sources)
    }

    pub(super) fn boolean(&mut self, at: Value, ir: &ir::Inst) -> Operand {
        let [a, b, c] = ir.args;
        match ir.op {
            Op::Not if self.inverts_for_free(a) => self.vector_test(&self.shader.program[a], true),
            Op::Not => {
                let mask = self.operand(a);
                self.mask_op(S_NOT, &[mask])
            }
            Op::And | Op::Or => {
                let (plain, inverting) = if ir.op == Op::And { (S_AND, S_ANDN2) } else { (S_OR, S_ORN2) };
                match (self.mask_of(a), self.mask_of(b)) {
                    ((x, false), (y, false)) => self.mask_op(plain, &[x, y]),
                    ((x, false), (y, true)) | ((y, true), (x, false)) => self.mask_op(inverting, &[x, y]),
                    (_, (y, true)) => {
                        let x = self.operand(a);
                        self.mask_op(inverting, &[x, y])
                    }
                }
            }
            Op::Xor => {
                let masks = [self.operand(a), self.operand(b)];
                self.mask_op(S_XOR, &masks)
            }
            Op::Select => {
                let (condition, then, otherwise) = (self.operand(a), self.operand(b), self.operand(c));
                let arms = [self.mask_op(S_AND, &[then, condition]), self.mask_op(S_ANDN2, &[otherwise, condition])];
                self.mask_op(S_OR, &arms)
            }
            _ if self.is_scalar(at) => {
                let inverted = self.set_scc(at);
                self.mask_op(S_CSELECT, &if inverted { [ZERO, ALL_ONES] } else { [ALL_ONES, ZERO] })
            }
            _ => self.first_lanes(ir).unwrap_or_else(|| self.vector_test(ir, false)),
        }
    }

    /// Where a workgroup is one row of one wave, the lanes whose number is below a constant are known.
    fn first_lanes(&mut self, test: &ir::Inst) -> Option<Operand> {
        let (program, interface, [lane, limit, _]) = (&self.shader.program, &self.shader.interface, test.args);
        let is_lane = program[lane].op == Op::System && program[lane].system_value() == (SystemValue::LocalId, 0);
        let count = match (test.op, program.constant(limit).filter(|_| is_lane)?) {
            (Op::ULt | Op::ILt, count) => count,
            (Op::IEq, 0) => 1,
            _ => return None,
        };
        let is_one_row = matches!(interface.workgroup_size, [width, 1, 1] if width <= self.chip.wave_size);
        (is_one_row && !interface.is_size_supplied && count < self.chip.wave_size)
            .then(|| self.mask_op(S_BFM, &[Operand::constant(count), ZERO]))
    }

    /// A test whose opposite has just been made needs no mask of its own, where that may be inverted.
    fn opposite_mask(&self, test: Value) -> Option<Operand> {
        let program = &self.shader.program;
        program[test].op.negation()?;
        let before = (test.0.saturating_sub(OPPOSITE_REACH)..test.0).rev().map(Value);
        let mut in_block = before.take_while(|&at| !program[at].op.is(ir::Traits::MARKER));
        let opposite = in_block.find(|&at| program[at].op != Op::Not && program.are_opposite(at, test))?;
        self.values[opposite].temp().map(Operand::of)
    }
}
