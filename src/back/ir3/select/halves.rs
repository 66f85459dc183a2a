//! Arithmetic in half registers.
//!
//! The IR has no 16-bit type: such a value is a word that is widened for each operation and narrowed after it. Here a
//! narrowing does the operation itself, on halves, if all its operands were widened from halves. Its result is widened
//! again at once, and the widenings that nobody ends up using die. Before a5xx halves only pass through conversions.

use super::super::isa::{self, FULL, Form, OTHER_WIDTH, Type};
use super::super::operand::*;
use super::reuse::Derived;
use super::{Selector, floats, integers, present};
use crate::back::machine::Operand;
use crate::back::select::Select;
use crate::ir::eval::evaluate;
use crate::ir::{self, Op, Value};

const LOW_HALF: u32 = 0xffff;

impl Selector<'_, '_> {
    /// The half that `word` was converted from.
    fn widened_from(&self, word: Operand, from: Type, to: Type) -> Option<Operand> {
        let (bits, uses) = self.producer(word)?;
        let is_changed = to != Type::F32 && word.is(MODIFIERS);
        uses.first().copied().filter(|_| bits == isa::convert(from, to) && !is_changed)
    }

    fn widen(&mut self, half: Operand) -> Operand {
        self.convert(Type::U16, Type::U32, half)
    }

    /// The low half of a word, in a half register.
    pub(super) fn narrow(&mut self, word: Operand) -> Operand {
        if let Some(bits) = word.bits() {
            return self.pure(Form::Move, isa::MOV_HALF, HALF, &[Operand::constant(bits & LOW_HALF)]);
        }
        let word = self.register(word);
        // Integer arithmetic can write a half itself.
        let may_fold = self.chip.folds_conversions();
        let is_integer = |bits| {
            may_fold
                && bits & FULL != 0
                && matches!(isa::operation(bits), isa::ADD_U..=isa::MUL_S24 | isa::SHL_B..=isa::ASHR_B)
        };
        self.widened_from(word, Type::U16, Type::U32).unwrap_or_else(|| {
            self.once((word, Derived::Half), |this| {
                match this.binary_producer(word).filter(|&(bits, _)| is_integer(bits)) {
                    Some((bits, sources)) => this.pure(Form::Binary, bits | OTHER_WIDTH, HALF, present(&sources)),
                    None => this.convert(Type::U32, Type::U16, word),
                }
            })
        })
    }

    /// The value whose low half `value` keeps, if it only does that.
    fn masked(&self, value: Value) -> Option<Value> {
        let inst = &self.program[value];
        (inst.op == Op::And && self.program.constant(inst.args[1]) == Some(LOW_HALF)).then_some(inst.args[0])
    }

    fn low_half(&mut self, value: Value) -> Operand {
        let word = self.values[value];
        let is_half = self.widened_from(word, Type::U16, Type::U32).is_some();
        self.narrow(self.masked(value).filter(|_| !is_half).map_or(word, |whole| self.values[whole]))
    }

    #[inline(never)]
    pub(super) fn convert_half(&mut self, inst: &ir::Inst) -> Operand {
        let value = inst.args[0];
        if inst.op == Op::HalfBitsToF {
            let half = self.low_half(value);
            return self.convert(Type::F16, Type::F32, half);
        }
        let half = self.half_float_operation(&self.program[value]);
        let half = half.unwrap_or_else(|| self.convert(Type::F32, Type::F16, self.values[value]));
        self.widen(half)
    }

    /// A float as the source of a half instruction, which rounds a constant itself.
    fn half_float(&self, source: Operand) -> Option<Operand> {
        let apply = |op, bits| evaluate(op, ir::Type::Word, [bits, 0, 0]);
        match source.bits() {
            Some(bits) => (apply(Op::HalfBitsToF, apply(Op::FToHalfBits, bits)) == bits).then_some(source),
            None => Some(self.widened_from(source, Type::F16, Type::F32)?.with(source.constraints & MODIFIERS)),
        }
    }

    /// Both as halves, if at least one is in a register.
    fn half_floats(&self, a: Operand, b: Operand) -> Option<[Operand; 2]> {
        let has_register = a.temp().is_some() || b.temp().is_some();
        let is_possible = self.shader.analysis.live_ops.contains(Op::HalfBitsToF) && self.has_room_for_literals();
        (has_register && is_possible && self.chip.has_half_arithmetic())
            .then(|| Some([self.half_float(a)?, self.half_float(b)?]))?
    }

    /// A word has more than twice the digits of a half, so rounding to one and then the other changes nothing. That
    /// does not hold for `FMad`, which stays as it is.
    fn half_float_operation(&mut self, inst: &ir::Inst) -> Option<Operand> {
        let [a, b, _] = inst.op.is(ir::Traits::FLOAT).then(|| self.operands(inst))?;
        let [a, second] = self.half_floats(a, if b.is_none() { ZERO } else { b })?;
        Some(match (inst.op, floats::direct(inst.op)) {
            (Op::FNeg, _) => self.compute(isa::ABSNEG_F ^ FULL, [self.modified(a, NEGATE)]),
            (Op::FAbs, _) => self.compute(isa::ABSNEG_F ^ FULL, [self.modified(a, ABSOLUTE)]),
            (Op::FSat, _) => self.compute(isa::MAX_F ^ FULL | isa::SATURATE, [a, ZERO]),
            (Op::FAdd, _) => self.half_sum(inst, [a, second]),
            (Op::Rsq | Op::Log2 | Op::Exp2, Some(bits)) => self.compute(bits ^ FULL | isa::HALF_FUNCTION, [a]),
            (_, bits) if b.is_none() => self.compute(bits? ^ FULL, [a]),
            (_, bits) => self.compute(bits? ^ FULL, [a, second]),
        })
    }

