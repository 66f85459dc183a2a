//! Bit fields, at every width. An offset or a count of bits is a word.

use crate::ir::{Builder, Op, Value};

pub(super) fn extract(b: &mut Builder, x: Value, offset: Value, count: Value, is_signed: bool) -> Value {
    let field = b.ternary(if is_signed { Op::IBitField } else { Op::UBitField }, x, offset, count);
    unless_whole(b, count, x, field)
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
