//! Reads the text token by token, in place. White space may stand between any two tokens, and line ends mean nothing.

use super::decimal::{self, MAX_DIGITS};
use super::keywords::Word;
use crate::arena::{Context, Failed, Position, Result};

/// Longer than any keyword or format name.
const MAX_WORD: usize = 64;
/// How much white space one unit of work pays for.
const BYTES_PER_UNIT: u32 = 64;
const SIGN: u32 = 1 << 31;

pub struct Scanner<'a, 's> {
    cx: &'a Context<'a>,
    /// Starts with the next token.
    rest: &'s [u8],
    line: u32,
    /// The length of `rest` at the start of the line.
    line_start: usize,
    /// Just after the previous token.
    previous_end: Position,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl<'a, 's> Scanner<'a, 's> {
    pub fn new(cx: &'a Context<'a>, text: &'s [u8]) -> Result<Self> {
        let rest = if let [0xef, 0xbb, 0xbf, rest @ ..] = text { rest } else { text };
        let mut scanner = Self { cx, rest, line: 1, line_start: rest.len(), previous_end: Position::default() };
        if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'A'..=b'z', 0, _, 0, ..] | [0, b'A'..=b'z', 0, ..] = text {
            return Err(scanner.invalid_at(scanner.position(), "the text is UTF-16; save it as UTF-8"));
        }
        scanner.advance(0);
        Ok(scanner)
    }

    /// Of the next token.
    pub fn position(&self) -> Position {
        Position { word: 0, line: self.line, column: self.line_start.wrapping_sub(self.rest.len()) as u32 + 1 }
    }

    #[cold]
    pub fn invalid_at(&self, position: Position, cause: &'static str) -> Failed {
        self.cx.set_position(position);
        self.cx.invalid(cause)
    }

    #[cold]
    pub fn unsupported_at(&self, position: Position, feature: &'static str) -> Failed {
        self.cx.set_position(position);
        self.cx.unsupported(feature)
    }

    /// Something is missing from a statement. If its line has ended, that is the place to show.
    #[cold]
    pub fn expected(&self, cause: &'static str) -> Failed {
        self.invalid_at(if self.starts_line() { self.previous_end } else { self.position() }, cause)
    }

    /// Whether the next token, or the end, is on a later line than the previous token.
    pub fn starts_line(&self) -> bool {
        self.previous_end.line != self.line
    }

    pub fn at_end(&self) -> bool {
        self.rest.is_empty()
    }

