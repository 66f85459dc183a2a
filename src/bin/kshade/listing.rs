//! What a listing shows beside the instructions.

use anyhow::Result;
use clap::ValueEnum;
use kshade::api::{MappedCode, Origin, Stage, Summary};
use kshade::host::Binary;
use kshade::internals::sim;
use kshade::internals::sim::listing::{LiveRegisters, Notes, Row, render};

use crate::request::{Job, stage_name};
use crate::stats::{self, Figures};

/// Room for two words, which most instructions stay within.
const ENCODING_WIDTH: usize = 17;
/// The figures in the head of a listing, by lines.
const HEAD: [&[&str]; 2] =
    [&["instructions", "code_bytes", "cycles"], &["registers", "scalar_registers", "waves", "spills", "scratch_bytes"]];

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Show {
    /// Each instruction's offset in bytes.
    Addresses,
    /// Its words.
    Encodings,
    /// The registers that hold a value there: those of a lane, and then those of the wave.
    Live,
    /// The cycles that a lone wave waits there, by the simulator's model.
    Stalls,
    /// The line of source that it came from.
    Source,
    /// All of these.
    All,
}

impl Show {
    pub fn is_in(self, shown: &[Show]) -> bool {
        shown.contains(&self) || shown.contains(&Show::All)
    }
}

/// The comments that the code alone gives.
pub fn comments(row: &Row, code: &[u8], shown: &[Show], live: Option<&LiveRegisters>) -> Vec<String> {
    let words: Vec<_> = row.words(code).map(|word| format!("{word:08x}")).collect();
    let live = live.map(|live| live.at(row.offset));
    let comments = [
        (Show::Addresses, Some(format!("{:#06x}", row.offset))),
        (Show::Encodings, Some(format!("{:ENCODING_WIDTH$}", words.join(" ")))),
        (Show::Live, live.map(|live| format!("live {:>3}+{:<2}", live.per_lane, live.per_wave))),
        (Show::Stalls, (row.stall != 0).then(|| format!("stall {}", row.stall))),
    ];
    comments.into_iter().filter(|(what, _)| what.is_in(shown)).filter_map(|(_, comment)| comment).collect()
}

pub fn rows(binary: &Binary) -> Result<Vec<Row>> {
    let Summary { target, stage, wave_size, .. } = binary.result.summary;
    sim::rows(binary.code(), target, stage, wave_size)
}

/// The head of figures, the code, and any copy shader.
pub fn of_shader(job: &Job, binary: &Binary, shown: &[Show], live: &LiveRegisters) -> Result<String> {
    let (summary, rows) = (&binary.result.summary, rows(binary)?);
    let mut lines = SourceLines::new(job, binary);
    let notes = |row: &Row| {
        let program = (row.offset != 0 && row.offset == summary.chained_offset).then(|| "the second program".into());
        let line = if Show::Source.is_in(shown) { lines.if_new(row.offset) } else { None };
        let heading = program.into_iter().chain(line).reduce(|above, below| format!("{above}\n; {below}"));
        Notes { heading, comments: comments(row, binary.code(), shown, Some(live)) }
    };
    let mut listing = head(&job.file.name, summary, &stats::figures(binary)?) + &render(&rows, "L", notes);
    if summary.copy_bytes != 0 {
        let copy = &binary.upload()[summary.copy_offset as usize..][..summary.copy_bytes as usize];
        let notes = |row: &Row| Notes { heading: None, comments: comments(row, copy, shown, None) };
        listing += "; the copy shader\n";
        listing += &render(&sim::rows(copy, summary.target, Stage::Vertex, summary.wave_size)?, "C", notes);
    }
    Ok(listing)
}

fn head(name: &str, summary: &Summary, figures: &Figures) -> String {
    let Summary { stage, target, wave_size, .. } = *summary;
    let line = |names: &[&str]| {
        let chosen = names.iter().filter_map(|name| figures.iter().find(|(each, _)| each == name));
        format!("; {}\n", chosen.map(|(name, value)| format!("{name} {value}")).collect::<Vec<_>>().join(", "))
    };
    let name = crate::files::printable(name.as_bytes());
    format!("; {name}: {} for {target}, {wave_size} lanes a wave\n{}", stage_name(stage), HEAD.map(line).concat())
}

/// Names the source of the code at an offset.
pub struct SourceLines<'a> {
    job: &'a Job,
    map: Vec<MappedCode>,
    last: (Origin, String),
}

impl<'a> SourceLines<'a> {
    pub fn new(job: &'a Job, binary: &Binary) -> Self {
        Self {
            job,
            map: MappedCode::all_of(&binary.result.summary, &binary.output).collect(),
            last: Default::default(),
        }
    }

    /// Nothing if it is the line that was named last.
    pub fn if_new(&mut self, offset: u32) -> Option<String> {
        let origin = self.map[..self.map.partition_point(|entry| entry.code_offset <= offset)].last()?.origin;
        if origin == self.last.0 {
            return None;
        }
        let job = self.job.previous.as_deref().filter(|_| origin.in_previous != 0).unwrap_or(self.job);
        let line = job.file.describe(origin.position);
        let (_, earlier) = std::mem::replace(&mut self.last, (origin, line.clone()));
        (line != earlier).then_some(line)
    }
}
