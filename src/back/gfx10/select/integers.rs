//! What small integers allow. A product of 24-bit factors runs at full rate, where one of words takes four times as long;
//! and SDWA reads a byte or a half of a register, so that nothing need extract it.

use super::*;

const FACTOR_BITS: u32 = 24;
/// The sum of two numbers of a lesser magnitude is a signed factor still.
const SMALL: u32 = 1 << (FACTOR_BITS - 2);

/// A value that is a part of another, extended to a word.
#[derive(Clone, Copy)]
struct Extract {
    holder: Value,
    part: Part,
    is_signed: bool,
}

impl Selector<'_, '_> {
    /// Whether `value` lies within 2^22 of zero, as a signed number.
    fn is_small(&self, value: Value) -> bool {
        let (program, ir) = (&self.shader.program, &self.shader.program[value]);
        match ir.op {
            Op::Const => (ir.bits() as i32).unsigned_abs() < SMALL,
            Op::SignExtend => true,
            Op::IBitField => program.constant(ir.args[2]).is_some_and(|width| width % 32 <= SMALL.ilog2()),
            Op::IShr => program.constant(ir.args[1]).is_some_and(|count| 32 - count % 32 <= SMALL.ilog2()),
            Op::UDot4 | Op::IDot4 | Op::MixedDot4 => program.known(ir.args[2]).bound < SMALL / 2,
            _ => program.known(value).bound < SMALL,
        }
    }

    fn fits_signed(&self, value: Value) -> bool {
        let ir = &self.shader.program[value];
        self.is_small(value)
            || matches!(ir.op, Op::IAdd | Op::ISub) && self.is_small(ir.args[0]) && self.is_small(ir.args[1])
    }

    fn fits_unsigned(&self, value: Value) -> bool {
        self.shader.program.known(value).bound < 1 << FACTOR_BITS
    }

    /// The product and the multiply-add that serve these factors, if any do.
    fn short_products(&self, a: Value, b: Value) -> Option<[Opcode; 2]> {
        if self.fits_unsigned(a) && self.fits_unsigned(b) {
            return Some([V_MUL_U32_U24, V_MAD_U32_U24]);
        }
        (self.fits_signed(a) && self.fits_signed(b)).then_some([V_MUL_I32_I24, V_MAD_I32_I24])
    }

    /// A short value plus what the lanes share, such as an invocation's number, times a short scalar. The scalar unit
    /// multiplies the shared part.
    fn distribute(&mut self, sum: Value, factor: Value) -> Option<Operand> {
        let (mut rest, mut shared) = (sum, heapless::Vec::<(Opcode, Value), 3>::new());
        while !self.fits_unsigned(rest) {
            let ir::Inst { op, args: [a, b, _], .. } = self.shader.program[rest];
            let (term, opcode);
            (rest, term, opcode) = match op {
                Op::IAdd if self.is_scalar(a) => (b, a, S_ADD),
                Op::IAdd if self.is_scalar(b) => (a, b, S_ADD),
                Op::ISub if self.is_scalar(b) => (a, b, S_SUB),
                _ => return None,
            };
            shared.push((opcode, term)).ok()?;
        }
        let mut total = ZERO;
        for &(opcode, term) in shared.iter().rev() {
            let term = self.scalar_source(term);
            let sources = self.make_scalar_sources([total, term]);
            total = if total == ZERO && opcode == S_ADD { term } else { self.salu(opcode, &sources) };
        }
        let scalar_factor = self.scalar_source(factor);
        let sources = self.make_scalar_sources([total, scalar_factor]);
        let sources = [self.vgpr(rest), self.vector_source(factor), self.salu(S_MUL, &sources)];
        Some(self.valu_on(V_MAD_U32_U24, sources))
    }

    pub(super) fn cheap_product(&mut self, a: Value, b: Value) -> Option<Operand> {
        if let Some([opcode, _]) = self.short_products(a, b) {
            return Some(self.vector_alu(opcode, Op::IMul, &[a, b]));
        } else if self.is_scalar(b)
            && self.fits_unsigned(b)
            && let Some(product) = self.distribute(a, b)
        {
            return Some(product);
        }
        let factor = self.shader.program.constant(b).filter(|&factor| factor != 0)?;
        let (low, place) = (factor.trailing_zeros(), |bit: u32| Operand::constant(bit.trailing_zeros()));
        let (with_less, with_more) = (factor - (1 << low), factor.wrapping_add(1 << low));
        if !(with_less.is_power_of_two() || with_more.is_power_of_two() && low == 0) {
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
        let (opcode, operands) = [(a, b), (b, a)].into_iter().find_map(|(product, addend)| {
            let [x, y, _] = self.absorbable(product, Op::IMul)?.args;
            self.short_products(x, y).map(|[_, opcode]| (opcode, [x, y, addend]))
        })?;
        Some(self.vector_alu(opcode, Op::IMul, &operands))
    }

    /// `(x + y) >> right << left`, which turns an index of numbers into the address of their vector, in two instructions.
    pub(super) fn aligned_sum(&mut self, shifted: Value, count: Value) -> Option<Operand> {
        let [sum, right, _] = self.absorbable(shifted, Op::UShr)?.args;
        let (left, right) = (self.shader.program.constant(count)? % 32, self.shader.program.constant(right)? % 32);
        let ([x, y, _], excess) =
            (self.absorbable(sum, Op::IAdd).filter(|_| self.is_plain(sum))?.args, left.checked_sub(right)?);
        let sources = [self.vector_source(x), self.vector_source(y), Operand::constant(excess)];
        let scaled = self.valu(V_ADD_LSHL, &sources);
        Some(self.valu_on(V_AND, [Operand::constant(u32::MAX << left), scaled]))
    }

    /// `base ^ ((base ^ field) & mask)`, which is how a field is inserted.
    pub(super) fn insert_field(&mut self, base: Value, change: Value) -> Option<Operand> {
        let [difference, mask, _] = self.absorbable(change, Op::And)?.args;
        let field = match self.absorbable(difference, Op::Xor)?.args {
            [same, field, _] | [field, same, _] if same == base => field,
            _ => return None,
        };
        Some(self.vector_alu(V_BFI, Op::Xor, &[mask, field, base]))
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
