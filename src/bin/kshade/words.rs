//! Numbers on the command line. A shader's data are untyped words, so each number must show its type.

use std::fmt::Display;
use std::str::FromStr;

use anyhow::{Context, Result, bail};

/// `1.0`, `1u`, `-1i`, `0x3f800000`, `true` or `false`. Zero is the same in every type.
pub fn word(text: &str) -> Result<u32> {
    let text = text.trim();
    let parsed = match text {
        "0" | "false" => Some(0),
        "true" => Some(1),
        _ if text.parse::<i64>().is_ok() => bail!("write {text}.0 for a float, or {text}i or {text}u for an integer"),
        _ if let Some(digits) = text.strip_prefix("0x") => u32::from_str_radix(digits, 16).ok(),
        _ if let Some(digits) = text.strip_suffix('u') => digits.parse().ok(),
        _ if let Some(digits) = text.strip_suffix('i') => digits.parse().ok().map(i32::cast_unsigned),
        _ => text.parse().ok().map(f32::to_bits),
    };
    parsed.with_context(|| format!("`{text}` is not a 32-bit number"))
}

/// A set of bits, in decimal or in hex.
pub fn mask(text: &str) -> Result<u32> {
    Ok(text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u32::from_str_radix(digits, 16))?)
}

/// `KEY=WORD`.
pub fn keyed_word(text: &str) -> Result<(u32, u32)> {
    match keyed_words(text)? {
        (key, words) if let [word] = words[..] => Ok((key, word)),
        _ => bail!("it takes one value"),
    }
}

/// `KEY=WORD,WORD,...`.
pub fn keyed_words<K: FromStr>(text: &str) -> Result<(K, Vec<u32>)> {
    let (key, words) = text.split_once('=').context("there is no `=`")?;
    let key = key.trim().parse().ok().with_context(|| format!("`{key}` is not a number"))?;
    Ok((key, words.split(',').map(word).collect::<Result<_>>()?))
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
