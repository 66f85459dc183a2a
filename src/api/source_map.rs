//! From a place in the code back to a place in the source, and from there to the line that a person wrote.

use crate::arena::Position;

/// Where an instruction came from. All zero for what the compiler added of its own accord.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub position: Position,
    /// One if that is in the request's previous stage, and zero if it is in its source.
    pub in_previous: u32,
}

/// An entry of a source map. It holds up to the next entry, or to the end of the code.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MappedCode {
    /// In bytes from the start of the upload. The entries ascend by it.
    pub code_offset: u32,
    pub origin: Origin,
}

impl MappedCode {
    /// The entries of the source map in a result's output buffer.
    pub fn all_of<'o>(summary: &super::Summary, output: &'o [u8]) -> impl Iterator<Item = Self> + use<'o> {
        let words = output.get(summary.source_map_offset as usize..).unwrap_or_default().as_chunks().0;
        words.as_chunks().0.iter().take(summary.source_map_count as usize).map(|entry: &[[u8; 4]; 5]| {
            let [code_offset, word, line, column, in_previous] = entry.map(u32::from_le_bytes);
            Self { code_offset, origin: Origin { position: Position { word, line, column }, in_previous } }
        })
    }
}

/// Some bytes of a source. They are its author's, so they may be anything.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Excerpt {
    pub offset: u32,
    pub bytes: u32,
}

impl Excerpt {
    pub fn of(self, source: &[u8]) -> &[u8] {
        source.get(self.offset as usize..).and_then(|rest| rest.get(..self.bytes as usize)).unwrap_or_default()
    }
}

/// A line of the text that a shader was written in. What the source does not tell is zero.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SourceLine {
    pub line: u32,
    pub column: u32,
    /// The name of the file that a SPIR-V module was made from.
    pub file: Excerpt,
    /// The line without its end, if the source is text or carries its text.
    pub text: Excerpt,
}
