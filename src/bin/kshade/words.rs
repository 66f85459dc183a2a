//! Numbers on the command line. A shader's data are untyped words, so each number must show its type.

use std::fmt::Display;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};

/// The type that a number shows.
#[derive(Clone, Copy)]
pub enum Notation {
    Float,
    /// Or a boolean.
    Integer,
    /// Hex, or the zero that is the same in every type.
    Bits,
}

pub fn word(text: &str) -> Result<u32> {
    Ok(typed_word(text)?.0)
}

/// `1.0`, `1u`, `-1i`, `0x3f800000`, `true` or `false`.
fn typed_word(text: &str) -> Result<(u32, Notation)> {
    use Notation::*;
    let text = text.trim();
    let (bits, notation) = match text {
        "0" => (Some(0), Bits),
        "false" => (Some(0), Integer),
        "true" => (Some(1), Integer),
        _ if text.parse::<i64>().is_ok() => bail!("write {text}.0 for a float, or {text}i or {text}u for an integer"),
        _ if let Some(digits) = text.strip_prefix("0x") => (u32::from_str_radix(digits, 16).ok(), Bits),
        _ if let Some(digits) = text.strip_suffix('u') => (digits.parse().ok(), Integer),
        _ if let Some(digits) = text.strip_suffix('i') => (digits.parse().ok().map(i32::cast_unsigned), Integer),
        _ => (text.parse().ok().map(f32::to_bits), Float),
    };
    Ok((bits.with_context(|| format!("`{text}` is not a 32-bit number"))?, notation))
}

/// A set of bits, in decimal or in hex.
pub fn mask(text: &str) -> Result<u32> {
    Ok(text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u32::from_str_radix(digits, 16))?)
}

/// `KEY=WORD`.
pub fn keyed_word(text: &str) -> Result<(u32, (u32, Notation))> {
    let (key, value) = keyed(text)?;
    ensure!(!value.contains(','), "it takes one value");
    Ok((key, typed_word(value)?))
}

/// `KEY=WORD,WORD,...`.
pub fn keyed_words<K: FromStr>(text: &str) -> Result<(K, Vec<u32>)> {
    let (key, words) = keyed(text)?;
    Ok((key, words.split(',').map(word).collect::<Result<_>>()?))
}

fn keyed<K: FromStr>(text: &str) -> Result<(K, &str)> {
    let (key, rest) = text.split_once('=').context("there is no `=`")?;
    Ok((key.trim().parse().ok().with_context(|| format!("`{key}` is not a number"))?, rest))
}

/// `N` lengths such as `4x2`, of which those left out are one.
pub fn extent<const N: usize>(text: &str) -> Result<[u32; N]> {
    let mut lengths = text.split(['x', ',']).map(|length| length.trim().parse()).collect::<Result<Vec<u32>, _>>()?;
    lengths.resize(lengths.len().max(N), 1);
    lengths.try_into().ok().with_context(|| format!("it takes at most {N} numbers"))
}

/// A list for a message about a key that is not one of `keys`.
pub fn choices(keys: impl IntoIterator<Item = impl Display>) -> String {
    let keys: Vec<_> = keys.into_iter().map(|key| key.to_string()).collect();
    if keys.is_empty() { "none".into() } else { keys.join(", ") }
}
