//! Integer arithmetic, booleans and selects. The chip multiplies only 16 or 24 bits at a time, so what is known about
//! the size of the factors decides between one instruction and three.

use super::super::isa::{self, Form, Type};
use super::super::operand::*;
use super::Selector;
use super::reuse::Derived;
use crate::arena::Result;
use crate::back::machine::Operand;
use crate::back::select::Select;
use crate::ir::{self, Op, Value};

const MAX_16: u32 = 0xffff;
/// The 24-bit multiplies are signed.
const MAX_24: u32 = 0x7f_ffff;

/// A factor, and the largest that it can be.
pub type Factor = (Operand, u32);

/// The instruction that does just what `op` does.
pub fn direct(op: Op) -> Option<u64> {
    Some(match op {
        Op::IAdd => isa::ADD_U,
        Op::ISub => isa::SUB_U,
        Op::IMin => isa::MIN_S,
        Op::IMax => isa::MAX_S,
        Op::UMin => isa::MIN_U,
        Op::UMax => isa::MAX_U,
        Op::Shl => isa::SHL_B,
        Op::UShr => isa::SHR_B,
        Op::IShr => isa::ASHR_B,
        Op::And => isa::AND_B,
        Op::Or => isa::OR_B,
        Op::Xor => isa::XOR_B,
        Op::IEq => isa::EQUALS,
        Op::INe => isa::DIFFERS,
        Op::ILt => isa::CMPS_S | isa::LT,
        Op::IGe => isa::CMPS_S | isa::GE,
        Op::ULt => isa::CMPS_U | isa::LT,
        Op::UGe => isa::CMPS_U | isa::GE,
        _ => return None,
    })
}

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn integer(&mut self, inst: &ir::Inst) -> Result<Operand> {
        let ([a, b, _], is_boolean) = (self.operands(inst), inst.ty() == ir::Type::Bool);
        if let Some(narrowed) = self.on_halves(inst) {
            return Ok(narrowed);
        }
        Ok(match inst.op {
            Op::Select => self.choose(inst),
            Op::Not if is_boolean => self.modified(a, INVERT),
            Op::And | Op::Or | Op::Xor if is_boolean => self.logic(inst.op, a, b),
            Op::IAdd => self.integer_sum(inst),
            Op::IMul => self.multiply(self.factor(inst.args[0]), self.factor(inst.args[1]), Operand::NONE),
            Op::Not => self.compute(isa::NOT_B, [a]),
            Op::IAbs => {
                let source = self.register(a).with(ABSOLUTE);
                self.pure(Form::Binary, isa::ABSNEG_S, WORD, &[source])
            }
            Op::BitReverse => self.compute(isa::BFREV_B, [a]),
            Op::BitCount => self.count_bits(a),
            // `clz.b` gives all ones for zero.
            Op::FindLsb => {
                let reversed = self.compute(isa::BFREV_B, [a]);
                self.compute(isa::CLZ_B, [reversed])
            }
            Op::FindMsb => {
                let zeros = self.compute(isa::CLZ_B, [a]);
                let bit = self.compute(isa::SUB_U, [Operand::constant(31), zeros]);
                self.compute(isa::SEL_B32, [bit, a, zeros])
            }
            op => self
                .compute(direct(op).ok_or_else(|| self.cx.internal("an integer operation was not expanded"))?, [a, b]),
        })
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
        let bytes = self.values[address];
        let quotient = self.once((bytes, Derived::Shifted(shift)), |this| {
            this.scaled_by_terms(address, shift)
                .unwrap_or_else(|| this.compute(isa::SHR_B, [bytes, Operand::constant(shift)]))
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
        let counts =
            [self.convert(Type::U32, Type::U16, word), high].map(|half| self.compute(isa::CBITS_B ^ isa::FULL, [half]));
        self.compute(isa::ADD_U ^ isa::FULL | isa::OTHER_WIDTH, counts)
    }

    /// On 0 and 1, a comparison does what logic with one inverted operand would.
    pub(super) fn logic(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        let plain = [a.without(INVERT), b.without(INVERT)];
        let [kept, inverted] = if a.is(INVERT) { [plain[1], plain[0]] } else { plain };
        match (op, u32::from(a.is(INVERT)) + u32::from(b.is(INVERT))) {
            (Op::Xor, 1) => self.compute(isa::EQUALS, plain),
            (Op::Xor, _) => self.compute(isa::DIFFERS, plain),
            (Op::And, 0) => self.compute(isa::AND_B, plain),
            (Op::And, 1) => self.compute(isa::CMPS_U | isa::LT, [inverted, kept]),
            (Op::And, _) => self.compute(isa::OR_B, plain).with(INVERT),
            (_, 0) => self.compute(isa::OR_B, plain),
            (_, 1) => self.compute(isa::CMPS_U | isa::GE, [kept, inverted]),
            _ => self.compute(isa::AND_B, plain).with(INVERT),
        }
    }

    fn choose(&mut self, inst: &ir::Inst) -> Operand {
        let [mut condition, mut then, mut otherwise] = self.operands(inst);
        match (then, otherwise) {
            (ONE, ZERO) => return self.register(condition),
            (ZERO, ONE) => return self.register(self.modified(condition, INVERT)),
            _ => {}
        }
        // `sel` tests for zero itself.
        let test = &self.program[inst.args[0]];
        if matches!(test.op, Op::IEq | Op::INe) && self.operand(test.args[1]) == ZERO {
            condition = self.register(self.values[test.args[0]]);
            condition = if test.op == Op::IEq { condition.with(INVERT) } else { condition };
        }
        if condition.is(INVERT) {
            (condition, then, otherwise) = (condition.without(INVERT), otherwise, then);
        }
        self.select_halves(condition, then, otherwise)
            .unwrap_or_else(|| self.compute(isa::SEL_B32, [then, condition, otherwise]))
    }
}
