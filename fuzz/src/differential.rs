//! A random program must give what its tree does: in the interpreter after the front end, and in the chip's simulator.

use anyhow::{Context, Result, bail};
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
pub fn judge(run: &Run, mut outcome: Outcome) -> Result<()> {
    for (&location, expected) in &run.expect.outputs {
        let words = outcome.outputs.entry(location).or_default();
        words.resize(expected.words.len(), None);
        words.iter_mut().for_each(|word| _ = word.get_or_insert(0));
    }
    run.expect.check(&outcome)
}

pub fn check(input: &[u8]) -> Result<()> {
    let (mut request, program) = choose(input);
    let Some(run) = program.run() else { return Ok(()) };
    let source = program.source();
    request.source.bytes = &source;
    request.state.patch_vertices = run.patch_vertices.unwrap_or(0);
    let mut interpreted = None;
    let mut interpret = |_: &str, interface: &Interface, ir: &Ir| {
        interpreted.get_or_insert_with(|| judge(&run, sim::ir::run(interface, ir, 32, &run)?));
    };
    let compiled = checked::compile(&mut request, &mut interpret)?;
    interpreted.transpose().context("in the interpreter")?;
    match compiled {
        Ok(binary) => sim::run(&binary, &run).and_then(|outcome| judge(&run, outcome)).context(request.target),
        Err(error) if error.code == ErrorCode::InvalidSource => bail!("a valid program is refused: {error}"),
        Err(_) => Ok(()),
    }
}

pub fn describe(input: &[u8]) -> String {
    let (mut request, program) = choose(input);
    let (source, run) = (program.source(), program.run().unwrap_or_default());
    request.source.bytes = &source;
    request.state.patch_vertices = run.patch_vertices.unwrap_or(0);
    let listing = if program.is_tgsi { String::new() } else { program.listing() };
    format!("{:x?} {:x?} {:x?}\n{listing}{}", run.buffers, run.inputs, run.push, checked::describe(&request))
}
