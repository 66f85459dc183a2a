//! The four bits of a flag register, and the tests that a predicate can make of them.

pub const ZERO: u8 = 1;
pub const SIGN: u8 = 2;
pub const CARRY: u8 = 4;
pub const OVERFLOW: u8 = 8;

// Truth tables: bit n is the answer when the flag register holds n. A float NaN sets both zero and sign.
const Z: u16 = 0xaaaa;
const S: u16 = 0xcccc;
const C: u16 = 0xf0f0;
const O: u16 = 0xff00;

/// The first tests by number. Tests 28 to 31 are the opposites of 19 down to 16.
const TESTS: [(&str, u16); 20] = [
    ("never", 0),
    ("l", (S & !Z) ^ O),
    ("e", Z & !S),
    ("le", S ^ (Z | O)),
    ("g", !Z & !(S ^ O)),
    ("lg", !Z),
    ("ge", !(S ^ O)),
    ("lge", !Z | !S),
    ("u", Z & S),
    ("lu", S ^ O),
    ("eu", Z),
    ("leu", Z | (S ^ O)),
    ("gu", !S ^ (Z | O)),
    ("lgu", !Z | S),
    ("geu", (!S | Z) ^ O),
    ("always", !0),
    ("o", O),
    ("c", C),
    ("a", !Z & C),
    ("s", S),
];
const OPPOSITES: [(&str, u16); 4] = [("ns", !S), ("na", Z | !C), ("nc", !C), ("no", !O)];

fn test(number: u8) -> Option<(&'static str, u16)> {
    let number = usize::from(number);
    TESTS.get(number).or_else(|| OPPOSITES.get(number.checked_sub(28)?)).copied()
}

pub fn test_name(number: u8) -> Option<&'static str> {
    test(number).map(|(name, _)| name)
}

pub fn truth_table(number: u8) -> u16 {
    test(number).map_or(0, |(_, table)| table)
}
