//! The arithmetic of those vector opcodes that does not fit on a table row.

use std::f64::consts::TAU;

use super::rounding::{Precision, Rounding};
use super::{Type, field, signed_field};
use crate::sim::texture::{cube_face, face_axes};

/// The float that a source of a float type carries.
pub fn float(value: i64) -> f64 {
    f64::from_bits(value as u64)
}

pub fn bits(value: f64) -> i64 {
    value.to_bits() as i64
}

/// A NaN loses to a number, and -0 is below +0.
pub fn min(a: f64, b: f64) -> f64 {
    if b.is_nan() || (!a.is_nan() && a.total_cmp(&b).is_lt()) { a } else { b }
}

pub fn max(a: f64, b: f64) -> f64 {
    -min(-a, -b)
}

pub fn median(a: f64, b: f64, c: f64) -> f64 {
    if a.is_nan() || b.is_nan() || c.is_nan() { min(min(a, b), c) } else { max(min(a, b), min(max(a, b), c)) }
}

/// Direct3D 9's product, in which zero beats infinity and NaN.
pub fn legacy_product(precision: Precision, a: f64, b: f64) -> f64 {
    if a == 0.0 || b == 0.0 { 0.0 } else { precision.multiply(a, b) }
}

pub fn legacy_fma(precision: Precision, [a, b, c, _]: [f64; 4]) -> f64 {
    if a == 0.0 || b == 0.0 { precision.add(0.0, c) } else { precision.fma(a, b, c) }
}

/// `x - floor(x)`, kept under one.
pub fn fraction(precision: Precision, x: f64) -> f64 {
    match precision.add(x, -x.floor()) {
        1.0 => Precision { rounding: Rounding::TowardZero, ..precision }.round(1f64.next_down()),
        fraction => fraction,
    }
}

/// The sine of an angle in turns, exact at the quarters.
pub fn sine(turns: f64) -> f64 {
    let reduced = turns % 1.0;
    if reduced != 0.0 && reduced % 0.5 == 0.0 { 0.0 } else { (reduced * TAU).sin() }
}

pub fn cosine(turns: f64) -> f64 {
    sine(turns.abs() % 1.0 + 0.25)
}

/// What the hardware keeps of a double's reciprocal or root: the manuals allow an error of 2^29 units in the last place.
pub fn estimate(exact: f64) -> f64 {
    f64::from_bits(exact.to_bits() >> 29 << 29)
}

pub fn half_toward_zero(x: f64) -> u16 {
    Type::F16.encode(Precision { ty: Type::F16, rounding: Rounding::TowardZero }.round(x)) as u16
}

pub fn half(x: i64) -> i64 {
    Type::F16.encode(float(x)) as i64
}

pub fn snorm16(x: i64) -> i64 {
    (float(x).clamp(-1.0, 1.0) * 32767.0).round_ties_even() as i64
}

pub fn unorm16(x: i64) -> i64 {
    (float(x).clamp(0.0, 1.0) * 65535.0).round_ties_even() as i64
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

/// The bit that `v_cmp_class` gives a value of type `ty`.
pub fn class(x: f64, ty: Type) -> u32 {
    const QUIET: u64 = 1 << 51;
    if x.is_nan() {
        return u32::from(x.to_bits() & QUIET != 0);
    }
    let magnitude =
        [x != 0.0, x.abs() >= ty.smallest_normal(), x.is_infinite()].into_iter().map(u32::from).sum::<u32>();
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

/// All ones in each byte of a word that is not zero.
pub fn nonzero_bytes(word: i64) -> i64 {
    i64::from_le_bytes(word.to_le_bytes().map(|byte| if byte == 0 { 0 } else { 0xff }))
}

/// The sum of the products of the `width`-bit fields of two words.
pub fn dot(a: i64, b: i64, width: u32, signed: bool) -> i64 {
    let element = |word: i64, low| match signed {
        true => i64::from(signed_field(word as u32, low, width)),
        false => i64::from(field(word as u32, low, width)),
    };
    (0..32).step_by(width as usize).map(|low| element(a, low) * element(b, low)).sum()
}

/// A direction's coordinates across and down its cube face, twice its signed major axis, and the face.
pub fn cube(x: f64, y: f64, z: f64) -> [f64; 4] {
    let direction = [x, y, z].map(|axis| axis as f32);
    let face = cube_face(direction);
    let [s, t, _] = face_axes(face, direction);
    [s.into(), t.into(), 2.0 * [x, y, z][face as usize / 2], face.into()]
}
