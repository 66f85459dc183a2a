//! Integer arithmetic, booleans and selects. The chip multiplies only 16 or 24 bits at a time, so what is known about
//! the size of the factors decides between one instruction and three.

use super::super::isa::{self, Form, Type};
use super::super::operand::*;
use super::legalize::inverted;
use super::reuse::Derived;
use super::{Selector, class_of};
use crate::arena::Result;
use crate::back::machine::Operand;
use crate::back::select::Select;
use crate::ir::{self, Op, Value, conversion_ops, float_ops, other_ops, width_ops};

const MAX_16: u32 = 0xffff;
/// The 24-bit multiplies are signed.
const MAX_24: u32 = 0x7f_ffff;

/// A factor, and the largest that it can be.
pub type Factor = (Operand, u32);

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn integer(&mut self, inst: &ir::Inst) -> Result<Operand> {
        use Op::*;
        let ([a, b, _], width) = (self.operands(inst), self.program.operand_type(inst));
        let (is_boolean, is_word) = (width == ir::Type::Bool, width == ir::Type::Word);
        let (bits, [a, b]) = match inst.op {
            Select => return Ok(self.choose(inst)),
            Not if is_boolean => return Ok(inverted(a)),
            And | Or | Xor if is_boolean => return Ok(self.logic(inst.op, a, b)),
            And | Or if is_word && let Some(fused) = self.bitwise(inst) => return Ok(fused),
            IAdd if is_word => return Ok(self.integer_sum(inst)),
            IMul if is_word => {
                return Ok(self.multiply(self.factor(inst.args[0]), self.factor(inst.args[1]), Operand::NONE));
            }
            IAbs => {
                let source = self.register_as(width, a).with(ABSOLUTE);
                return Ok(self.pure(Form::Binary, isa::at_width(isa::ABSNEG_S, width), class_of(width), &[source]));
            }
            BitCount => return Ok(self.count_bits(a)),
            FindMsb => return Ok(self.highest_bit(a)),
            // `clz.b` gives all ones for zero.
            FindLsb => (isa::CLZ_B, [self.compute(isa::BFREV_B, [a]), b]),
            BitReverse => (isa::BFREV_B, [a, b]),
            IAdd => (isa::ADD_U, [a, b]),
            ISub => (isa::SUB_U, [a, b]),
            IMul => (isa::MUL_S24, [a, b]),
            IMin => (isa::MIN_S, [a, b]),
            IMax => (isa::MAX_S, [a, b]),
            UMin => (isa::MIN_U, [a, b]),
            UMax => (isa::MAX_U, [a, b]),
            Shl => (isa::SHL_B, [a, self.shift_count(b, width)]),
            UShr => (isa::SHR_B, [a, self.shift_count(b, width)]),
            IShr => (isa::ASHR_B, [a, self.shift_count(b, width)]),
            And => (isa::AND_B, [a, b]),
            Or => (isa::OR_B, [a, b]),
            Xor => (isa::XOR_B, [a, b]),
            Not => (isa::NOT_B, [a, b]),
            ir::dot_ops!() => return Err(self.unselectable()),
            IEq => (isa::EQUALS, [a, b]),
            INe => (isa::DIFFERS, [a, b]),
            ILt => (isa::CMPS_S | isa::LT, [a, b]),
            IGe => (isa::CMPS_S | isa::GE, [a, b]),
            ULt => (isa::CMPS_U | isa::LT, [a, b]),
            UGe => (isa::CMPS_U | isa::GE, [a, b]),
            UDiv | URem | IDiv | IRem | UMulHigh | IMulHigh | UBitField | IBitField => return Err(self.unselectable()),
            float_ops!() | conversion_ops!() | width_ops!() | other_ops!() => return Err(self.unselectable()),
        };
        let bits = isa::at_width(bits, width);
        Ok(if b.is_none() { self.compute(bits, [a]) } else { self.compute(bits, [a, b]) })
    }

    /// An `And` or an `Or` that does the work of the shift or the mask before it, where no operand is the worse for that.
    fn bitwise(&mut self, outer: &ir::Inst) -> Option<Operand> {
        let [a, b, _] = outer.args;
        let legal = |value: Value| match self.values[value].bits() {
            Some(bits) => (bits <= isa::MAX_BITWISE_IMMEDIATE).then_some(indexed(BITWISE_IMMEDIATE, bits)),
            None => Some(self.values[value]).filter(|&source| self.is_register(source)),
        };
        let (bits, sources) = [(a.max(b), a.min(b)), (a.min(b), a.max(b))].into_iter().find_map(|(term, other)| {
            let inner = &self.program[term];
            let bits = match (inner.op, outer.op) {
                (Op::UShr, Op::And) => isa::SHRM,
                (Op::Shl, Op::And) => isa::SHLM,
                (Op::UShr, _) => isa::SHRG,
                (Op::Shl, _) => isa::SHLG,
                (Op::And, Op::Or) => isa::ANDG,
                _ => return None,
            };
            let is_near = self.function.definition(self.values[term])? > self.walk.scope_start();
            let source = Some(self.values[inner.args[0]]).filter(|&source| self.is_register(source))?;
            (self.chip.is_a6xx() && is_near && self.shader.has_one_use(term))
                .then_some((bits, [legal(inner.args[1])?, source, legal(other)?]))
        })?;
        Some(self.pure(Form::Ternary, bits, WORD, &sources))
    }

    /// The IR's count is a word, but both sources of an instruction have one width.
    fn shift_count(&mut self, count: Operand, width: ir::Type) -> Operand {
        match count.bits() {
            _ if !width.is_narrow() => count,
            Some(bits) => Operand::constant(bits % ir::Type::Half.bits()),
            None => self.narrow(count),
        }
    }

    fn highest_bit(&mut self, word: Operand) -> Operand {
        let zeros = self.compute(isa::CLZ_B, [word]);
        let bit = self.compute(isa::SUB_U, [Operand::constant(u32::BITS - 1), zeros]);
        self.compute(isa::SEL_B32, [bit, word, zeros])
    }

    /// The largest that `value` can be, unsigned.
    pub(super) fn bound(&self, value: Value) -> u32 {
        self.program.known(value).bound
    }

    fn factor(&self, value: Value) -> Factor {
        (self.values[value], self.bound(value))
    }

    /// `a + addend`, where `a` may be absent.
    pub(super) fn plus(&mut self, a: Operand, addend: u32) -> Operand {
        match a.bits().or(a.is_none().then_some(0)) {
            Some(bits) => Operand::constant(bits.wrapping_add(addend)),
            None if addend == 0 => a,
            None => {
                self.once((a, Derived::Plus(addend)), |this| this.compute(isa::ADD_U, [a, Operand::constant(addend)]))
            }
        }
    }

    /// `inst` as a value times a constant, if it is that.
    fn as_product(&self, inst: &ir::Inst) -> Option<(Value, u32)> {
        let constant = self.program.constant(inst.args[1]).filter(|_| matches!(inst.op, Op::Shl | Op::IMul))?;
        Some((inst.args[0], if inst.op == Op::Shl { 1 << (constant % 32) } else { constant }))
    }

    fn integer_sum(&mut self, inst: &ir::Inst) -> Operand {
        let [a, b, _] = inst.args;
        for (term, addend) in [(b, a), (a, b)].into_iter().filter(|&(term, _)| self.shader.has_one_use(term)) {
            let product = &self.program[term];
            let factors = match self.as_product(product) {
                // The bits that a 24-bit multiply does not see would have been shifted out.
                Some((value, factor)) if factor % 256 == 0 => {
                    [(self.values[value], 0), (Operand::constant(factor), factor)]
                }
                Some((value, factor)) => [self.factor(value), (Operand::constant(factor), factor)],
                None if product.op == Op::IMul => [self.factor(product.args[0]), self.factor(product.args[1])],
                None => continue,
            };
            if factors.iter().all(|factor| factor.1 <= MAX_24) {
                return self.compute(isa::MAD_S24, [factors[0].0, factors[1].0, self.values[addend]]);
            }
        }
        self.compute(isa::ADD_U, [self.values[a], self.values[b]])
    }

    /// The low word of a product, plus an addend that may be absent.
    pub(super) fn multiply(&mut self, (a, a_bound): Factor, (b, b_bound): Factor, addend: Operand) -> Operand {
        let is_short = a_bound.max(b_bound) <= MAX_24;
        let product = match b.bits() {
            Some(1) => a,
            _ if is_short && !addend.is_none() => return self.compute(isa::MAD_S24, [a, b, addend]),
            Some(factor) if factor.is_power_of_two() => {
                self.compute(isa::SHL_B, [a, Operand::constant(factor.ilog2())])
            }
            _ if is_short => self.compute(isa::MUL_S24, [a, b]),
            _ => {
                let mut sum = self.compute(isa::MULL_U, [a, b]);
                for (low, high, _) in [(a, b, b_bound), (b, a, a_bound)].into_iter().filter(|part| part.2 > MAX_16) {
                    sum = self.compute(isa::MADSH_M16, [low, high, sum]);
                }
                sum
            }
        };
        if addend.is_none() { product } else { self.compute(isa::ADD_U, [product, addend]) }
    }

    /// `(address >> shift) + addend`, where the address is a multiple of that unit, or absent.
    pub(super) fn scaled(&mut self, address: Value, shift: u32, addend: u32) -> Operand {
        if address.is_none() {
            return Operand::constant(addend);
        }
        // Shifting back only clears the top bits, which no addend has to make up for.
        let product =
            self.as_product(&self.program[address]).filter(|_| addend == 0 && self.shader.has_one_use(address));
        if let Some((index, _)) =
            product.filter(|&(_, stride)| stride == 1 << shift && self.bound(address) > i32::MAX as u32)
        {
            return self.compute(isa::AND_B, [self.values[index], Operand::constant(u32::MAX >> shift)]);
        }
        let bytes = self.values[address];
        let quotient = self.once((bytes, Derived::Shifted(shift)), |this| {
            this.scaled_by_terms(address, shift)
                // An address may be negative where its offset makes up for that.
                .unwrap_or_else(|| this.compute(isa::ASHR_B, [bytes, Operand::constant(shift)]))
        });
        self.plus(quotient, addend)
    }

    /// Divides the strides of one or two indices, so that the address in bytes need not be computed.
    fn scaled_by_terms(&mut self, address: Value, shift: u32) -> Option<Operand> {
        let inst = Some(&self.program[address]).filter(|_| self.bound(address) != u32::MAX)?;
        let term = |value: Value| {
            let (index, stride) =
                self.as_product(&self.program[value]).filter(|(_, stride)| stride.trailing_zeros() >= shift)?;
            Some((self.factor(index), (Operand::constant(stride >> shift), stride >> shift)))
        };
        let (first, second) = match inst.op {
            Op::IAdd => (term(inst.args[0])?, Some(term(inst.args[1])?)),
            _ => (term(address)?, None),
        };
        let sum = self.multiply(first.0, first.1, Operand::NONE);
        Some(second.map_or(sum, |(index, stride)| self.multiply(index, stride, sum)))
    }

    fn count_bits(&mut self, word: Operand) -> Operand {
        if self.chip.generation < 5 {
            return self.compute(isa::CBITS_B, [word]);
        }
        let high = self.compute(isa::SHR_B | isa::OTHER_WIDTH, [word, Operand::constant(16)]);
        let counts = [self.convert(Type::U32, Type::U16, word), high]
            .map(|half| self.compute(isa::at_width(isa::CBITS_B, ir::Type::Half), [half]));
        self.compute(isa::at_width(isa::ADD_U, ir::Type::Half) | isa::OTHER_WIDTH, counts)
    }

    /// On 0 and 1, a comparison does what logic with one inverted operand would.
    pub(super) fn logic(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        let plain = [a.without(INVERT), b.without(INVERT)];
        let [kept, flipped] = if a.is(INVERT) { [plain[1], plain[0]] } else { plain };
        match (op, u32::from(a.is(INVERT)) + u32::from(b.is(INVERT))) {
            (Op::Xor, 1) => self.compute(isa::EQUALS, plain),
            (Op::Xor, _) => self.compute(isa::DIFFERS, plain),
            (Op::And, 0) => self.compute(isa::AND_B, plain),
            (Op::And, 1) => self.compute(isa::CMPS_U | isa::LT, [flipped, kept]),
            (Op::And, _) => self.compute(isa::OR_B, plain).with(INVERT),
            (_, 0) => self.compute(isa::OR_B, plain),
            (_, 1) => self.compute(isa::CMPS_U | isa::GE, [kept, flipped]),
            _ => self.compute(isa::AND_B, plain).with(INVERT),
        }
    }

    /// `sel` tests a source of its own width for zero.
    fn choose(&mut self, inst: &ir::Inst) -> Operand {
        let ([boolean, then, otherwise], width) = (self.operands(inst), inst.ty());
        let at_width = |this: &mut Self, boolean| if width.is_narrow() { this.narrow(boolean) } else { boolean };
        if let (ONE, ZERO) | (ZERO, ONE) = (then, otherwise) {
            let number = self.register(if then == ONE { boolean } else { inverted(boolean) });
            return at_width(self, number);
        }
        let test = &self.program[inst.condition()];
        let tests_for_zero = matches!(test.op, Op::IEq | Op::INe)
            && self.operand(test.args[1]) == ZERO
            && self.program.operand_type(test).is_narrow() == width.is_narrow();
        let (condition, is_inverted) = match tests_for_zero {
            true => (self.register_as(width, self.values[test.args[0]]), test.op == Op::IEq),
            false => (at_width(self, boolean.without(INVERT)), boolean.is(INVERT)),
        };
        let sources = if is_inverted { [otherwise, condition, then] } else { [then, condition, otherwise] };
        self.compute(isa::at_width(isa::SEL_B32, width), sources)
    }
}
