//! Integer dot products of packed vectors, and the saturating sum that they accumulate with.

use super::{Builder, Op, Value};

/// Which of the two vectors hold signed numbers. Unless neither does, the result and the accumulator are signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DotSigns {
    Unsigned,
    Signed,
    /// Only the first.
    Mixed,
}

impl Builder<'_, '_> {
    /// The dot product of the four bytes of each of two words, plus the word `addend`.
    pub fn dot_bytes(&mut self, signs: DotSigns, saturates: bool, [a, b, addend]: [Value; 3]) -> Value {
        let op = match (signs, saturates) {
            (DotSigns::Unsigned, false) => Op::UDot4,
            (DotSigns::Unsigned, true) => Op::UDot4Sat,
            (DotSigns::Signed, false) => Op::IDot4,
            (DotSigns::Signed, true) => Op::IDot4Sat,
            (DotSigns::Mixed, false) => Op::MixedDot4,
            (DotSigns::Mixed, true) => return self.saturating_dot(Op::MixedDot4, [a, b, addend]),
        };
        self.ternary(op, a, b, addend)
    }

    /// The same of two halves each. The dot product itself wraps, and only its sum with `addend` saturates.
    pub fn dot_halves(&mut self, signs: DotSigns, saturates: bool, [a, b, addend]: [Value; 3]) -> Value {
        let op = match signs {
            DotSigns::Unsigned => Op::UDot2,
            DotSigns::Signed => Op::IDot2,
            DotSigns::Mixed => Op::MixedDot2,
        };
        if saturates { self.saturating_dot(op, [a, b, addend]) } else { self.ternary(op, a, b, addend) }
    }

    fn saturating_dot(&mut self, op: Op, [a, b, addend]: [Value; 3]) -> Value {
        let zero = self.word(0);
        let dot = self.ternary(op, a, b, zero);
        self.saturating_add(dot, addend, op != Op::UDot2)
    }

    /// The sum of two integers of any one type, or the end of the type's range that it passes.
    pub fn saturating_add(&mut self, a: Value, b: Value, is_signed: bool) -> Value {
        if !is_signed {
            let room = self.not(b);
            let fitting = self.binary(Op::UMin, a, room);
            return self.iadd(fitting, b);
        }
        let ty = self.program[a].ty();
        let (sum, largest) = (self.iadd(a, b), self.wide_constant(ty, ty.mask() >> 1));
        let (has_fallen, should_fall) = (self.binary(Op::ILt, sum, a), self.with_word(Op::ILt, b, 0));
        let (has_wrapped, sign) = (self.xor(has_fallen, should_fall), self.with_word(Op::IShr, b, ty.bits() - 1));
        let limit = self.xor(largest, sign);
        self.select(has_wrapped, limit, sum)
    }
}
