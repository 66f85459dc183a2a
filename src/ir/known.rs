//! What is known about a value without running the program: a bound, an alignment, and a float's range.
//!
//! Arithmetic has no use for `imm` and `object`, so the builder keeps these facts there, each worked out once from those
//! of the operands. Zero in both fields says nothing. Clamps on indices are dropped on the word of the integer facts, so
//! those never rest on how a chip treats floats.

use super::{Builder, Inst, Interface, Op, Program, SystemValue, Traits, Type, Value};

const ZEROS: u16 = 63;
const NOT_NEGATIVE: u16 = 1 << 6;
const WITHIN_ONE: u16 = 1 << 7;
const NUMBER: u16 = 1 << 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Known {
    /// The largest that it can be, unsigned.
    pub bound: u32,
    /// How many of its lowest bits are zero.
    pub zeros: u32,
    /// As a float: it is not NaN. The next two say nothing of that, so a rule that drops a guard needs this too.
    pub is_number: bool,
    /// As a float: it is not less than zero.
    pub is_not_negative: bool,
    /// As a float: its magnitude is not more than one.
    pub is_within_one: bool,
}

impl Known {
    const NOTHING: Self =
        Self { bound: u32::MAX, zeros: 0, is_number: false, is_not_negative: false, is_within_one: false };

    #[inline]
    fn of(inst: &Inst) -> Self {
        if inst.op == Op::Const {
            let is_within_one = inst.imm << 1 <= 1f32.to_bits() << 1;
            Self {
                bound: inst.imm,
                zeros: inst.imm.trailing_zeros(),
                is_number: inst.imm << 1 <= f32::INFINITY.to_bits() << 1,
                is_not_negative: inst.imm as i32 >= 0,
                is_within_one,
            }
        } else if inst.op.is(Traits::ALU | Traits::PHI) {
            let has = |bit| inst.object & bit != 0;
            let zeros = (inst.object & ZEROS).into();
            Self {
                bound: !inst.imm,
                zeros,
                is_number: has(NUMBER),
                is_not_negative: has(NOT_NEGATIVE),
                is_within_one: has(WITHIN_ONE),
            }
        } else {
            Self::NOTHING
        }
    }

    /// Records the facts in an ALU instruction or a phi.
    #[inline]
    pub fn write(self, inst: &mut Inst) {
        inst.imm = !self.bound;
        inst.object = self.zeros.min(32) as u16
            | if self.is_number { NUMBER } else { 0 }
            | if self.is_not_negative { NOT_NEGATIVE } else { 0 }
            | if self.is_within_one { WITHIN_ONE } else { 0 };
    }

    /// The bits that may be set.
    pub fn mask(self) -> u32 {
        u32::MAX.unbounded_shr(self.bound.leading_zeros()) & u32::MAX.unbounded_shl(self.zeros)
    }

    /// As an integer.
    pub fn is_natural(self) -> bool {
        self.bound as i32 >= 0
    }

    pub fn integer(bound: u32, zeros: u32) -> Self {
        Self { bound, zeros, ..Self::NOTHING }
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
        self.insts.get(value).map_or(Known::NOTHING, Known::of)
    }

    /// [`Program::known`], and what the interface adds.
    pub fn known_in(&self, interface: &Interface, wave_size: u32, value: Value) -> Known {
        let Some(inst) = self.insts.get(value).filter(|inst| inst.op == Op::System) else {
            return self.known(value);
        };
        let count = match SystemValue::from_bits(inst.imm) {
            SystemValue::LocalId => interface.workgroup_size.get(usize::from(inst.object)).copied().unwrap_or(0),
            SystemValue::LaneId => wave_size,
            SystemValue::InvocationId => interface.tessellation.output_vertices,
            _ => 0,
        };
        Known::integer(count.wrapping_sub(1), 0)
    }

    /// `value` as a base and a constant that is added to it.
    pub fn split_sum(&self, value: Value) -> (Value, u32) {
        match self.insts.get(value) {
            Some(&Inst { op: Op::IAdd, args: [base, addend, _], .. }) => self.constant(addend).map(|bits| (base, bits)),
            _ => None,
        }
        .unwrap_or((value, 0))
    }

    /// Whether one boolean is plainly the negation of the other.
    pub fn are_opposite(&self, a: Value, b: Value) -> bool {
        let (x, y) = (&self[a], &self[b]);
        x.op == Op::Not && x.args[0] == b
            || y.op == Op::Not && y.args[0] == a
            || x.op.negation() == Some(y.op) && x.args == y.args
    }
}

impl Op {
    /// The test that is true exactly when this one is false.
    pub fn negation(self) -> Option<Op> {
        Some(match self {
            Op::FEq => Op::FNe,
            Op::FNe => Op::FEq,
            Op::IEq => Op::INe,
            Op::INe => Op::IEq,
            Op::ILt => Op::IGe,
            Op::IGe => Op::ILt,
            Op::ULt => Op::UGe,
            Op::UGe => Op::ULt,
            _ => return None,
        })
    }
}

impl Builder<'_, '_> {
    pub fn known(&self, value: Value) -> Known {
        self.program.known_in(self.interface, self.capabilities.wave_size, value)
    }

    /// The facts about the result of an ALU instruction.
    #[inline]
    pub(super) fn infer(&self, inst: &Inst) -> Known {
        match inst.op {
            _ if inst.ty() == Type::Bool => Known::NOTHING,
            op if op.is(Traits::FLOAT) => self.infer_float(inst),
            _ => self.infer_integer(inst),
        }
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
        let (shift, fewer_zeros) = (constant.map(|count| count % 32), x.zeros.min(y.zeros));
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
            Op::UBitField => Known::integer(!(u32::MAX << self.known(inst.args[2]).bound.min(31)), 0),
            Op::BitCount => Known::integer(32, 0),
            _ => Known::NOTHING,
        }
    }
}
