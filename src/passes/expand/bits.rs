//! Bit fields, counts and searches, from shifts and masks.

use super::constant_if;
use crate::ir::{Builder, Op, Value};

/// The low half of each group of 2, 4, 8 and 16 bits.
const LOW_HALVES: [(u32, u32); 4] = [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0f0f_0f0f), (8, 0x00ff_00ff)];

pub(super) fn magnitude(b: &mut Builder, x: Value) -> Value {
    if b.has(Op::IAbs) || b.known(x).bound <= i32::MAX as u32 {
        return b.unary(Op::IAbs, x);
    }
    let negated = b.ineg(x);
    b.binary(Op::IMax, x, negated)
}

pub(super) fn unsigned_field(b: &mut Builder, x: Value, offset: Value, width: Value) -> Value {
    let (shifted, ones) = (b.binary(Op::UShr, x, offset), b.word(u32::MAX));
    let above = b.binary(Op::Shl, ones, width);
    let mask = b.unary(Op::Not, above);
    b.and(shifted, mask)
}

pub(super) fn signed_field(b: &mut Builder, x: Value, offset: Value, width: Value) -> Value {
    let whole = b.word(32);
    let spare = b.isub(whole, width);
    let at_top = match (b.program.constant(offset), b.program.constant(width)) {
        (Some(offset), Some(width)) if offset % 32 + width % 32 <= 32 => {
            b.with_word(Op::Shl, x, 32 - offset % 32 - width % 32)
        }
        _ => {
            let shifted = b.binary(Op::IShr, x, offset);
            b.binary(Op::Shl, shifted, spare)
        }
    };
    let (field, width) = (b.binary(Op::IShr, at_top, spare), b.with_word(Op::And, width, 31));
    let is_empty = b.with_word(Op::IEq, width, 0);
    constant_if(b, is_empty, 0, field)
}

/// The high and the low half of each group, both in the low half's place.
fn halves(b: &mut Builder, x: Value, (shift, mask): (u32, u32)) -> (Value, Value) {
    let shifted = b.with_word(Op::UShr, x, shift);
    (b.with_word(Op::And, shifted, mask), b.with_word(Op::And, x, mask))
}

pub(super) fn count(b: &mut Builder, mut x: Value) -> Value {
    if b.has(Op::BitCount) {
        return b.unary(Op::BitCount, x);
    }
    for &group in LOW_HALVES.iter().take(3) {
        let (high, low) = halves(b, x, group);
        x = b.iadd(high, low);
    }
    // From here on no sum can spill into the next byte.
    for shift in [8, 16] {
        let high = b.with_word(Op::UShr, x, shift);
        x = b.iadd(x, high);
    }
    b.with_word(Op::And, x, 63)
}

pub(super) fn reverse(b: &mut Builder, mut x: Value) -> Value {
    for group in LOW_HALVES {
        let (high, low) = halves(b, x, group);
        let raised = b.with_word(Op::Shl, low, group.0);
        x = b.or(high, raised);
    }
    let (high, low) = (b.with_word(Op::UShr, x, 16), b.with_word(Op::Shl, x, 16));
    b.or(high, low)
}

pub(super) fn find_lowest(b: &mut Builder, x: Value) -> Value {
    let negated = b.ineg(x);
    let lowest = b.and(x, negated);
    if b.has(Op::FindMsb) { b.unary(Op::FindMsb, lowest) } else { float_exponent(b, lowest) }
}

pub(super) fn find_highest(b: &mut Builder, x: Value) -> Value {
    // With the bit below the highest clear, the conversion cannot round up to the next power of two.
    let below = b.with_word(Op::UShr, x, 1);
    let mask = b.unary(Op::Not, below);
    let thinned = b.and(x, mask);
    float_exponent(b, thinned)
}

/// The exponent of `x` as a float; all ones for zero.
fn float_exponent(b: &mut Builder, x: Value) -> Value {
    let as_float = b.unary(Op::UToF, x);
    let biased = b.with_word(Op::UShr, as_float, 23);
    let exponent = b.with_word(Op::IAdd, biased, 127u32.wrapping_neg());
    b.with_word(Op::IMax, exponent, u32::MAX)
}
