//! What the fuzz targets check. Each takes any bytes, and returns an error if the compiler breaks a promise on them.
//! `docs/security.md` describes the campaigns.

mod abi;
#[path = "../../tests/spirv/assembler.rs"]
mod assembler;
mod checked;
pub mod choices;
mod containment;
mod differential;
mod mutate;
mod program;
mod reflection;
mod settings;

use anyhow::Result;
pub use checked::ENDINGS;
use choices::{Choices, noise};
pub use mutate::pieces;
pub use settings::HEADER_BYTES;

pub struct FuzzTarget {
    pub name: &'static str,
    pub check: fn(&[u8]) -> Result<()>,
    pub input: Input,
}

/// What a target's bytes are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Input {
    /// A header that chooses the request, then a shader in these languages.
    Shader { spirv: bool, tgsi: bool },
    /// A series of choices.
    Choices,
}

const SPIRV: Input = Input::Shader { spirv: true, tgsi: false };
const EITHER: Input = Input::Shader { spirv: true, tgsi: true };

pub const SPIRV_BYTES: FuzzTarget = FuzzTarget { name: "spirv_bytes", check: checked::any_source, input: SPIRV };
pub const SPIRV_FRAMED: FuzzTarget = FuzzTarget { name: "spirv_framed", ..SPIRV_BYTES };
pub const TGSI: FuzzTarget =
    FuzzTarget { name: "tgsi", input: Input::Shader { spirv: false, tgsi: true }, ..SPIRV_BYTES };
pub const C_ABI: FuzzTarget = FuzzTarget { name: "c_abi", check: abi::check, input: Input::Choices };
pub const DIFFERENTIAL: FuzzTarget =
    FuzzTarget { name: "differential", check: differential::check, input: Input::Choices };
pub const CONTAINMENT: FuzzTarget = FuzzTarget { name: "containment", check: containment::check, input: EITHER };
pub const TARGETS: [FuzzTarget; 6] = [SPIRV_BYTES, SPIRV_FRAMED, TGSI, C_ABI, DIFFERENTIAL, CONTAINMENT];

/// libFuzzer's own mutator: from a buffer, its length in use and its greatest length, to the new length.
pub type ByteMutator = fn(&mut [u8], usize, usize) -> usize;

impl FuzzTarget {
    /// `input` with a change that keeps the instructions of its shader whole.
    pub fn mutate(input: &[u8], seed: u64) -> Vec<u8> {
        mutate::mutate(input, &mut Choices(&noise(seed, 128)))
    }

    /// [`FuzzTarget::mutate`] for libFuzzer, whose `plain` mutator knows which values the code has compared.
    pub fn mutate_in_place(&self, input: &mut [u8], size: usize, limit: usize, seed: u32, plain: ByteMutator) -> usize {
        let mutant = Self::mutate(&input[..size], seed.into());
        if seed.is_multiple_of(8) || mutant.len() > limit {
            return plain(input, size, limit);
        }
        input[..mutant.len()].copy_from_slice(&mutant);
        mutant.len()
    }

    /// The request and the shader that `input` stands for, and the code for them.
    pub fn describe(&self, input: &[u8]) -> String {
        match self.input {
            _ if self.name == CONTAINMENT.name => checked::describe(&containment::confined(settings::split(input))),
            Input::Shader { .. } => checked::describe(&settings::split(input)),
            Input::Choices if self.name == DIFFERENTIAL.name => differential::describe(input),
            Input::Choices => abi::describe(input),
        }
    }
}

/// The source of a random program, as a seed for the targets that take shaders.
pub fn generated_source(seed: u64) -> Vec<u8> {
    program::Program::generate(&mut Choices(&noise(seed, 150)), kshade::Target::Gfx1030).source()
}

pub fn is_spirv(bytes: &[u8]) -> bool {
    kshade::internals::front::Language::of(bytes) == kshade::internals::front::Language::Spirv
}
