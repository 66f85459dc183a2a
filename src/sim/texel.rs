//! Texels as they lie in memory, for the formats of `api::texel_format`. A case states an image as a shader sees it, so
//! a chip whose code does the packing needs the conversion both ways.

use crate::api::texel_format::{BLUE_FIRST, FLOAT, NORMALIZED, SIGNED, WIDTH_BITS};

/// A float narrower than a word has five bits of exponent.
const EXPONENT_BITS: u32 = 5;
const EXPONENT_BIAS: i32 = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format(pub u32);

impl Format {
    fn has(self, flag: u32) -> bool {
        self.0 & flag != 0
    }

    /// The first bit and the width of a channel.
    fn field(self, channel: usize) -> (u32, u32) {
        let width = |place: usize| self.0 >> (place as u32 * WIDTH_BITS) & ((1 << WIDTH_BITS) - 1);
        let place = if self.has(BLUE_FIRST) { [2, 1, 0, 3][channel] } else { channel };
        ((0..place).map(width).sum(), width(place))
    }

    pub fn bytes(self) -> usize {
        (0..4).map(|channel| self.field(channel).1).sum::<u32>() as usize / 8
    }

    pub fn pack(self, texel: &[u32]) -> Vec<u8> {
        let placed = |(channel, &word)| {
            let (first, width) = self.field(channel);
            if width == 0 { 0 } else { u128::from(self.encode(word, width)) << first }
        };
        texel.iter().enumerate().map(placed).sum::<u128>().to_le_bytes()[..self.bytes()].to_vec()
    }

    pub fn unpack(self, bytes: &[u8]) -> [u32; 4] {
        let bits = bytes.iter().rfold(0, |high, &byte| high << 8 | u128::from(byte));
        let one = if self.has(FLOAT | NORMALIZED) { 1f32.to_bits() } else { 1 };
        std::array::from_fn(|channel| match self.field(channel) {
            (_, 0) => [0, 0, 0, one][channel],
            (first, width) => self.decode((bits >> first) as u32 & ones(width), width),
        })
    }

    /// What is read from a channel after `word` was written to it.
    pub fn stored(self, channel: usize, word: u32) -> u32 {
        self.unpack(&self.pack(&[word; 4]))[channel]
    }

    fn largest(self, width: u32) -> i64 {
        ones(width - u32::from(self.has(SIGNED))).into()
    }

    fn encode(self, word: u32, width: u32) -> u32 {
        let (number, largest) = (f32::from_bits(word), self.largest(width));
        let field = match (self.has(NORMALIZED), self.has(SIGNED)) {
            _ if width == 32 => word.into(),
            _ if self.has(FLOAT) => small_float(number, width).into(),
            (true, is_signed) => {
                let scaled = (number * largest as f32).round_ties_even() as i64;
                scaled.clamp(if is_signed { -largest } else { 0 }, largest)
            }
            (false, true) => i64::from(word as i32).clamp(-largest - 1, largest),
            (false, false) => i64::from(word).min(largest),
        };
        field as u32 & ones(width)
    }

    fn decode(self, field: u32, width: u32) -> u32 {
        let spare = 32 - width;
        let integer = if self.has(SIGNED) { ((field << spare) as i32 >> spare) as u32 } else { field };
        match width {
            32 => field,
            16 if self.has(FLOAT) => half::f16::from_bits(field as u16).to_f32().to_bits(),
            _ if self.has(FLOAT) => half::f16::from_bits((field << (15 - width)) as u16).to_f32().to_bits(),
            _ if self.has(NORMALIZED) => (integer as i32 as f32 / self.largest(width) as f32).max(-1.0).to_bits(),
            _ => integer,
        }
    }
}

fn ones(width: u32) -> u32 {
    u32::MAX >> (32 - width)
}

/// The floats of 11 and 10 bits have no sign. They are a half without its last bits, and a finite number stays finite.
fn small_float(number: f32, width: u32) -> u32 {
    let half = |number| u32::from(half::f16::from_f32(number).to_bits());
    if width == 16 {
        return half(number);
    }
    let largest = (2.0 - 0.5f32.powi((width - EXPONENT_BITS) as i32)) * 2f32.powi(EXPONENT_BIAS);
    half(if number < f32::INFINITY { number.clamp(0.0, largest) } else { number }) >> (15 - width)
}
