//! What is known about a value without running the program: a bound, an alignment, and a float's range.
//!
//! The builder works the facts out once for each value, from those of its operands, and only for words. Clamps on indices
//! are dropped on the word of the integer facts, so those never rest on how a chip treats floats.

use super::{Builder, Inst, Op, Program, SystemValue, Traits, Type, Value};
use crate::api::Stage;

/// Aligned so that it moves as one word.
#[repr(align(8))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Known {
    /// The largest that it can be, unsigned.
    pub bound: u32,
    /// How many of its lowest bits are zero.
    pub zeros: u8,
    /// As a float: it is not NaN. The next two say nothing of that, so a rule that drops a guard needs this too.
    pub is_number: bool,
    /// As a float: it is not less than zero.
    pub is_not_negative: bool,
    /// As a float: its magnitude is not more than one.
    pub is_within_one: bool,
}

impl Default for Known {
    fn default() -> Self {
        Self::NOTHING
    }
}

impl Known {
    const NOTHING: Self =
        Self { bound: u32::MAX, zeros: 0, is_number: false, is_not_negative: false, is_within_one: false };

    #[inline]
    fn of_constant(bits: u32) -> Self {
        Self {
            bound: bits,
            zeros: bits.trailing_zeros() as u8,
            is_number: bits << 1 <= f32::INFINITY.to_bits() << 1,
            is_not_negative: bits as i32 >= 0,
            is_within_one: bits << 1 <= 1f32.to_bits() << 1,
        }
    }

    #[inline]
    fn tells_of_float(self) -> bool {
        self.is_number | self.is_not_negative | self.is_within_one
    }

    /// The bits that may be set.
    pub fn mask(self) -> u32 {
        u32::MAX.unbounded_shr(self.bound.leading_zeros()) & u32::MAX.unbounded_shl(self.zeros.into())
    }

    /// As an integer.
    pub fn is_natural(self) -> bool {
        self.bound as i32 >= 0
    }

    pub fn integer(bound: u32, zeros: u8) -> Self {
        Self { bound, zeros: zeros.min(32), ..Self::NOTHING }
    }

    /// As a float: it is a number of at least zero.
    pub fn is_at_least_zero(self) -> bool {
        self.is_number && self.is_not_negative
    }

    /// As a float: it is a number from -1 to 1.
    pub fn is_small_number(self) -> bool {
        self.is_number && self.is_within_one
    }

    /// What holds of a value that is one or the other.
    pub fn either(self, other: Self) -> Self {
        Self {
            bound: self.bound.max(other.bound),
            zeros: self.zeros.min(other.zeros),
            is_number: self.is_number && other.is_number,
            is_not_negative: self.is_not_negative && other.is_not_negative,
            is_within_one: self.is_within_one && other.is_within_one,
        }
    }
}

impl Program<'_> {
    /// Nothing is known of an absent value.
    #[inline]
    pub fn known(&self, value: Value) -> Known {
        self.facts.get(value).copied().unwrap_or_default()
    }

    /// The largest power of two, up to 16, that is known to divide `address`. An absent address is zero.
    pub fn alignment(&self, address: Value) -> u32 {
        if address.is_none() { 16 } else { 1 << self.known(address).zeros.min(4) }
    }

    /// `value` as a base and a constant that is added to it.
    pub fn split_sum(&self, value: Value) -> (Value, u32) {
        match self.insts.get(value) {
            Some(&Inst { op: Op::IAdd, args: [base, addend, _], .. }) => self.constant(addend).map(|bits| (base, bits)),
            _ => None,
        }
        .unwrap_or((value, 0))
    }

    /// Whether `offset + address`, where `address` may be absent, might be 2^31 or more.
    pub fn may_wrap(&self, address: Value, offset: u32) -> bool {
        address.is_some() && self.known(address).bound.saturating_add(offset) > i32::MAX as u32
    }

    /// Whether one boolean is plainly the negation of the other.
    pub fn are_opposite(&self, a: Value, b: Value) -> bool {
        let (x, y) = (&self[a], &self[b]);
        x.op == Op::Not && x.args[0] == b
            || y.op == Op::Not && y.args[0] == a
            || x.op.negation() == Some(y.op) && x.args == y.args
    }
}

impl Builder<'_, '_> {
    #[inline]
    pub fn known(&self, value: Value) -> Known {
        self.program.known(value)
    }

    /// Records what a pass has proved of a loop's phi, whose operands do not tell.
    pub fn assume(&mut self, value: Value, known: Known) {
        self.program.facts[value] = known;
    }

    /// The facts about the result of an instruction.
    #[inline]
    pub(super) fn infer(&self, inst: &Inst) -> Known {
        let [a, b, _] = inst.args;
        match inst.op {
            // Most of a shader is sums and products of numbers of which nothing is known.
            Op::FAdd | Op::FMul | Op::FMad if a != b && !self.known(a).tells_of_float() => Known::NOTHING,
            op if op.is(Traits::ALU) || matches!(op, Op::Const | Op::Phi | Op::System) => self.infer_further(inst),
            _ => Known::NOTHING,
        }
    }

    #[inline(never)]
    fn infer_further(&self, inst: &Inst) -> Known {
        match inst.op {
            _ if inst.ty() != Type::Word => Known::NOTHING,
            Op::Const => Known::of_constant(inst.bits()),
            Op::Phi => self.known(inst.args[0]).either(self.known(inst.args[1])),
            Op::System => self.infer_system_value(inst),
            op if op.is(Traits::FLOAT) => self.infer_float(inst),
            _ => self.infer_integer(inst),
        }
    }

