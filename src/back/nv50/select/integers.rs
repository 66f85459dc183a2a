//! Integer arithmetic. The chip multiplies only 16 or 24 bits at a time, so what is known about the size of the factors
//! decides between one instruction and several.

use super::super::isa::{self, Op};
use super::super::operand::*;
use super::Selector;
use crate::back::machine::{Constraints, Operand};
use crate::ir::{self, Value};

const MAX_16: u32 = 0xffff;
const MAX_24: u32 = 0xff_ffff;

/// What a product is added to, or subtracted from.
#[derive(Clone, Copy)]
struct Accumulator {
    /// Absent if there is nothing to add.
    total: Operand,
    /// [`MINUS`], or empty.
    sign: Constraints,
}

const NOTHING: Accumulator = Accumulator { total: Operand::NONE, sign: Constraints::empty() };

impl Selector<'_, '_> {
    /// The largest that `value` can be, unsigned.
    fn bound(&self, value: Value) -> u32 {
        self.program.known(value).bound
    }

    pub(super) fn shift(&mut self, op: Op, source: Operand, count: u32) -> Operand {
        self.compute(op, isa::shift_count(count), [source])
    }

    /// `a & mask`.
    pub(super) fn masked(&mut self, a: Operand, mask: u32) -> Operand {
        self.compute(Op::And, 0, [a, Operand::constant(mask)])
    }

    /// `base + offset`, with no instruction where constants make that needless.
    pub(super) fn offset_by(&mut self, base: Operand, offset: Operand) -> Operand {
        match (base.bits(), offset.bits()) {
            (Some(base), Some(offset)) => Operand::constant(base.wrapping_add(offset)),
            (_, Some(0)) => base,
            _ => self.compute(Op::IAdd, 0, [base, offset]),
        }
    }

    pub(super) fn shift_value(&mut self, op: Op, sign: u64, inst: &ir::Inst) -> Operand {
        let [source, mut count, _] = self.operands(inst);
        if let Some(count) = count.bits() {
            return self.compute(op, sign | isa::shift_count(count), [source]);
        }
        // The hardware does not take the count modulo 32.
        if self.bound(inst.args[1]) >= 32 {
            count = self.step(Op::And, 0, [count, Operand::constant(31)]);
        }
        self.compute(op, sign, [source, count])
    }

    pub(super) fn integer_product(&mut self, inst: &ir::Inst) -> Operand {
        self.multiply(inst, NOTHING)
    }

    pub(super) fn integer_sum(&mut self, inst: &ir::Inst) -> Operand {
        let [a, b, _] = inst.args;
        let sign = if inst.op == ir::Op::ISub { MINUS } else { Constraints::empty() };
        for (term, total) in [(b, a), (a, b)].into_iter().take(if sign.is_empty() { 2 } else { 1 }) {
            let (product, accumulator) = (&self.program[term], Accumulator { total: self.values[total], sign });
            if !self.shader.has_one_use(term) {
                continue;
            } else if product.op == ir::Op::IMul {
                return self.multiply(product, accumulator);
            } else if let Some(factor) = self.shift_as_factor(product) {
                let factors = [self.values[product.args[0]], Operand::constant(factor)];
                return self.accumulate(Op::Mul24, factors, accumulator).total;
            }
        }
        self.compute(Op::IAdd, 0, [self.values[a], self.values[b].with(sign)])
    }

    /// The factor with which a 24-bit multiply does what `inst` does, if that is a shift.
    fn shift_as_factor(&self, inst: &ir::Inst) -> Option<u32> {
        let count = self.program.constant(inst.args[1]).filter(|&count| inst.op == ir::Op::Shl && count < 24)?;
        (count >= 8 || self.bound(inst.args[0]) <= MAX_24).then_some(1 << count)
    }

