//! `kshade stats`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use kshade::host::{self, Binary};
use kshade::internals::sim::check::is_unsupported;
use kshade::{Compiled, Request, Target};
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::files::{self, ShaderFile};
use crate::request::{Job, Settings, stage_name};

pub const COLUMNS: [&str; 14] = [
    "shader",
    "stage",
    "status",
    "instructions",
    "code_bytes",
    "registers",
    "waves",
    "spills",
    "scratch_bytes",
    "arena_bytes",
    "cpu_us",
    "scalar_registers",
    "cycles",
    "target",
];
const TIMED_RUNS: usize = 9;

/// Prints the size and the cost of each shader, as TSV.
#[derive(clap::Args)]
pub struct Stats {
    /// Shaders, files of cases (*.jsonl), or folders to search for *.spv and *.tgsi.
    #[arg(required_unless_present = "compare")]
    paths: Vec<PathBuf>,
    /// gfx1010, gfx1030, a330, a420, a530, a618, a630, nv50 or nva3. Several give a row each, separated by commas.
    #[arg(long, required_unless_present = "compare", value_delimiter = ',')]
    target: Vec<Target>,
    /// Compile nothing, and compare the output of two earlier runs.
    #[arg(long, num_args = 2, value_names = ["BEFORE", "AFTER"], action = clap::ArgAction::Set, exclusive = true)]
    compare: Vec<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

impl Stats {
    pub fn run(self) -> Result<ExitCode> {
        if let [before, after] = &self.compare[..] {
            std::io::stdout().write_all(crate::compare::compare(before, after)?.as_bytes())?;
            return Ok(ExitCode::SUCCESS);
        }
        let mut targets = self.target.iter().enumerate();
        if let Some((_, twice)) = targets.find(|&(index, target)| self.target[..index].contains(target)) {
            bail!("--target names {twice} twice");
        }
        let jobs = self.paths.iter().map(|path| gather(path, &self.settings)).collect::<Result<Vec<_>>>()?;
        let jobs: Vec<_> = jobs.iter().flatten().flat_map(|job| self.target.iter().map(move |&it| (job, it))).collect();
        let (mut out, mut all_compiled) = (std::io::stdout().lock(), true);
        writeln!(out, "{}", COLUMNS.join("\t"))?;
        let progress = crate::progress::bar(jobs.len());
        for (job, target) in progress.wrap_iter(jobs.into_iter()) {
            let (file, request) = (&job.file, Request { target, ..job.request() });
            let mut row = vec![("shader", json!(file.name)), ("target", json!(target.to_string()))];
            match host::compile(&request) {
                Ok(binary) => {
                    row.extend([("stage", json!(stage_name(binary.result.summary.stage))), ("status", json!("ok"))]);
                    row.push(("cpu_us", json!(time(&request, &binary))));
                    row.extend(figures(&binary)?.map(|(name, figure)| (name, json!(figure))));
                }
                Err(error) => {
                    all_compiled = false;
                    let blame = file.blame(error);
                    let blame = if self.target.len() > 1 { blame.context(target) } else { blame };
                    progress.suspend(|| crate::complain(&blame));
                    let status = if is_unsupported(&error) { "unsupported" } else { "error" };
                    row.extend([("stage", json!(stage_in_name(&file.name))), ("status", json!(status))]);
                }
            }
            let cells =
                COLUMNS.map(|column| row.iter().find(|it| it.0 == column).map_or(String::new(), |it| cell(&it.1)));
            progress.suspend(|| writeln!(out, "{}", cells.join("\t")))?;
        }
        Ok(crate::status(all_compiled))
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

fn gather(path: &Path, settings: &Settings) -> Result<Vec<Job>> {
    if !path.is_dir() {
        return match has_extension(path, &["jsonl"]) {
            true => files::read_cases(path)?.into_iter().map(|case| Job::of_case(case, settings)).collect(),
            false => Ok(vec![Job::new(ShaderFile::read(path)?, settings)]),
        };
    }
    let mut shaders = Vec::new();
    for entry in WalkDir::new(path).sort_by_file_name() {
        let found = entry?.into_path();
        if found.is_file() && has_extension(&found, &["spv", "tgsi"]) {
            let name = found.strip_prefix(path)?.display().to_string();
            shaders.push(Job::new(ShaderFile { name, ..ShaderFile::read(&found)? }, settings));
        }
    }
    ensure!(!shaders.is_empty(), "{} holds no *.spv or *.tgsi file", path.display());
    Ok(shaders)
}

/// A refused shader has no result to tell its stage, but its name often does, as in `blur.frag.spv`.
fn stage_in_name(name: &str) -> &str {
    name.rsplit(['.', ':']).find(|part| ["vert", "tesc", "tese", "geom", "frag", "comp"].contains(part)).unwrap_or("-")
}

/// A name stays in its cell, whatever it holds.
fn cell(value: &Value) -> String {
    match value {
        Value::String(text) => {
            text.replace('\\', "\\\\").replace('\t', "\\t").replace('\n', "\\n").replace('\r', "\\r")
        }
        number => number.to_string(),
    }
}

pub type Figures = [(&'static str, u64); 9];

/// The numbers in [`COLUMNS`] by their names, but for the time.
pub fn figures(binary: &Binary) -> Result<Figures> {
    let Compiled { summary, statistics, .. } = &*binary.result;
    Ok([
        ("instructions", statistics.instructions.into()),
        ("code_bytes", summary.code_bytes.into()),
        ("registers", summary.registers.into()),
        ("waves", summary.waves.into()),
        ("spills", statistics.spills.into()),
        ("scratch_bytes", summary.scratch_bytes.into()),
        ("arena_bytes", statistics.arena_bytes.into()),
        ("scalar_registers", summary.scalar_registers.into()),
        ("cycles", crate::listing::rows(binary)?.iter().map(|row| row.cycles).sum()),
    ])
}

/// The microseconds of one whole warm call: the fastest of several, which is the one that was not interrupted.
fn time(request: &Request, binary: &Binary) -> f64 {
    let mut arena = Box::new_uninit_slice(2 * binary.result.statistics.arena_bytes as usize);
    let Binary { mut output, mut result } = binary.clone();
    let once = |_| {
        let start = Instant::now();
        kshade::compile(request, &mut arena, &mut output, &mut result).expect("the same request compiled before");
        start.elapsed()
    };
    (0..TIMED_RUNS).map(once).min().as_ref().map_or(0, Duration::as_nanos) as f64 / 1000.0
}