    fn infer_system_value(&self, inst: &Inst) -> Known {
        let count = match inst.system_value() {
            (SystemValue::LocalId, axis) => self.interface.axis_length(axis),
            (SystemValue::GroupId, 0 | 1) => self.capabilities.max_groups,
            (SystemValue::LaneId, _) => self.capabilities.wave_size,
            (SystemValue::WaveId, _) if self.interface.stage == Stage::Compute && !self.interface.is_size_supplied => {
                let lanes = self.interface.workgroup_size.into_iter().fold(1, u32::saturating_mul);
                lanes.div_ceil(self.capabilities.wave_size.max(1))
            }
            (SystemValue::InvocationId, _) => self.interface.tessellation.output_vertices,
            _ => 0,
        };
        Known::integer(count.wrapping_sub(1), 0)
    }

    #[inline]
    fn infer_float(&self, inst: &Inst) -> Known {
        let [a, b, c] = inst.args;
        let (x, y) = (self.program.known(a), self.program.known(b));
        let both = x.either(y);
        let (is_number, is_not_negative, is_within_one) = match inst.op {
            Op::FAdd => (both.is_at_least_zero() || both.is_small_number(), both.is_not_negative, false),
            Op::FMul => {
                let is_number = a == b && x.is_number || both.is_small_number();
                (is_number, a == b || both.is_not_negative, both.is_within_one)
            }
            Op::FMad => (false, self.program.known(c).is_not_negative && (a == b || both.is_not_negative), false),
            // Of a NaN and a number these give the number, whatever is known of the NaN.
            Op::FMax => {
                let is_not_negative = x.is_at_least_zero() || y.is_at_least_zero() || both.is_not_negative;
                (x.is_number || y.is_number, is_not_negative, both.is_within_one)
            }
            Op::FMin => {
                let is_capped = both.is_not_negative && (x.is_small_number() || y.is_small_number());
                (x.is_number || y.is_number, both.is_not_negative, is_capped || both.is_within_one)
            }
            Op::FNeg => (x.is_number, false, x.is_within_one),
            Op::FAbs => (x.is_number, true, x.is_within_one),
            Op::Sqrt => (x.is_at_least_zero(), true, x.is_within_one),
            Op::FSat => (true, true, true),
            Op::Fract => (x.is_small_number(), true, true),
            Op::Exp2 => (x.is_number, true, false),
            Op::FToHalfBits => return Known::integer(0xffff, 0),
            _ => return Known::NOTHING,
        };
        Known { is_number, is_not_negative, is_within_one, ..Known::NOTHING }
    }

    #[inline(never)]
    fn infer_integer(&self, inst: &Inst) -> Known {
        let (x, y) = (self.known(inst.args[0]), self.known(inst.args[1]));
        let constant = self.program.constant(inst.args[1]);
        let (shift, fewer_zeros) = (constant.map(|count| count as u8 % 32), x.zeros.min(y.zeros));
        match inst.op {
            Op::Select => y.either(self.known(inst.args[2])),
            Op::UToF | Op::IToF => Known { is_number: true, is_not_negative: inst.op == Op::UToF, ..Known::NOTHING },
            Op::IAdd => Known::integer(x.bound.saturating_add(y.bound), fewer_zeros),
            Op::ISub => {
                let minuend = self.program.constant(inst.args[0]).filter(|&minuend| minuend >= y.bound);
                Known::integer(minuend.unwrap_or(u32::MAX), fewer_zeros)
            }
            Op::IMul => Known::integer(x.bound.saturating_mul(y.bound), x.zeros + y.zeros),
            Op::UMulHigh => Known::integer(((u64::from(x.bound) * u64::from(y.bound)) >> 32) as u32, 0),
            Op::Shl => Known::integer(x.bound.saturating_mul(1 << y.bound.min(31)), x.zeros + shift.unwrap_or(0)),
            Op::UShr => Known::integer(x.bound >> shift.unwrap_or(0), x.zeros.saturating_sub(shift.unwrap_or(31))),
            Op::UDiv => {
                Known::integer(constant.and_then(|divisor| x.bound.checked_div(divisor)).unwrap_or(u32::MAX), 0)
            }
            Op::URem => Known::integer(constant.map_or(u32::MAX, |divisor| divisor.wrapping_sub(1)), 0),
            Op::And => Known::integer(x.bound.min(y.bound).min(x.mask() & y.mask()), x.zeros.max(y.zeros)),
            Op::Or | Op::Xor => Known::integer((x.mask() | y.mask()).min(x.bound.saturating_add(y.bound)), fewer_zeros),
            Op::UMin => Known::integer(x.bound.min(y.bound), fewer_zeros),
            Op::IMax if x.is_natural() != y.is_natural() => {
                // The other may be a minimum with a constant, as in a clamp.
                let other = &self.program[if x.is_natural() { inst.args[1] } else { inst.args[0] }];
                let limit =
                    self.program.constant(other.args[1]).filter(|&limit| other.op == Op::IMin && limit as i32 >= 0);
                Known::integer(limit.unwrap_or(i32::MAX as u32).max(x.bound.min(y.bound)), fewer_zeros)
            }
            Op::UMax | Op::IMin | Op::IMax => Known::integer(x.bound.max(y.bound), fewer_zeros),
            Op::IAbs => Known::integer(1 << 31, x.zeros),
            Op::UBitField => {
                let ones = !(u32::MAX << self.known(inst.args[2]).bound.min(31));
                Known::integer(ones.min(x.bound >> shift.unwrap_or(0)), 0)
            }
            Op::ZeroExtend => Known::integer(self.program.operand_type(inst).mask() as u32, 0),
            Op::BitCount => Known::integer(self.program.operand_type(inst).bits(), 0),
            _ => Known::NOTHING,
        }
    }
}
