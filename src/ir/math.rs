//! Short names for building arithmetic, and the small formulas that every front end needs.

use super::{Builder, Inst, Op, Type, Value, eval};
use core::cmp::Ordering;

macro_rules! shorthands {
    ($($name:ident($($operand:ident),*) = $build:ident $op:ident;)*) => {
        impl Builder<'_, '_> {
            $(#[inline]
            pub fn $name(&mut self, $($operand: Value),*) -> Value {
                self.$build(Op::$op, $($operand),*)
            })*
        }
    };
}

shorthands! {
    fadd(a, b) = binary FAdd;
    fmul(a, b) = binary FMul;
    fmin(a, b) = binary FMin;
    fmax(a, b) = binary FMax;
    fneg(a) = unary FNeg;
    fabs(a) = unary FAbs;
    flt(a, b) = binary FLt;
    fge(a, b) = binary FGe;
    iadd(a, b) = binary IAdd;
    isub(a, b) = binary ISub;
    imul(a, b) = binary IMul;
    ieq(a, b) = binary IEq;
    and(a, b) = binary And;
    or(a, b) = binary Or;
    xor(a, b) = binary Xor;
    not(a) = unary Not;
    select(condition, then, otherwise) = ternary Select;
}

impl Builder<'_, '_> {
    /// `op` with a constant as its second operand, which has the type of `a` unless it is a count. `bits` are cut or
    /// zero-extended to that.
    pub fn with_word(&mut self, op: Op, a: Value, bits: u32) -> Value {
        let ty = if op.takes_count() { Type::Word } else { self.program[a].ty() };
        let constant = self.constant(ty, bits & ty.mask() as u32);
        self.binary(op, a, constant)
    }

    /// `op` with a constant float as its second operand.
    pub fn with_float(&mut self, op: Op, a: Value, value: f32) -> Value {
        let constant = self.float_like(a, value);
        self.binary(op, a, constant)
    }

    /// The nearest float to `value` that has the type of `other`.
    pub fn float_like(&mut self, other: Value, value: f32) -> Value {
        let ty = self.program[other].ty();
        if ty == Type::Double {
            return self.wide_constant(ty, f64::from(value).to_bits());
        }
        self.constant(ty, if ty == Type::Half { eval::to_half(value) } else { value.to_bits() })
    }

    /// An integer at the width `to`: its low bits, or extended.
    pub fn resize(&mut self, a: Value, to: Type, is_signed: bool) -> Value {
        let from = self.program[a].ty();
        match to.bits().cmp(&from.bits()) {
            Ordering::Equal => a,
            Ordering::Less => self.convert(Op::Truncate, to, a),
            Ordering::Greater => self.convert(if is_signed { Op::SignExtend } else { Op::ZeroExtend }, to, a),
        }
    }

    /// The nearest float of the width `to`.
    pub fn resize_float(&mut self, a: Value, to: Type) -> Value {
        if self.program[a].ty() == to { a } else { self.convert(Op::FConvert, to, a) }
    }

    pub fn pack(&mut self, to: Type, [low, high]: [Value; 2]) -> Value {
        self.emit(Inst::new(Op::Pack, [low, high]).with_type(to))
    }

    /// The two halves of a word or a pair, or the two words of 64 bits, low first.
    pub fn unpack(&mut self, a: Value) -> [Value; 2] {
        let part = if self.program[a].ty() == Type::Double { Type::Word } else { Type::Half };
        [self.convert(Op::Truncate, part, a), self.convert(Op::High, part, a)]
    }

    /// A select that a back end can meet, also of 64 bits.
    pub fn select_by_words(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        if self.program[then].ty() != Type::Double {
            return self.select(condition, then, otherwise);
        }
        let ([low, high], [other_low, other_high]) = (self.unpack(then), self.unpack(otherwise));
        let words = [self.select(condition, low, other_low), self.select(condition, high, other_high)];
        self.pack(Type::Double, words)
    }

    /// One of two constant words.
    pub fn select_words(&mut self, condition: Value, then: u32, otherwise: u32) -> Value {
        let (then, otherwise) = (self.word(then), self.word(otherwise));
        self.select(condition, then, otherwise)
    }

    pub fn ineg(&mut self, a: Value) -> Value {
        let zero = self.constant(self.program[a].ty(), 0);
        self.isub(zero, a)
    }

    pub fn fsub(&mut self, a: Value, b: Value) -> Value {
        let negated = self.fneg(b);
        self.fadd(a, negated)
    }

