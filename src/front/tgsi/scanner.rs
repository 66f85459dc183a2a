//! Reads the text token by token, in place. White space may stand between any two tokens, and line ends mean nothing.

use super::decimal::{self, Format, MAX_DIGITS};
use super::keywords::Word;
use super::shader::File;
use crate::arena::{Context, Failed, Position, Result};

/// Longer than any keyword or format name.
const MAX_WORD: usize = 64;
/// White space costs about this much work for so many bytes.
const CHARGE: u32 = 8;
const BYTES_PER_CHARGE: usize = 1024;
/// A unit of work pays for so many steps over the limbs of a decimal.
const LIMB_STEPS_PER_CHARGE: u32 = 16;

pub struct Scanner<'a, 's> {
    cx: &'a Context<'a>,
    /// Starts with the next token.
    rest: &'s [u8],
    line: u32,
    /// The length of `rest` at the start of the line.
    line_start: usize,
    /// Where the latest white space with a line end in it began, and the length of `rest` after it.
    line_end: Position,
    after_line_end: usize,
}

/// Looked up, since most of the text is words.
static IS_WORD_BYTE: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

fn is_word_byte(byte: u8) -> bool {
    IS_WORD_BYTE[usize::from(byte)]
}

impl<'a, 's> Scanner<'a, 's> {
    pub fn new(cx: &'a Context<'a>, text: &'s [u8]) -> Result<Self> {
        let rest = if let [0xef, 0xbb, 0xbf, rest @ ..] = text { rest } else { text };
        let (line_end, after_line_end) = (Position::default(), usize::MAX);
        let mut scanner = Self { cx, rest, line: 1, line_start: rest.len(), line_end, after_line_end };
        if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'A'..=b'z', 0, _, 0, ..] | [0, b'A'..=b'z', 0, ..] = text {
            cx.set_position(scanner.position());
            return Err(cx.invalid("the text is UTF-16; save it as UTF-8"));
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
        // A character that TGSI never has may be invisible, so it is named in place of what was expected.
        self.cx.invalid(match self.peek() {
            0x80.. if position == self.position() => "a character that is not ASCII",
            1..b' ' | 0x7f if position == self.position() => "a control character, such as a terminal's colour code",
            _ => cause,
        })
    }

    #[cold]
    pub fn unsupported_at(&self, position: Position, feature: &'static str) -> Failed {
        self.cx.set_position(position);
        self.cx.unsupported(feature)
    }

    /// Something is missing from a statement. If its line has ended, that is the place to show.
    #[cold]
    pub fn expected(&self, cause: &'static str) -> Failed {
        self.invalid_at(if self.starts_line() { self.line_end } else { self.position() }, cause)
    }

    /// Whether the next token, or the end, is on a later line than the previous token.
    pub fn starts_line(&self) -> bool {
        self.rest.len() == self.after_line_end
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
        match self.rest {
            [b'!'..=b'~', ..] => {}
            [b' ', b'!'..=b'~', ..] => self.rest = self.rest.get(1..).unwrap_or_default(),
            _ => self.skip_space(),
        }
    }

    #[inline(never)]
    fn skip_space(&mut self) {
        let (start, mut rest, mut terminator) = (self.position(), self.rest, None);
        loop {
            rest = match rest {
                // Text that is copied from a web page has no-break spaces.
                [b' ' | b'\t', rest @ ..] | [0xc2, 0xa0, rest @ ..] => rest,
                [b'\r', b'\n', rest @ ..] | [b'\n' | b'\r', rest @ ..] => {
                    (self.line, self.line_start) = (self.line + 1, rest.len());
                    rest
                }
                [0, after @ ..] => {
                    self.rest = rest;
                    terminator.get_or_insert(self.position());
                    after
                }
                _ => break,
            };
            // Either of two lengths, since a step may be two bytes.
            if rest.len() % BYTES_PER_CHARGE < 2 && self.cx.spend(CHARGE).is_err() {
                break;
            }
        }
        self.rest = rest;
        if self.line != start.line {
            (self.line_end, self.after_line_end) = (start, rest.len());
        }
        if let Some(position) = terminator.filter(|_| !self.at_end()) {
            self.invalid_at(position, "a NUL byte before the end of the text");
        }
    }

    #[inline]
    pub fn eat(&mut self, punctuation: u8) -> bool {
        let is_there = self.peek() == punctuation;
        if is_there {
            self.skip_punctuation();
        }
        is_there
    }

    fn skip_punctuation(&mut self) {
        self.advance(1);
    }

