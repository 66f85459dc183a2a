//! What small integers allow. A product of 24-bit factors runs at full rate, where one of words takes four times as long;
//! and SDWA reads a byte or a half of a register, so that nothing need extract it.

use super::*;

/// A value that is a part of another, extended to a word.
#[derive(Clone, Copy)]
struct Extract {
    holder: Value,
    part: Part,
    is_signed: bool,
}

impl Selector<'_, '_> {
    fn are_short_factors(&self, a: Value, b: Value) -> bool {
        self.shader.program.known(a).bound.max(self.shader.program.known(b).bound) < 1 << 24
    }

    pub(super) fn cheap_product(&mut self, a: Value, b: Value) -> Option<Operand> {
        if self.are_short_factors(a, b) {
            return Some(self.vector_alu(V_MUL_U32_U24, Op::IMul, &[a, b]));
        }
        let factor = self.shader.program.constant(b).filter(|&factor| factor != 0)?;
        let (low, place) = (factor.trailing_zeros(), |bit: u32| Operand::constant(bit.trailing_zeros()));
        let (with_less, with_more) = (factor - (1 << low), factor.wrapping_add(1 << low));
        if !with_less.is_power_of_two() && !(with_more.is_power_of_two() && low == 0) {
            return None;
        }
        let value = self.vgpr(a);
        if !with_less.is_power_of_two() {
            let shifted = self.valu(V_LSHLREV, &[place(with_more), value]);
            return Some(self.valu(V_SUB_U32, &[shifted, value]));
        }
        let lesser = if low == 0 { value } else { self.valu(V_LSHLREV, &[Operand::constant(low), value]) };
        Some(self.valu(V_LSHL_ADD, &[value, place(with_less), lesser]))
    }

    pub(super) fn short_multiply_add(&mut self, a: Value, b: Value) -> Option<Operand> {
        let operands = [(a, b), (b, a)].into_iter().find_map(|(product, addend)| {
            let [x, y, _] = self.absorbable(product, Op::IMul)?.args;
            self.are_short_factors(x, y).then_some([x, y, addend])
        })?;
        Some(self.vector_alu(V_MAD_U32_U24, Op::IMul, &operands))
    }

    #[inline]
    fn as_extract(&self, value: Value) -> Option<Extract> {
        let (program, ir) = (&self.shader.program, &self.shader.program[value]);
        let [holder, second, third] = ir.args;
        let (holder, offset, width) = match ir.op {
            Op::And => (holder, 0, program.constant(second).filter(|mask| matches!(mask, 0xff | 0xffff))?.count_ones()),
            Op::UShr | Op::IShr => (holder, program.constant(second)?, 32u32.wrapping_sub(program.constant(second)?)),
            Op::UBitField | Op::IBitField => (holder, program.constant(second)?, program.constant(third)?),
            Op::ZeroExtend | Op::SignExtend if !matches!(program[holder].op, Op::Const) => {
                let (word, is_high) = self.holder_of(holder);
                (word, if is_high { 16 } else { 0 }, program[holder].ty().bits())
            }
            _ => return None,
        };
        // A load has extended it already.
        let is_free = self.values[value] == self.values[holder];
        let is_plain = ir.ty() == Type::Word && !self.is_scalar(value) && !is_free;
        Some(Extract { holder, part: Part::of_bits(offset, width).filter(|_| is_plain)?, is_signed: ir.op.is_signed() })
    }

    pub(super) fn convert_byte(&mut self, value: Value) -> Option<Operand> {
        let Extract { holder, part, .. } = self.as_extract(value).filter(|it| !it.is_signed)?;
        let opcode = *BYTE_CONVERSIONS.0.get(part as usize)?;
        let source = self.vgpr(holder);
        Some(self.valu(opcode, &[source]))
    }

    /// A short instruction on integers, if it can read any of `values` as a part. It then has no room for a literal.
    pub(super) fn on_parts(&mut self, opcode: Opcode, values: &[Value]) -> Option<Operand> {
        let is_literal =
            |&value: &Value| self.shader.program.constant(value).is_some_and(|bits| inline_constant(bits).is_none());
        if !values.iter().any(|&value| self.as_extract(value).is_some()) || values.iter().any(is_literal) {
            return None;
        }
        let (mut sources, mut selects) = ([Operand::NONE; 2], [Part::Whole.select(false); 2]);
        for ((source, select), &value) in sources.iter_mut().zip(&mut selects).zip(values) {
            (*source, *select) = match self.as_extract(value) {
                Some(Extract { holder, part, is_signed }) => (self.vgpr(holder), part.select(is_signed)),
                None => (self.vector_source(value), *select),
            };
        }
        let instruction = inst(opcode, Traits::PURE).modified(Modifiers::PARTS).imm(selects[0] | selects[1] << 8);
        Some(self.define(instruction, VGPR, sources.get(..values.len())?))
    }
}
