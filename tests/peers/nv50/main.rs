//! Checks the Tesla disassembler and simulator against outside witnesses. `scripts/check-nv50-peer` runs the steps.

mod cases;
mod encodings;
mod kinds;
mod mesa;
mod saved;
mod surface;

use std::path::Path;

use anyhow::{Result, bail};

const USAGE: &str = "usage: nv50_peer encodings TABLE.tsv
       nv50_peer export DATA WITNESSES FOLDER
       nv50_peer run CASES.jsonl SAVED KINDS.txt
       nv50_peer unwitnessed KINDS.txt CASES.jsonl...";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let path = Path::new;
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["encodings", table] => encodings::check(path(table)),
        ["export", data, witnesses, folder] => cases::export(path(data), path(witnesses), path(folder)),
        ["run", cases, saved, kinds] => mesa::run(path(cases), path(saved), path(kinds)),
        ["unwitnessed", kinds, ref files @ ..] => mesa::unwitnessed(path(kinds), files),
        _ => bail!(USAGE),
    }
}
