//! The flags that make up a request.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use kshade::api::{
    Binding, Feedback, Grants, PipelineState, ScalarKind, Specialization, Stage, State, Summary, state_flag,
};
use kshade::internals::sim::case::Case;
use kshade::internals::sim::check::Engine;
use kshade::{Request, Source, Target};

use crate::files::{self, ShaderFile};
use crate::words::Notation;
use crate::{link, words};

const STAGES: [(&str, Stage); 6] = [
    ("vert", Stage::Vertex),
    ("tesc", Stage::TessControl),
    ("tese", Stage::TessEvaluation),
    ("geom", Stage::Geometry),
    ("frag", Stage::Fragment),
    ("comp", Stage::Compute),
];

pub fn stage_name(stage: Stage) -> &'static str {
    STAGES.iter().find(|&&(_, each)| each == stage).map_or("-", |&(name, _)| name)
}

pub fn stage_parser() -> impl TypedValueParser<Value = Stage> {
    let named = |name: String| STAGES.iter().find(|&&(each, _)| each == name).map_or(Stage::Any, |&(_, stage)| stage);
    PossibleValuesParser::new(STAGES.map(|(name, _)| name)).map(named)
}

pub fn wave_parser() -> impl TypedValueParser<Value = u32> {
    PossibleValuesParser::new(["32", "64", "128"]).try_map(|lanes| lanes.parse::<u32>())
}

/// In the order of [`kshade::api::alpha_test`].
#[derive(Clone, Copy, ValueEnum)]
enum AlphaTest {
    Always,
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
}

/// A name of its own, or the option would take a list of files.
type BindingMap = Vec<Binding>;

/// What changes the code, and what the shader may use.
#[derive(clap::Args)]
#[command(next_help_heading = "State and grants")]
pub struct Settings {
    /// Lanes a subgroup: 32 or 64 on GFX10, 64 or 128 on a6xx. The other chips have only one size [default: 64].
    #[arg(long, value_parser = wave_parser())]
    wave: Option<u32>,
    /// The most 32-bit registers a lane. For a case, it is raised to the least that will do.
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_registers: Option<u32>,
    /// The most scratch memory a lane [default: any amount, with a note of what a driver must grant].
    #[arg(long, value_name = "BYTES")]
    max_scratch: Option<u32>,
    /// The most control-flow stack a wave, on Tesla.
    #[arg(long, value_name = "BYTES", value_parser = clap::value_parser!(u32).range(1..))]
    max_stack: Option<u32>,
    /// The bytes of push constants that the driver holds [default: 256].
    #[arg(long, value_name = "BYTES", value_parser = clap::value_parser!(u32).range(1..))]
    max_push_constants: Option<u32>,
    /// The most work that a compilation may do.
    #[arg(long, value_name = "UNITS", value_parser = clap::value_parser!(u64).range(1..))]
    budget: Option<u64>,
    /// Let the shader use raw GPU addresses, which escape every bounds check.
    #[arg(long)]
    raw_addresses: bool,
    /// Make the shader end: stop its unproved loops after this many rounds in all.
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    loop_rounds: Option<u32>,
    /// Colours with no interpolation mode of their own are flat.
    #[arg(long)]
    flat_shading: bool,
    /// Row 0 of the framebuffer is the bottom of the picture.
    #[arg(long)]
    bottom_up: bool,
    /// How many colour targets a shader writes that writes all of them.
    #[arg(long, value_name = "N")]
    color_count: Option<u32>,
    /// The colour targets that take 16-bit floats.
    #[arg(long, value_name = "MASK", value_parser = words::mask)]
    half_color_targets: Option<u32>,
    /// Blending takes colour outputs 0 and 1 as its two sources. SPIR-V says so itself.
    #[arg(long)]
    dual_source: bool,
    /// Samples a pixel.
    #[arg(long, value_name = "N")]
    samples: Option<u32>,
    /// Run a fragment shader once a sample, whatever its source says.
    #[arg(long)]
    sample_shading: bool,
    /// The formats of attributes and colour targets, divisors and YCbCr conversions, as JSON.
    #[arg(long, value_name = "STATE.json", value_parser = files::json::<PipelineState>)]
    pipeline_state: Option<PipelineState>,
    /// What transform feedback captures, as JSON like that of `--emit json`. It replaces SPIR-V's decorations.
    #[arg(long, value_name = "TABLE.json", value_parser = files::json::<Box<Feedback>>)]
    feedback: Option<Box<Feedback>>,
    /// Where the resources are: a JSON list of bindings, as `--emit json` prints them.
    #[arg(long, value_name = "MAP.json", value_parser = files::json::<BindingMap>)]
    bindings: Option<BindingMap>,
    /// Vertices in the patches that the shader reads.
    #[arg(long, value_name = "N")]
    patch_vertices: Option<u32>,
    /// The user clip planes that are on.
    #[arg(long, value_name = "MASK", value_parser = words::mask)]
    clip_planes: Option<u32>,
    /// When a fragment is kept, comparing its alpha with the reference.
    #[arg(long, value_name = "TEST")]
    alpha_test: Option<AlphaTest>,
    /// The vertex attributes that step by instance.
    #[arg(long, value_name = "MASK", value_parser = words::mask)]
    instanced_attributes: Option<u32>,
    /// A vertex attribute may lie at any address, so GFX10 fetches a component at a time.
    #[arg(long)]
    unaligned_attributes: bool,
    /// No texture that is gathered from has a swizzle. An a420 cannot gather without this promise.
    #[arg(long)]
    unswizzled_gathers: bool,
    /// Do not copy parts of uniform buffers into the constant file.
    #[arg(long)]
    no_promoted_uniforms: bool,
    /// Do not sample textures before the shader starts.
    #[arg(long)]
    no_prefetch: bool,
    /// Do not move what is the same in a whole draw into a preamble.
    #[arg(long)]
    no_preamble: bool,
    /// Add a map from the code back to the source to each result.
    #[arg(long)]
    source_map: bool,
}

