//! The chips that the simulator models, and the sizes in which they differ.

use anyhow::{Result, bail};

use crate::api::Target;

/// An Adreno GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chip {
    A330,
    A420,
    A530,
    A618,
    A630,
}

impl Chip {
    pub fn from_name(name: &str) -> Result<Chip> {
        Ok(match name {
            "a330" => Chip::A330,
            "a420" => Chip::A420,
            "a530" => Chip::A530,
            "a618" => Chip::A618,
            "a630" => Chip::A630,
            _ => bail!("`{name}` is none of a330, a420, a530, a618 and a630"),
        })
    }

    pub fn from_target(target: Target) -> Result<Chip> {
        Ok(match target {
            Target::A330 => Chip::A330,
            Target::A420 => Chip::A420,
            Target::A530 => Chip::A530,
            Target::A618 => Chip::A618,
            Target::A630 => Chip::A630,
            _ => bail!("{target:?} is not an Adreno"),
        })
    }

    /// The first digit of the name.
    pub fn generation(self) -> u32 {
        match self {
            Chip::A330 => 3,
            Chip::A420 => 4,
            Chip::A530 => 5,
            Chip::A618 | Chip::A630 => 6,
        }
    }

    /// Threads in a wave that is not doubled.
    pub fn single_wave(self) -> usize {
        match self.generation() {
            3 => 8,
            4 | 5 => 32,
            _ => 64,
        }
    }

    /// The vec4 registers that the pairs of single waves in a core share.
    pub fn register_file(self) -> u32 {
        if matches!(self.generation(), 4 | 5) { 48 } else { 96 }
    }

    /// The code length is a multiple of this many instructions.
    pub fn code_unit(self) -> usize {
        if self.generation() == 3 { 4 } else { 16 }
    }

    pub fn has_wide_addresses(self) -> bool {
        self.generation() >= 5
    }
}
