//! The core instructions on scalars and vectors. Most are one IR op for each component.

use super::float_controls::{LEAST_NORMAL_HALF, flush, round_directed};
use super::halves::takes_signed;
use super::ids::{Marks, Vector};
use super::types::Width;
use super::{Opcode, Translator};
use crate::arena::{Fixed, Result};
use crate::ir::{Builder, Op, Type, Value};

/// How to compute one component.
#[derive(Clone, Copy)]
enum Recipe {
    Plain(Op),
    /// With the two operands changing places.
    Swapped(Op),
    Negated(Op),
    SwappedAndNegated(Op),
    /// By [`formula`], from this many operands.
    Formula(u32),
}

fn recipe(opcode: Opcode) -> Option<Recipe> {
    use {Opcode::*, Recipe::*};
    Some(match opcode {
        FAdd => Plain(Op::FAdd),
        FMul | VectorTimesScalar => Plain(Op::FMul),
        FNegate => Plain(Op::FNeg),
        IAdd => Plain(Op::IAdd),
        ISub => Plain(Op::ISub),
        IMul => Plain(Op::IMul),
        UDiv => Plain(Op::UDiv),
        SDiv => Plain(Op::IDiv),
        UMod => Plain(Op::URem),
        SRem => Plain(Op::IRem),
        ConvertFToU => Plain(Op::FToU),
        ConvertFToS => Plain(Op::FToI),
        ConvertSToF => Plain(Op::IToF),
        ConvertUToF => Plain(Op::UToF),
        ShiftLeftLogical => Plain(Op::Shl),
        ShiftRightLogical => Plain(Op::UShr),
        ShiftRightArithmetic => Plain(Op::IShr),
        BitwiseAnd | LogicalAnd => Plain(Op::And),
        BitwiseOr | LogicalOr => Plain(Op::Or),
        BitwiseXor | LogicalNotEqual => Plain(Op::Xor),
        LogicalEqual => Negated(Op::Xor),
        Not | LogicalNot => Plain(Op::Not),
        BitReverse => Plain(Op::BitReverse),
        BitCount => Plain(Op::BitCount),
        IEqual => Plain(Op::IEq),
        INotEqual => Plain(Op::INe),
        ULessThan => Plain(Op::ULt),
        SLessThan => Plain(Op::ILt),
        UGreaterThan => Swapped(Op::ULt),
        SGreaterThan => Swapped(Op::ILt),
        UGreaterThanEqual => Plain(Op::UGe),
        SGreaterThanEqual => Plain(Op::IGe),
        ULessThanEqual => Swapped(Op::UGe),
        SLessThanEqual => Swapped(Op::IGe),
        FOrdEqual => Plain(Op::FEq),
        FUnordNotEqual => Plain(Op::FNe),
        FOrdLessThan => Plain(Op::FLt),
        FOrdGreaterThan => Swapped(Op::FLt),
        FOrdGreaterThanEqual => Plain(Op::FGe),
        FOrdLessThanEqual => Swapped(Op::FGe),
        FUnordLessThan => Negated(Op::FGe),
        FUnordGreaterThan => SwappedAndNegated(Op::FGe),
        FUnordGreaterThanEqual => Negated(Op::FLt),
        FUnordLessThanEqual => SwappedAndNegated(Op::FLt),
        DPdx | DPdxCoarse => Plain(Op::DdxCoarse),
        DPdy | DPdyCoarse => Plain(Op::DdyCoarse),
        DPdxFine => Plain(Op::DdxFine),
        DPdyFine => Plain(Op::DdyFine),
        SNegate | IsNan | IsInf | QuantizeToF16 | Fwidth | FwidthCoarse | FwidthFine | ImageSparseTexelsResident => {
            Formula(1)
        }
        UConvert | SConvert | FConvert | ConvertUToPtr | ConvertPtrToU => Formula(1),
        PtrEqual => Plain(Op::IEq),
        PtrNotEqual => Plain(Op::INe),
        FSub | FDiv | FRem | FMod | SMod | FOrdNotEqual | FUnordEqual => Formula(2),
        BitFieldSExtract | BitFieldUExtract => Formula(3),
        BitFieldInsert => Formula(4),
        _ => return None,
    })
}

