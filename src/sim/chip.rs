//! Picks a target's simulator or disassembler.
#![cfg_attr(not(all(feature = "gfx10", feature = "ir3", feature = "nv50")), allow(unused, reason = "per family"))]

use anyhow::{Result, bail};

use super::case::{Outcome, Run};
use super::listing::Row;
use super::machine::{Machine, Submission, Trace};
use crate::api::{RegisterWrite, Stage, Target, Varying};
use crate::host::Binary;

/// What registers and memory hold at first: a NaN as a float, far out of range as an index, mixed as a mask.
pub(super) const POISON: u32 = 0x7fed_bad5;

/// Launches a compiled shader once, in its chip's simulator.
pub fn run(binary: &Binary, run: &Run) -> Result<Outcome> {
    run_poisoned(binary, run, POISON)
}

/// [`run`], with registers and memory that start as `poison`.
pub fn run_poisoned(binary: &Binary, run: &Run, poison: u32) -> Result<Outcome> {
    use Target::*;
    let Binary { output, result } = binary;
    match result.summary.target {
        #[cfg(feature = "gfx10")]
        Gfx1010 | Gfx1030 => super::driver::Driver::new(binary).run(run, poison),
        #[cfg(feature = "ir3")]
        A330 | A420 | A530 if result.summary.stage != Stage::Compute => {
            super::ir3::run_without_stream(result, output, run, poison)
        }
        #[cfg(feature = "ir3")]
        A420 | A530 | A618 | A630 => super::driver::Driver::new(binary).run(run, poison),
        #[cfg(feature = "nv50")]
        Nv50 | Nva3 => super::driver::Driver::new(binary).run(run, poison),
        other => bail!("this build has no simulator for {other}"),
    }
}

/// Runs a command stream on a chip. This is the only door into a simulator that a driver has.
pub fn execute(target: Target, submission: Submission, machine: &mut Machine) -> Result<Trace> {
    match target {
        #[cfg(feature = "gfx10")]
        Target::Gfx1010 => super::gfx10::execute(super::gfx10::Chip::Gfx1010, submission.commands, machine),
        #[cfg(feature = "gfx10")]
        Target::Gfx1030 => super::gfx10::execute(super::gfx10::Chip::Gfx1030, submission.commands, machine),
        #[cfg(feature = "nv50")]
        Target::Nv50 | Target::Nva3 => super::nv50::execute(target, submission, machine),
        #[cfg(feature = "ir3")]
        Target::A330 | Target::A420 | Target::A530 | Target::A618 | Target::A630 => {
            super::ir3::execute(super::ir3::Chip::from_target(target)?, submission, machine)
        }
        other => bail!("this build has no simulator for {other}"),
    }
}

/// The registers that a stream sets for its launch, in order.
pub fn register_writes(target: Target, commands: &[u32]) -> Result<Vec<RegisterWrite>> {
    use Target::*;
    match target {
        #[cfg(feature = "gfx10")]
        Gfx1010 | Gfx1030 => super::gfx10::register_writes(commands),
        #[cfg(feature = "ir3")]
        A330 | A420 | A530 | A618 | A630 => {
            super::ir3::register_writes(super::ir3::Chip::from_target(target)?, commands)
        }
        #[cfg(feature = "nv50")]
        Nv50 | Nva3 => super::nv50::register_writes(commands),
        other => bail!("this build has no simulator for {other}"),
    }
}

/// The upper half of the addresses that the simulated driver hands out. No shader may assume it, so it is not zero
/// where the chip has one.
pub(super) fn address_high(target: Target) -> u32 {
    use Target::*;
    match target {
        None | A330 | A420 => 0,
        Nv50 | Nva3 => 0x7a,
        Gfx1010 | Gfx1030 | A530 | A618 | A630 => 0x7abc,
    }
}

/// What must be mapped after an upload, for the instruction prefetcher.
pub(super) fn bytes_after_upload(target: Target) -> usize {
    match target {
        #[cfg(feature = "nv50")]
        Target::Nv50 | Target::Nva3 => crate::nv50::PREFETCH_BYTES as usize,
        _ => 0,
    }
}

/// Whether a storage image must have the format that the shader declares.
pub(super) fn packs_texels_in_code(target: Target) -> bool {
    matches!(target, Target::Nv50 | Target::Nva3)
}

/// Where a result says that a component of an output is, as a key of [`Vertex::varyings`](super::machine::Vertex).
pub(super) fn word_of_output(target: Target, output: &Varying, component: usize) -> Option<u32> {
    /// The export target of parameter 0.
    const FIRST_PARAMETER: u32 = 32;
    use Target::*;
    match target {
        None => Option::None,
        Gfx1010 | Gfx1030 => Some(4 * output.place.checked_sub(FIRST_PARAMETER)? + component as u32),
        A330 | A420 | A530 | A618 | A630 => Some(output.place + component as u32),
        Nv50 | Nva3 => Some(output.place + (output.components & ((1 << component) - 1)).count_ones()),
    }
}

/// The text of [`rows`], one to a line.
pub fn disassemble(code: &[u8], target: Target, stage: Stage, wave_size: u32) -> Result<String> {
    Ok(rows(code, target, stage, wave_size)?.into_iter().map(|row| row.text + "\n").collect())
}

/// Decodes code for a listing. Only GFX10 code depends on `wave_size`, and only Tesla code needs its `stage`.
pub fn rows(code: &[u8], target: Target, stage: Stage, wave_size: u32) -> Result<Vec<Row>> {
    use Target::*;
    match target {
        #[cfg(feature = "gfx10")]
        Gfx1010 | Gfx1030 => {
            use super::gfx10::{self, Chip, WaveSize};
            let chip = if target == Gfx1010 { Chip::Gfx1010 } else { Chip::Gfx1030 };
            Ok(gfx10::rows(code, chip, if wave_size == 32 { WaveSize::Wave32 } else { WaveSize::Wave64 }))
        }
        #[cfg(feature = "ir3")]
        A330 | A420 | A530 | A618 | A630 => {
            super::ir3::rows(super::ir3::Chip::from_target(target)?, code, stage == Stage::Fragment)
        }
        #[cfg(feature = "nv50")]
        Nv50 | Nva3 => {
            use super::nv50::{self, ProgramKind};
            let kind = match stage {
                Stage::Vertex => ProgramKind::Vertex,
                Stage::Geometry => ProgramKind::Geometry,
                Stage::Fragment => ProgramKind::Fragment,
                Stage::Compute => ProgramKind::Compute,
                _ => bail!(
                    "Tesla code reads differently in each stage: name the vertex, geometry, fragment or compute stage"
                ),
            };
            nv50::rows(code, kind)
        }
        other => bail!("this build has no disassembler for {other}"),
    }
}
