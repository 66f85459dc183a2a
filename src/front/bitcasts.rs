//! The same bits as more or fewer numbers of another width.

use crate::ir::{Builder, Op, Type, Value};

/// Component `index`, of type `to`, of the vector that has the bits of `source`. Neither has more than four components,
/// and their types differ.
pub fn bitcast(b: &mut Builder, source: &[Value], to: Type, index: u32) -> Value {
    let at = |index: u32| source.get(index as usize).copied().unwrap_or_default();
    let from = b.program[at(0)].ty();
    let ratio_log2 = from.bits().trailing_zeros().abs_diff(to.bits().trailing_zeros());
    if to.bits() < from.bits() {
        return split(b, at(index >> ratio_log2), to, index & ((1 << ratio_log2) - 1));
    }
    join(b, source.get((index as usize) << ratio_log2..(index as usize + 1) << ratio_log2).unwrap_or_default(), to)
}

/// Piece `index`, of type `to`, of a wider value. The first is the lowest.
fn split(b: &mut Builder, mut whole: Value, to: Type, index: u32) -> Value {
    let mut shift = index * to.bits();
    if b.program[whole].ty() == Type::Double {
        let [low, high] = b.unpack(whole);
        (whole, shift) = (if shift < u32::BITS { low } else { high }, shift % u32::BITS);
    }
    if to == Type::Half && shift != 0 {
        return b.convert(Op::High, to, whole);
    }
    let word = b.resize(whole, Type::Word, false);
    let shifted = b.with_word(Op::UShr, word, shift);
    b.resize(shifted, to, false)
}

/// The value of type `to` that has these pieces. The first is the lowest.
pub fn join(b: &mut Builder, pieces: &[Value], to: Type) -> Value {
    match (pieces, to) {
        (&[low, high], Type::Word | Type::Double) => b.pack(to, [low, high]),
        (&[first, second, third, fourth], Type::Double) => {
            let words = [b.pack(Type::Word, [first, second]), b.pack(Type::Word, [third, fourth])];
            b.pack(to, words)
        }
        (bytes, _) => {
            let word = (0..).zip(bytes).fold(b.word(0), |word, (index, &byte)| {
                let extended = b.resize(byte, Type::Word, false);
                let placed = b.with_word(Op::Shl, extended, index * u8::BITS);
                b.or(word, placed)
            });
            b.resize(word, to, false)
        }
    }
}
