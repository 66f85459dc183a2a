//! Floats of all three widths, in all four rounding modes.
//!
//! The host rounds only to nearest, and has no halves. So a value of any width travels as an `f64`, and a sum or a
//! product is worked out in integers and rounded once.

use half::f16;

use super::Type;

/// In the order of the MODE register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    Up,
    Down,
    TowardZero,
}

/// The float type of a result, and how it is rounded.
#[derive(Clone, Copy)]
pub struct Precision {
    pub ty: Type,
    pub rounding: Rounding,
}

const DOUBLE_FRACTION_BITS: i32 = 52;

impl Type {
    /// The bits of a float's fraction.
    pub fn fraction_bits(self) -> i32 {
        match self {
            Type::F16 => 10,
            Type::F64 => DOUBLE_FRACTION_BITS,
            _ => 23,
        }
    }

    /// The exponent of the largest float, which is also the bias.
    pub fn max_exponent(self) -> i32 {
        match self {
            Type::F16 => 15,
            Type::F64 => 1023,
            _ => 127,
        }
    }

    pub fn smallest_normal(self) -> f64 {
        f64::from_bits(((1024 - self.max_exponent()) as u64) << DOUBLE_FRACTION_BITS)
    }

    /// A denormal of this type becomes the zero of its sign.
    pub fn flush(self, value: f64) -> f64 {
        if value.abs() < self.smallest_normal() { 0f64.copysign(value) } else { value }
    }

    /// The float that has these bits. Unlike the host's conversions, this leaves a signalling NaN signalling.
    pub fn decode(self, bits: u64) -> f64 {
        let value = match self {
            Type::F16 => f16::from_bits(bits as u16).to_f64(),
            Type::F64 => return f64::from_bits(bits),
            _ => f32::from_bits(bits as u32).into(),
        };
        if !value.is_nan() {
            return value;
        }
        let payload = bits << (64 - self.fraction_bits()) >> (64 - DOUBLE_FRACTION_BITS);
        f64::from_bits(f64::INFINITY.copysign(value).to_bits() | payload)
    }

    /// The bits of a value that this type holds exactly. A NaN keeps as much of its payload as fits.
    pub fn encode(self, value: f64) -> u64 {
        if value.is_nan() {
            let payload = value.to_bits() << (64 - DOUBLE_FRACTION_BITS) >> (64 - self.fraction_bits());
            return self.encode(f64::INFINITY.copysign(value)) | payload.max(1);
        }
        match self {
            Type::F16 => f16::from_f32(value as f32).to_bits().into(),
            Type::F64 => value.to_bits(),
            _ => (value as f32).to_bits().into(),
        }
    }
}

/// `mantissa * 2^exponent`.
#[derive(Clone, Copy)]
struct Exact {
    mantissa: i128,
    exponent: i32,
}

impl Exact {
    fn of(finite: f64) -> Exact {
        let (fraction, exponent) = libm::frexp(finite);
        Exact { mantissa: ((fraction * (1u64 << 53) as f64) as i64).into(), exponent: exponent - 53 }
    }

    /// The power of two that it lies just under.
    fn top(self) -> i32 {
        self.exponent + 128 - self.mantissa.unsigned_abs().leading_zeros() as i32
    }

    fn times(self, other: Exact) -> Exact {
        Exact { mantissa: self.mantissa * other.mantissa, exponent: self.exponent + other.exponent }
    }

    /// The sum of two that are not zero. What lies far below the larger one shrinks to one bit, which rounds alike.
    fn plus(self, other: Exact) -> Exact {
        let exponent = self.top().max(other.top()) - 125;
        let align = |it: Exact| match exponent - it.exponent {
            left @ ..=0 => it.mantissa << -left,
            right => it.mantissa >> right.min(127) | i128::from((it.mantissa.trailing_zeros() as i32) < right),
        };
        Exact { mantissa: align(self) + align(other), exponent }
    }
}

impl Precision {
    pub fn round(self, value: f64) -> f64 {
        match (self.ty, self.rounding) {
            (Type::F64, _) => value,
            (Type::F32, Rounding::NearestEven) if !value.is_nan() => (value as f32).into(),
            _ => self.scale(value, 0),
        }
    }

    /// `value * 2^exponent`.
    pub fn scale(self, value: f64, exponent: i32) -> f64 {
        if value == 0.0 || !value.is_finite() { value } else { self.fit(Exact::of(value), exponent) }
    }

    pub fn add(self, a: f64, b: f64) -> f64 {
        self.fma(a, 1.0, b)
    }

    pub fn multiply(self, a: f64, b: f64) -> f64 {
        self.fma(a, b, 0f64.copysign(a * b))
    }

    /// The sources are no wider than the result.
    pub fn fma(self, a: f64, b: f64, c: f64) -> f64 {
        match (self.ty, self.rounding) {
            (Type::F32, Rounding::NearestEven) => (a as f32).mul_add(b as f32, c as f32).into(),
            _ => self.scaled_fma(a, b, c, 0),
        }
    }

    /// `(a * b + c) * 2^exponent`.
    pub fn scaled_fma(self, a: f64, b: f64, c: f64, exponent: i32) -> f64 {
        if ![a, b, c].iter().all(|value| value.is_finite()) {
            return a.mul_add(b, c);
        }
        let cancelled = if self.rounding == Rounding::Down { -0.0 } else { 0.0 };
        let product = Exact::of(a).times(Exact::of(b));
        match (product.mantissa == 0, c == 0.0) {
            (true, true) if (a * b).is_sign_negative() != c.is_sign_negative() => cancelled,
            (true, _) => self.scale(c, exponent),
            (false, true) => self.fit(product, exponent),
            (false, false) => match product.plus(Exact::of(c)) {
                Exact { mantissa: 0, .. } => cancelled,
                sum => self.fit(sum, exponent),
            },
        }
    }

    /// Rounds `exact * 2^scale`, which is not zero.
    fn fit(self, exact: Exact, scale: i32) -> f64 {
        const BEYOND_ANY_RANGE: i32 = 1 << 13;
        let exact = Exact { exponent: exact.exponent + scale.clamp(-BEYOND_ANY_RANGE, BEYOND_ANY_RANGE), ..exact };
        let (negative, magnitude) = (exact.mantissa < 0, exact.mantissa.unsigned_abs());
        let (fraction_bits, max_exponent) = (self.ty.fraction_bits(), self.ty.max_exponent());
        let last_place = ((exact.top() - 1).max(1 - max_exponent) - fraction_bits).max(exact.exponent);
        let dropped = (last_place - exact.exponent).min(127);
        let (kept, twice_rest) = (magnitude >> dropped, (magnitude & ((1 << dropped) - 1)) << 1);
        let outward = self.rounding == if negative { Rounding::Down } else { Rounding::Up };
        let nearest = self.rounding == Rounding::NearestEven;
        let grows = if nearest { twice_rest + (kept & 1) > 1 << dropped } else { outward && twice_rest != 0 };
        let mut result = libm::scalbn((kept as u64 + u64::from(grows)) as f64, last_place);
        let largest = libm::scalbn(2.0 - libm::scalbn(1.0, -fraction_bits), max_exponent);
        if result > largest {
            result = if nearest || outward { f64::INFINITY } else { largest };
        }
        if negative { -result } else { result }
    }
}
