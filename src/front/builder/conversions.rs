//! The types of numbers, and the ways from one to another.

use super::{Definition, Translator};
use crate::api::builder::{Conversion, Type as Public};
use crate::arena::Result;
use crate::front::bitcasts::bitcast;
use crate::ir::{Op, Type};

const TYPES: [(Public, Type); 4] = [
    (Public::Bits32, Type::Word),
    (Public::Bits8, Type::Byte),
    (Public::Bits16, Type::Half),
    (Public::Bits64, Type::Double),
];

impl Translator<'_, '_, '_> {
    pub(super) fn number_type(&self, code: u32) -> Result<Type> {
        let known = TYPES.iter().find(|&&(public, _)| public as u32 == code);
        known.map(|&(_, ty)| ty).ok_or_else(|| self.cx.invalid("an unknown type"))
    }

    #[inline(never)]
    pub(super) fn convert(&mut self) -> Result {
        use Conversion::*;
        const ALL: [Conversion; 8] =
            [UintToUint, IntToInt, FloatToFloat, FloatToInt, FloatToUint, IntToFloat, UintToFloat, Bitcast];
        let how = *ALL.get(self.call.variant() as usize).ok_or_else(|| self.cx.invalid("an unknown conversion"))?;
        let (source, to) = (self.values(0)?, self.number_type(self.number(1))?);
        self.require(source.ty != Type::Bool, "a boolean cannot be converted; select between two numbers")?;
        let has_float_byte = source.ty == Type::Byte && matches!(how, FloatToFloat | FloatToInt | FloatToUint)
            || to == Type::Byte && matches!(how, FloatToFloat | IntToFloat | UintToFloat);
        self.require(!has_float_byte, "no float has 8 bits")?;
        if how == Bitcast && source.ty != to {
            return self.regroup(&source, to);
        }
        for component in 0..source.width {
            let (b, value) = (&mut *self.b, source.at(component));
            let converted = match how {
                UintToUint | IntToInt | Bitcast => b.resize(value, to, how == IntToInt),
                FloatToFloat => b.resize_float(value, to),
                FloatToInt => b.convert(Op::FToI, to, value),
                FloatToUint => b.convert(Op::FToU, to, value),
                IntToFloat => b.convert(Op::IToF, to, value),
                UintToFloat => b.convert(Op::UToF, to, value),
            };
            self.give(converted);
        }
        Ok(())
    }

    fn regroup(&mut self, source: &Definition, to: Type) -> Result {
        let bits = source.width * source.ty.bits();
        let width = bits >> to.bits().trailing_zeros();
        self.require(width <= 4 && width * to.bits() == bits, "the bits do not make one to four numbers of the type")?;
        for component in 0..width {
            let value = bitcast(self.b, &source.values.0, to, component);
            self.give(value);
        }
        Ok(())
    }
}
