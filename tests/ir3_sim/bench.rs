//! Turns assembly text into code and runs it.
//!
//! `words.tsv` holds the word that Mesa's assembler gives for each line that the tests use, apart from the flags.

use anyhow::Result;
use kshade::internals::sim::case::{Outcome, Run};
use kshade::internals::sim::ir3::isa::Reg;
use kshade::internals::sim::ir3::*;

pub const POISON: u32 = 0x7fc0_dead;

/// Chip, word and text.
pub fn known_words() -> impl Iterator<Item = (Chip, u64, &'static str)> {
    include_str!("words.tsv").lines().skip(1).map(|row| {
        let [chip, word, text] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("`{row}` is not a row") };
        (Chip::from_name(chip).unwrap(), u64::from_str_radix(word, 16).unwrap(), text)
    })
}

/// Encodes instructions that `;` separates. Where generations differ, the chip's own form is taken.
pub fn assemble(chip: Chip, program: &str) -> Vec<u8> {
    let encode = |line: &str| {
        let (mut text, mut flags) = (line.trim().to_owned(), 0u64);
        for (flag, bit) in [("(ss)", 44), ("(ul)", 45), ("(jp)", 59), ("(sy)", 60)] {
            flags |= u64::from(text.contains(flag)) << bit;
            text = text.replace(flag, "");
        }
        let found = known_words().filter(|row| row.2 == text).max_by_key(|row| row.0 == chip);
        (found.unwrap_or_else(|| panic!("words.tsv lacks `{text}`")).1 | flags).to_le_bytes()
    };
    program.split(';').flat_map(encode).collect()
}

/// A shader with room for everything that the tests do. Constant word `n` holds `100 + n`.
pub fn shader(chip: Chip, code: &[u8]) -> Shader<'_> {
    Shader {
        footprint: Footprint { full: 4, half: 4, merged: chip.generation() >= 6 },
        branch_stack: 2,
        constants: (100..116).collect(),
        private_bytes: if chip.generation() >= 5 { 16 } else { 0 },
        step_limit: 10_000,
        ..Shader::new(chip, code, POISON)
    }
}

/// Runs a vertex with `inputs` from r0.x on, and gives r1.x.
pub fn vertex(chip: Chip, program: &str, inputs: &[u32]) -> Result<u32> {
    let inputs: Vec<_> = (0..).map(Reg::full).zip(inputs.iter().copied()).collect();
    let (code, run) = (assemble(chip, program), Run::default());
    shader(chip, &code).run_vertex(&inputs, &mut Resources::new(chip, &run))?.output(Reg::full(4))
}

/// Runs a workgroup with its local id in r0.xyz, and gives storage buffer 0, which starts as zeros, a word a thread.
pub fn dispatch(chip: Chip, program: &str, threads: u32) -> Result<Vec<u32>> {
    dispatch_with(&shader(chip, &assemble(chip, program)), threads)
}

pub fn dispatch_with(shader: &Shader, threads: u32) -> Result<Vec<u32>> {
    let run = Run { buffers: [("out".to_owned(), vec![0; threads as usize])].into(), ..Run::default() };
    let mut resources = Resources::new(shader.chip, &run);
    resources.bind_buffer(Table::Storage, 0, "out");
    shader.run_compute(&workgroup(threads), &mut resources)?;
    let mut outcome = Outcome::default();
    resources.report(&mut outcome);
    Ok(outcome.buffers["out"].clone())
}

pub fn workgroup(threads: u32) -> Compute {
    Compute {
        local_size: [threads, 1, 1],
        groups: [1; 3],
        local_id: Some(Reg::full(0)),
        shared_bytes: 4 * threads,
        ..Compute::default()
    }
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T>, cause: &str) {
    let Err(error) = result else { panic!("passed, and should fail with `{cause}`") };
    assert!(format!("{error:#}").contains(cause), "failed with `{error:#}`, not `{cause}`");
}
