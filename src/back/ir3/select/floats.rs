//! Float arithmetic on words and halves, and derivatives.

use super::super::isa::{self, Form, Type, texture};
use super::super::operand::*;
use super::Selector;
use super::legalize::{absolute, negated};
use super::reuse::Derived;
use crate::api::Stage;
use crate::arena::Result;
use crate::back::machine::{Constraints, Operand, Traits};
use crate::back::select::{Product, Select};
use crate::ir::{self, Op, Value, conversion_ops, integer_ops, logic_ops, other_ops, width_ops, word_ops};
use core::f32::consts::TAU;

impl Selector<'_, '_> {
    #[inline]
    pub(super) fn float(&mut self, inst: &ir::Inst) -> Result<Operand> {
        use Op::*;
        let ([a, b, c], width) = (self.operands(inst), self.program.operand_type(inst));
        let (bits, [a, b]) = match inst.op {
            FAdd => return Ok(self.sum(inst)),
            FMad => return Ok(self.multiply_add(width, [a, b, c])),
            FNeg => return Ok(negated(a, width)),
            FAbs => return Ok(absolute(a, width)),
            FSat => return Ok(self.saturate(inst.args[0], a)),
            FMul => (isa::MUL_F, self.order_factors(a, b)),
            FMin => (isa::MIN_F, [a, b]),
            FMax => (isa::MAX_F, [a, b]),
            Floor => (isa::FLOOR_F, [a, b]),
            Ceil => (isa::CEIL_F, [a, b]),
            Trunc => (isa::TRUNC_F, [a, b]),
            RoundEven => (isa::RNDNE_F, [a, b]),
            Fract => (isa::ADD_F, [a, self.compute(isa::FLOOR_F, [a]).with(NEGATE)]),
            Rcp => (isa::RCP, [a, b]),
            Rsq => (isa::RSQ, [a, b]),
            Sqrt => (isa::SQRT, [a, b]),
            Exp2 => (isa::EXP2, [a, b]),
            Log2 => (isa::LOG2, [a, b]),
            SinTurns => (isa::SIN, [self.angle(a), b]),
            CosTurns => (isa::COS, [self.angle(a), b]),
            FLt => (isa::CMPS_F | isa::LT, [a, b]),
            FGe => (isa::CMPS_F | isa::GE, [a, b]),
            FEq => (isa::CMPS_F | isa::EQ, [a, b]),
            FNe => (isa::CMPS_F | isa::NE, [a, b]),
            FDiv | RcpEstimate | RsqEstimate | ir::dot_ops!() => return Err(self.unselectable()),
            FMulLegacy | Sin | Cos | Ldexp | FrexpMantissa | FrexpExponent => return Err(self.unselectable()),
            conversion_ops!() | width_ops!() | integer_ops!() | word_ops!() | logic_ops!() | other_ops!() => {
                return Err(self.unselectable());
            }
        };
        let bits = isa::at_width(bits, width);
        Ok(if b.is_none() { self.compute(bits, [a]) } else { self.compute(bits, [a, b]) })
    }

    #[inline]
    pub(super) fn multiply_add(&mut self, width: ir::Type, [a, b, c]: [Operand; 3]) -> Operand {
        let [a, b] = self.order_factors(a, b);
        self.compute(isa::at_width(isa::MAD_F32, width), [a, b, c])
    }

    /// The factors of `term`, if it is a product that a multiply-add can take over at no cost, and how much that saves.
    fn product(&self, term: Value) -> Option<(u32, [Operand; 2])> {
        let Product { value, is_negated, is_private } = Product::behind(self.shader, term)?;
        let inst = &self.program[value];
        let [a, b, _] = self.operands(inst);
        // A product with other users may stay. Fusing it too shortens the chain, but its factors live longer.
        let is_near = self.function.definition(self.values[value])? > self.walk.scope_start();
        let is_free = |factor: Operand| !factor.is(ABSOLUTE);
        let has_register = self.is_register(a.without(NEGATE)) || self.is_register(b.without(NEGATE));
        let factors = if is_negated { [negated(a, inst.ty()), b] } else { [a, b] };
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
            Some((_, [a, b], c)) => self.multiply_add(inst.ty(), [a, b, c]),
            None => self
                .compute(isa::at_width(isa::ADD_F, inst.ty()), [self.values[inst.args[0]], self.values[inst.args[1]]]),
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
            None => self.compute(isa::at_width(isa::MAX_F, self.program[value].ty()) | isa::SATURATE, [source, ZERO]),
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