    /// One multiply of the kind of `op`, with the addition if there is one.
    fn accumulate(&mut self, op: Op, [a, b]: [Operand; 2], onto: Accumulator) -> Accumulator {
        let total = if onto.total.is_none() {
            self.compute(op, 0, [a, b])
        } else {
            self.compute(if op == Op::Mul16 { Op::Mad16 } else { Op::Mad24 }, 0, [a.with(onto.sign), b, onto.total])
        };
        Accumulator { total, ..onto }
    }

    fn half(&mut self, word: Operand, half: Constraints) -> Operand {
        match word.bits() {
            Some(bits) => Operand::constant(if half == HIGH_HALF { bits >> 16 } else { bits & MAX_16 }).with(LOW_HALF),
            None => self.register(word).with(half),
        }
    }

    /// The same, for a factor that may stay in `c[]` since the other is in a register.
    fn second_half(&mut self, word: Operand, half: Constraints) -> Operand {
        let is_near = word.space() == Space::Constant && !word.is_indexed() && word.value < CONSTANT_REACH * 2;
        if !is_near || word.is(DEFERRED) {
            return self.half(word, half);
        }
        Operand { value: word.value + if half == HIGH_HALF { 2 } else { 0 }, ..word }.with(LOW_HALF)
    }

    /// The word and the half of it that `value` merely extracts.
    fn extracted_half(&self, value: Value) -> Option<(Operand, Constraints)> {
        let inst = &self.program[value];
        match (inst.op, self.program.constant(inst.args[1])) {
            (ir::Op::And, Some(MAX_16)) => Some((self.values[inst.args[0]], LOW_HALF)),
            (ir::Op::UShr, Some(16)) => Some((self.values[inst.args[0]], HIGH_HALF)),
            _ => None,
        }
    }

    /// The low word of a product.
    fn multiply(&mut self, inst: &ir::Inst, onto: Accumulator) -> Operand {
        let mut factors = [inst.args[0], inst.args[1]];
        if self.values[factors[0]].is_constant() && !self.values[factors[1]].is_constant() {
            factors.reverse();
        }
        let (words, bounds) = (factors.map(|at| self.values[at]), factors.map(|at| self.bound(at)));
        let extracted = factors.map(|at| self.extracted_half(at));
        let largest = bounds[0].max(bounds[1]);
        if largest <= MAX_16 && extracted != [None; 2] && self.use_low_form() {
            let halves = [extracted[0].unwrap_or((words[0], LOW_HALF)), extracted[1].unwrap_or((words[1], LOW_HALF))];
            let halves = halves.map(|(word, half)| self.half(word, half));
            return self.accumulate(Op::Mul16, halves, onto).total;
        } else if largest <= MAX_24 {
            return self.accumulate(Op::Mul24, words, onto).total;
        }
        // With each factor as `high << width | low`, the two high parts meet only beyond the word.
        let (op, width) = if self.use_low_form() { (Op::Mul16, 16) } else { (Op::Mul24, 24) };
        let part = |this: &mut Self, is_second: bool, half| {
            let word = if is_second { words[1] } else { words[0] };
            match op {
                Op::Mul16 if is_second && words[0].bits().is_none() => this.second_half(word, half),
                Op::Mul16 => this.half(word, half),
                _ if half == HIGH_HALF => this.shift(Op::ShiftRight, word, width),
                _ => word,
            }
        };
        let lows = [false, true].map(|is_second| part(self, is_second, LOW_HALF));
        let mut crossed = NOTHING;
        for (is_second, bound, other_low) in [(false, bounds[0], lows[1]), (true, bounds[1], lows[0])] {
            if bound >> width != 0 {
                let high = part(self, is_second, HIGH_HALF);
                crossed = self.accumulate(op, [high, other_low], crossed);
            }
        }
        let raised = if op == Op::Mul16 { crossed.total } else { self.shift(Op::ShiftLeft, crossed.total, 8) };
        let upper = self.accumulate(Op::Mul24, [raised, Operand::constant(1 << 16)], onto);
        self.accumulate(op, lows, upper).total
    }
}
