//! `kshade pipeline`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use kshade::api::{RegisterWrite, Stage};
use kshade::host::{self, Binary};
use kshade::internals::sim;
use kshade::{Error, ErrorCode, Linkage, Request, Target};
use serde_json::json;

use crate::files::{self, ShaderFile};
use crate::request::{Job, Selection, Settings, stage_name};
use crate::stand_ins::{StandIns, WorkArguments};
use crate::template::Template;
use crate::{emit, header, link};

/// Compiles and links a compute shader, or the stages of a draw.
#[derive(clap::Args)]
pub struct Pipeline {
    /// In order: comp, or vert [tesc tese] [geom] frag.
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// gfx1010, gfx1030, a330, a420, a530, a618, a630, nv50 or nva3.
    #[arg(long)]
    target: Target,
    /// What to write.
    #[arg(long, default_value = "json")]
    emit: Emit,
    /// Where to write it [default: standard output].
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The prefix of the names in a C header [default: from the first file's name].
    #[arg(long)]
    name: Option<String>,
    /// The draw has no fragment stage, as in a depth pass.
    #[arg(long)]
    no_fragment: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    work: WorkArguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum Emit {
    /// Each stage's result, and every register as it stands at the launch.
    Json,
    /// The command words of one launch, in hex and one a line, with made-up resources and addresses.
    Stream,
    /// A header with the code, the linkage and a template of the stream, which needs no library.
    C,
}

impl Pipeline {
    pub fn run(self) -> Result<()> {
        let jobs = self.linked_jobs()?;
        let compile = |job: &Job| {
            host::compile(&Request { target: self.target, ..job.request() }).map_err(|error| job.file.blame(error))
        };
        let binaries = jobs.iter().map(compile).collect::<Result<Vec<_>>>()?;
        let mut writes = results_writes(&jobs, &binaries)?;
        let named = || jobs.iter().map(|job| &job.file.name).zip(&binaries);
        named().for_each(|(name, binary)| self.settings.note_grants(name, &binary.result.summary));
        let stages = named().map(|(name, binary)| emit::json(name, binary)).collect::<Result<Vec<_>>>()?;
        let stand_ins = || StandIns::new(&binaries, &self.work, jobs[0].state.samples);
        let text = match self.emit {
            Emit::Json => {
                match stand_ins().and_then(|it| it.record()) {
                    Ok(stream) => writes.extend(sim::register_writes(self.target, &stream.commands)?),
                    // The oldest Adrenos have no stream for a draw.
                    Err(error) if error.downcast_ref().is_some_and(|it: &Error| it.code == ErrorCode::Unsupported) => {}
                    Err(error) => return Err(error),
                }
                let writes = emit::register_writes(self.target, &merged(writes));
                format!("{:#}\n", json!({"stages": stages, "register_writes": writes}))
            }
            Emit::Stream => stand_ins()?.record()?.commands.iter().map(|word| format!("{word:08x}\n")).collect(),
            Emit::C => {
                let name = PathBuf::from(files::name_of(&self.files[0]));
                let stem = name.file_prefix().unwrap_or_default().to_string_lossy();
                header::of_pipeline(self.name.as_deref().unwrap_or(&stem), &Template::new(stand_ins()?)?)
            }
        };
        let inputs: Vec<_> = self.files.iter().map(PathBuf::as_path).collect();
        files::write(self.output.as_deref(), text.as_bytes(), &inputs)
    }

    /// The stage before a control shader, or before a geometry shader that is merged with it, is part of that one's job.
    fn linked_jobs(&self) -> Result<Vec<Job>> {
        use Stage::*;
        let stages: &[Stage] = match self.files.len() {
            1 if self.no_fragment => &[Vertex],
            2 if self.no_fragment => &[Vertex, Geometry],
            3 if self.no_fragment => &[Vertex, TessControl, TessEvaluation],
            4 if self.no_fragment => &[Vertex, TessControl, TessEvaluation, Geometry],
            count if self.no_fragment => bail!("{count} files make no draw without a fragment stage: {ORDERS}"),
            1 => &[Compute],
            2 => &[Vertex, Fragment],
            3 => &[Vertex, Geometry, Fragment],
            4 => &[Vertex, TessControl, TessEvaluation, Fragment],
            5 => &[Vertex, TessControl, TessEvaluation, Geometry, Fragment],
            count => bail!("{count} files make no pipeline: {ORDERS}"),
        };
        let job = |(path, &stage): (&PathBuf, _)| {
            Ok(self.selection.apply(Job { stage, ..Job::new(ShaderFile::read(path)?, &self.settings) }))
        };
        let mut jobs = self.files.iter().zip(stages).map(job).collect::<Result<Vec<_>>>()?;
        let capturing = stages.iter().rposition(|&stage| stage != Fragment);
        (0..).zip(&mut jobs).filter(|&(index, _)| Some(index) != capturing).for_each(|(_, job)| job.feedback = None);
        self.selection.require_declared(jobs.iter().map(|job| &job.file))?;
        let slots = jobs.iter_mut().map(slots_in_place).collect::<Result<Vec<_>>>()?;
        for (index, job) in jobs.iter_mut().enumerate() {
            link::link(&mut job.state, slots[..index].last(), &slots[index], slots.get(index + 1))?;
        }
        for index in (1..stages.len()).rev().filter(|&index| link::takes_previous(self.target, stages[index])) {
            let earlier = jobs.remove(index - 1);
            if earlier.stage == TessEvaluation {
                link::inherit(&mut jobs[index - 1].state, &earlier.state);
            }
            jobs[index - 1].previous = Some(Box::new(earlier));
        }
        Ok(jobs)
    }
}

const ORDERS: &str = "the order is comp, or vert [tesc tese] [geom] frag";

/// The job's slots. If its file has only another stage, the error says which.
fn slots_in_place(job: &mut Job) -> Result<link::Slots> {
    link::slots(job).or_else(|error| {
        let due = stage_name(std::mem::take(&mut job.stage));
        match link::slots(job).map(|slots| stage_name(slots.stage)) {
            Ok("vert") if due == "comp" => {
                bail!("{} is a vert shader: add the frag shader, or --no-fragment", job.file.name)
            }
            Ok(found) if found != due => {
                bail!("{} is a {found} shader, in the place of {due}: {ORDERS}", job.file.name)
            }
            _ => Err(error),
        }
    })
}

/// The stages' writes and then the links'.
fn results_writes(jobs: &[Job], binaries: &[Binary]) -> Result<Vec<RegisterWrite>> {
    let mut writes: Vec<_> = binaries.iter().flat_map(|binary| binary.result.registers.iter().copied()).collect();
    for (jobs, pair) in jobs.windows(2).zip(binaries.windows(2)) {
        let mut linkage = Linkage::default();
        kshade::link(&pair[0].result, &pair[1].result, &mut linkage)
            .map_err(|error| jobs[1].file.blame(error))
            .with_context(|| format!("cannot link {}", jobs[0].file.name))?;
        writes.extend(linkage.registers.iter());
    }
    Ok(writes)
}

/// One entry for each register. It stands where the last write did, so a method that latches others still follows them.
fn merged(writes: Vec<RegisterWrite>) -> Vec<RegisterWrite> {
    let mut merged = Vec::<RegisterWrite>::new();
    for mut write in writes {
        if let Some(index) = merged.iter().position(|it| (it.space, it.offset) == (write.space, write.offset)) {
            let earlier = merged.remove(index);
            write.value = earlier.value & !write.mask | write.value & write.mask;
            write.mask |= earlier.mask;
        }
        merged.push(write);
    }
    merged
}
