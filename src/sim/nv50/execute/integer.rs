//! Integer arithmetic for one lane, with the flags that each operation sets.

use super::super::flags::{CARRY, OVERFLOW, SIGN, ZERO};
use super::super::instruction::*;
use super::warp::Value;

fn ones(bits: u32) -> u32 {
    u32::MAX >> (32 - bits)
}

fn negative(word: u32, bits: u32) -> bool {
    word >> (bits - 1) & 1 == 1
}

/// The low `bits` of `word`, with their zero and sign flags.
pub fn value(word: u32, bits: u32) -> Value {
    let word = word & ones(bits);
    Value { word, flags: u8::from(word == 0) * ZERO + u8::from(negative(word, bits)) * SIGN }
}

fn with_flags(value: Value, carry: bool, overflow: bool) -> Value {
    Value { flags: value.flags + u8::from(carry) * CARRY + u8::from(overflow) * OVERFLOW, ..value }
}

pub fn evaluate(instruction: &Instruction, [a, b, c]: [u32; 3], carry: bool) -> Value {
    let saturate = instruction.saturate;
    match instruction.op {
        Op::Sum(kind, bits) => sum(kind, [a, b], carry, bits, saturate),
        Op::Multiply(product) => value(multiply(product, a, b), 32),
        Op::MultiplyAdd(kind, product) => sum(kind, [multiply(product, a, b), c], carry, 32, saturate),
        Op::AbsoluteDifference(of) => sum(Sum::Add, [of.extend(a).abs_diff(of.extend(b)) as u32, c], false, 32, false),
        Op::Compare(test, of) => Value::truth(test >> (of.extend(a).cmp(&of.extend(b)) as i8 + 1) & 1 == 1, of.bits),
        Op::Min(of) => value(of.extend(a).min(of.extend(b)) as u32, of.bits),
        Op::Max(of) => value(of.extend(a).max(of.extend(b)) as u32, of.bits),
        Op::ShiftLeft(of) | Op::ShiftRight(of) => shift(matches!(instruction.op, Op::ShiftLeft(_)), of, a, b),
        Op::Logic(logic, bits) => {
            let invert = |word: u32, index: usize| if instruction.sources[index].invert { !word } else { word };
            let (a, b) = (invert(a, 0), invert(b, 1));
            value([a & b, a | b, a ^ b, b][logic as usize], bits)
        }
        Op::ShiftAddress => value(a << b, 16),
        Op::AddAddress => value(a + b, 16),
        op => unreachable!("{op:?} is not integer arithmetic"),
    }
}

fn sum(kind: Sum, [a, b]: [u32; 2], carry: bool, bits: u32, saturate: bool) -> Value {
    let (a, b, carry) = match kind {
        Sum::Add => (a, b, false),
        Sum::Subtract => (a, !b, true),
        Sum::SubtractReversed => (!a, b, true),
        Sum::AddCarry => (a, b, carry),
    };
    let exact = u64::from(a & ones(bits)) + u64::from(b & ones(bits)) + u64::from(carry);
    let wrapped = exact as u32;
    let overflow = negative((a ^ wrapped) & (b ^ wrapped), bits);
    let limit = ones(bits - 1) + u32::from(negative(a, bits));
    with_flags(value(if saturate && overflow { limit } else { wrapped }, bits), exact >> bits != 0, overflow)
}

fn multiply(Product { factors, high }: Product, a: u32, b: u32) -> u32 {
    ((factors[0].extend(a) * factors[1].extend(b)) >> if high { 16 } else { 0 }) as u32
}

/// The count does not wrap. The carry is the last bit shifted out.
fn shift(left: bool, of: Type, word: u32, count: u32) -> Value {
    let (number, steps) = (of.extend(word), count.min(of.bits));
    let (result, last_out) =
        if left { (number << steps, number << steps >> of.bits) } else { (number >> steps, number << 1 >> steps) };
    let overflow = count == 1 && negative(word ^ result as u32, of.bits);
    with_flags(value(result as u32, of.bits), count < of.bits && last_out & 1 == 1, overflow)
}

/// What an atomic leaves in memory.
pub fn atomic(atomic: Atomic, of: Type, old: u64, operand: u64, replacement: u64) -> u64 {
    let number = |word: &u64| of.extend(*word as u32);
    match atomic {
        Atomic::Add => old.wrapping_add(operand),
        Atomic::Exchange => operand,
        Atomic::CompareExchange if old == operand => replacement,
        Atomic::CompareExchange => old,
        Atomic::Increment if old >= operand => 0,
        Atomic::Increment => old + 1,
        Atomic::Decrement if old == 0 || old > operand => operand,
        Atomic::Decrement => old - 1,
        Atomic::Max => std::cmp::max_by_key(old, operand, number),
        Atomic::Min => std::cmp::min_by_key(old, operand, number),
        Atomic::And => old & operand,
        Atomic::Or => old | operand,
        Atomic::Xor => old ^ operand,
    }
}