    /// The first byte of the next token; zero at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.rest.first().copied().unwrap_or(0)
    }

    /// Passes a token of `len` bytes, and the white space after it.
    #[inline]
    fn advance(&mut self, len: usize) {
        self.rest = self.rest.get(len..).unwrap_or_default();
        self.previous_end = self.position();
        if self.peek() <= b' ' {
            self.skip_space();
        }
    }

    #[inline(never)]
    fn skip_space(&mut self) {
        let mut terminator = None;
        while let [byte @ (b' ' | b'\t' | b'\n' | b'\r' | 0), rest @ ..] = self.rest {
            if *byte == 0 && terminator.is_none() {
                terminator = Some(self.position());
            }
            self.rest = rest;
            if *byte == b'\n' || *byte == b'\r' && self.peek() != b'\n' {
                (self.line, self.line_start) = (self.line + 1, rest.len());
            }
            if (rest.len() as u32).is_multiple_of(16 * BYTES_PER_UNIT) && self.cx.spend(16).is_err() {
                return;
            }
        }
        if let Some(position) = terminator.filter(|_| !self.at_end()) {
            self.invalid_at(position, "a NUL byte before the end of the text");
        }
    }

    #[inline(never)]
    pub fn eat(&mut self, punctuation: u8) -> bool {
        let is_there = self.peek() == punctuation;
        if is_there {
            self.advance(1);
        }
        is_there
    }

    pub fn expect(&mut self, punctuation: u8) -> Result {
        if self.eat(punctuation) {
            return Ok(());
        }
        Err(self.expected(match punctuation {
            b',' => "expected `,`",
            b'.' => "expected `.`",
            b':' => "expected `:`",
            b'|' => "expected `|`",
            b'[' => "expected `[`",
            b']' => "expected `]`",
            b'(' => "expected `(`",
            b')' => "expected `)`",
            b'{' => "expected `{`",
            _ => "expected `}`",
        }))
    }

    /// The next word, which is empty if something else comes first.
    #[inline(never)]
    pub fn peek_word(&self) -> Word<'s> {
        let len = self.rest.iter().take(MAX_WORD).take_while(|&&byte| is_word_byte(byte)).count();
        Word { text: self.rest.get(..len).unwrap_or_default(), position: self.position() }
    }

    /// Passes the word that [`Scanner::peek_word`] gave.
    #[inline(never)]
    pub fn skip(&mut self, word: &Word) {
        self.advance(word.text.len());
    }

    /// Takes the next word if `find` knows it.
    #[inline]
    pub fn keyword<K>(&mut self, find: impl Fn(&Word) -> Option<K>) -> Option<K> {
        let word = self.peek_word();
        find(&word).inspect(|_| self.skip(&word))
    }

    /// In decimal, or in hexadecimal after `0x`.
    #[inline(never)]
    pub fn unsigned(&mut self) -> Result<u32> {
        let word = self.peek_word();
        let (radix, digits) = if let [b'0', b'x' | b'X', hex @ ..] = word.text { (16, hex) } else { (10, word.text) };
        if digits.is_empty() || word.text.len() == MAX_WORD {
            return Err(self.expected("expected a number"));
        }
        let mut value = 0u32;
        for &byte in digits {
            let digit = char::from(byte).to_digit(16).filter(|&digit| digit < radix);
            let digit = digit.ok_or_else(|| self.expected("expected a number"))?;
            let next = value.checked_mul(radix).and_then(|shifted| shifted.checked_add(digit));
            value = next.ok_or_else(|| self.invalid_at(word.position, "the number does not fit in 32 bits"))?;
        }
        self.skip(&word);
        Ok(value)
    }

    /// A number below `limit`. Past it, `what` is the cause.
    pub fn unsigned_below(&mut self, limit: u32, what: &'static str) -> Result<u32> {
        let (position, value) = (self.position(), self.unsigned()?);
        if value >= limit {
            self.cx.set_position(position);
            return Err(self.cx.over_limit(what, limit));
        }
        Ok(value)
    }

    /// Takes a sign if there is one, and says whether it is a minus.
    pub fn eat_sign(&mut self) -> bool {
        !self.eat(b'+') && self.eat(b'-')
    }

    /// The bits of a signed or an unsigned integer.
    pub fn integer(&mut self) -> Result<u32> {
        let position = self.position();
        match (self.eat_sign(), self.unsigned()?) {
            (false, value) => Ok(value),
            (true, magnitude @ ..=SIGN) => Ok(magnitude.wrapping_neg()),
            _ => Err(self.invalid_at(position, "the number does not fit in 32 bits")),
        }
    }

    /// The bits of a float, which hexadecimal gives directly.
    pub fn float(&mut self) -> Result<u32> {
        if let [b'0', b'x' | b'X', ..] = self.rest {
            return self.unsigned();
        }
        let sign = if self.eat_sign() { SIGN } else { 0 };
        let magnitude = match self.keyword(Special::find) {
            Some(Special::INF | Special::INFINITY) => f32::INFINITY.to_bits(),
            Some(Special::NAN) => 0x7fc0_0000,
            None => {
                let (bits, len) = decimal::parse(self.rest).map_err(|error| match error {
                    decimal::Error::Malformed => self.expected("expected a number"),
                    decimal::Error::TooLong => {
                        self.cx.set_position(self.position());
                        self.cx.over_limit("a number has too many digits", MAX_DIGITS)
                    }
                })?;
                self.advance(len);
                bits
            }
        };
        Ok(sign | magnitude)
    }
}

super::keywords::keywords! {
    Special { INF, INFINITY, NAN }
}
