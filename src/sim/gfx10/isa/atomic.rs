//! What the atomics of every kind of memory compute.

use super::Type;
use super::arithmetic::{max, min};
use super::rounding::{Precision, Rounding};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Swap,
    CompareSwap,
    Add,
    Subtract,
    SignedMin,
    UnsignedMin,
    SignedMax,
    UnsignedMax,
    And,
    Or,
    Xor,
    Increment,
    Decrement,
    FloatCompareSwap,
    FloatMin,
    FloatMax,
    FloatAdd,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Atomic {
    pub operation: Operation,
    /// Of the value in memory: one or two.
    pub words: u32,
}

impl Atomic {
    pub fn compares(self) -> bool {
        matches!(self.operation, Operation::CompareSwap | Operation::FloatCompareSwap)
    }

    pub fn is_float(self) -> bool {
        use Operation::*;
        matches!(self.operation, FloatCompareSwap | FloatMin | FloatMax | FloatAdd)
    }

    pub fn operand_words(self) -> u32 {
        self.words << u32::from(self.compares())
    }

    /// Changes the first words of `memory`. `operands` has the value, and then what a comparison expects.
    pub fn apply(self, memory: &mut [u32], operands: [u32; 4]) {
        let words = self.words as usize;
        let join = |all: &[u32]| all[..words].iter().rfold(0, |high, &word| high << 32 | u64::from(word));
        let new = self.combine(join(memory), join(&operands), join(&operands[words..]));
        memory[..words].copy_from_slice(&[new as u32, (new >> 32) as u32][..words]);
    }

    fn combine(self, old: u64, value: u64, expected: u64) -> u64 {
        let (integer, float) = if self.words == 2 { (Type::I64, Type::F64) } else { (Type::I32, Type::F32) };
        let signed = |f: fn(i64, i64) -> i64| f(integer.wrap(old as i64), integer.wrap(value as i64)) as u64;
        let (old_float, value_float) = (float.decode(old), float.decode(value));
        match self.operation {
            Operation::CompareSwap if old != expected => old,
            Operation::FloatCompareSwap if old_float != float.decode(expected) => old,
            Operation::Swap | Operation::CompareSwap | Operation::FloatCompareSwap => value,
            Operation::Add => old.wrapping_add(value),
            Operation::Subtract => old.wrapping_sub(value),
            Operation::SignedMin => signed(i64::min),
            Operation::UnsignedMin => old.min(value),
            Operation::SignedMax => signed(i64::max),
            Operation::UnsignedMax => old.max(value),
            Operation::And => old & value,
            Operation::Or => old | value,
            Operation::Xor => old ^ value,
            Operation::Increment if old >= value => 0,
            Operation::Increment => old + 1,
            Operation::Decrement if old == 0 || old > value => value,
            Operation::Decrement => old - 1,
            Operation::FloatMin => float.encode(min(old_float, value_float)),
            Operation::FloatMax => float.encode(max(old_float, value_float)),
            Operation::FloatAdd => {
                float.encode(Precision { ty: float, rounding: Rounding::NearestEven }.add(old_float, value_float))
            }
        }
    }
}
