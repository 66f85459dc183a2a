//! A random program must give what its tree does: in the interpreter after the front end, and in the chip's simulator.

use anyhow::{Context, Result, bail};
use kshade::api::subgroup_operation;
use kshade::host::Binary;
use kshade::internals::ir::{Interface, Program as Ir};
use kshade::internals::sim;
use kshade::internals::sim::case::{Outcome, Run};
use kshade::{ErrorCode, Request};

use crate::choices::Choices;
use crate::program::Program;
use crate::{checked, settings};

fn choose<'a>(input: &[u8]) -> (Request<'a>, Program) {
    let choices = &mut Choices(input);
    let mut request = settings::plain_request(choices);
    // More rounds than a program takes, so the counter must change nothing.
    request.grants.loop_rounds = choices.pick(&[0, 0, 0, 0, 0, 1 << 20]);
    (request, Program::generate(choices, request.target))
}

/// An output that is never written may be left out, since the next stage then reads zeros.
fn judge(run: &Run, mut outcome: Outcome) -> Result<()> {
    let vertices = run.expect.emitted.iter().flatten().zip(&mut outcome.emitted);
    let emitted = vertices.map(|(expected, emitted)| (&expected.outputs, &mut emitted.vertex.outputs));
    for (all_expected, outputs) in emitted.chain([(&run.expect.outputs, &mut outcome.outputs)]) {
        for (&location, expected) in all_expected {
            let words = outputs.entry(location).or_default();
            words.resize(expected.words.len(), None);
            words.iter_mut().for_each(|word| _ = word.get_or_insert(0));
        }
    }
    run.expect.check(&outcome)
}

/// A chip may refuse the launch by name, as one does that has no counters for transform feedback.
pub fn simulate(binary: &Binary, run: &Run) -> Result<()> {
    match sim::run(binary, run) {
        Err(error) if error.downcast_ref().is_some_and(sim::check::is_unsupported) => Ok(()),
        Err(error) if matches!(error.downcast_ref(), Some(sim::Runaway::OverLimit)) && may_linger(binary, run) => {
            Ok(())
        }
        outcome => judge(run, outcome?),
    }
}

/// On a chip without votes a killed lane helps its neighbours through 65,536 more rounds, which can outlast the simulator.
fn may_linger(binary: &Binary, run: &Run) -> bool {
    let features = kshade::features(binary.result.summary.target);
    run.expect.discarded && features.is_ok_and(|it| it.subgroup_supported_operations & subgroup_operation::VOTE == 0)
}

pub fn check(input: &[u8]) -> Result<()> {
    let (mut request, program) = choose(input);
    let Some(run) = program.run() else { return Ok(()) };
    let source = program.source();
    request.source.bytes = &source;
    program.apply(&mut request);
    let mut interpreted = None;
    let mut interpret = |_: &str, interface: &Interface, ir: &Ir| {
        interpreted.get_or_insert_with(|| judge(&run, sim::ir::run(interface, ir, 32, &run)?));
    };
    let compiled = checked::compile(&mut request, &mut interpret)?;
    interpreted.transpose().context("in the interpreter")?;
    match compiled {
        Ok(binary) => simulate(&binary, &run).context(request.target),
        Err(error) if error.code == ErrorCode::InvalidSource => bail!("a valid program is refused: {error}"),
        Err(_) => Ok(()),
    }
}

pub fn describe(input: &[u8]) -> String {
    let (mut request, program) = choose(input);
    let (source, run) = (program.source(), program.run().unwrap_or_default());
    request.source.bytes = &source;
    program.apply(&mut request);
    let listing = if program.is_tgsi { String::new() } else { program.listing() };
    format!("{:x?} {:x?} {:x?}\n{listing}{}", run.buffers, run.inputs, run.push, checked::describe(&request))
}