#[inline(never)]
fn formula(b: &mut Builder, opcode: Opcode, [x, y, z, w]: [Value; 4]) -> Value {
    use Opcode::*;
    match opcode {
        // Widening the operand and rounding the result is all that these need.
        UConvert | SConvert | FConvert => x,
        FSub => b.fsub(x, y),
        FDiv => b.fdiv(x, y),
        SNegate => b.ineg(x),
        FRem | FMod => {
            let quotient = b.fdiv(x, y);
            let whole = b.unary(if opcode == FMod { Op::Floor } else { Op::Trunc }, quotient);
            let negated = b.fneg(y);
            b.multiply_add(negated, whole, x)
        }
        SMod => {
            let remainder = b.binary(Op::IRem, x, y);
            let signs = b.xor(remainder, y);
            let (signs_differ, is_inexact) = (b.with_word(Op::ILt, signs, 0), b.with_word(Op::INe, remainder, 0));
            let (is_wrong, corrected) = (b.and(signs_differ, is_inexact), b.iadd(remainder, y));
            b.select(is_wrong, corrected, remainder)
        }
        IsNan => b.binary(Op::FNe, x, x),
        IsInf => {
            let magnitude = b.fabs(x);
            b.with_float(Op::FEq, magnitude, f32::INFINITY)
        }
        FOrdNotEqual | FUnordEqual => {
            let (less, greater) = (b.flt(x, y), b.flt(y, x));
            let differ = b.or(less, greater);
            if opcode == FOrdNotEqual { differ } else { b.not(differ) }
        }
        QuantizeToF16 => {
            let half = b.unary(Op::FToHalfBits, x);
            let rounded = b.unary(Op::HalfBitsToF, half);
            flush(b, rounded, LEAST_NORMAL_HALF)
        }
        Fwidth | FwidthCoarse | FwidthFine => {
            let ops = if opcode == FwidthFine { [Op::DdxFine, Op::DdyFine] } else { [Op::DdxCoarse, Op::DdyCoarse] };
            let [across, down] = ops.map(|op| {
                let slope = b.unary(op, x);
                b.fabs(slope)
            });
            b.fadd(across, down)
        }
        BitFieldSExtract | BitFieldUExtract => {
            let field = b.ternary(if opcode == BitFieldSExtract { Op::IBitField } else { Op::UBitField }, x, y, z);
            unless_whole_word(b, z, x, field)
        }
        BitFieldInsert => {
            let one = b.word(1);
            let above = b.binary(Op::Shl, one, w);
            let ones = b.isub(above, one);
            let (mask, moved) = (b.binary(Op::Shl, ones, z), b.binary(Op::Shl, y, z));
            let differences = b.xor(x, moved);
            let changes = b.and(differences, mask);
            let merged = b.xor(x, changes);
            unless_whole_word(b, w, y, merged)
        }
        _ => b.with_word(Op::IEq, x, 0),
    }
}

/// The IR takes a field's width modulo 32.
fn unless_whole_word(b: &mut Builder, width: Value, whole: Value, field: Value) -> Value {
    let is_whole = b.with_word(Op::UGe, width, u32::BITS);
    b.select(is_whole, whole, field)
}

fn is_between(opcode: Opcode, first: Opcode, last: Opcode) -> bool {
    (first as u32..=last as u32).contains(&(opcode as u32))
}

