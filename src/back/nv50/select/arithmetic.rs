//! What each arithmetic op of the IR becomes. Most are one instruction; `floats`, `integers` and `widths` have the rest.

use super::super::isa::{self, Op, test};
use super::super::operand::*;
use super::Selector;
use crate::arena::Result;
use crate::back::machine::Operand;
use crate::ir::{self, Type, other_ops, word_ops};

impl Selector<'_, '_> {
    /// The operands of `inst`; the absent ones are `NONE`.
    #[inline]
    pub(super) fn operands(&self, inst: &ir::Inst) -> [Operand; 3] {
        inst.args.map(|value| self.values.get(value).copied().unwrap_or_default())
    }

    /// Its frame is kept off that of the walk, which lies under every access.
    #[inline(never)]
    pub(super) fn arithmetic(&mut self, inst: &ir::Inst) -> Result<Operand> {
        use ir::Op::*;
        let [a, b, c] = self.operands(inst);
        let (less, at_least) = (test::bits(test::LESS), test::bits(test::GREATER | test::EQUAL));
        let (op, bits) = match inst.op {
            FAdd => return Ok(self.sum(inst)),
            FMul | FMulLegacy => (Op::FMul, self.rounded(isa::PRODUCT_TO_ZERO)),
            FMad => return Ok(self.multiply_add([a, b, c])),
            FMin => (Op::FMin, 0),
            FMax => (Op::FMax, 0),
            FNeg => return Ok(self.modified(a, NEGATE)),
            FAbs => return Ok(self.modified(a, ABSOLUTE)),
            FSat => return Ok(self.saturate(inst.args[0])),
            Floor => (Op::FloatToFloat, isa::WHOLE | isa::ROUND_DOWN),
            Ceil => (Op::FloatToFloat, isa::WHOLE | isa::ROUND_UP),
            Trunc => (Op::FloatToFloat, isa::WHOLE | isa::ROUND_TO_ZERO),
            RoundEven => (Op::FloatToFloat, isa::WHOLE | isa::ROUND_NEAREST),
            Fract => return Ok(self.fraction(a)),
            Rcp => (Op::Rcp, 0),
            Rsq => (Op::Rsq, 0),
            Log2 => (Op::Log2, 0),
            Sqrt => return Ok(self.in_two_steps([Op::Rsq, Op::Rcp], a)),
            Exp2 => return Ok(self.in_two_steps([Op::PrepareExp2, Op::Exp2], a)),
            Sin => return Ok(self.in_two_steps([Op::PrepareSin, Op::Sin], a)),
            Cos => return Ok(self.in_two_steps([Op::PrepareSin, Op::Cos], a)),
            FLt => (Op::FSet, less),
            FGe => (Op::FSet, at_least),
            FEq => (Op::FSet, test::bits(test::EQUAL)),
            FNe => (Op::FSet, test::bits(test::ANY ^ test::EQUAL)),

            FToI => return Ok(self.float_to_integer(inst.args[0], isa::SIGNED)),
            FToU => return Ok(self.float_to_integer(inst.args[0], 0)),
            IToF => (Op::SignedToFloat, self.rounded(isa::ROUND_TO_ZERO)),
            UToF => (Op::UnsignedToFloat, self.rounded(isa::ROUND_TO_ZERO)),
            FToHalfBits => return Ok(self.float_to_half(a)),
            HalfBitsToF => return Ok(self.half_to_float(a)),

            ZeroExtend => return Ok(self.zero_extend(inst.args[0])),
            Truncate if inst.ty().is_narrow() => return Ok(a),
            Truncate => return Ok(self.both_words(inst.args[0])[0]),
            High => return Ok(self.both_words(inst.args[0])[1]),
            // Its users look through it.
            Pack => return Ok(Operand::NONE),

            IAdd | ISub if inst.ty() == Type::Double => return Ok(self.int64_sum(inst)),
            IAdd | ISub => return Ok(self.integer_sum(inst)),
            IMul => return Ok(self.integer_product(inst)),
            IAbs => (Op::IAbs, 0),
            IMin => (Op::IMin, isa::SIGNED),
            IMax => (Op::IMax, isa::SIGNED),
            UMin => (Op::IMin, 0),
            UMax => (Op::IMax, 0),
            Shl => return Ok(self.shift_value(Op::ShiftLeft, 0, inst)),
            UShr => return Ok(self.shift_value(Op::ShiftRight, 0, inst)),
            IShr => return Ok(self.shift_value(Op::ShiftRight, isa::SIGNED, inst)),
            IEq => (Op::ISet, test::bits(test::EQUAL)),
            INe => (Op::ISet, test::bits(test::LESS | test::GREATER)),
            ILt => (Op::ISet, less | isa::SIGNED),
            IGe => (Op::ISet, at_least | isa::SIGNED),
            ULt => (Op::ISet, less),
            UGe => (Op::ISet, at_least),

            And => (Op::And, 0),
            Or => (Op::Or, 0),
            Xor => (Op::Xor, 0),
            Not => return Ok(self.modified(a, INVERT)),
            Select => return Ok(self.choose(inst)),

            SinTurns | CosTurns | Ldexp | FrexpMantissa | FrexpExponent => return self.not_lowered(),
            FConvert | SignExtend | Bitcast | UDiv | URem | IDiv | IRem => return self.not_lowered(),
            FDiv | RcpEstimate | RsqEstimate | ir::dot_ops!() => return self.not_lowered(),
            word_ops!() | other_ops!() => return self.not_lowered(),
        };
        Ok(if inst.op.arity() == 1 { self.compute(op, bits, [a]) } else { self.compute(op, bits, [a, b]) })
    }

    pub(super) fn in_two_steps(&mut self, [first, second]: [Op; 2], source: Operand) -> Operand {
        let between = self.compute(first, 0, [source]);
        self.compute(second, 0, [between])
    }
}
