//! The atomics of a random program.

use super::Kind;

/// What an atomic takes its memory for. The wide ones take two words, and make their operand of two.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cell {
    Word,
    Float,
    Long,
    /// Its operand is the first word as an odd integer, so that no sum rounds.
    Double,
}

impl Cell {
    pub fn is_wide(self) -> bool {
        matches!(self, Cell::Long | Cell::Double)
    }

    /// Of its operands, and of the words of its memory.
    pub fn kind(self) -> Kind {
        if self == Cell::Float { Kind::Float } else { Kind::Word }
    }

    pub fn spirv(self) -> &'static str {
        match self {
            Cell::Word => "%uint",
            Cell::Float => "%float",
            Cell::Long => "%ulong",
            Cell::Double => "%double",
        }
    }
}

pub struct Atomic {
    pub cell: Cell,
    pub spirv: &'static str,
    pub tgsi: &'static str,
    /// Of the old value and the two operands. Of a word, only the low half of the result counts.
    pub evaluate: fn(u64, u32, u32) -> u64,
}

impl PartialEq for Atomic {
    fn eq(&self, other: &Self) -> bool {
        (self.cell, self.spirv) == (other.cell, other.spirv)
    }
}

impl Eq for Atomic {}

impl Atomic {
    pub fn compares(&self) -> bool {
        self.tgsi == "ATOMCAS"
    }
}

macro_rules! atomics {
    ($($cell:ident $spirv:ident $tgsi:literal $evaluate:expr;)*) => {
        &[$(Atomic { cell: Cell::$cell, spirv: stringify!($spirv), tgsi: $tgsi, evaluate: $evaluate }),*]
    };
}

fn long(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn of_floats(old: u64, value: u32, combine: fn(f32, f32) -> f32) -> u64 {
    combine(f32::from_bits(old as u32), f32::from_bits(value)).to_bits().into()
}

fn of_doubles(old: u64, value: u32, combine: fn(f64, f64) -> f64) -> u64 {
    combine(f64::from_bits(old), (value as i32 | 1).into()).to_bits()
}

/// The atomics before this place in [`ATOMICS`] give the same sum in any order.
pub const COMMUTING_ATOMICS: usize = 6;

pub static ATOMICS: &[Atomic] = atomics! {
    Word AtomicIAdd "ATOMUADD" |old, value, _| old + u64::from(value);
    Word AtomicXor "ATOMXOR" |old, value, _| old ^ u64::from(value);
    Word AtomicOr "ATOMOR" |old, value, _| old | u64::from(value);
    Word AtomicAnd "ATOMAND" |old, value, _| old & u64::from(value);
    Word AtomicUMax "ATOMUMAX" |old, value, _| old.max(value.into());
    Word AtomicSMin "ATOMIMIN" |old, value, _| (old as i32).min(value as i32) as u64;
    Word AtomicExchange "ATOMXCHG" |_, value, _| value.into();
    Word AtomicCompareExchange "ATOMCAS" |old, value, comparand| if old == u64::from(comparand) { value.into() } else { old };
};

/// These commute too, and only SPIR-V has them.
pub static OTHER_ATOMICS: &[Atomic] = atomics! {
    Float AtomicFAddEXT "" |old, value, _| of_floats(old, value, |x, y| x + y);
    Float AtomicFMinEXT "" |old, value, _| of_floats(old, value, f32::min);
    Float AtomicFMaxEXT "" |old, value, _| of_floats(old, value, f32::max);
    Long AtomicIAdd "" |old, low, high| old.wrapping_add(long(low, high));
    Long AtomicXor "" |old, low, high| old ^ long(low, high);
    Long AtomicUMax "" |old, low, high| old.max(long(low, high));
    Long AtomicSMin "" |old, low, high| (old as i64).min(long(low, high) as i64) as u64;
    Double AtomicFAddEXT "" |old, value, _| of_doubles(old, value, |x, y| x + y);
    Double AtomicFMinEXT "" |old, value, _| of_doubles(old, value, f64::min);
};
