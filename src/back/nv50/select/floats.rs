//! Float arithmetic, conversions, derivatives and selects.

use super::super::isa::{self, Op, quad, test};
use super::super::operand::*;
use super::Selector;
use crate::api::Stage;
use crate::arena::Result;
use crate::back::machine::{Constraints, Operand};
use crate::back::select::Product;
use crate::ir::{self, DerivativeGroup, Type, Value};

const SIGN_BIT: u32 = 1 << 31;

fn rounding(op: ir::Op) -> Option<u64> {
    match op {
        ir::Op::Floor => Some(isa::ROUND_DOWN),
        ir::Op::Ceil => Some(isa::ROUND_UP),
        ir::Op::Trunc => Some(isa::ROUND_TO_ZERO),
        ir::Op::RoundEven => Some(isa::ROUND_NEAREST),
        _ => None,
    }
}

impl Selector<'_, '_> {
    pub(super) fn fraction(&mut self, source: Operand) -> Operand {
        let whole = self.compute(Op::FloatToFloat, isa::WHOLE | isa::ROUND_DOWN, [source]);
        self.compute(Op::FAdd, self.rounded(isa::SUM_TO_ZERO), [source, whole.with(NEGATE)])
    }

    /// The conversion does the rounding that comes before it.
    pub(super) fn float_to_integer(&mut self, float: Value, sign: u64) -> Operand {
        let inst = &self.program[float];
        let (mode, source) = rounding(inst.op).map_or((isa::ROUND_TO_ZERO, float), |mode| (mode, inst.args[0]));
        self.compute(Op::FloatToInteger, sign | mode, [self.values[source]])
    }

    /// The factors of `term`, if it is a product that may be fused into its only user.
    fn product(&mut self, term: Value) -> Option<[Operand; 2]> {
        let Product { value, is_negated, is_private } =
            Product::behind(self.shader, term).or_else(|| Product::of(self.shader, term, ir::Op::FMulLegacy))?;
        let inst = Some(&self.program[value]).filter(|inst| is_private && !inst.is_exact())?;
        let [a, b, _] = self.operands(inst);
        Some(match (is_negated, a.bits()) {
            (false, _) => [a, b],
            (true, Some(bits)) => [Operand::constant(bits ^ SIGN_BIT), b],
            (true, None) => [self.modified(a, NEGATE), b],
        })
    }

    /// Whether results round toward zero. Each instruction has its own bits for that, and a multiply-add has none.
    pub(super) fn truncates(&self) -> bool {
        self.shader.interface.float_modes.truncates(Type::Word)
    }

    pub(super) fn rounded(&self, to_zero: u64) -> u64 {
        if self.truncates() { to_zero } else { isa::ROUND_NEAREST }
    }

    pub(super) fn multiply_add(&mut self, [a, b, c]: [Operand; 3]) -> Operand {
        if !self.truncates() {
            return self.compute(Op::FMad, 0, [a, b, c]);
        }
        let product = self.compute(Op::FMul, isa::PRODUCT_TO_ZERO, [a, b]);
        self.compute(Op::FAdd, isa::SUM_TO_ZERO, [product, c])
    }

    pub(super) fn sum(&mut self, inst: &ir::Inst) -> Operand {
        let [a, b, _] = inst.args;
        if self.truncates() {
            return self.compute(Op::FAdd, isa::SUM_TO_ZERO, [self.values[a], self.values[b]]);
        }
        // The later product is the one whose factors stay live the shortest.
        for (term, addend) in [(a.max(b), a.min(b)), (a.min(b), a.max(b))] {
            if let Some([x, y]) = if inst.is_exact() { None } else { self.product(term) } {
                return self.compute(Op::FMad, 0, [x, y, self.values[addend]]);
            }
        }
        self.compute(Op::FAdd, 0, [self.values[a], self.values[b]])
    }

    /// The hardware's clamp lets a NaN through, and its maximum does not.
    pub(super) fn saturate(&mut self, value: Value) -> Operand {
        let clamped = self.clamp_number(value, self.values[value]);
        if self.program.known(value).is_number { clamped } else { self.compute(Op::FMax, 0, [clamped, ZERO]) }
    }

    /// `source`, which holds `value`, clamped to 0..=1: by the instruction that computes it, if that can.
    fn clamp_number(&mut self, value: Value, source: Operand) -> Operand {
        if let Some(position) = self.amendable(source).filter(|_| self.is_private(value)) {
            let producer = &mut self.out.function.insts[position];
            let info = Op::of(producer).info();
            if info.saturate != 0 && info.saturates_since <= self.chip.generation {
                isa::flip_bits(producer, info.saturate & !isa::bits_of(producer));
                return source;
            }
        }
        self.compute(Op::FloatToFloat, Op::FloatToFloat.info().saturate, [source])
    }

    /// Whether the instruction that computes `value` serves its one user and nothing else, so that it may be changed.
    pub(super) fn is_private(&self, value: Value) -> bool {
        use ir::Op::*;
        let op = self.program[value].op;
        self.shader.has_one_use(value) && op.is(ir::Traits::ALU) && !matches!(op, FNeg | FAbs | Not | ir::width_ops!())
    }

    /// The low half of a register that holds `source`.
    pub(super) fn low_half(&mut self, source: Operand) -> Operand {
        self.out.must_use_low_registers = true;
        self.register(source).with(LOW_HALF)
    }

