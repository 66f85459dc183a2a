//! The arithmetic of those vector opcodes that does not fit on a table row.

use std::f64::consts::TAU;

use half::f16;

use crate::sim::texture::{cube_face, face_axes};

/// The float that a source of a float type carries.
pub fn float(value: i64) -> f32 {
    f32::from_bits(value as u32)
}

pub fn bits(value: f32) -> i64 {
    value.to_bits().into()
}

/// A denormal becomes the zero of its sign.
pub fn flush(value: f32) -> f32 {
    if value.is_subnormal() { 0f32.copysign(value) } else { value }
}

/// A NaN loses to a number, and -0 is below +0.
pub fn min(a: f32, b: f32) -> f32 {
    if b.is_nan() || (!a.is_nan() && a.total_cmp(&b).is_lt()) { a } else { b }
}

pub fn max(a: f32, b: f32) -> f32 {
    -min(-a, -b)
}

pub fn median(a: f32, b: f32, c: f32) -> f32 {
    if a.is_nan() || b.is_nan() || c.is_nan() { min(min(a, b), c) } else { max(min(a, b), min(max(a, b), c)) }
}

/// Direct3D 9's product, in which zero beats infinity and NaN.
pub fn legacy_product(a: f32, b: f32) -> f32 {
    if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
}

pub fn legacy_fma(a: f32, b: f32, c: f32) -> f32 {
    if a == 0.0 || b == 0.0 { 0.0 + c } else { a.mul_add(b, c) }
}

/// `x - floor(x)`, kept at or below `limit`, the last value under one.
pub fn fraction(x: f32, limit: f32) -> f32 {
    let fraction = x - x.floor();
    if fraction > limit { limit } else { fraction }
}

/// The sine of an angle in turns, exact at the quarters.
pub fn sine(turns: f64) -> f32 {
    let reduced = turns % 1.0;
    if reduced != 0.0 && reduced % 0.5 == 0.0 { 0.0 } else { (reduced * TAU).sin() as f32 }
}

pub fn cosine(turns: f64) -> f32 {
    sine(turns.abs() % 1.0 + 0.25)
}

/// A mantissa in [0.5, 1) and an exponent; zero, infinity and NaN stay, with exponent 0.
pub fn split_exponent(x: f32) -> (f32, i64) {
    if x == 0.0 || !x.is_finite() {
        return (x, 0);
    }
    let exponent = (f64::from(x).to_bits() >> 52 & 0x7ff) as i64 - 1022;
    (scale(x, -exponent), exponent)
}

pub fn scale(x: f32, exponent: i64) -> f32 {
    (f64::from(x) * 2f64.powi(exponent.clamp(-400, 400) as i32)) as f32
}

pub fn half_toward_zero(x: f32) -> i64 {
    let nearest = f16::from_f32(x);
    i64::from(nearest.to_bits()) - i64::from(nearest.to_f32().abs() > x.abs())
}

pub fn half(x: i64) -> i64 {
    f16::from_f32(float(x)).to_bits().into()
}

pub fn snorm16(x: i64) -> i64 {
    (f64::from(float(x)).clamp(-1.0, 1.0) * 32767.0).round_ties_even() as i64
}

pub fn unorm16(x: i64) -> i64 {
    (f64::from(float(x)).clamp(0.0, 1.0) * 65535.0).round_ties_even() as i64
}

pub fn pack(low: i64, high: i64) -> i64 {
    low & 0xffff | high << 16
}

pub fn signed24(x: i64) -> i64 {
    x << 40 >> 40
}

pub fn unsigned24(x: i64) -> i64 {
    x & 0xff_ffff
}

pub fn signed_extract(value: i64, low: i64, width: i64) -> i64 {
    let spare = 64 - (width & 31);
    if spare == 64 { 0 } else { value >> (low & 31) << spare >> spare }
}

/// The bit that `v_cmp_class` gives a value. `smallest_normal` tells the precision.
pub fn class(x: f32, smallest_normal: f32) -> u32 {
    const QUIET: u32 = 1 << 22;
    if x.is_nan() {
        return u32::from(x.to_bits() & QUIET != 0);
    }
    let magnitude = [x != 0.0, x.abs() >= smallest_normal, x.is_infinite()].into_iter().map(u32::from).sum::<u32>();
    if x.is_sign_negative() { 5 - magnitude } else { 6 + magnitude }
}

/// `v_perm_b32`: each byte of `selectors` picks a byte of the sources, a sign, or a constant.
pub fn permute_bytes(high: i64, low: i64, selectors: i64) -> i64 {
    let bytes = (high << 32 | low).to_le_bytes();
    let pick = |selector: u8| match usize::from(selector) {
        byte @ 0..=7 => bytes[byte],
        sign @ 8..=11 => (bytes[2 * (sign - 8) + 1] as i8 >> 7) as u8,
        12 => 0,
        _ => 0xff,
    };
    u32::from_le_bytes((selectors as u32).to_le_bytes().map(pick)).into()
}

/// The sum of the absolute differences of the `width`-bit fields of two words.
pub fn differences(a: i64, b: i64, width: usize) -> i64 {
    let mask = (1 << width) - 1;
    (0..32).step_by(width).map(|low| ((a >> low & mask) - (b >> low & mask)).abs()).sum()
}

/// A direction's coordinates across and down its cube face, twice its signed major axis, and the face.
pub fn cube(x: f32, y: f32, z: f32) -> [f32; 4] {
    let face = cube_face([x, y, z]);
    let [s, t, _] = face_axes(face, [x, y, z]);
    [s, t, 2.0 * [x, y, z][face as usize / 2], face as f32]
}
