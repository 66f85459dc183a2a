//! Decimal text to the nearest float, exactly and in integers.
//!
//! The digits go into a wide fixed-point number, which is scaled by powers of ten and rounded once. `core`'s parser
//! is faster, but it has ten kilobytes of tables, a large frame and paths that panic.

pub const MAX_DIGITS: u32 = 64;
/// Limbs are 16 bits, so that no step needs a 64-bit division.
const LIMB_BITS: u32 = 16;
/// Enough for the smallest denormal, 2^-149, and a rounding bit.
const FRACTION_LIMBS: usize = 10;
/// The integer part holds `MAX_DIGITS` digits and three more.
const LIMBS: usize = FRACTION_LIMBS + 14;
/// Any number of `MAX_DIGITS` digits is zero or infinite long before its exponent gets here.
const MAX_EXPONENT: i32 = 200;
const INFINITY: u32 = 0x7f80_0000;
const MANTISSA_BITS: u32 = 23;
/// The place of the smallest denormal's bit.
const LOWEST_PLACE: u32 = FRACTION_LIMBS as u32 * LIMB_BITS - 149;

#[derive(Debug, PartialEq, Eq)]
pub enum Error {
    Malformed,
    TooLong,
}

/// The lowest limb comes first.
struct FixedPoint {
    limbs: [u16; LIMBS],
    /// The limbs from here on are zero. Above `LIMBS` after an overflow.
    len: usize,
    /// A division left a remainder.
    inexact: bool,
}

impl FixedPoint {
    /// For as long as the number is an integer.
    fn append_digit(&mut self, digit: u8) {
        let mut carry = u32::from(digit);
        for limb in self.limbs.iter_mut().take(self.len).skip(FRACTION_LIMBS) {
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

    fn round_to_even(&self) -> u32 {
        let Some(top) = self.limbs.iter().rposition(|&limb| limb != 0) else { return 0 };
        // The top three limbs hold the mantissa and its rounding bit; the rest only break a tie.
        let (below, above) = self.limbs.split_at_checked(top.saturating_sub(2)).unwrap_or_default();
        let window = above.iter().take(3).rev().fold(0u64, |window, &limb| window << LIMB_BITS | u64::from(limb));
        let window_place = below.len() as u32 * LIMB_BITS;
        let top_place = window_place + window.checked_ilog2().unwrap_or(0);
        let last_place = top_place.saturating_sub(MANTISSA_BITS).max(LOWEST_PLACE);
        let dropped = last_place - window_place;
        let breaks_tie = self.inexact || below.iter().any(|&limb| limb != 0) || window >> dropped & 1 != 0;
        let mantissa = (window + (1 << (dropped - 1)) - 1 + u64::from(breaks_tie)) >> dropped;
        // The mantissa's leading one, and any carry out of it, count towards the exponent.
        (((last_place - LOWEST_PLACE) << MANTISSA_BITS) + mantissa as u32).min(INFINITY)
    }
}

/// Reads `digits[.digits][e[sign]digits]` from the start of `text`. Gives the float's bits and the bytes read.
#[inline(never)]
pub fn parse(text: &[u8]) -> Result<(u32, usize), Error> {
    let mut number = FixedPoint { limbs: [0; LIMBS], len: FRACTION_LIMBS, inexact: false };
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
    Ok((if number.len > LIMBS { INFINITY } else { number.round_to_even() }, text.len() - rest.len()))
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

    fn agrees_with_std(text: &str) {
        assert_eq!(parse(text.as_bytes()), Ok((text.parse::<f32>().unwrap().to_bits(), text.len())), "{text}");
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
        let nines = "9".repeat(64);
        for text in
            ["1e39", "3.4028236e38", "3.4028235e38", "1e999999999999", "1e-999999", "0e999", ".5", "5.", "7e-46"]
        {
            agrees_with_std(text);
        }
        for exponent in -130..130 {
            agrees_with_std(&format!("{nines}e{exponent}"));
            agrees_with_std(&format!(".{:0>64}e{exponent}", 1));
        }
        assert_eq!(parse(format!("{nines}9").as_bytes()), Err(Error::TooLong));
        for text in ["", ".", "e5", "1e", "1e+"] {
            assert_eq!(parse(text.as_bytes()), Err(Error::Malformed));
        }
    }
}
