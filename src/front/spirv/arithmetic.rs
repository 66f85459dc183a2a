//! The core instructions on scalars and vectors. Most are one IR op for each component.

use super::float_controls::{LEAST_NORMAL_HALF, flush};
use super::ids::{Domain, Vector};
use super::{Opcode, Translator, bits};
use crate::arena::{Fixed, Result};
use crate::ir::{Builder, Op, Type, Value};

/// How to compute one component.
#[derive(Clone, Copy)]
enum Lowering {
    Plain(Op),
    /// With the two operands changing places.
    Swapped(Op),
    Negated(Op),
    SwappedAndNegated(Op),
    /// By [`formula`], from this many operands.
    Formula(u32),
}

fn lowering(opcode: Opcode) -> Option<(Domain, Lowering)> {
    use {Domain::*, Lowering::*, Opcode::*};
    Some(match opcode {
        FAdd => (Floats, Plain(Op::FAdd)),
        FMul | VectorTimesScalar => (Floats, Plain(Op::FMul)),
        FNegate => (Floats, Plain(Op::FNeg)),
        FOrdEqual => (Floats, Plain(Op::FEq)),
        FUnordNotEqual => (Floats, Plain(Op::FNe)),
        FOrdLessThan => (Floats, Plain(Op::FLt)),
        FOrdGreaterThan => (Floats, Swapped(Op::FLt)),
        FOrdGreaterThanEqual => (Floats, Plain(Op::FGe)),
        FOrdLessThanEqual => (Floats, Swapped(Op::FGe)),
        FUnordLessThan => (Floats, Negated(Op::FGe)),
        FUnordGreaterThan => (Floats, SwappedAndNegated(Op::FGe)),
        FUnordGreaterThanEqual => (Floats, Negated(Op::FLt)),
        FUnordLessThanEqual => (Floats, SwappedAndNegated(Op::FLt)),
        DPdx | DPdxCoarse => (Floats, Plain(Op::DdxCoarse)),
        DPdy | DPdyCoarse => (Floats, Plain(Op::DdyCoarse)),
        DPdxFine => (Floats, Plain(Op::DdxFine)),
        DPdyFine => (Floats, Plain(Op::DdyFine)),
        IsNan | IsInf | Fwidth | FwidthCoarse | FwidthFine => (Floats, Formula(1)),
        FSub | FDiv | FRem | FMod | FOrdNotEqual | FUnordEqual => (Floats, Formula(2)),

        IAdd => (Integers, Plain(Op::IAdd)),
        ISub => (Integers, Plain(Op::ISub)),
        IMul => (Integers, Plain(Op::IMul)),
        UDiv => (Integers, Plain(Op::UDiv)),
        SDiv => (Integers, Plain(Op::IDiv)),
        UMod => (Integers, Plain(Op::URem)),
        SRem => (Integers, Plain(Op::IRem)),
        ShiftLeftLogical => (Integers, Plain(Op::Shl)),
        ShiftRightLogical => (Integers, Plain(Op::UShr)),
        ShiftRightArithmetic => (Integers, Plain(Op::IShr)),
        BitwiseAnd => (Integers, Plain(Op::And)),
        BitwiseOr => (Integers, Plain(Op::Or)),
        BitwiseXor => (Integers, Plain(Op::Xor)),
        Not => (Integers, Plain(Op::Not)),
        IEqual | PtrEqual => (Integers, Plain(Op::IEq)),
        INotEqual | PtrNotEqual => (Integers, Plain(Op::INe)),
        ULessThan => (Integers, Plain(Op::ULt)),
        SLessThan => (Integers, Plain(Op::ILt)),
        UGreaterThan => (Integers, Swapped(Op::ULt)),
        SGreaterThan => (Integers, Swapped(Op::ILt)),
        UGreaterThanEqual => (Integers, Plain(Op::UGe)),
        SGreaterThanEqual => (Integers, Plain(Op::IGe)),
        ULessThanEqual => (Integers, Swapped(Op::UGe)),
        SLessThanEqual => (Integers, Swapped(Op::IGe)),
        BitReverse => (Integers, Plain(Op::BitReverse)),
        BitCount => (Integers, Plain(Op::BitCount)),
        SNegate => (Integers, Formula(1)),
        SMod => (Integers, Formula(2)),
        BitFieldSExtract | BitFieldUExtract => (Integers, Formula(3)),
        BitFieldInsert => (Integers, Formula(4)),

        QuantizeToF16 | ImageSparseTexelsResident => (Words, Formula(1)),

        LogicalAnd => (Booleans, Plain(Op::And)),
        LogicalOr => (Booleans, Plain(Op::Or)),
        LogicalNotEqual => (Booleans, Plain(Op::Xor)),
        LogicalEqual => (Booleans, Negated(Op::Xor)),
        LogicalNot => (Booleans, Plain(Op::Not)),
        _ => return None,
    })
}

