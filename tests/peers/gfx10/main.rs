//! Holds the GFX10 back end and its simulator against LLVM and ACO. `scripts/check-gfx10-peer` runs each command.
//!
//! Findings go to standard output, in the form that `scripts/expect-listed` reads, and counts to standard error.

mod aco;
#[path = "../../gfx10_sim/llvm.rs"]
mod llvm;
mod round_trip;
mod second_opinion;

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result};
use clap::Parser;
use kshade::api::{Grants, State};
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

    /// Our code, unless the compiler refuses the shader by name.
    fn compile(self, source: Source) -> Result<Option<Vec<u8>>> {
        let state = State { wave_size: self.lanes(), ..State::default() };
        let grants = Grants { raw_addresses: 1, ..Options::default().grants };
        match host::compile(&Request { target: self.target(), source, state, grants, ..Request::default() }) {
            Err(error) if is_unsupported(&error) => Ok(None),
            compiled => Ok(Some(compiled?.code().to_vec())),
        }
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
    }
}
