//! `kshade check`.

use std::io::Write;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use kshade::internals::sim::case::Case;
use kshade::internals::sim::check::{self, Engine, Options, Verdict};

use crate::request::Settings;
use crate::{files, parallel, progress};

/// Compiles test cases, runs the code in the simulator, and compares.
#[derive(clap::Args)]
pub struct Check {
    /// Files of cases, one JSON object a line.
    #[arg(required = true)]
    cases: Vec<PathBuf>,
    /// A chip, or the IR interpreter after the front end (ir-front) or after the passes (ir).
    #[arg(long)]
    target: Engine,
    /// Only the cases whose name contains this.
    #[arg(long, value_name = "SUBSTRING", default_value = "")]
    filter: String,
    /// Only every Nth case.
    #[arg(long, value_name = "N", default_value = "1")]
    every: NonZero<usize>,
    #[command(flatten)]
    settings: Settings,
}

impl Check {
    pub fn run(self) -> Result<ExitCode> {
        let files =
            parallel::map(&self.cases, |path| files::read_cases(path)).into_iter().collect::<Result<Vec<_>>>()?;
        let chosen = files.iter().flatten().filter(|case| case.name.contains(&self.filter));
        let cases: Vec<&Case> = chosen.step_by(self.every.get()).collect();
        ensure!(files.iter().any(|cases| !cases.is_empty()), "there is no case to check");
        ensure!(!cases.is_empty(), "--filter: no case has `{}` in its name", self.filter.escape_debug());

        let options = Options { state: self.settings.state(), grants: self.settings.grants(), ..Options::default() };
        let progress = progress::bar(cases.len());
        let verdicts = parallel::map(&cases, |case| {
            let verdict = check::check(case, self.target, &options);
            progress.inc(1);
            verdict
        });
        drop(progress);

        let (mut out, mut compiled) = (std::io::stdout().lock(), 0);
        let (mut passed, mut failed, mut unsupported) = (0, 0, 0);
        for (case, verdict) in cases.iter().zip(verdicts) {
            let name = case.name.escape_debug();
            match verdict {
                Verdict::Passed if case.runs.is_empty() => compiled += 1,
                Verdict::Passed => passed += 1,
                Verdict::Failed(why) => {
                    failed += 1;
                    writeln!(out, "FAILED {name}: {why}")?;
                }
                Verdict::Unsupported(why) => {
                    unsupported += 1;
                    writeln!(out, "UNSUPPORTED {name}: {why}")?;
                }
            }
        }
        if compiled > 0 {
            writeln!(out, "{compiled} compiled, with no run")?;
        }
        writeln!(out, "{passed} passed, {failed} failed, {unsupported} unsupported")?;
        Ok(crate::status(failed == 0))
    }
}
