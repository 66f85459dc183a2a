//! Times our code and a peer's on the same cases, in one simulator: the part of `benches/cycles` that the families share.
//!
//! A case counts if both binaries give its expected values. The peer's binaries are kept between calls, each under the
//! hash of its module.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use kshade::api::{Grants, State};
use kshade::internals::sim;
use kshade::internals::sim::case::{Case, Stage};
use kshade::internals::sim::check::is_unsupported;
use kshade::internals::sim::driver::Driver;
use kshade::internals::sim::machine::Cycles;

use kshade::{Request, Source, Target, host};

#[path = "../../src/bin/kshade/parallel.rs"]
mod parallel;

#[derive(clap::Args)]
pub struct Arguments {
    /// Cases, as JSON lines.
    #[arg(required = true)]
    cases: Vec<PathBuf>,
    /// Take only the cases whose names contain one of these.
    #[arg(long, value_name = "TEXT", value_delimiter = ',')]
    only: Vec<String>,
    /// Take only every Nth case.
    #[arg(long, default_value = "1", value_name = "N")]
    every: NonZeroUsize,
    /// Write each case's listings there, as NAME.ours and NAME.theirs.
    #[arg(long, value_name = "FOLDER")]
    listings: Option<PathBuf>,
    /// Add the columns `ours_instructions` and `theirs_instructions`.
    #[arg(long)]
    instructions: bool,
    /// How many of the worst cases the summary names.
    #[arg(long, default_value = "12", value_name = "N")]
    worst: usize,
}

/// One compiler's code for a case, and what all the case's runs took.
pub struct Timed {
    pub cycles: Cycles,
    pub instructions: usize,
    pub listing: String,
}

pub trait Peer: Sync {
    /// The chip and wave size that both compilers get for a case.
    fn setting(&self, case: &Case) -> (Target, u32);
    /// Whether to try the case at all.
    fn takes(&self, case: &Case) -> bool;
    /// Compiles those of the cases that are not in the cache yet.
    fn compile(&self, cases: &[Case]) -> Result<()>;
    /// Runs the peer's binary, which must give the expected values.
    fn time(&self, case: &Case) -> Result<Timed>;
    /// The instructions in a listing of ours.
    fn count(&self, listing: &str) -> usize {
        listing.lines().count()
    }
}

/// Where the module of a case lies in the cache. What the peer makes of it goes beside it.
pub fn cached_module(folder: &str, case: &Case) -> Result<PathBuf> {
    const FNV_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const FNV_PRIME: u64 = 0x100_0000_01b3;
    let hash =
        case.source_bytes()?.iter().fold(FNV_BASIS, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(FNV_PRIME));
    let cache = std::env::home_dir().context("there is no home folder")?.join(".cache/kshade-peers/binaries");
    Ok(cache.join(folder).join(format!("{hash:016x}.spv")))
}

/// Our code under the command's defaults, unless the compiler refuses the shader by name.
fn time_ours(peer: &impl Peer, case: &Case) -> Result<Option<Timed>> {
    let (target, wave_size) = peer.setting(case);
    let compiled = host::compile(&Request {
        target,
        source: Source { bytes: &case.source_bytes()?, stage: case.stage.into(), ..Source::default() },
        state: State { wave_size, ..State::default() },
        grants: Grants { scratch_bytes: u32::MAX, ..Grants::default() },
        ..Request::default()
    });
    let binary = match compiled {
        Err(error) if is_unsupported(&error) => return Ok(None),
        compiled => compiled?,
    };
    let mut cycles = Cycles::default();
    for (index, run) in case.runs.iter().enumerate() {
        let (outcome, taken) = Driver::new(&binary).timed(run)?;
        run.expect.check(&outcome).with_context(|| format!("run {index}"))?;
        cycles += taken;
    }
    let listing = sim::disassemble(binary.code(), target, case.stage.into(), wave_size)?;
    Ok(Some(Timed { cycles, instructions: peer.count(&listing), listing }))
}

const MEASURES: [&str; 3] = ["alone", "busy", "instructions"];

/// Ours and theirs, in each of the measures.
struct Row<'a> {
    name: &'a str,
    figures: [[u64; 2]; MEASURES.len()],
}

impl Row<'_> {
    fn ratio(&self, measure: usize) -> f64 {
        let [ours, theirs] = self.figures[measure];
        ours as f64 / theirs as f64
    }
}

enum Finding<'a> {
    Compared(Row<'a>),
    PeerFails(anyhow::Error),
    Refused,
}

