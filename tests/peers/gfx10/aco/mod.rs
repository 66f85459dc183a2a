//! Runs the binaries of Mesa's ACO in the GFX10 simulator, as evidence that it models the hardware and not our encoder.
//!
//! Each case is compiled by the peer script, launched as RADV would launch it, and compared with its expected values.
//! An instruction that ran in a case that passed has a witness. The disassembly is compared with that of `llvm-mc` too.

mod chains;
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
use kshade::internals::sim::case::{Case, Outcome, Run};
use kshade::internals::sim::gfx10::{Chip, Meter, disassemble};
use kshade::internals::sim::machine::Cycles;

use crate::{Mnemonics, Setting, llvm, save_mnemonics};
use chains::{Chain, is_chained};
use launch::Binary;

#[derive(clap::Args)]
pub struct Options {
    /// The peer's `compile` script.
    peer: PathBuf,
    /// A folder for the modules and binaries. The mnemonics that have a witness go into its file `witnessed`.
    folder: PathBuf,
    /// Cases, as JSON lines. Those that the peer cannot take are passed over: TGSI, and 64-bit inputs or outputs.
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
    case.spirv.is_some() && !case.needs.contains(&"io-64".into())
}

pub fn run(options: &Options) -> Result<()> {
    std::fs::create_dir_all(&options.folder)?;
    let mut cases = options.own.as_ref().map_or(Ok(Vec::new()), |folder| own::load(folder, &options.folder))?;
    let (mut also, except) = (names_in(options.also.as_deref())?, names_in(options.except.as_deref())?);
    for path in &options.cases {
        let (chained, plain): (Vec<_>, Vec<_>) = Case::load(path)?.into_iter().filter(can_run).partition(is_chained);
        let runnable = plain.into_iter().enumerate().chain(chained.into_iter().enumerate());
        let chosen = runnable.filter(|(index, case)| also.remove(&case.name) || *index % options.every == 0);
        cases.extend(chosen.map(|(_, case)| case).filter(|case| !except.contains(&case.name)));
    }
    ensure!(also.is_empty(), "there are no cases called {also:?}");
    ensure!(!cases.is_empty(), "there is no case that the peer can take");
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
        let (chained, plain): (Vec<_>, Vec<_>) = paths.iter().zip(&cases).partition(|(_, case)| is_chained(case));
        plain.iter().try_for_each(|(path, case)| anyhow::Ok(std::fs::write(path, case.source_bytes()?)?))?;
        chained.iter().try_for_each(|(path, case)| chains::extract(path, case).with_context(|| case.name.clone()))?;
        compile(&options.peer, setting, &folder, plain.iter().map(|it| it.0))?;
        compile_chains(&options.peer, setting, chained.iter().map(|it| it.0))?;
    }

    let (mut passed, mut all_code, mut witnessed) = (0, Vec::new(), Mnemonics::new());
    for (path, case) in paths.iter().zip(&cases) {
        let mut keep_code = |binary: &Binary| all_code.extend(binary.code_for_llvm().filter(|_| binary.wave == wave));
        let checked = if is_chained(case) {
            let chain = Chain::load(path, case, setting).inspect(|it| it.programs.iter().for_each(&mut keep_code));
            chain.and_then(|chain| check_chain(&chain, case))
        } else {
            let binary = Binary::load(path, &case.source_bytes()?, setting).inspect(keep_code);
            binary.and_then(|binary| check(&binary, case)).map(|(_, executed)| executed)
        };
        match checked {
            Ok(executed) => {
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
        .args(["--runs", "1", "--family", family(setting)])
        .args(["--wave", &setting.lanes().to_string(), "--save"])
        .arg(folder)
        .args(modules)
        .stdout(Stdio::null())
        .status()
        .with_context(|| format!("cannot run {}", peer.display()))?;
    Ok(())
}

/// The same for the folders of pipelines.
fn compile_chains<'a>(peer: &Path, setting: Setting, folders: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/peers/gfx10/aco/chains.py");
    let mut command = Command::new(script);
    command.env("PYTHONPATH", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/peers"));
    command.arg(peer).args(folders).args(["--family", family(setting), "--wave", &setting.lanes().to_string()]);
    ensure!(command.status().with_context(|| format!("cannot run {script}"))?.success(), "{script} failed");
    Ok(())
}

fn family(setting: Setting) -> &'static str {
    if setting.chip == Chip::Gfx1010 { "navi10" } else { "navi21" }
}

/// What each run took, if all give what they expect.
fn check_runs(case: &Case, launch: impl Fn(&Run) -> Result<(Outcome, Meter)>) -> Result<Vec<Meter>> {
    let check = |run| launch(run).and_then(|(outcome, meter)| run.expect.check(&outcome).map(|()| meter));
    case.runs.iter().enumerate().map(|(index, run)| check(run).with_context(|| format!("run {index}"))).collect()
}

/// The simulator does not tell two programs' instructions apart, so only the messages that it demands count as executed.
fn check_chain(chain: &Chain, case: &Case) -> Result<Mnemonics> {
    check_runs(case, |run| chain.run(run))?;
    Ok(chain.programs[0].mnemonics.iter().filter(|it| *it == "s_sendmsg").cloned().collect())
}

/// Returns the cycles of all the runs, and what they executed.
fn check(binary: &Binary, case: &Case) -> Result<(Cycles, Mnemonics)> {
    let (mut cycles, mut executed) = (Cycles::default(), Mnemonics::new());
    for meter in check_runs(case, |run| binary.run(run))? {
        cycles += meter.cycles;
        executed.extend(binary.mnemonics.iter().zip(meter.executed).filter(|(_, ran)| *ran).map(|(it, _)| it.clone()));
    }
    Ok((cycles, executed))
}
