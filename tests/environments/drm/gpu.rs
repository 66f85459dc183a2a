//! Stands for the GPU under `examples/drm`. Usage: `drm_gpu TARGET|idle COMMAND...`
//!
//! The command's standard input is a socket. For each submission, `submit.c` sends the buffer's address and length,
//! those of the commands in it, and its bytes, and gets the bytes back. An idle GPU leaves them as they are.

use std::io::{Read, Write};
use std::os::{fd::OwnedFd, unix::net::UnixStream};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use kshade::Target;
use kshade::internals::sim;
use kshade::internals::sim::machine::{Machine, Submission};
use kshade::internals::sim::memory::{Memory, Permission};

const POISON: u32 = 0x7fed_bad5;

fn execute(target: Target, [address, length, commands, command_bytes]: [u64; 4], bytes: Vec<u8>) -> Result<Vec<u8>> {
    let (mut memory, words) = (Memory::new(0), bytes.len() / 4);
    memory.map_at(address, "the program's buffer", bytes, Permission::ReadWrite);
    // No ioctl says which part is the workspace.
    memory.lend_at(address, length);
    let commands = memory.read_words(commands, command_bytes as usize / 4)?;
    let mut machine = Machine::new(memory, POISON);
    sim::execute(target, Submission { commands: &commands, splices: &[] }, &mut machine)?;
    Ok(machine.memory.read_words(address, words)?.into_iter().flat_map(u32::to_le_bytes).collect())
}

fn main() -> Result<ExitCode> {
    let mut arguments = std::env::args().skip(1);
    let (chip, program) = arguments.next().zip(arguments.next()).context("usage: drm_gpu TARGET|idle COMMAND...")?;
    let target: Option<Target> = (chip != "idle").then(|| chip.parse().ok().context("no such target")).transpose()?;
    let (mut socket, theirs) = UnixStream::pair()?;
    let mut child = Command::new(program).args(arguments).stdin(OwnedFd::from(theirs)).spawn()?;
    let mut header = [[0; 8]; 4];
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