    pub fn expect(&mut self, punctuation: u8) -> Result {
        if self.peek() == punctuation {
            self.advance(1);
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
        let window = self.rest.get(..MAX_WORD).unwrap_or(self.rest);
        let len = window.iter().position(|&byte| !is_word_byte(byte)).unwrap_or(window.len());
        Word { text: self.rest.get(..len).unwrap_or_default(), position: self.position() }
    }

    /// Passes the word that [`Scanner::peek_word`] gave.
    pub fn skip(&mut self, word: &Word) {
        self.advance(word.text.len());
    }

    /// Takes the next word if `find` knows it.
    #[inline]
    pub fn keyword<K>(&mut self, find: impl Fn(&Word) -> Option<K>) -> Option<K> {
        let word = self.peek_word();
        find(&word).inspect(|_| self.skip(&word))
    }

    /// Takes the name of a register file, if it is one that nearly every operand has and is spelt as Mesa does.
    #[inline]
    pub fn usual_file(&mut self) -> Option<File> {
        let (file, len) = match self.rest {
            [b'T', b'E', b'M', b'P', b'[', ..] => (File::TEMP, 4),
            [b'C', b'O', b'N', b'S', b'T', b'[', ..] => (File::CONST, 5),
            [b'I', b'M', b'M', b'[', ..] => (File::IMM, 3),
            [b'O', b'U', b'T', b'[', ..] => (File::OUT, 3),
            [b'I', b'N', b'[', ..] => (File::IN, 2),
            _ => return None,
        };
        self.advance(len);
        Some(file)
    }

    /// Likewise for a short number in brackets, which no array id follows.
    #[inline]
    pub fn usual_subscript(&mut self) -> Option<u8> {
        let (number, len) = match *self.rest {
            [b'[', ones @ b'0'..=b'9', b']', b'.' | b',' | b'[', ..] => (ones - b'0', 3),
            [b'[', tens @ b'0'..=b'9', ones @ b'0'..=b'9', b']', b'.' | b',' | b'[', ..] => {
                ((tens - b'0') * 10 + (ones - b'0'), 4)
            }
            _ => return None,
        };
        self.advance(len);
        Some(number)
    }

    /// In decimal, or in hexadecimal after `0x`.
    #[inline(never)]
    pub fn unsigned(&mut self) -> Result<u32> {
        // Nearly every number is one of these.
        let (value, len) = match *self.rest {
            [ones @ b'0'..=b'9', next, ..] if !is_word_byte(next) => (ones - b'0', 1),
            [tens @ b'0'..=b'9', ones @ b'0'..=b'9', next, ..] if !is_word_byte(next) => {
                ((tens - b'0') * 10 + (ones - b'0'), 2)
            }
            _ => return self.long_number(u32::BITS).map(|value| value as u32),
        };
        self.advance(len);
        Ok(value.into())
    }

    #[cold]
    fn too_large(&self, position: Position, bits: u32) -> Failed {
        let cause =
            if bits == u32::BITS { "the number does not fit in 32 bits" } else { "the number does not fit in 64 bits" };
        self.invalid_at(position, cause)
    }

    /// An unsigned number of 32 or 64 `bits`.
    fn long_number(&mut self, bits: u32) -> Result<u64> {
        let word = self.peek_word();
        let (radix, digits) = if let [b'0', b'x' | b'X', hex @ ..] = word.text { (16, hex) } else { (10, word.text) };
        if digits.is_empty() || word.text.len() == MAX_WORD {
            return Err(self.expected("expected a number"));
        }
        let (mut value, most) = (0u64, u64::MAX >> (u64::BITS - bits));
        for &byte in digits {
            let digit = char::from(byte).to_digit(16).filter(|&digit| digit < radix);
            let digit = digit.ok_or_else(|| self.expected("expected a number"))?;
            let next = value.checked_mul(radix.into()).and_then(|shifted| shifted.checked_add(digit.into()));
            value = next.filter(|&next| next <= most).ok_or_else(|| self.too_large(word.position, bits))?;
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

    /// A signed or an unsigned integer of 32 or 64 `bits`.
    pub fn integer(&mut self, bits: u32) -> Result<u64> {
        let position = self.position();
        match (self.eat_sign(), self.long_number(bits)?) {
            (false, value) => Ok(value),
            (true, magnitude) if magnitude <= 1 << (bits - 1) => Ok(magnitude.wrapping_neg()),
            _ => Err(self.too_large(position, bits)),
        }
    }

    /// The bits of a float, which hexadecimal gives directly.
    pub fn float(&mut self, format: &Format) -> Result<u64> {
        if let [b'0', b'x' | b'X', ..] = self.rest {
            return self.long_number(format.bits);
        }
        let sign = u64::from(self.eat_sign()) << (format.bits - 1);
        let magnitude = match self.keyword(Special::find) {
            Some(Special::INF | Special::INFINITY) => format.infinity,
            Some(Special::NAN) => format.quiet_nan(),
            None => {
                let number = decimal::parse(self.rest, format).map_err(|error| match error {
                    decimal::Error::Malformed => self.expected("expected a number"),
                    decimal::Error::TooLong => {
                        self.cx.set_position(self.position());
                        self.cx.over_limit("a number has too many digits", MAX_DIGITS)
                    }
                })?;
                self.cx.spend(number.limb_steps / LIMB_STEPS_PER_CHARGE)?;
                self.advance(number.len);
                number.bits
            }
        };
        Ok(sign | magnitude)
    }
}

super::keywords::keywords! {
    Special { INF, INFINITY, NAN }
}
