//! Gallium's names for formats, such as `PIPE_FORMAT_R10G10B10A2_UNORM`, which spell out their channels.

use super::keywords::Word;
use crate::ir::{TexelFormat, TexelKind};

pub const PREFIX: &[u8] = b"PIPE_FORMAT_";

const KINDS: [(&[u8], TexelKind); 5] = [
    (b"_FLOAT", TexelKind::Float),
    (b"_UNORM", TexelKind::Unorm),
    (b"_SNORM", TexelKind::Snorm),
    (b"_UINT", TexelKind::Uint),
    (b"_SINT", TexelKind::Sint),
];

/// The format that `name` stands for, if an image in GLSL can have it, and whether its texels are integers.
#[inline(never)]
pub fn parse(mut name: Word) -> (TexelFormat, bool) {
    let kind = KINDS.iter().find(|(suffix, _)| name.strip_suffix(suffix)).map_or(TexelKind::Unknown, |&(_, kind)| kind);
    let bits = name.text.get(PREFIX.len()..).and_then(channel_bits).filter(|&bits| exists(kind, bits));
    let format = bits.map_or(TexelFormat::UNKNOWN, |bits| TexelFormat { kind, bits });
    (format, matches!(kind, TexelKind::Uint | TexelKind::Sint))
}

/// The numbers of `R8G8` and the like. Channels that are in another order, or have other letters, give `None`.
fn channel_bits(mut text: &[u8]) -> Option<[u8; 4]> {
    let mut channels = [0u8; 4];
    for (bits, letter) in channels.iter_mut().zip(b"RGBA") {
        let Some((_, rest)) = text.split_first().filter(|(first, _)| first.eq_ignore_ascii_case(letter)) else { break };
        text = rest;
        while let [digit @ b'0'..=b'9', rest @ ..] = text {
            (*bits, text) = (bits.checked_mul(10)?.checked_add(digit - b'0')?, rest);
        }
    }
    text.is_empty().then_some(channels)
}

fn exists(kind: TexelKind, bits: [u8; 4]) -> bool {
    use TexelKind::*;
    let [red, ..] = bits;
    match bits {
        [11, 11, 10, 0] => kind == Float,
        [10, 10, 10, 2] => matches!(kind, Unorm | Uint),
        _ if ![[red; 4], [red, red, 0, 0], [red, 0, 0, 0]].contains(&bits) => false,
        _ => matches!((kind, red), (Float, 16 | 32) | (Unorm | Snorm, 8 | 16) | (Uint | Sint, 8 | 16 | 32)),
    }
}