impl Settings {
    pub fn state(&self) -> State {
        let flags = [
            (self.flat_shading, state_flag::FLAT_SHADING),
            (self.bottom_up, state_flag::BOTTOM_UP_FRAMEBUFFER),
            (self.no_promoted_uniforms, state_flag::NO_PROMOTED_UNIFORMS),
            (self.no_prefetch, state_flag::NO_PREFETCH),
            (self.no_preamble, state_flag::NO_PREAMBLE),
            (self.sample_shading, state_flag::SAMPLE_SHADING),
            (self.dual_source, state_flag::DUAL_SOURCE),
            (self.unaligned_attributes, state_flag::UNALIGNED_ATTRIBUTES),
            (self.source_map, state_flag::SOURCE_MAP),
            (self.unswizzled_gathers, state_flag::UNSWIZZLED_GATHERS),
        ];
        State {
            flags: flags.into_iter().filter_map(|(is_on, flag)| is_on.then_some(flag)).sum(),
            wave_size: self.wave.unwrap_or(0),
            instanced_attributes: self.instanced_attributes.unwrap_or(0),
            color_count: self.color_count.unwrap_or(0),
            half_color_targets: self.half_color_targets.unwrap_or(0),
            samples: self.samples.unwrap_or(0),
            patch_vertices: self.patch_vertices.unwrap_or(0),
            clip_planes: self.clip_planes.unwrap_or(0),
            alpha_test: self.alpha_test.map_or(0, |test| test as u32),
            ..State::default()
        }
    }

    /// The library grants no scratch memory unless asked, and the command any amount. So it tells what it took.
    pub fn note_grants(&self, name: &str, summary: &Summary) {
        if self.max_scratch.is_none() && summary.scratch_stride != 0 {
            let bytes = summary.scratch_stride;
            crate::complain(&anyhow!("{name}: note: for this code, a driver must set grants.scratch_bytes to {bytes}"));
        }
    }

