//! Sets of keywords. Each becomes an enum, one string of spellings, and a hash table that is built at compile time.

/// A run of letters, digits and underscores in the source.
#[derive(Clone, Copy, Default)]
pub struct Word<'s> {
    pub text: &'s [u8],
    pub position: crate::arena::Position,
}

impl Word<'_> {
    /// Takes `suffix`, which is in upper case, off the end, and says whether it was there.
    pub fn strip_suffix(&mut self, suffix: &[u8]) -> bool {
        let parts = self.text.split_at_checked(self.text.len().wrapping_sub(suffix.len()));
        parts.filter(|(_, end)| spells(end, suffix)).map(|(stem, _)| self.text = stem).is_some()
    }

    pub fn starts_with(&self, prefix: &[u8]) -> bool {
        self.text.get(..prefix.len()).is_some_and(|start| spells(start, prefix))
    }
}

/// Clearing it makes a letter upper case, and keeps the bytes of a word apart.
const CASE_BIT: u8 = 0x20;

fn spells(text: &[u8], keyword: &[u8]) -> bool {
    text.len() == keyword.len() && text.iter().zip(keyword).all(|(a, b)| (a ^ b) & !CASE_BIT == 0)
}

const fn hash(mut text: &[u8]) -> usize {
    let mut hash = 0u32;
    while let [byte, rest @ ..] = text {
        hash = (hash ^ (*byte & !CASE_BIT) as u32).wrapping_mul(0x9e37_79b1);
        text = rest;
    }
    (hash >> 16) as usize
}

/// Where a keyword is in the string of spellings. An empty entry has no length.
#[derive(Clone, Copy)]
pub struct Entry {
    start: u16,
    /// The length, and the variant above it.
    rest: u16,
}

const LENGTH_BITS: u32 = 6;

/// `N` is a power of two, and above the number of keywords. It runs only at compile time.
pub const fn build_table<const N: usize>(spellings: &[&str]) -> [Entry; N] {
    let mut table = [Entry { start: 0, rest: 0 }; N];
    let (mut variant, mut start) = (0, 0);
    while variant < spellings.len() {
        let spelling = spellings[variant].as_bytes();
        let mut place = hash(spelling) % N;
        while table[place].rest != 0 {
            place = (place + 1) % N;
        }
        assert!(spelling.len() >> LENGTH_BITS == 0 && variant >> (u16::BITS - LENGTH_BITS) == 0);
        table[place] = Entry { start, rest: (variant << LENGTH_BITS | spelling.len()) as u16 };
        (variant, start) = (variant + 1, start + spelling.len() as u16);
    }
    table
}

#[inline(never)]
pub fn find(table: &[Entry], spellings: &str, text: &[u8]) -> Option<usize> {
    let mut place = hash(text);
    loop {
        let entry = table.get(place & table.len().wrapping_sub(1)).filter(|entry| entry.rest != 0)?;
        let (start, rest) = (usize::from(entry.start), usize::from(entry.rest));
        if spells(text, spellings.as_bytes().get(start..start + rest % (1 << LENGTH_BITS))?) {
            return Some(rest >> LENGTH_BITS);
        }
        place += 1;
    }
}

macro_rules! spelling {
    ($variant:ident) => {
        stringify!($variant)
    };
    ($variant:ident $text:literal) => {
        $text
    };
}

/// Declares an enum whose variants are spelled as in the source, unless they say otherwise.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $(= $text:literal)?),* $(,)? }) => {
        $(#[$doc])*
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub enum $name {
            #[default]
            $($variant),*
        }

        impl $name {
            pub fn find(word: &super::keywords::Word) -> Option<Self> {
                use super::keywords::{Entry, build_table, find, spelling};
                const ALL: &[$name] = &[$($name::$variant),*];
                const PLACES: usize = (ALL.len() * 5 / 4 + 1).next_power_of_two();
                static TABLE: [Entry; PLACES] = build_table(&[$(spelling!($variant $($text)?)),*]);
                ALL.get(find(&TABLE, concat!($(spelling!($variant $($text)?)),*), word.text)?).copied()
            }
        }
    };
}
pub(super) use {keywords, spelling};
