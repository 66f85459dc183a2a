//! Runs the binaries of Mesa's ACO in the GFX10 simulator, as evidence that it models the hardware and not our encoder.
//!
//! Each case is compiled by the peer script, launched as RADV would launch it, and compared with its expected values.
//! Its disassembly is compared with that of `llvm-mc` too, and its cycles with those of kshade's code.
//!
//! Two kinds of case fail through no fault of the simulator. RADV exports no clip distance that is constant and cannot
//! clip. And it gives no descriptor to an attribute that is loaded but unused, which the adapter cannot tell.

mod inputs;
mod launch;
#[path = "../../../gfx10_sim/llvm.rs"]
mod llvm;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use kshade::Target;
use kshade::sim::case::{Case, Run, Stage};
use kshade::sim::cycles::{Comparison, compile_case};
use kshade::sim::gfx10::{Chip, Driver, WaveSize, disassemble};
use launch::Binary;

#[derive(Parser)]
struct Options {
    /// The peer's `compile` script.
    peer: PathBuf,
    /// Cases, as JSON lines. TGSI and tessellation cases are passed over.
    cases: PathBuf,
    /// A folder for the modules and binaries.
    folder: PathBuf,
    /// Take only every Nth case.
    #[arg(long, default_value = "1", value_name = "N")]
    every: std::num::NonZeroUsize,
    /// Compile for gfx1030 instead of gfx1010.
    #[arg(long)]
    gfx1030: bool,
    #[arg(long)]
    wave32: bool,
    /// Use the binaries that an earlier call with the same arguments left in the folder.
    #[arg(long)]
    reuse: bool,
    /// Succeed if this many percent of the cases pass.
    #[arg(long, default_value_t = 100, value_name = "PERCENT")]
    at_least: usize,
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let (chip, family) = if options.gfx1030 { (Chip::Gfx1030, "navi21") } else { (Chip::Gfx1010, "navi10") };
    let (wave, lanes) = if options.wave32 { (WaveSize::Wave32, "32") } else { (WaveSize::Wave64, "64") };
    let cases = Case::load(&options.cases)?;
    let runnable = cases
        .iter()
        .enumerate()
        .filter(|(_, case)| case.spirv.is_some() && !matches!(case.stage, Stage::Tesc | Stage::Tese));
    let with_path = |(index, case)| (options.folder.join(format!("{index}.spv")), case);
    let chosen: Vec<_> = runnable.step_by(options.every.get()).map(with_path).collect();
    ensure!(!chosen.is_empty(), "{} has no vertex, fragment or compute case", options.cases.display());

    if !options.reuse {
        std::fs::create_dir_all(&options.folder)?;
        for (path, case) in &chosen {
            std::fs::write(path, case.source_bytes()?)?;
        }
        // A module that the peer refuses leaves no binary, and fails as a case.
        Command::new(&options.peer)
            .args(["--runs", "1", "--family", family, "--wave", lanes, "--save"])
            .arg(&options.folder)
            .args(chosen.iter().map(|(path, _)| path))
            .stdout(Stdio::null())
            .status()
            .with_context(|| format!("cannot run {}", options.peer.display()))?;
    }

    let (mut passed, mut all_code, mut cycles) = (0, Vec::new(), Comparison::default());
    for (path, case) in &chosen {
        match check(path, case, chip, wave, &mut all_code) {
            Ok(theirs) => {
                passed += 1;
                cycles.add(&case.name, our_cycles(case, chip, wave).with_context(|| case.name.clone())?, theirs);
            }
            Err(error) => println!("{} ({}): {error:#}", case.name, path.display()),
        }
    }
    let ours = disassemble(&all_code, chip, wave);
    let differences = llvm::differences(&ours, &llvm::disassemble(&all_code, chip, wave)?);
    differences.iter().take(20).for_each(|difference| println!("{difference}"));
    println!("{} instructions, {} listed otherwise than by llvm-mc", ours.lines().count(), differences.len());
    print!("{cycles}");
    println!("{passed} passed, {} failed", chosen.len() - passed);
    let enough = 100 * passed >= options.at_least * chosen.len() && differences.is_empty();
    Ok(if enough { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Returns the cycles of all the runs.
fn check(path: &Path, case: &Case, chip: Chip, wave: WaveSize, all_code: &mut Vec<u8>) -> Result<u64> {
    let binary = Binary::load(path, &case.source_bytes()?, chip, wave)?;
    all_code.extend(binary.code());
    let checked = |run: &Run| binary.run(run).and_then(|(outcome, cycles)| run.expect.check(&outcome).map(|()| cycles));
    case.runs.iter().enumerate().map(|(index, run)| checked(run).with_context(|| format!("run {index}"))).sum()
}

fn our_cycles(case: &Case, chip: Chip, wave: WaveSize) -> Result<u64> {
    let target = if chip == Chip::Gfx1010 { Target::Gfx1010 } else { Target::Gfx1030 };
    let ours = compile_case(case, target, wave.lanes() as u32)?;
    let driver = Driver::new(&ours.result, &ours.output)?;
    case.runs.iter().map(|run| driver.cycles(run)).sum()
}