    pub fn grants(&self) -> Grants {
        Grants {
            budget: self.budget.unwrap_or(0),
            scratch_bytes: self.max_scratch.unwrap_or(u32::MAX),
            registers: self.max_registers.unwrap_or(0),
            raw_addresses: self.raw_addresses.into(),
            loop_rounds: self.loop_rounds.unwrap_or(0),
            stack_bytes: self.max_stack.unwrap_or(0),
            push_constant_bytes: self.max_push_constants.unwrap_or(0),
            ..Grants::default()
        }
    }
}

/// Which shader of a SPIR-V module is meant.
#[derive(clap::Args)]
pub struct Selection {
    /// The SPIR-V entry point [default: the only one, or else main].
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// A specialisation constant, such as 0=1.5, 1=4u, 2=-1i or 3=true.
    #[arg(long = "spec", value_name = "ID=VALUE", value_parser = words::keyed_word)]
    specializations: Vec<(u32, (u32, Notation))>,
}

impl Selection {
    pub fn entry(&self) -> &str {
        self.entry.as_deref().unwrap_or_default()
    }

    /// The constants, after `earlier` ones. Of two values for one constant, the later holds.
    pub fn over(&self, earlier: &[Specialization]) -> Vec<Specialization> {
        let earlier = earlier.iter().map(|it| (it.id, it.bits));
        specializations(&earlier.chain(self.specializations.iter().map(|&(id, (bits, _))| (id, bits))).collect())
    }

    pub fn apply(&self, job: Job) -> Job {
        Job { entry: self.entry().into(), specializations: self.over(&job.specializations), ..job }
    }

    /// The library ignores a constant that the module lacks, as Vulkan demands, and takes any bits. On a command line,
    /// an unknown constant or a value of another type is a slip.
    pub fn require_declared<'a>(&self, files: impl IntoIterator<Item = &'a ShaderFile>) -> Result<()> {
        let mut declared = BTreeMap::new();
        for file in files.into_iter().filter(|_| !self.specializations.is_empty()) {
            let source = Source { entry_point: self.entry().as_bytes(), ..file.source() };
            // The compile has more to say about a file that cannot be read.
            let Ok(found) = kshade::host::reflect(&Request { source, ..Request::default() }) else { return Ok(()) };
            declared.extend(found.specializations.iter().map(|&constant| (constant.id, constant)));
        }
        for (id, (_, notation)) in &self.specializations {
            let Some(constant) = declared.get(id) else {
                let ids = words::choices(declared.keys().map(|id| format!("constant {id}")));
                bail!("--spec {id}: there is no such constant; the shader has {ids}")
            };
            let wanted = match (constant.scalar, notation) {
                (_, Notation::Bits) => continue,
                (ScalarKind::Float, _) if constant.bits == 16 => "a 16-bit float; write its bits, such as 0x3c00",
                (ScalarKind::Float, Notation::Integer) => "a float, such as 1.0",
                (ScalarKind::Bool, Notation::Float) => "true or false",
                (ScalarKind::Signed | ScalarKind::Unsigned, Notation::Float) => "an integer, such as 1i or 1u",
                _ => continue,
            };
            bail!("--spec {id}: the constant is {wanted}");
        }
        Ok(())
    }
}

fn specializations(constants: &BTreeMap<u32, u32>) -> Vec<Specialization> {
    constants.iter().map(|(&id, &bits)| Specialization { id, bits }).collect()
}

/// One shader and its neighbours.
#[derive(clap::Args)]
pub struct ShaderArguments {
    /// SPIR-V or TGSI text, or with --case a file of cases. `-` is standard input.
    pub file: PathBuf,
    /// Take the shader of the case with this name.
    #[arg(long, value_name = "NAME")]
    case: Option<String>,
    /// The stage of the entry point.
    #[arg(long, value_parser = stage_parser())]
    stage: Option<Stage>,
    #[command(flatten)]
    selection: Selection,
    /// The stage before. A control shader is merged with it; other stages read as zero what it does not write.
    #[arg(long, value_name = "FILE")]
    prev: Option<PathBuf>,
    /// The stage after. The outputs that it does not read are dropped.
    #[arg(long, value_name = "FILE")]
    next: Option<PathBuf>,
    #[command(flatten)]
    pub settings: Settings,
}