    pub(super) fn half_to_float(&mut self, source: Operand) -> Operand {
        let half = self.low_half(source);
        self.pure(Op::HalfToFloat, 0, &[half])
    }

    pub(super) fn float_to_half(&mut self, source: Operand) -> Operand {
        self.out.must_use_low_registers = true;
        let source = self.register(source);
        let (zero, result) = (self.copy(ZERO).with(Constraints::TIED), self.temp());
        self.effect(Op::FloatToHalf, 0, &[result.with(Constraints::TIED | LOW_HALF)], &[source, zero]);
        result
    }

    /// The difference across the quad, in the direction of [`quad::ACROSS`] or [`quad::DOWN`].
    pub(super) fn derivative(&mut self, direction: u32, source: Operand) -> Result<Operand> {
        if self.has_compute_quads() {
            return Ok(self.difference(source, 0, direction));
        } else if self.stage() != Stage::Fragment {
            return Err(self.cx.unsupported("the chip has no derivatives in this stage"));
        }
        let (before, after) = (quad::OTHER_MINUS_OWN, quad::OWN_MINUS_OTHER);
        let lanes =
            if direction == quad::ACROSS { [before, after, before, after] } else { [before, before, after, after] };
        Ok(self.compute(Op::Quad, quad::bits(direction, lanes), [source, source]))
    }

    pub(super) fn has_compute_quads(&self) -> bool {
        self.shader.interface.derivative_group != DerivativeGroup::None
    }

    /// In a fragment shader every derivative is fine. A compute shader has no neighbours on a screen, so it names lanes.
    #[inline(never)]
    pub(super) fn derivative_of(&mut self, inst: &ir::Inst) -> Result<Operand> {
        use ir::Op::*;
        let (source, is_across) = (self.values[inst.args[0]], matches!(inst.op, DdxCoarse | DdxFine));
        let direction = if is_across { quad::ACROSS } else { quad::DOWN };
        let first = self.derivative(direction, source)?;
        if !self.has_compute_quads() || matches!(inst.op, DdxCoarse | DdyCoarse) {
            return Ok(first);
        }
        let (from, lanes) = if is_across { (2, 0b1100) } else { (1, 0b1010) };
        let second = self.difference(source, from, direction);
        Ok(self.overwrite(first, isa::only_lanes(lanes), second))
    }

    /// `source` in the lane that follows lane `from` of the quad in `direction`, less that in `from`.
    fn difference(&mut self, source: Operand, from: u32, direction: u32) -> Operand {
        let (source, to) = (self.register(source), from + if direction == quad::ACROSS { 1 } else { 2 });
        let start = self.pure(Op::Quad, quad::bits(from, [quad::ADD; 4]), &[source, ZERO]);
        self.pure(Op::Quad, quad::bits(to, [quad::OTHER_MINUS_OWN; 4]), &[source, start])
    }

    pub(super) fn choose(&mut self, inst: &ir::Inst) -> Operand {
        let [mut condition, mut then, mut otherwise] = self.operands(inst);
        let comparison = &self.program[inst.condition()];
        if let Some(sign) = self.sign_test(comparison) {
            let [from_zero, below] = if comparison.op == ir::Op::FGe { [then, otherwise] } else { [otherwise, then] };
            if !from_zero.is_constant() || from_zero == Operand::constant(0) {
                return self.compute(Op::Select, 0, [from_zero, below, sign]);
            }
        }
        // Only the first arm can be in `c[]`, and only the second in `a[]`. Reversing the test is free.
        let is_better_reversed = otherwise.is_constant() && !then.is_constant() || then.is_near();
        if let Some(position) =
            self.amendable(condition).filter(|_| is_better_reversed && self.is_private(inst.condition()))
        {
            let producer = &mut self.out.function.insts[position];
            if let op @ (Op::FSet | Op::ISet) = Op::of(producer) {
                isa::flip_bits(producer, test::bits(if op == Op::FSet { test::ANY } else { test::ORDERED }));
                condition = condition.flip(INVERT);
            }
        }
        if condition.is(INVERT) {
            (condition, then, otherwise) = (condition.flip(INVERT), otherwise, then);
        }
        self.select_words(condition, then, otherwise)
    }

    pub(super) fn select_words(&mut self, condition: Operand, then: Operand, otherwise: Operand) -> Operand {
        match (then.bits(), otherwise.bits()) {
            (_, Some(0)) => self.compute(Op::And, 0, [condition, then]),
            (Some(0), _) => self.compute(Op::And, 0, [condition.flip(INVERT), otherwise]),
            // As a float, a word of ones is a NaN, which is not at least zero.
            _ => self.compute(Op::Select, 0, [otherwise, then, condition]),
        }
    }

    /// If `comparison` asks on which side of zero a float is, that float.
    fn sign_test(&self, comparison: &ir::Inst) -> Option<Operand> {
        // The hardware takes a NaN for a negative number, but it is not less than zero.
        let are_numbers = || comparison.args.iter().take(2).all(|&value| self.program.known(value).is_number);
        if !(comparison.op == ir::Op::FGe || comparison.op == ir::Op::FLt && are_numbers()) {
            return None;
        }
        let [a, b, _] = self.operands(comparison);
        let sign = match (a.bits(), b.bits()) {
            (None, Some(0)) => a,
            (Some(0), None) => b.flip(NEGATE),
            _ => return None,
        };
        (!sign.is(ABSOLUTE | INVERT)).then_some(sign)
    }
}
