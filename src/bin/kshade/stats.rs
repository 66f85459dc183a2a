//! `kshade stats`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use kshade::host::{self, Binary};
use kshade::internals::sim::case::Case;
use kshade::internals::sim::check::is_unsupported;
use kshade::{Compiled, Request, Target};
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::files::ShaderFile;
use crate::request::{Job, Settings, stage_name};

pub const COLUMNS: [&str; 11] = [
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
];
const TIMED_RUNS: usize = 9;

/// Prints the size and the cost of each shader, as TSV.
#[derive(clap::Args)]
pub struct Stats {
    /// Shaders, files of cases (*.jsonl), or folders to search for *.spv and *.tgsi.
    #[arg(required_unless_present = "compare")]
    paths: Vec<PathBuf>,
    /// gfx1010, gfx1030, a330, a420, a530, a618, a630, nv50 or nva3.
    #[arg(long, required_unless_present = "compare")]
    target: Option<Target>,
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
        let target = self.target.unwrap_or_default();
        let jobs = self.paths.iter().map(|path| gather(path, &self.settings)).collect::<Result<Vec<_>>>()?;
        let (mut out, mut all_compiled) = (std::io::stdout().lock(), true);
        writeln!(out, "{}", COLUMNS.join("\t"))?;
        for job in jobs.iter().flatten() {
            let (file, request) = (&job.file, Request { target, ..job.request() });
            let cells: Vec<_> = match host::compile(&request) {
                Ok(binary) => row(&file.name, &binary.result)
                    .into_iter()
                    .chain([json!(time(&request, &binary))])
                    .map(cell)
                    .collect(),
                Err(error) => {
                    all_compiled = false;
                    crate::complain(&file.blame(error));
                    let status = if is_unsupported(&error) { "unsupported" } else { "error" };
                    let known = [&file.name, stage_in_name(&file.name), status].map(|text| cell(json!(text)));
                    known.into_iter().chain(std::iter::repeat(String::new())).take(COLUMNS.len()).collect()
                }
            };
            writeln!(out, "{}", cells.join("\t"))?;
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
            true => Case::load(path)?.into_iter().map(|case| Job::of_case(case, settings)).collect(),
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
fn cell(value: Value) -> String {
    match value {
        Value::String(text) => {
            text.replace('\\', "\\\\").replace('\t', "\\t").replace('\n', "\\n").replace('\r', "\\r")
        }
        number => number.to_string(),
    }
}

/// The values of [`COLUMNS`], but for the time.
pub fn row(name: &str, result: &Compiled) -> [Value; COLUMNS.len() - 1] {
    let Compiled { summary, statistics, .. } = result;
    [
        json!(name),
        json!(stage_name(summary.stage)),
        json!("ok"),
        json!(statistics.instructions),
        json!(summary.code_bytes),
        json!(summary.registers),
        json!(summary.waves),
        json!(statistics.spills),
        json!(summary.scratch_bytes),
        json!(statistics.arena_bytes),
    ]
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
