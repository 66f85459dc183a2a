//! What `kshade run` tells of a simulation on a chip: the steps of one lane, and the line at which it failed.

use std::io::Write;

use anyhow::{Result, anyhow, ensure};
use kshade::api::{Summary, state_flag};
use kshade::host::Binary;
use kshade::internals::sim::case::Run;
use kshade::internals::sim::check::{self, Engine, Options};
use kshade::internals::sim::listing::Row;
use kshade::internals::sim::probe::{self, FailedAt, Step, Subject};
use kshade::{Request, Target};

use crate::listing::{self, SourceLines};
use crate::request::Job;

/// The code that `run` is simulated with, and its source map.
fn compile(job: &Job, target: Target, run: &Run) -> Result<Binary> {
    let request = check::request_for(job.request(), &mut [run.clone()]);
    let mut request = Request { target, ..check::with_patch_of(request, run) };
    request.state.flags |= state_flag::SOURCE_MAP;
    check::compile_validated(request)
}

fn row_at(rows: &[Row], offset: u32) -> Option<&Row> {
    rows.get(rows.partition_point(|row| row.offset < offset))
}

/// Prints each instruction that the lane's wave issues, with what it changes. A failure ends the trace, and is left for
/// the run itself to report.
pub fn print(job: &Job, target: Target, run: &Run, lane: usize) -> Result<()> {
    let binary = compile(job, target, run).map_err(|error| job.file.blame(error))?;
    let Summary { stage, chained_offset, .. } = binary.result.summary;
    let subject = Subject { code: binary.code().into(), chained_offset, stage, lane };
    let simulate = || {
        check::execute_request(job.request(), Engine::Chip(target), Options::default().capabilities, vec![run.clone()])
    };
    let (outcome, steps) = probe::follow(subject, simulate);
    ensure!(outcome.is_err() || !steps.is_empty(), "--trace {lane}: the run starts no such lane");

    let (rows, mut lines) = (listing::rows(&binary)?, SourceLines::new(job, &binary));
    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    let address = |target: u32| Some(format!("{target:#06x}"));
    for Step { offset, is_active, changes } in &steps {
        if let Some(line) = lines.if_new(*offset) {
            writeln!(out, "; {line}")?;
        }
        let changes = changes.iter().map(|(name, bits)| format!("{name} = {}", value(*bits)));
        let notes: Vec<_> = (!is_active).then(|| "(lane off)".into()).into_iter().chain(changes).collect();
        let text = row_at(&rows, *offset).map(|row| row.text_with_target(address)).unwrap_or_default();
        writeln!(out, "{}", format!("{offset:#06x}  {text:<56}  {}", notes.join(", ")).trim_end())?;
    }
    if steps.len() == probe::MAX_STEPS {
        writeln!(out, "; the trace ends after {} instructions", steps.len())?;
    }
    Ok(out.flush()?)
}

/// The bits, and the number that they more likely stand for.
fn value(bits: u32) -> String {
    match f32::from_bits(bits) {
        float if float.is_normal() => format!("{bits:08x} ({float:?})"),
        _ => format!("{bits:08x} ({})", bits as i32),
    }
}

/// Adds the line of source to an error at an instruction, such as that of a shader that hangs.
pub fn with_line(error: anyhow::Error, job: &Job, target: Target, run: &Run) -> anyhow::Error {
    let line = error.downcast_ref::<FailedAt>().and_then(|place| {
        let binary = compile(job, target, run).ok()?;
        // The failure may be in either program of a chain, or in a stage that the simulated driver made up.
        let rows = listing::rows(&binary).ok()?;
        let mut offsets = vec![place.offset, place.offset + binary.result.summary.chained_offset];
        offsets.dedup();
        offsets.retain(|&offset| row_at(&rows, offset).is_some_and(|row| place.description.contains(&row.text)));
        let &[offset] = offsets.as_slice() else { return None };
        SourceLines::new(job, &binary).if_new(offset)
    });
    match line {
        Some(line) => anyhow!("{error:#}\n    {line}"),
        None => error,
    }
}
