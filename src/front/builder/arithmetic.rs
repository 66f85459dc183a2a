//! Constants, vectors and arithmetic.

use super::{Definition, Translator};
use crate::api::Stage;
use crate::api::builder::Op as Public;
use crate::api::builder::record::Kind;
use crate::arena::{Fixed, Result};
use crate::front::floats::compare;
use crate::ir::{Op, Traits, Type, Value, derivative_ops, dot_ops, logic_ops};

/// Lists the IR's op for each public one, and checks at compile time that they are in order and all there.
macro_rules! lowered {
    ($($public:ident $op:ident,)*) => {
        const LOWERED: &[Op] = &[$(Op::$op),*];

        const _: () = {
            let (order, mut index) = ([$(Public::$public),*], 0);
            while index < order.len() {
                assert!(order[index] as usize == index);
                match order[index] { $(Public::$public)|* => index += 1 }
            }
        };
    };
}

lowered! {
    Fadd FAdd, Fsub FAdd, Fmul FMul, Fdiv FMul, Fmad FMad, Fmin FMin, Fmax FMax, Fneg FNeg, Fabs FAbs, Saturate FSat,
    Floor Floor, Ceil Ceil, Trunc Trunc, RoundEven RoundEven, Fract Fract, Rsqrt Rsq, Sqrt Sqrt, Exp2 Exp2, Log2 Log2,
    Sin Sin, Cos Cos, Flt FLt, Fge FGe, Feq FEq, Fne FNe, FloatToInt FToI, FloatToUint FToU, IntToFloat IToF,
    UintToFloat UToF, FloatToHalf FToHalfBits, HalfToFloat HalfBitsToF, Iadd IAdd, Isub ISub, Imul IMul,
    UmulHigh UMulHigh, ImulHigh IMulHigh, Udiv UDiv, Urem URem, Idiv IDiv, Irem IRem, Iabs IAbs, Imin IMin, Imax IMax,
    Umin UMin, Umax UMax, Shl Shl, Ushr UShr, Ishr IShr, UbitField UBitField, IbitField IBitField, BitCount BitCount,
    BitReverse BitReverse, FindLsb FindLsb, FindMsb FindMsb, Ieq IEq, Ine INe, Ilt ILt, Ige IGe, Ult ULt, Uge UGe,
    And And, Or Or, Xor Xor, Not Not, Select Select, Ddx DdxFine, Ddy DdyFine, Udot4 UDot4, Idot4 IDot4,
    MixedDot4 MixedDot4, Udot4Sat UDot4Sat, Idot4Sat IDot4Sat, Udot2 UDot2, Idot2 IDot2, MixedDot2 MixedDot2, Any Any,
    All All, ReadFirst ReadFirst,
}

/// Whether `op` has a form for operands of type `ty`.
fn admits(op: Op, ty: Type) -> bool {
    use Op::*;
    match op {
        logic_ops!() | ReadFirst => true,
        Any | All => ty == Type::Bool,
        dot_ops!() | FToHalfBits | HalfBitsToF => ty == Type::Word,
        derivative_ops!() | Exp2 | Log2 | Sin | Cos => matches!(ty, Type::Half | Type::Word),
        _ => ty != Type::Bool && !(op.is(Traits::FLOAT) && ty == Type::Byte),
    }
}

impl Translator<'_, '_, '_> {
    pub(super) fn constant(&mut self, kind: Kind) -> Result {
        let [first, second, third, _] = self.call.operands;
        let value = match kind {
            Kind::Word => self.b.word(first),
            Kind::Constant => {
                let ty = self.number_type(first)?;
                self.b.wide_constant(ty, (u64::from(third) << u32::BITS | u64::from(second)) & ty.mask())
            }
            Kind::Boolean => self.b.boolean(first != 0),
            _ => {
                self.require(second != 0, "a ratio's denominator is zero")?;
                self.b.float(first as i32 as f32 / second as i32 as f32)
            }
        };
        self.give(value);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn join(&mut self) -> Result {
        for operand in 0..if self.has(2) { 4 } else { 2 } {
            let part = self.values(operand)?;
            self.require(operand == 0 || part.ty == self.result.ty, "a vector mixes types")?;
            self.require(self.result.width + part.width <= 4, "a vector has more than four components")?;
            (0..part.width).for_each(|component| self.give(part.at(component)));
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn slice(&mut self) -> Result {
        let (vector, first, count) = (self.values(0)?, self.number(1), self.number(2));
        self.require(count != 0 && first.saturating_add(count) <= vector.width, "a vector has no such components")?;
        (first..first + count).for_each(|component| self.give(vector.at(component)));
        Ok(())
    }

    /// The IR's op for the call's. A subtraction has that of a sum, and a division that of a product.
    pub(super) fn operation(&self) -> Result<Op> {
        LOWERED.get(self.call.variant() as usize).copied().ok_or_else(|| self.cx.invalid("an unknown operation"))
    }

    pub(super) fn require_form(&self, op: Op, ty: Type) -> Result {
        let cause = match ty {
            Type::Bool => "the operation takes numbers, not booleans",
            _ => "the operation takes no numbers of this type",
        };
        self.require(admits(op, ty), cause)
    }

    #[inline(never)]
    pub(super) fn arithmetic(&mut self) -> Result {
        let op = self.operation()?;
        self.require(!self.has(op.arity()), "the operation takes fewer operands")?;
        if matches!(op, derivative_ops!()) {
            self.require_stage(Stage::Fragment)?;
        }
        let mut operands = Fixed([Definition::default(); 3]);
        for operand in 0..op.arity() {
            operands[operand] = self.values(operand)?;
        }
        let width = operands.0.iter().fold(0, |width, operand| operand.width.max(width));
        let ty = operands[u32::from(op == Op::Select)].ty;
        self.require_form(op, ty)?;
        for operand in 0..op.arity() {
            let wanted = match op {
                Op::Select if operand == 0 => Type::Bool,
                _ if operand != 0 && op.takes_count() => Type::Word,
                _ => ty,
            };
            self.require_type(operands[operand].ty, wanted)?;
            self.require([1, width].contains(&operands[operand].width), "two vectors differ in their components")?;
        }
        for component in 0..width {
            let value = self.scalar(op, operands.0.each_ref().map(|operand| operand.at(component)));
            self.give(value);
        }
        Ok(())
    }

    fn scalar(&mut self, op: Op, [a, b, c]: [Value; 3]) -> Value {
        match op {
            _ if self.call.variant() == Public::Fsub as u32 => self.b.fsub(a, b),
            _ if self.call.variant() == Public::Fdiv as u32 => self.b.fdiv(a, b),
            Op::FMad => self.b.multiply_add(a, b, c),
            Op::ReadFirst => self.read_first(a),
            Op::Sin => self.b.sin(a),
            Op::Cos => self.b.cos(a),
            _ if op.is(Traits::TEST) => compare(self.b, op, a, b),
            _ => self.b.ternary(op, a, b, c),
        }
    }
}
