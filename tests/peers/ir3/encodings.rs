//! Compares our disassembly with Mesa's, given as rows of chip, hexadecimal word and text.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use kshade::internals::sim::ir3::{Chip, Footprint, check_instruction, decode::decode, disassemble};

fn rows(table: &Path) -> Result<Vec<(Chip, u64, String)>> {
    let text = std::fs::read_to_string(table).with_context(|| format!("cannot read {}", table.display()))?;
    let parse = |row: &str| {
        let [chip, word, text] = row.split('\t').collect::<Vec<_>>()[..] else { bail!("`{row}` is not a row") };
        Ok((Chip::from_name(chip)?, u64::from_str_radix(word, 16).with_context(|| format!("in `{row}`"))?, text.into()))
    };
    let rows = text.lines().filter(|row| !row.starts_with("gpu\t")).map(parse).collect::<Result<Vec<_>>>()?;
    ensure!(!rows.is_empty(), "{} has no rows", table.display());
    Ok(rows)
}

pub fn check(table: &Path) -> Result<()> {
    let (mut agreed, mut differed) = (0, 0);
    for (chip, word, expected) in rows(table)? {
        let ours =
            disassemble(chip, &word.to_le_bytes()).map_or_else(|error| format!("{error:#}"), |text| text.concat());
        if ours == expected {
            agreed += 1;
        } else {
            differed += 1;
            println!("{chip:?} {word:016x}: Mesa reads `{expected}`, and we `{ours}`");
        }
    }
    println!("{}: {agreed} rows agree, {differed} differ", table.display());
    ensure!(differed == 0, "the disassembler does not read the table as Mesa does");
    Ok(())
}

/// Shows that the simulator's rules forbid nothing that Mesa's compiler emits.
pub fn check_rules(table: &Path) -> Result<()> {
    let footprint = Footprint { full: 48, half: 48, merged: false };
    let (mut allowed, mut unmodelled, mut forbidden) = (0, 0, 0);
    for (chip, word, text) in rows(table)? {
        match check_instruction(chip, &footprint, &decode(chip, word)?) {
            Ok(()) => allowed += 1,
            Err(error) if error.to_string().contains("has no model") => unmodelled += 1,
            Err(error) => {
                forbidden += 1;
                println!("{chip:?} `{text}`: {error}");
            }
        }
    }
    println!("{}: {allowed} rows allowed, {unmodelled} not modelled, {forbidden} forbidden", table.display());
    ensure!(forbidden == 0, "the rules forbid what Mesa emits");
    Ok(())
}