impl Translator<'_, '_, '_> {
    /// `count` operands from `first` on. Each has as many components as the longest, or is a scalar.
    #[inline]
    pub(super) fn vectors(&mut self, first: u32, count: u32, ty: Type, into: &mut Fixed<Vector, 4>) -> Result<u32> {
        let mut widest = 1;
        for index in 0..count {
            into[index] = self.vector_of(first + index, ty)?;
            self.skip_flushes(first + index, &mut into[index]);
            let width = into[index].width();
            self.require(width == 1 || widest == 1 || width == widest, "the operands differ in size")?;
            widest = widest.max(width);
        }
        Ok(widest)
    }

    /// Extends the signs of those [`Translator::vectors`] that are 16-bit integers.
    #[inline(never)]
    pub(super) fn extend_signs(&mut self, first: u32, count: u32, operands: &mut Fixed<Vector, 4>) {
        for index in 0..count {
            let ty = self.definition(self.word(first + index)).ty;
            operands[index] = operands[index].map(|value| self.widen(value, ty, true));
        }
    }

    #[inline(never)]
    pub(super) fn componentwise(&mut self, opcode: Opcode) -> Result {
        let recipe =
            recipe(opcode).ok_or_else(|| match is_between(opcode, Opcode::Source, Opcode::SpecConstantOp) {
                true => self.misplaced_instruction(),
                false => self.unsupported_instruction(),
            })?;
        let count = match recipe {
            Recipe::Plain(op) => op.arity(),
            Recipe::Formula(count) => count,
            _ => 2,
        };
        if self.involves_wide(2, count) {
            return self.wide_instruction(opcode, None, count);
        }
        let ty = if is_between(opcode, Opcode::LogicalEqual, Opcode::LogicalNot) { Type::Bool } else { Type::Word };
        // A comparison says what it gives for NaN.
        self.b.exact |= matches!(opcode, Opcode::IsNan | Opcode::IsInf | Opcode::QuantizeToF16)
            || is_between(opcode, Opcode::FOrdEqual, Opcode::FUnordGreaterThanEqual);
        if self.entry.has_other_widths
            && opcode == Opcode::BitReverse
            && self.types[self.result()?.0].width == Width::Half
        {
            return Err(self.cx.unsupported("reversing a 16-bit integer"));
        }
        let (mut operands, start) = (Fixed::default(), self.scalars.len());
        let width = self.vectors(2, count, ty, &mut operands)?;
        if self.entry.has_other_widths && ty == Type::Word && takes_signed(opcode) {
            self.extend_signs(2, count, &mut operands);
        }
        if opcode == Opcode::FConvert {
            self.direct_rounding(&mut operands[0])?;
        }
        for index in 0..width {
            let (b, x, y) = (&mut *self.b, operands[0].at(index), operands[1].at(index));
            let mut value = match recipe {
                Recipe::Plain(op) | Recipe::Negated(op) => b.binary(op, x, y),
                Recipe::Swapped(op) | Recipe::SwappedAndNegated(op) => b.binary(op, y, x),
                Recipe::Formula(_) => formula(b, opcode, [x, y, operands[2].at(index), operands[3].at(index)]),
            };
            if matches!(recipe, Recipe::Negated(_) | Recipe::SwappedAndNegated(_)) {
                value = b.not(value);
            }
            self.scalars.push(value);
        }
        self.define_computed(start)
    }

    /// Rounds the operand of an `OpFConvert` as its `FPRoundingMode` says, which leaves nothing to round to nearest.
    #[inline(never)]
    fn direct_rounding(&mut self, operand: &mut Vector) -> Result {
        let (ty, id) = self.result()?;
        let marks = self.definition(id).marks;
        if marks.intersects(Marks::DIRECTED_ROUNDING) && self.types[ty].width == Width::Half {
            *operand = operand.map(|x| round_directed(self.b, x, marks));
        }
        Ok(())
    }

    /// `OpDot`, `OpAny` and `OpAll`.
    #[inline(never)]
    pub(super) fn reduce(&mut self, opcode: Opcode) -> Result {
        let value = if opcode == Opcode::Dot {
            let mut x = self.vector(2)?;
            let mut y = self.vector_at_least(3, x.width())?;
            self.skip_flushes(2, &mut x);
            self.skip_flushes(3, &mut y);
            self.b.dot(&x, &y)
        } else {
            let x = self.vector_of(2, Type::Bool)?;
            self.fold(if opcode == Opcode::Any { Op::Or } else { Op::And }, &x)
        };
        self.define_rounded(&[value])
    }

    pub(super) fn fold(&mut self, op: Op, vector: &Vector) -> Value {
        vector.iter().skip(1).fold(vector.at(0), |so_far, &next| self.b.binary(op, so_far, next))
    }

    /// The instructions that give a struct of the low and the high words.
    #[inline(never)]
    pub(super) fn extended_arithmetic(&mut self, opcode: Opcode) -> Result {
        let (x, start) = (self.vector(2)?, self.scalars.len());
        if self.types[self.operand(2)?.ty].width == Width::Half {
            return Err(self.cx.unsupported("carries and high products of 16-bit integers"));
        }
        let (y, b) = (self.vector_at_least(3, x.width())?, &mut *self.b);
        let op = match opcode {
            Opcode::IAddCarry => Op::IAdd,
            Opcode::ISubBorrow => Op::ISub,
            _ => Op::IMul,
        };
        let low = Vector::from_fn(x.width(), |index| b.binary(op, x.at(index), y.at(index)));
        let high = Vector::from_fn(x.width(), |index| {
            let wrapped = match opcode {
                Opcode::IAddCarry => b.binary(Op::ULt, low.at(index), x.at(index)),
                Opcode::ISubBorrow => b.binary(Op::ULt, x.at(index), y.at(index)),
                Opcode::UMulExtended => return b.binary(Op::UMulHigh, x.at(index), y.at(index)),
                _ => return b.binary(Op::IMulHigh, x.at(index), y.at(index)),
            };
            b.select_words(wrapped, 1, 0)
        });
        self.scalars.extend_from_slice(&low);
        self.scalars.extend_from_slice(&high);
        self.define_pushed(start)
    }
}