    /// Two constants give the nearest quotient, as they would have if the source's own compiler had folded them.
    pub fn fdiv(&mut self, a: Value, b: Value) -> Value {
        if self.program[a].ty() == Type::Double {
            return self.binary(Op::FDiv, a, b);
        }
        let normal = |value| self.program.float_constant(value).filter(|number| number.is_normal());
        if let (Some(x), Some(y), false) = (normal(a), normal(b), !self.may_rearrange())
            && (x / y).is_normal()
        {
            return self.float_like(a, x / y);
        }
        let reciprocal = self.unary(Op::Rcp, b);
        self.fmul(a, reciprocal)
    }

    /// `a * b + c`, contracted unless the builder is exact.
    pub fn multiply_add(&mut self, a: Value, b: Value, c: Value) -> Value {
        if !self.exact {
            return self.ternary(Op::FMad, a, b, c);
        }
        let product = self.fmul(a, b);
        self.fadd(product, c)
    }

    /// A negated vector gives its sign to the result, which may then be a product that exists already.
    pub fn dot(&mut self, a: &[Value], b: &[Value]) -> Value {
        let is_negated =
            |vector: &[Value]| self.may_rearrange() && vector.iter().all(|&x| self.program[x].op == Op::FNeg);
        let (negates_a, negates_b, mut sum) = (is_negated(a), is_negated(b), Value::NONE);
        // As the first addend, a last term that needs no product costs nothing. A position's w is one.
        let is_one = |x: &Value| self.program.float_constant(*x) == Some(1.0);
        let leads = self.may_rearrange() && a.last().into_iter().chain(b.last()).any(is_one);
        let (rest, terms) = (a.len().saturating_sub(leads.into()), a.iter().zip(b));
        for (&a, &b) in terms.clone().skip(rest).chain(terms.take(rest)) {
            let [a, b] =
                [(a, negates_a), (b, negates_b)].map(|(x, negates)| if negates { self.program[x].args[0] } else { x });
            sum = if sum.is_none() { self.fmul(a, b) } else { self.multiply_add(a, b, sum) };
        }
        if negates_a == negates_b { sum } else { self.fneg(sum) }
    }

    pub fn sin(&mut self, radians: Value) -> Value {
        self.trigonometric(Op::Sin, Op::SinTurns, radians)
    }

    pub fn cos(&mut self, radians: Value) -> Value {
        self.trigonometric(Op::Cos, Op::CosTurns, radians)
    }

    /// Scaling here, not in a back end, lets a sine and a cosine share the product.
    fn trigonometric(&mut self, of_radians: Op, of_turns: Op, radians: Value) -> Value {
        if !self.has(of_turns) {
            return self.unary(of_radians, radians);
        }
        let turns = self.with_float(Op::FMul, radians, 1.0 / core::f32::consts::TAU);
        self.unary(of_turns, turns)
    }

    pub fn pow(&mut self, base: Value, exponent: Value) -> Value {
        match self.program.float_constant(exponent) {
            Some(0.0) => self.float_like(base, 1.0),
            Some(0.5) => self.unary(Op::Sqrt, base),
            Some(1.0) => base,
            Some(2.0) => self.fmul(base, base),
            Some(4.0) => {
                let square = self.fmul(base, base);
                self.fmul(square, square)
            }
            _ => {
                let logarithm = self.unary(Op::Log2, base);
                let scaled = self.fmul(logarithm, exponent);
                self.unary(Op::Exp2, scaled)
            }
        }
    }

    /// The word `fraction`, kept below one after rounding to `ty`. Only the longer form passes a NaN on.
    pub fn below_one(&mut self, fraction: Value, ty: Type, keeps_nan: bool) -> Value {
        let largest = self.float(ty.largest_fraction());
        if !keeps_nan {
            return self.fmin(fraction, largest);
        }
        let rounds_up = self.fge(fraction, largest);
        self.select(rounds_up, largest, fraction)
    }

    /// `index` kept below `length`, which is not zero.
    pub fn clamp_index(&mut self, index: Value, length: u32) -> Value {
        self.with_word(Op::UMin, index, length.saturating_sub(1))
    }
}

/// The low word of the 33-bit factor that divides any word `n` by `divisor`, which is no power of two. With `high` the
/// upper word of its product with `n`, the quotient is `((n - high) / 2 + high) >> divisor.ilog2()`: the factor's top
/// bit adds `n`, which is halved first so as not to overflow.
pub fn long_reciprocal(divisor: u32) -> u32 {
    let excess = (2u64 << divisor.checked_ilog2().unwrap_or(0)) - u64::from(divisor);
    ((excess << 32).checked_div(divisor.into()).unwrap_or(0) + 1) as u32
}
