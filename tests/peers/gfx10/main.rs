//! Holds the GFX10 back end and its simulator against LLVM and ACO. `scripts/check-gfx10-peer` runs each command.
//!
//! Findings go to standard output, in the form that `scripts/expect-listed` reads, and counts to standard error.

mod aco;
#[path = "../cycles.rs"]
mod cycles;
#[path = "../../gfx10_sim/llvm.rs"]
mod llvm;
#[allow(dead_code, reason = "no geometry shader runs after tessellation here")]
#[path = "../ir3/partners.rs"]
mod partners;
mod round_trip;
mod second_opinion;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result};
use clap::Parser;
use kshade::api::{Grants, State, Summary};
use kshade::internals::sim::case::Case;
use kshade::internals::sim::check::{Options, is_unsupported};
use kshade::internals::sim::gfx10::{Chip, WaveSize};
use kshade::{Request, Source, Target, host};

#[derive(Parser)]
enum Command {
    /// Checks that LLVM decodes our code for these cases, and assembles it to the same bytes.
    RoundTrip(round_trip::Options),
    /// Prints the waits and hazard remedies that LLVM would add to our code for these modules.
    SecondOpinion(second_opinion::Options),
    /// Prints the cases for which ACO's binary does not give the expected values in our simulator.
    Aco(aco::Options),
    /// Prints the cycles of our code and of ACO's, for `benches/cycles`.
    Cycles(aco::cycles::Options),
}

#[derive(Clone, Copy)]
struct Setting {
    chip: Chip,
    wave: WaveSize,
}

impl Setting {
    const ALL: [Self; 4] = [
        Self { chip: Chip::Gfx1010, wave: WaveSize::Wave64 },
        Self { chip: Chip::Gfx1010, wave: WaveSize::Wave32 },
        Self { chip: Chip::Gfx1030, wave: WaveSize::Wave64 },
        Self { chip: Chip::Gfx1030, wave: WaveSize::Wave32 },
    ];

    fn target(self) -> Target {
        if self.chip == Chip::Gfx1010 { Target::Gfx1010 } else { Target::Gfx1030 }
    }

    fn lanes(self) -> u32 {
        self.wave.lanes() as u32
    }

    /// Our code, and any copy shader. Nothing if the compiler refuses the shader by name, or keeps to the other wave size.
    fn compile(self, source: Source) -> Result<Vec<Vec<u8>>> {
        let state = State { wave_size: self.lanes(), ..State::default() };
        let grants = Grants { raw_addresses: 1, ..Options::default().grants };
        match host::compile(&Request { target: self.target(), source, state, grants, ..Request::default() }) {
            Err(error) if is_unsupported(&error) => Ok(Vec::new()),
            Ok(binary) if binary.result.summary.wave_size != self.lanes() => Ok(Vec::new()),
            compiled => {
                let binary = compiled?;
                let Summary { copy_offset, copy_bytes, .. } = binary.result.summary;
                let copy = &binary.output[copy_offset as usize..][..copy_bytes as usize];
                Ok([binary.code(), copy].into_iter().filter(|code| !code.is_empty()).map(Vec::from).collect())
            }
        }
    }

    /// Each distinct program, with the name of a case that gives it.
    fn compile_all(self, cases: &[Case]) -> Result<BTreeMap<Vec<u8>, &str>> {
        let mut programs = BTreeMap::new();
        for case in cases {
            let source = Source { bytes: &case.source_bytes()?, stage: case.stage.into(), ..Source::default() };
            programs.extend(
                self.compile(source).with_context(|| case.name.clone())?.into_iter().map(|code| (code, &*case.name)),
            );
        }
        Ok(programs)
    }

    /// Does `work` for each of `settings` at once.
    fn each<T: Send>(settings: &[Self], work: impl Fn(Self) -> Result<T> + Sync) -> Result<Vec<T>> {
        let work = &|setting: Self| work(setting).with_context(|| setting.to_string());
        std::thread::scope(|scope| {
            let threads: Vec<_> = settings.iter().map(|&setting| scope.spawn(move || work(setting))).collect();
            threads.into_iter().map(|thread| thread.join().expect("a check panicked")).collect()
        })
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-wave{}", self.target(), self.lanes())
    }
}

impl FromStr for Setting {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|it| it.to_string() == name).ok_or("a setting is named like gfx1030-wave64")
    }
}

/// Cases that are too many, or too long, for LLVM to judge them all.
#[derive(clap::Args)]
struct Sample {
    /// More cases, as JSON lines, of which every Nth is taken.
    #[arg(long = "sample", num_args = 1.., value_name = "CASES")]
    files: Vec<PathBuf>,
    #[arg(long, default_value = "1", value_name = "N")]
    step: NonZeroUsize,
}

impl Sample {
    /// Those that are taken, and the rest.
    fn split(&self) -> Result<[Vec<Case>; 2]> {
        let mut parts = [Vec::new(), Vec::new()];
        for (index, case) in load_cases(&self.files)?.into_iter().enumerate() {
            parts[usize::from(index % self.step != 0)].push(case);
        }
        Ok(parts)
    }
}

fn load_cases(files: &[PathBuf]) -> Result<Vec<Case>> {
    Ok(files.iter().map(|path| Case::load(path)).collect::<Result<Vec<_>>>()?.concat())
}

type Mnemonics = BTreeSet<String>;

/// Writes each mnemonic that is in any of `sets` once, a line each, in order.
fn save_mnemonics(path: &Path, sets: Vec<Mnemonics>) -> Result<()> {
    let all: Mnemonics = sets.into_iter().flatten().map(|mnemonic| mnemonic + "\n").collect();
    std::fs::write(path, String::from_iter(all)).with_context(|| format!("cannot write {}", path.display()))
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::RoundTrip(options) => round_trip::run(&options),
        Command::SecondOpinion(options) => second_opinion::run(&options),
        Command::Aco(options) => aco::run(&options),
        Command::Cycles(options) => aco::cycles::run(&options),
    }
}
