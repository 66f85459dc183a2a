//! Picks a target's simulator or disassembler.
#![cfg_attr(not(all(feature = "gfx10", feature = "ir3", feature = "nv50")), allow(unused, reason = "per family"))]

use anyhow::{Result, bail};

use super::case::{Outcome, Run};
use crate::api::{Stage, Target};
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
        Gfx1010 | Gfx1030 => super::gfx10::run(result, output, run, poison),
        #[cfg(feature = "ir3")]
        A330 | A420 | A530 | A618 | A630 => super::ir3::run(result, output, run, poison),
        #[cfg(feature = "nv50")]
        Nv50 | Nva3 => super::nv50::run(result, output, run, poison),
        other => bail!("this build has no simulator for {other}"),
    }
}

/// A listing, an instruction a line. Only GFX10 code depends on `wave_size`, and only Tesla code on `stage`.
pub fn disassemble(code: &[u8], target: Target, stage: Stage, wave_size: u32) -> Result<String> {
    use Target::*;
    match target {
        #[cfg(feature = "gfx10")]
        Gfx1010 | Gfx1030 => {
            use super::gfx10::{self, Chip, WaveSize};
            let chip = if target == Gfx1010 { Chip::Gfx1010 } else { Chip::Gfx1030 };
            Ok(gfx10::disassemble(code, chip, if wave_size == 32 { WaveSize::Wave32 } else { WaveSize::Wave64 }))
        }
        #[cfg(feature = "ir3")]
        A330 | A420 | A530 | A618 | A630 => {
            let lines = super::ir3::disassemble(super::ir3::Chip::from_target(target)?, code)?;
            Ok(lines.into_iter().map(|line| line + "\n").collect())
        }
        #[cfg(feature = "nv50")]
        Nv50 | Nva3 => {
            use super::nv50::{self, ProgramKind};
            let kind = match stage {
                Stage::Vertex => ProgramKind::Vertex,
                Stage::Fragment => ProgramKind::Fragment,
                Stage::Compute => ProgramKind::Compute,
                _ => bail!("Tesla code reads differently in each stage: name the vertex, fragment or compute stage"),
            };
            nv50::disassemble(code, kind)
        }
        other => bail!("this build has no disassembler for {other}"),
    }
}
