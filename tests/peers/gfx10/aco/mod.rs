//! Runs the binaries of Mesa's ACO in the GFX10 simulator, as evidence that it models the hardware and not our encoder.
//!
//! Each case is compiled by the peer script, launched as RADV would launch it, and compared with its expected values.
//! An instruction that ran in a case that passed has a witness. The disassembly is compared with that of `llvm-mc` too.

pub mod cycles;
mod inputs;
mod launch;
mod own;
mod scene;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use kshade::internals::sim::case::{Case, Stage};
use kshade::internals::sim::gfx10::{Chip, disassemble};
use kshade::internals::sim::machine::Cycles;

use crate::{Mnemonics, Setting, llvm, save_mnemonics};
use launch::Binary;

#[derive(clap::Args)]
pub struct Options {
    /// The peer's `compile` script.
    peer: PathBuf,
    /// A folder for the modules and binaries. The mnemonics that have a witness go into its file `witnessed`.
    folder: PathBuf,
    /// Cases, as JSON lines. Those that the peer cannot take are passed over: TGSI, tessellation, and 64-bit inputs or outputs.
    cases: Vec<PathBuf>,
    /// Take only every Nth of those cases.
    #[arg(long, default_value = "1", value_name = "N")]
    every: NonZeroUsize,
    /// A list of names, in the form that `scripts/expect-listed` reads. These cases are taken in any event.
    #[arg(long, value_name = "LIST")]
    also: Option<PathBuf>,
    /// Likewise, but these are never taken.
    #[arg(long, value_name = "LIST")]
    except: Option<PathBuf>,
    /// The chips and wave sizes. A case that needs a subgroup size runs in those that have it.
    #[arg(long, value_delimiter = ',', default_value = "gfx1010-wave64,gfx1030-wave32")]
    settings: Vec<Setting>,
    /// A folder of cases of our own, in GLSL. They are also saved, as `own.jsonl` beside `witnessed`.
    #[arg(long, value_name = "FOLDER")]
    own: Option<PathBuf>,
    /// Use the binaries that an earlier call with the same cases left in the folder.
    #[arg(long)]
    reuse: bool,
}

fn names_in(list: Option<&Path>) -> Result<BTreeSet<String>> {
    let Some(path) = list else { return Ok(BTreeSet::new()) };
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(String::from).collect())
}

fn can_run(case: &Case) -> bool {
    case.spirv.is_some() && !matches!(case.stage, Stage::Tesc | Stage::Tese) && !case.needs.contains(&"io-64".into())
}

pub fn run(options: &Options) -> Result<()> {
    std::fs::create_dir_all(&options.folder)?;
    let mut cases = options.own.as_ref().map_or(Ok(Vec::new()), |folder| own::load(folder, &options.folder))?;
    let (mut also, except) = (names_in(options.also.as_deref())?, names_in(options.except.as_deref())?);
    for path in &options.cases {
        let runnable = Case::load(path)?.into_iter().filter(can_run).enumerate();
        let chosen = runnable.filter(|(index, case)| also.remove(&case.name) || *index % options.every == 0);
        cases.extend(chosen.map(|(_, case)| case).filter(|case| !except.contains(&case.name)));
    }
    ensure!(also.is_empty(), "there are no cases called {also:?}");
    ensure!(!cases.is_empty(), "there is no vertex, fragment or compute case");
    let witnessed = Setting::each(&options.settings, |setting| judge(options, &cases, setting))?;
    save_mnemonics(&options.folder.join("witnessed"), witnessed)
}

fn judge(options: &Options, cases: &[Case], setting: Setting) -> Result<Mnemonics> {
    let (Setting { chip, wave }, folder) = (setting, options.folder.join(setting.to_string()));
    let cases: Vec<_> =
        cases.iter().filter(|case| case.subgroup_size().is_none_or(|it| it == setting.lanes())).collect();
    let paths: Vec<_> = (0..cases.len()).map(|index| folder.join(format!("{index}.spv"))).collect();
    if !options.reuse {
        std::fs::create_dir_all(&folder)?;
        for (path, case) in paths.iter().zip(&cases) {
            std::fs::write(path, case.source_bytes()?)?;
        }
        compile(&options.peer, setting, &folder, &paths)?;
    }

    let (mut passed, mut all_code, mut witnessed) = (0, Vec::new(), Mnemonics::new());
    for (path, case) in paths.iter().zip(&cases) {
        let binary = Binary::load(path, &case.source_bytes()?, setting);
        all_code.extend(binary.iter().flat_map(Binary::code_for_llvm));
        match binary.and_then(|binary| check(&binary, case)) {
            Ok((_, executed)) => {
                passed += 1;
                witnessed.extend(executed);
            }
            Err(error) => println!("{}\t{setting}: {error:#}", case.name),
        }
    }
    let ours = disassemble(&all_code, chip, wave);
    let differences = llvm::differences(&ours, &llvm::disassemble(&all_code, chip, wave)?);
    let shown = differences[..differences.len().min(10)].join("\n");
    ensure!(differences.is_empty(), "{} lines differ from llvm-mc's, such as\n{shown}", differences.len());
    eprintln!("{setting}: {passed} of {} cases pass, and run {} kinds of instruction", cases.len(), witnessed.len());
    Ok(witnessed)
}

/// Has the peer save its binaries in `folder`. A module that it refuses leaves none, and fails as a case.
fn compile<'a>(
    peer: &Path,
    setting: Setting,
    folder: &Path,
    modules: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    Command::new(peer)
        .args(["--runs", "1", "--family", if setting.chip == Chip::Gfx1010 { "navi10" } else { "navi21" }])
        .args(["--wave", &setting.lanes().to_string(), "--save"])
        .arg(folder)
        .args(modules)
        .stdout(Stdio::null())
        .status()
        .with_context(|| format!("cannot run {}", peer.display()))?;
    Ok(())
}

/// Returns the cycles of all the runs, and what they executed.
fn check(binary: &Binary, case: &Case) -> Result<(Cycles, Mnemonics)> {
    let (mut cycles, mut executed) = (Cycles::default(), Mnemonics::new());
    for (index, run) in case.runs.iter().enumerate() {
        let checked = binary.run(run).and_then(|(outcome, meter)| run.expect.check(&outcome).map(|()| meter));
        let meter = checked.with_context(|| format!("run {index}"))?;
        cycles += meter.cycles;
        executed.extend(binary.mnemonics.iter().zip(meter.executed).filter(|(_, ran)| *ran).map(|(it, _)| it.clone()));
    }
    Ok((cycles, executed))
}
