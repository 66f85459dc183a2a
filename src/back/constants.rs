//! The layout of a constant file: the shader's literals, and the words that the driver supplies. Each gets its place
//! when it is first asked for.

use crate::api::{Compiled, Supply, SupplyKind, SupplyPlace};
use crate::arena::{Context, Result, Vec};

/// How many literals are searched for one that is there already.
const SEARCHED: usize = 128;

pub struct Constants<'a> {
    cx: &'a Context<'a>,
    pub literals: Vec<'a, u32>,
    /// The word of the file that each literal has.
    places: Vec<'a, u16>,
    /// In order of place.
    supplies: Vec<'a, Supply>,
    words: u32,
}

impl<'a> Constants<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self { cx, literals: Vec::new(cx), places: Vec::new(cx), supplies: Vec::new(cx), words: 0 }
    }

    /// The byte offset of a word that holds `bits`, if there is or can be one below `end`.
    pub fn literal_below(&mut self, bits: u32, end: u32) -> Option<u32> {
        let known = self.literals.iter().take(SEARCHED).position(|&literal| literal == bits);
        match known {
            Some(index) => Some(u32::from(self.places[index as u32]) * 4).filter(|&offset| offset < end),
            None => (self.words * 4 < end).then(|| self.add_literal(bits)),
        }
    }

    /// The same, for a literal that has no other way into the code.
    pub fn literal(&mut self, bits: u32, end: u32) -> u32 {
        self.literal_below(bits, end).unwrap_or_else(|| {
            self.cx.over_limit("the literals do not fit in a constant buffer", end);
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

    /// The length of the file so far.
    pub fn words(&self) -> u32 {
        self.words
    }

    /// Leaves out words that the hardware writes. Call it before there is any literal.
    pub fn skip(&mut self, words: u32) {
        self.words += words;
    }

    pub fn append(&mut self, supply: Supply) {
        self.supplies.push(Supply { place: SupplyPlace::Constant, offset: self.words, ..supply });
        self.words += supply.words;
    }

    pub fn report(&self, result: &mut Compiled) -> Result {
        self.supplies.iter().try_for_each(|&supply| result.supplies.push(self.cx, "too many supplied values", supply))
    }
}
