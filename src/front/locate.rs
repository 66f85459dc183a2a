//! Finds the line that a position stands for: in TGSI the line itself, and in SPIR-V what its debug instructions name.

use super::{Language, MAX_SOURCE_BYTES};
use crate::api::{Excerpt, SourceLine};
use crate::arena::Position;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The line of `source` at `position`, which is an error's or a source map's. It takes a few walks over any bytes, and
/// no memory.
pub fn locate(source: &[u8], position: Position) -> SourceLine {
    if source.len() > MAX_SOURCE_BYTES as usize {
        return SourceLine::default();
    }
    match Language::of(source) {
        Language::Tgsi => {
            let whole = Excerpt { offset: 0, bytes: source.len() as u32 };
            let text = line_of(source, whole, position.line);
            SourceLine { line: position.line, column: position.column, text, ..SourceLine::default() }
        }
        #[cfg(feature = "spirv")]
        Language::Spirv => super::spirv::locate(source, position.word).unwrap_or_default(),
        _ => SourceLine::default(),
    }
}

/// The lines of the `text` in `source`, without their ends.
pub(super) fn lines(source: &[u8], text: Excerpt) -> impl Iterator<Item = Excerpt> {
    let (text, end) = (text.of(source), text.offset.wrapping_add(text.bytes));
    let mut rest = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    core::iter::from_fn(move || {
        let bytes = rest.iter().take_while(|byte| !matches!(byte, b'\n' | b'\r')).count();
        let line = Excerpt { offset: end.wrapping_sub(rest.len() as u32), bytes: bytes as u32 };
        rest = match rest.get(bytes..)? {
            [b'\r', b'\n', after @ ..] | [_, after @ ..] => after,
            [] if bytes == 0 => return None,
            [] => &[],
        };
        Some(line)
    })
}

/// The first line is number 1.
fn line_of(source: &[u8], text: Excerpt, number: u32) -> Excerpt {
    number.checked_sub(1).and_then(|index| lines(source, text).nth(index as usize)).unwrap_or_default()
}
