//! Float arithmetic, conversions and derivatives.

use super::super::isa::{self, Form, Type, texture};
use super::super::operand::*;
use super::Selector;
use super::reuse::Derived;
use crate::api::Stage;
use crate::arena::Result;
use crate::back::machine::{Constraints, Operand, Traits};
use crate::back::select::Select;
use crate::ir::{self, Op, Value};
use core::f32::consts::TAU;

/// The instruction that does just what `op` does.
pub fn direct(op: Op) -> Option<u64> {
    Some(match op {
        Op::FAdd => isa::ADD_F,
        Op::FMul => isa::MUL_F,
        Op::FMin => isa::MIN_F,
        Op::FMax => isa::MAX_F,
        Op::Floor => isa::FLOOR_F,
        Op::Ceil => isa::CEIL_F,
        Op::Trunc => isa::TRUNC_F,
        Op::RoundEven => isa::RNDNE_F,
        Op::FLt => isa::CMPS_F | isa::LT,
        Op::FGe => isa::CMPS_F | isa::GE,
        Op::FEq => isa::CMPS_F | isa::EQ,
        Op::FNe => isa::CMPS_F | isa::NE,
        Op::Rcp => isa::RCP,
        Op::Rsq => isa::RSQ,
        Op::Sqrt => isa::SQRT,
        Op::Exp2 => isa::EXP2,
        Op::Log2 => isa::LOG2,
        _ => return None,
    })
}

impl Selector<'_, '_> {
    #[inline]
    pub(super) fn float(&mut self, inst: &ir::Inst) -> Result<Operand> {
        let [a, b, c] = self.operands(inst);
        Ok(match inst.op {
            Op::FMad => self.multiply_add(a, b, c),
            Op::FMul => {
                let factors = self.order_factors(a, b);
                self.compute(isa::MUL_F, factors)
            }
            Op::FAdd => self.sum(inst),
            Op::FNeg => self.modified(a, NEGATE),
            Op::FAbs => self.modified(a, ABSOLUTE),
            _ => self.other_float(inst, a, b)?,
        })
    }

    #[inline(never)]
    fn other_float(&mut self, inst: &ir::Inst, a: Operand, b: Operand) -> Result<Operand> {
        if let Some(bits) = direct(inst.op) {
            let narrowed = if inst.op.is(ir::Traits::TEST) { self.compare_half_floats(bits, a, b) } else { None };
            return Ok(narrowed
                .unwrap_or_else(|| if b.is_none() { self.compute(bits, [a]) } else { self.compute(bits, [a, b]) }));
        }
        Ok(match inst.op {
            Op::FSat => self.saturate(inst.args[0], a),
            Op::Fract => {
                let whole = self.compute(isa::FLOOR_F, [a]);
                self.compute(isa::ADD_F, [a, whole.with(NEGATE)])
            }
            Op::SinTurns | Op::CosTurns => {
                let angle = self.angle(a);
                self.compute(if inst.op == Op::SinTurns { isa::SIN } else { isa::COS }, [angle])
            }
            Op::FToI | Op::FToU => match self.pixel_number(inst.args[0]) {
                Some(whole) => whole,
                None => self.convert(Type::F32, if inst.op == Op::FToI { Type::S32 } else { Type::U32 }, a),
            },
            Op::IToF => self.convert(Type::S32, Type::F32, a),
            Op::UToF => self.convert(Type::U32, Type::F32, a),
            Op::DdxCoarse => self.derivative(texture::DSX, a)?,
            Op::DdyCoarse => self.derivative(texture::DSY, a)?,
            Op::DdxFine => self.derivative(texture::DSXPP, a)?,
            Op::DdyFine => self.derivative(texture::DSYPP, a)?,
            _ => return Err(self.cx.internal("a float operation was not expanded")),
        })
    }

    #[inline]
    pub(super) fn multiply_add(&mut self, a: Operand, b: Operand, c: Operand) -> Operand {
        let [a, b] = self.order_factors(a, b);
        self.compute(isa::MAD_F32, [a, b, c])
    }

