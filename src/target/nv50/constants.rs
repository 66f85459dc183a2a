//! The layout of `c0[]`: the shader's literals, and the words that the driver supplies.
//!
//! Most instructions can read `c0[]` and few can hold an immediate, so a literal there saves a move. In the first 32
//! words it also lets an instruction be short.

use super::operand::CONSTANT_REACH;
use crate::api::{Compiled, Supply, SupplyKind, SupplyPlace};
use crate::arena::{Context, Result, Vec};

pub const BANK_BYTES: u32 = 1 << 16;

pub struct Constants<'a> {
    cx: &'a Context<'a>,
    pub literals: Vec<'a, u32>,
    /// The word of `c0[]` that each literal has.
    places: Vec<'a, u16>,
    /// In order of place, without gaps.
    supplies: Vec<'a, Supply>,
    words: u32,
}

impl<'a> Constants<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self { cx, literals: Vec::new(cx), places: Vec::new(cx), supplies: Vec::new(cx), words: 0 }
    }

    /// The byte offset of a word that holds `bits`, if there is or can be one below `end`.
    pub fn literal_below(&mut self, bits: u32, end: u32) -> Option<u32> {
        let known = self.literals.iter().take(CONSTANT_REACH as usize).position(|&literal| literal == bits);
        match known {
            Some(index) => Some(u32::from(self.places[index as u32]) * 4).filter(|&offset| offset < end),
            None => (self.words * 4 < end).then(|| self.add_literal(bits)),
        }
    }

    pub fn literal(&mut self, bits: u32) -> u32 {
        self.literal_below(bits, BANK_BYTES).unwrap_or_else(|| {
            self.cx.over_limit("the literals do not fit in a constant buffer", BANK_BYTES);
            0
        })
    }

    fn add_literal(&mut self, bits: u32) -> u32 {
        let first = self.literals.push(bits);
        self.places.push(self.words as u16);
        match self.supplies.last_mut().filter(|last| last.kind == SupplyKind::Literals) {
            Some(run) => (run.words, self.words) = (run.words + 1, self.words + 1),
            None => self.append(Supply { kind: SupplyKind::Literals, first, words: 1, ..Supply::default() }),
        }
        (self.words - 1) * 4
    }

    /// The byte offset of the `words` words of a supply.
    pub fn supplied(&mut self, kind: SupplyKind, index: u32, words: u32) -> u32 {
        let known = self.supplies.iter().find(|supply| (supply.kind, supply.index) == (kind, index));
        4 * known.map(|supply| supply.offset).unwrap_or_else(|| {
            self.append(Supply { kind, index, words, ..Supply::default() });
            self.words - words
        })
    }

    fn append(&mut self, supply: Supply) {
        self.supplies.push(Supply { place: SupplyPlace::Constant, offset: self.words, ..supply });
        self.words += supply.words;
    }

    pub fn report(&self, result: &mut Compiled) -> Result {
        self.supplies.iter().try_for_each(|&supply| result.supplies.push(self.cx, "too many supplied values", supply))
    }
}
