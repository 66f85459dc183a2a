//! Decimal text to the nearest float, exactly and in integers.
//!
//! The digits go into a wide fixed-point number, which is scaled by powers of ten and rounded once. `core`'s parser
//! is faster, but it has ten kilobytes of tables, a large frame and paths that panic.

/// Mesa prints a double with eight decimals and no exponent, which makes up to 317 digits.
pub const MAX_DIGITS: u32 = 400;
/// Limbs are 16 bits, so that no step needs a 64-bit division.
const LIMB_BITS: u32 = 16;
/// The integer part holds `MAX_DIGITS` digits and three more.
const LIMBS: usize = Format::DOUBLE.fraction_limbs + 84;
/// Any number of `MAX_DIGITS` digits is zero or infinite before its exponent gets here.
const MAX_EXPONENT: i32 = 800;

pub struct Format {
    pub bits: u32,
    pub infinity: u64,
    mantissa_bits: u32,
    /// Enough for the smallest denormal and a rounding bit.
    fraction_limbs: usize,
    /// The place of the smallest denormal's bit.
    lowest_place: u32,
}

impl Format {
    pub const SINGLE: Self = Self::new(32, 23, 149);
    pub const DOUBLE: Self = Self::new(64, 52, 1074);

    /// The smallest denormal is two to the power of minus `fraction_bits`.
    const fn new(bits: u32, mantissa_bits: u32, fraction_bits: u32) -> Self {
        let (limbs, infinity) = (fraction_bits / LIMB_BITS + 1, (1 << (bits - 1)) - (1 << mantissa_bits));
        Self {
            bits,
            infinity,
            mantissa_bits,
            fraction_limbs: limbs as usize,
            lowest_place: limbs * LIMB_BITS - fraction_bits,
        }
    }

    pub fn quiet_nan(&self) -> u64 {
        self.infinity | 1 << (self.mantissa_bits - 1)
    }
}

pub struct Number {
    pub bits: u64,
    /// The bytes read.
    pub len: usize,
    /// A bound on the work done, which an exponent makes far greater than the text.
    pub limb_steps: u32,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Error {
    Malformed,
    TooLong,
}

/// The lowest limb comes first.
struct FixedPoint {
    limbs: [u16; LIMBS],
    /// The limbs below the point.
    fraction_limbs: usize,
    /// The limbs from here on are zero. Above `LIMBS` after an overflow.
    len: usize,
    /// A division left a remainder.
    inexact: bool,
}

impl FixedPoint {
    /// For as long as the number is an integer.
    fn append_digit(&mut self, digit: u8) {
        let mut carry = u32::from(digit);
        for limb in self.limbs.iter_mut().take(self.len).skip(self.fraction_limbs) {
            carry += u32::from(*limb) * 10;
            (*limb, carry) = (carry as u16, carry >> LIMB_BITS);
        }
        if carry != 0 {
            if let Some(limb) = self.limbs.get_mut(self.len) {
                *limb = carry as u16;
            }
            self.len += 1;
        }
    }

    fn divide_by_ten_thousand(&mut self) {
        let mut remainder = 0;
        for limb in self.limbs.iter_mut().take(self.len).rev() {
            let dividend = remainder << LIMB_BITS | u32::from(*limb);
            (*limb, remainder) = ((dividend / 10_000) as u16, dividend % 10_000);
        }
        self.inexact |= remainder != 0;
    }

