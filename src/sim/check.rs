//! Runs a case on an engine and judges it.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::str::FromStr;

use anyhow::{Context as _, Result, anyhow};

use super::case::{self, Case, Outcome, Run};
use super::ir::{Form, Validator};
use crate::api::{DEFAULT_BUDGET, Grants, Specialization, Stage, State, state_flag};
use crate::arena::{Context, Subject};
use crate::ir::{ArrayCosts, Capabilities, Modes, OpSet, VectorIndexing};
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
        let is_built = |&target: &Target| {
            let request = Request { target, ..Request::default() };
            crate::target::capabilities(&Context::new(&mut [], 1, None), &request).is_ok()
        };
        let chips = Target::ALL.into_iter().filter(is_built).map(Engine::Chip);
        [Engine::FrontEnd].into_iter().chain(chips).collect()
    }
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
    /// A run's `patch_vertices` overrides the one here.
    pub state: State,
    /// A register ceiling is raised to the least that the shader needs.
    pub grants: Grants,
    /// Of the target that the interpreter stands for.
    pub capabilities: Capabilities,
}

impl Default for Options {
    /// Grants scratch memory, and lets the interpreter meet all three homes of an array.
    fn default() -> Self {
        let vector_indexing = VectorIndexing {
            modes: Modes::VARIABLE,
            constant_loads: true,
            dynamic_loads: true,
            constant_stores: true,
            dynamic_stores: true,
        };
        let arrays = ArrayCosts {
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
                vector_indexing,
                arrays,
                flatten_limit: 8,
                ..Capabilities::default()
            },
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed(String),
    /// The compiler refused the shader by name.
    Unsupported(String),
}

/// Whether the shader is valid, but needs more than the compiler or the chip has.
pub fn is_unsupported(error: &Error) -> bool {
    matches!(error.code, ErrorCode::Unsupported | ErrorCode::Limit)
}

/// Compiles the case, with the IR validated after each pass, and compares each run with what it expects.
pub fn check(case: &Case, engine: Engine, options: &Options) -> Verdict {
    let compare = || {
        let outcomes = execute(case, engine, options)?;
        let mut runs = case.runs.iter().zip(&outcomes).enumerate();
        runs.try_for_each(|(index, (run, outcome))| run.expect.check(outcome).with_context(|| format!("run {index}")))
    };
    match catch_unwind(AssertUnwindSafe(compare)).unwrap_or_else(|_| Err(anyhow!("panicked"))) {
        Ok(()) => Verdict::Passed,
        Err(error) if error.downcast_ref().is_some_and(is_unsupported) => Verdict::Unsupported(error.to_string()),
        Err(error) => Verdict::Failed(format!("{error:#}")),
    }
}

/// The outcome of each run. If the compiler refuses the shader, the error is its [`Error`].
pub fn execute(case: &Case, engine: Engine, options: &Options) -> Result<Vec<Outcome>> {
    let bytes = case.source_bytes()?;
    let specializations: Vec<_> = case.specialization.iter().map(|(&id, &bits)| Specialization { id, bits }).collect();
    let source =
        Source { bytes: &bytes, stage: case.stage.into(), specializations: &specializations, entry_point: b"" };
    let mut request = Request { source, state: options.state, grants: options.grants, ..Request::default() };
    let mut runs = case.runs.clone();
    if let Some(text) = &case.tgsi {
        runs.iter_mut().for_each(|run| run.name_tgsi_builtins(text));
        // A run that gives no height has the position as the shader sees it, so the shader must not flip it.
        let has_height = runs.iter().any(|run| run.builtins.contains_key("FramebufferHeight"));
        if text.contains("FS_COORD_ORIGIN LOWER_LEFT") && !has_height {
            request.state.flags |= state_flag::BOTTOM_UP_FRAMEBUFFER;
        }
    }
    if runs.is_empty() {
        return execute_runs(request, engine, options, &[]);
    }
    let mut outcomes = Vec::new();
    for alike in runs.chunk_by(|one, next| one.patch_vertices == next.patch_vertices) {
        request.state.patch_vertices = alike[0].patch_vertices.unwrap_or(options.state.patch_vertices);
        outcomes.extend(execute_runs(request, engine, options, alike)?);
    }
    Ok(outcomes)
}

fn execute_runs(request: Request, engine: Engine, options: &Options, runs: &[Run]) -> Result<Vec<Outcome>> {
    let Engine::Chip(target) = engine else { return interpret(&request, engine, options.capabilities, runs) };
    let binary = compile_validated(Request { target, ..request })?;
    each_run(runs, |run| super::run(&binary, run))
}

/// Compiles with the IR validated after each pass, and the register ceiling raised to the least that will do.
pub fn compile_validated(mut request: Request) -> Result<host::Binary> {
    loop {
        let mut validator = Validator::default();
        let compiled = host::compile_observed(&request, None, &mut validator);
        validator.verdict(if compiled.is_ok() { Form::Strict } else { Form::Loose })?;
        match compiled {
            Err(error) if wants_more_registers(&error, &request.grants) => request.grants.registers = error.number,
            _ => return Ok(compiled?),
        }
    }
}

fn wants_more_registers(error: &Error, grants: &Grants) -> bool {
    let is_about_registers = error.subject == Subject::Needed && error.cause.contains("register");
    error.code == ErrorCode::NotGranted && is_about_registers && (1..error.number).contains(&grants.registers)
}

fn each_run(runs: &[Run], simulate: impl Fn(&Run) -> Result<Outcome>) -> Result<Vec<Outcome>> {
    runs.iter().enumerate().map(|(index, run)| simulate(run).with_context(|| format!("run {index}"))).collect()
}

fn interpret(request: &Request, engine: Engine, mut capabilities: Capabilities, runs: &[Run]) -> Result<Vec<Outcome>> {
    if request.state.wave_size != 0 {
        capabilities.wave_size = request.state.wave_size;
    }
    with_ir(request, engine == Engine::Optimized, capabilities, |shader| {
        each_run(runs, |run| super::ir::run(&shader.interface, &shader.program, capabilities.wave_size.max(1), run))
    })
}

/// Lends `user` the validated IR of a request, from the front end or after the passes.
pub fn with_ir<T>(
    request: &Request,
    optimize: bool,
    capabilities: Capabilities,
    user: impl FnOnce(&Shader) -> Result<T>,
) -> Result<T> {
    let mut arena = Box::new_uninit_slice(INTERPRETER_ARENA_BYTES);
    let cx = Context::new(&mut arena, DEFAULT_BUDGET.max(request.grants.budget), None);
    let (mut shader, mut validator) = (Shader::new(&cx, capabilities), Validator::default());
    let Request { source, state, .. } = request;
    let built = front::translate(&cx, &capabilities, source, state, &mut shader.interface, &mut shader.program)
        .map(|()| validator.after_pass("front end", &shader.interface, &shader.program))
        .and_then(|()| {
            if optimize { passes::optimize(&mut shader, &mut Compiled::default(), &mut validator) } else { Ok(()) }
        });
    validator.verdict(if optimize && built.is_ok() { Form::Strict } else { Form::Loose })?;
    cx.error().map_or(Ok(()), Err)?;
    built.map_err(|_| anyhow!("a step failed without saying why"))?;
    user(&shader)
}

impl From<case::Stage> for Stage {
    fn from(stage: case::Stage) -> Self {
        match stage {
            case::Stage::Vert => Stage::Vertex,
            case::Stage::Tesc => Stage::TessControl,
            case::Stage::Tese => Stage::TessEvaluation,
            case::Stage::Frag => Stage::Fragment,
            case::Stage::Comp => Stage::Compute,
        }
    }
}
