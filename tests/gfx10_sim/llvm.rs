//! LLVM's disassembler, as a second opinion on ours.

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use kshade::internals::sim::gfx10::{Chip, WaveSize, mnemonic};

pub fn disassemble(code: &[u8], chip: Chip, wave: WaveSize) -> Result<String> {
    let mut child = Command::new("llvm-mc-22")
        .args(["--disassemble", "-triple=amdgcn", &format!("-mcpu={chip:?}").to_lowercase()])
        .arg(format!("-mattr=+wavefrontsize{}", wave.lanes()))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .context("cannot run llvm-mc-22")?;
    // It reads all of its input before it writes.
    let text: String = code.iter().map(|byte| format!("{byte}\n")).collect();
    child.stdin.take().context("llvm-mc-22 has no input")?.write_all(text.as_bytes())?;
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "llvm-mc-22 failed");
    Ok(String::from_utf8(output.stdout)?)
}

/// Evens out the spaces. LLVM drops the upper half of a literal for a 16-bit operand, so that is left out on both sides.
fn tidy(line: &str) -> String {
    let name = mnemonic(line);
    let is_narrow = name.starts_with("v_fma_mix") || (name.ends_with("16") && !name.starts_with("v_pk_"));
    let word = |word: &str| {
        let digits = word.trim_start_matches("lit(").trim_end_matches([',', ')']).strip_prefix("0x");
        match digits.map(|digits| u32::from_str_radix(digits, 16)) {
            Some(Ok(literal)) if is_narrow => format!("{:#x}", literal as u16),
            _ => word.to_owned(),
        }
    };
    line.split_whitespace().map(word).collect::<Vec<_>>().join(" ")
}

/// The lines on which two listings of the same code differ.
pub fn differences(ours: &str, theirs: &str) -> Vec<String> {
    let (mut ours, mut theirs) = (ours.lines().map(tidy), theirs.lines().map(tidy));
    let pairs = std::iter::from_fn(|| Some((ours.next(), theirs.next())).filter(|pair| *pair != (None, None)));
    let describe = |(ours, theirs): (Option<String>, Option<String>)| {
        format!("ours:    {}\nllvm-mc: {}", ours.unwrap_or_default(), theirs.unwrap_or_default())
    };
    pairs.filter(|(ours, theirs)| ours != theirs).map(describe).collect()
}
