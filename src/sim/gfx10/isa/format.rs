//! Buffer data formats: how a format number lays out and converts the channels of an element.

use half::f16;

use super::arithmetic::half_toward_zero;
use super::{field, signed_field};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Float,
}

impl Number {
    /// The register value of a channel that is the low `width` bits of `raw`.
    pub fn widen(self, raw: u32, width: u32) -> u32 {
        let (unsigned, signed) = (field(raw, 0, width), signed_field(raw, 0, width));
        let largest = field(u32::MAX, 0, width);
        match self {
            Number::Unorm => (unsigned as f32 / largest as f32).to_bits(),
            Number::Snorm => (signed as f32 / (largest / 2) as f32).max(-1.0).to_bits(),
            Number::Uscaled => (unsigned as f32).to_bits(),
            Number::Sscaled => (signed as f32).to_bits(),
            Number::Sint => signed as u32,
            // The 10- and 11-bit floats are halves without a sign and without their last mantissa bits.
            Number::Float if width <= 16 => {
                f16::from_bits((unsigned << 15u32.saturating_sub(width)) as u16).to_f32().to_bits()
            }
            Number::Uint | Number::Float => unsigned,
        }
    }

    /// What a D16 load returns for the register value `word`.
    pub fn to_half(self, word: u32) -> u32 {
        match self {
            Number::Uint | Number::Sint => self.narrow(word, 16),
            _ => half_toward_zero(f32::from_bits(word).into()).into(),
        }
    }

    /// The register value that a D16 store means by `half`.
    pub fn of_half(self, half: u32) -> u32 {
        if matches!(self, Number::Uint | Number::Sint) { self } else { Number::Float }.widen(half, 16)
    }

    fn narrow(self, word: u32, width: u32) -> u32 {
        let (value, largest) = (f32::from_bits(word), field(u32::MAX, 0, width));
        let signed = |value: i32| value.clamp(-((largest / 2) as i32) - 1, (largest / 2) as i32) as u32;
        let raw = match self {
            Number::Unorm => (value.clamp(0.0, 1.0) * largest as f32).round_ties_even() as u32,
            Number::Snorm => (value.clamp(-1.0, 1.0) * (largest / 2) as f32).round_ties_even() as i32 as u32,
            Number::Uscaled => (value as u32).min(largest),
            Number::Sscaled => signed(value as i32),
            Number::Uint => word.min(largest),
            Number::Sint => signed(word as i32),
            Number::Float if width < 16 => u32::from(f16::from_f32(value.max(0.0)).to_bits()) >> (15 - width),
            Number::Float if width == 16 => f16::from_f32(value).to_bits().into(),
            Number::Float => word,
        };
        raw & largest
    }
}

#[derive(Clone, Copy)]
pub struct Format {
    /// The bits of each channel, from the lowest address up.
    pub widths: &'static [u32],
    pub number: Number,
}

impl Format {
    pub fn from_code(code: u32) -> Option<Format> {
        use Number::*;
        const ALL: &[Number] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float];
        let (fixed, wide) = (&ALL[..6], &ALL[4..]);
        // Numbered from 1, in this order.
        let layouts: [(&'static [u32], &[Number]); 14] = [
            (&[8], fixed),
            (&[16], ALL),
            (&[8; 2], fixed),
            (&[32], wide),
            (&[16; 2], ALL),
            (&[11, 11, 10], ALL),
            (&[10, 11, 11], ALL),
            (&[2, 10, 10, 10], fixed),
            (&[10, 10, 10, 2], fixed),
            (&[8; 4], fixed),
            (&[32; 2], wide),
            (&[16; 4], ALL),
            (&[32; 3], wide),
            (&[32; 4], wide),
        ];
        let formats =
            |(widths, numbers): (_, &'static [Number])| numbers.iter().map(move |&number| Format { widths, number });
        layouts.into_iter().flat_map(formats).nth(code.checked_sub(1)? as usize)
    }

    pub fn bytes(self) -> usize {
        self.widths.iter().sum::<u32>() as usize / 8
    }

    /// What a missing alpha channel reads as.
    pub fn one(self) -> u32 {
        if matches!(self.number, Number::Uint | Number::Sint) { 1 } else { 1f32.to_bits() }
    }

    pub fn unpack(self, mut element: u128) -> [u32; 4] {
        let mut channels = [0, 0, 0, self.one()];
        for (channel, &width) in channels.iter_mut().zip(self.widths) {
            *channel = self.number.widen(element as u32, width);
            element >>= width;
        }
        channels
    }

    pub fn pack(self, channels: [u32; 4]) -> u128 {
        let append = |element: u128, (&width, word)| element << width | u128::from(self.number.narrow(word, width));
        self.widths.iter().zip(channels).rev().fold(0, append)
    }

    pub fn name(self) -> String {
        let widths: String = self.widths.iter().rev().map(|width| format!("{width}_")).collect();
        format!("BUF_FMT_{widths}{:?}", self.number).to_uppercase()
    }
}
