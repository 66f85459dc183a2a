//! The integer instructions that the IR has only for words, at every width. An offset or a count of bits is a word.

use crate::ir::{Builder, Op, Type, Value};

/// The number of bits that are set, as a word.
pub(super) fn count(b: &mut Builder, x: Value) -> Value {
    if b.program[x].ty() == Type::Double {
        let [low, high] = b.unpack(x).map(|word| b.unary(Op::BitCount, word));
        return b.iadd(low, high);
    }
    let word = b.resize(x, Type::Word, false);
    b.unary(Op::BitCount, word)
}

pub(super) fn reverse(b: &mut Builder, x: Value) -> Value {
    let ty = b.program[x].ty();
    if ty == Type::Double {
        let [low, high] = b.unpack(x).map(|word| b.unary(Op::BitReverse, word));
        return b.pack(ty, [high, low]);
    }
    let word = b.resize(x, Type::Word, false);
    let reversed = b.unary(Op::BitReverse, word);
    let lowered = b.with_word(Op::UShr, reversed, u32::BITS - ty.bits());
    b.resize(lowered, ty, false)
}

pub(super) fn extract(b: &mut Builder, x: Value, offset: Value, count: Value, is_signed: bool) -> Value {
    let ty = b.program[x].ty();
    if ty != Type::Double {
        let word = b.resize(x, Type::Word, false);
        let field = b.ternary(if is_signed { Op::IBitField } else { Op::UBitField }, word, offset, count);
        let field = b.resize(field, ty, false);
        return unless_whole(b, count, x, field);
    }
    // The field goes to the top and comes back. Counts are taken modulo 64.
    let down = b.ineg(count);
    let up = b.isub(down, offset);
    let raised = b.binary(Op::Shl, x, up);
    let field = b.binary(if is_signed { Op::IShr } else { Op::UShr }, raised, down);
    let (is_empty, zero) = (b.with_word(Op::IEq, count, 0), b.constant(ty, 0));
    b.select(is_empty, zero, field)
}

pub(super) fn insert(b: &mut Builder, base: Value, field: Value, offset: Value, count: Value) -> Value {
    let one = b.constant(b.program[base].ty(), 1);
    let above = b.binary(Op::Shl, one, count);
    let ones = b.isub(above, one);
    let (mask, moved) = (b.binary(Op::Shl, ones, offset), b.binary(Op::Shl, field, offset));
    let differences = b.xor(base, moved);
    let changes = b.and(differences, mask);
    let merged = b.xor(base, changes);
    unless_whole(b, count, field, merged)
}

/// The IR takes a count modulo the width, so a field of all the bits is a case of its own.
fn unless_whole(b: &mut Builder, count: Value, whole: Value, part: Value) -> Value {
    let is_whole = b.with_word(Op::UGe, count, b.program[whole].ty().bits());
    b.select(is_whole, whole, part)
}

/// The upper half of the product of two integers that are no wider than a word.
pub(super) fn high_product(b: &mut Builder, x: Value, y: Value, is_signed: bool) -> Value {
    let ty = b.program[x].ty();
    if ty == Type::Word {
        return b.binary(if is_signed { Op::IMulHigh } else { Op::UMulHigh }, x, y);
    }
    let [x, y] = [x, y].map(|factor| b.resize(factor, Type::Word, is_signed));
    let product = b.imul(x, y);
    let high = b.with_word(Op::UShr, product, ty.bits());
    b.resize(high, ty, false)
}
