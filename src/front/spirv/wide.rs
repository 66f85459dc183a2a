//! The instructions on 64-bit integers, and the conversions between widths.

use super::ids::Operand;
use super::types::{Number, Shape, Width};
use super::{Opcode, Translator};
use crate::arena::{ErrorCode, Failed, Result, Subject};
use crate::front::wide::Wide;
use crate::ir::{Builder, Op, Type, Value};
use spirv::GlslStd450Op as Glsl;

/// The value of a core instruction that gives a number.
#[inline(never)]
fn arithmetic(b: &mut Builder, opcode: Opcode, x: Wide, y: Wide) -> Option<Wide> {
    use Opcode::*;
    Some(match opcode {
        UConvert | SConvert | ConvertUToPtr | ConvertPtrToU => x,
        ConvertFToU | ConvertFToS => Wide::from_float(b, x.low, opcode == ConvertFToS),
        ConvertUToF | ConvertSToF => Wide { low: x.to_float(b, opcode == ConvertSToF), ..x },
        IAdd => x.plus(b, y),
        ISub => x.minus(b, y),
        IMul => x.times(b, y),
        SNegate => Wide::constant(b, 0).minus(b, x),
        Not => Wide { low: b.not(x.low), high: b.not(x.high) },
        BitwiseAnd => x.bitwise(b, Op::And, y),
        BitwiseOr => x.bitwise(b, Op::Or, y),
        BitwiseXor => x.bitwise(b, Op::Xor, y),
        ShiftLeftLogical => x.shift(b, Op::Shl, y.low),
        ShiftRightLogical => x.shift(b, Op::UShr, y.low),
        ShiftRightArithmetic => x.shift(b, Op::IShr, y.low),
        UDiv => x.divide(b, y)[0],
        UMod => x.divide(b, y)[1],
        SDiv => x.divide_signed(b, y)[0],
        SRem => x.divide_signed(b, y)[1],
        SMod => {
            let ([_, remainder], zero) = (x.divide_signed(b, y), Wide::constant(b, 0));
            let signs = b.xor(remainder.high, y.high);
            let (signs_agree, is_exact) = (b.with_word(Op::IGe, signs, 0), remainder.equals(b, zero));
            let (is_right, corrected) = (b.or(signs_agree, is_exact), remainder.plus(b, y));
            Wide::select(b, is_right, remainder, corrected)
        }
        _ => return None,
    })
}

#[inline(never)]
fn comparison(b: &mut Builder, opcode: Opcode, x: Wide, y: Wide) -> Option<Value> {
    use Opcode::*;
    let is_signed = super::halves::takes_signed(opcode);
    let holds = match opcode {
        IEqual | INotEqual | PtrEqual | PtrNotEqual => x.equals(b, y),
        ULessThan | SLessThan | UGreaterThanEqual | SGreaterThanEqual => x.is_less(b, y, is_signed),
        UGreaterThan | SGreaterThan | ULessThanEqual | SLessThanEqual => y.is_less(b, x, is_signed),
        _ => return None,
    };
    let is_negated = matches!(
        opcode,
        INotEqual | PtrNotEqual | UGreaterThanEqual | SGreaterThanEqual | ULessThanEqual | SLessThanEqual
    );
    Some(if is_negated { b.not(holds) } else { holds })
}

#[inline(never)]
fn function(b: &mut Builder, function: Glsl, [x, y, z]: [Wide; 3]) -> Option<Wide> {
    use Glsl::*;
    let (low, high) = match function {
        SAbs => return Some(x.magnitude(b)),
        SSign => (Some(Wide::constant(b, u64::MAX)), Some(Wide::constant(b, 1))),
        UMin | SMin => (None, Some(y)),
        UMax | SMax => (Some(y), None),
        UClamp | SClamp => (Some(y), Some(z)),
        _ => return None,
    };
    let (mut value, is_signed) = (x, !matches!(function, UMin | UMax | UClamp));
    if let Some(low) = low {
        let is_below = value.is_less(b, low, is_signed);
        value = Wide::select(b, is_below, low, value);
    }
    if let Some(high) = high {
        let is_above = high.is_less(b, value, is_signed);
        value = Wide::select(b, is_above, high, value);
    }
    Some(value)
}

impl Translator<'_, '_, '_> {
    /// Whether the result or any of `count` operands from `first` on is 64 bits wide.
    #[inline]
    pub(super) fn involves_wide(&self, first: u32, count: u32) -> bool {
        let is_wide = |ty| self.types.get(ty).is_some_and(|info| info.width == Width::Double);
        self.entry.has_other_widths
            && (self.result().is_ok_and(|(ty, _)| is_wide(ty))
                || (first..first + count)
                    .filter_map(|at| self.optional_word(at))
                    .any(|id| is_wide(self.definition(id).ty)))
    }

    /// Component `index` of an operand of any width. A float is in the low word.
    #[inline(never)]
    pub(super) fn wide(&mut self, operand: u32, index: u32, is_signed: bool) -> Result<Wide> {
        let Operand { ty, start, len } = self.operand(operand)?;
        let words = self.types[ty].width.words();
        self.require((index + 1) * words <= len, "an operand has too few components")?;
        let word = |at| self.checked(self.scalars[start + index * words + at], Type::Word);
        if words == 2 {
            return Ok(Wide { low: word(0)?, high: word(1)? });
        }
        let low = self.widen(word(0)?, ty, is_signed);
        Ok(Wide::extend(self.b, low, is_signed))
    }

    /// A core instruction, or with `glsl` a function, that takes `count` operands and treats each component alike.
    #[inline(never)]
    pub(super) fn wide_instruction(&mut self, opcode: Opcode, glsl: Option<Glsl>, count: u32) -> Result {
        let (info, start) = (self.types[self.result()?.0], self.scalars.len());
        let is_signed = glsl.is_none() && super::halves::takes_signed(opcode);
        for index in 0..info.scalars.min(8) / info.width.words() {
            let mut operands = [Wide::default(); 3];
            for (at, operand) in (0..).zip(&mut operands) {
                *operand = self.wide(if glsl.is_some() { 4 } else { 2 } + at.min(count - 1), index, is_signed)?;
            }
            let [x, y, _] = operands;
            let value = match glsl {
                Some(glsl) => function(self.b, glsl, operands),
                None if info.number == Number::Bool => comparison(self.b, opcode, x, y).map(|low| Wide { low, ..x }),
                None => arithmetic(self.b, opcode, x, y),
            };
            let value = value.ok_or_else(|| self.unsupported_on_wide())?;
            self.scalars.push(value.low);
            if info.width == Width::Double {
                self.scalars.push(value.high);
            }
        }
        self.define_computed(start)
    }

    /// An index of any width as a word. One that does not fit is out of every range.
    #[inline]
    pub(super) fn index_operand(&mut self, operand: u32) -> Result<Value> {
        if !self.entry.has_other_widths {
            return self.scalar(operand);
        }
        self.require(self.types[self.operand(operand)?.ty].shape == Shape::Scalar, "an operand is not a scalar")?;
        let Wide { low, high } = self.wide(operand, 0, false)?;
        let (fits, stray) = (self.b.with_word(Op::IEq, high, 0), self.b.word(u32::MAX));
        Ok(self.b.select(fits, low, stray))
    }

    #[cold]
    pub(super) fn unsupported_on_wide(&self) -> Failed {
        self.cx.fail_on(
            ErrorCode::Unsupported,
            "this instruction on 64-bit integers",
            Subject::SpirvOpcode,
            self.inst.opcode,
        )
    }
}