/// The owner of what a request borrows.
pub struct Job {
    pub file: ShaderFile,
    pub case: Option<Case>,
    /// The vertex shader that a control shader is merged with.
    pub previous: Option<Box<Job>>,
    pub entry: String,
    pub stage: Stage,
    pub specializations: Vec<Specialization>,
    pub state: State,
    pub pipeline: Option<PipelineState>,
    pub feedback: Option<Box<Feedback>>,
    pub bindings: Option<BindingMap>,
    pub grants: Grants,
}

impl ShaderArguments {
    pub fn paths(&self) -> Vec<&Path> {
        [Some(&*self.file), self.prev.as_deref(), self.next.as_deref()].into_iter().flatten().collect()
    }

    pub fn load(&self, engine: Engine) -> Result<Job> {
        let job = match &self.case {
            Some(name) => Job::of_case(find_case(&self.file, name)?, &self.settings)?,
            None => Job::new(ShaderFile::read(&self.file)?, &self.settings),
        };
        self.selection.require_declared([&job.file])?;
        let mut job = self.selection.apply(Job { stage: self.stage.unwrap_or(job.stage), ..job });
        if self.prev.is_some() || self.next.is_some() {
            self.link(&mut job, if let Engine::Chip(target) = engine { target } else { Target::None })?;
        }
        Ok(job)
    }

    fn link(&self, job: &mut Job, target: Target) -> Result<()> {
        let read =
            |path: &Path| anyhow::Ok(Job { feedback: None, ..Job::new(ShaderFile::read(path)?, &self.settings) });
        let (previous, next) =
            (self.prev.as_deref().map(read).transpose()?, self.next.as_deref().map(read).transpose()?);
        let own = link::slots(job)?;
        let [before, after] = [&previous, &next].map(|job| job.as_ref().map(link::slots).transpose());
        link::link(&mut job.state, before?.as_ref(), &own, after?.as_ref())?;
        job.previous = previous.filter(|_| link::takes_previous(target, own.stage)).map(Box::new);
        Ok(())
    }
}

fn find_case(path: &Path, name: &str) -> Result<Case> {
    let found = files::read_cases(path)?.into_iter().find(|case| case.name == name);
    found.with_context(|| format!("{} has no case named `{name}`", path.display()))
}

impl Job {
    pub fn new(file: ShaderFile, settings: &Settings) -> Self {
        let (state, grants, stage) = (settings.state(), settings.grants(), Stage::Any);
        let (pipeline, feedback, bindings) =
            (settings.pipeline_state, settings.feedback.clone(), settings.bindings.clone());
        let (entry, specializations) = Default::default();
        Self {
            file,
            case: None,
            previous: None,
            entry,
            stage,
            specializations,
            state,
            pipeline,
            feedback,
            bindings,
            grants,
        }
    }

    /// What the case says holds where no flag says otherwise.
    pub fn of_case(case: Case, settings: &Settings) -> Result<Self> {
        let mut job = Self::new(ShaderFile { name: case.name.clone(), bytes: case.source_bytes()? }, settings);
        let patch_vertices = case.runs.first().and_then(|run| run.patch_vertices);
        job.state.patch_vertices = settings.patch_vertices.or(patch_vertices).unwrap_or(0);
        job.state.wave_size = settings.wave.or(case.subgroup_size()).unwrap_or(0);
        (job.stage, job.specializations) = (case.stage.into(), specializations(&case.specialization));
        job.feedback = job.feedback.or(case.feedback.clone());
        Ok(Self { case: Some(case), ..job })
    }

    fn source(&self) -> Source<'_> {
        let (entry_point, specializations) = (self.entry.as_bytes(), &self.specializations[..]);
        Source { entry_point, stage: self.stage, specializations, ..self.file.source() }
    }

    /// It lacks only the target.
    pub fn request(&self) -> Request<'_> {
        Request {
            source: self.source(),
            previous: self.previous.as_deref().map(Job::source),
            bindings: self.bindings.as_deref(),
            state: self.state,
            pipeline: self.pipeline.as_ref(),
            feedback: self.feedback.as_deref(),
            grants: self.grants,
            ..Request::default()
        }
    }
}
