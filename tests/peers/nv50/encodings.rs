//! Compares our disassembler with a table of envydis's readings: program type, hex words and text, split by tabs.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use kshade::internals::sim::nv50::{ProgramKind, decode};

pub fn check(table: &Path) -> Result<()> {
    let text = std::fs::read_to_string(table).with_context(|| format!("cannot read {}", table.display()))?;
    let (mut agreed, mut differed) = (0, 0);
    for (number, row) in (1..).zip(text.lines()).filter(|(_, row)| !row.is_empty() && !row.starts_with('#')) {
        match check_row(row) {
            Ok(()) => agreed += 1,
            Err(error) => {
                differed += 1;
                println!("line {number}: {row}: {error:#}");
            }
        }
    }
    println!("{agreed} rows agree, {differed} differ");
    ensure!(agreed > 0 && differed == 0, "the disassembler does not read {} as envydis does", table.display());
    Ok(())
}

fn check_row(row: &str) -> Result<()> {
    let [kind, hex, expected] = row.split('\t').collect::<Vec<_>>()[..] else { bail!("a row has three columns") };
    let kind = match kind {
        "vp" => ProgramKind::Vertex,
        "gp" => ProgramKind::Geometry,
        "fp" => ProgramKind::Fragment,
        "cp" => ProgramKind::Compute,
        _ => bail!("unknown program type"),
    };
    let words = hex.split_whitespace().map(|word| u32::from_str_radix(word, 16)).collect::<Result<Vec<_>, _>>()?;
    let instruction = decode(&words, kind)?;
    ensure!(instruction.bytes() as usize == words.len() * 4, "we read {} bytes", instruction.bytes());
    ensure!(instruction.to_string() == expected, "we read `{instruction}`");
    Ok(())
}
