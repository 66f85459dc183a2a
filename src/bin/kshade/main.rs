//! The `kshade` command. `docs/cli.md` is its manual.
// These macros panic once the reader has left.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod advice;
mod check;
mod compare;
mod compile;
mod disasm;
mod emit;
mod files;
mod header;
mod keys;
mod link;
mod listing;
mod parallel;
mod pipeline;
mod progress;
mod reflect;
mod request;
mod run;
mod stand_ins;
mod stats;
mod template;
mod trace;
mod words;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;
use kshade::ErrorCode;

/// Compiles SPIR-V and TGSI shaders for AMD GFX10, Adreno and NVIDIA Tesla.
///
/// Exit status: 0 success, 1 a shader was refused or a case failed, 2 a wrong call.
#[derive(Parser)]
#[command(name = "kshade", version)]
enum Command {
    Compile(compile::Compile),
    Pipeline(pipeline::Pipeline),
    Reflect(reflect::Reflect),
    Stats(stats::Stats),
    Check(check::Check),
    Run(run::Run),
    Disasm(disasm::Disasm),
}

const SHADER_FAULT: u8 = 1;
const WRONG_CALL: u8 = 2;

/// An error that is the shader's fault. Any other is the call's.
#[derive(Debug)]
struct ShaderFault(String);

impl std::fmt::Display for ShaderFault {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ShaderFault {}

fn is_wrong_request(error: &anyhow::Error) -> bool {
    error.downcast_ref::<kshade::Error>().is_some_and(|error| error.code == ErrorCode::InvalidRequest)
}

/// If standard error is closed, nobody is left to tell.
fn complain(error: &anyhow::Error) {
    writeln!(std::io::stderr(), "kshade: {error:#}").ok();
}

fn status(all_passed: bool) -> ExitCode {
    if all_passed { ExitCode::SUCCESS } else { SHADER_FAULT.into() }
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Compile(command) => command.run().map(|()| ExitCode::SUCCESS),
        Command::Pipeline(command) => command.run().map(|()| ExitCode::SUCCESS),
        Command::Reflect(command) => command.run().map(|()| ExitCode::SUCCESS),
        Command::Stats(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Run(command) => command.run().map(|()| ExitCode::SUCCESS),
        Command::Disasm(command) => command.run().map(|()| ExitCode::SUCCESS),
    };
    result.unwrap_or_else(|error| {
        // A reader such as `head` may leave early, and wants no complaint.
        if error.downcast_ref::<std::io::Error>().is_none_or(|error| error.kind() != ErrorKind::BrokenPipe) {
            complain(&error);
        }
        ExitCode::from(if error.is::<ShaderFault>() { SHADER_FAULT } else { WRONG_CALL })
    })
}
