//! Turnip's side of `benches/cycles`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use kshade::Target;
use kshade::internals::sim::case::Case;
use kshade::internals::sim::ir3::{Chip, disassemble};
use kshade::internals::sim::machine::Cycles;

use crate::binary::{Binary, Driver};
use crate::cycles::{self, Peer, Timed};
use crate::listing::number_after;
use crate::mesa::POISONS;

/// Turnip is slow under QEMU, so an interrupted call should lose little.
const MODULES_A_CALL: usize = 32;

#[derive(clap::Parser)]
pub struct Options {
    /// The peer's `compile` script.
    peer: PathBuf,
    #[command(flatten)]
    common: cycles::Arguments,
}

pub fn run(options: &Options) -> Result<()> {
    cycles::run(options, &options.common)
}

fn module(case: &Case) -> Result<PathBuf> {
    cycles::cached_module("turnip-a630", case)
}

/// Mesa 25.0 leaves the flags off the instruction after a barrier that ends a block. Later releases set them.
fn wait_after_barriers(code: &mut [u8]) {
    const BARRIERS: u64 = 7;
    /// These two categories have no `(ss)`.
    const FETCHES: [u64; 2] = [5, 6];
    let ([ss, sy], mut previous) = ([1u64 << 44, 1 << 60], 0);
    for bytes in code.as_chunks_mut().0 {
        let word = u64::from_le_bytes(*bytes);
        // A bare `(ss)nop` leaves `(sy)` to the fetch after it.
        if std::mem::replace(&mut previous, word >> 61) == BARRIERS && word != ss {
            *bytes = (word | sy | if FETCHES.contains(&(word >> 61)) { 0 } else { ss }).to_le_bytes();
        }
    }
}

impl Peer for Options {
    fn setting(&self, _: &Case) -> (Target, u32) {
        (Target::A630, 0)
    }

    /// Turnip is asked for no subgroup size, and for no specialisation.
    fn takes(&self, case: &Case) -> bool {
        case.subgroup_size().is_none() && case.specialization.is_empty()
    }

    /// A module that Turnip refuses gets an empty listing, so that it is not tried again.
    fn compile(&self, cases: &[Case]) -> Result<()> {
        let mut missing = BTreeSet::new();
        for case in cases {
            let path = module(case)?;
            if let (false, Some(folder)) = (path.with_added_extension("ir3").exists(), path.parent()) {
                std::fs::create_dir_all(folder)?;
                std::fs::write(&path, case.source_bytes()?)?;
                missing.insert(path);
            }
        }
        for paths in Vec::from_iter(missing).chunks(MODULES_A_CALL) {
            let mut command = Command::new(&self.peer);
            command.arg("--save").args(paths[0].parent()).args(paths).stderr(Stdio::inherit());
            let table = command.output().with_context(|| self.peer.display().to_string())?.stdout;
            ensure!(String::from_utf8(table)?.lines().count() > paths.len(), "Turnip did not run");
            for path in paths {
                std::fs::File::options().create(true).append(true).open(path.with_added_extension("ir3"))?;
            }
        }
        Ok(())
    }

    fn time(&self, case: &Case) -> Result<Timed> {
        let (mut binary, mut cycles) = (Binary::load(Driver::Turnip, case, &module(case)?)?, Cycles::default());
        wait_after_barriers(&mut binary.code);
        for (index, run) in case.runs.iter().enumerate() {
            let launch = binary.launch(case.stage, run, POISONS[0]).with_context(|| format!("run {index}"))?;
            run.expect.check(&launch.outcome).with_context(|| format!("run {index}"))?;
            cycles += launch.cycles;
        }
        let listing = disassemble(Chip::A630, &binary.code)?.join("\n");
        Ok(Timed { cycles, instructions: self.count(&listing), listing })
    }

    /// As Mesa does: the issue slots up to `end`, but for those of the preamble.
    fn count(&self, listing: &str) -> usize {
        let main = listing.split_once("shpe\n").map_or(listing, |(_, main)| main);
        let code = main.rsplit_once("end").map_or(main, |(code, _)| code);
        let more = |line: &str, label| number_after(line, label).unwrap_or(0) as usize;
        code.split('\n').map(|line| 1 + more(line, "(rpt") + more(line, "(nop")).sum()
    }
}
