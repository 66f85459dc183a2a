//! Checks the Adreno disassembler, simulator and encoder against Mesa. `scripts/check-ir3-peer` runs the checks.

mod answers;
mod binary;
mod chains;
#[path = "../cycles.rs"]
mod cycles;
mod emitted;
mod encodings;
mod gallium;
mod kinds;
mod listing;
mod mesa;
mod partners;
mod sets;
mod timing;
mod turnip;

use std::path::Path;

use anyhow::{Result, bail};

const USAGE: &str = "usage: ir3_peer encodings|rules TABLE.tsv
       ir3_peer emitted CHIP all|forms KINDS CASES.jsonl...
       ir3_peer sets CASES.jsonl...
       ir3_peer answer CASES.jsonl
       ir3_peer extract CASES.jsonl FOLDER STEP
       ir3_peer mesa turnip|CHIP CASES.jsonl FOLDER STEP KINDS
       ir3_peer chains extract FOLDER STEP CASES.jsonl...
       ir3_peer chains check FOLDER STEP KINDS CASES.jsonl...
       ir3_peer cycles PEER CASES.jsonl... [--help]";

fn main() -> Result<()> {
    let (arguments, path): (Vec<String>, _) = (std::env::args().skip(1).collect(), Path::new);
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["encodings", table] => encodings::check(path(table)),
        ["rules", table] => encodings::check_rules(path(table)),
        ["emitted", chip, which @ ("all" | "forms"), kinds, ref cases @ ..] => {
            emitted::list(chip, which == "all", path(kinds), cases)
        }
        ["sets", ref cases @ ..] => sets::check(cases),
        ["answer", cases] => answers::print(path(cases)),
        ["extract", cases, folder, step] => mesa::extract(path(cases), path(folder), step.parse()?),
        ["mesa", driver, cases, folder, step, kinds] => {
            mesa::check(driver, path(cases), path(folder), step.parse()?, path(kinds))
        }
        ["chains", "extract", folder, step, ref cases @ ..] => chains::extract(path(folder), step.parse()?, cases),
        ["chains", "check", folder, step, kinds, ref cases @ ..] => {
            chains::check(path(folder), step.parse()?, path(kinds), cases)
        }
        ["cycles", ..] => timing::run(&clap::Parser::parse_from(&arguments)),
        _ => bail!(USAGE),
    }
}
