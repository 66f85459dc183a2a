//! Judges the simulator by Mesa's binaries: they must give a case's expected values there, and break none of its rules.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use kshade::Target;
use kshade::api::state_flag;
use kshade::internals::sim::case::{Case, Stage};
use kshade::internals::sim::check::{self, Engine, Options, Verdict};
use kshade::internals::sim::ir3::Chip;
use kshade::internals::sim::ir3::decode::decode;

use crate::binary::{Binary, Driver, module_in};
use crate::kinds::kinds_of;

pub const POISONS: [u32; 2] = [0x7fc0_dead, 0x0001_0001];

/// Lets the compiler use all that it has.
pub fn options() -> Options {
    let mut options = Options::default();
    options.state.flags |= state_flag::UNSWIZZLED_GATHERS;
    options.grants.raw_addresses = 1;
    options
}

fn sample(cases: &Path, step: usize) -> Result<impl Iterator<Item = Case>> {
    ensure!(step > 0, "the step must be at least 1");
    let is_modelled =
        |case: &Case| case.spirv.is_some() && matches!(case.stage, Stage::Vert | Stage::Frag | Stage::Comp);
    Ok(Case::load(cases)?.into_iter().filter(is_modelled).step_by(step))
}

/// Writes out the modules for Mesa to compile.
pub fn extract(cases: &Path, folder: &Path, step: usize) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    sample(cases, step)?.try_for_each(|case| Ok(std::fs::write(module_in(folder, &case), case.source_bytes()?)?))
}

/// Prints a line for each case that fails, as Mesa compiled it or as we do. The kinds of instruction that Mesa's passing
/// binaries executed go to the file `kinds`.
pub fn check(name: &str, cases: &Path, folder: &Path, step: usize, kinds: &Path) -> Result<()> {
    let driver = Driver::from_name(name)?;
    let chip = format!("{:?}", driver.chip()).to_lowercase();
    let target: Target = chip.parse().map_err(|error| anyhow!("{error}"))?;
    let (mut passed, mut total, mut executed) = (0, 0, BTreeSet::new());
    for case in sample(cases, step)? {
        total += 1;
        match Binary::load(driver, &case, &module_in(folder, &case)).and_then(|binary| run_case(&case, &binary)) {
            Ok(words) => {
                passed += 1;
                executed.extend(words);
            }
            Err(error) => println!("{name} {}\t{}", case.name, format!("{error:#}").replace('\n', " ")),
        }
        if let Verdict::Failed(why) | Verdict::Unsupported(why) = check::check(&case, Engine::Chip(target), &options())
        {
            println!("kshade {chip} {}\t{}", case.name, why.replace('\n', " "));
        }
    }
    eprintln!("{name}: Mesa's binaries pass {passed} of {total} cases");
    ensure!(total > 0, "{} has no case", cases.display());
    write_kinds(kinds, driver.chip(), &executed)
}

/// Lists the kinds of instruction among `words`.
pub fn write_kinds(path: &Path, chip: Chip, words: &BTreeSet<u64>) -> Result<()> {
    let instructions = words.iter().map(|&word| decode(chip, word)).collect::<Result<Vec<_>>>()?;
    let (kinds, name) =
        (BTreeSet::from_iter(instructions.iter().flat_map(kinds_of)), format!("{chip:?}").to_lowercase());
    Ok(std::fs::write(path, kinds.iter().map(|kind| format!("{name} {kind}\n")).collect::<String>())?)
}

/// Returns the words that the runs executed.
fn run_case(case: &Case, binary: &Binary) -> Result<BTreeSet<u64>> {
    ensure!(!case.runs.is_empty(), "the case has no run");
    let mut executed = BTreeSet::new();
    for (index, run) in case.runs.iter().enumerate() {
        for poison in POISONS {
            let launched = binary.launch(case.stage, run, poison);
            let checked = launched.and_then(|launch| run.expect.check(&launch.outcome).map(|()| launch));
            let launch = checked.with_context(|| format!("run {index}"))?;
            executed.extend(binary.words_where(&launch.executed)?);
        }
    }
    Ok(executed)
}
