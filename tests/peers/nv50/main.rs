//! Checks the Tesla disassembler and simulator against outside witnesses. `scripts/check-nv50-peer` runs both checks.

mod encodings;
mod mesa;
mod saved;

use std::path::Path;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["encodings", table] => encodings::check(Path::new(table)),
        ["mesa", cases, folder] => mesa::check(Path::new(cases), Path::new(folder)),
        _ => bail!("usage: nv50_peer encodings TABLE.tsv | nv50_peer mesa CASES.jsonl SAVED_FOLDER"),
    }
}
