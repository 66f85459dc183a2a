//! Checks that LLVM decodes all the GFX10 code emitted for some files of cases, and assembles it to the same bytes.
//!
//! For each chip and wave size, `llvm-mc-22` reads all the code in one go. It assembles each distinct line only once,
//! since assembling is its slow direction.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use kshade::internals::sim::case::Case;
use kshade::internals::sim::gfx10::{disassemble, mnemonic, rows};
use kshade::internals::sim::listing::{Notes, Row, render};

use crate::{Mnemonics, Sample, Setting, load_cases, save_mnemonics};

#[derive(clap::Args)]
pub struct Options {
    /// The file for the mnemonics that we emit.
    emitted: PathBuf,
    /// Cases, as JSON lines.
    #[arg(required = true)]
    cases: Vec<PathBuf>,
    #[command(flatten)]
    sample: Sample,
}

/// Any complaint is an error.
fn llvm_output(mode: &str, setting: Setting, input: &str) -> Result<Vec<u8>> {
    let mut child = Command::new("llvm-mc-22")
        .args([mode, "-triple=amdgcn", &format!("-mcpu={}", setting.target())])
        .arg(format!("-mattr=+wavefrontsize{}", setting.lanes()))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot run llvm-mc-22")?;
    // It reads all of its input before it writes.
    child.stdin.take().context("llvm-mc-22 has no input")?.write_all(input.as_bytes())?;
    let output = child.wait_with_output()?;
    let complaints = String::from_utf8_lossy(&output.stderr).lines().take(30).collect::<Vec<_>>().join("\n");
    ensure!(output.status.success() && complaints.is_empty(), "llvm-mc-22 {mode}:\n{complaints}");
    Ok(output.stdout)
}

/// The lines that `llvm-mc-22` prints, without its directives.
fn llvm(mode: &str, setting: Setting, input: &str) -> Result<Vec<String>> {
    let text = String::from_utf8(llvm_output(mode, setting, input)?)?;
    Ok(text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('.'))
        .map(String::from)
        .collect())
}

fn encoding(line: &str) -> Option<Vec<u8>> {
    let bytes = line.split_once("; encoding: [")?.1.strip_suffix(']')?;
    bytes.split(',').map(|byte| u8::from_str_radix(byte.strip_prefix("0x")?, 16).ok()).collect()
}

/// Checks all of `cases`, and each of the `rest` that has a mnemonic of its own.
fn check(cases: &[Case], rest: &[Case], setting: Setting) -> Result<Mnemonics> {
    // An export with stray bits in its unused register fields, which LLVM reads but does not write back.
    let stray = [0xf800_1890u32, 0x8080_8080].map(u32::to_le_bytes).concat();
    ensure!(round_trip(&[(stray, "")].into(), setting).is_err(), "the check misses a known difference");
    let mut emitted = round_trip(&setting.compile_all(cases)?, setting)?;
    let mut rare = setting.compile_all(rest)?;
    rare.retain(|code, _| {
        let known = emitted.len();
        emitted.extend(disassemble(code, setting.chip, setting.wave).lines().map(|line| mnemonic(line).to_owned()));
        emitted.len() > known
    });
    if !rare.is_empty() {
        round_trip(&rare, setting)?;
    }
    Ok(emitted)
}

/// Our own listings, with their labels and comments, must assemble to the same bytes.
fn assemble_listings(programs: &BTreeMap<Vec<u8>, &str>, setting: Setting) -> Result<()> {
    /// The section of code follows the ELF header, at its own alignment.
    const ELF_HEADER_BYTES: usize = 64;
    /// Assembling is slow, and the instructions themselves are checked already.
    const EVERY: usize = 16;
    let programs: BTreeMap<_, _> = programs.iter().step_by(EVERY).collect();
    let notes = |row: &Row| Notes { heading: None, comments: vec![format!("{:#x}", row.offset)] };
    let listing = |(index, code): (usize, &&Vec<u8>)| {
        render(&rows(code, setting.chip, setting.wave), &format!("P{index}L"), notes)
    };
    let object = llvm_output("--filetype=obj", setting, &programs.keys().enumerate().map(listing).collect::<String>())?;
    let mut rest = &object[ELF_HEADER_BYTES..];
    for (code, name) in programs {
        let at = code.iter().zip(rest).take_while(|(ours, theirs)| ours == theirs).count();
        rest =
            rest.strip_prefix(&code[..]).with_context(|| format!("{name}: the listing gives another byte {at:#x}"))?;
    }
    Ok(())
}

fn round_trip(programs: &BTreeMap<Vec<u8>, &str>, setting: Setting) -> Result<Mnemonics> {
    ensure!(!programs.is_empty(), "no case compiled");
    let word = |[a, b, c, d]: &[u8; 4]| format!("{a:#x} {b:#x} {c:#x} {d:#x}\n");
    let words: String = programs.keys().flat_map(|code| code.as_chunks().0).map(word).collect();
    let listing = llvm("--disassemble", setting, &words)?;

    let distinct: Vec<&str> = listing.iter().map(String::as_str).collect::<BTreeSet<_>>().into_iter().collect();
    let assembled = llvm("--show-encoding", setting, &distinct.join("\n"))?;
    let assembled: Vec<Vec<u8>> = assembled.iter().filter_map(|line| encoding(line)).collect();
    ensure!(assembled.len() == distinct.len(), "{} lines gave {} encodings", distinct.len(), assembled.len());
    let encodings: BTreeMap<_, _> = distinct.into_iter().zip(assembled).collect();

    let mut lines = listing.iter();
    for (code, name) in programs {
        let mut rest = &code[..];
        while !rest.is_empty() {
            let line = lines.next().context("the listing ends early")?;
            let (theirs, ours) = (&encodings[line.as_str()], &rest[..rest.len().min(12)]);
            rest = rest
                .strip_prefix(&theirs[..])
                .with_context(|| format!("{name}: `{line}` is {theirs:02x?}, but ours starts {ours:02x?}"))?;
        }
    }
    assemble_listings(programs, setting)?;
    eprintln!("{setting}: {} programs, {} instructions, {} distinct", programs.len(), listing.len(), encodings.len());
    Ok(encodings.keys().map(|line| mnemonic(line).into()).collect())
}

pub fn run(options: &Options) -> Result<()> {
    let [taken, rest] = options.sample.split()?;
    let cases = [load_cases(&options.cases)?, taken].concat();
    save_mnemonics(&options.emitted, Setting::each(&Setting::ALL, |setting| check(&cases, &rest, setting))?)
}
