//! Lists what the compiler emits: words for Mesa's disassembler to read, and their kinds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use kshade::internals::sim::case::Case;
use kshade::internals::sim::check::is_unsupported;
use kshade::internals::sim::ir3::Chip;
use kshade::internals::sim::ir3::decode::{decode, words};
use kshade::{Request, Source, Target, host};

use crate::kinds::kinds_of;
use crate::mesa::options;

/// An instruction without its registers and numbers.
fn form(text: &str) -> String {
    let (mnemonic, operands) = text.split_at(text.rfind(") ").map_or(0, |end| end + 2));
    let (name, operands) = operands.split_once(' ').unwrap_or((operands, ""));
    let operands = operands.replace(['x', 'y', 'z', 'w'], "").replace(|c: char| c.is_ascii_hexdigit(), "");
    format!("{mnemonic}{name} {operands}")
}

/// Prints each distinct word in hexadecimal or, unless `all`, the least and the greatest of each form. Their kinds go to
/// the file `kinds`.
pub fn list(chip: &str, all: bool, kinds: &Path, files: &[&str]) -> Result<()> {
    let target: Target = chip.parse().map_err(|error| anyhow!("{error}"))?;
    let (mut emitted, options) = (BTreeSet::new(), options());
    for file in files {
        for case in Case::load(Path::new(file))? {
            let bytes = case.source_bytes()?;
            let source = Source { bytes: &bytes, stage: case.stage.into(), ..Source::default() };
            let request =
                Request { target, source, state: options.state, grants: options.grants, ..Request::default() };
            match host::compile(&request) {
                Err(error) if is_unsupported(&error) => {}
                compiled => emitted.extend(words(compiled.context(case.name)?.code())?),
            }
        }
    }
    ensure!(!emitted.is_empty(), "no case compiles for {chip}");
    let (mut forms, mut found) = (BTreeMap::<String, Vec<u64>>::new(), BTreeSet::new());
    for word in emitted {
        let instruction = decode(Chip::from_target(target)?, word).with_context(|| format!("{word:016x}"))?;
        forms.entry(form(&instruction.to_string())).or_default().push(word);
        found.extend(kinds_of(&instruction));
    }
    for alike in forms.values() {
        let chosen = alike.iter().enumerate().filter(|&(at, _)| all || at == 0 || at + 1 == alike.len());
        chosen.for_each(|(_, word)| println!("{word:016x}"));
    }
    Ok(std::fs::write(kinds, found.iter().map(|kind| format!("{chip} {kind}\n")).collect::<String>())?)
}
