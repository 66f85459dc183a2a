//! Runs a case on an engine and judges it.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::str::FromStr;

use anyhow::{Context as _, Result, anyhow};

use super::Verifier;
use super::case::{self, Case, Outcome, Run};
use crate::api::{Grants, Specialization, Stage, State, state_flag};
use crate::arena::{Context, Subject};
use crate::ir::{Addresses, ArrayCosts, BufferChecks, Capabilities, Form, OpSet, VectorIndexing};
use crate::passes::{self, Observer, Shader};
use crate::{Compiled, Error, ErrorCode, Request, Source, Target, front, host};

/// Only the pages that are touched cost anything.
const INTERPRETER_ARENA_BYTES: usize = 256 << 20;

/// What runs a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// The IR interpreter, straight after the front end.
    FrontEnd,
    /// The IR interpreter, after the passes.
    Optimized,
    /// The whole compiler, and the chip's simulator on the encoded bytes.
    Chip(Target),
}

impl Engine {
    /// The engines of this build.
    pub fn all() -> Vec<Engine> {
        let chips = Target::ALL.into_iter().filter(|&target| subgroup_size(target, 0).is_some()).map(Engine::Chip);
        [Engine::FrontEnd, Engine::Optimized].into_iter().chain(chips).collect()
    }
}

/// The lanes of a subgroup when `wanted` are asked for, if the build has the target.
fn subgroup_size(target: Target, wanted: u32) -> Option<u32> {
    let request = Request { target, state: State { wave_size: wanted, ..State::default() }, ..Request::default() };
    crate::back::capabilities(&Context::new(&mut [], 1, None), &request).ok().map(|it| it.wave_size)
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Engine::FrontEnd => f.pad("ir-front"),
            Engine::Optimized => f.pad("ir"),
            Engine::Chip(target) => target.fmt(f),
        }
    }
}

impl FromStr for Engine {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "ir-front" => Ok(Engine::FrontEnd),
            "ir" => Ok(Engine::Optimized),
            _ => name.parse().map(Engine::Chip).map_err(|chips| format!("{chips}, ir-front and ir")),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// A case's subgroup size and a run's `patch_vertices` override those here.
    pub state: State,
    /// A register ceiling is raised to the least that the shader needs.
    pub grants: Grants,
    /// Of the target that the interpreter stands for.
    pub capabilities: Capabilities,
}

