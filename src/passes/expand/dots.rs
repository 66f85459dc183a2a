//! Dot products of packed integers, from the chip's other dot products or from the fields one by one.

use super::bits;
use crate::ir::{Builder, Op, Value};

/// The sign of each byte.
const BYTE_SIGNS: u32 = 0x8080_8080;

#[inline(never)]
pub(super) fn expand(b: &mut Builder, op: Op, [x, y, addend]: [Value; 3]) -> Value {
    if !matches!(op, Op::UDot4Sat | Op::IDot4Sat) {
        return wrapping(b, op, [x, y, addend]);
    }
    let (is_signed, zero) = (op == Op::IDot4Sat, b.word(0));
    let dot = wrapping(b, if is_signed { Op::IDot4 } else { Op::UDot4 }, [x, y, zero]);
    b.saturating_add(dot, addend, is_signed)
}

fn wrapping(b: &mut Builder, op: Op, [x, y, addend]: [Value; 3]) -> Value {
    use Op::*;
    if b.has(op) {
        return b.ternary(op, x, y, addend);
    }
    if op == MixedDot4 && b.has(IDot4) {
        // With its top bit flipped, an unsigned byte is the signed one that is 128 less.
        let (signs, zero) = (b.word(BYTE_SIGNS), b.word(0));
        let lowered = b.xor(y, signs);
        let (sum, shortfall) = (b.ternary(IDot4, x, lowered, addend), b.ternary(IDot4, x, signs, zero));
        return b.isub(sum, shortfall);
    }
    let (width, count) = if matches!(op, UDot2 | IDot2 | MixedDot2) { (16, 2) } else { (8, 4) };
    (0..count).fold(addend, |sum, index| {
        let first = field(b, x, index * width, width, !matches!(op, UDot4 | UDot2));
        let second = field(b, y, index * width, width, matches!(op, IDot4 | IDot2));
        let product = b.imul(first, second);
        b.iadd(sum, product)
    })
}

fn field(b: &mut Builder, x: Value, offset: u32, width: u32, is_signed: bool) -> Value {
    let (offset, width) = (b.word(offset), b.word(width));
    match is_signed {
        false => bits::unsigned_field(b, x, offset, width),
        true if b.has(Op::IBitField) => b.ternary(Op::IBitField, x, offset, width),
        true => bits::signed_field(b, x, offset, width),
    }
}
