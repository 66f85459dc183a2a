//! `cvt`. Two bits say which side is a float; the same few bits then give the sizes, signs and rounding.

use anyhow::Result;

use super::super::instruction::*;
use super::{Fields, ROUNDINGS, negated, plain, width};

const WIDE_SOURCE: u32 = 46;
const BYTE_SOURCE: u32 = 47;
const SIGNED_SOURCE: u32 = 48;
/// Saturates a float result, and narrows an integer one to a byte.
const CLAMP: u32 = 51;
const DOUBLE: u32 = 54;
const WIDE_RESULT: u32 = 58;
/// Makes an integer result signed, and a float one whole.
const RESULT_MODE: u32 = 59;

impl Fields {
    pub(super) fn convert(&self) -> Result<Instruction> {
        let (float_source, float_result) = (self.flag(63), self.flag(62));
        let double = (float_source || float_result) && self.flag_since(DOUBLE, Since::G200Only);
        let [source_bits, result_bits] =
            [WIDE_SOURCE, WIDE_RESULT].map(|bit| width(self.flag(bit)) << u32::from(double));
        if double && source_bits.max(result_bits) < 64 {
            return self.unknown();
        }
        let byte_source = !float_source && !double && self.flag(BYTE_SOURCE);

        let from = match float_source {
            true => Type::float(source_bits),
            false => Type::integer(self.flag(SIGNED_SOURCE), if byte_source { 8 } else { source_bits }),
        };
        let to = match float_result {
            true => Type::float(result_bits),
            false => {
                Type::integer(self.flag(RESULT_MODE), if !float_source && self.flag(CLAMP) { 8 } else { result_bits })
            }
        };
        let whole = float_source && (!float_result || from == to && self.flag(RESULT_MODE));
        let inexact = float_result && (!float_source || to.bits < from.bits);
        let rounding = (whole || inexact).then(|| self.choose(ROUNDINGS, 49, 50));

        let operand = match byte_source && source_bits == 32 {
            true => self.register(Form::Long, super::operands::FIRST, 32),
            false => self.first(Form::Long, source_bits)?,
        };
        let source = Source { absolute: self.flag(52), ..negated(operand, self.flag(61)) };
        let convert =
            plain(Op::Convert(Conversion { to, from, rounding, whole }), self.destination(result_bits), [source]);
        Ok(Instruction { saturate: float_result && !(double && float_source) && self.flag(CLAMP), ..convert })
    }
}
