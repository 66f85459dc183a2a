//! 16-bit numbers. A value of the translator is a word: the equal 32-bit float, or the integer with zeros above it. So
//! every instruction is translated as for 32 bits, and its result is then rounded. What is stored is the 16 bits
//! themselves. A back end that has half registers recognises the roundings.

use super::memory::Access;
use super::pointers::{Layout, Pointer, Storage};
use super::types::{Number, TypeId, Width};
use super::{Opcode, Translator};
use crate::arena::Result;
use crate::front::wide::Wide;
use crate::ir::{AtomicOp, Inst, Op, Type, Value};

const HALF_BITS: u32 = 16;
const HALF_MASK: u32 = (1 << HALF_BITS) - 1;

/// Whether a core instruction reads its integer operands as signed.
pub(super) fn takes_signed(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(
        opcode,
        SConvert
            | ConvertSToF
            | SDiv
            | SRem
            | SMod
            | ShiftRightArithmetic
            | BitFieldSExtract
            | SMulExtended
            | SLessThan
            | SGreaterThan
            | SLessThanEqual
            | SGreaterThanEqual
    )
}

/// Values.
impl Translator<'_, '_, '_> {
    /// Whether `ty` is made of 16-bit numbers, and if so whether they are floats.
    #[inline]
    fn half_kind(&self, ty: TypeId) -> Option<Number> {
        self.types.get(ty).filter(|info| info.width == Width::Half).map(|info| info.number)
    }

    /// The bits of the nearest scalar of `ty`.
    #[inline]
    pub(super) fn stored_bits(&mut self, value: Value, ty: TypeId) -> Value {
        match self.half_kind(ty) {
            Some(Number::Float) => self.b.unary(Op::FToHalfBits, value),
            Some(_) => self.b.with_word(Op::And, value, HALF_MASK),
            None => value,
        }
    }

    /// The value that the bits of a scalar of `ty` stand for.
    #[inline]
    pub(super) fn stored_value(&mut self, bits: Value, ty: TypeId) -> Value {
        if self.half_kind(ty) == Some(Number::Float) { self.b.unary(Op::HalfBitsToF, bits) } else { bits }
    }

    pub(super) fn round(&mut self, value: Value, ty: TypeId) -> Value {
        let bits = self.stored_bits(value, ty);
        self.stored_value(bits, ty)
    }

    /// A scalar of `ty` as the equal 32-bit number.
    pub(super) fn widen(&mut self, value: Value, ty: TypeId, is_signed: bool) -> Value {
        if !is_signed || self.half_kind(ty) != Some(Number::Integer) {
            return value;
        }
        let (offset, width) = (self.b.word(0), self.b.word(HALF_BITS));
        self.b.ternary(Op::IBitField, value, offset, width)
    }

    /// Rounds the scalars that were pushed since there were `start` to the result's type, and makes them the result.
    #[inline]
    pub(super) fn define_computed(&mut self, start: u32) -> Result {
        if self.entry.has_other_widths || self.entry.floats.flushes_words {
            self.finish_computed(start)?;
        }
        self.define_pushed(start)
    }

    #[inline(never)]
    fn finish_computed(&mut self, start: u32) -> Result {
        let ty = self.result()?.0;
        self.round_pushed(start, ty)?;
        self.flush_results(start..self.scalars.len(), ty)
    }

    #[inline(never)]
    pub(super) fn round_pushed(&mut self, start: u32, ty: TypeId) -> Result {
        let end = if self.half_kind(ty).is_some() { self.scalars.len() } else { start };
        for index in start..end {
            self.scalars[index] = self.round(self.checked(self.scalars[index], Type::Word)?, ty);
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn define_rounded(&mut self, scalars: &[Value]) -> Result {
        let start = self.scalars.len();
        self.scalars.extend_from_slice(scalars);
        self.define_computed(start)
    }

    /// Pairs of halves are words, low half first. A 64-bit value is two words already.
    #[inline(never)]
    pub(super) fn bitcast(&mut self) -> Result {
        let (from, to, start) = (self.operand(2)?, self.result()?.0, self.scalars.len());
        let (splits, joins) = (self.half_kind(to).is_some(), self.half_kind(from.ty).is_some());
        if !splits && !joins {
            return self.define_result(from.range());
        }
        self.require(from.len <= 4, "an operand is not a scalar or a vector")?;
        for index in 0..from.len {
            let bits = self.stored_bits(self.checked(self.scalars[from.start + index], Type::Word)?, from.ty);
            if splits {
                for shift in [0, HALF_BITS].into_iter().take(if joins { 1 } else { 2 }) {
                    let half = self.half_of(bits, shift);
                    let value = self.stored_value(half, to);
                    self.scalars.push(value);
                }
            } else if index % 2 == 0 {
                self.scalars.push(bits);
            } else {
                *self.scalars.top() = self.join_halves(self.scalars[self.scalars.len() - 1], bits);
            }
        }
        self.define_pushed(start)
    }

    fn half_of(&mut self, word: Value, shift: u32) -> Value {
        let shifted = self.b.with_word(Op::UShr, word, shift);
        self.b.with_word(Op::And, shifted, HALF_MASK)
    }

    fn join_halves(&mut self, low: Value, high: Value) -> Value {
        let raised = self.b.with_word(Op::Shl, high, HALF_BITS);
        self.b.or(low, raised)
    }
}

/// Memory with a declared layout, where two halves share a word. The IR moves only words.
impl Translator<'_, '_, '_> {
    #[inline]
    pub(super) fn is_packed(&self, pointer: &Pointer) -> bool {
        pointer.has_declared_layout() && self.half_kind(pointer.ty).is_some()
    }

    /// The access to the word that holds component `index`, and how far up in it that is.
    fn containing_word(&mut self, pointer: &Pointer, access: &Access, index: u32) -> (Inst, Value) {
        let mut inst = access.component(index);
        let within = inst.imm % 4;
        inst.imm -= within;
        if !pointer.layout.contains(Layout::UNALIGNED) && pointer.storage != Storage::Global || inst.args[0].is_none() {
            return (inst, self.b.word(within * 8));
        }
        let [low, high, _] = inst.args;
        let address = if pointer.storage == Storage::Global {
            let sum = Wide::constant(self.b, within.into()).plus(self.b, Wide { low, high });
            inst.args[1] = sum.high;
            sum.low
        } else {
            self.b.with_word(Op::IAdd, low, within)
        };
        inst.args[0] = self.b.with_word(Op::And, address, !3);
        let bytes = self.b.with_word(Op::And, address, 2);
        (inst, self.b.with_word(Op::Shl, bytes, 3))
    }

    #[inline(never)]
    pub(super) fn load_packed(&mut self, pointer: &Pointer, access: &Access) {
        for index in 0..access.width {
            let (load, shift) = self.containing_word(pointer, access, index);
            let word = self.b.emit(load);
            let shifted = self.b.binary(Op::UShr, word, shift);
            let bits = self.half_of(shifted, 0);
            let value = self.stored_value(bits, pointer.ty);
            self.scalars.push(value);
        }
    }

    /// A lone half is written by two atomics, since another lane may be writing its neighbour.
    #[inline(never)]
    pub(super) fn store_packed(&mut self, pointer: &Pointer, access: &Access, start: u32) -> Result {
        let mut index = 0;
        while index < access.width {
            let (mut store, shift) = self.containing_word(pointer, access, index);
            let bits = self.stored_bits(self.checked(self.scalars[start + index], Type::Word)?, pointer.ty);
            index += 1;
            if index < access.width && access.step == 2 && self.b.program.constant(shift) == Some(0) {
                let next = self.stored_bits(self.checked(self.scalars[start + index], Type::Word)?, pointer.ty);
                store.args[2] = self.join_halves(bits, next);
                self.b.emit(store);
                index += 1;
                continue;
            }
            let mask = self.b.word(HALF_MASK);
            let (own, placed) = (self.b.binary(Op::Shl, mask, shift), self.b.binary(Op::Shl, bits, shift));
            for (op, value) in [(AtomicOp::And, self.b.not(own)), (AtomicOp::Or, placed)] {
                self.emit_atomic(store, op, [value, Value::NONE]);
            }
        }
        Ok(())
    }
}
