//! The bits of IEEE's floats of 32, 16 and 64 bits.

pub const SIGN: u32 = 1 << 31;
pub const EXPONENT: u32 = 0x7f80_0000;
pub const MANTISSA_BITS: u32 = 23;
pub const BIAS: u32 = 127;
pub const ONE: u32 = 1f32.to_bits();
pub const QUIET_NAN: u32 = 0x7fc0_0000;
/// Every integer up to this is a float too.
pub const LAST_EXACT_INTEGER: u32 = 1 << 24;

pub const HALF_SIGN: u32 = 0x8000;
pub const HALF_INFINITY: u32 = 0x7c00;
pub const HALF_NAN: u32 = 0x7e00;
pub const HALF_FIRST_NORMAL: u32 = 0x400;
/// The mantissa bits that a half lacks.
pub const HALF_SHIFT: u32 = 13;
/// The difference of the two formats' biases, in a word's exponent field.
pub const HALF_REBIAS: u32 = (BIAS - 15) << MANTISSA_BITS;
/// The weight of the lowest bit of a denormal half, which is also that of the lowest bit of the word 0.5.
pub const HALF_QUANTUM: f32 = 1.0 / (1 << 24) as f32;

pub const HALF_ONE: u32 = 0x3c00;
pub const DOUBLE_SIGN: u64 = 1 << 63;
pub const DOUBLE_ONE: u64 = 1f64.to_bits();
pub const DOUBLE_INFINITY: u64 = f64::INFINITY.to_bits();