fn compare<'a>(peer: &impl Peer, case: &'a Case, listings: Option<&Path>) -> Result<Finding<'a>> {
    let theirs = match peer.time(case) {
        Ok(theirs) => theirs,
        Err(error) => return Ok(Finding::PeerFails(error)),
    };
    let Some(ours) = time_ours(peer, case)? else { return Ok(Finding::Refused) };
    if let Some(folder) = listings {
        std::fs::create_dir_all(folder)?;
        let path = folder.join(case.name.replace('/', "-"));
        std::fs::write(path.with_added_extension("ours"), &ours.listing)?;
        std::fs::write(path.with_added_extension("theirs"), &theirs.listing)?;
    }
    let both = |figure: fn(&Timed) -> u64| [figure(&ours), figure(&theirs)];
    let figures = [both(|it| it.cycles.alone), both(|it| it.cycles.busy), both(|it| it.instructions as u64)];
    Ok(Finding::Compared(Row { name: &case.name, figures }))
}

fn chosen_cases(peer: &impl Peer, options: &Arguments) -> Result<Vec<Case>> {
    let mut cases = options.cases.iter().map(|path| Case::load(path)).collect::<Result<Vec<_>>>()?.concat();
    let mut names = BTreeSet::new();
    cases.retain(|case| {
        let is_named = options.only.is_empty() || options.only.iter().any(|text| case.name.contains(text));
        let is_modelled = case.spirv.is_some() && matches!(case.stage, Stage::Vert | Stage::Frag | Stage::Comp);
        is_named && is_modelled && !case.runs.is_empty() && peer.takes(case) && names.insert(case.name.clone())
    });
    ensure!(!cases.is_empty(), "there is no such vertex, fragment or compute case in SPIR-V, with a run");
    Ok(cases.into_iter().step_by(options.every.get()).collect())
}

pub fn run(peer: &impl Peer, options: &Arguments) -> Result<()> {
    let cases = chosen_cases(peer, options)?;
    peer.compile(&cases)?;
    let indices: Vec<_> = (0..cases.len()).collect();
    let findings = parallel::map(&indices, |&index| compare(peer, &cases[index], options.listings.as_deref()));
    let (mut rows, mut wrong) = (Vec::new(), 0);
    for (case, finding) in cases.iter().zip(findings) {
        match finding {
            Ok(Finding::Compared(row)) => rows.push(row),
            Ok(Finding::PeerFails(error)) => eprintln!("{}: the peer's: {error:#}", case.name),
            Ok(Finding::Refused) => eprintln!("{}: kshade refuses it", case.name),
            Err(error) => {
                wrong += 1;
                eprintln!("{}: OURS FAILS: {error:#}", case.name);
            }
        }
    }
    let more = if options.instructions { "\tours_instructions\ttheirs_instructions" } else { "" };
    println!("case\tours\ttheirs\tours_busy\ttheirs_busy{more}");
    for Row { name, figures } in &rows {
        let shown = figures[..2 + usize::from(options.instructions)].as_flattened();
        println!("{name}{}", String::from_iter(shown.iter().map(|figure| format!("\t{figure}"))));
    }
    eprintln!("\nboth give the expected values for {} of {} cases", rows.len(), cases.len());
    summarize(&rows, options.worst);
    ensure!(wrong == 0, "our code fails {wrong} cases");
    Ok(())
}

/// Geometric means, because a few long dispatches would make most of a total.
fn summarize(rows: &[Row], worst: usize) {
    let line = |name: &str, rows: &[&Row]| {
        let mean = |measure| (rows.iter().map(|row| row.ratio(measure).ln()).sum::<f64>() / rows.len() as f64).exp();
        eprintln!("{:7.3} {:7.3} {:12.3}  {name}", mean(0), mean(1), mean(2));
    };
    let mut all: Vec<_> = rows.iter().collect();
    let mut projects = BTreeMap::<_, Vec<_>>::new();
    all.iter().for_each(|&row| projects.entry(row.name.split('/').next().unwrap_or_default()).or_default().push(row));
    eprintln!("{:>7} {:>7} {:>12}  ours over theirs", MEASURES[0], MEASURES[1], MEASURES[2]);
    line("the geometric mean", &all);
    projects.iter().for_each(|(project, rows)| line(&format!("{project}, of {}", rows.len()), rows));
    eprintln!("the worst:");
    let loss = |row: &Row| row.ratio(0).max(row.ratio(1));
    all.sort_by(|one, other| loss(other).total_cmp(&loss(one)));
    all.iter().take(worst).for_each(|&row| line(row.name, &[row]));
}