/// How many of an instruction's last operands count bits. Each may have any width.
fn bit_counts(opcode: Opcode) -> u32 {
    use Opcode::*;
    match opcode {
        ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => 1,
        BitFieldSExtract | BitFieldUExtract | BitFieldInsert => 2,
        _ => 0,
    }
}

#[inline(never)]
fn formula(b: &mut Builder, opcode: Opcode, ty: Type, [x, y, z, w]: [Value; 4]) -> Value {
    use Opcode::*;
    match opcode {
        FSub => b.fsub(x, y),
        FDiv if ty == Type::Half && b.program.float_constant(x) == Some(1.0) => b.unary(Op::Rcp, y),
        // A half has too little range for the reciprocals of all halves.
        FDiv | FRem | FMod if ty == Type::Half => {
            let [x, y] = [x, y].map(|half| b.resize_float(half, Type::Word));
            let word = divide_floats(b, opcode, x, y);
            b.resize_float(word, ty)
        }
        FDiv | FRem | FMod => divide_floats(b, opcode, x, y),
        SNegate => b.ineg(x),
        SMod if b.program.constant(y).is_some_and(|it| it.is_power_of_two() && u64::from(it) <= ty.mask() / 2) => {
            let mask = b.with_word(Op::ISub, y, 1);
            b.and(x, mask)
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
        BitFieldSExtract | BitFieldUExtract => bits::extract(b, x, y, z, opcode == BitFieldSExtract),
        BitFieldInsert => bits::insert(b, x, y, z, w),
        ImageSparseTexelsResident => b.with_word(Op::IEq, x, 0),
        _ => {
            b.cx.internal("an instruction has no formula");
            x
        }
    }
}

fn divide_floats(b: &mut Builder, opcode: Opcode, x: Value, y: Value) -> Value {
    let quotient = b.fdiv(x, y);
    if opcode == Opcode::FDiv {
        return quotient;
    }
    let whole = b.unary(if opcode == Opcode::FMod { Op::Floor } else { Op::Trunc }, quotient);
    let negated = b.fneg(y);
    b.multiply_add(negated, whole, x)
}

pub(super) fn is_between(opcode: Opcode, first: Opcode, last: Opcode) -> bool {
    (first as u32..=last as u32).contains(&(opcode as u32))
}

impl Translator<'_, '_, '_> {
    /// `count` operands from `first` on. Each has as many components as the longest, or is a scalar. The first `alike`
    /// of them are of type `ty`, and the others become words.
    #[inline]
    pub(super) fn vectors(
        &mut self,
        first: u32,
        [count, alike]: [u32; 2],
        ty: Type,
        into: &mut Fixed<Vector, 4>,
    ) -> Result<u32> {
        let mut widest = 1;
        for index in 0..count {
            into[index] =
                if index < alike { self.vector_of(first + index, ty)? } else { self.as_words(first + index, 1)? };
            self.skip_flushes(first + index, &mut into[index]);
            let width = into[index].width();
            self.require(width == 1 || widest == 1 || width == widest, "the operands differ in size")?;
            widest = widest.max(width);
        }
        Ok(widest)
    }

    #[inline(never)]
    pub(super) fn componentwise(&mut self, opcode: Opcode) -> Result {
        let (domain, lowering) =
            lowering(opcode).ok_or_else(|| match is_between(opcode, Opcode::Source, Opcode::SpecConstantOp) {
                true => self.misplaced_instruction(),
                false => self.unsupported_instruction(),
            })?;
        let count = match lowering {
            Lowering::Plain(op) => op.arity(),
            Lowering::Formula(count) => count,
            _ => 2,
        };
        // A comparison says what it gives for NaN.
        self.b.exact |= matches!(opcode, Opcode::IsNan | Opcode::IsInf | Opcode::QuantizeToF16)
            || is_between(opcode, Opcode::FOrdEqual, Opcode::FUnordGreaterThanEqual);
        let (ty, mut operands, start) = (self.operand_type(2, domain)?, Fixed::default(), self.scalars.len());
        let alike = if self.entry.has_other_widths { count - bit_counts(opcode) } else { count };
        let width = self.vectors(2, [count, alike], ty, &mut operands)?;
        for index in 0..width {
            let (b, x, y) = (&mut *self.b, operands[0].at(index), operands[1].at(index));
            let mut value = match lowering {
                Lowering::Plain(op) | Lowering::Negated(op) => b.binary(op, x, y),
                Lowering::Swapped(op) | Lowering::SwappedAndNegated(op) => b.binary(op, y, x),
                Lowering::Formula(_) => formula(b, opcode, ty, [x, y, operands[2].at(index), operands[3].at(index)]),
            };
            if matches!(lowering, Lowering::Negated(_) | Lowering::SwappedAndNegated(_)) {
                value = b.not(value);
            }
            self.scalars.push(value);
        }
        if opcode == Opcode::BitCount {
            self.convert_words(start..self.scalars.len(), self.result()?.0);
        }
        self.define_computed(start)
    }

    /// `OpDot`, `OpAny` and `OpAll`.
    #[inline(never)]
    pub(super) fn reduce(&mut self, opcode: Opcode) -> Result {
        let value = if opcode == Opcode::Dot {
            let ty = self.operand_type(2, Domain::Floats)?;
            let mut x = self.vector_of(2, ty)?;
            let mut y = self.vector_at_least(3, ty, x.width())?;
            self.skip_flushes(2, &mut x);
            self.skip_flushes(3, &mut y);
            self.b.dot(&x, &y)
        } else {
            let x = self.vector_of(2, Type::Bool)?;
            self.fold(if opcode == Opcode::Any { Op::Or } else { Op::And }, &x)
        };
        self.define_computed_scalars(&[value])
    }

    pub(super) fn fold(&mut self, op: Op, vector: &Vector) -> Value {
        vector.iter().skip(1).fold(vector.at(0), |so_far, &next| self.b.binary(op, so_far, next))
    }

    /// The instructions that give a struct of a low and a high part.
    #[inline(never)]
    pub(super) fn extended_arithmetic(&mut self, opcode: Opcode) -> Result {
        let (ty, start) = (self.operand_type(2, Domain::Integers)?, self.scalars.len());
        let x = self.vector_of(2, ty)?;
        let (y, b) = (self.vector_at_least(3, ty, x.width())?, &mut *self.b);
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
                Opcode::SMulExtended => return b.binary(Op::IMulHigh, x.at(index), y.at(index)),
                _ => return b.binary(Op::UMulHigh, x.at(index), y.at(index)),
            };
            let (one, zero) = (b.constant(ty, 1), b.constant(ty, 0));
            b.select(wrapped, one, zero)
        });
        self.scalars.extend_from_slice(&low);
        self.scalars.extend_from_slice(&high);
        self.define_pushed(start)
    }
}
