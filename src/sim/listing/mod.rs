//! Code as a person reads it: labels at the targets of branches, and comments on each instruction.
//!
//! Each family decodes its code into [`Row`]s. All that is added is a label or a comment, so a GFX10 listing still
//! assembles to the same bytes.

mod live;

use std::collections::BTreeSet;

pub use live::{Live, LiveRegisters};

/// The comments start here, unless the instruction is longer.
const COMMENT_COLUMN: usize = 60;

/// One decoded instruction.
#[derive(Clone, Debug, Default)]
pub struct Row {
    pub offset: u32,
    pub bytes: u32,
    pub text: String,
    /// The offset that the last word of the text stands for, and what goes before a label in that word's place.
    pub target: Option<(u32, &'static str)>,
    /// The cycles that a lone wave spends on it, if it runs each instruction once and in order.
    pub cycles: u64,
    /// Those of them in which it waits.
    pub stall: u64,
}

impl Row {
    /// The text, with what `name` calls the offset that a branch goes to.
    pub fn text_with_target(&self, name: impl Fn(u32) -> Option<String>) -> String {
        let named = self.target.and_then(|(offset, sigil)| {
            let (before, _) = self.text.rsplit_once(' ')?;
            Some(format!("{before} {sigil}{}", name(offset)?))
        });
        named.unwrap_or_else(|| self.text.clone())
    }

    pub fn words<'c>(&self, code: &'c [u8]) -> impl Iterator<Item = u32> + use<'c> {
        code[self.offset as usize..][..self.bytes as usize].as_chunks().0.iter().copied().map(u32::from_le_bytes)
    }
}

/// What a listing says of an instruction.
#[derive(Default)]
pub struct Notes {
    /// A line of its own, before it.
    pub heading: Option<String>,
    pub comments: Vec<String>,
}

/// Lists `rows`. The labels are `prefix` and a number, in order of address.
pub fn render(rows: &[Row], prefix: &str, mut notes: impl FnMut(&Row) -> Notes) -> String {
    let starts_row = |offset: &u32| rows.binary_search_by_key(offset, |row| row.offset).is_ok();
    let targets: BTreeSet<u32> = rows.iter().filter_map(|row| Some(row.target?.0)).filter(starts_row).collect();
    let targets = Vec::from_iter(targets);
    let label = |offset| targets.binary_search(&offset).ok().map(|index| format!("{prefix}{}", index + 1));
    let mut lines = Vec::new();
    for row in rows {
        let Notes { heading, comments } = notes(row);
        lines.extend(label(row.offset).map(|label| format!("{label}:\n")));
        lines.extend(heading.map(|heading| format!("; {heading}\n")));
        let text = row.text_with_target(label);
        lines.push(match comments.join("  ").trim_end() {
            "" => format!("{text}\n"),
            comment => format!("{text:<COMMENT_COLUMN$} ; {comment}\n"),
        });
    }
    lines.concat()
}
