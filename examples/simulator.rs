//! Plays the GPU for a C program, such as `examples/c/histogram.c`. Usage: `simulator TARGET|idle COMMAND...`
//!
//! The command finds its chip's `kshade_target` in `SIMULATED_TARGET`, and its standard input is a socket. For each
//! submission it sends six 64-bit numbers: the address and the length of its memory, and those of the commands and of
//! the workspace in that. The memory's bytes follow, and come back as the GPU left them. An idle GPU changes none.

use std::io::{Read, Write};
use std::os::{fd::OwnedFd, unix::net::UnixStream};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use kshade::Target;
use kshade::internals::sim;
use kshade::internals::sim::machine::{Machine, Submission};
use kshade::internals::sim::memory::{Memory, Permission};

const POISON: u32 = 0x7fed_bad5;

fn execute(target: Target, header: [u64; 6], bytes: Vec<u8>) -> Result<Vec<u8>> {
    let [address, _, commands, command_bytes, workspace, workspace_bytes] = header;
    let (mut memory, words) = (Memory::new(0), bytes.len() / 4);
    memory.map_at(address, "the program's buffer", bytes, Permission::ReadWrite);
    memory.lend_at(workspace, workspace_bytes);
    let commands = memory.read_words(commands, command_bytes as usize / 4)?;
    let mut machine = Machine::new(memory, POISON);
    sim::execute(target, Submission { commands: &commands, splices: &[] }, &mut machine)?;
    Ok(machine.memory.read_words(address, words)?.into_iter().flat_map(u32::to_le_bytes).collect())
}

fn main() -> Result<ExitCode> {
    let mut arguments = std::env::args().skip(1);
    let (chip, program) = arguments.next().zip(arguments.next()).context("usage: simulator TARGET|idle COMMAND...")?;
    let target: Option<Target> = (chip != "idle").then(|| chip.parse().ok().context("no such target")).transpose()?;
    let (mut socket, theirs) = UnixStream::pair()?;
    let number = target.map_or(0, |target| target as u32).to_string();
    let child =
        Command::new(&program).args(arguments).env("SIMULATED_TARGET", number).stdin(OwnedFd::from(theirs)).spawn();
    let mut child = child.with_context(|| format!("cannot start {program}"))?;
    let mut header = [[0; 8]; 6];
    while socket.read_exact(header.as_flattened_mut()).is_ok() {
        let header = header.map(u64::from_le_bytes);
        let mut bytes = vec![0; header[1] as usize];
        socket.read_exact(&mut bytes)?;
        if let Some(target) = target {
            bytes = execute(target, header, bytes)?;
        }
        socket.write_all(&bytes)?;
    }
    Ok(child.wait()?.code().map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)))
}