impl Default for Options {
    /// Grants scratch memory, and lets the interpreter meet all three homes of an array.
    fn default() -> Self {
        let arrays = ArrayCosts {
            selects_over_constants: [4, 4],
            constant_words: 1 << 16,
            selects_over_registers: 3,
            selects_over_scratch: 6,
            register_words: 48,
            divergent_register_index: false,
            scratch: true,
        };
        Self {
            state: State::default(),
            grants: Grants { scratch_bytes: u32::MAX, ..Grants::default() },
            capabilities: Capabilities {
                missing: OpSet::EMPTY,
                wave_size: 64,
                vector_indexing: VectorIndexing::ALL_IN_VARIABLES,
                arrays,
                flatten_limit: 8,
                unroll_limit: 8192,
                buffer_checks: BufferChecks::EachWord,
                addresses: Addresses::Present,
                widths: &super::ir::WIDTHS,
                extras: crate::ir::Extras::all(),
                float_modes: crate::ir::FloatModes::all(),
                ..Capabilities::default()
            },
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed(String),
    /// The compiler refused the shader by name, or the chip lacks the case's subgroup size.
    Unsupported(String),
}

/// Whether the shader is valid, but needs more than the compiler or the chip has, or a feature that is not allowed.
pub fn is_unsupported(error: &Error) -> bool {
    let is_forbidden = error.code == ErrorCode::NotGranted && error.subject == Subject::None;
    is_forbidden || matches!(error.code, ErrorCode::Unsupported | ErrorCode::Limit)
}

/// Compiles the case, with the IR validated after each pass, and compares each run with what it expects.
pub fn check(case: &Case, engine: Engine, options: &Options) -> Verdict {
    if let Some(key) = case.misplaced_run() {
        return Verdict::Failed(format!("it has no `runs`, and `{}` is no key of a case", key.escape_debug()));
    }
    if let (Engine::Chip(target), Some(wanted)) = (engine, case.subgroup_size())
        && let Some(own) = subgroup_size(target, wanted).filter(|&own| own != wanted)
    {
        return Verdict::Unsupported(format!("the case needs subgroups of {wanted}, and the chip's have {own} lanes"));
    }
    let compare = || {
        let outcomes = execute(case, engine, options)?;
        let mut runs = case.runs.iter().zip(&outcomes).enumerate();
        runs.try_for_each(|(index, (run, outcome))| run.expect.check(outcome).with_context(|| format!("run {index}")))
    };
    match catch_unwind(AssertUnwindSafe(compare)).unwrap_or_else(|_| Err(anyhow!("panicked"))) {
        Ok(()) => Verdict::Passed,
        Err(error) if error.downcast_ref().is_some_and(is_unsupported) => Verdict::Unsupported(format!("{error:#}")),
        Err(error) => Verdict::Failed(format!("{error:#}")),
    }
}

/// The outcome of each run. If the compiler refuses the shader, the error is its [`Error`].
pub fn execute(case: &Case, engine: Engine, options: &Options) -> Result<Vec<Outcome>> {
    let bytes = case.source_bytes()?;
    let specializations: Vec<_> = case.specialization.iter().map(|(&id, &bits)| Specialization { id, bits }).collect();
    let source =
        Source { bytes: &bytes, stage: case.stage.into(), specializations: &specializations, entry_point: b"" };
    let state = State { wave_size: case.subgroup_size().unwrap_or(options.state.wave_size), ..options.state };
    let request =
        Request { source, state, feedback: case.feedback.as_deref(), grants: options.grants, ..Request::default() };
    let sees_subgroup = case.needs.iter().any(|tag| tag == "subgroup");
    let runs = case.runs.iter().map(|run| Run { alone: run.alone || sees_subgroup, ..run.clone() });
    execute_request(request, engine, options.capabilities, runs.collect())
}

/// [`execute`] for any request. `capabilities` are for the interpreter.
pub fn execute_request(
    request: Request,
    engine: Engine,
    capabilities: Capabilities,
    mut runs: Vec<Run>,
) -> Result<Vec<Outcome>> {
    let request = request_for(request, &mut runs);
    if runs.is_empty() {
        return execute_runs(request, engine, capabilities, &[]);
    }
    let mut outcomes = Vec::new();
    for alike in runs.chunk_by(|one, next| one.patch_vertices == next.patch_vertices) {
        outcomes.extend(execute_runs(with_patch_of(request, &alike[0]), engine, capabilities, alike)?);
    }
    Ok(outcomes)
}

/// Adds the state that `runs` imply.
pub fn request_for<'r>(mut request: Request<'r>, runs: &mut [Run]) -> Request<'r> {
    // A run's textures have no swizzle.
    request.state.flags |= state_flag::UNSWIZZLED_GATHERS;
    if front::Language::of(request.source.bytes) == front::Language::Tgsi {
        let text = String::from_utf8_lossy(request.source.bytes);
        runs.iter_mut().for_each(|run| run.name_tgsi_builtins(&text));
        // A run that gives no height has the position as the shader sees it, so the shader must not flip it.
        let has_height = runs.iter().any(|run| run.builtins.contains_key("FramebufferHeight"));
        if text.contains("FS_COORD_ORIGIN LOWER_LEFT") && !has_height {
            request.state.flags |= state_flag::BOTTOM_UP_FRAMEBUFFER;
        }
    }
    request
}

pub fn with_patch_of<'r>(request: Request<'r>, run: &Run) -> Request<'r> {
    let patch_vertices = run.patch_vertices.unwrap_or(request.state.patch_vertices);
    Request { state: State { patch_vertices, ..request.state }, ..request }
}