    /// `mad.f16` rounds its product to a half, as the narrowing between the two operations did.
    fn half_sum(&mut self, inst: &ir::Inst, terms: [Operand; 2]) -> Operand {
        for (value, term, addend) in [(inst.args[0], terms[0], terms[1]), (inst.args[1], terms[1], terms[0])] {
            let product = self.binary_producer(term).filter(|_| self.shader.has_one_use(value) && !term.is(MODIFIERS));
            if let Some((bits, [a, b])) = product
                && bits == isa::MUL_F ^ FULL
                && [a, b, addend].iter().all(|source| !source.is(ABSOLUTE) && source.register != TABLE_FLOAT)
            {
                return self.compute(isa::MAD_F16, [a, b, addend]);
            }
        }
        self.compute(isa::ADD_F ^ FULL, terms)
    }

    pub(super) fn compare_half_floats(&mut self, bits: u64, a: Operand, b: Operand) -> Option<Operand> {
        let halves = self.half_floats(a, b)?;
        Some(self.compute(bits ^ FULL | OTHER_WIDTH, halves))
    }

    /// The half that `value` is the sign extension of.
    fn sign_extended(&self, value: Value) -> Option<Value> {
        let shifted = |value: Value, op| {
            Some(&self.program[value]).filter(|inst| inst.op == op && self.program.constant(inst.args[1]) == Some(16))
        };
        Some(shifted(shifted(value, Op::IShr)?.args[0], Op::Shl)?.args[0])
    }

    /// Whether `value` can be had as a half for no more than it costs as a word.
    fn is_half_integer(&self, value: Value) -> bool {
        let inst = &self.program[value];
        inst.op == Op::Const && inst.imm <= LOW_HALF
            || inst.op == Op::UShr && self.program.constant(inst.args[1]) == Some(16)
            || self.masked(value).is_some()
            || self.widened_from(self.values[value], Type::U16, Type::U32).is_some()
    }

    /// The operands of `inst` as halves, if they are extensions of halves: signed ones if `is_signed`.
    fn half_integers(&mut self, inst: &ir::Inst, is_signed: bool) -> Option<[Operand; 2]> {
        let source = |value: Value| match self.program.constant(value) {
            Some(bits) if is_signed => (bits as i16 as u32 == bits).then_some(value),
            _ if is_signed => self.sign_extended(value),
            _ => self.is_half_integer(value).then_some(value),
        };
        let values = [source(inst.args[0])?, source(inst.args[1])?];
        let is_legal = values.iter().any(|&value| self.values[value].bits().is_none()) && self.has_room_for_literals();
        is_legal.then(|| {
            values.map(|value| self.values[value].bits().map_or_else(|| self.low_half(value), Operand::constant))
        })
    }

    /// `inst` done on halves, if it compares them or keeps the low half of an operation on them.
    #[inline]
    pub(super) fn on_halves(&mut self, inst: &ir::Inst) -> Option<Operand> {
        if !self.chip.has_half_arithmetic() {
            return None;
        } else if inst.op.is(ir::Traits::TEST) {
            let is_half = |value| self.widened_from(self.values[value], Type::U16, Type::U32).is_some();
            inst.args.iter().take(2).find(|&&value| is_half(self.sign_extended(value).unwrap_or(value)))?;
            let (bits, halves) =
                (integers::direct(inst.op)?, self.half_integers(inst, matches!(inst.op, Op::ILt | Op::IGe))?);
            return Some(self.compute(bits ^ FULL | OTHER_WIDTH, halves));
        }
        // Logic, minima and shifts to the right keep the high half zero, and need no mask.
        let (operation, is_masked) =
            self.masked(self.walk.at).map_or((inst, false), |whole| (&self.program[whole], true));
        let is_short_shift = self.program.constant(operation.args[1]).is_some_and(|count| count < 16);
        let (bits, is_signed) = match operation.op {
            Op::IMul if is_masked => (isa::MUL_S24, false),
            Op::IAdd | Op::ISub if is_masked => (integers::direct(operation.op)?, false),
            Op::Shl if is_masked && is_short_shift => (isa::SHL_B, false),
            Op::IShr if is_masked && is_short_shift => (isa::ASHR_B, true),
            Op::IMin | Op::IMax if is_masked => (integers::direct(operation.op)?, true),
            Op::UShr | Op::And | Op::Or | Op::Xor | Op::UMin | Op::UMax
                if operation.op != Op::UShr || is_short_shift =>
            {
                operation
                    .args
                    .iter()
                    .find_map(|&value| self.widened_from(self.operand(value), Type::U16, Type::U32))?;
                (integers::direct(operation.op)?, false)
            }
            _ => return None,
        };
        let halves = self.half_integers(operation, is_signed)?;
        let half = self.compute(bits ^ FULL, halves);
        Some(self.widen(half))
    }

    pub(super) fn select_halves(&mut self, condition: Operand, then: Operand, otherwise: Operand) -> Option<Operand> {
        let half = |word| self.widened_from(word, Type::U16, Type::U32).filter(|_| self.chip.has_half_arithmetic());
        let (then, otherwise) = (half(then)?, half(otherwise)?);
        let condition = self.compute(isa::DIFFERS | OTHER_WIDTH, [condition, ZERO]);
        let chosen = self.compute(isa::SEL_B16, [then, condition, otherwise]);
        Some(self.widen(chosen))
    }
}
