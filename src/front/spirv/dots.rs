//! Integer dot products. Bytes and halves are packed into words, for the instructions that chips have.

use super::ids::{Domain, Vector};
use super::{Opcode, Translator};
use crate::arena::Result;
use crate::front::bitcasts::join;
use crate::ir::{Builder, DotSigns, Type, Value};

/// The components of `vector` from `first` on that fill a word, with zeros past its end.
fn packed(b: &mut Builder, vector: &Vector, first: u32, count: u32) -> Value {
    let zero = b.constant(b.program[vector.at(0)].ty(), 0);
    let part = Vector::from_fn(count, |index| vector.get((first + index) as usize).copied().unwrap_or(zero));
    join(b, &part, Type::Word)
}

/// In the type of `sum`, which is added.
fn plain_dot(b: &mut Builder, signs: DotSigns, x: &Vector, y: &Vector, sum: Value) -> Value {
    let ty = b.program[sum].ty();
    x.iter().zip(y.iter()).fold(sum, |sum, (&x, &y)| {
        let (x, y) = (b.resize(x, ty, signs != DotSigns::Unsigned), b.resize(y, ty, signs == DotSigns::Signed));
        let product = b.imul(x, y);
        b.iadd(sum, product)
    })
}

impl Translator<'_, '_, '_> {
    #[inline(never)]
    pub(super) fn integer_dot(&mut self, opcode: Opcode) -> Result {
        use Opcode::*;
        let signs = match opcode {
            UDot | UDotAccSat => DotSigns::Unsigned,
            SDot | SDotAccSat => DotSigns::Signed,
            _ => DotSigns::Mixed,
        };
        let (saturates, is_signed) = (!matches!(opcode, UDot | SDot | SUDot), signs != DotSigns::Unsigned);
        let (from, to) =
            (self.operand_type(2, Domain::Integers)?, self.type_within(self.result()?.0, Domain::Integers)?);
        let x = self.vector_of(2, from)?;
        let y = self.vector_at_least(3, from, x.width())?;
        let is_packed = x.width() == 1;
        if is_packed {
            let has_bytes =
                self.word(4 + u32::from(saturates)) == spirv::PackedVectorFormat::PackedVectorFormat4x8Bit as u32;
            self.require(has_bytes && from == Type::Word, "a packed vector is not four bytes in a word")?;
        }
        let accumulator = if saturates { self.scalar_of(4, to)? } else { Value::NONE };
        let b = &mut *self.b;
        let zero = b.word(0);
        let dot = if is_packed || from == Type::Byte {
            let [x, y] = [&x, &y].map(|bytes| if is_packed { bytes.at(0) } else { packed(b, bytes, 0, 4) });
            if saturates && to == Type::Word {
                let sum = b.dot_bytes(signs, true, [x, y, accumulator]);
                return self.define_scalars(&[sum]);
            }
            b.dot_bytes(signs, false, [x, y, zero])
        } else if from == Type::Half && to == Type::Word {
            (0..x.width().div_ceil(2)).fold(zero, |sum, pair| {
                let [x, y] = [&x, &y].map(|halves| packed(b, halves, pair * 2, 2));
                b.dot_halves(signs, false, [x, y, sum])
            })
        } else {
            let zero = b.constant(to, 0);
            plain_dot(b, signs, &x, &y, zero)
        };
        let dot = b.resize(dot, to, is_signed);
        let sum = if saturates { b.saturating_add(dot, accumulator, is_signed) } else { dot };
        self.define_scalars(&[sum])
    }
}
