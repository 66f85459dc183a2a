//! The layout of a constant file: the shader's literals, and the words that the driver supplies. Each gets its place
//! when it is first asked for. The shader's constant arrays come first among the literals of the upload.

use crate::api::{Compiled, Supply, SupplyKind, SupplyPlace};
use crate::arena::{Context, Result, Vec};

/// How many literals are searched for one that is there already.
const SEARCHED: usize = 128;

pub struct Constants<'a> {
    cx: &'a Context<'a>,
    pub literals: Vec<'a, u32>,
    /// The words of the constant arrays, and their supply until the file has grown to its place.
    array_words: u32,
    arrays: Option<Supply>,
    /// The word of the file that each later literal has.
    places: Vec<'a, u16>,
    /// In order of place.
    supplies: Vec<'a, Supply>,
    words: u32,
}

impl<'a> Constants<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        let (literals, places, supplies) = (Vec::new(cx), Vec::new(cx), Vec::new(cx));
        Self { cx, literals, array_words: 0, arrays: None, places, supplies, words: 0 }
    }

    /// Adds the constant arrays to the upload, and to the file at word `place` if there is one. Call it before there is
    /// any literal.
    pub fn add_arrays(&mut self, arrays: &[u32], place: Option<u32>) {
        self.literals.extend_from_slice(arrays);
        self.array_words = self.literals.len();
        let supply = Supply { kind: SupplyKind::Literals, place: SupplyPlace::Constant, ..Supply::default() };
        self.arrays =
            place.filter(|_| !arrays.is_empty()).map(|offset| Supply { offset, words: self.array_words, ..supply });
        self.make_room(1);
    }

    /// Steps over the constant arrays, if they lie within the next `words` words.
    fn make_room(&mut self, words: u32) {
        if let Some(arrays) = self.arrays.take_if(|arrays| self.words + words > arrays.offset) {
            self.words = arrays.offset + arrays.words;
            self.supplies.push(arrays);
        }
    }

    /// The byte offset of a word that holds `bits`, if there is or can be one below `end`.
    pub fn literal_below(&mut self, bits: u32, end: u32) -> Option<u32> {
        let known =
            self.literals.iter().skip(self.array_words as usize).take(SEARCHED).position(|&literal| literal == bits);
        self.make_room(1);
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
        let ends_here = |run: &Supply| (run.first + run.words, run.offset + run.words) == (first, self.words);
        match self.supplies.last_mut().filter(|last| last.kind == SupplyKind::Literals && ends_here(last)) {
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
        self.make_room(supply.words);
        self.supplies.push(Supply { place: SupplyPlace::Constant, offset: self.words, ..supply });
        self.words += supply.words;
    }

    pub fn report(&self, result: &mut Compiled) -> Result {
        let mut supplies = self.supplies.iter().chain(&self.arrays);
        supplies.try_for_each(|&supply| result.supplies.push(self.cx, "too many supplied values", supply))
    }
}
