//! `kshade compile`.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use kshade::api::state_flag;
use kshade::host::{self, Binary};
use kshade::internals::back::machine::Function;
use kshade::internals::back::machine::print::print;
use kshade::internals::ir::{Interface, Program};
use kshade::internals::sim::check::{self, Engine, Options};
use kshade::internals::sim::listing::LiveRegisters;
use kshade::internals::{back, passes};
use kshade::{Error, Position, Request, Target};

use crate::listing::{self, Show};
use crate::request::{Job, ShaderArguments};
use crate::{emit, files, header};

/// Compiles one shader.
#[derive(clap::Args)]
pub struct Compile {
    /// gfx1010, gfx1030, a330, a420, a530, a618, a630, nv50 or nva3. For the IR alone, also ir-front or ir.
    #[arg(long)]
    target: Engine,
    /// What to write.
    #[arg(long, default_value = "asm")]
    emit: Emit,
    /// Where to write it [default: standard output].
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The prefix of the names in a C header [default: from the file's name].
    #[arg(long)]
    name: Option<String>,
    /// Compile in an arena of exactly this size.
    #[arg(long, value_name = "BYTES")]
    arena: Option<usize>,
    /// Print the IR after each pass and the machine form after each step, to standard error.
    #[arg(long)]
    trace: bool,
    /// What a listing tells of each instruction, separated by commas.
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    show: Vec<Show>,
    #[command(flatten)]
    shader: ShaderArguments,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Emit {
    /// A listing of the code.
    Asm,
    /// What a driver uploads, code first.
    Bin,
    /// The IR that the back end was given.
    Ir,
    /// The whole result.
    Json,
    /// A header with the code and the launch state.
    C,
}

/// The IR after each pass, and the machine form after each step.
#[derive(Default)]
struct Listings {
    ir: Vec<(&'static str, String)>,
    machine: Vec<(&'static str, String)>,
}

impl passes::Observer for Listings {
    fn after_pass(&mut self, name: &'static str, interface: &Interface, program: &Program) {
        self.ir.push((name, kshade::internals::ir::text::print(interface, program)));
    }
}

impl back::Observer for Listings {
    fn after_step(&mut self, name: &'static str, function: &Function) {
        self.machine.push((name, print(function)));
    }
}

impl Compile {
    pub fn run(self) -> Result<()> {
        let is_to_terminal = self.output.is_none() && std::io::stdout().is_terminal();
        ensure!(self.emit != Emit::Bin || !is_to_terminal, "--emit bin needs -o, or a pipe");
        let has_chip = matches!(self.target, Engine::Chip(_));
        ensure!(has_chip || self.emit == Emit::Ir, "--target {} gives only --emit ir", self.target);
        ensure!(self.show.is_empty() || self.emit == Emit::Asm, "--show is for a listing, which is --emit asm");
        let (job, mut listings) = (self.shader.load(self.target)?, Listings::default());
        let bytes = self.produce(&job, &mut listings);
        if self.trace {
            for (pass, listing) in listings.ir.iter().chain(&listings.machine) {
                writeln!(std::io::stderr(), "; After {pass}\n{listing}")?;
            }
        }
        files::write(self.output.as_deref(), &bytes.map_err(|error| job.file.blame(error))?, &self.shader.paths())
    }

    fn produce(&self, job: &Job, listings: &mut Listings) -> Result<Vec<u8>> {
        let Engine::Chip(target) = self.target else {
            let (optimize, capabilities) = (self.target == Engine::Optimized, Options::default().capabilities);
            return check::with_ir(&job.request(), optimize, capabilities, listings, |shader, _| {
                Ok(kshade::internals::ir::text::print(&shader.interface, &shader.program).into())
            });
        };
        let binary = match self.trace || self.emit == Emit::Ir {
            true => self.compile(job, target, false, listings),
            false => self.compile(job, target, false, &mut ()),
        };
        let mut binary = binary.map_err(|error| self.with_position(error, job, target))?;
        self.shader.settings.note_grants(&job.file.name, &binary.result.summary);
        let name = PathBuf::from(files::name_of(&self.shader.file));
        let stem = name.file_stem().unwrap_or_default().to_string_lossy();
        Ok(match self.emit {
            Emit::Asm => {
                let mut live = LiveRegisters::default();
                if Show::Live.is_in(&self.show) || Show::Source.is_in(&self.show) {
                    binary = self.compile(job, target, true, &mut live)?;
                }
                listing::of_shader(job, &binary, &self.show, &live)?.into()
            }
            Emit::Bin => binary.upload().into(),
            Emit::Ir => listings.ir.last().map(|(_, listing)| listing.clone()).unwrap_or_default().into(),
            Emit::Json => format!("{:#}\n", emit::json(&job.file.name, &binary)?).into(),
            Emit::C => header::of_shader(self.name.as_deref().unwrap_or(&stem), &binary).into(),
        })
    }

    fn compile<O: back::Observer + Default>(
        &self,
        job: &Job,
        target: Target,
        maps_source: bool,
        observer: &mut O,
    ) -> Result<Binary, Error> {
        let mut request = Request { target, ..job.request() };
        request.state.flags |= if maps_source { state_flag::SOURCE_MAP } else { 0 };
        loop {
            match host::compile_observed(&request, self.arena, observer) {
                Err(error) if job.case.is_some() && check::raise_registers(&error, &mut request.grants) => {}
                compiled => return compiled,
            }
        }
    }

    /// After the front end, only a compile that makes a source map knows where an instruction came from.
    fn with_position(&self, error: Error, job: &Job, target: Target) -> Error {
        let is_unplaced = check::is_unsupported(&error) && error.position == Position::default();
        let again = is_unplaced.then(|| self.compile(job, target, true, &mut ()).err()).flatten();
        again.filter(|again| again.cause == error.cause).unwrap_or(error)
    }
}