    fn round_to_even(&self, format: &Format) -> u64 {
        let Some(limbs) = self.limbs.get(..self.len) else { return format.infinity };
        let Some((top, limb)) = limbs.iter().enumerate().rfind(|&(_, &limb)| limb != 0) else { return 0 };
        let top_place = top as u32 * LIMB_BITS + limb.checked_ilog2().unwrap_or(0);
        let last_place = top_place.saturating_sub(format.mantissa_bits).max(format.lowest_place);
        // The window holds the mantissa and its rounding bit; what lies below only breaks a tie.
        let (lowest_limb, shift) = ((last_place - 1) / LIMB_BITS, (last_place - 1) % LIMB_BITS);
        let Some((below, [lowest, above @ ..])) = limbs.split_at_checked(lowest_limb as usize) else { return 0 };
        let upper = above.iter().take(4).rev().fold(0u64, |upper, &limb| upper << LIMB_BITS | u64::from(limb));
        let window = upper << (LIMB_BITS - shift) | u64::from(lowest >> shift);
        let is_past_half = self.inexact || lowest.trailing_zeros() < shift || below.iter().any(|&limb| limb != 0);
        let mantissa = (window + (u64::from(is_past_half) | window >> 1 & 1)) >> 1;
        // The mantissa's leading one, and any carry out of it, count towards the exponent.
        ((u64::from(last_place - format.lowest_place) << format.mantissa_bits) + mantissa).min(format.infinity)
    }
}

/// Reads `digits[.digits][e[sign]digits]` from the start of `text`.
#[inline(never)]
pub fn parse(text: &[u8], format: &Format) -> Result<Number, Error> {
    let fraction_limbs = format.fraction_limbs;
    let mut number = FixedPoint { limbs: [0; LIMBS], fraction_limbs, len: fraction_limbs, inexact: false };
    let (mut rest, mut digits, mut exponent, mut after_point) = (text, 0, 0, false);
    loop {
        rest = match rest {
            [b'0'..=b'9', ..] if digits == MAX_DIGITS => return Err(Error::TooLong),
            [digit @ b'0'..=b'9', rest @ ..] => {
                number.append_digit(digit - b'0');
                (digits, exponent) = (digits + 1, exponent - i32::from(after_point));
                rest
            }
            [b'.', rest @ ..] if !after_point => {
                after_point = true;
                rest
            }
            _ if digits == 0 => return Err(Error::Malformed),
            _ => break,
        };
    }
    if let [b'e' | b'E', after @ ..] = rest {
        exponent += parse_exponent(after, &mut rest)?;
    }
    // Division goes by four digits at a time, so pad to a multiple of four.
    for _ in 0..if exponent < 0 { exponent & 3 } else { exponent } {
        number.append_digit(0);
    }
    for _ in exponent >> 2..0 {
        number.divide_by_ten_thousand();
    }
    let integer_steps = (digits + exponent.max(0) as u32) * (number.len - fraction_limbs) as u32;
    let limb_steps = integer_steps + exponent.min(0).unsigned_abs() / 4 * number.len as u32;
    Ok(Number { bits: number.round_to_even(format), len: text.len() - rest.len(), limb_steps })
}

fn parse_exponent<'s>(text: &'s [u8], rest: &mut &'s [u8]) -> Result<i32, Error> {
    *rest = if let [b'+' | b'-', unsigned @ ..] = text { unsigned } else { text };
    let (mut magnitude, mut digits) = (0, 0);
    while let [digit @ b'0'..=b'9', after @ ..] = *rest {
        if digits == MAX_DIGITS {
            return Err(Error::TooLong);
        }
        (magnitude, digits, *rest) = ((magnitude * 10 + i32::from(digit - b'0')).min(MAX_EXPONENT), digits + 1, after);
    }
    match text {
        _ if digits == 0 => Err(Error::Malformed),
        [b'-', ..] => Ok(-magnitude),
        _ => Ok(magnitude),
    }
}

#[cfg(all(test, feature = "std"))]
mod tests {
    use super::*;

    const INFINITY: u32 = f32::INFINITY.to_bits();

    fn read(text: &str, format: &Format) -> Result<(u64, usize), Error> {
        parse(text.as_bytes(), format).map(|number| (number.bits, number.len))
    }

    fn agrees_with_std(text: &str) {
        let (single, double) = (text.parse::<f32>().unwrap().to_bits(), text.parse::<f64>().unwrap().to_bits());
        assert_eq!(read(text, &Format::SINGLE), Ok((single.into(), text.len())), "{text}");
        assert_eq!(read(text, &Format::DOUBLE), Ok((double, text.len())), "{text}");
    }

    #[test]
    fn doubles_round_as_the_standard_library_does() {
        let last = f64::MAX.to_bits();
        for bits in (0..4000).map(|step| last / 4001 * step).chain([1, (1 << 52) - 1, 1 << 52, last]) {
            let value = f64::from_bits(bits);
            [format!("{value:.8}"), format!("{value:e}"), format!("{value:.399e}")]
                .iter()
                .for_each(|text| agrees_with_std(text));
        }
        // These lie half way between two doubles, or just beside that.
        for odd in ((1u128 << 53) + 1..).step_by(2).take(8) {
            for shift in 0..70 {
                let tie = odd << shift;
                [format!("{tie}"), format!("{tie}.{:0>300}", 1), format!("{}.999", tie - 1)]
                    .iter()
                    .for_each(|text| agrees_with_std(text));
            }
            (0..30).for_each(|places| agrees_with_std(&format!("{}e-{places}", odd * 5u128.pow(places))));
        }
        ["2.4703282292062327e-324", "2.4703282292062328e-324", "1.797693134862315807e308", "1.797693134862315808e308"]
            .into_iter()
            .for_each(agrees_with_std);
    }

    #[test]
    fn rounds_as_the_standard_library_does() {
        for bits in (0..INFINITY - 1).step_by(104_729).chain([0, 1, 0x7f_ffff, 0x80_0000, INFINITY - 2]) {
            let value = f32::from_bits(bits);
            let midpoint = (f64::from(value) + f64::from(f32::from_bits(bits + 1))) / 2.0;
            for text in [format!("{value:.4}"), format!("{value:e}"), format!("{midpoint:.62e}")] {
                agrees_with_std(&text);
            }
            agrees_with_std(&format!("{:.30e}", midpoint.next_up()));
            agrees_with_std(&format!("{:.30e}", midpoint.next_down()));
        }
    }

    #[test]
    fn takes_extremes() {
        let nines = "9".repeat(MAX_DIGITS as usize);
        for text in
            ["1e39", "3.4028236e38", "3.4028235e38", "1e999999999999", "1e-999999", "0e999", ".5", "5.", "7e-46"]
        {
            agrees_with_std(text);
        }
        for exponent in -810..810 {
            agrees_with_std(&format!("{nines}e{exponent}"));
            agrees_with_std(&format!(".{:0>400}e{exponent}", 1));
        }
        assert_eq!(read(&format!("{nines}9"), &Format::DOUBLE), Err(Error::TooLong));
        for text in ["", ".", "e5", "1e", "1e+"] {
            assert_eq!(read(text, &Format::SINGLE), Err(Error::Malformed));
        }
    }
}