fn execute_runs(request: Request, engine: Engine, capabilities: Capabilities, runs: &[Run]) -> Result<Vec<Outcome>> {
    let Engine::Chip(target) = engine else { return interpret(&request, engine, capabilities, runs) };
    let binary = compile_validated(Request { target, ..request })?;
    each_run(runs, |run| super::run(&binary, run))
}

/// Compiles with the IR validated after each pass, and the register ceiling raised to the least that will do.
pub fn compile_validated(mut request: Request) -> Result<host::Binary> {
    loop {
        let mut verifier = Verifier::default();
        let compiled = host::compile_observed(&request, None, &mut verifier);
        verifier.verdict(if compiled.is_ok() { Form::Strict } else { Form::Loose })?;
        match compiled {
            Err(error) if raise_registers(&error, &mut request.grants) => {}
            _ => return Ok(compiled?),
        }
    }
}

/// Raises the register ceiling to what `error` asks for, and says whether it did.
pub fn raise_registers(error: &Error, grants: &mut Grants) -> bool {
    let asks_for_registers = error.code == ErrorCode::NotGranted && error.cause.contains("register");
    let raises = asks_for_registers && (1..error.number).contains(&grants.registers);
    if raises {
        grants.registers = error.number;
    }
    raises
}

fn each_run(runs: &[Run], simulate: impl Fn(&Run) -> Result<Outcome>) -> Result<Vec<Outcome>> {
    runs.iter().enumerate().map(|(index, run)| simulate(run).with_context(|| format!("run {index}"))).collect()
}

fn interpret(request: &Request, engine: Engine, mut capabilities: Capabilities, runs: &[Run]) -> Result<Vec<Outcome>> {
    if request.state.wave_size != 0 {
        capabilities.wave_size = request.state.wave_size;
    }
    let (optimize, mut verifier) = (engine == Engine::Optimized, Verifier::default());
    let outcomes = with_ir(request, optimize, capabilities, &mut verifier, |shader, verifier| {
        std::mem::take(verifier).verdict(if optimize { Form::Strict } else { Form::Loose })?;
        let interpret = if optimize { super::ir::run_optimized } else { super::ir::run };
        each_run(runs, |run| interpret(&shader.interface, &shader.program, capabilities.wave_size.max(1), run))
    });
    // Bad IR is the likely cause of a later pass's failure.
    verifier.verdict(Form::Loose).and(outcomes)
}

/// Lends `user` the IR of a request, from the front end or after the passes. The request needs no target.
pub fn with_ir<T, O: Observer>(
    request: &Request,
    optimize: bool,
    capabilities: Capabilities,
    observer: &mut O,
    user: impl FnOnce(&Shader, &mut O) -> Result<T>,
) -> Result<T> {
    let mut arena = Box::new_uninit_slice(INTERPRETER_ARENA_BYTES);
    let cx = Context::new(&mut arena, request.grants.work_budget(), None);
    let mut shader = Shader::new(&cx, capabilities.within(&request.grants));
    let mut build = || {
        request.validate(&cx)?;
        crate::pipeline::translate(&mut shader, &request.source, &request.state, request, observer)?;
        if optimize { passes::optimize(&mut shader, &mut Compiled::default(), observer) } else { Ok(()) }
    };
    if build().is_err() {
        cx.internal("a step failed without saying why");
    }
    cx.error().map_or(Ok(()), Err)?;
    user(&shader, observer)
}

impl From<case::Stage> for Stage {
    fn from(stage: case::Stage) -> Self {
        match stage {
            case::Stage::Vert => Stage::Vertex,
            case::Stage::Tesc => Stage::TessControl,
            case::Stage::Tese => Stage::TessEvaluation,
            case::Stage::Geom => Stage::Geometry,
            case::Stage::Frag => Stage::Fragment,
            case::Stage::Comp => Stage::Compute,
        }
    }
}
