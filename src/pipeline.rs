//! The whole compile, top to bottom: check the request, translate, lower the stage, optimise, and generate code.

#[cfg(any(feature = "tessellation", feature = "geometry"))]
mod stages;

use crate::api::{Compiled, PipelineState, Request, Source, Stage, State};
use crate::arena::{self, Boxed, Context, Error};
use crate::back::{self, Observer};
use crate::passes::{self, Shader};
use crate::{front, grants};
use core::mem::MaybeUninit;

/// Compiles one shader into `output` and `result`, using no memory but `arena` and a little stack.
///
/// After an error `output` holds no code, and `result` only the work and the arena used.
pub fn compile(
    request: &Request,
    arena: &mut [MaybeUninit<u8>],
    output: &mut [u8],
    result: &mut Compiled,
) -> Result<(), Error> {
    compile_observed(request, arena, output, result, &mut ())
}

/// [`compile`], showing `observer` the program after each step.
pub fn compile_observed(
    request: &Request,
    arena: &mut [MaybeUninit<u8>],
    output: &mut [u8],
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> Result<(), Error> {
    let cx = Context::new(arena, request.grants.work_budget(), request.poll);
    let (mut output, mut trial) = (output, None::<Boxed<grants::Trial>>);
    // After `NotGranted` the compile is repeated, with more granted and no output, to learn how much will suffice.
    loop {
        result.clear();
        let attempt = trial.as_ref().map_or(request, |trial| &trial.request);
        if pipeline(&cx, attempt, output, result, observer).and_then(|()| cx.check()).is_ok() {
            break;
        }
        let written = core::mem::take(&mut output).iter_mut().take(result.summary.output_bytes as usize);
        written.for_each(|byte| *byte = 0);
        result.clear();
        // The first error wins, so this shows only if the step recorded none.
        cx.internal("a step failed without saying why");
        if !grants::prepare_trial(&cx, request, &mut trial) {
            break;
        }
    }
    result.statistics.work = cx.work_spent();
    result.statistics.arena_bytes = cx.arena_peak() as u32;
    #[cfg(feature = "defmt")]
    match cx.error() {
        Some(error) => defmt::warn!("refused: {}", error),
        None => defmt::debug!("compiled: {}", result.statistics),
    }
    cx.outcome()
}

fn pipeline<'a>(
    cx: &'a Context<'a>,
    request: &Request,
    output: &mut [u8],
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> arena::Result {
    request.validate(cx)?;
    let resolved = request.pipeline.map(|pipeline| with_formats(cx, request, pipeline)).transpose()?;
    let request = resolved.as_deref().unwrap_or(request);
    let programs = &mut *Programs::new(cx, request)?;
    translate(&mut programs.current, &request.source, &request.state, request, observer)?;
    if programs.current.interface.captured.is_on() {
        front::feedback::report(cx, &programs.current.interface.captured, &mut result.feedback)?;
    }
    #[cfg(any(feature = "tessellation", feature = "geometry"))]
    stages::lower(programs, request, result, observer)?;
    #[cfg(not(any(feature = "tessellation", feature = "geometry")))]
    if request.previous.is_some() {
        return Err(cx.unsupported("a previous stage, in a build without tessellation"));
    }
    if matches!(programs.current.interface.stage, Stage::Vertex | Stage::TessControl | Stage::Geometry) {
        report_divisors(cx, request, result)?;
    }
    loop {
        let shader = &mut programs.current;
        back::lower(shader, request, observer)?;
        passes::optimize(shader, result, observer)?;
        let (summary, interface) = (&mut result.summary, &shader.interface);
        (summary.target, summary.stage) = (request.target, interface.stage);
        (summary.clip_distances, summary.cull_distances) = (interface.clip_distances, interface.cull_distances);
        back::output::check_push_constants(cx, summary.push_constant_bytes, request.grants.push_constant_ceiling())?;
        back::generate(shader, request, output, result, observer)?;
        if programs.current.capabilities.chain().is_none() || !programs.advance() {
            return Ok(());
        }
    }
}

/// What a request is compiled to: one program, or on some chips a chain of two.
struct Programs<'a> {
    current: Shader<'a>,
    later: Option<Boxed<'a, Shader<'a>>>,
}

impl<'a> Programs<'a> {
    /// Out of line, like much here, because the pipeline's frame lies under every other.
    #[inline(never)]
    fn new(cx: &'a Context<'a>, request: &Request) -> arena::Result<Boxed<'a, Self>> {
        let capabilities = back::capabilities(cx, request)?.within(&request.grants);
        Boxed::new(cx, || Self { current: Shader::new(cx, capabilities), later: None })
    }

    /// Goes on to the later program, if there is one.
    #[inline(never)]
    fn advance(&mut self) -> bool {
        let Some(mut later) = self.later.take() else { return false };
        core::mem::swap(&mut self.current.interface.first, &mut later.interface.first);
        core::mem::swap(&mut self.current, &mut *later);
        true
    }
}

/// A copy of the request whose state has what follows from the pipeline's formats.
#[inline(never)]
fn with_formats<'a, 'r>(
    cx: &'a Context<'a>,
    request: &Request<'r>,
    pipeline: &PipelineState,
) -> arena::Result<Boxed<'a, Request<'r>>> {
    let mut copy = Boxed::new(cx, || *request)?;
    pipeline.apply(&mut copy.state);
    Ok(copy)
}

#[inline(never)]
fn report_divisors(cx: &Context, request: &Request, result: &mut Compiled) -> arena::Result {
    let instanced = request.state.instanced_attributes;
    (0..u32::BITS - instanced.leading_zeros())
        .try_for_each(|slot| result.divisors.push(cx, "vertex attributes", request.divisor(slot)))
}

/// Runs the front end, and makes the shader end if the request demands that.
#[inline(always)]
pub(crate) fn translate(
    shader: &mut Shader,
    source: &Source,
    state: &State,
    request: &Request,
    observer: &mut impl passes::Observer,
) -> arena::Result {
    let Shader { cx, capabilities, interface, program, .. } = shader;
    // The table is not for a merged earlier stage.
    if let Some(table) = request.feedback.filter(|_| core::ptr::eq(source, &request.source)) {
        front::feedback::adopt(cx, table, interface)?;
    }
    front::translate(cx, capabilities, source, state, interface, program)?;
    observer.after_pass("front end", interface, program);
    if let Some(pipeline) = request.pipeline {
        #[cfg(feature = "launch")]
        passes::convert_ycbcr(shader, &pipeline.conversions, request.bindings, observer)?;
        #[cfg(not(feature = "launch"))]
        if pipeline.conversions.iter().any(|conversion| conversion.planes != 0) {
            return Err(shader.cx.unsupported("YCbCr conversions, in a build without the feature `launch`"));
        }
    }
    match request.grants.loop_rounds {
        0 => Ok(()),
        rounds => passes::ensure_termination(shader, rounds, observer),
    }
}
