//! The `kshade` command.

mod check;
mod parallel;

use std::process::ExitCode;

use clap::Parser;

/// Compiles SPIR-V and TGSI shaders for AMD GFX10, Adreno and NVIDIA Tesla.
#[derive(Parser)]
#[command(version)]
enum Command {
    Check(check::Check),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Check(command) => command.run(),
    };
    result.unwrap_or_else(|error| {
        eprintln!("kshade: {error:#}");
        ExitCode::from(2)
    })
}
