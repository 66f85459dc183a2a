//! Lists the words that the compiler emits, for Mesa's disassembler to read.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use kshade::sim::case::Case;
use kshade::sim::check::{Options, is_unsupported};
use kshade::sim::ir3::{Chip, decode::words, disassemble};
use kshade::{Request, Source, Target, host};

/// An instruction without its registers and numbers.
fn form(text: &str) -> String {
    let (mnemonic, operands) = text.split_at(text.rfind(") ").map_or(0, |end| end + 2));
    let (name, operands) = operands.split_once(' ').unwrap_or((operands, ""));
    let operands = operands.replace(['x', 'y', 'z', 'w'], "").replace(|c: char| c.is_ascii_hexdigit(), "");
    format!("{mnemonic}{name} {operands}")
}

/// Prints each distinct word in hexadecimal or, unless `all`, the least and the greatest of each form.
pub fn list(chip: &str, all: bool, files: &[&str]) -> Result<()> {
    let target: Target = chip.parse().map_err(|error| anyhow!("{error}"))?;
    let mut emitted = std::collections::BTreeSet::new();
    for file in files {
        for case in Case::load(Path::new(file))? {
            let bytes = case.source_bytes()?;
            let source = Source { bytes: &bytes, stage: case.stage.into(), ..Source::default() };
            match host::compile(&Request { target, source, grants: Options::default().grants, ..Request::default() }) {
                Err(error) if is_unsupported(&error) => {}
                compiled => emitted.extend(words(compiled.context(case.name)?.code())?),
            }
        }
    }
    let mut forms = BTreeMap::<String, Vec<u64>>::new();
    for word in emitted {
        let text = disassemble(Chip::from_target(target)?, &word.to_le_bytes())?.concat();
        forms.entry(form(&text)).or_default().push(word);
    }
    for alike in forms.values() {
        let chosen = alike.iter().enumerate().filter(|&(at, _)| all || at == 0 || at + 1 == alike.len());
        chosen.for_each(|(_, word)| println!("{word:016x}"));
    }
    Ok(())
}
