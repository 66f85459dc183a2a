//! A compilation with the IR verifier and the allocation checker on, and the promises that hold for any request.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, Result, ensure};
use kshade::host::Binary;
use kshade::internals::arena::Position;
use kshade::internals::back::machine::Function;
use kshade::internals::back::regalloc::File;
use kshade::internals::ir::Form;
use kshade::internals::ir::{Interface, Program};
use kshade::internals::sim::Verifier;
use kshade::internals::sim::check::raise_registers;
use kshade::internals::{back, passes, sim};
use kshade::{Compiled, Error, ErrorCode, Request};

use crate::settings;

const ARENA_BYTES: usize = 64 << 20;
const OUTPUT_BYTES: usize = 8 << 20;

type Arena = Box<[MaybeUninit<u8>]>;

thread_local! {
    /// They are kept, since large allocations are slow under a sanitizer.
    static BUFFERS: RefCell<(Arena, Vec<u8>)> =
        RefCell::new((Box::new_uninit_slice(ARENA_BYTES), vec![0; OUTPUT_BYTES]));
    /// How often each cause of refusal came up, which shows how deep a target's inputs get.
    pub static ENDINGS: RefCell<BTreeMap<&'static str, u64>> = RefCell::default();
}

pub fn with_arena<T>(call: impl FnOnce(&mut [MaybeUninit<u8>]) -> T) -> T {
    BUFFERS.with_borrow_mut(|(arena, _)| call(arena))
}

/// Sees the name of a pass and the program after it.
pub type Look<'l> = &'l mut dyn FnMut(&str, &Interface, &Program);

struct Watcher<'l> {
    verifier: Verifier,
    look: Look<'l>,
}

impl passes::Observer for Watcher<'_> {
    fn after_pass(&mut self, name: &'static str, interface: &Interface, program: &Program) {
        self.verifier.after_pass(name, interface, program);
        if self.verifier.is_content() {
            (self.look)(name, interface, program);
        }
    }
}

impl back::Observer for Watcher<'_> {
    fn after_allocation(&mut self, function: &Function, files: &[File]) {
        self.verifier.after_allocation(function, files);
    }
}

/// The outer error is a fault of the compiler, and the inner one a refusal. The register ceiling is raised as asked.
pub fn compile(request: &mut Request, look: Look) -> Result<Result<Binary, Error>> {
    BUFFERS.with_borrow_mut(|(arena, output)| {
        loop {
            let (mut result, mut watcher) = (Box::default(), Watcher { verifier: Verifier::default(), look });
            let compiled = kshade::internals::compile_observed(request, arena, output, &mut result, &mut watcher);
            watcher.verifier.verdict(if compiled.is_ok() { Form::Strict } else { Form::Loose })?;
            let ending = compiled.map_or_else(|error| error.cause, |()| "compiled");
            ENDINGS.with_borrow_mut(|endings| *endings.entry(ending).or_default() += 1);
            let Err(error) = compiled else {
                return Ok(Ok(Binary { output: output[..result.summary.output_bytes as usize].into(), result }));
            };
            check_refusal(&error, request)?;
            if !raise_registers(&error, &mut request.grants) {
                return Ok(Err(error));
            }
        }
    })
}

pub fn check_refusal(error: &Error, request: &Request) -> Result<()> {
    ensure!(!matches!(error.code, ErrorCode::Internal | ErrorCode::Ok), "{error}");
    let Position { word, line, .. } = error.position;
    let bytes = request.source.bytes.len();
    ensure!(word as usize <= bytes / 4 && line as usize <= bytes + 1, "the place is outside the source: {error}");
    Ok(())
}

/// The reported arena and work must serve, and give the same bytes whatever the buffers held.
pub fn check_repeatable(request: &Request, binary: &Binary) -> Result<()> {
    let statistics = binary.result.statistics;
    let mut arena = vec![MaybeUninit::new(0xa5); statistics.arena_bytes as usize];
    let (mut output, mut result) = (vec![0x5a; binary.output.len()], Box::<Compiled>::default());
    let mut request = *request;
    request.grants.budget = statistics.work;
    kshade::compile(&request, &mut arena, &mut output, &mut result).context("with just the reported resources")?;
    ensure!(output == binary.output, "the output depends on what the buffers held");
    ensure!(result == binary.result, "the result depends on what the buffers held");
    Ok(())
}

fn disassemble(binary: &Binary) -> Result<String> {
    let summary = &binary.result.summary;
    sim::disassemble(binary.code(), summary.target, summary.stage, summary.wave_size)
}

/// Any bytes give code or an error.
pub fn any_source(input: &[u8]) -> Result<()> {
    let mut request = settings::split(input);
    let reflection = crate::reflection::reflect(&request)?;
    let Ok(binary) = compile(&mut request, &mut |_, _, _| {})? else { return Ok(()) };
    crate::reflection::check_covers(&request, reflection, &binary.result)?;
    check_repeatable(&request, &binary)
}

pub fn describe(request: &Request) -> String {
    let Request { target, state, grants, feedback, .. } = request;
    let mut text = format!("{target}\n{state:?}\n{grants:?}\n{feedback:?}\n");
    if !crate::is_spirv(request.source.bytes) {
        text += &String::from_utf8_lossy(request.source.bytes);
    }
    let mut print = |name: &str, interface: &Interface, program: &Program| {
        text += &format!("\n== after {name}\n{}", kshade::internals::ir::text::print(interface, program));
    };
    let code = catch_unwind(AssertUnwindSafe(|| disassemble(&compile(&mut { *request }, &mut print)??)));
    let code = code.unwrap_or_else(|_| Ok("a panic".into()));
    format!("{text}\n== code\n{}", code.unwrap_or_else(|error| format!("{error:#}")))
}
