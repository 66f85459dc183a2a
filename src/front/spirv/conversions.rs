//! From one width to another: the conversions, bitcasts, and the boundary with what the IR has only as words, which is
//! inputs and outputs, images, indices and counts.

use super::float_controls::{round_directed, round_to_even};
use super::ids::{Domain, Marks, Vector};
use super::types::{Number, TypeId, TypeInfo};
use super::{Opcode, Translator};
use crate::arena::Result;
use crate::front::bitcasts::bitcast;
use crate::ir::{Builder, Op, Type, Value};
use core::ops::Range;

impl TypeInfo {
    /// One of this type's scalars as a word.
    pub fn scalar_to_word(&self, b: &mut Builder, scalar: Value) -> Value {
        match self.number {
            Number::Float => b.resize_float(scalar, Type::Word),
            Number::Integer => b.resize(scalar, Type::Word, self.is_signed),
            Number::Bool => b.select_words(scalar, 1, 0),
        }
    }

    pub fn word_to_scalar(&self, b: &mut Builder, word: Value) -> Value {
        match self.number {
            Number::Float => b.resize_float(word, self.scalar),
            Number::Integer => b.resize(word, self.scalar, self.is_signed),
            Number::Bool => b.with_word(Op::INe, word, 0),
        }
    }
}

/// The instructions.
impl Translator<'_, '_, '_> {
    #[inline(never)]
    pub(super) fn conversion(&mut self, opcode: Opcode) -> Result {
        use {Domain::*, Opcode::*};
        let (from, to) = match opcode {
            ConvertFToU | ConvertFToS => (Floats, Integers),
            ConvertUToF | ConvertSToF => (Integers, Floats),
            FConvert => (Floats, Floats),
            _ => (Integers, Integers),
        };
        let ((result, id), start) = (self.result()?, self.scalars.len());
        let (from, to) = (self.operand_type(2, from)?, self.type_within(result, to)?);
        let (mut operand, marks) = (self.vector_of(2, from)?, self.definition(id).marks);
        self.skip_flushes(2, &mut operand);
        let is_narrowing = to.bits() < from.bits();
        let truncates = self.b.interface.float_modes.truncates(to);
        for &x in operand.iter() {
            self.scalars.push(match opcode {
                ConvertFToU => self.b.convert(Op::FToU, to, x),
                ConvertFToS => self.b.convert(Op::FToI, to, x),
                ConvertUToF => self.b.convert(Op::UToF, to, x),
                ConvertSToF => self.b.convert(Op::IToF, to, x),
                FConvert if is_narrowing && marks.intersects(Marks::DIRECTED_ROUNDING) => {
                    round_directed(self.b, x, to, marks)
                }
                FConvert if is_narrowing && truncates && marks.contains(Marks::ROUNDS_TO_EVEN) => {
                    round_to_even(self.b, x, to)
                }
                FConvert => self.b.resize_float(x, to),
                _ => self.b.resize(x, to, opcode == SConvert),
            });
        }
        self.define_computed(start)
    }

    #[inline(never)]
    pub(super) fn bitcast(&mut self) -> Result {
        let (operand, result) = (self.operand(2)?, self.result()?.0);
        if self.types[operand.ty].scalar == self.types[result].scalar {
            return self.define_result(operand.range());
        }
        let (from, to) = (self.type_within(operand.ty, Domain::Integers)?, self.type_within(result, Domain::Integers)?);
        let (source, width) = (self.vector_of(2, from)?, self.types[result].scalars);
        let has_same_size = width <= 4 && width * to.bits() == source.width() * from.bits();
        self.require(has_same_size, "a bitcast changes the number of bits")?;
        let cast = Vector::from_fn(width, |index| bitcast(self.b, &source, to, index));
        self.define_scalars(&cast)
    }
}

/// Where the IR has only words.
impl Translator<'_, '_, '_> {
    /// `width` or more numbers of any one width, as words.
    #[inline]
    pub(super) fn as_words(&mut self, index: u32, width: u32) -> Result<Vector> {
        let ty = self.operand_type(index, Domain::Integers)?;
        let mut vector = self.vector_at_least(index, ty, width)?;
        if ty != Type::Word {
            self.convert_to_words(&mut vector, self.operand(index)?.ty);
        }
        Ok(vector)
    }

    #[inline(never)]
    fn convert_to_words(&mut self, vector: &mut Vector, ty: TypeId) {
        *vector = vector.map(|scalar| self.types[ty].scalar_to_word(self.b, scalar));
    }

    /// A number of any width, as a word.
    pub(super) fn as_word(&mut self, index: u32) -> Result<Value> {
        let scalar = self.number(index)?;
        if self.b.program[scalar].ty() == Type::Word {
            return Ok(scalar);
        }
        Ok(self.types[self.definition(self.word(index)).ty].scalar_to_word(self.b, scalar))
    }

    /// An index of any width as a word. One that does not fit is out of every range.
    #[inline]
    pub(super) fn index_operand(&mut self, operand: u32) -> Result<Value> {
        let index = self.number(operand)?;
        Ok(if self.entry.has_other_widths { self.saturate_to_word(index) } else { index })
    }

    fn saturate_to_word(&mut self, index: Value) -> Value {
        if self.b.program[index].ty() != Type::Double {
            return self.b.resize(index, Type::Word, false);
        }
        let [low, high] = self.b.unpack(index);
        let (fits, stray) = (self.b.with_word(Op::IEq, high, 0), self.b.word(u32::MAX));
        self.b.select(fits, low, stray)
    }

    /// Gives the `words` among the scalars the width of the numbers in `ty`.
    #[inline]
    pub(super) fn convert_words(&mut self, words: Range<u32>, ty: TypeId) {
        let info = &self.types[ty];
        if !info.scalar.is_basic() {
            for word in self.scalars.slice_mut(words) {
                *word = info.word_to_scalar(self.b, *word);
            }
        }
    }

    /// Makes `word` the result, which may be declared with any width.
    pub(super) fn define_word(&mut self, word: Value) -> Result {
        let start = self.scalars.push(word);
        self.convert_words(start..start + 1, self.result()?.0);
        self.define_pushed(start)
    }
}
