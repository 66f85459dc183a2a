//! The instruction for each op of the IR that has one, by unit and by type.

use super::*;
use crate::ir::{conversion_ops, dot_ops, float_ops, integer_ops, logic_ops, other_ops, width_ops, word_ops};

pub(super) fn scalar_opcode(op: Op) -> Option<Opcode> {
    use Op::*;
    Some(match op {
        IAdd => S_ADD,
        ISub => S_SUB,
        IMul => S_MUL,
        UMulHigh => S_MUL_HI_U32,
        IMulHigh => S_MUL_HI_I32,
        IAbs => S_ABS,
        IMin => S_MIN_I32,
        IMax => S_MAX_I32,
        UMin => S_MIN_U32,
        UMax => S_MAX_U32,
        Shl => S_LSHL,
        UShr => S_LSHR,
        IShr => S_ASHR,
        BitCount => S_BCNT1,
        BitReverse => S_BREV,
        FindLsb => S_FF1,
        And => S_AND,
        Or => S_OR,
        Xor => S_XOR,
        Not => S_NOT,
        Select => S_CSELECT,
        IEq => S_CMP_EQ,
        INe => S_CMP_LG,
        ILt => S_CMP_LT_I32,
        IGe => S_CMP_GE_I32,
        ULt => S_CMP_LT_U32,
        UGe => S_CMP_GE_U32,
        UBitField => S_BFE,
        IBitField => S_BFE_I32,
        FindMsb => S_FLBIT,
        UDiv | URem | IDiv | IRem | dot_ops!() => return None,
        float_ops!() | conversion_ops!() | width_ops!() | other_ops!() => return None,
    })
}

pub(super) fn scalar_comparison(op: Op) -> Option<Opcode> {
    scalar_opcode(op).filter(|opcode| opcode.format() == Format::Sopc)
}

/// The ops on words that are one vector instruction, with the operands in order.
pub(super) fn vector_opcode(op: Op) -> Option<Opcode> {
    use Op::*;
    Some(match op {
        FAdd => V_ADD_F32,
        FMul => V_MUL_F32,
        FMulLegacy => V_MUL_LEGACY,
        FMad => V_FMA,
        FMin => V_MIN_F32,
        FMax => V_MAX_F32,
        Floor => V_FLOOR,
        Ceil => V_CEIL,
        Trunc => V_TRUNC,
        RoundEven => V_RNDNE,
        Fract => V_FRACT,
        Rcp => V_RCP,
        Rsq => V_RSQ,
        Sqrt => V_SQRT,
        Exp2 => V_EXP,
        Log2 => V_LOG,
        SinTurns => V_SIN,
        CosTurns => V_COS,
        Ldexp => V_LDEXP,
        FrexpMantissa => V_FREXP_MANT,
        FrexpExponent => V_FREXP_EXP,
        FToI => V_CVT_I32_F32,
        FToU => V_CVT_U32_F32,
        IToF => V_CVT_F32_I32,
        UToF => V_CVT_F32_U32,
        IAdd => V_ADD_U32,
        ISub => V_SUB_U32,
        IMul => V_MUL_LO,
        UMulHigh => V_MUL_HI_U32,
        IMulHigh => V_MUL_HI_I32,
        IMin => V_MIN_I32,
        IMax => V_MAX_I32,
        UMin => V_MIN_U32,
        UMax => V_MAX_U32,
        UBitField => V_BFE_U32,
        IBitField => V_BFE_I32,
        BitReverse => V_BFREV,
        FindLsb => V_FFBL,
        And => V_AND,
        Or => V_OR,
        Xor => V_XOR,
        Not => V_NOT,
        // Modifiers, sequences and comparisons.
        FNeg | FAbs | FSat | FToHalfBits | HalfBitsToF | IAbs | Shl | UShr | IShr | BitCount | FindMsb | Select => {
            return None;
        }
        FLt | FGe | FEq | FNe | IEq | INe | ILt | IGe | ULt | UGe => return None,
        FDiv | RcpEstimate | RsqEstimate | dot_ops!() => return None,
        Sin | Cos | UDiv | URem | IDiv | IRem | width_ops!() | other_ops!() => return None,
    })
}

/// For an op that takes and gives halves: the instruction for one, and that for a pair. A shift has its count first.
pub(super) fn half_opcodes(op: Op) -> Option<(Opcode, Option<Opcode>)> {
    use Op::*;
    Some(match op {
        FAdd => (V_ADD_F16, Some(V_PK_ADD_F16)),
        FMul => (V_MUL_F16, Some(V_PK_MUL_F16)),
        FMad => (V_FMA_F16, Some(V_PK_FMA_F16)),
        FMin => (V_MIN_F16, Some(V_PK_MIN_F16)),
        FMax => (V_MAX_F16, Some(V_PK_MAX_F16)),
        Floor => (V_FLOOR_F16, None),
        Ceil => (V_CEIL_F16, None),
        Trunc => (V_TRUNC_F16, None),
        RoundEven => (V_RNDNE_F16, None),
        Fract => (V_FRACT_F16, None),
        Rcp => (V_RCP_F16, None),
        Rsq => (V_RSQ_F16, None),
        Sqrt => (V_SQRT_F16, None),
        Exp2 => (V_EXP_F16, None),
        Log2 => (V_LOG_F16, None),
        FToI => (V_CVT_I16_F16, None),
        FToU => (V_CVT_U16_F16, None),
        IToF => (V_CVT_F16_I16, None),
        UToF => (V_CVT_F16_U16, None),
        IAdd => (V_ADD_U16, Some(V_PK_ADD_U16)),
        ISub => (V_SUB_U16, Some(V_PK_SUB_U16)),
        IMul => (V_MUL_LO_U16, Some(V_PK_MUL_LO_U16)),
        IMin => (V_MIN_I16, Some(V_PK_MIN_I16)),
        IMax => (V_MAX_I16, Some(V_PK_MAX_I16)),
        UMin => (V_MIN_U16, Some(V_PK_MIN_U16)),
        UMax => (V_MAX_U16, Some(V_PK_MAX_U16)),
        Shl => (V_LSHLREV_B16, None),
        UShr => (V_LSHRREV_B16, None),
        IShr => (V_ASHRREV_I16, None),
        // Modifiers, comparisons, and what the instructions for words serve.
        FNeg | FAbs | FSat | FLt | FGe | FEq | FNe | IEq | INe | ILt | IGe | ULt | UGe | logic_ops!() => return None,
        FMulLegacy | Sin | Cos | SinTurns | CosTurns | Ldexp | FrexpMantissa | FrexpExponent => return None,
        FToHalfBits | HalfBitsToF | UDiv | URem | IDiv | IRem | IAbs => return None,
        FDiv | RcpEstimate | RsqEstimate | dot_ops!() => return None,
        width_ops!() | word_ops!() | other_ops!() => return None,
    })
}

