//! Checks the Adreno disassembler, simulator and encoder against Mesa. `scripts/check-ir3-peer` runs the checks.

mod emitted;
mod encodings;
mod listing;
mod mesa;

use std::path::Path;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["encodings", table] => encodings::check(Path::new(table)),
        ["rules", table] => encodings::check_rules(Path::new(table)),
        ["emitted", chip, which @ ("all" | "forms"), ref cases @ ..] => emitted::list(chip, which == "all", cases),
        ["extract", cases, folder, step] => mesa::extract(Path::new(cases), Path::new(folder), step.parse()?),
        ["mesa", cases, folder, step] => mesa::check(Path::new(cases), Path::new(folder), step.parse()?),
        _ => bail!(
            "usage: ir3_peer encodings|rules TABLE.tsv | emitted CHIP all|forms CASES.jsonl... | extract|mesa CASES.jsonl FOLDER STEP"
        ),
    }
}