    /// The factors of `value`, if it is a product that a multiply-add can take over at no cost, and how much that saves.
    fn product(&self, mut value: Value) -> Option<(u32, [Operand; 2])> {
        let (is_negated, mut is_private) = (self.program[value].op == Op::FNeg, self.shader.has_one_use(value));
        if is_negated {
            value = self.program[value].args[0];
            is_private &= self.shader.has_one_use(value);
        }
        let inst = Some(&self.program[value]).filter(|inst| inst.op == Op::FMul)?;
        let [a, b, _] = self.operands(inst);
        // A product with other users may stay. Fusing it too shortens the chain, but its factors live longer.
        let is_near = self.function.definition(self.values[value])? > self.walk.scope_start();
        let is_free = |factor: Operand| !factor.is(ABSOLUTE);
        let has_register = self.is_register(a.without(NEGATE)) || self.is_register(b.without(NEGATE));
        let factors = if is_negated { [self.modified(a, NEGATE), b] } else { [a, b] };
        (is_free(a) && is_free(b) && (is_private || has_register && is_near && self.shader.analysis.uses[value] <= 4))
            .then_some((u32::from(is_private), factors))
    }

    fn sum(&mut self, inst: &ir::Inst) -> Operand {
        // The later product is the one that would hold up the sum.
        let (earlier, later) = (inst.args[0].min(inst.args[1]), inst.args[0].max(inst.args[1]));
        let fused = |term, addend: Value| {
            let (saving, factors) = self.product(term).filter(|_| !self.values[addend].is(ABSOLUTE))?;
            Some((saving, factors, self.values[addend]))
        };
        match [fused(earlier, later), fused(later, earlier)].into_iter().flatten().max_by_key(|fused| fused.0) {
            Some((_, [a, b], c)) => self.multiply_add(a, b, c),
            None => self.compute(isa::ADD_F, [self.values[inst.args[0]], self.values[inst.args[1]]]),
        }
    }

    fn saturate(&mut self, value: Value, source: Operand) -> Operand {
        let is_arithmetic =
            matches!(self.program[value].op, Op::FAdd | Op::FMul | Op::FMad | Op::FMin | Op::FMax | Op::Fract);
        match source.temp().filter(|_| is_arithmetic && self.shader.has_one_use(value)) {
            Some(temp) => {
                let position = self.function.temps[temp].position;
                let producer = &mut self.function.insts[position];
                isa::set_bits(producer, isa::bits_of(producer) | isa::SATURATE);
                source
            }
            None => self.compute(isa::MAX_F | isa::SATURATE, [source, ZERO]),
        }
    }

    /// An angle in turns as radians within ±π, beyond which `sin` and `cos` go wrong.
    fn angle(&mut self, turns: Operand) -> Operand {
        self.once((turns, Derived::Angle), |this| {
            let whole = this.compute(isa::RNDNE_F, [turns]);
            let part = this.compute(isa::ADD_F, [turns, whole.with(NEGATE)]);
            this.compute(isa::MUL_F, [part, float(TAU)])
        })
    }

    pub(super) fn derivative(&mut self, op: u64, source: Operand) -> Result<Operand> {
        if self.stage() != Stage::Fragment {
            return Err(self.cx.unsupported("the chip has no derivatives outside fragment shaders"));
        }
        let source = self.register(source).in_field(Field::Bit1).with(Constraints::LATE);
        let (form, overlap) = match op {
            texture::DSX | texture::DSY => (Form::Remote, Constraints::empty()),
            _ => (Form::FineDerivative, Constraints::EARLY),
        };
        let (result, bits) =
            (self.function.temp(WORD), op | texture::FULL | texture::result(Type::F32) | isa::at(1, texture::MASK));
        self.function.push(form.inst(bits, Traits::PURE), &[result.in_field(Field::Bit32).with(overlap)], &[source]);
        Ok(result)
    }
}