/// The ops that read 64-bit floats alone, and are one instruction.
pub(super) fn double_opcode(op: Op) -> Option<Opcode> {
    use Op::*;
    Some(match op {
        FAdd => V_ADD_F64,
        FMul => V_MUL_F64,
        FMad => V_FMA_F64,
        FMin => V_MIN_F64,
        FMax => V_MAX_F64,
        Floor => V_FLOOR_F64,
        Ceil => V_CEIL_F64,
        Trunc => V_TRUNC_F64,
        RoundEven => V_RNDNE_F64,
        Fract => V_FRACT_F64,
        RcpEstimate => V_RCP_F64,
        RsqEstimate => V_RSQ_F64,
        FrexpMantissa => V_FREXP_MANT_F64,
        FrexpExponent => V_FREXP_EXP_F64,
        FConvert => V_CVT_F32_F64,
        FToI => V_CVT_I32_F64,
        FToU => V_CVT_U32_F64,
        // Modifiers, comparisons, and what reads a word.
        FNeg | FAbs | FLt | FGe | FEq | FNe | Ldexp | IToF | UToF => return None,
        FSat | FDiv | Rcp | Rsq | Sqrt | FMulLegacy | Exp2 | Log2 | Sin | Cos | SinTurns | CosTurns => return None,
        FToHalfBits | HalfBitsToF | ZeroExtend | SignExtend | Truncate | High | Pack | Bitcast => return None,
        integer_ops!() | word_ops!() | dot_ops!() | logic_ops!() | other_ops!() => return None,
    })
}

/// The instruction for a comparison of two values of `ty`, or for its opposite.
pub(super) fn vector_comparison(test: Op, ty: Type, inverted: bool) -> Option<Opcode> {
    use Op::*;
    let (half, word, double) = match (test, inverted) {
        (FLt, false) => (V_CMP_LT_F16, V_CMP_LT_F32, V_CMP_LT_F64),
        (FLt, true) => (V_CMP_NLT_F16, V_CMP_NLT_F32, V_CMP_NLT_F64),
        (FGe, false) => (V_CMP_GE_F16, V_CMP_GE_F32, V_CMP_GE_F64),
        (FGe, true) => (V_CMP_NGE_F16, V_CMP_NGE_F32, V_CMP_NGE_F64),
        (FEq, false) | (FNe, true) => (V_CMP_EQ_F16, V_CMP_EQ_F32, V_CMP_EQ_F64),
        (FNe, false) | (FEq, true) => (V_CMP_NEQ_F16, V_CMP_NEQ_F32, V_CMP_NEQ_F64),
        (IEq, false) | (INe, true) => (V_CMP_EQ_I16, V_CMP_EQ_U32, V_CMP_EQ_I64),
        (INe, false) | (IEq, true) => (V_CMP_NE_I16, V_CMP_NE_U32, V_CMP_NE_I64),
        (ILt, false) | (IGe, true) => (V_CMP_LT_I16, V_CMP_LT_I32, V_CMP_LT_I64),
        (IGe, false) | (ILt, true) => (V_CMP_GE_I16, V_CMP_GE_I32, V_CMP_GE_I64),
        (ULt, false) | (UGe, true) => (V_CMP_LT_U16, V_CMP_LT_U32, V_CMP_LT_U64),
        (UGe, false) | (ULt, true) => (V_CMP_GE_U16, V_CMP_GE_U32, V_CMP_GE_U64),
        _ => return None,
    };
    match ty {
        Type::Half => Some(half),
        Type::Word => Some(word),
        Type::Double => Some(double),
        Type::Bool | Type::Byte | Type::HalfPair => None,
    }
}

/// `outer(inner(a, b), c)` as one instruction on `a, b, c`.
pub(super) const THREE_OPERAND_FORMS: [(Op, Op, Opcode); 13] = [
    (Op::IAdd, Op::Shl, V_LSHL_ADD),
    (Op::IAdd, Op::IAdd, V_ADD3),
    (Op::Shl, Op::IAdd, V_ADD_LSHL),
    (Op::Or, Op::Shl, V_LSHL_OR),
    (Op::Or, Op::And, V_AND_OR),
    (Op::Or, Op::Or, V_OR3),
    (Op::Xor, Op::Xor, V_XOR3),
    (Op::FMin, Op::FMin, V_MIN3_F32),
    (Op::FMax, Op::FMax, V_MAX3_F32),
    (Op::IMin, Op::IMin, V_MIN3_I32),
    (Op::IMax, Op::IMax, V_MAX3_I32),
    (Op::UMin, Op::UMin, V_MIN3_U32),
    (Op::UMax, Op::UMax, V_MAX3_U32),
];
